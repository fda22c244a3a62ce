"""A summary of each cell and minute, kept for long after the reports are gone."""
