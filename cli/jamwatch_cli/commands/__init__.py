"""One module per command. Each defines `app`, and imports what is slow to load inside the command."""
