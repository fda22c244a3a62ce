"""What coverage keeps of each labelled log, so that it need not read the log again."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from jamwatch.logs.log import Log
from jamwatch.service.files import write_atomically
from rapp_optimizer.data.stretches import without_overlaps
from rapp_optimizer.fields import View

# Those of other selections, and of labels that have changed, are dropped once there are this many more than are needed.
_SPARE_COUNTS = 2000


class LogCoverage(View):
    name: str
    log_id: int | None = Field(description="Null for a stretch of the recordings.")
    reports: int = Field(0, description="Of a stretch, those from its first label to its last; 0 if none is recorded.")
    jammed_reports: int = 0
    clean_reports: int = 0
    bursts: int = 0
    clean_hours: float = 0.0


class LabelCounts(LogCoverage):
    """`jams_s` are the times with jamming in any of its `cells`. Two are enough to tell whether it can be split."""

    cells: list[str] = Field(default_factory=list)
    jams_s: list[tuple[float, float]] = Field(default_factory=list)

    def add(self, log: Log, from_s: float) -> None:
        """Counts some more cells."""
        from rapp_optimizer.tuning.labelled import coverage_of, labelled_logs  # Slow to load.

        prepared = labelled_logs({self.name: log})
        found = coverage_of(prepared)
        self.reports += int((log.time_s >= from_s).sum())
        self.jammed_reports += found.jammed_reports
        self.clean_reports += found.clean_reports
        self.bursts += found.bursts
        self.clean_hours += found.clean_hours
        self.cells += [cell for each in prepared if each.bursts for cell in each.jams.cells]
        spans_s = [(start_s, end_s) for each in prepared for start_s, end_s in each.burst_spans_s.tolist()]
        self.jams_s = without_overlaps([*self.jams_s, *spans_s])[:2]


_STORED = TypeAdapter(dict[int, LabelCounts])


class CountsFile:
    """Counts by a hash of all that they depend on, so none is ever stale. If the file is lost, they are made again."""

    def __init__(self, path: Path) -> None:
        self.counts: dict[int, LabelCounts] = {}
        self._path = path
        self._saved_keys: set[int] = set()
        with suppress(OSError, ValidationError):
            self.counts = _STORED.validate_json(path.read_bytes())
            self._saved_keys = set(self.counts)

    def keep_only(self, keys: Collection[int]) -> None:
        if len(counts := self.counts) > len(keys) + _SPARE_COUNTS:
            self.counts = {key: counts[key] for key in keys if key in counts}

    def save(self) -> None:
        with suppress(OSError):
            if (counts := self.counts.copy()).keys() != self._saved_keys:
                write_atomically(self._path, _STORED.dump_json(counts))
                self._saved_keys = set(counts)
