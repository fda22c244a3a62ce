"""Comparisons with learned models, and approving one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch.errors import InputError
from jamwatch_cli.commands.rapp import rollouts, searches
from jamwatch_cli.remote import Cells, remote

app = typer.Typer()

_COMPARISON = "job_id finished_s author cells model recommended failed rollout_id"
_MODEL = "cell mode model state reports agreed only_model_flagged only_sem_flagged left_to_sem message"
_HASH_SHOWN = 12


@app.command()
def compare(
    context: typer.Context,
    cells: Cells = None,
    log_ids: searches.LogIds = None,
    recordings: searches.Recordings = True,
    model: Annotated[
        list[str] | None,
        typer.Option(help="Train this model only, such as svm. Repeatable. Default: all installed."),
    ] = None,
    recall_floor: Annotated[float | None, typer.Option(help="Least recall on every held-out log.")] = None,
    margin: Annotated[float | None, typer.Option(help="How far under tuned SEM a model may be, and match.")] = None,
    training_rows: Annotated[int | None, typer.Option(help="Most rows that one model is fitted on.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the samples, the models and the bootstrap.")] = None,
    wait: searches.Wait = True,
) -> None:
    """Compare SEM with learned models on the labelled data. A model that is recommended waits for approval."""
    rapp = remote(context)
    body = rapp.signed(
        cells=cells,
        log_ids=log_ids,
        recordings=recordings,
        models=model and [name.lower().replace("-", "_") for name in model],
        recall_floor=recall_floor,
        margin=margin,
        training_rows=training_rows,
        seed=seed,
    )
    searches.follow(rapp, rapp.api.post("/jobs/compare", body), wait)


@app.command()
def comparisons(
    context: typer.Context,
    job_id: Annotated[int | None, typer.Argument()] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write its report here.")] = None,
) -> None:
    """List the comparisons, or show the scores and verdict of one."""
    rapp = remote(context)
    if job_id is None:
        if html:
            raise InputError("say whose report: jamwatch rapp comparisons JOB_ID --html FILE")
        found = rapp.api.every("/comparisons")
        rapp.show(found, _COMPARISON, [each | each["verdict"] | {"failed": _failed(each)} for each in found])
        return
    result = rapp.api.get(f"/comparisons/{job_id}")
    if html:
        rapp.api.download(f"/comparisons/{job_id}/report", html)
    if rapp.as_json:
        rapp.show(result, "")
    else:
        from jamwatch_cli.comparison_table import show_comparison
        from rapp_optimizer.learned.result import ComparisonResult

        show_comparison(ComparisonResult.model_validate(result))


@app.command("hand-over", hidden=True)
@app.command()
def approve_model(
    context: typer.Context,
    job_id: Annotated[int, typer.Argument(help="The comparison.")],
    first_cells: rollouts.FirstCells = None,
    wait_s: rollouts.WaitSeconds = rollouts.CONFIRM_S,
) -> None:
    """Approve the model that a comparison recommends. It runs in shadow until it is promoted."""
    rapp = remote(context)
    rollout = rapp.api.post(f"/comparisons/{job_id}/approve", rapp.signed(first_cells=first_cells))
    rollouts.follow(rapp, rollout, wait_s)


@app.command()
def models(context: typer.Context) -> None:
    """Show each cell's learned models: whether they run, and how they compare with SEM."""
    rapp = remote(context)
    found = [
        {"cell": cell["cell"], "mode": mode, **cell[key], "state": "unknown" if cell["stale"] else cell[key]["state"]}
        for cell in rapp.api.get("/cells")
        for mode, key in (("deciding", "model"), ("shadow", "shadow_model"))
        if cell[key]
    ]
    rapp.show(found, _MODEL, [each | {"model": each["sha256"][:_HASH_SHOWN]} for each in found])


def _failed(comparison: dict[str, Any]) -> list[str] | None:
    return [each["name"] for each in comparison["verdict"]["conditions"] if not each["met"]] or None
