"""Test pages, silences, and the names and places of cells."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from jamwatch.errors import InputError
from jamwatch.wording import some_of
from jamwatch_cli.commands.rapp.times import Start, duration_s, seconds
from jamwatch_cli.remote import Remote, remote

app = typer.Typer()

_SILENCE = "id state start_s end_s cells author reason"
_DETAILS = "cell name site latitude_deg longitude_deg neighbours"
_NO_DESTINATION = "no destination is set, so nobody is paged; see the settings webhook_url, apprise_urls and the like"


@app.command()
def destinations(context: typer.Context) -> None:
    """List where notices go, and how each place is doing. Exits with 1 if one is failing, or there is none."""
    rapp = remote(context)
    _show_destinations(rapp, rapp.api.get("/destinations"), "sender destination waiting refused problem")


@app.command()
def test_page(
    context: typer.Context,
    sender: Annotated[str | None, typer.Option(help="From this xApp only, or `rapp`. By default from each.")] = None,
) -> None:
    """Send a test to every destination, by the route that a jam's page takes. Exits with 1 if one does not take it."""
    rapp = remote(context)
    _show_destinations(rapp, rapp.api.post("/test-page", rapp.signed(sender=sender)), "sender destination result")


def _show_destinations(rapp: Remote, found: list[dict[str, Any]], columns: str) -> None:
    rapp.show(found, columns, [row | {"result": row["problem"] or "accepted"} for row in found])
    rapp.say(*(() if found else (_NO_DESTINATION,)))
    raise typer.Exit(not found or any(row["problem"] for row in found))


@app.command()
def silence(
    context: typer.Context,
    reason: Annotated[str, typer.Option(help="Why, for your colleagues.")],
    cells: Annotated[list[str] | None, typer.Argument(help="Ids or names.", metavar="[CELL]...")] = None,
    every_cell: Annotated[bool, typer.Option("--all", help="Every cell, also those that connect later.")] = False,
    for_s: Annotated[
        float | None, typer.Option("--for", parser=duration_s, metavar="SPAN", help="Such as 30m, 2h or 1d.")
    ] = None,
    start: Start = None,
    end: Annotated[float | None, typer.Option(parser=seconds, metavar="TIME", help="In place of --for.")] = None,
) -> None:
    """Page nobody about some cells for a time, a week at most. Incidents are still recorded."""
    if bool(cells) == every_cell:
        raise InputError("name the cells to silence, or give --all")
    if (for_s is None) == (end is None):
        raise InputError("say how long, with --for 2h or with --end TIME")
    rapp = remote(context)
    start_s = _now_s(rapp) if start is None else start
    end_s = start_s + (for_s or 0) if end is None else end
    body = rapp.signed(cells=cells or None, start_s=start_s, end_s=end_s, reason=reason)
    _show_silences(rapp, rapp.api.post("/silences", body))


@app.command()
def silences(context: typer.Context) -> None:
    """List planned and running silences, and those of the last week."""
    rapp = remote(context)
    _show_silences(rapp, rapp.api.get("/silences"))


@app.command()
def end_silence(context: typer.Context, silence_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """End a silence now, or cancel a planned one. Whatever is still going on is then paged."""
    rapp = remote(context)
    _show_silences(rapp, rapp.api.delete(f"/silences/{quote(silence_id, safe='')}"))


def _now_s(rapp: Remote) -> float:
    """The service's clock says when a silence runs, and this machine's may differ."""
    return float(rapp.api.get("/status")["now_s"])


def _show_silences(rapp: Remote, answer: Any) -> None:
    now_s = _now_s(rapp)

    def row(found: dict[str, Any]) -> dict[str, Any]:
        state = "ended" if found["end_s"] <= now_s else "planned" if found["start_s"] > now_s else "running"
        return found | {"state": state, "cells": found["cells"] or "all"}

    rapp.show(answer, _SILENCE, list(map(row, answer if isinstance(answer, list) else [answer])))


@app.command()
def name_cell(
    context: typer.Context,
    cell: Annotated[str, typer.Argument(help="Its id, or its present name.")],
    name: Annotated[str | None, typer.Argument(help="What pages call it.")] = None,
    site: str | None = None,
    latitude: Annotated[float | None, typer.Option(help="Decimal degrees, north positive.")] = None,
    longitude: Annotated[float | None, typer.Option(help="Decimal degrees, east positive.")] = None,
    neighbours: Annotated[
        list[str] | None, typer.Option("--neighbour", help="An id or a name. Repeat it to give them all.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget what is not given here. By default it stays.")] = False,
) -> None:
    """Name and place one cell."""
    rapp = remote(context)
    held = rapp.api.get("/cell-details/one", cell=cell)
    given = {"name": name, "site": site, "latitude_deg": latitude, "longitude_deg": longitude, "neighbours": neighbours}
    details = ({"cell": held["cell"]} if clear else held) | {key: v for key, v in given.items() if v not in (None, [])}
    rapp.api.put("/cell-details", {"cells": [details]})
    rapp.show(rapp.api.get("/cell-details/one", cell=held["cell"]), _DETAILS)


@app.command()
def cell_details(
    context: typer.Context,
    out: Annotated[Path | None, typer.Option(help="Write a CSV file of every cell, to fill in and import.")] = None,
) -> None:
    """List the cells that have been named or placed."""
    rapp = remote(context)
    if out:
        rapp.api.download("/cell-details/export", out)
        rapp.say(f"wrote {out}")
    else:
        rapp.show(rapp.api.get("/cell-details"), _DETAILS)


@app.command()
def import_cells(context: typer.Context, file: Path) -> None:
    """Name and place cells from a CSV file: cell, and any of name, site, latitude, longitude and neighbours."""
    rapp = remote(context)
    result = rapp.api.upload("/cell-details/import", file)
    rapp.show(result, "changed unchanged")
    if result["unlisted"]:
        rapp.say(f"no xApp has {some_of(result['unlisted'], 10)}: not connected yet, or misspelt")
    if result["unused_columns"]:
        rapp.say(f"columns left out: {some_of(result['unused_columns'], 10)}")
