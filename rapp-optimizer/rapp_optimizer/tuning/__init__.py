"""The grid search over the live detector's parameters. `search.search` is the way in."""
