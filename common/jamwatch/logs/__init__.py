"""Channels, and reading and writing logs, labels and decisions."""
