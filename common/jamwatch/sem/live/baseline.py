"""A signal's level and spread, learnt from clean reports in constant memory.

They are running averages of clipped errors, which stand in for the paper's rolling median and MAD at a few
bytes a signal. `drift` is the mean error of the last seconds: it shows a shift that single reports do not.
`recent` and `jitter` are a level that follows within seconds, and the spread about it.
"""

import math

from jamwatch.compiled import compiled
from jamwatch.sem.live.records import Record

WARMUP_REPORTS = 5
_DRIFT_S, _RECENT_S = 10.0, 3.0
# A better level replaces the baseline once it has lasted this share of the time that the baseline remembers.
_LASTING_SHARE = 0.15
_CLIP_SPREADS = 3.0


@compiled
def forget(track: Record) -> None:
    track.reports = 0
    track.level = track.spread = track.drift = track.learnt_s = track.better_s = track.recent = track.jitter = 0
    track.previous = track.older = track.lowest = track.highest = math.nan


@compiled
def is_ready(track: Record) -> bool:
    ready: bool = track.reports >= WARMUP_REPORTS
    return ready


@compiled
def _median_of_three(track: Record, value: float) -> float:
    median: float = min(max(value, min(track.older, track.previous)), max(track.older, track.previous))
    return median


@compiled
def warm_up(track: Record, value: float, step_s: float) -> None:
    """Start from the last three of the first reports: the two before them show the UE attaching."""
    track.reports += 1
    if is_ready(track):
        track.level, track.learnt_s = _median_of_three(track, value), 3 * step_s
        track.spread = (max(value, track.previous, track.older) - min(value, track.previous, track.older)) / 3
        track.recent, track.jitter = track.level, track.spread


@compiled
def learn(track: Record, value: float, harm: float, floor: float, step_s: float, pace: float, window_s: float) -> None:
    """Learn one clean report, which counts for `pace` of its time. `harm` is the harmful direction, or 0."""
    error, reach = value - track.level, _CLIP_SPREADS * max(track.spread, floor)
    track.drift += min(step_s / _DRIFT_S, 0.25) * (min(max(error, -2 * reach), 2 * reach) - track.drift)
    change = value - track.recent
    track.recent += min(step_s / _RECENT_S, 0.5) * change
    track.better_s = track.better_s + step_s if -harm * track.drift > reach else 0
    if track.better_s > _LASTING_SHARE * track.learnt_s:
        # As when detection began during a jam.
        track.level, track.drift = _median_of_three(track, value), 0
    if track.better_s > 0:
        return
    track.learnt_s = min(track.learnt_s + step_s * pace, window_s)
    weight = min(step_s * pace / track.learnt_s, 0.5)
    error = min(max(error, -reach), reach)
    track.level += weight * error
    track.spread += weight * (abs(error) - track.spread)
    track.jitter += weight * (min(abs(change), reach) - track.jitter)


@compiled
def remember(track: Record, value: float) -> None:
    """Note any report, clean or not, for the tests on steps."""
    track.older, track.previous = track.previous, value
    track.lowest = track.lowest if track.lowest < value else value
    track.highest = track.highest if track.highest > value else value
