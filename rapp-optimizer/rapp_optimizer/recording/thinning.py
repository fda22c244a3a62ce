"""The levels of thinning, and which unlabelled reports each keeps. Each keeps a part of what the one before does."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.recording.spans import Span

# The seconds before and after trouble. The short ones are still enough to learn baselines, and to judge a spell by eye.
FULL_MARGINS_S = LEAD_IN_S, LEAD_OUT_S
SHORT_MARGINS_S = 60.0, 30.0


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
    """With no margins, that kind of trouble is not kept."""

    sample_share: float
    suspect_margins_s: tuple[float, float] | None
    incident_margins_s: tuple[float, float] | None


RULES = {
    Level.WHOLE: Rule(1, None, None),  # The sample is everything, so there is no need to look for trouble.
    Level.SAMPLE: Rule(0.01, FULL_MARGINS_S, FULL_MARGINS_S),
    Level.SMALL_SAMPLE: Rule(0.001, FULL_MARGINS_S, FULL_MARGINS_S),
    Level.SHORT_LEAD_INS: Rule(0.001, SHORT_MARGINS_S, FULL_MARGINS_S),
    Level.INCIDENTS_ONLY: Rule(0, None, FULL_MARGINS_S),
    Level.LABELLED_ONLY: Rule(0, None, None),
}


@dataclass(frozen=True)
class Trouble:
    """Without lead-in and lead-out."""

    suspect_spells: Sequence[Span] = ()
    incidents: Sequence[Span] = ()

    def kept_by(self, rule: Rule) -> list[Span]:
        kinds = (self.suspect_spells, rule.suspect_margins_s), (self.incidents, rule.incident_margins_s)
        return [
            (cell, start_s - margins_s[0], end_s + margins_s[1])
            for spans, margins_s in kinds
            if margins_s
            for cell, start_s, end_s in spans
        ]
