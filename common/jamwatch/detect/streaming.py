"""Decides a log and writes its results while it is read, in memory that does not grow with its length."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from jamwatch.detect.decisions import Totals, writing_results
from jamwatch.detect.disk_sort import decided_through_disk
from jamwatch.events.collector import SpellCollector
from jamwatch.events.nearness import Positions
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.reader import LogFile
from jamwatch.sem.live.offline import OfflineDetector
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import Decisions

_OUT_OF_ORDER = "a piece starts before the one before it ends"
_MANY_CELLS = "there are more than the usual cells"
# The detector reserves 8 kB for each cell that may come. A log with more than these is read again, with room for all.
_USUAL_CELLS = 10_000


def detect_file(
    file: LogFile,
    parameters: Callable[[str], Parameters],
    positions: Positions,
    out_stem: Path,
    advance: Callable[[float], object],
) -> tuple[Totals, ColumnUse]:
    """The results are those of `detect_log` on the whole log. `advance` is told the share of it that is decided."""
    findings, rows = Findings(), file.expected_rows

    def consume(pieces: Iterator[Log]) -> Totals:
        findings.start_reading()
        pieces = _watched(pieces, findings)
        # The first piece tells how to start, and a short log that is refused leaves no folder behind.
        pieces = chain([next(pieces)], pieces)
        detector = OfflineDetector(parameters, rows, cells=rows if findings.ever(_MANY_CELLS) else _USUAL_CELLS)
        collector, decided_rows = SpellCollector(keeps_minutes=bool(positions)), 0

        def decide(log: Log) -> Decisions:
            nonlocal decided_rows
            decisions = detector.decide(log)
            order = log.time_order()
            collector.add(log.take(order), decisions[order], detector.take_changes())
            decided_rows += len(log)
            advance(min(1, decided_rows / rows))
            return decisions

        if findings.ever(_OUT_OF_ORDER):
            decided = decided_through_disk(pieces, decide, out_stem.parent)
        else:
            decided = ((piece, decide(piece)) for piece in pieces)
        with writing_results(out_stem, findings) as results:
            for piece, decisions in decided:
                results.write_rows(piece, decisions)
            detection = detector.finish()
            return results.finish(detection, collector.finish(detector.take_changes()), collector, positions)

    return file.read(consume)


def _watched(pieces: Iterator[Log], findings: Findings) -> Iterator[Log]:
    """Has the log read again when a piece shows that it must be decided another way. Within a piece, any order does."""
    last_s = -np.inf
    for piece in pieces:
        findings.rely_on_ever(_OUT_OF_ORDER, piece.time_s.min() < last_s)
        findings.rely_on_ever(_MANY_CELLS, len(piece.cell_names) > _USUAL_CELLS)
        last_s = piece.time_s.max()
        yield piece
