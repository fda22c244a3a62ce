"""The loop over logs that the offline commands share. A log that cannot be read does not stop the others."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, cast

import typer

from jamwatch.errors import InputError
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.finding import find_logs
from jamwatch.logs.log import Log
from jamwatch.logs.options import LIMITS_IN_PIECES, DateOrder, ReadOptions
from jamwatch.logs.parsing.table import naming
from jamwatch.logs.reader import LogFile, read_log, read_log_and_use
from jamwatch.policy import read_policy
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import Detection
from jamwatch.wording import some_of
from jamwatch_cli.progress import Advance, Progress
from jamwatch_cli.schedule_labels import ScheduleLabels

Result = TypeVar("Result")
Decide = Callable[[Log, Advance], Detection]

# The share of a log's time that reading it takes.
_READ = 0.4


def warn(message: str) -> None:
    print(f"jamwatch: {message}", file=sys.stderr)


class LogSource:
    """The logs that a command was given, and how to read them."""

    def __init__(
        self,
        paths: list[Path],
        columns: list[str] | None = None,
        date_order: str | None = None,
        label_file: Path | None = None,
        policy_file: Path | None = None,
        zone: str | None = None,
        skip_outside: bool = False,
    ) -> None:
        self._paths, self._failures = paths, 0
        self.other_inputs = [path for path in (label_file, policy_file) if path]
        self._options = ReadOptions(_column_mapping(columns or []), cast(DateOrder | None, date_order))
        self._schedule = label_file and ScheduleLabels(label_file, self._options.date_order, zone, skip_outside, warn)
        if self._schedule:  # It replaces the log's own labels.
            self._options = replace(self._options, needs_labels=False)
        elif zone or skip_outside:
            raise InputError("--zone and --skip-outside are for the file of --labels, and none is given")
        self._only_decides = False
        self._told_columns: list[str] = []

    def for_deciding(self) -> None:
        """Deciding needs no labels, so odd ones are left out, and a folder's console text and databases are taken."""
        self._only_decides, self._options = True, replace(self._options, needs_labels=False)

    def find(self, exclude: Path | None = None) -> list[tuple[Path, Path]]:
        """The labels and the policy may lie among the logs."""
        others = {path.resolve() for path in self.other_inputs}
        logs = find_logs(self._paths, exclude, with_captures=self._only_decides)
        found = [(path, stem) for path, stem in logs if path.resolve() not in others]
        if not found:
            raise InputError("no logs were given, only labels or a policy")
        return found

    def each(
        self, work: Callable[[Log, Path, Advance], Result], exclude: Path | None = None
    ) -> list[tuple[Path, Result]]:
        """Call `work(log, stem, advance)` on one log at a time. Call `finish` once the results are out."""
        found = self.find(exclude)
        if self._schedule and len(found) > 1:
            # Check the schedule against every log first, so that nothing is written if it has a mistake.
            self._schedule.check(self._if_readable(path) for path, _ in found)

        def read_and_work(path: Path, stem: Path, advance: Advance) -> Result:
            log = self._read(path, is_only_log=len(found) == 1)
            advance(_READ)
            with naming(path, self._options):
                return work(log, stem, between(advance, _READ, 1.0))

        return self._each_path(found, read_and_work)

    def each_in_pieces(
        self,
        work: Callable[[LogFile, Path, Advance], tuple[Result, ColumnUse]],
        report: Callable[[Result, Path], None],
        exclude: Path,
    ) -> None:
        """Like `each`, for work that holds no log whole and uses no labels. `report(result, stem)` follows each."""

        def open_and_work(path: Path, stem: Path, advance: Advance) -> None:
            result, use = work(LogFile(path, self._options, LIMITS_IN_PIECES), stem, advance)
            self._tell_use(path, use)
            report(result, stem)

        self._each_path(self.find(exclude), open_and_work)

    def _each_path(
        self, found: list[tuple[Path, Path]], work: Callable[[Path, Path, Advance], Result]
    ) -> list[tuple[Path, Result]]:
        results = []
        with Progress() as progress:
            for index, (path, stem) in enumerate(found):
                try:
                    results.append((stem, work(path, stem, progress.part(str(stem), index, len(found)))))
                except InputError as error:
                    self._failures += 1
                    warn(str(error))
        return results

    def by_name(self, cells: list[str] | None = None) -> dict[str, Log]:
        """Every log at once, for work that needs them all. Each of `cells` must be in one."""
        logs = {stem.as_posix(): log for stem, log in self.each(lambda log, stem, advance: log)}
        self.finish()
        present = {name for log in logs.values() for name in log.cell_names}
        if absent := sorted(set(cells or ()) - present):
            raise InputError(f"no log has the cell {absent[0]!r}; they have {', '.join(sorted(present)[:10])}")
        return logs

    def finish(self) -> None:
        if self._failures:
            raise typer.Exit(2)

    def _if_readable(self, path: Path) -> Log | None:
        with suppress(InputError):
            return read_log(path, self._options)
        return None

    def _read(self, path: Path, is_only_log: bool) -> Log:
        log, use = read_log_and_use(path, self._options)
        self._tell_use(path, use)
        if self._schedule and is_only_log:
            self._schedule.check([log])
        return self._schedule.apply(log, path) if self._schedule else log

    def _tell_use(self, path: Path, use: ColumnUse) -> None:
        # A folder of like logs is described once.
        if self._only_decides and use.lines() != self._told_columns:
            self._told_columns = use.lines()
            warn(f"{path}: " + "\n  ".join(self._told_columns))
        for warning in use.warnings:
            warn(f"{path}: {warning}")


