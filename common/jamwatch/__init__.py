"""What the services share: the detector, logs, the O-RAN wire formats and the gRPC API."""
