"""The xApp's gRPC API."""
