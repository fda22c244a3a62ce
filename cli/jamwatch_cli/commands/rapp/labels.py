"""Labels."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from jamwatch_cli.commands.rapp import label_imports
from jamwatch_cli.commands.rapp.times import End, Start, seconds
from jamwatch_cli.remote import Cell, Cells, LogId, Note, Remote, remote

app = typer.Typer()
group = typer.Typer(help="Add, list, correct, withdraw and restore labels.", no_args_is_help=True)
group.add_typer(label_imports.app)
app.add_typer(group, name="labels")

_LABEL = "id version label start_s end_s cell ue log_id author note"

Time = Annotated[float, typer.Argument(parser=seconds, help="Unix seconds, or a date with its zone.")]
Ue = Annotated[str | None, typer.Option("--ue", help="This UE only.")]
Anyway = Annotated[bool, typer.Option("--anyway", help="Although it contradicts a verdict, or is a very long jam.")]


class LabelName(StrEnum):
    jammed = "jammed"
    clean = "clean"
    unknown = "unknown"


@group.command()
def add(
    context: typer.Context,
    label: LabelName,
    start: Time,
    end: Time,
    cell: Cell = None,
    ue: Ue = None,
    log_id: LogId = None,
    note: Note = None,
    anyway: Anyway = False,
) -> None:
    """Label an interval of the recordings, or of an upload."""
    rapp = remote(context)
    body = rapp.signed(label=label, start_s=start, end_s=end, cell=cell, ue=ue, log_id=log_id, note=note)
    _show_stored(rapp, rapp.api.post("/labels", body, anyway=anyway))


@group.command("list")
def list_(
    context: typer.Context,
    log_id: LogId = None,
    cell: Cell = None,
    start: Start = None,
    end: End = None,
    withdrawn: Annotated[bool, typer.Option("--withdrawn", help="The withdrawn ones instead.")] = False,
) -> None:
    """List the labels that stand. Where they overlap, the later in the list wins."""
    rapp = remote(context)
    rapp.show(rapp.api.get("/labels", log_id=log_id, cell=cell, start_s=start, end_s=end, withdrawn=withdrawn), _LABEL)


@group.command()
def correct(
    context: typer.Context,
    label_id: int,
    label: Annotated[LabelName | None, typer.Option("--label")] = None,
    start: Start = None,
    end: End = None,
    cell: Cell = None,
    ue: Ue = None,
    note: Note = None,
    anyway: Anyway = False,
) -> None:
    """Change parts of a label, or bring a withdrawn one back."""
    rapp = remote(context)
    last = rapp.api.get(f"/labels/{label_id}/history")[-1]
    given = {"label": label, "start_s": start, "end_s": end, "cell": cell, "ue": ue, "note": note, "log_id": None}
    body = {name: last[name] if value is None else value for name, value in given.items()}
    stored = rapp.api.put(f"/labels/{label_id}", rapp.signed(**body), anyway=anyway, seen_version=last["version"])
    _show_stored(rapp, stored)


@group.command()
def withdraw(
    context: typer.Context,
    label_id: int,
    was_clean: Annotated[bool, typer.Option("--was-clean", help="Let clean labels under a jam show again.")] = False,
) -> None:
    """Withdraw a label. Its history stays, and a jam's time becomes unknown."""
    rapp = remote(context)
    answer = rapp.api.delete(f"/labels/{label_id}", author=rapp.author, was_clean=was_clean)
    rapp.show(answer, f"{_LABEL} withdrawn", [answer, *answer["left_unknown"]])
    if answer["left_unknown"]:
        rapp.say(f"its time is now unknown; if it was clean: jamwatch rapp labels withdraw {label_id} --was-clean")
    rapp.say(f"to undo this: jamwatch rapp labels restore {label_id}")


@group.command()
def restore(context: typer.Context, label_id: int, anyway: Anyway = False) -> None:
    """Undo a withdrawal."""
    rapp = remote(context)
    _show_stored(rapp, rapp.api.post(f"/labels/{label_id}/restore", rapp.signed(), anyway=anyway))


@group.command()
def history(context: typer.Context, label_id: int) -> None:
    """List every version of a label."""
    rapp = remote(context)
    rapp.show(rapp.api.get(f"/labels/{label_id}/history"), f"{_LABEL} withdrawn created_s")


@app.command()
def coverage(context: typer.Context, cells: Cells = None) -> None:
    """Show how much is labelled, and what a search still needs."""
    rapp = remote(context)
    answer = rapp.api.get("/coverage", cells=cells)
    rapp.show(answer, "name reports jammed_reports clean_reports bursts", answer["logs"])
    rapp.say(*(f"cannot count {name}: {cause}" for name, cause in answer["unreadable"].items()))
    if answer["still_counting"]:
        rapp.say(f"still counting {answer['still_counting']:,} more of the labelled logs; ask again shortly")
    elif answer["needs"]:
        rapp.say(*(f"still needed: {need}" for need in answer["needs"]))
    if not answer["needs"]:
        rapp.say("enough for a search")


def _show_stored(rapp: Remote, label: dict[str, Any]) -> None:
    rapp.show(label, f"{_LABEL} reports")
    rapp.say(*(f"it disagrees: {conflict['message']}" for conflict in label["conflicts"]))
    if label["missing_reports"]:
        rapp.say(f"warning: {label['missing_reports']}")
