"""`jamwatch detect`."""

import typer

from jamwatch_cli.log_options import (
    CellsFile,
    Columns,
    DateOrder,
    LabelFile,
    Logs,
    Method,
    MethodName,
    Out,
    Plot,
    PolicyFile,
    SkipOutside,
    Zone,
)

app = typer.Typer()


@app.command()
def detect(
    logs: Logs,
    out: Out,
    policy: PolicyFile = None,
    method: Method = MethodName.live,
    plot: Plot = False,
    cells: CellsFile = None,
    labels: LabelFile = None,
    zone: Zone = None,
    skip_outside: SkipOutside = False,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Write decisions, incidents, suspect spells and events for logs, with no network."""
    from jamwatch_cli.decision_runs import DecisionRun
    from jamwatch_cli.log_runs import LogSource, detector

    run = DecisionRun(LogSource(logs, columns, date_order, labels, policy, zone, skip_outside), out, cells)
    # The paper's method, a plot and the check of a schedule each look at all of a log at once.
    if method == MethodName.paper or plot or labels:
        run.whole(detector(method, policy, trace=plot), plot)
    else:
        run.in_pieces(policy)
