"""`jamwatch evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from jamwatch.errors import InputError
from jamwatch_cli.log_options import (
    AsJson,
    Columns,
    DateOrder,
    LabelFile,
    Logs,
    Method,
    MethodName,
    PolicyFile,
    SkipOutside,
    Zone,
)

if TYPE_CHECKING:
    from jamwatch.logs.log import Log
    from jamwatch_cli.progress import Advance

app = typer.Typer()

Summary = dict[str, float | None]
_SAMPLE_COLUMNS = (
    ("F1", "f1", ".3f"),
    ("Precision", "precision", ".3f"),
    ("Recall", "recall", ".3f"),
    ("Accuracy", "accuracy", ".3f"),
    ("Specificity", "specificity", ".3f"),
)
_EVENT_COLUMNS = (
    ("Bursts", "bursts", "d"),
    ("Noticed", "bursts_noticed", "d"),
    ("Caught", "bursts_caught", "d"),
    ("Flag\nin, s", "median_time_to_flag_s", ".1f"),
    ("Incident\nin, s", "median_time_to_incident_s", ".1f"),
    ("Clear\nin, s", "median_time_to_clear_s", ".1f"),
    ("False\nincidents", "false_incidents", "d"),
    ("per cell-\nhour", "false_incidents_per_cell_hour", ".2f"),
    ("Suspect\nif clean", "suspect_share_of_clean_time", ".1%"),
)


@app.command()
def evaluate(
    logs: Logs,
    policy: PolicyFile = None,
    method: Method = MethodName.live,
    labels: LabelFile = None,
    zone: Zone = None,
    skip_outside: SkipOutside = False,
    columns: Columns = None,
    date_order: DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Score the detector on labelled logs, per sample and per burst."""
    from jamwatch.logs.log import UNKNOWN
    from jamwatch.logs.metrics import EventMetrics, EventScorer, SampleMetrics, sample_metrics
    from jamwatch_cli.log_runs import LogSource, detector, warn_if_blind

    source, decide = LogSource(logs, columns, date_order, labels, policy, zone, skip_outside), detector(method, policy)

    def score(log: "Log", stem: Path, advance: "Advance") -> tuple[SampleMetrics, EventMetrics]:
        if (log.label == UNKNOWN).all():
            raise InputError("no row has a label; add a label column, or give intervals with --labels")
        detection = decide(log, advance)
        warn_if_blind(detection.blind_cells, stem)
        decisions = detection.decisions
        events = EventScorer(log).score(decisions["jammed"], decisions["incident_opened_s"], decisions["suspect"])
        return sample_metrics(log.label, decisions["jammed"]), events

    if scores := source.each(score):
        by_log = {stem.as_posix(): samples.summary() | events.summary() for stem, (samples, events) in scores}
        overall = sum((samples for _, (samples, _) in scores), SampleMetrics()).summary()
        overall |= sum((events for _, (_, events) in scores), EventMetrics()).summary()
        if as_json:
            print(json.dumps({"method": method, "logs": by_log, "overall": overall}, indent=2))
        else:
            _show("Samples", _SAMPLE_COLUMNS, by_log, overall)
            _show("Events (times are medians)", _EVENT_COLUMNS, by_log, overall)
    source.finish()


def _show(title: str, columns: tuple[tuple[str, str, str], ...], by_log: dict[str, Summary], overall: Summary) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = (Column(header, justify="right", no_wrap=True) for header, _, _ in columns)
    table = Table(Column("Log", overflow="fold"), *headers, title=title, box=box.SIMPLE_HEAD, collapse_padding=True)
    for name, summary in [*by_log.items(), *[("all logs", overall)] * (len(by_log) > 1)]:
        table.add_row(name, *("-" if summary[key] is None else format(summary[key], form) for _, key, form in columns))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
