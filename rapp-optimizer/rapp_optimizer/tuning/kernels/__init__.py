"""The search's compiled loop."""
