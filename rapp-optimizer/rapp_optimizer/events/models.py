"""An event as the API gives it."""

from typing import Literal

from pydantic import BaseModel, Field

from jamwatch.api.on_call import CellDetails
from jamwatch.events.measurements import Throughput
from jamwatch.events.recurrence import Pattern
from jamwatch.events.signature import CellImpact, Shape
from jamwatch.sem.results import Direction
from rapp_optimizer.data.labels import VerdictValue
from rapp_optimizer.fields import View


class GivenVerdicts(BaseModel):
    """The incidents on which one person gave one verdict, with one note."""

    verdict: VerdictValue
    author: str
    note: str
    incidents: int


class EventSummary(View):
    id: int = Field(description="It can change as events merge or divide. An earlier id still leads to the event.")
    start_s: float
    end_s: float | None = Field(description="Null while any of its incidents or suspect spells is open.")
    summary: str
    cell_count: int
    incident_count: int
    strongest_cells: list[str]
    strongest_names: list[str] = Field(description="What those cells are called now.")
    verdict: VerdictValue | Literal["mixed"] | None = Field(description="Of the incidents that have one.")
    verdicts: list[GivenVerdicts]
    unjudged: int = Field(description="How many of its incidents have no verdict.")
    unacknowledged: int = Field(description="How many of its incidents are open, and taken by nobody.")
    acknowledged_by: list[str]


class AlikeEvent(EventSummary):
    likeness: float = Field(description="From 0 to 1.")


class EventCell(BaseModel):
    cell: str
    rank: int
    name: str = Field(description="Its id, if it has no name.")
    details: CellDetails | None
    impact: CellImpact
    is_measured: bool = Field(description="False if no reports were kept, so that only the detector's times are known.")
    on_s: list[tuple[float, float]] = Field(description="When the interference was on.")
    incident_ids: list[str] = Field(description="Oldest first. None of them means that it was only suspect.")
    strength: str
    ues: str
    loss: str


class EventSignature(View):
    link: Direction
    shape: Shape
    on_times_s: list[tuple[float, float]]
    period_s: float | None
    duty: float | None
    is_regular: bool
    is_moving: bool
    ues_hit_count: int
    uplink_throughput: Throughput | None
    downlink_throughput: Throughput | None


class LikelyRegion(View):
    probability: float
    area_m2: float
    is_open: bool = Field(description="It reaches the edge of the search, so the source may be further out.")
    reach_m: float = Field(description="From the best guess to its furthest point.")


class Source(BaseModel):
    """The best guess means little without the regions, whose outlines are in the event's GeoJSON."""

    latitude_deg: float
    longitude_deg: float
    regions: list[LikelyRegion]
    at_s: float | None = Field(description="If the source moves, when it was there.")
    sites_heard: int
    sites_quiet: int


class Drawings(BaseModel):
    """HTML with inline SVG, in which all text is escaped."""

    plan: str | None
    timeline: str


class EventInFull(EventSummary):
    signature: EventSignature
    cells: list[EventCell] = Field(description="The strongest first.")
    source: Source | None = Field(description="Null with too few cells; `where` then says why.")
    quiet_cells: list[str] = Field(description="Cells nearby, with coordinates, that reported and heard nothing.")
    alike: list[AlikeEvent] = Field(description="The earlier events that look most the same.")
    alike_count: int
    pattern: Pattern | None
    what: dict[str, str] = Field(description="The signature and the harm in words, by heading.")
    where: dict[str, str] = Field(description="Where to look in words, by heading.")
    cautions: list[str]
    drawings: Drawings | None = None
