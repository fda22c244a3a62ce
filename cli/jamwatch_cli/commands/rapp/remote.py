"""What the commands share: reaching the rApp, reading times, and printing answers."""

import getpass
import json
import os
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


def seconds(text: str) -> float:
    """Unix seconds, or a date with its zone: a label that is hours off is worse than none."""
    try:
        if text.replace(".", "", 1).isdecimal():
            return float(text)
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    except ValueError:
        pass
    raise typer.BadParameter("give Unix seconds, or a date with its zone, as in 2025-03-01T14:30:00Z or ...+01:00")


Start = Annotated[float | None, typer.Option("--start", parser=seconds, metavar="TIME", help="From this time.")]
End = Annotated[float | None, typer.Option("--end", parser=seconds, metavar="TIME", help="Up to this time.")]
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
        from rich.console import Console
        from rich.table import Column, Table

        names = columns.split()
        table = Table(*(Column(name.removesuffix("_s").replace("_", " "), overflow="fold") for name in names), box=None)
        for row in rows:
            table.add_row(*(_printable(_text(name, row[name])) for name in names))
        # Piped, nothing is wrapped, so that an id can be copied whole.
        console = Console(markup=False, emoji=False, highlight=False)
        console.width = console.width if console.is_terminal else 10_000
        if not self.as_json:
            console.print(table if rows else "none")

    def say(self, *lines: str) -> None:
        for line in () if self.as_json else lines:
            print(_printable(line))


def remote(context: typer.Context) -> Remote:
    found: Remote = context.obj
    return found


def _text(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if name.endswith("_s"):
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%dT%H:%M:%SZ}"
    if name == "differences":
        return ", ".join(f"{key} {change['before']} -> {change['after']}" for key, change in value.items())
    if isinstance(value, list):
        return some_of(value, 10)
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _printable(text: str) -> str:
    """Other people's text must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
