"""Runs the command as `python -m jamwatch_cli`."""

from jamwatch_cli.main import main

if __name__ == "__main__":
    main()
