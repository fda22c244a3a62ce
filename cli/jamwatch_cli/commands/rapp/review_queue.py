"""What to label next."""

from typing import Annotated

import typer

from jamwatch_cli.remote import Cell, remote

app = typer.Typer()


@app.command()
def review_queue(
    context: typer.Context, cell: Cell = None, limit: Annotated[int | None, typer.Option(help="6 by default.")] = None
) -> None:
    """List the suspect spells and borderline incidents that are most worth labelling."""
    rapp = remote(context)
    rapp.show(rapp.api.get("/review-queue", cell=cell, limit=limit), "kind cell judge_from_s judge_until_s incident_id")
