"""The tables, a file for each topic. A change needs a migration in migrations/versions; a test compares the two."""
