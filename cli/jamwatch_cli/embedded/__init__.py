"""The services in one process: their wiring, `replay`, and the demo."""
