"""Seeded, labelled, simulated logs: a jammer, the radio links that it harms, and what a gNB reports of them."""
