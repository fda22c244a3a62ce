"""`jamwatch tune`: the rApp's search or the paper's, on files."""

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
    method: log_options.Method = log_options.MethodName.live,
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
    zone: log_options.Zone = None,
    skip_outside: log_options.SkipOutside = False,
    column: log_options.Columns = None,
    date_order: log_options.DateOrder = None,
    as_json: log_options.AsJson = False,
) -> None:
    """Search for better parameters on labelled logs, and write them as an A1 policy.

    With --method paper, run the paper's grid search, and write parameters for `detect` and `evaluate` with that method.
    """
    from jamwatch_cli.log_runs import LogSource
    from jamwatch_cli.tuning_runs import TuningRun

    source = LogSource(logs, column, date_order, labels, policy, zone, skip_outside)
    source.other_inputs += filter(None, [out, grid])
    run = TuningRun(source, out, policy, grid, cell, workers, as_json)
    limits = {"recall_floor": recall_floor, "false_incidents_per_hour": false_incidents_per_hour}
    if method == log_options.MethodName.live:
        run.live(limits, dask)
    elif given := [name for name, value in (limits | {"dask": dask}).items() if value is not None]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is for the live method; the paper's search has no such option"
        )
    else:
        run.paper()
