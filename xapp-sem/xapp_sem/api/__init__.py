"""The REST routes, the gRPC streams and the metrics."""
