"""For `detect` and `replay`: decide each log, write its results under a folder, and say what was found."""

from pathlib import Path

from jamwatch.detect.decisions import Totals, check_overwrites, result_path, write_detection
from jamwatch.detect.streaming import detect_file
from jamwatch.errors import InputError
from jamwatch.events.nearness import Positions
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log
from jamwatch.logs.reader import LogFile
from jamwatch.wording import some_of
from jamwatch_cli.log_runs import Decide, LogSource, between, cell_parameters, warn, warn_if_blind, warn_if_unused
from jamwatch_cli.progress import Advance


class DecisionRun:
    def __init__(self, source: LogSource, out: Path, cells_file: Path | None) -> None:
        self._source, self._out, self._cells_file = source, out, cells_file
        self._positions = _read_positions(cells_file) if cells_file else {}
        source.other_inputs += [cells_file] if cells_file else []
        source.for_deciding()
        found = source.find(out)
        check_overwrites([out / stem for _, stem in found], [*(path for path, _ in found), *source.other_inputs])

    def in_pieces(self, policy_file: Path | None) -> None:
        """With the live detector, which needs no log whole."""
        parameters = cell_parameters(policy_file)

        def work(file: LogFile, stem: Path, advance: Advance) -> tuple[Totals, ColumnUse]:
            return detect_file(file, parameters, self._positions, self._out / stem, advance)

        def report(totals: Totals, stem: Path) -> None:
            warn_if_unused(policy_file, parameters, totals.cells)
            self._report(totals, stem)

        self._source.each_in_pieces(work, report, exclude=self._out)
        self._source.finish()

    def whole(self, decide: Decide, plot: bool = False) -> None:
        def work(log: Log, stem: Path, advance: Advance) -> None:
            detection = decide(log, between(advance, 0.0, 0.6))
            totals = write_detection(log, detection, self._out / stem, self._positions)
            if plot:
                from jamwatch.detect.plot import plot_detection

                plot_detection(log, detection, str(stem), result_path(self._out / stem, ".png"))
            self._report(totals, stem)

        self._source.each(work, exclude=self._out)
        self._source.finish()

    def _report(self, totals: Totals, stem: Path) -> None:
        warn_if_blind(totals.blind_cells, stem)
        if self._cells_file and (unplaced := [cell for cell in totals.cells if cell not in self._positions]):
            warn(f"{stem}: {self._cells_file} has no coordinates for cell {some_of(unplaced, 5)}")
        incidents = f"{totals.incidents:,} incident{'s' * (totals.incidents != 1)}"
        counts = f"{totals.rows:,} rows, {totals.flagged_rows:,} flagged, {incidents}"
        if spells := totals.suspect_spells:
            counts += f", {spells:,} suspect spell{'s' * (spells != 1)} ({totals.suspect_rows:,} rows)"
        print(f"{result_path(self._out / stem, '.csv')}: {counts}")


def _read_positions(path: Path) -> Positions:
    from jamwatch.api.on_call import positions_of
    from rapp_optimizer.fleet.directory_file import read_details

    positions = positions_of(read_details(path, lambda cell: None)[0])
    if not positions:
        raise InputError(f"{path}: no cell has coordinates; give the columns cell, latitude and longitude")
    return positions
