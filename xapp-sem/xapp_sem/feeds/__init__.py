"""Feeds: the metrics that a stock gNB publishes by itself, with no RIC in between."""
