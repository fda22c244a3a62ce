"""The ways to hand a policy to the xApps."""
