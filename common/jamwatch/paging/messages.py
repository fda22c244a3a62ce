"""What a notice says. As JSON, a message is the webhook's body."""

import hashlib
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, computed_field

from jamwatch.api.on_call import CellDetails
from jamwatch.api.views import IncidentView
from jamwatch.paging.events import Event
from jamwatch.sem.results import Outcome
from jamwatch.wording import incident_link, some_of, utc_date

_MAX_NAMES_IN_TITLE = 5
_MAX_NAMES_LISTED = 50
_ANOTHER_JAMMER = ". It does not switch with the cells that it was first paged with, so it may be another jammer"

# For each event, a title and the rest of its sentence. The title takes the cell or the xApp, and the rest the author.
_WORDS: dict[Event, tuple[str, str]] = {
    "incident.opened": ("Jamming detected on {}", ""),
    "incident.updated": ("Update on the jamming of {}", ""),
    "incident.separated": ("Jamming on {} has a new page", _ANOTHER_JAMMER),
    "incident.reminder": ("Jamming on {} goes on, and nobody has acknowledged it", ""),
    "incident.acknowledged": ("Jamming on {} is acknowledged", " by {}"),
    "incident.closed": ("Jamming on {}", ""),
    "telemetry.lost": ("Telemetry from {} is lost", ", so jamming there would go unseen"),
    "telemetry.restored": ("Telemetry from {} is back", ""),
    "telemetry.retired": ("Telemetry from {} is no longer expected", ": an operator retired the cell"),
    "cell.blind": ("Reports from {} cannot show jamming", ", so it would go unseen"),
    "cell.judged": ("Reports from {} can show jamming again", ""),
    "cell.retired": ("Reports from {} no longer have to show jamming", ": an operator retired the cell"),
    "reports.missing": (
        "No UE is reported from {}",
        ", or any other cell of its xApp: if UEs are attached, check the slice",
    ),
    "reports.resumed": ("The xApp that watches {} hears of UEs again", ""),
    "reports.retired": ("UEs on {} are no longer expected", ": an operator retired the cell"),
    "nodes.missing": ("The xApp {} is subscribed to no E2 node", ", so it watches nothing: run `jamwatch doctor`"),
    "nodes.subscribed": ("The xApp {} is subscribed to an E2 node again", ""),
    "xapp.lost": ("The xApp at {} does not answer", ", so jamming in its cells may go unseen"),
    "xapp.restored": ("The xApp at {} answers again", ""),
    "xapp.retired": ("The xApp at {} is no longer expected", ": it was taken out of the rApp's settings"),
    "test.page": ("Test page from {}", ", sent by {}: nothing is wrong, and a real page would reach you this way"),
}
_ENDINGS = {
    "cleared": "has cleared",
    "accepted": "has ended: an operator accepted the new level",
    "unconfirmed": "has ended unconfirmed: no reports showed that it cleared",
}


class PageState(BaseModel):
    """The cells of one page, at the time of a notice about all of them."""

    model_config = ConfigDict(frozen=True)

    jammed_cells: tuple[str, ...]
    ended_cells: tuple[str, ...] = ()
    outcome: Outcome | None = Field(None, description="Set at the end. It is unconfirmed if any cell's end was.")
    separated_from: str | None = Field(None, description="The page that its cells were in before, if any.")

    @property
    def cells(self) -> tuple[str, ...]:
        return self.jammed_cells + self.ended_cells


