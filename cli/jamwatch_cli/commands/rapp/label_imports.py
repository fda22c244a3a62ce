"""Importing a jammer's schedule, and undoing that."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch.errors import InputError
from jamwatch.wording import some_of
from jamwatch_cli.log_options import DateOrder, SkipOutside, Zone
from jamwatch_cli.remote import LogId, Remote, remote

app = typer.Typer()

_IMPORT = "id name log_id author created_s standing_labels"


@app.command("import")
def import_(
    context: typer.Context,
    file: Path,
    log_id: LogId = None,
    clean_between: Annotated[bool, typer.Option("--clean-between", help="Label the time between them clean.")] = False,
    zone: Zone = None,
    date_order: DateOrder = None,
    shift_s: Annotated[float, typer.Option("--shift", metavar="SECONDS", help="Add this to every time.")] = 0,
    skip_outside: SkipOutside = False,
    anyway: Annotated[bool, typer.Option("--anyway", help="Import it in spite of the preview's doubts.")] = False,
    preview_only: Annotated[bool, typer.Option("--preview", help="Show what it would do, and store nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. Only a terminal is ever asked.")] = False,
) -> None:
    """Preview a file of intervals, such as a jammer's schedule, and add it whole or not at all."""
    from jamwatch.option_names import as_flags

    rapp = remote(context)
    query = rapp.signed(log_id=log_id, name=file.name, zone=zone, date_order=date_order, shift_s=shift_s)
    query |= {"clean_between": clean_between, "skip_outside": skip_outside, "anyway": anyway}
    preview = rapp.api.upload("/labels/import/preview", file, **query)
    _show(rapp, preview, shift_s, is_the_answer=preview_only)
    if preview["refusal"]:
        raise InputError(as_flags(preview["refusal"]))
    if preview_only:
        return
    would_store = any(label["outcome"] == "new" for label in preview["labels"]) and (anyway or not preview["doubts"])
    if would_store and sys.stdin.isatty() and not (yes or rapp.as_json):
        typer.confirm("Import it?", abort=True)
    labels = rapp.api.upload("/labels/import", file, **query)
    if rapp.as_json:
        rapp.show(labels, "")
    elif labels:
        recent = rapp.api.get("/label-imports", log_id=log_id)
        import_id = next(each["id"] for each in recent if each["first_label_id"] == labels[0]["id"])
        rapp.say(f"labels added: {len(labels):,}. To undo that: jamwatch rapp labels undo-import {import_id}")
    else:
        rapp.say("nothing was added: all its labels stand already")


@app.command()
def imports(context: typer.Context, log_id: LogId = None) -> None:
    """List the schedules that were imported, newest first."""
    rapp = remote(context)
    rapp.show(rapp.api.every("/label-imports", log_id=log_id), _IMPORT)


@app.command()
def undo_import(context: typer.Context, import_id: int) -> None:
    """Withdraw all the labels that an import added."""
    rapp = remote(context)
    rapp.show(rapp.api.delete(f"/label-imports/{import_id}", author=rapp.author), _IMPORT)


def _show(rapp: Remote, preview: dict[str, Any], shift_s: float, is_the_answer: bool) -> None:
    from jamwatch.logs.schedule.zones import UTC_ZONE, zone_named

    zone = zone_named(next(iter(preview["zones"]), "UTC")) or UTC_ZONE
    rows = [
        label
        | {name: datetime.fromtimestamp(label[f"{name}_s"], zone.rules).isoformat(" ") for name in ("start", "end")}
        | {"reports": f"{label['reports']:,}{'' if label['all_counted'] else '+'}"}
        for label in preview["labels"]
    ]
    if is_the_answer or not rapp.as_json:
        rapp.show(preview, "row label start end cell ue reports outcome", rows)
    if preview["lacks_zone"]:
        rapp.say(f"times with no zone were read in {some_of(preview['zones'])}; --zone changes that")
    if preview["ignored_columns"]:
        rapp.say(f"columns left out: {some_of(preview['ignored_columns'], 20)}")
    for label in preview["labels"]:
        where = f"row {label['row']}" if label["row"] else "between the rows"
        rapp.say(*(f"conflict: {where}: {conflict['message']}" for conflict in label["conflicts"]))
    rapp.say(*(f"doubt: {doubt}" for doubt in preview["doubts"]))
    if better := preview["better_fit"]:
        rapp.say(f"{better['message']}, or move it with --shift {shift_s + better['shift_s']:g}")
