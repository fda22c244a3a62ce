"""Life on a RIC: registering, finding E2 nodes, and staying subscribed to them."""
