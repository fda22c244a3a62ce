"""Finds the slips in a schedule that only the reports can show: a cell that they lack, or a row at another time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval, rows_covered
from jamwatch.logs.log import Log
from jamwatch.logs.schedule.alignment import BetterFit
from jamwatch.logs.schedule.reader import Schedule
from jamwatch.wording import some_of

_EVERY_CELL = ("all", "all cells", "any", "*")
# A wrong day, or PM for AM, makes a row at least this long.
_SLIP_S = 12 * 3600
_YEAR_S = 365 * 86_400
_IF_MEANT = "If the schedule also covers other reports, use --skip-outside"


@dataclass(frozen=True)
class Reported:
    """When the first and the last report were, and of which cells."""

    first_s: float
    last_s: float
    cells: Collection[str]


def with_known_cells(schedule: Schedule, cells: Collection[str], aliases: Iterable[tuple[str, str]] = ()) -> Schedule:
    """Spell each cell as the reports do. It may be in another letter case, or one of `aliases`: (name, cell)."""
    known, meanings = set(cells), dict[str, set[str]]()
    for name, cell in (*zip(cells, cells, strict=True), *aliases):
        meanings.setdefault(name.casefold(), set()).add(cell)
    rows = dict(schedule.rows)
    for number, row in rows.items():
        if row.cell is None or row.cell in known:
            continue
        meant = sorted(meanings.get(row.cell.casefold(), ()))
        if len(meant) > 1:
            raise schedule.fault(number, f"the cell {row.cell!r} could be {some_of(meant, separator=' or ')}")
        if meant or row.cell.casefold() in _EVERY_CELL:
            rows[number] = replace(row, cell=meant[0] if meant else None)
    return replace(schedule, rows=rows)


def rows_touching(log: Log, schedule: Schedule) -> set[int]:
    covered = zip(schedule.rows, rows_covered(log, schedule.intervals), strict=True)
    return {number for number, rows in covered if len(rows)}


def require_fit(
    schedule: Schedule, touching: Collection[int], reported: Reported | None, better: BetterFit | None
) -> None:
    """Every row must touch a report: to leave out one that was mistyped would mark its burst clean."""
    if not (outside := [number for number in schedule.rows if number not in touching]):
        return
    if reported is None:
        raise InputError(f"{schedule.name}: there are no reports to label yet")
    (number, *others), cells = outside, reported.cells
    row = schedule.rows[number]
    if cells and row.cell is not None and row.cell not in cells:
        said = [f"the reports have no cell {row.cell!r}; they have {some_of([*map(repr, sorted(cells))], 5)}"]
    else:
        whose = "".join(f" of {kind} {name!r}" for kind, name in (("UE", row.ue), ("cell", row.cell)) if name)
        nor = f", nor {'do rows' if len(others) > 1 else 'does row'} {some_of(others)}" if others else ""
        said = [
            f"{schedule.span(row.start_s, row.end_s)} touches no report{whose}{nor}",
            _extent(schedule, reported),
            str(better) if better else _likely_slip(schedule, row, reported, others_fit=bool(touching)),
        ]
    raise schedule.fault(number, ". ".join([*said, _IF_MEANT] if touching else said))


def require_no_overlong_jam(schedule: Schedule, reported: Reported) -> None:
    """An end on the wrong day still touches reports, and would label all the rest of them."""
    for number, row in schedule.rows.items():
        length_s = row.end_s - row.start_s
        reported_s = min(row.end_s, reported.last_s) - max(row.start_s, reported.first_s)
        if row.label == 1 and length_s >= _SLIP_S and reported_s < length_s / 2:
            cause = f"{schedule.span(row.start_s, row.end_s)} is a jam of {length_s / 3600:,.0f} hours"
            said = (f"{cause}; check its dates, and AM and PM", _extent(schedule, reported), _IF_MEANT)
            raise schedule.fault(number, ". ".join(said))


def _extent(schedule: Schedule, reported: Reported) -> str:
    return f"The reports run from {schedule.span(reported.first_s, reported.last_s)}"


def _likely_slip(schedule: Schedule, row: Interval, reported: Reported, others_fit: bool) -> str:
    if row.end_s < _YEAR_S < reported.first_s:
        return "A bare number counts as Unix seconds; a time of day needs a column named date"
    if reported.last_s < _YEAR_S < row.start_s:
        return "They have no dates, so give the schedule in seconds from their start"
    if others_fit:
        return "Check that row"
    if schedule.lacks_zone:
        return "Check the dates, and the time zone: the file names none, so set it with --zone"
    return "Check the dates, and the time zone"
