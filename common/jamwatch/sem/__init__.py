"""The Statistical Ensemble Method. Nothing here reads a clock, a file or a socket."""
