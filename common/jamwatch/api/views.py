"""What the xApp's REST API answers with. Clients in this project parse it with the same models."""

from dataclasses import asdict
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from jamwatch.api.on_call import Acknowledgement, DatedCellDetails
from jamwatch.sem.results import CellState, Direction, Incident, Outcome, Suspicion

SilenceCause = Literal["indication_size", "all_nodes", "termination"]
FeedState = Literal["waiting", "receiving", "lost"]
NodeState = Literal["subscribed", "subscribing", "failed", "unusable", "no_radio", "disconnected"]
NodeStack = Literal["oai", "srsran"]
ServiceModel = Literal["kpm", "mac"]
PolicySource = Literal["mediator", "endpoint"]
ModelMode = Literal["deciding", "shadow"]
FallbackReason = Literal["load_error", "run_error", "missing_channels", "unlike_training", "overload"]


class IncidentView(BaseModel):
    id: str
    cell: str
    onset_s: float
    opened_s: float
    affected_ues: int
    total_ues: int
    direction: Direction
    reason: str
    channels: tuple[str, ...]
    closed_s: float | None
    outcome: Outcome | None

    @classmethod
    def of(cls, incident: Incident) -> Self:
        return cls(id=incident.id, **asdict(incident))


class SuspicionView(BaseModel):
    """Why a cell is suspect: there is evidence of interference, but too little to page anyone."""

    since_s: float
    direction: Direction
    reason: str = Field(description="What was seen, and the causes that could not be told apart.")

    @classmethod
    def of(cls, spell: Suspicion) -> Self:
        return cls(since_s=spell.since_s, direction=spell.direction, reason=spell.reason)


class ShadowView(BaseModel):
    """How a shadow policy compares with the deciding one, since it took effect on the cell."""

    revision: int
    reports: int
    agreed: int
    only_shadow_flagged: int
    only_deciding_flagged: int
    incidents: int = Field(description="Incidents that it would have opened.")


class ModelView(BaseModel):
    """A learned model on a cell, and how it compares with SEM since its policy took effect."""

    sha256: str
    revision: int
    state: Literal["loading", "running", "fallback"] = Field(description="Unless it is running, SEM's flags count.")
    reason: FallbackReason | None
    message: str | None
    overruled_sem: bool = Field(description="In the last five minutes, it called clean what SEM took for jamming.")
    reports: int = Field(description="Those that the model judged.")
    agreed: int
    only_model_flagged: int
    only_sem_flagged: int
    left_to_sem: int = Field(description="Those that it did not judge.")


class CellView(BaseModel):
    cell: str
    state: CellState
    ues: int
    flagged_ues: int
    channels: tuple[str, ...] = Field(description="Those that its reports have carried.")
    last_report_s: float | None
    period_s: float | None
    incident: IncidentView | None
    suspicion: SuspicionView | None = None
    policy_revision: int = Field(description="0 in cold start.")
    policy_id: str | None
    shadow: ShadowView | None
    model: ModelView | None = Field(None, description="The learned model that decides.")
    shadow_model: ModelView | None = None
    details: DatedCellDetails | None = None
    acknowledgement: Acknowledgement | None = Field(None, description="Of its open incident.")
    page_id: str | None = Field(None, description="The first incident of the page that tells of its open incident.")
    retired: bool = Field(False, description="An operator has said that it is gone for good.")
    telemetry_lost: bool = Field(False, description="Its node or feed is gone. With an open incident it stays jammed.")


class NodeView(BaseModel):
    node: str
    state: NodeState = Field(description="`no_radio` is normal: it is a CU, and has nothing to watch.")
    problem: str | None = Field(description="Why it gives no reports, and what to do about it.")
    stack: NodeStack | None = Field(None, description="The gNB software that its offer points to.")
    service_model: ServiceModel | None = Field(None, description="What it is read by: E2SM-KPM, or OAI's MAC model.")
    offered: list[str] = Field(description="The per-UE KPM measurements that it advertises.")
    requested: list[str] = Field(description="Those asked for, in order.")
    channels: list[str] = Field(description="The channels that its subscription feeds.")
    report_style: int | None
    subscription_id: int | None
    indications: int
    dropped_indications: int
    malformed_indications: int
    indication_bytes: int = Field(0, description="The size of its last indication.")
    silence_cause: SilenceCause | None = Field(None, description="Why its silence counts as lost telemetry.")


class FeedView(BaseModel):
    feed: str
    state: FeedState = Field(description="It is waiting until its first metrics come.")
    problem: str | None = Field(description="Why it gives no metrics.")
    cells: list[str]
    reports: int = Field(description="UE reports read.")
    malformed_messages: int = Field(description="Messages or lines that could not be read.")
    dropped_messages: int = Field(description="Datagrams that came faster than they were read.")
    latest_fault: str | None = Field(description="Why the latest malformed one could not be read.")


class PolicyView(BaseModel):
    policy_type_id: int
    policy_id: str
    source: PolicySource
    revision: int
    shadow: bool
    policy: dict[str, Any]


class StatusView(BaseModel):
    version: str
    instance: str
    run_id: str
    profile: str
    shard_index: int
    shard_count: int
    has_routes: bool | None = Field(description="Unknown when OSC's library keeps the routes.")
    registered: bool
    problems: dict[str, str] = Field(description="For each part that is failing, what is wrong.")
    nodes: int
    subscribed_nodes: int
    reports: int
    dropped_indications: int
    refused_reports: int = Field(description="Reports of UEs past the limits.")
    open_incidents: int
    suspect_cells: int
