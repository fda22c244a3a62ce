"""A search's result, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from rapp_optimizer.tuning.paper_search import PaperResult
from rapp_optimizer.tuning.result import Change, Comparison, SearchResult

_METHODS = {"leave_one_log_out": "leaving one log out", "split_by_time": "splitting by time"}
_FIGURES = ("F1", "Precision", "Recall", "False flags", "False incidents", "Bursts caught")
_PAPER_FIGURES = ("F1", "Precision", "Recall", "Accuracy", "Specificity")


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
    _show_changes(result.changes)


def show_paper_search(result: PaperResult) -> None:
    figures = (Column(title, justify="right") for title in _PAPER_FIGURES)
    table = Table(Column("Log", overflow="fold"), "Mode", *figures, box=box.SIMPLE_HEAD, collapse_padding=True)
    for name, modes in [*result.logs.items(), *[("mean", result.mean)] * (len(result.logs) > 1)]:
        for mode, score in modes:
            if score:
                shares = ("" if share is None else f"{share:.3f}" for _, share in score)
                table.add_row(name if mode == "cold_start" else "", mode.replace("_", " "), *shares)
    Console(markup=False, emoji=False).print(table)
    mean = result.mean
    unseen = (
        f"On a log that is held out from the choice, it is {mean.held_out.f1:.3f}."
        if mean.held_out
        else "With one log that has jamming, none can be held out, so expect less on other data."
    )
    print(
        f"Of {result.distinct_candidates:,} distinct candidates, the best has a mean F1 of {mean.supervised.f1:.3f} on "
        f"the logs that chose it, and the cold start {mean.cold_start.f1:.3f}. {unseen}"
    )
    _show_changes(result.changes)


def _show_changes(changes: list[Change]) -> None:
    for change in changes:
        print(f"  {change.name}: {change.current} -> {change.candidate}")


def _add_rows(table: Table, name: str, comparison: Comparison, sides: tuple[str, ...]) -> None:
    for side in sides:
        score = getattr(comparison, side)
        shares = ("" if share is None else f"{share:.3f}" for share in (score.f1, score.precision, score.recall))
        counts = (f"{count:,}" for count in (score.false_flags, score.false_incidents, score.bursts_in_incident))
        table.add_row(name if side == sides[0] else "", side, *shares, *counts)
