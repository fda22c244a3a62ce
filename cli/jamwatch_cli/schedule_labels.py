"""`--labels`: one schedule, checked against all the logs of a run before it labels any."""

from collections.abc import Callable, Iterable
from pathlib import Path

from jamwatch.logs.intervals import apply_intervals
from jamwatch.logs.log import Log
from jamwatch.logs.options import DateOrder, ReadOptions
from jamwatch.logs.schedule.alignment import BetterFit, better_fit, reports_of
from jamwatch.logs.schedule.fit import Reported, require_fit, require_no_overlong_jam, rows_touching, with_known_cells
from jamwatch.logs.schedule.reader import read_schedule
from jamwatch.wording import some_of


class ScheduleLabels:
    def __init__(
        self,
        path: Path,
        date_order: DateOrder | None,
        zone: str | None,
        skip_outside: bool,
        warn: Callable[[str], None],
    ) -> None:
        self._schedule = read_schedule(path, ReadOptions(date_order=date_order), zone)
        self._skip_outside, self._warn = skip_outside, warn
        if ignored := self._schedule.ignored_columns:
            warn(f"{path}: columns left out: {some_of([*map(repr, ignored)], 10)}")

    def check(self, logs: Iterable[Log | None]) -> None:
        """None stands for a log that cannot be read. Rows may be meant for it, so none is then refused as outside."""
        schedule, skip_outside = self._schedule, self._skip_outside
        touching, cells, times_s = set[int](), set[str](), list[float]()
        better: BetterFit | None = None
        for log in logs:
            skip_outside |= log is None
            if log is not None and len(log):
                spelt = with_known_cells(schedule, log.cell_names)
                touching |= (here := rows_touching(log, spelt))
                cells.update(log.cell_names)
                times_s += float(log.time_s.min()), float(log.time_s.max())
                if len(here) < len(spelt.rows) and not better and not (skip_outside and touching):
                    better = better_fit(spelt.intervals, reports_of(log))
        if not times_s:
            return
        reported = Reported(min(times_s), max(times_s), cells)
        if not (skip_outside and touching):
            require_fit(with_known_cells(schedule, cells), touching, reported, better)
            require_no_overlong_jam(schedule, reported)
        elif outside := [number for number in schedule.rows if number not in touching]:
            self._warn(f"{schedule.name}: rows left out, as they touch no report: {some_of(outside, 10)}")

    def apply(self, log: Log, path: Path) -> Log:
        schedule = with_known_cells(self._schedule, log.cell_names)
        if not (touching := rows_touching(log, schedule)):
            self._warn(f"{path}: no row is in an interval of {schedule.name}, so the log keeps its own labels")
            return log
        intervals = [row for number, row in schedule.rows.items() if number in touching]
        if better := better_fit(intervals, reports_of(log)):
            self._warn(f"{path}: {better}")
        # A schedule lists only the jams, so the rest is clean. A file that also lists clean times leaves the rest open.
        lists_only_jams = all(row.label != 0 for row in schedule.rows.values())
        return apply_intervals(log, intervals, elsewhere=0 if lists_only_jams else None)
