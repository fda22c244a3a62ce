"""`jamwatch doctor`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.command()
def doctor(
    url: Annotated[str | None, typer.Option(help="The xApp's API. By default, this machine's.")] = None,
    token_file: Annotated[Path | None, typer.Option(help="Its token. By default, the local read-only one.")] = None,
) -> None:
    """Check each hop from the E2 nodes and feeds to A1, with the xApp's own settings. Exits with 1 if one fails."""
    import asyncio

    from xapp_sem.controls import settings_with_controls
    from xapp_sem.doctor.walk import walk

    findings = asyncio.run(walk(settings_with_controls(), url, token_file))
    for finding in findings:
        # Peers chose some of this text, and must not drive the terminal.
        text, remedy = (line.encode("unicode_escape").decode() for line in (finding.text, finding.remedy))
        typer.secho(f"{finding.verdict:8}", fg=_COLOURS[finding.verdict], nl=False)
        typer.echo(f"{finding.hop:21}{text}" + (f"\n{'':29}{remedy}" if remedy else ""))
    if failed := [finding.hop for finding in findings if finding.verdict == "failed"]:
        typer.echo(f"\nThe first hop that fails: {failed[0]}.")
        raise typer.Exit(1)
