"""Uploads and recordings."""

from pathlib import Path
from typing import Annotated

import typer

from jamwatch.errors import InputError
from jamwatch_cli.commands.rapp.times import End, Start
from jamwatch_cli.log_options import Columns, DateOrder, Logs
from jamwatch_cli.remote import Cells, LogId, remote

app = typer.Typer()

_UPLOAD = "id name rows labelled_rows start_s end_s cells author"


@app.command()
def upload(context: typer.Context, paths: Logs, columns: Columns = None, date_order: DateOrder = None) -> None:
    """Upload logs. Sending one twice stores it once."""
    from jamwatch.logs.finding import find_logs

    rapp = remote(context)
    query = rapp.signed(column=columns, date_order=date_order)
    uploads = [
        rapp.api.upload("/logs", path, name=(stem.parent / path.name).as_posix()[-256:], **query)
        for path, stem in find_logs(paths)
    ]
    rapp.show(uploads, _UPLOAD)
    rapp.say(*(f"{each['name']}: {warning}" for each in uploads for warning in each["warnings"]))


@app.command()
def logs(context: typer.Context) -> None:
    """List the uploads."""
    rapp = remote(context)
    rapp.show(rapp.api.get("/logs"), _UPLOAD)


@app.command()
def delete_log(context: typer.Context, log_id: int) -> None:
    """Remove an upload, and withdraw its labels."""
    rapp = remote(context)
    rapp.api.delete(f"/logs/{log_id}", author=rapp.author)
    rapp.say(f"log {log_id} is deleted")


@app.command()
def recordings(context: typer.Context, start: Start = None, end: End = None) -> None:
    """Show what is recorded, and the gaps."""
    rapp = remote(context)
    answer = rapp.api.get("/recordings", start_s=start, end_s=end)
    rapp.show(answer, "xapp start_s end_s rows size_bytes", answer["spans"])
    rapp.say("", "Gaps:")
    rapp.table(answer["gaps"], "xapp start_s end_s reason lost_reports")


@app.command()
def export(
    context: typer.Context,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A .csv or .parquet file.")],
    log_id: LogId = None,
    cells: Cells = None,
    start: Start = None,
    end: End = None,
    zone: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give CSV dates in this zone, such as UTC, and not Unix seconds.")
    ] = None,
) -> None:
    """Save a time range of the recordings, or of an upload, as a log with its labels."""
    if (suffix := out.suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"{out}: the name must end in .csv or .parquet")
    rapp = remote(context)
    rapp.api.download(
        "/reports", out, log_id=log_id, cell=cells, start_s=start, end_s=end, format=suffix[1:], zone=zone
    )
    rapp.say(f"wrote {out}")
