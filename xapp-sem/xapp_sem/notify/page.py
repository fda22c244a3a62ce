"""One page: the incidents that people are told of together, because one jammer seems to cause them."""

from collections.abc import Iterable, Mapping
from typing import Self

from jamwatch.api.on_call import Acknowledgement
from jamwatch.paging.messages import PageState
from jamwatch.sem.results import Outcome
from xapp_sem.state.records import IncidentRecord


class Page:
    """An index of the incidents' saved records, so a restart can rebuild it. Its id is that of its first incident.

    `jammed` and `ended` give each cell's latest incident, by its id. A cell is in only one of them.
    """

    def __init__(self, page_id: str, records: Mapping[str, IncidentRecord]) -> None:
        self.id, self.first_cell = page_id, first_cell_of(page_id)
        self.jammed: dict[str, str] = {}
        self.ended: dict[str, str] = {}
        self._records = records

    @classmethod
    def from_records(cls, page_id: str, records: Mapping[str, IncidentRecord]) -> Self:
        page = cls(page_id, records)
        for record in oldest_first(each for each in records.values() if page_id_of(each) == page_id):
            page.put(record)
        return page

    @property
    def leading(self) -> IncidentRecord:
        """The earliest incident that is still open or, if none is, the earliest of all."""
        if self.jammed:
            return self._records[next(iter(self.jammed.values()))]
        return oldest_first(self.ended_records())[0]

    @property
    def last_end_s(self) -> float:
        return max(record.incident.closed_s or 0.0 for record in self.ended_records())

    @property
    def acknowledgement(self) -> Acknowledgement | None:
        """None unless every open incident is taken: one may have been taken alone, while its cell was silenced."""
        is_taken = all(self._records[name].acknowledgement for name in self.jammed.values())
        return self.leading.acknowledgement if is_taken else None

    def jammed_records(self) -> list[IncidentRecord]:
        return [self._records[name] for name in self.jammed.values()]

    def ended_records(self) -> list[IncidentRecord]:
        return [self._records[name] for name in self.ended.values()]

    def records(self) -> list[IncidentRecord]:
        return self.jammed_records() + self.ended_records()

    def put(self, record: IncidentRecord) -> str | None:
        """Returns the id of the cell's earlier incident, if this one takes its place."""
        earlier = self.jammed.pop(record.cell, None) or self.ended.pop(record.cell, None)
        (self.jammed if record.incident.closed_s is None else self.ended)[record.cell] = record.incident.id
        return None if earlier == record.incident.id else earlier

    def state(self, separated_from: str | None = None) -> PageState:
        outcomes = {record.incident.outcome for record in self.ended_records()}
        worst_first: tuple[Outcome, ...] = ("unconfirmed", "accepted", "cleared")
        return PageState(
            jammed_cells=tuple(self.jammed),
            ended_cells=tuple(self.ended),
            outcome=None if self.jammed else next((each for each in worst_first if each in outcomes), None),
            separated_from=separated_from,
        )


def first_cell_of(page_id: str) -> str:
    """A page's id begins with its first cell. The first incident's record may be gone, so it is read from there."""
    return page_id.rpartition("-")[0]


def page_id_of(record: IncidentRecord) -> str | None:
    """An incident that was told before there were pages has one to itself."""
    return (record.page_id or record.incident.id) if record.notified else None


def oldest_first(records: Iterable[IncidentRecord]) -> list[IncidentRecord]:
    """If several opened at the same time, the one that gave its page the id comes first."""
    return sorted(records, key=lambda record: (record.incident.opened_s, page_id_of(record) != record.incident.id))
