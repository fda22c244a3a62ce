"""What the commands on a running rApp share: reaching it, and printing its answers."""

import getpass
import json
import os
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jamwatch.errors import InputError
from jamwatch.wording import some_of

if TYPE_CHECKING:
    from rapp_optimizer.client import RappClient

POLL_S = 0.5
# Folding to the width of a terminal takes a second for every 2,000 rows.
_MOST_ROWS_FOLDED = 1000


Cell = Annotated[str | None, typer.Option("--cell", help="This cell only.")]
Cells = Annotated[list[str] | None, typer.Option("--cell", help="This cell only. Repeatable.")]
LogId = Annotated[int | None, typer.Option("--log", metavar="ID", help="An upload, in place of the recordings.")]
Note = Annotated[str | None, typer.Option("--note", help="Why, for whoever reads the history.")]


@dataclass
class Remote:
    url: str | None
    token_file: Path | None
    given_author: str | None
    as_json: bool
    local_options: dict[str, Any]

    @property
    def author(self) -> str:
        try:
            return self.given_author or getpass.getuser()
        except (KeyError, OSError):  # A container's user often has no name.
            return "operator"

    @cached_property
    def api(self) -> "RappClient":
        from jamwatch.service.settings import load_settings
        from rapp_optimizer.client import RappClient
        from rapp_optimizer.settings import RappSettings

        local = load_settings(RappSettings, **self.local_options)
        token = os.environ.get("JAMWATCH_RAPP_TOKEN") or (local.admin_token and local.admin_token.get_secret_value())
        if self.token_file or not token:
            if not (path := self.token_file or local.data_dir / "admin.token").exists():
                raise InputError(f"there is no {path}: start the rApp, set JAMWATCH_RAPP_TOKEN, or give --token-file")
            token = path.read_text()
        return RappClient(self.url or local.url(local.port), token.strip(), local.ca_file)

    def signed(self, **body: Any) -> dict[str, Any]:
        return {"author": self.author, **body}

    def show(self, answer: Any, columns: str, rows: list[dict[str, Any]] | None = None) -> None:
        """Print the answer as JSON, or else `rows` (by default the answer's own) as a table."""
        if self.as_json:
            print(json.dumps(answer, indent=2))
        else:
            self.table(rows if rows is not None else answer if isinstance(answer, list) else [answer], columns)

    def table(self, rows: list[dict[str, Any]], columns: str) -> None:
        if self.as_json:
            return
        names = columns.split()
        headings = [name.removesuffix("_s").replace("_", " ") for name in names]
        texts = [[_printable(_text(name, row[name])) for name in names] for row in rows]
        if not rows:
            print("none")
        elif sys.stdout.isatty() and len(rows) <= _MOST_ROWS_FOLDED:
            _print_folded(headings, texts)
        else:
            # Nothing is folded, so that an id can be copied whole.
            widths = [max(map(len, column)) for column in zip(headings, *texts, strict=True)]
            print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in (headings, *texts)))

    def fields(self, answer: Any, shown: dict[str, Any]) -> None:
        """Print the answer as JSON, or else one thing's fields, a line each."""
        rows = [(name.removesuffix("_s").replace("_", " "), _text(name, value)) for name, value in shown.items()]
        width = max(len(name) for name, _ in rows)
        self.say(*(f"{name:{width}}  {text}" for name, text in rows))
        if self.as_json:
            print(json.dumps(answer, indent=2))

    def say(self, *lines: str) -> None:
        for line in () if self.as_json else lines:
            print(_printable(line))


def remote(context: typer.Context) -> Remote:
    found: Remote = context.obj
    return found


def _print_folded(headings: list[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def _text(name: str, value: Any) -> str:
    if value in (None, "", []):
        return "-"
    if name.endswith("_s"):
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%dT%H:%M:%SZ}"
    if name.endswith("_deg"):
        return str(value)
    if name == "differences":
        return ", ".join(f"{key} {change['before']} -> {change['after']}" for key, change in value.items())
    if isinstance(value, list):
        return some_of(value, 10)
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _printable(text: str) -> str:
    """Other people's text must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
