"""Stage 4: from the flags of a cell's UEs to its state."""
