"""One action for all of an event's incidents: taking them, or giving a verdict on them."""

from pydantic import Field

from jamwatch.errors import InputError
from rapp_optimizer.data.incidents import Incidents, JudgedIncident
from rapp_optimizer.data.labels import VerdictValue
from rapp_optimizer.data.verdicts import Verdict, Verdicts
from rapp_optimizer.errors import ConflictError, PeerError
from rapp_optimizer.events.catalogue import Events
from rapp_optimizer.events.models import EventSummary
from rapp_optimizer.fields import Note, Signed
from rapp_optimizer.fleet.cells import FleetCells

MOST_JUDGED_AT_ONCE = 1000


class EventVerdict(Signed):
    verdict: VerdictValue
    note: Note | None = Field(None, description="Leave out to keep each incident's.")
    replace: bool = Field(False, description="Also where somebody else has given a verdict.")


class AnsweredEvent(EventSummary):
    changed: int = Field(description="How many incidents were taken, or judged.")
    left: dict[str, str] = Field(description="The incidents that were left as they were, each with the reason.")


class EventAnswers:
    def __init__(self, events: Events, incidents: Incidents, verdicts: Verdicts, cells: FleetCells) -> None:
        self._events, self._incidents, self._verdicts, self._cells = events, incidents, verdicts, cells

    def acknowledge(self, event_id: int, author: str) -> AnsweredEvent:
        """An xApp that does not answer keeps only its own incidents from being taken."""
        changed, left, failures = 0, {}, dict[str, str]()
        for incident in map(self._incidents.get, self._events.incident_ids(event_id, only_open=True)):
            if incident.acknowledged_s is not None:
                continue
            try:
                if incident.xapp not in failures:
                    self._cells.acknowledge(incident, author)
                    changed += 1
                    continue
            except InputError as error:
                left[incident.id] = str(error)
                continue
            except PeerError as error:
                failures[incident.xapp] = str(error)
            left[incident.id] = failures[incident.xapp]
        return AnsweredEvent(**dict(self._events.summary(event_id)), changed=changed, left=left)

    def judge(self, event_id: int, given: EventVerdict) -> AnsweredEvent:
        """Each incident gets a verdict of its own, with its usual bounds. To repeat the action changes nothing."""
        if not (incident_ids := self._events.incident_ids(event_id)):
            raise ConflictError("this event has only suspect spells, which take labels and not verdicts")
        self.acknowledge(event_id, given.author)
        changed, left = 0, {}
        for incident in map(self._incidents.get, incident_ids):
            if _already_says(incident, given):
                continue
            try:
                if changed == MOST_JUDGED_AT_ONCE:
                    raise ConflictError(f"one action judges {MOST_JUDGED_AT_ONCE:,} incidents; repeat it for the rest")
                self._judge(incident, given)
                changed += 1
            except InputError as error:
                left[incident.id] = str(error)
        return AnsweredEvent(**dict(self._events.summary(event_id)), changed=changed, left=left)

    def _judge(self, incident: JudgedIncident, given: EventVerdict) -> None:
        label = incident.label
        if label and label.author != given.author and not given.replace:
            raise ConflictError(f"{label.author} has {incident.verdict or 'labelled'} it")
        seen_version = label.version if label else 0
        self._verdicts.give(incident.id, Verdict(**given.model_dump(exclude={"replace"}), seen_version=seen_version))


def _already_says(incident: JudgedIncident, given: EventVerdict) -> bool:
    label = incident.label
    return label is not None and incident.verdict == given.verdict and given.note in (None, label.note)
