"""What the gNBs of all feeds share: the detector's cells, and the way to it."""

from collections.abc import Callable

from jamwatch.errors import InputError
from jamwatch.feeds.reports import Faults
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.source import Rank
from xapp_sem.feeds.batch import Batch
from xapp_sem.problems import Problems
from xapp_sem.settings import XappSettings

NOT_WATCHED = -1


class FeedCells:
    """Every shard reads every feed, and `owns` picks the cells that this one watches."""

    def __init__(self, settings: XappSettings, intake: Intake, owns: Callable[[str], bool], problems: Problems) -> None:
        self.intake, self.batch = intake, Batch(intake)
        self.keeps_dates = settings.clock == "header"
        self.max_cells = settings.max_nodes
        self._same_cells, self._owns, self._problems = settings.same_cells, owns, problems
        self._gnbs: dict[str, object] = {}  # by cell
        # After a restart in mid-jam, the RIC must not take a cell just because it is the first to report.
        for node in filter(owns, self._same_cells.values()):
            intake.coverage.set_telemetry(Rank.FEED, intake.monitor.cell_index(node), False)

    def index_of(self, own_name: str, gnb: object) -> int:
        name = self._same_cells.get(own_name, own_name)
        if not self._owns(name):
            return NOT_WATCHED
        if self._gnbs.get(name, gnb) is not gnb:
            self._problems.report("feeds", f"two feeds report the cell {name}; end each with its own ?name=NAME")
            return NOT_WATCHED
        try:
            index = self.intake.monitor.cell_index(name)
        except InputError:
            self.note_past_limit()
            return NOT_WATCHED
        self._gnbs[name] = gnb
        return index

    def known_names(self, gnb: str) -> list[str]:
        """The names of the cells, saved or set, that may be this gNB's."""
        return [name for name in (*self.intake.monitor.cell_names, *self._same_cells) if name.startswith(gnb)]

    def note_past_limit(self) -> None:
        self._problems.report("feeds", f"some cells are not watched: raise max_nodes above {self.max_cells}")

    def note_malformed(self, gnb: str, faults: Faults) -> None:
        self.intake.received += faults.count
        self.intake.dropped["malformed"] += faults.count
        so_far = self.intake.dropped["malformed"]
        self.intake.warn_at_times("malformed message from a feed", gnb=gnb, reason=faults.latest, so_far=so_far)
