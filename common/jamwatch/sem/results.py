"""What a detector gives back: a decision per report, incidents, and the state of each cell."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

DECISION = np.dtype(
    [
        ("incident_opened_s", "f8"),  # of the cell's open incident, else NaN; see `incident_id`
        ("vote", "f4"),
        ("score", "f4"),  # the baseline detector's evidence; it fires above 1
        ("signs", "u4"),  # bit i is set if channel i got worse
        ("jammed", "u1"),
        ("sem_jammed", "u1"),  # differs from `jammed` only while a learned model decides
        ("detectors", "u1"),  # bits of ensemble.BASELINE, COUNT and ABRUPT
        ("masks", "u1"),  # bits of ensemble.UNION, WEIGHTED and HYBRID
        ("judged", "u1"),  # 0 while the UE warms up, or if nothing in the report could show jamming
        ("suspect", "u1"),  # 1 while the cell is suspect, which it is not during an incident
    ],
    align=True,
)
Decisions = NDArray[np.void]

Direction = Literal["uplink", "downlink", "both", "unknown"]
Outcome = Literal["cleared", "unconfirmed", "accepted"]
CellState = Literal["jammed", "suspect", "silent", "blind", "warming_up", "idle", "clear"]
# In any other state, jamming could go unseen.
JUDGED_STATES: tuple[CellState, ...] = ("jammed", "suspect", "clear")


def incident_id(cell: str, opened_s: float) -> str:
    """The same reports give the same id, in any process and after any restart."""
    return f"{cell}-{round(opened_s * 1000)}"


@dataclass(frozen=True)
class Incident:
    """Jamming of one cell. `closed_s` and `outcome` are None while it is open."""

    cell: str
    onset_s: float
    opened_s: float
    affected_ues: int
    total_ues: int
    direction: Direction
    reason: str
    channels: tuple[str, ...]
    closed_s: float | None = None
    outcome: Outcome | None = None

    @property
    def id(self) -> str:
        return incident_id(self.cell, self.opened_s)


@dataclass(frozen=True)
class Suspicion:
    """One suspect spell of a cell. `reason` names what was seen, and the causes that could not be told apart."""

    cell: str
    since_s: float
    direction: Direction
    reason: str
    ended_s: float | None = None


@dataclass(frozen=True)
class CellStatus:
    """`channels` are those that the cell's reports have carried."""

    cell: str
    state: CellState
    ues: int
    flagged_ues: int
    channels: tuple[str, ...]
    last_report_s: float | None
    period_s: float | None
    incident: Incident | None
    suspicion: Suspicion | None = None


@dataclass(frozen=True)
class Trace:
    """For each row and channel: the baseline, and the level past which the channel is degraded. NaN if unknown."""

    baseline: NDArray[np.float32]
    threshold: NDArray[np.float32]


@dataclass(frozen=True)
class Detection:
    """The result for a whole log: decisions in the log's row order, incidents by opening time and then cell."""

    decisions: Decisions
    incidents: list[Incident]
    trace: Trace | None = None
    blind_cells: list[str] = field(default_factory=list)  # no report of these could have shown jamming
    suspicions: list[Suspicion] = field(default_factory=list)
