"""Reports reduced to what a screen can show, with the detector's view of them."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query

from rapp_optimizer.api.common import TheParts, Zone
from rapp_optimizer.api.labels import LogId
from rapp_optimizer.evidence.models import Evidence, Frame, Source, Timeline
from rapp_optimizer.fields import LAST_TIME_S, IncidentId
from rapp_optimizer.parts import Parts

if TYPE_CHECKING:
    from rapp_optimizer.evidence.timelines import Timelines

router = APIRouter(tags=["timelines"])

Moment = Annotated[float, Query(ge=-LAST_TIME_S, le=LAST_TIME_S, description="Unix seconds.")]
ColumnCount = Annotated[int, Query(ge=10, le=4000, description="The time is cut into this many columns.")]
DrawnUe = Annotated[
    str | None, Query(max_length=256, description="By default, the one with the most evidence of jamming.")
]


@router.get("/timeline")
def get_timeline(
    parts: TheParts,
    cell: Annotated[str, Query(max_length=256, pattern=r"^[^\x00]*$")],
    start_s: Moment,
    end_s: Moment,
    log_id: LogId = None,
    columns: ColumnCount = 1000,
    ue: DrawnUe = None,
    source: Annotated[
        Source | None, Query(description="By default, the reports if they are kept and take under a second to draw.")
    ] = None,
) -> Timeline:
    """One cell's channels, baselines, votes and labels. An upload is judged by the policy that is in force now."""
    return _timelines(parts).of(log_id, Frame(cell, start_s, end_s, columns, ue, source=source))


@router.get("/incidents/{incident_id:path}/evidence")
def get_evidence(
    parts: TheParts,
    incident_id: IncidentId,
    zone: Zone,
    margin_s: Annotated[float, Query(ge=1, le=3600, description="Time before and after it.")] = 120,
    columns: ColumnCount = 1000,
    ue: DrawnUe = None,
) -> Evidence:
    """The timeline around an incident, under the policy then in force, and other cells' incidents at that time."""
    return _timelines(parts).evidence(incident_id, margin_s, columns, ue, zone)


def _timelines(parts: Parts) -> "Timelines":
    from rapp_optimizer.evidence.timelines import Timelines  # The kernel is slow to load.

    parts.flush_recordings()
    return Timelines(parts.database, parts.library, parts.summaries, parts.incidents, parts.rollouts)
