"""The reports that go in an event's evidence pack, and an account of those that do not."""

import tempfile
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from jamwatch.errors import InputError
from jamwatch.logs.writer import write_log
from jamwatch.wording import some_of, utc_span
from rapp_optimizer.data.library import Library
from rapp_optimizer.events.models import EventInFull
from rapp_optimizer.recording.segments import LOG_COLUMNS, log_of
from rapp_optimizer.store.folder import DataFolder

# A pack is then some 15 MB at most, which can still be mailed.
MOST_REPORTS = 100_000
_BEFORE_S, _AFTER_S = 60.0, 30.0
# Time is given up before cells are, but not past this, which shows the levels before and the first bursts.
_SHORTEST_S = 180.0
_GAP_CAUSES = {"retention": "are no longer kept", "withheld": "were not sent by a busy xApp", "damaged": "are damaged"}
_MOST_GAPS_TOLD = 10


@dataclass(frozen=True)
class Extract:
    csv: bytes
    reports: int
    cells: int
    start_s: float
    end_s: float
    omissions: list[str]


def extract_of(event: EventInFull, library: Library, folder: DataFolder, zone: tzinfo) -> Extract:
    start_s = min(cell.on_s[0][0] for cell in event.cells) - _BEFORE_S
    end_s = whole_end_s = max(cell.on_s[-1][1] for cell in event.cells) + _AFTER_S
    cells = event.cells
    while True:
        try:
            table = library.archive.table(start_s, end_s, [cell.cell for cell in cells], LOG_COLUMNS, MOST_REPORTS)
            break
        except InputError:
            if end_s - start_s > _SHORTEST_S:
                end_s = start_s + max((end_s - start_s) / 2, _SHORTEST_S)
            elif len(cells) > 1:
                cells = cells[: len(cells) * 2 // 3]
            else:
                end_s = (start_s + end_s) / 2

    omissions, limit = [], f"to keep within {MOST_REPORTS:,} reports"
    if end_s < whole_end_s:
        omissions.append(f"The time {utc_span(end_s, whole_end_s)} is left out, {limit}.")
    if weaker := [cell.name for cell in event.cells[len(cells) :]]:
        omissions.append(f"The weakest cells are left out, {limit}: {some_of(weaker, 10)}.")
    log = library.with_labels(log_of(table), None, start_s, end_s)
    if lacking := [cell.name for cell in cells if cell.cell not in log.cell_names]:
        omissions.append(f"No reports of that time are kept for {some_of(lacking, 10)}.")
    gaps = library.archive.overview(start_s, end_s).gaps
    for gap in gaps[:_MOST_GAPS_TOLD]:
        span = utc_span(max(gap.start_s, start_s), min(gap.end_s, end_s))
        omissions.append(f"Some reports {span}, perhaps of other cells, {_GAP_CAUSES.get(gap.reason, 'were lost')}.")
    if len(gaps) > _MOST_GAPS_TOLD:
        omissions.append(f"The recordings of that time have {len(gaps) - _MOST_GAPS_TOLD:,} more gaps.")
    if not len(log):
        return Extract(b"", 0, 0, start_s, end_s, omissions)
    with tempfile.TemporaryDirectory(dir=folder.scratch) as scratch:
        write_log(log, path := Path(scratch, "reports.csv"), zone)
        return Extract(path.read_bytes(), len(log), len(log.cell_names), log.time_s[0], log.time_s[-1], omissions)
