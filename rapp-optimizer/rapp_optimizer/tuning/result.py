"""What a search answers."""

from typing import Literal

from pydantic import BaseModel, Field

from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.request import Value
from rapp_optimizer.tuning.scorecard import Scorecard, Stretch

Outcome = Literal["improved", "no_better", "not_enough_labels"]
Method = Literal["leave_one_log_out", "split_by_time"]


class Coverage(BaseModel):
    """How much is labelled. Unlabelled reports are unknown, and count for nothing."""

    jammed_reports: int
    clean_reports: int
    bursts: int
    clean_hours: float = Field(description="Cell-hours that are labelled clean.")
    needs: list[str] = Field(description="What is still to be labelled before a search can run.")


class Score(BaseModel):
    """Figures of one set of parameters on one log, or on all. Those of jamming are null where there is none."""

    f1: float | None = Field(description="On all logs, this and the next two are means over the logs with jamming.")
    precision: float | None
    recall: float | None
    worst_recall: float | None = Field(description="The lowest of any log.")
    bursts_in_incident: int
    false_flags: int
    false_incidents: int
    false_incidents_per_hour: float | None


class Comparison(BaseModel):
    """The cold start, the current parameters and the candidate on the same reports."""

    default: Score
    current: Score
    candidate: Score
    unseen: Score = Field(description="What to expect of the candidate: each part scored by a choice made without it.")


class LogReport(Comparison):
    name: str
    jammed_reports: int
    clean_reports: int
    bursts: int
    clean_hours: float


class TradePoint(BaseModel):
    """A candidate that no other beats on both recall and false incidents."""

    score: Score
    parameters: Parameters


class Change(BaseModel):
    name: str
    current: Value
    candidate: Value


class BlockingLabel(Stretch):
    """Labelled time that keeps every candidate, or every better one, from the limits. Without it, one keeps them."""

    label: Literal["jammed", "clean"]
    disputed_s: float = Field(description="A report in it that this candidate decides the other way.")
    log_id: int | None = Field(default=None, description="In the rApp, the upload; null for the recordings.")
    label_id: int | None = Field(default=None, description="In the rApp, the label; null for a file's own labels.")


class SearchResult(BaseModel):
    """Unless the outcome is `improved`, `parameters` are the current ones. With too few labels there are no scores."""

    format_version: Literal[1] = 1
    outcome: Outcome
    message: str = Field(description="The answer in a few sentences, for a person.")
    parameters: Parameters
    changes: list[Change] = []
    coverage: Coverage
    not_used: str = Field(default="", description="In the rApp: that this is on a sample, or what could not be read.")
    missed_limits: list[str] = Field(default=[], description="The limits that `parameters` do not keep.")
    scorecard: Scorecard | None = Field(default=None, description="If improved, the candidate and what it makes worse.")
    blocking_label: BlockingLabel | None = None
    method: Method | None = Field(default=None, description="How data was kept from the search, to estimate the gain.")
    folds: int = 0
    unseen_gain: float | None = Field(default=None, description="F1 on unseen data, less the current parameters' F1.")
    overall: Comparison | None = None
    logs: list[LogReport] = []
    trade: list[TradePoint] = Field(default=[], description="By rising false incidents and recall.")
    distinct_candidates: int = 0
    tier_1_settings: int = 0
