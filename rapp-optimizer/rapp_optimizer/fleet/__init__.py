"""The live links to the xApps, and what they say about their cells."""
