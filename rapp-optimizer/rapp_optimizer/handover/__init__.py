"""From a comparison to a learned model that the xApps may fetch and run."""
