"""Turns one cell's summaries into a timeline. Each column keeps its worst minute, so a short jam shows in a year."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS
from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import UNKNOWN
from jamwatch.summaries import MINUTE_S, SUMMARY_CHANNEL_IDS, Summaries
from rapp_optimizer.evidence.columns import Columns, spans
from rapp_optimizer.evidence.models import ChannelTrack, Frame, Spans, SummaryReason, Timeline, Votes
from rapp_optimizer.reporting.stretches import outside


def draw_summaries(minutes: Summaries, labels: Sequence[Interval], frame: Frame, reason: SummaryReason) -> Timeline:
    """`labels` are those on the cell, weakest first."""
    # The first minute may have begun before the frame.
    time_s = np.maximum(minutes.minute * float(MINUTE_S), frame.start_s)
    columns = Columns(time_s, frame.start_s, frame.column_s)
    silences = outside(minutes_as_spans(minutes.minute, frame), frame.start_s, frame.end_s)
    counts = [
        _track(
            columns, "flagged_share", "reports flagged", "%", 100 * minutes.flagged / np.maximum(minutes.reports, 1)
        ),
        _track(columns, "ues", "UEs", "", minutes.ues),
    ]
    return Timeline(
        cell=frame.cell,
        start_s=frame.start_s,
        end_s=frame.end_s,
        source="summaries",
        summary_reason=reason,
        column_s=frame.column_s,
        period_s=MINUTE_S,
        reports=minutes.reports.sum(),
        time_s=columns.time_s,
        ue=None,
        first_report_s=columns.lowest(time_s),
        last_report_s=columns.highest(time_s),
        channels=list(_channels(minutes, columns)),
        counts=counts,
        votes=Votes(baseline=[], count=[], abrupt=[]),
        ues=[],
        ue_count=minutes.ues.max(initial=0),
        unrecorded=[gap for gap in silences if gap[1] - gap[0] > max(MINUTE_S / 2, frame.column_s)],
        flagged=minutes_as_spans(minutes.minute[minutes.flagged > 0], frame),
        in_incident=minutes_as_spans(minutes.minute[minutes.in_incident > 0], frame),
        suspect=minutes_as_spans(minutes.minute[minutes.suspect > 0], frame),
        labelled_jammed=_labelled(labels, 1, frame),
        labelled_clean=_labelled(labels, 0, frame),
        policy_revisions=[],
        warnings=[],
    )


def minutes_as_spans(minute: NDArray[np.int64], frame: Frame) -> Spans:
    whole = spans((minute * MINUTE_S).astype(np.float64), MINUTE_S, frame.column_s)
    return [(max(start_s, frame.start_s), min(end_s, frame.end_s)) for start_s, end_s in whole]


def _channels(minutes: Summaries, columns: Columns) -> Iterator[ChannelTrack]:
    for channel, means in zip((CHANNELS[each] for each in SUMMARY_CHANNEL_IDS), minutes.means, strict=True):
        if not np.isnan(means).all():
            track = _track(columns, channel.name, channel.title, channel.unit, means)
            if channel.name == "ul_snr":
                track.lowest_report = columns.lowest(minutes.lowest_snr_db)
            yield track


def _track(columns: Columns, name: str, title: str, unit: str, values: NDArray[Any]) -> ChannelTrack:
    nothing = dict.fromkeys(("baseline", "threshold", "others_low", "others_high"), [None] * len(columns.time_s))
    low, high = columns.lowest(values), columns.highest(values)
    return ChannelTrack(name=name, title=title, unit=unit, signs=0, low=low, high=high, **nothing)


def _labelled(labels: Sequence[Interval], wanted: int, frame: Frame) -> Spans:
    """A label on one UE shows too, but takes no time away from a label on the whole cell."""
    bounds_s = np.clip([(label.start_s, label.end_s) for label in labels], frame.start_s, frame.end_s)
    edges_s = np.unique(bounds_s)
    codes = np.full(len(edges_s), UNKNOWN)
    for label, (first, end) in zip(labels, np.searchsorted(edges_s, bounds_s), strict=True):
        if label.ue is None or label.label == wanted:
            codes[first:end] = label.label
    changes_s = edges_s[np.diff(codes == wanted, prepend=False)].tolist()
    return list(zip(changes_s[::2], changes_s[1::2], strict=True))
