"""For `detect` and `replay`: decide each log, write its results under a folder, and say what was found."""

from pathlib import Path

from jamwatch.detect.decisions import Totals, check_overwrites, result_path, write_detection
from jamwatch.detect.streaming import detect_file
from jamwatch.logs.log import Log
from jamwatch_cli.log_runs import Decide, LogSource, between, cell_parameters, warn_if_blind, warn_if_unused
from jamwatch_cli.progress import Advance


def stream_decisions(source: LogSource, out: Path, policy_file: Path | None) -> None:
    """With the live detector, holding no log whole."""
    parameters = cell_parameters(policy_file)
    _prepare(source, out)

    def report(totals: Totals, stem: Path) -> None:
        warn_if_unused(policy_file, parameters, totals.cells)
        _report(totals, out, stem)

    source.each_in_pieces(lambda file, stem, advance: detect_file(file, parameters, out / stem, advance), report, out)
    source.finish()


def write_decisions(source: LogSource, out: Path, decide: Decide, plot: bool = False) -> None:
    _prepare(source, out)

    def work(log: Log, stem: Path, advance: Advance) -> None:
        detection = decide(log, between(advance, 0.0, 0.6))
        totals = write_detection(log, detection, out / stem)
        if plot:
            from jamwatch.detect.plot import plot_detection

            plot_detection(log, detection, str(stem), result_path(out / stem, ".png"))
        _report(totals, out, stem)

    source.each(work, exclude=out)
    source.finish()


def _prepare(source: LogSource, out: Path) -> None:
    source.for_deciding()
    found = source.find(out)
    check_overwrites([out / stem for _, stem in found], [*(path for path, _ in found), *source.other_inputs])


def _report(totals: Totals, out: Path, stem: Path) -> None:
    warn_if_blind(totals.blind_cells, stem)
    incidents = totals.incidents
    counts = f"{totals.rows:,} rows, {totals.flagged_rows:,} flagged, {incidents:,} incident{'s' * (incidents != 1)}"
    if spells := totals.suspect_spells:
        counts += f", {spells:,} suspect spell{'s' * (spells != 1)} ({totals.suspect_rows:,} rows)"
    print(f"{result_path(out / stem, '.csv')}: {counts}")
