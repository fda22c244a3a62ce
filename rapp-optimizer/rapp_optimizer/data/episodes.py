"""Where the replay of a labelled stretch of the recordings should begin."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.keeping import LEAD_IN_S as LEAD_IN_S
from rapp_optimizer.store.tables.fleet import IncidentRow

_LEARNING_S = 15.0


@dataclass(frozen=True)
class Episode:
    """Labelled time with its lead-in and lead-out."""

    cell: str | None
    start_s: float
    end_s: float


def clean_starts_s(session: Session, episodes: Sequence[Episode]) -> list[float]:
    """Where to begin reading each episode: after any incident of its cell that the detector would learn as normal."""
    row = IncidentRow
    query = select(row.cell, row.closed_s, row.onset_s).order_by(row.closed_s)
    incidents: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for cell, closed_s, onset_s in session.connection().execute(query) if episodes else ():
        if closed_s is not None:
            incidents[cell].append((closed_s, onset_s))
    starts_s = []
    for episode in episodes:
        of_cell, start_s = incidents[episode.cell], episode.start_s
        first, last = (bisect(of_cell, key) for key in [(start_s,), (start_s + LEAD_IN_S - _LEARNING_S, math.inf)])
        ends_s = [closed_s for closed_s, onset_s in of_cell[first:last] if onset_s < start_s + _LEARNING_S]
        starts_s.append(max(ends_s, default=start_s))
    return starts_s