def between(advance: Advance, start: float, end: float) -> Advance:
    return lambda share: advance(start + share * (end - start))


def _column_mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        ours, _, theirs = pair.partition("=")
        if not theirs.strip():
            raise InputError(f"--column takes OURS=YOURS, as in ul_snr=SINR, or OURS=- to leave one out, not {pair!r}")
        mapping[ours] = theirs
    return mapping


def cell_parameters(policy_file: Path | None) -> Callable[[str], Parameters]:
    """Offline, a shadow policy decides too, so that it can be tried."""
    if policy_file is None:
        return lambda cell: Parameters()
    policy = read_policy(policy_file)
    return lambda cell: policy.parameters if policy.scope.covers(cell) else Parameters()


def warn_if_unused(policy_file: Path | None, parameters: Callable[[str], Parameters], cells: list[str]) -> None:
    if policy_file and not any(parameters(cell).model_fields_set for cell in cells):
        warn(f"{policy_file} sets nothing for {', '.join(cells[:5])}; using the cold start")


def detector(method: str, policy_file: Path | None, trace: bool = False) -> Decide:
    if method == "paper":
        return _paper_detector(policy_file, trace)
    parameters = cell_parameters(policy_file)

    def decide(log: Log, advance: Advance) -> Detection:
        warn_if_unused(policy_file, parameters, log.cell_names)
        from jamwatch.sem.live import detect_log

        done = 0

        def count(rows: int) -> None:
            nonlocal done
            done += rows
            advance(done / len(log))

        return detect_log(log, parameters, trace=trace, progress=count)

    return decide


def _paper_detector(policy_file: Path | None, trace: bool) -> Decide:
    from jamwatch.policy.paper import PaperPolicy, read_paper_policy
    from jamwatch.sem.paper import PaperParameters, detect_paper

    policy = read_paper_policy(policy_file) if policy_file else PaperPolicy()

    def decide(log: Log, advance: Advance) -> Detection:
        by_cell = [policy.parameters_for(cell) for cell in log.cell_names]
        if policy_file and set(by_cell) <= {PaperParameters()}:
            warn(f"{policy_file} sets nothing for {', '.join(log.cell_names[:5])}; using the cold start")
        return detect_paper(log, by_cell, trace=trace)

    return decide


def warn_if_blind(blind_cells: list[str], stem: Path) -> None:
    if blind_cells:
        named = some_of(blind_cells, 5)
        warn(f"{stem}: blind in cell {named}: no report could have shown jamming, so no flags does not mean clear")
