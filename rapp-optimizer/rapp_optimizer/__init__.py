"""The non-real-time service: record, label, tune, compare, roll out."""
