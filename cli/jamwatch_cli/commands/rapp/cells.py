"""Status, cells and incidents."""

import json
from enum import StrEnum
from typing import Annotated
from urllib.parse import quote

import typer

from jamwatch_cli.commands.rapp.remote import Cell, End, Note, Start, remote

app = typer.Typer()

_CELL = "cell state ues flagged_ues policy_revision last_report_s xapp"
_INCIDENT = "id onset_s closed_s outcome verdict reason"


class VerdictName(StrEnum):
    confirmed = "confirmed"
    rejected = "rejected"


@app.command()
def status(context: typer.Context) -> None:
    """Show the links to the xApps, and whatever is failing. Exits with 1 if something is."""
    rapp = remote(context)
    answer = rapp.api.get("/status")
    rapp.show(answer, "xapp connected cells recorded_reports lost_reports", answer["xapps"])
    rapp.say(*(f"problem: {problem}" for problem in answer["problems"]))
    raise typer.Exit(bool(answer["problems"]))


@app.command()
def openapi(context: typer.Context) -> None:
    """Print the OpenAPI specification."""
    print(json.dumps(remote(context).api.get("/openapi.json"), indent=2))


@app.command()
def cells(context: typer.Context) -> None:
    """List the cells of every xApp, trouble first."""
    rapp = remote(context)
    rapp.show(rapp.api.get("/cells"), _CELL)


@app.command()
def cell_history(context: typer.Context, cell: Cell = None, start: Start = None, end: End = None) -> None:
    """List the times that cells spent in each state."""
    rapp = remote(context)
    rapp.show(rapp.api.every("/cells/history", cell=cell, start_s=start, end_s=end), "cell state start_s end_s")


@app.command()
def accept_level(context: typer.Context, cell: str) -> None:
    """Take a cell's present level as its new normal."""
    rapp = remote(context)
    rapp.show(rapp.api.post("/cells/accept-level", rapp.signed(cell=cell)), _CELL)


@app.command()
def incidents(
    context: typer.Context,
    cell: Cell = None,
    start: Start = None,
    end: End = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only those that are still open.")] = False,
) -> None:
    """List incidents, newest first."""
    rapp = remote(context)
    rapp.show(rapp.api.every("/incidents", cell=cell, start_s=start, end_s=end, open=only_open or None), _INCIDENT)


@app.command()
def verdict(
    context: typer.Context, incident: str, verdict: VerdictName, start: Start = None, end: End = None, note: Note = None
) -> None:
    """Confirm or reject an incident, which labels its time."""
    rapp = remote(context)
    body = rapp.signed(verdict=verdict, start_s=start, end_s=end, note=note)
    rapp.show(rapp.api.put(f"/incidents/{quote(incident, safe='')}/verdict", body), _INCIDENT)
