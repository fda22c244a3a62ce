"""What conditions some logs cover, and whether another log stays within them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from jamwatch.learned.card import ChannelRange, Range, TrainingData
from jamwatch.learned.history import History, Windows
from jamwatch.learned.likeness import Likeness, absent_in
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.sem.live import detect_log
from jamwatch.sem.live.offline import batches
from rapp_optimizer.learned.corpus import Mask

LEAST_COVERED_SHARE = 0.9
LEAST_PRESENT_REPORTS = 30
_TAIL = 0.01
_PERIOD_MARGIN = 2.0
# How far past the levels that it was trained on a model is trusted: a share for the count, dB for traffic and signal
# power, and otherwise the channel's own unit.
_USUAL_MARGIN = 3.0
_MARGINS = {
    "rsrp_count": 0.5, "ul_snr": 5.4, "rsrq": 6.0, "dl_sinr": 9.0, "cqi": 0.75, "dl_mcs": 1.5, "ul_mcs": 4.5,
    "dl_bler": 0.03, "ul_bler": 0.21,
}  # fmt: skip


@dataclass(frozen=True)
class Profile:
    """One log's labelled reports. Ranges are [low or high, channel], and NaN where it has no such report."""

    jammed_reports: int
    clean_reports: int
    clean: np.ndarray
    jammed: np.ndarray
    sometimes_absent: Mask
    period_s: float


def profile_of(log: Log, channels: list[str]) -> Profile:
    pieces = [
        (windows.levels[wanted, :, -1], absent_in(windows)[wanted], windows.gap_s[wanted])
        for batch, windows in _windows(log, channels)
        for wanted in [batch.label != UNKNOWN]
    ]
    levels, absent, gap_s = map(np.concatenate, zip(*pieces, strict=True))
    label = log.label[log.time_order()]
    jammed = label[label != UNKNOWN] == 1
    sometimes_absent = absent[~jammed].sum(axis=0) > _TAIL * (~jammed).sum()
    period_s = float(np.median(gap_s[gap_s > 0])) if (gap_s > 0).any() else np.nan
    clean_range, jammed_range = _ranges(levels[~jammed]), _ranges(levels[jammed])
    return Profile(int(jammed.sum()), int((~jammed).sum()), clean_range, jammed_range, sometimes_absent, period_s)


def described(profiles: Mapping[str, Profile], channels: list[str]) -> TrainingData:
    """The span of the logs' own ranges, so that a short log counts as much as a long one."""
    each = list(profiles.values())
    clean = np.concatenate([profile.clean for profile in each])
    either = np.concatenate([clean, *(profile.jammed for profile in each)])
    periods_s = [profile.period_s for profile in each if profile.period_s > 0] or [1.0]
    return TrainingData(
        logs=list(profiles),
        jammed_reports=sum(profile.jammed_reports for profile in each),
        clean_reports=sum(profile.clean_reports for profile in each),
        period_s=(min(periods_s) / _PERIOD_MARGIN, max(periods_s) * _PERIOD_MARGIN),
        channels={
            name: ChannelRange(
                clean=_with_margin(name, clean[:, index]),
                clean_or_jammed=_with_margin(name, either[:, index]),
                always_reported=not any(profile.sometimes_absent[index] for profile in each),
            )
            for index, name in enumerate(channels)
        },
    )


def gaps_in_coverage(training: TrainingData, log: Log) -> dict[str, str]:
    """By cell, how its clean reports leave the training data. Where no label says which are clean, SEM does."""
    log, likeness = log.take(log.time_order()), Likeness.of_clean_reports(training)
    decisions = detect_log(log).decisions
    clean = np.where(log.label == UNKNOWN, (decisions["jammed"] | decisions["suspect"]) == 0, log.label == 0)
    found = np.concatenate([likeness.test(windows) for _, windows in _windows(log, list(training.channels))])
    gaps = {}
    for cell in np.unique(log.cell):
        faults = found[clean & (log.cell == cell)]
        if len(faults) < LEAST_PRESENT_REPORTS:
            gaps[log.cell_names[cell]] = f"it has only {len(faults)} clean reports to judge by"
        elif (outside := faults.any(axis=1).mean()) > 1 - LEAST_COVERED_SHARE:
            commonest = likeness.faults[faults.sum(axis=0).argmax()].text
            gaps[log.cell_names[cell]] = f"{outside:.0%} of its clean reports are outside, most often as {commonest}"
    return gaps


def _windows(log: Log, channels: list[str]) -> Iterator[tuple[Log, Windows]]:
    history = History(channels)
    for batch in map(log.take, batches(log)):
        yield batch, history.push(batch.time_s, batch.cell, batch.ue, batch.values)


def _ranges(levels: np.ndarray) -> np.ndarray:
    known = (column[~np.isnan(column)] for column in levels.T)
    return np.array([np.quantile(each, [_TAIL, 1 - _TAIL]) if len(each) else [np.nan] * 2 for each in known]).T


def _with_margin(name: str, ends: np.ndarray) -> Range:
    known = ends[~np.isnan(ends)].tolist() or [0.0]
    lowest, highest, margin = min(known), max(known), _MARGINS.get(name, _USUAL_MARGIN)
    if name == "rsrp_count":
        return lowest * (1 - margin), highest * (1 + margin)
    return round(lowest - margin, 3), round(highest + margin, 3)
