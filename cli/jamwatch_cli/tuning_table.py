"""A search's result, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from rapp_optimizer.tuning.result import Comparison, SearchResult

_METHODS = {"leave_one_log_out": "leaving one log out", "split_by_time": "splitting by time"}
_FIGURES = ("F1", "Precision", "Recall", "False flags", "False incidents", "Bursts caught")


def show_search(result: SearchResult) -> None:
    if result.overall and result.method:
        figures = (Column(title, justify="right") for title in _FIGURES)
        table = Table(Column("Log", overflow="fold"), "Policy", *figures, box=box.SIMPLE_HEAD)
        sides = tuple(Comparison.model_fields) if result.outcome == "improved" else ("default", "current")
        for log in result.logs:
            _add_rows(table, log.name, log, sides)
        if len(result.logs) > 1:
            _add_rows(table, "all", result.overall, sides)
        Console(markup=False, emoji=False).print(table)
        print(
            f"{result.distinct_candidates:,} distinct candidates in {result.tier_1_settings:,} Tier 1 settings, "
            f"checked by {_METHODS[result.method]} ({result.folds} folds)."
        )
    print(result.message)
    for burst in result.scorecard.lost_bursts if result.scorecard else ():
        print(f"  no longer in an incident: the burst {burst}")
    for change in result.changes:
        print(f"  {change.name}: {change.current} -> {change.candidate}")


def _add_rows(table: Table, name: str, comparison: Comparison, sides: tuple[str, ...]) -> None:
    for side in sides:
        score = getattr(comparison, side)
        shares = ("" if share is None else f"{share:.3f}" for share in (score.f1, score.precision, score.recall))
        counts = (f"{count:,}" for count in (score.false_flags, score.false_incidents, score.bursts_in_incident))
        table.add_row(name if side == sides[0] else "", side, *shares, *counts)
