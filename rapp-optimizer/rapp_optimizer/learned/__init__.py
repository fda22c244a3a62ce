"""Trains the paper's ten learned models, and judges whether one may replace SEM. Start reading in `comparison`."""
