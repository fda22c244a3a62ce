"""Where a jammer is, from how far it raises the uplink noise at each cell. See docs/location.md."""
