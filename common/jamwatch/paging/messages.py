"""What a notice says. As JSON, a message is the webhook's body."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, Field, computed_field

from jamwatch.api.on_call import CellDetails
from jamwatch.api.views import IncidentView
from jamwatch.paging.events import Event
from jamwatch.wording import incident_link, some_of

_MAX_NAMES_SHOWN = 5

# For each event, a title and the rest of its sentence. The title takes the cell or the xApp, and the rest the author.
_WORDS: dict[Event, tuple[str, str]] = {
    "incident.opened": ("Jamming detected on {}", ""),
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


class Message(BaseModel):
    """`xapp` is the one that sends it or, from the rApp, the one that it is about.

    `author` acknowledged the incident, or asked for the test. `since_s` is when the trouble began. `parts` holds the
    messages that a merged one stands for.
    """

    format_version: int = 1
    id: str
    event: Event
    xapp: str
    cell: str | None = None
    cells: tuple[str, ...] = ()
    time_s: float
    incident: IncidentView | None = None
    author: str | None = None
    details: CellDetails | None = None
    since_s: float = Field(exclude=True)
    console_url: str = Field(exclude=True)
    parts: tuple["Message", ...] = Field((), exclude=True)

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
        """The incident in the console, or else its list of cells."""
        return incident_link(self.console_url, self.incident.id) if self.incident else f"{self.console_url}/#/cells"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """For a receiver that shows one field."""
        return f"{self.summary}\n{self.link}"

    @property
    def title(self) -> str:
        title = _WORDS[self.event][0].format(self._subject)
        has_ended = self.event == "incident.closed" and self.incident and self.incident.outcome
        return f"{title} {_ENDINGS[has_ended]}" if has_ended else title

    @property
    def summary(self) -> str:
        """Every message about an incident describes it, since an earlier one may not have arrived."""
        said = self.title + _WORDS[self.event][1].format(self.author)
        if not (incident := self.incident):
            return said
        span = f"From {_date(incident.onset_s)}" + (f" to {_date(incident.closed_s)}" if incident.closed_s else "")
        hit = f", {incident.affected_ues} of {incident.total_ues} UEs, direction {incident.direction}"
        return f"{said}. {span}{hit if incident.total_ues else ''}: {incident.reason} (incident {incident.id})"

    @property
    def _subject(self) -> str:
        if self.parts:
            return f"{len(self.parts):,} cells ({some_of([part._subject for part in self.parts], _MAX_NAMES_SHOWN)})"
        if not self.details:
            return self.cell or self.xapp
        return (self.details.name or self.details.cell) + (f" at {self.details.site}" if self.details.site else "")


def _date(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S} UTC"
