"""Whether a cell's incident belongs in a page, judged from what the xApp knows at the time.

A wrong yes can hide a jammer, and a wrong no costs one more page. So a cell joins only on evidence, and leaves as soon
as the evidence turns. The rApp's events are grouped afterwards, from whole spells, and can differ.
"""

from collections.abc import Callable, Iterable
from functools import partial

from jamwatch.api.on_call import CellDetails, positions_of
from jamwatch.events.groups import links_can_agree
from jamwatch.events.nearness import Nearness, Positions
from jamwatch.events.timing import CLOCK_ERROR_S, blur_s
from jamwatch.sem.live import LiveDetector
from jamwatch.sem.results import Incident
from xapp_sem.notify.flag_history import FlagHistory
from xapp_sem.notify.page import Page
from xapp_sem.state.records import Details, IncidentRecord
from xapp_sem.state.tables import CellTable

# Less than the rApp allows an event, since with few placed cells the spacing between sites looks wider than it is.
MOST_REACH_M = 10_000.0
MOST_NEIGHBOUR_HOPS = 3
# One jammer's cells clear within this time of each other: a flag can outlast stalled traffic by 10 s.
ENDS_TOGETHER_S = 20.0
# A ramp reaches its cells one after another, and each is hit faintly at first.
LONGEST_RAMP_S = 45.0
_FAINT_SCORE = 4.0
_RAMP_GROWTH = 2.0
_LEVEL_S = 3
# A firm hit opens an incident in 5 s. One that took this long is at the edge of what the detector can see.
_WEAK_OPENING_S = 15.0
_LEAST_PAUSES_IGNORED = 3
# A jammer reaches its cells within this time. Later, a new jammer is the likelier cause of a new cell's incident.
SPREADS_WITHIN_S = 300.0


