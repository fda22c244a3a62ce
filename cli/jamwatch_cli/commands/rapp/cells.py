"""Status, cells and incidents."""

import json
from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import quote

import typer

from jamwatch.errors import InputError
from jamwatch.wording import incident_link, utc_span
from jamwatch_cli.commands.rapp.times import End, Start
from jamwatch_cli.remote import Cell, Note, remote

app = typer.Typer()

_CELL = "cell name state ues flagged_ues policy_revision last_report_s xapp reason"
_INCIDENT = "id onset_s closed_s outcome acknowledged_by verdict reason"


class VerdictName(StrEnum):
    confirmed = "confirmed"
    rejected = "rejected"


def _with_reason(cell: dict[str, Any]) -> dict[str, Any]:
    """Adds its name, and why it is jammed or suspect. A cell that has since gone silent has no reason to show."""
    cause = {"jammed": cell["incident"], "suspect": cell["suspicion"]}.get(cell["state"])
    return cell | {"reason": cause and cause["reason"], "name": (cell["details"] or {}).get("name")}


@app.command()
def status(context: typer.Context) -> None:
    """Show the xApps, the days that are kept, and whatever is failing. Exits with 1 if something is."""
    rapp = remote(context)
    answer = rapp.api.get("/status")
    rapp.show(answer, "xapp connected cells recorded_reports lost_reports", answer["xapps"])
    kept = answer["kept"]
    days = ", ".join(f"{kind.replace('_', ' ')} {count:.3g}" for kind, count in kept["days"].items())
    rapp.say(f"days kept, of {kept['retention_days']:g}: {days}")
    rapp.say(f"labelled: {kept['labelled_bytes'] / 2**30:,.2f} of {kept['labelled_limit_bytes'] / 2**30:,.2f} GiB")
    rapp.say(*(f"warning: {warning}" for warning in answer["warnings"]))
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
def retire(context: typer.Context, cell: str) -> None:
    """Say that a silent cell is gone for good. Its alarm clears, and it is not listed unless its node returns."""
    rapp = remote(context)
    rapp.api.post("/cells/retire", rapp.signed(cell=cell))
    rapp.say(f"{cell} is retired")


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
def incident(context: typer.Context, incident: str) -> None:
    """Show one incident in full: where and why, who has taken it, and its verdict."""
    rapp = remote(context)
    found = rapp.api.get(f"/incidents/{quote(incident, safe='')}")
    details, label = found["details"] or {}, found["label"] or {}
    place = details.get("latitude_deg") is not None and f"{details['latitude_deg']}, {details['longitude_deg']}"
    shown = {
        **{name: found[name] for name in ("id", "cell")},
        **{name: details.get(name) for name in ("name", "site", "neighbours")},
        "coordinates": place or None,
        "state": found["outcome"] or "open",
        **{name: found[name] for name in ("onset_s", "opened_s", "closed_s", "reason", "direction", "channels")},
        "UEs": f"{found['affected_ues']} of {found['total_ues']}",
        **{name: found[name] for name in ("acknowledged_by", "acknowledged_s", "verdict")},
        "verdict_by": label.get("author"),
        "verdict_from_s": label.get("start_s"),
        "verdict_to_s": None if found["verdict_is_open_ended"] else label.get("end_s"),
        "note": label.get("note"),
        "outranks": [conflict["message"] for conflict in found["conflicts"]],
        "xapp": found["xapp"],
        "console": incident_link(rapp.api.url, found["id"]),
    }
    rapp.fields(found, shown)


@app.command()
def acknowledge(context: typer.Context, incident: str) -> None:
    """Take an open incident, which stops its reminders."""
    rapp = remote(context)
    rapp.show(rapp.api.post(f"/incidents/{quote(incident, safe='')}/acknowledge", rapp.signed()), _INCIDENT)


@app.command()
def verdict(
    context: typer.Context,
    incident: str,
    verdict: VerdictName,
    start: Start = None,
    end: End = None,
    note: Note = None,
    replace: Annotated[bool, typer.Option("--replace", help="Although someone else has given a verdict.")] = False,
) -> None:
    """Confirm or reject an incident, which labels its time."""
    rapp = remote(context)
    path = f"/incidents/{quote(incident, safe='')}"
    standing = rapp.api.get(path)["label"]
    if standing and standing["author"] != rapp.author and not replace:
        said = f"{standing['label']} {utc_span(standing['start_s'], standing['end_s'])}"
        why = f", with the note {standing['note']!r}" if standing["note"] else ""
        raise InputError(f"the verdict of {standing['author']!r} says {said}{why}; to replace it, use --replace")
    seen_version = standing["version"] if standing else 0
    body = rapp.signed(verdict=verdict, start_s=start, end_s=end, note=note, seen_version=seen_version)
    judged = rapp.api.put(f"{path}/verdict", body)
    rapp.show(judged, _INCIDENT)
    label, replaced = judged["label"], judged["replaced"]
    so_far = " so far; it will follow the incident to its end" if judged["verdict_is_open_ended"] else ""
    rapp.say(f"labelled {label['label']} {utc_span(label['start_s'], label['end_s'])}{so_far}")
    if replaced:
        rapp.say(f"it replaces the verdict of {replaced['author']}, which said {replaced['label']}")
    rapp.say(*(f"it outranks: {conflict['message']}" for conflict in judged["conflicts"]))
    if judged["missing_reports"]:
        rapp.say(f"warning: {judged['missing_reports']}")
