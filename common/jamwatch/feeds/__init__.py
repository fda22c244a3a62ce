"""Parsers of what gNBs publish without a RIC. Each serves both a live feed and its files, with no I/O and no clock."""