class SameJammer:
    def __init__(self, flags: FlagHistory, details: CellTable[Details], detector: LiveDetector) -> None:
        self._flags, self._details, self._detector = flags, details, detector
        self._positions: Positions = {}
        self._nearness, self._positions_version = Nearness(), (0, 0)

    def page_for(self, incident: Incident, pages: Iterable[Page]) -> Page | None:
        """The page that a new incident should join. The kinds of evidence are tried from the surest down."""
        possible = [
            page
            for page in pages
            if links_can_agree(incident.direction, page.leading.incident.direction)
            and _is_in_time_for(incident, page)
            and not has_stopped(page)
        ]
        if not possible:
            return None
        within_s = CLOCK_ERROR_S + 2 * blur_s(self._report_period_s(incident.cell))
        kinds_of_evidence: tuple[Callable[[Page], bool], ...] = (
            partial(self._began_together, incident, within_s),
            partial(self._began_with_a_pulse, incident),
            partial(self._began_in_a_ramp, incident),
            partial(self._is_weak_beside, incident),
        )
        fitting = (page for is_shown_for in kinds_of_evidence for page in possible if is_shown_for(page))
        return next((page for page in fitting if not self._is_far(incident.cell, page)), None)

    def switching_otherwise(self, page: Page) -> list[IncidentRecord]:
        """The cells that are hit during the pauses of the page's leading cell, or pause while it is hit."""
        leading, *others = page.jammed_records()
        pauses = self._flags.pauses(leading.cell)
        return [
            record
            for record in others
            if self._ignored(pauses, record.cell) + self._ignored(self._flags.pauses(record.cell), leading.cell)
            >= _LEAST_PAUSES_IGNORED
        ]

    def is_hit_after_the_others_ended(self, page: Page) -> bool:
        since_s = page.last_end_s + ENDS_TOGETHER_S
        return any(self._flags.last_hit_s(cell) > since_s for cell in page.jammed)

    def _began_together(self, incident: Incident, within_s: float, page: Page) -> bool:
        """A weak cell's onset may lie in an earlier burst, so the start of its present run of flags counts too."""
        starts_s = incident.onset_s, self._flags.flagged_since_s(incident.cell)
        return any(abs(start_s - page.leading.incident.onset_s) <= within_s for start_s in starts_s)

    def _began_with_a_pulse(self, incident: Incident, page: Page) -> bool:
        """A cell may miss a pulsed jammer's first pulses, or clear in a pause that the others sit out."""
        pauses = self._flags.pauses(page.leading.cell)
        is_on_an_edge = any(-1 <= incident.onset_s - pause.stop < CLOCK_ERROR_S for pause in pauses)
        return is_on_an_edge and not self._ignored(pauses, incident.cell)

    def _began_in_a_ramp(self, incident: Incident, page: Page) -> bool:
        leading, level = page.leading.incident, self._flags.level
        at_first = level(leading.cell, leading.onset_s, _LEVEL_S)
        by_now = level(leading.cell, incident.opened_s - _LEVEL_S, _LEVEL_S)
        return (
            abs(incident.onset_s - leading.onset_s) <= LONGEST_RAMP_S
            and by_now >= _RAMP_GROWTH * at_first
            and level(incident.cell, incident.onset_s, _LEVEL_S) < _FAINT_SCORE
        )

    def _is_weak_beside(self, incident: Incident, page: Page) -> bool:
        """A weak cell's evidence comes and goes, so its onset says little. It joins a neighbour or its own site."""
        is_weak = incident.opened_s - incident.onset_s >= _WEAK_OPENING_S
        return is_weak and any(self._are_adjacent(incident.cell, each) for each in page.jammed)

    def _ignored(self, pauses: Iterable[range], cell: str) -> int:
        """In how many of another cell's pauses this one was hit. A pause's first half is left for links to recover."""
        return sum(any(self._flags.is_hit(cell, at) for at in pause[len(pause) // 2 : -1]) for pause in pauses)

    def _is_far(self, cell: str, page: Page) -> bool:
        """Coordinates decide where both sides have them, and else the lists of neighbours. With neither, it is not."""
        if cell not in self._details:
            return False
        self._follow_positions()
        cells = [*page.jammed, *page.ended]
        if cell in self._positions and any(each in self._positions for each in cells):
            return not self._nearness.is_near(cell, cells)
        if any(self._are_adjacent(cell, each) for each in cells):
            return False
        return any(self._described(each).neighbours for each in cells) and self._is_out_of_reach(cell, set(cells))

    def _are_adjacent(self, cell: str, other: str) -> bool:
        ours, theirs = self._described(cell), self._described(other)
        return bool(ours.site and ours.site == theirs.site) or cell in theirs.neighbours or other in ours.neighbours

    def _follow_positions(self) -> None:
        if (version := (self._details.changed_ns, len(self._details))) != self._positions_version:
            self._positions = positions_of(map(self._described, self._details))
            self._nearness, self._positions_version = Nearness(self._positions, MOST_REACH_M), version

    def _is_out_of_reach(self, cell: str, cells: set[str]) -> bool:
        """A cell on the way that has no list of neighbours here, as one of another shard, could lead anywhere."""
        reached, newly_reached = {cell}, {cell}
        for _ in range(MOST_NEIGHBOUR_HOPS):
            lists = [self._described(each).neighbours for each in newly_reached]
            newly_reached = set().union(*lists) - reached
            reached |= newly_reached
            if not all(lists) or reached & cells:
                return False
        return True

    def _report_period_s(self, cell: str) -> float | None:
        names = self._detector.cell_names
        return self._detector.status([names.index(cell)])[0].period_s if cell in names else None

    def _described(self, cell: str) -> CellDetails:
        saved = self._details.get(cell)
        return saved.details if saved else CellDetails.model_construct(cell=cell)


def _is_in_time_for(incident: Incident, page: Page) -> bool:
    """Whether it began soon after the page's jammer did, or soon after the cell was last jammed in that page."""
    ends_s = [record.incident.closed_s or 0.0 for record in page.ended_records() if record.cell == incident.cell]
    return incident.onset_s - max([page.leading.incident.onset_s, *ends_s]) <= SPREADS_WITHIN_S


def last_to_clear(page: Page) -> list[Incident]:
    """The page's cells that cleared one soon after another, up to the latest. Other ends say nothing of the jammer."""
    cleared = [record.incident for record in page.ended_records() if record.incident.outcome == "cleared"]
    together: list[Incident] = []
    for incident in sorted(cleared, key=lambda incident: -(incident.closed_s or 0)):
        if together and (together[-1].closed_s or 0) - (incident.closed_s or 0) > ENDS_TOGETHER_S:
            break
        together.append(incident)
    return together


def has_stopped(page: Page) -> bool:
    """Whether the jammer that people were paged for seems to be off, so that whatever goes on is another.

    A few cells may clear early under one jammer, as their UEs leave or a mild loss is learnt. So it takes as many cells
    as are still jammed, or the first cell and at least one more.
    """
    if page.jammed.get(page.first_cell) == page.id:
        return False
    cleared = last_to_clear(page)
    return len(cleared) >= len(page.jammed) or (len(cleared) >= 2 and any(each.id == page.id for each in cleared))
