"""The near-real-time service: subscribe, detect, report, obey policies."""
