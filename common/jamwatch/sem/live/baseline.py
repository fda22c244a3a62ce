"""A signal's level and spread, learnt from clean reports in constant memory."""

import math

from jamwatch.compiled import compiled
from jamwatch.sem.live.records import Record

WARMUP_REPORTS = 5


@compiled
def forget(track: Record) -> None:
    track.reports = 0
    track.level = track.spread = track.learnt_s = 0
    track.previous = track.older = track.lowest = track.highest = math.nan


@compiled
def is_ready(track: Record) -> bool:
    ready: bool = track.reports >= WARMUP_REPORTS
    return ready


@compiled
def learn(track: Record, value: float, noise_floor: float, step_s: float, window_s: float) -> None:
    if not is_ready(track):
        track.reports += 1
        track.learnt_s = 3 * step_s
        low, high = min(track.older, track.previous), max(track.older, track.previous)
        track.level = min(max(value, low), high)
        track.spread = (max(high, value) - min(low, value)) / 3
        return
    track.learnt_s = min(track.learnt_s + step_s, window_s)
    weight = min(step_s / track.learnt_s, 0.5)
    reach = 3 * max(track.spread, noise_floor)
    error = min(max(value - track.level, -reach), reach)
    track.level += weight * error
    track.spread += weight * (abs(error) - track.spread)


@compiled
def remember(track: Record, value: float) -> None:
    """Note any report, clean or not, for the tests on steps."""
    track.older, track.previous = track.previous, value
    track.lowest = track.lowest if track.lowest < value else value
    track.highest = track.highest if track.highest > value else value


@compiled
def summarise(reference: Record, track: Record, weight: float) -> None:
    """Move a cell's reference towards one UE's clean baseline. UEs that differ widen its spread."""
    if not is_ready(reference):
        reference.reports, weight = WARMUP_REPORTS, 1.0
        reference.level = track.level
    error = track.level - reference.level
    reference.level += weight * error
    reference.spread += weight * (max(track.spread, abs(error)) - reference.spread)
