"""`jamwatch detect`."""

import typer

from jamwatch_cli.log_options import (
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
    labels: LabelFile = None,
    zone: Zone = None,
    skip_outside: SkipOutside = False,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Write decisions, incidents and suspect spells for logs, with no network."""
    from jamwatch_cli.decision_runs import stream_decisions, write_decisions
    from jamwatch_cli.log_runs import LogSource, detector

    source = LogSource(logs, columns, date_order, labels, policy, zone, skip_outside)
    # The paper's method, a plot and the check of a schedule each look at all of a log at once.
    if method == MethodName.paper or plot or labels:
        write_decisions(source, out, detector(method, policy, trace=plot), plot)
    else:
        stream_decisions(source, out, policy)
