"""The policies in force, and how they arrive over A1."""
