"""The simulated E2 node, the gNB stacks that it imitates, and the player that feeds it a log."""
