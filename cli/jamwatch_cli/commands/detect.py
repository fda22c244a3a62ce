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
    from jamwatch_cli.log_runs import LogSource, detector, write_decisions

    source = LogSource(logs, columns, date_order, labels, policy, zone, skip_outside)
    write_decisions(source, out, detector(method, policy, trace=plot), plot)
