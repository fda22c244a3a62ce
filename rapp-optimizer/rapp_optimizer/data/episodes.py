"""The stretches of the recordings that labels make worth keeping and searching."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from jamwatch.keeping import LEAD_IN_S as LEAD_IN_S
from jamwatch.keeping import LEAD_OUT_S
from rapp_optimizer.data.labels import labels_on
from rapp_optimizer.store.tables.fleet import IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow

_LEARNING_S = 15.0


@dataclass(frozen=True)
class Episode:
    """Labels that lie close together, with their margins. With no `cell`, they are for every cell."""

    cell: str | None
    start_s: float
    end_s: float

    def holds(self, time_s: NDArray[np.float64]) -> NDArray[np.bool_]:
        return (time_s >= self.start_s) & (time_s < self.end_s)


def labelled_episodes(session: Session) -> list[Episode]:
    """By cell, and then by time. Episodes of one cell never overlap."""
    return _merged(labels_on(session, None))


def clean_start_s(session: Session, episode: Episode) -> float:
    """Where to begin reading one cell's episode: after any incident that the detector would learn as normal."""
    row, start_s = IncidentRow, episode.start_s
    query = select(func.max(row.closed_s)).where(row.cell == episode.cell, row.onset_s < start_s + _LEARNING_S)
    return session.scalar(query.where(row.closed_s.between(start_s, start_s + LEAD_IN_S - _LEARNING_S))) or start_s


def clean_starts_s(session: Session, episodes: Sequence[Episode]) -> list[float]:
    """Where to begin reading each episode: after any incident of its cell that the detector would learn as normal."""
    row = IncidentRow
    query = select(row.cell, row.closed_s, row.onset_s).where(row.closed_s.is_not(None)).order_by(row.closed_s)
    incidents: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for cell, closed_s, onset_s in session.connection().execute(query) if episodes else ():
        incidents[cell].append((closed_s, onset_s))
    starts_s = []
    for episode in episodes:
        of_cell, start_s = incidents[episode.cell], episode.start_s
        first, last = (bisect(of_cell, key) for key in [(start_s,), (start_s + LEAD_IN_S - _LEARNING_S, math.inf)])
        ends_s = [closed_s for closed_s, onset_s in of_cell[first:last] if onset_s < start_s + _LEARNING_S]
        starts_s.append(max(ends_s, default=start_s))
    return starts_s


def _merged(versions: Sequence[LabelRow]) -> list[Episode]:
    labels = [label for label in versions if label.label != "unknown"]
    episodes: list[Episode] = []
    for label in sorted(labels, key=lambda label: (label.cell or "", label.start_s)):
        episode = Episode(label.cell, label.start_s - LEAD_IN_S, label.end_s + LEAD_OUT_S)
        if episodes and episodes[-1].cell == episode.cell and episode.start_s <= episodes[-1].end_s:
            episodes[-1] = replace(episodes[-1], end_s=max(episodes[-1].end_s, episode.end_s))
        else:
            episodes.append(episode)
    return episodes
