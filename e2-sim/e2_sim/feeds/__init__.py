"""A gNB's own metrics, which reach Jamwatch with no RIC: the text of each stack, and the ways in which it is sent."""
