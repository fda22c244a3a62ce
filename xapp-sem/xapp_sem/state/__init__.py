"""Saved state: baselines, incidents and policies outlive the process, in the RIC's Redis or in a local file."""
