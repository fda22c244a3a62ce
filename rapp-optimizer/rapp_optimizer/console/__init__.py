"""The operator console: one page of static modules that call the public API, and the report in the same style."""
