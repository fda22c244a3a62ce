"""Telling people about incidents and lost telemetry. A duplicate is better than a missed alert."""
