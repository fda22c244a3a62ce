"""How a track learns: its levels from clean reports, and its variance from all that is not a jammer's step."""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live.gauges import EFFICIENCY, is_measured
from jamwatch.sem.live.records import Reading, Settings, Track
from jamwatch.sem.live.residuals.loss import (
    READY_REPORTS,
    better_db,
    db_per_power_db,
    has_steady_power,
    overdue_s,
    positive,
    under_normal_db,
    unexplained_db,
    usual_sigma_db,
)


@inlined
def forget(track: Track) -> None:
    track.reports = 0
    track.learnt_s = track.unseen_s = track.interval_s = 0
    track.previous_db = track.lowest_db = track.highest_db = math.nan


@inlined
def forget_power(track: Track) -> None:
    track.recent_power_db = track.normal_power_db = track.recent_load_db = track.normal_load_db = math.nan


@inlined
def start_from(track: Track, reading: Reading) -> None:
    """Take the reading as both the recent and the normal level."""
    track.recent_db, track.recent_power_db, track.recent_load_db = reading.db, reading.power_db, reading.load_db
    track.normal_db, track.normal_power_db, track.normal_load_db = reading.db, reading.power_db, reading.load_db
    track.following_db = reading.db


@inlined
def towards(level: float, value: float, weight: float) -> float:
    """A level that is NaN is of something that the source has only now reported."""
    return value if math.isnan(level) else level + weight * (value - level)


@inlined
def can_learn(track: Track, reading: Reading, settings: Settings) -> bool:
    """A lower bound far under the level says nothing new, and a reading far over it may have another UE's PRBs."""
    if math.isnan(reading.db) or not reading.is_learnable:
        return False
    is_bound = reading.rounding_db == math.inf
    if track.reports == 0:
        return not (is_bound and reading.may_be_mixed_up)
    rise_db = reading.db - track.recent_db
    return not (abs(rise_db) > settings.collapse_db and (reading.may_be_mixed_up if rise_db > 0 else is_bound))


@inlined
def _is_sinking(track: Track, reading: Reading, settings: Settings) -> bool:
    """A level that slides under the normal one at a steady signal power may be a jammer turning itself up."""
    return track.recent_db < track.normal_db - settings.pull_db and has_steady_power(track, reading, settings)


@inlined
def _leap_db(track: Track, role: int, settings: Settings) -> float:
    """A rise far beyond how this gauge moves."""
    return max(float(settings.collapse_db), 2 * float(settings.z_threshold) * usual_sigma_db(track, role, settings))


@inlined
def _movement_db(track: Track, reading: Reading, role: int, power_change_db: float, settings: Settings) -> float:
    """How far this report shows the gauge to move. What a change of traffic explains is not movement."""
    change_db, load_rise_db = reading.db - track.following_db, reading.load_db - track.recent_load_db
    if role != EFFICIENCY and abs(load_rise_db) > settings.collapse_db:
        change_db = unexplained_db(role, -change_db, 0.0, load_rise_db)
    # A jammer only lowers quality and leaves the power alone, so these two are surely the UE's own doing.
    # A level that is better and still, though, is what a jam leaves when it ends.
    climbed_db = min(better_db(track, role), 2 * settings.z_threshold * abs(change_db))
    sure_db = max(db_per_power_db(role) * power_change_db, climbed_db)
    return min(max(abs(change_db), settings.movement_share * sure_db), LINK_SPAN_DB)


@inlined
def learn_movement(track: Track, reading: Reading, role: int, step_s: float, settings: Settings) -> None:
    leap_db = _leap_db(track, role, settings)
    if reading.db - track.following_db > leap_db:
        # One leap is a stray reading, and two running are the end of a jam. Neither is movement.
        if track.previous_db - track.following_db > leap_db:
            track.following_db = reading.db
        return
    power_change_db = positive(abs(reading.power_db - track.recent_power_db))
    change_db = _movement_db(track, reading, role, power_change_db, settings)
    # The prior stands for the first seconds.
    weight = min(step_s / (track.learnt_s + step_s + 1), 0.5)
    if not (reading.db < track.following_db and _is_sinking(track, reading, settings)):
        track.pending_variance_db2 += weight * (change_db**2 - track.pending_variance_db2)
    track.power_variance_db2 += weight * (power_change_db**2 - track.power_variance_db2)
    weight = min(step_s / min(track.learnt_s + step_s, settings.recent_s), 0.5)
    track.following_db += weight * (reading.db - track.following_db)


