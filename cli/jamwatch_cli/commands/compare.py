"""`jamwatch compare`: the rApp's comparison, on files."""

from pathlib import Path
from typing import Annotated

import typer

from jamwatch.errors import InputError
from jamwatch_cli import log_options

app = typer.Typer()


@app.command()
def compare(
    logs: log_options.Logs,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Folder for the report, its JSON and any recommended model.")
    ] = Path("comparison"),
    present: Annotated[
        list[Path] | None,
        typer.Option(metavar="LOG|DIR", help="Recent reports that the training logs must cover. Repeatable."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Train this model only, such as lightgbm or tcn. Repeatable. Default: all.")
    ] = None,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="CURRENT", help="The policy that tuning starts from. Default: the cold start."),
    ] = None,
    cell: Annotated[list[str] | None, typer.Option(help="Use this cell only. Repeatable.")] = None,
    recall_floor: Annotated[float | None, typer.Option(help="Least recall on every held-out log.")] = None,
    margin: Annotated[float | None, typer.Option(help="How far under tuned SEM a model may be, and match.")] = None,
    training_rows: Annotated[int | None, typer.Option(help="Most rows that one model is fitted on.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the samples, the models and the bootstrap.")] = None,
    labels: log_options.LabelFile = None,
    zone: log_options.Zone = None,
    skip_outside: log_options.SkipOutside = False,
    column: log_options.Columns = None,
    date_order: log_options.DateOrder = None,
    as_json: log_options.AsJson = False,
) -> None:
    """Compare SEM with ten learned models on labelled logs, and say whether one may take over."""
    from jamwatch.policy import Policy, read_policy
    from jamwatch.policy.documents import validated
    from jamwatch.service.files import write_atomically
    from jamwatch_cli.comparison_table import show_comparison
    from jamwatch_cli.log_runs import LogSource
    from jamwatch_cli.progress import Progress
    from rapp_optimizer.learned import comparison
    from rapp_optimizer.learned.installed import kinds_for
    from rapp_optimizer.learned.report import html_report
    from rapp_optimizer.learned.request import ComparisonRequest

    given = {
        "cells": cell,
        "models": model and [name.lower().replace("-", "_") for name in model],
        "recall_floor": recall_floor,
        "margin": margin,
        "training_rows": training_rows,
        "seed": seed,
    }
    request = validated(ComparisonRequest, {name: value for name, value in given.items() if value is not None})
    kinds_for(request)
    current = read_policy(policy) if policy else Policy()
    page, document = out / "comparison.html", out / "comparison.json"

    source = LogSource(logs, column, date_order, labels, policy, zone, skip_outside)
    source.other_inputs.append(document)
    by_name = source.by_name(cell)
    recent = LogSource(present, column, date_order).by_name() if present else None
    # Fail now, not after the training.
    if out.exists() and not out.is_dir():
        raise InputError(f"--out takes a folder, and {out} is a file")
    out.mkdir(parents=True, exist_ok=True)

    with Progress() as progress:
        advance = progress.part("comparison", 0, 1)
        found = comparison.compare(by_name, request, present=recent, current=current.parameters, progress=advance)
    text = found.result.model_dump_json(indent=2)
    files = {page: html_report(found.result).encode(), document: text.encode()}
    if found.model:
        files[out / f"{found.result.model_sha256}.onnx"] = found.model
    for path, content in files.items():
        write_atomically(path, content)

    if as_json:
        print(text)
    else:
        show_comparison(found.result)
        print("Wrote", ", ".join(map(str, files)))
