"""Two sets of parameters on the same labels, and what the step from one to the other makes worse."""

from collections.abc import Iterator
from datetime import UTC, datetime

from pydantic import BaseModel, Field

# Past any of these, a policy does clearly worse. The first two are the search's default limits.
LEAST_SHARE_OF_BURSTS_KEPT = 0.9
MOST_FALSE_INCIDENTS_PER_HOUR = 0.25
MOST_ADDED_FALSE_ALARM_SHARE = 0.1
LEAST_SHARE_OF_RECALL_KEPT = 0.5

# A figure's field, its name in a sentence, its format, and whether more is better.
FIGURES = (
    ("bursts_in_incident", "bursts in an incident", "{:,}", True),
    ("false_incidents", "false incidents", "{:,}", False),
    ("median_time_to_incident_s", "median time to an incident", "{:.1f} s", False),
    ("median_time_to_clear_s", "median time to clear", "{:.1f} s", False),
    ("f1", "F1", "{:.3f}", True),
    ("recall", "recall", "{:.3f}", True),
    ("worst_recall", "lowest recall of a log", "{:.3f}", True),
    ("false_alarm_share", "clean reports flagged or in an incident", "{:.1%}", False),
)


class Figures(BaseModel):
    """What one set of parameters does. A figure that the labels cannot show is null."""

    bursts_in_incident: int
    false_incidents: int
    median_time_to_incident_s: float | None
    median_time_to_clear_s: float | None
    f1: float | None = Field(description="This and recall are means over the logs with jamming.")
    recall: float | None
    worst_recall: float | None
    false_alarm_share: float | None = Field(description="Clean reports, away from jamming, flagged or in an incident.")


class Stretch(BaseModel):
    """Some labelled time, from its first report to its last."""

    log: str
    cell: str
    start_s: float
    end_s: float

    def __str__(self) -> str:
        return f"in cell {self.cell} from {utc(self.start_s)} to {utc(self.end_s)}, in {self.log}"


class Scorecard(BaseModel):
    bursts: int
    clean_hours: float
    current: Figures
    candidate: Figures
    worse: list[str] = Field(description="Each thing that the candidate makes worse, for a person.")
    lost_bursts: list[Stretch] = Field(description="The first few that are in an incident now, and would not be.")
    clearly_worse: bool = Field(description="It misses much more jamming, or raises many more false alarms.")


def regressions(current: Figures, candidate: Figures) -> Iterator[str]:
    """A difference too small to print is left out, and so is a lowest recall that only repeats the recall."""
    is_one_log = (current.recall, candidate.recall) == (current.worst_recall, candidate.worst_recall)
    for field, name, form, more_is_better in FIGURES:
        before, after = getattr(current, field), getattr(candidate, field)
        if before is None or after is None or (field == "worst_recall" and is_one_log):
            continue
        if form.format(before) != form.format(after) and (after < before) == more_is_better:
            yield f"{name} from {form.format(before)} to {form.format(after)}"


def is_clearly_worse(current: Figures, candidate: Figures, clean_hours: float) -> bool:
    return (
        candidate.bursts_in_incident < LEAST_SHARE_OF_BURSTS_KEPT * current.bursts_in_incident
        or candidate.false_incidents > max(current.false_incidents, MOST_FALSE_INCIDENTS_PER_HOUR * clean_hours)
        # A burst that is too short or too weak to open an incident shows only in the flags.
        or (candidate.recall or 0) < LEAST_SHARE_OF_RECALL_KEPT * (current.recall or 0)
        # An alarm that never ends is a single incident, and catches every burst.
        or (candidate.false_alarm_share or 0) > (current.false_alarm_share or 0) + MOST_ADDED_FALSE_ALARM_SHARE
    )


def what_gets_worse(card: Scorecard) -> str:
    return f"Worse: {'; '.join(card.worse)}." if card.worse else "Nothing gets worse."


def utc(time_s: float) -> str:
    try:
        return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S} UTC"
    except (ValueError, OverflowError):
        return f"{time_s:g} s"
