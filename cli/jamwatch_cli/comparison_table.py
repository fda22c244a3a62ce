"""A comparison's result, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from rapp_optimizer.learned.result import TITLES, ComparisonResult, Scores


def show_comparison(result: ComparisonResult) -> None:
    validations = {"Single": result.single_environment, "Held out": result.multi_environment}
    figures = (Column(f"{name}\n{metric}", justify="right") for name in validations for metric in ("F1", "recall"))
    table = Table("Mean over the logs", *figures, box=box.SIMPLE_HEAD)
    for method, title in TITLES.items():
        if any(method in each.means for each in validations.values()):
            scores = (each.means.get(method, Scores()) for each in validations.values())
            shares = (share for each in scores for share in (each.f1, each.recall))
            table.add_row(title, *("" if share is None else f"{share:.3f}" for share in shares))
    if table.rows:
        Console(markup=False, emoji=False).print(table)
    for log, why in result.single_environment.skipped.items():
        print(f"{log} was not tested as a single environment: {why}.")
    print(*result.notes, result.verdict.message, sep="\n")
