"""Gathers the commands, and turns a user's mistake into one line and exit status 2."""

import importlib
import pkgutil
import sys

import typer

from jamwatch.errors import InputError
from jamwatch_cli import commands

app = typer.Typer(help="O-RAN jamming detection.", no_args_is_help=True, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app(prog_name="jamwatch")
    except (InputError, OSError) as error:
        print(f"jamwatch: {error}", file=sys.stderr)
        sys.exit(2)
