"""The levels of thinning, and which unlabelled reports each keeps. Each keeps a part of what the one before does."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.recording.spans import Span

# Still enough to learn baselines. Most suspect spells are far shorter than their full lead-in.
SHORT_LEAD_IN_S = 60.0


class Level(IntEnum):
    """The database holds these numbers."""

    WHOLE = 0
    SAMPLE = 1
    SMALL_SAMPLE = 2
    SHORT_LEAD_INS = 3
    INCIDENTS_ONLY = 4
    LABELLED_ONLY = 5


@dataclass(frozen=True)
class Rule:
    """A lead-in of None means that this kind of trouble is not kept."""

    sample_share: float
    suspect_lead_in_s: float | None
    incident_lead_in_s: float | None


RULES = {
    Level.WHOLE: Rule(1, None, None),  # The sample is everything, so there is no need to look for trouble.
    Level.SAMPLE: Rule(0.01, LEAD_IN_S, LEAD_IN_S),
    Level.SMALL_SAMPLE: Rule(0.001, LEAD_IN_S, LEAD_IN_S),
    Level.SHORT_LEAD_INS: Rule(0.001, SHORT_LEAD_IN_S, LEAD_IN_S),
    Level.INCIDENTS_ONLY: Rule(0, None, LEAD_IN_S),
    Level.LABELLED_ONLY: Rule(0, None, None),
}


@dataclass(frozen=True)
class Trouble:
    """Without lead-in and lead-out."""

    suspect_spells: Sequence[Span] = ()
    incidents: Sequence[Span] = ()

    def kept_by(self, rule: Rule) -> list[Span]:
        kinds = (self.suspect_spells, rule.suspect_lead_in_s), (self.incidents, rule.incident_lead_in_s)
        return [
            (cell, start_s - lead_in_s, end_s + LEAD_OUT_S)
            for spans, lead_in_s in kinds
            if lead_in_s is not None
            for cell, start_s, end_s in spans
        ]