@inlined
def discard_movement(track: Track) -> None:
    track.pending_variance_db2, track.following_db = track.variance_db2, track.recent_db


@inlined
def _learn_recent(track: Track, reading: Reading, step_s: float, is_settling: bool, settings: Settings) -> None:
    following_s = min(track.settled_s, settings.recent_s / 2) if is_settling else settings.recent_s
    weight = 1.0 if track.unseen_s > settings.recent_s else min((step_s + track.unseen_s) / following_s, 0.5)
    before_db, before_power_db, before_load_db = track.recent_db, track.recent_power_db, track.recent_load_db
    track.recent_db = towards(before_db, reading.db, weight)
    track.recent_power_db = towards(before_power_db, reading.power_db, weight)
    track.recent_load_db = towards(before_load_db, reading.load_db, weight)
    if is_settling:
        # The UE may be elsewhere now, or another UE. The normal level moves along, but never past the recent one.
        track.following_db = track.recent_db
        lowest_db, highest_db = min(track.normal_db, track.recent_db), max(track.normal_db, track.recent_db)
        track.normal_db = min(max(track.normal_db + track.recent_db - before_db, lowest_db), highest_db)
        track.normal_power_db += track.recent_power_db - before_power_db
        track.normal_load_db += track.recent_load_db - before_load_db


@inlined
def _was_jammed(track: Track, reading: Reading, role: int, settings: Settings) -> bool:
    """Whether a poor normal level has been so far outdone that it must have been learnt under a jammer."""
    was_poor = track.normal_db < settings.collapse_db if is_measured(role) else reading.has_load
    return bool(was_poor and better_db(track, role) > _leap_db(track, role, settings) + settings.shadow_db)


@inlined
def _learn_normal(track: Track, reading: Reading, role: int, step_s: float, settings: Settings) -> None:
    if _was_jammed(track, reading, role, settings):
        track.normal_db, track.normal_power_db = track.recent_db, track.recent_power_db
        track.normal_load_db = track.recent_load_db
    weight = min(step_s / (settings.window_s if _is_sinking(track, reading, settings) else track.learnt_s), 0.5)
    fall_db = under_normal_db(track, reading, role)
    ignored_db = fall_db - min(max(fall_db, -settings.pull_db), settings.pull_db)
    track.normal_db += weight * (reading.db + ignored_db - track.normal_db)
    track.normal_power_db = towards(track.normal_power_db, reading.power_db, weight)
    track.normal_load_db = towards(track.normal_load_db, reading.load_db, weight)


@inlined
def learn(track: Track, reading: Reading, role: int, step_s: float, settings: Settings) -> None:
    """Learn one clean report."""
    unseen_s, track.interval_s = overdue_s(track), track.unseen_s
    step_s, track.unseen_s = step_s + track.unseen_s - unseen_s, unseen_s
    if track.reports == 0:
        start_from(track, reading)
        track.pending_variance_db2, track.power_variance_db2 = settings.prior_db**2, 0
    if track.reports == 0 or track.unseen_s > settings.recent_s:
        track.settled_s = 0
    track.settled_s += step_s
    # Link adaptation takes some seconds to find its level, after a UE attaches or its traffic starts.
    is_settling = track.settled_s <= settings.recent_s
    if not is_settling or track.learnt_s <= settings.recent_s:
        learn_movement(track, reading, role, step_s, settings)
    track.variance_db2 = track.pending_variance_db2
    track.reports = min(track.reports + 1, READY_REPORTS)
    track.learnt_s = min(track.learnt_s + step_s, settings.window_s)
    _learn_recent(track, reading, step_s, is_settling, settings)
    _learn_normal(track, reading, role, step_s, settings)
    track.unseen_s = 0
