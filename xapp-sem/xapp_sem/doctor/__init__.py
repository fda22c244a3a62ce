"""Walks each hop from the E2 nodes to A1, and says which one fails and what to do. It changes nothing."""
