"""Reads a schedule's file into intervals that remember their rows."""

from dataclasses import dataclass, replace
from pathlib import Path

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.table import Table, blaming
from jamwatch.logs.parsing.words import read_labels, read_names
from jamwatch.logs.schedule.called_off import require_no_jam_called_off
from jamwatch.logs.schedule.columns import Columns
from jamwatch.logs.schedule.times import RowTimes, require_no_column_of_pm
from jamwatch.logs.schedule.zone_mentions import zone_in_remarks
from jamwatch.logs.schedule.zones import UTC_ZONE, Zone, chosen_zone

MAX_INTERVALS = 100_000
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Schedule:
    """`rows` has the intervals in the file's order, by the row numbers that a spreadsheet shows.

    `zones` are those that its times were read in: none for Unix times. With `lacks_zone`, the file left that open.
    `columns` gives the title that was read for each of our names.
    """

    name: str
    rows: dict[int, Interval]
    zones: list[Zone]
    lacks_zone: bool
    columns: dict[str, str]
    ignored_columns: list[str]

    @property
    def intervals(self) -> list[Interval]:
        return list(self.rows.values())

    def span(self, start_s: float, end_s: float) -> str:
        """As the file's author would write it."""
        return (self.zones[0] if self.zones else UTC_ZONE).span(start_s, end_s)

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}: row {row}: {cause}")


def read_schedule(path: Path, options: ReadOptions = _DEFAULTS, zone: str | None = None) -> Schedule:
    """`zone` is for times that have none, which are otherwise in UTC. With no label column, every row is a jam."""
    chosen, columns = chosen_zone(zone) if zone else None, Columns()
    with blaming(path, options):
        limits = replace(options.limits, max_rows=min(options.limits.max_rows, MAX_INTERVALS))
        table, others = columns.used(read_table(Path(path), columns.choose, limits))
        if not len(table):
            raise InputError("there are no rows under the header")
        require_no_column_of_pm(others)
        times = RowTimes(table, zone_in_remarks(columns.remarks), chosen, options.date_order)
        start_s, end_s = times.read()
        labels = read_labels(table, 1).tolist()
        require_no_jam_called_off(others, labels)
        fields = zip(start_s, end_s, labels, _names(table, "cell"), _names(table, "ue"), strict=True)
        rows = {number: Interval(*each) for number, each in zip(table.row_numbers.tolist(), fields, strict=True)}
    return Schedule(options.name or str(path), rows, list(times.zones), times.lacks_zone, table.titles, columns.ignored)


def _names(table: Table, column: str) -> list[str | None]:
    codes, names = read_names(table, column, "")
    return [names[code] or None for code in codes]
