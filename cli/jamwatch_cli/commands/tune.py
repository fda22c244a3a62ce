"""`jamwatch tune`: the rApp's search, on files."""

from pathlib import Path
from typing import Annotated

import typer

from jamwatch.errors import InputError
from jamwatch_cli import log_options

app = typer.Typer()


@app.command()
def tune(
    logs: log_options.Logs,
    out: Annotated[Path, typer.Option(metavar="POLICY.json", help="The policy to write.")],
    policy: Annotated[
        Path | None, typer.Option(metavar="CURRENT", help="The policy in force. Default: the cold start.")
    ] = None,
    grid: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Values to try, as in {"z_threshold": [2.5, 3, 4]}.')
    ] = None,
    cell: Annotated[
        list[str] | None, typer.Option(help="Tune for this cell only. Repeatable. Default: the current policy's scope.")
    ] = None,
    recall_floor: Annotated[float | None, typer.Option(help="Least recall on every log with jamming.")] = None,
    false_incidents_per_hour: Annotated[
        float | None, typer.Option(help="Most false incidents per clean cell-hour.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=1024, help="Threads to use. Default: all cores.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")] = None,
    labels: log_options.LabelFile = None,
    column: log_options.Columns = None,
    date_order: log_options.DateOrder = None,
    as_json: log_options.AsJson = False,
) -> None:
    """Search for better parameters on labelled logs, and write them as an A1 policy."""
    from jamwatch.policy import Policy, read_policy
    from jamwatch.policy.catalogue import as_json as policy_text
    from jamwatch.policy.documents import validated
    from jamwatch.service.files import write_atomically
    from jamwatch_cli.log_runs import LogSource
    from jamwatch_cli.progress import Progress
    from jamwatch_cli.tuning_table import show_search
    from rapp_optimizer.tuning.request import SearchRequest, read_grid
    from rapp_optimizer.tuning.search import search

    current = read_policy(policy) if policy else Policy()
    given = {
        "cells": cell or current.scope.cells,
        "grid": read_grid(grid) if grid else None,
        "recall_floor": recall_floor,
        "false_incidents_per_hour": false_incidents_per_hour,
    }
    request = validated(SearchRequest, {name: value for name, value in given.items() if value is not None})
    _check_out(out)

    source = LogSource(logs, column, date_order, labels, policy)
    source.other_inputs += filter(None, [out, grid])
    by_name = source.by_name(cell)

    with Progress() as progress:
        advance = progress.part("search", 0, 1)
        result = search(by_name, current.parameters, request, progress=advance, workers=workers, dask_address=dask)
    changed = result.outcome == "improved" or request.scope != current.scope
    tuned = Policy(
        scope=request.scope, revision=current.revision + changed, shadow=current.shadow, parameters=result.parameters
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, policy_text(tuned.payload()).encode())

    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        show_search(result)
        print(f"Wrote the {'new' if result.outcome == 'improved' else 'current'} parameters to {out}")


def _check_out(out: Path) -> None:
    """Only an earlier policy may be replaced: a slip of the hand must not cost a log or its labels."""
    from jamwatch.policy import read_policy

    if out.exists() and out.stat().st_size:
        try:
            read_policy(out)
        except InputError as error:
            raise InputError(f"--out would replace a file that is not a policy ({error})") from None
