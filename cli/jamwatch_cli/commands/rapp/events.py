"""Events: one jammer's incidents and suspect spells, its signature, and where to look for it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch.errors import InputError
from jamwatch.wording import some_of
from jamwatch_cli.commands.rapp.cells import VerdictName
from jamwatch_cli.commands.rapp.times import End, Start
from jamwatch_cli.remote import Cell, Note, Remote, remote

app = typer.Typer()

_EVENT = "id start_s end_s summary cell_count strongest_names verdict"

EventId = Annotated[str, typer.Argument(metavar="EVENT", help="An event's id, or that of one of its incidents.")]


@app.command()
def events(
    context: typer.Context,
    event: Annotated[str | None, typer.Argument(help="Show this one: its id, or that of one of its incidents.")] = None,
    cell: Cell = None,
    start: Start = None,
    end: End = None,
    geojson: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the event's region.")] = None,
    pack: Annotated[Path | None, typer.Option(metavar="FILE", help="Save its evidence pack, as HTML.")] = None,
    zone: Annotated[str | None, typer.Option(help="For patterns and the pack, as in Europe/Madrid.")] = None,
) -> None:
    """List events, newest first; or show one: what it is, whom it hurts and where to look."""
    rapp = remote(context)
    if event is None:
        if geojson or pack:
            raise InputError("say which event to save, as in `jamwatch rapp events 12 --pack event.html`")
        rapp.show(rapp.api.every("/events", cell=cell, start_s=start, end_s=end), _EVENT)
        return
    path = _path(rapp, event)
    _show(rapp, rapp.api.get(path, zone=zone))
    for route, file in ("geojson", geojson), ("pack", pack):
        if file:
            rapp.api.download(f"{path}/{route}", file, zone=zone)
            rapp.say(f"wrote {file}")


@app.command()
def acknowledge_event(context: typer.Context, event: EventId) -> None:
    """Take all of an event's open incidents. Exits with 1 if some could not be taken."""
    rapp = remote(context)
    _tell(rapp, rapp.api.post(f"{_path(rapp, event)}/acknowledge", rapp.signed()), "acknowledged")


@app.command()
def event_verdict(
    context: typer.Context,
    event: EventId,
    verdict: VerdictName,
    note: Note = None,
    replace: Annotated[bool, typer.Option("--replace", help="Also where someone else has given a verdict.")] = False,
) -> None:
    """Confirm or reject all of an event's incidents. Exits with 1 if some are left as they were."""
    rapp = remote(context)
    body = rapp.signed(verdict=verdict, note=note, replace=replace)
    _tell(rapp, rapp.api.put(f"{_path(rapp, event)}/verdict", body), verdict)


def _path(rapp: Remote, given: str) -> str:
    if given.isascii() and given.isdecimal():
        return f"/events/{given}"
    if not (found := rapp.api.get("/events", incident=given)):
        raise InputError(f"{given!r} is neither an event's id nor an incident that is in an event")
    return f"/events/{found[0]['id']}"


def _verdicts(event: dict[str, Any]) -> list[str]:
    return [
        f"{each['verdict']} by {each['author']} ({each['incidents']} of {event['incident_count']})"
        + (f": {each['note']}" if each["note"] else "")
        for each in event["verdicts"]
    ]


def _show(rapp: Remote, event: dict[str, Any]) -> None:
    shown = {
        **{name: event[name] for name in ("id", "start_s", "end_s")},
        **{heading.lower().replace("ues ", "UEs "): text for heading, text in (event["what"] | event["where"]).items()},
        "acknowledged_by": event["acknowledged_by"],
        "verdict": _verdicts(event),
        "console": f"{rapp.api.url}/#/event?id={event['id']}",
    }
    rapp.fields(event, shown)
    if event["source"]:
        rapp.say("note: location is tested only in simulation. Search the region, not the point.")
    rapp.say(*(f"note: {caution}" for caution in event["cautions"]), "")
    cells = [each | {"incidents": len(each["incident_ids"])} for each in event["cells"]]
    rapp.table(cells, "rank name strength ues loss incidents")
    if event["alike"]:
        rapp.say("", "earlier events that look the same:")
        rapp.table([each | {"verdict": _verdicts(each)} for each in event["alike"]], _EVENT)


def _tell(rapp: Remote, answer: dict[str, Any], done: str) -> None:
    rapp.show(answer, _EVENT)
    rapp.say(f"{answer['changed']:,} of its {answer['incident_count']:,} incidents are now {done}")
    if left := [f"{incident}: {reason}" for incident, reason in answer["left"].items()]:
        rapp.say(f"left as they were: {some_of(left, separator='; ')}")
    raise typer.Exit(bool(left))