class Message(BaseModel):
    """`xapp` is the one that sends it or, from the rApp, the one that it is about.

    `author` acknowledged the incident, or asked for the test. `since_s` is when the trouble began. `parts` holds the
    messages that a merged one stands for. Every message about jamming has a `page_id`. One about a whole page also has
    `page`, and `details_by_cell` to name its cells.
    """

    format_version: int = 1
    id: str
    event: Event
    xapp: str
    cell: str | None = None
    cells: tuple[str, ...] = ()
    time_s: float
    incident: IncidentView | None = None
    page_id: str | None = None
    page: PageState | None = None
    author: str | None = None
    details: CellDetails | None = None
    since_s: float = Field(exclude=True)
    console_url: str = Field(exclude=True)
    parts: tuple["Message", ...] = Field((), exclude=True)
    details_by_cell: Mapping[str, CellDetails] = Field({}, exclude=True)

    @classmethod
    def test_page(cls, sender: str, author: str, console_url: str) -> Self:
        now_s = time.time()
        return cls(
            id=f"{secrets.token_hex(8)}/test.page",
            event="test.page",
            xapp=sender,
            time_s=now_s,
            since_s=now_s,
            author=author,
            console_url=console_url,
        )

    @classmethod
    def merged(cls, messages: Sequence[Self]) -> Self:
        """For messages of one event, each about a cell and no incident. The same messages give the same id."""
        parts = tuple(sorted(messages, key=lambda message: message.cells))
        digest = hashlib.sha256("\n".join(part.id for part in parts).encode()).hexdigest()[:16]
        together = {
            "id": f"{digest}/{parts[0].event}",
            "cells": tuple(part.cell for part in parts),
            "time_s": min(part.time_s for part in parts),
            "details": None,
            "parts": parts,
        }
        return parts[0].model_copy(update=together) if len(parts) > 1 else parts[0]

    @property
    def each(self) -> tuple["Message", ...]:
        """One message for each cell."""
        return self.parts or (self,)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def link(self) -> str:
        """The event or the incident in the console, or else its list of cells."""
        if self.incident and len(self.cells) > 1:
            return f"{self.console_url}/#/event?{urlencode({'incident': self.incident.id})}"
        return incident_link(self.console_url, self.incident.id) if self.incident else f"{self.console_url}/#/cells"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """For a receiver that shows one field."""
        return f"{self.summary}\n{self.link}"

    @property
    def outcome(self) -> Outcome | None:
        return self.page.outcome if self.page else self.incident.outcome if self.incident else None

    @property
    def title(self) -> str:
        title = _WORDS[self.event][0].format(self._subject)
        return f"{title} {_ENDINGS[self.outcome]}" if self.event == "incident.closed" and self.outcome else title

    @property
    def summary(self) -> str:
        """Every message about an incident describes it, since an earlier one may not have arrived."""
        said = self.title + _WORDS[self.event][1].format(self.author)
        if not (incident := self.incident):
            return said
        if self.page and self.page.separated_from:
            said += _ANOTHER_JAMMER
        span = f"From {utc_date(incident.onset_s)}"
        if self.event == "incident.closed":
            span += f" to {utc_date(self.time_s)}"
        if incident.total_ues:
            span += f", {incident.affected_ues} of {incident.total_ues} UEs, direction {incident.direction}"
        if self.page and len(self.cells) > 1:
            lists = (("Jammed", self.page.jammed_cells), ("Ended", self.page.ended_cells))
            listed = "".join(f". {word}: {self._names(cells, _MAX_NAMES_LISTED)}" for word, cells in lists if cells)
            return f"{said}. {span} on {_name(incident.cell, self.details)}: {incident.reason}{listed}"
        # `AlarmManager` reads both ids back from this text when the xApp has lost its state.
        page = f" (page {self.page_id})" if self.page_id not in (None, incident.id) else ""
        return f"{said}. {span}: {incident.reason}{page} (incident {incident.id})"

    @property
    def _subject(self) -> str:
        if self.parts:
            names = some_of([part._subject for part in self.parts], _MAX_NAMES_IN_TITLE)
            return f"{len(self.parts):,} cells ({names})"
        is_about_all = self.event in ("incident.updated", "incident.closed")
        if self.page and len(cells := self.page.cells if is_about_all else self.page.jammed_cells) > 1:
            return f"{len(cells):,} cells ({self._names(cells, _MAX_NAMES_IN_TITLE)})"
        return _name(self.cell or self.xapp, self.details)

    def _names(self, cells: Sequence[str], most: int) -> str:
        return some_of([_name(cell, self.details_by_cell.get(cell)) for cell in cells], most)


def _name(cell: str, details: CellDetails | None) -> str:
    if not details:
        return cell
    return (details.name or cell) + (f" at {details.site}" if details.site else "")
