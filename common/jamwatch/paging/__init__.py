"""What the xApp and the rApp tell people, and the services that carry it."""
