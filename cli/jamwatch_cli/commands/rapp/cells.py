"""Status, cells and incidents."""

import json
from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import quote

import typer

from jamwatch_cli.commands.rapp.remote import Cell, End, Note, Start, remote

app = typer.Typer()

_CELL = "cell state ues flagged_ues policy_revision last_report_s xapp reason"
_INCIDENT = "id onset_s closed_s outcome verdict reason"


class VerdictName(StrEnum):
    confirmed = "confirmed"
    rejected = "rejected"


def _with_reason(cell: dict[str, Any]) -> dict[str, Any]:
    """Adds why the cell is jammed or suspect. A cell that has since gone silent has no reason to show."""
    cause = {"jammed": cell["incident"], "suspect": cell["suspicion"]}.get(cell["state"])
    return cell | {"reason": cause and cause["reason"]}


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
    found = rapp.api.get("/cells")
    rapp.show(found, _CELL, [_with_reason(cell) for cell in found])


@app.command()
def cell_history(
    context: typer.Context,
    cell: Cell = None,
    start: Start = None,
    end: End = None,
    state: Annotated[str | None, typer.Option("--state", help="This state only, such as suspect.")] = None,
) -> None:
    """List the times that cells spent in each state."""
    rapp = remote(context)
    spans = rapp.api.every("/cells/history", cell=cell, start_s=start, end_s=end, state=state)
    rapp.show(spans, "cell state start_s end_s")


@app.command()
def accept_level(context: typer.Context, cell: str) -> None:
    """Take a cell's present level as its new normal."""
    rapp = remote(context)
    accepted = rapp.api.post("/cells/accept-level", rapp.signed(cell=cell))
    rapp.show(accepted, _CELL, [_with_reason(accepted)])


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
