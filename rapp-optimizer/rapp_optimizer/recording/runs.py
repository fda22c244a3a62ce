"""Chooses the runs of neighbouring segments that become one file.

Files are merged once for each window that closes around them, or once a run is full. So however long recording goes on,
a report is rewritten a few times at most.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapp_optimizer.recording.thinning import Level
from rapp_optimizer.store.tables.recordings import SegmentRow

# Eighty seconds of 50,000 UEs. To read one cell of it costs about as much as from one of its 16 original files.
MAX_FILE_ROWS = 4_000_000
# Windows are in the time of recording, and each is a multiple of the one before. Whole files stop at an hour, since a
# file is thinned as one.
_WINDOWS_S = (300, 3600, 86_400)
# A listing of the recordings shows longer pauses, and could not see one inside a file.
_LONGEST_PAUSE_S = 60

Run = list[SegmentRow]


def runs_to_merge(segments: Sequence[SegmentRow], now_s: float) -> Iterator[Run]:
    """`segments` are in the order of their recording."""
    least_level: dict[tuple[str, int, float], int] = {}
    for segment in segments:
        for window_s in _WINDOWS_S:
            key = segment.xapp, window_s, segment.written_s // window_s
            least_level[key] = min(segment.thinning, least_level.get(key, segment.thinning))

    def is_closed(segment: SegmentRow, window_s: int) -> bool:
        """No more files will join it, either from the recorder or from thinning."""
        window = segment.written_s // window_s
        return window != now_s // window_s and least_level[segment.xapp, window_s, window] == segment.thinning

    groups: defaultdict[tuple[str, int, int | None, float], Run] = defaultdict(list)
    for segment in segments:
        closed_s = max((each for each in _windows_s(segment) if is_closed(segment, each)), default=None)
        groups[segment.xapp, segment.thinning, closed_s, segment.written_s // (closed_s or _WINDOWS_S[0])].append(
            segment
        )
    for (_, _, closed_s, _), group in groups.items():
        runs = list(_split(group))
        yield from (run for run in (runs if closed_s else runs[:-1]) if len(run) > 1)


def runs_to_thin(segments: Iterable[SegmentRow]) -> list[Run]:
    """All of these segments, oldest first. Those that could be merged go together."""
    groups: defaultdict[tuple[str, int, float], Run] = defaultdict(list)
    for segment in segments:
        groups[segment.xapp, segment.thinning, segment.written_s // _windows_s(segment)[-1]].append(segment)
    return sorted((run for group in groups.values() for run in _split(group)), key=lambda run: run[0].written_s)


def _windows_s(segment: SegmentRow) -> Sequence[int]:
    return _WINDOWS_S[:2] if segment.thinning == Level.WHOLE else _WINDOWS_S


def _split(group: Run) -> Iterator[Run]:
    run, rows = group[:1], group[0].rows
    for segment in group[1:]:
        last = run[-1]
        pause_s = max(segment.start_s - last.end_s, last.start_s - segment.end_s)
        is_near = pause_s < (_LONGEST_PAUSE_S if segment.thinning == Level.WHOLE else _WINDOWS_S[-1])
        # To add a little to a file that is already large would cost much and gain little.
        are_small = max(last.rows, segment.rows) < MAX_FILE_ROWS // 2
        if not (is_near and are_small and rows + segment.rows <= MAX_FILE_ROWS):
            yield run
            run, rows = [], 0
        run.append(segment)
        rows += segment.rows
    yield run
