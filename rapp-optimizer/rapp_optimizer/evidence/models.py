"""A timeline, and the evidence for an incident, as the API gives them."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from rapp_optimizer.data.incidents import JudgedIncident

MAX_REPORTS = 2_000_000
MAX_UES_LISTED = 50

Spans = list[tuple[float, float]]
Series = list[float | None]
Source = Literal["reports", "summaries"]
SummaryReason = Literal["asked_for", "too_many_reports", "reports_not_kept"]


@dataclass(frozen=True)
class Frame:
    """What to draw. With no `ue`, or one with no reports there, it is the UE with the most evidence `during` a time.

    With no `source`, it is the reports if they are kept and would take less than `patience_s` to draw.
    """

    cell: str
    start_s: float
    end_s: float
    columns: int
    ue: str | None = None
    during: tuple[float, float] = (-math.inf, math.inf)
    source: Source | None = None
    patience_s: float = 0.7

    @property
    def column_s(self) -> float:
        return (self.end_s - self.start_s) / self.columns


class ChannelTrack(BaseModel):
    """Each series has a value for each of the timeline's `time_s`. From `low` to `threshold` they are of its `ue`.

    From summaries, `low` and `high` are the least and greatest of the minutes' means over all UEs, and the next four
    hold only nulls.
    """

    name: str
    title: str
    unit: str
    signs: int = Field(description="The flagged or suspect reports in which this channel had moved the harmful way.")
    low: Series = Field(description="The least value in the column. With `high`, this keeps the shortest burst.")
    high: Series
    baseline: Series = Field(description="On a throughput, what the report's PRBs should carry.")
    threshold: Series = Field(description="Past this the channel is a sign, before any allowance for fading.")
    others_low: Series = Field(description="The least value of the cell's other UEs.")
    others_high: Series
    lowest_report: Series | None = Field(None, description="From summaries, the least uplink SNR of any one report.")


class UeTrack(BaseModel):
    ue: str
    reports: int
    flagged_reports: int
    present: Spans
    flagged: Spans


class Votes(BaseModel):
    """When each detector fired on the timeline's `ue`."""

    baseline: Spans
    count: Spans
    abrupt: Spans


class Timeline(BaseModel):
    """Spans are exact, except that those less than a column apart are joined. Summaries give whole minutes."""

    cell: str
    start_s: float
    end_s: float
    source: Source = Field("reports", description="Summaries are by the minute, and have no UEs, votes or baselines.")
    summary_reason: SummaryReason | None = Field(None, description="Why the source is not the reports.")
    column_s: float
    period_s: float = Field(description="The usual time between two reports of a UE, or between two summaries.")
    reports: int
    time_s: list[float] = Field(description="The first report of each column that has any.")
    ue: str | None = Field(description="The UE that is drawn. Null if there are no reports, and from summaries.")
    first_report_s: Series = Field(description="In each of those columns, the time of the first report of `ue`.")
    last_report_s: Series
    channels: list[ChannelTrack]
    counts: list[ChannelTrack] = Field([], description="From summaries, each minute's `flagged_share` and `ues`.")
    votes: Votes
    ues: list[UeTrack] = Field(description=f"The {MAX_UES_LISTED} with the most evidence of jamming, and `ue`.")
    ue_count: int = Field(description="From summaries, the most in any minute.")
    unrecorded: Spans = Field(description="When there is no report of any UE, so nothing is known.")
    not_kept: Spans = Field([], description="Among reports, the minutes of which only a summary is left.")
    flagged: Spans = Field(description="When any UE was flagged.")
    in_incident: Spans
    suspect: Spans = Field(description="When the cell was suspect, which it is not during an incident.")
    labelled_jammed: Spans
    labelled_clean: Spans
    policy_revisions: list[int] = Field(description="Those that decided, in order; 0 is the cold start.")
    warnings: list[str] = Field(description="What is missing, or why the baselines may not be those that the xApp had.")


class Evidence(BaseModel):
    incident: JudgedIncident
    timeline: Timeline
    elsewhere: list[JudgedIncident] = Field(description="Incidents of other cells that overlap it, newest first.")
    dates: dict[str, str | None] = Field({}, description="With a zone: when it began and ended, and what is drawn.")
