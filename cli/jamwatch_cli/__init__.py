"""The `jamwatch` command."""
