"""Compiled code for the RMR hot path."""
