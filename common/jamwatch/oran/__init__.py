"""RMR, E2AP, KPM and A1 messages."""
