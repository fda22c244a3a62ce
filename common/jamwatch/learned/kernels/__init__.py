"""The compiled loops behind the features."""
