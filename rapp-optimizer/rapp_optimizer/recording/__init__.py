"""Writing the xApps' streams to Parquet, reading them back, and keeping them within their limits."""
