"""`jamwatch replay`."""

import typer

from jamwatch_cli.log_options import CellsFile, Columns, DateOrder, LabelFile, Logs, Out, PolicyFile, SkipOutside, Zone

app = typer.Typer()


@app.command()
def replay(
    logs: Logs,
    out: Out,
    policy: PolicyFile = None,
    cells: CellsFile = None,
    labels: LabelFile = None,
    zone: Zone = None,
    skip_outside: SkipOutside = False,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Write what `detect` writes, by sending each log through the simulator, RMR and a real xApp."""
    import asyncio

    from jamwatch.logs.log import Log
    from jamwatch.sem.results import Detection
    from jamwatch.service.logging import configure_logging
    from jamwatch_cli.decision_runs import DecisionRun
    from jamwatch_cli.embedded.replay import replay_log
    from jamwatch_cli.embedded.wiring import forget_deployment
    from jamwatch_cli.log_runs import LogSource, cell_parameters, warn_if_unused
    from jamwatch_cli.progress import Advance

    parameters = cell_parameters(policy)

    def decide(log: Log, advance: Advance) -> Detection:
        warn_if_unused(policy, parameters, log.cell_names)
        return asyncio.run(replay_log(log, parameters, lambda rows: advance(rows / len(log))))

    configure_logging("error")
    forget_deployment()
    DecisionRun(LogSource(logs, columns, date_order, labels, policy, zone, skip_outside), out, cells).whole(decide)
