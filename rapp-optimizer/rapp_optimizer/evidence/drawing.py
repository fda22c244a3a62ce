"""Turns a replayed stretch of one cell into a timeline."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS
from jamwatch.sem import ensemble
from jamwatch.sem.live import sanitised
from rapp_optimizer.evidence.columns import Columns, spans, usual_period_s
from rapp_optimizer.evidence.models import MAX_UES_LISTED, ChannelTrack, Frame, Spans, Timeline, UeTrack, Votes
from rapp_optimizer.evidence.replay import Replay
from rapp_optimizer.reporting.stretches import outside


def draw(shown: Replay, frame: Frame) -> Timeline:
    log, decisions = shown.log, shown.decisions
    column_s, period_s = frame.column_s, usual_period_s(log.time_s, log.ue)
    flagged = decisions["jammed"] == 1
    reports, flags = np.bincount(log.ue), np.bincount(log.ue, flagged)
    counted = flagged & (log.time_s >= frame.during[0]) & (log.time_s <= frame.during[1])
    evidence = np.bincount(log.ue, counted * (1 + np.bitwise_count(decisions["signs"])))
    ranked: list[int] = np.lexsort((-reports, -evidence))[: np.count_nonzero(reports)].tolist()
    drawn = next((index for index in ranked if log.ue_names[index] == frame.ue), ranked[0] if ranked else -1)
    own, columns = log.ue == drawn, Columns(log.time_s, frame.start_s, column_s)

    def when(rows: NDArray[np.bool_]) -> Spans:
        return spans(log.time_s[rows], period_s, column_s)

    def fired(detector: int) -> Spans:
        return when(own & (decisions["detectors"] & detector != 0))

    def track(index: int) -> UeTrack:
        rows = log.ue == index
        return UeTrack(
            ue=log.ue_names[index],
            reports=reports[index],
            flagged_reports=flags[index],
            present=when(rows),
            flagged=when(rows & flagged),
        )

    silences = outside(spans(log.time_s, period_s, column_s), frame.start_s, frame.end_s)
    return Timeline(
        cell=frame.cell,
        start_s=frame.start_s,
        end_s=frame.end_s,
        column_s=column_s,
        period_s=period_s,
        reports=len(log),
        time_s=columns.time_s,
        ue=log.ue_names[drawn] if ranked else None,
        first_report_s=columns.lowest(log.time_s, own),
        last_report_s=columns.highest(log.time_s, own),
        channels=list(_channels(shown, own, columns)),
        votes=Votes(baseline=fired(ensemble.BASELINE), count=fired(ensemble.COUNT), abrupt=fired(ensemble.ABRUPT)),
        ues=[track(index) for rank, index in enumerate(ranked) if rank < MAX_UES_LISTED or index == drawn],
        ue_count=len(ranked),
        unrecorded=[gap for gap in silences if gap[1] - gap[0] > max(period_s, column_s)],
        flagged=when(flagged),
        in_incident=when(~np.isnan(decisions["incident_opened_s"])),
        suspect=when(decisions["suspect"] == 1),
        labelled_jammed=when(log.label == 1),
        labelled_clean=when(log.label == 0),
        policy_revisions=[],
        warnings=[],
    )


def _channels(shown: Replay, own: NDArray[np.bool_], columns: Columns) -> Iterator[ChannelTrack]:
    values, trace = sanitised(shown.log.values), shown.take(own).trace()
    signs = shown.decisions["signs"][(shown.decisions["jammed"] | shown.decisions["suspect"]) == 1]

    def on_every_row(of_own_rows: NDArray[np.float32]) -> NDArray[np.float32]:
        spread = np.full(len(own), np.nan, np.float32)
        spread[own] = of_own_rows
        return spread

    for index in np.flatnonzero(~np.isnan(values).all(axis=0)).tolist():
        channel, series = CHANNELS[index], np.ascontiguousarray(values[:, index])
        yield ChannelTrack(
            name=channel.name,
            title=channel.title,
            unit=channel.unit,
            signs=int(np.count_nonzero(signs >> index & 1)),
            low=columns.lowest(series, own),
            high=columns.highest(series, own),
            baseline=columns.mean(on_every_row(trace.baseline[:, index])),
            threshold=columns.mean(on_every_row(trace.threshold[:, index])),
            others_low=columns.lowest(series, ~own),
            others_high=columns.highest(series, ~own),
        )
