"""How a gauge's history is learnt: its levels from clean reports, and its variance from all but a possible jam."""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live.gauges import EFFICIENCY, is_measured
from jamwatch.sem.live.records.report import Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import History
from jamwatch.sem.live.residuals.loss import (
    READY_REPORTS,
    db_per_power_db,
    has_steady_power,
    improvement_db,
    overdue_s,
    positive,
    under_normal_db,
    unexplained_db,
    usual_sigma_db,
)


@inlined
def forget(history: History) -> None:
    history.reports = 0
    history.learnt_s = history.unseen_s = history.previous_unseen_s = 0
    history.previous_db = history.lowest_db = history.highest_db = math.nan


@inlined
def forget_power(history: History) -> None:
    history.recent_power_db = history.normal_power_db = history.recent_load_db = history.normal_load_db = math.nan


@inlined
def start_from(history: History, reading: Reading) -> None:
    """Take the reading as both the recent and the normal level."""
    history.recent_db, history.recent_power_db, history.recent_load_db = reading.db, reading.power_db, reading.load_db
    history.normal_db, history.normal_power_db, history.normal_load_db = reading.db, reading.power_db, reading.load_db
    history.moving_mean_db = reading.db


@inlined
def smoothed(level: float, value: float, weight: float) -> float:
    """One step of an exponential mean. A level is NaN until the source first reports it, and then takes the value."""
    return value if math.isnan(level) else level + weight * (value - level)


@inlined
def can_learn(history: History, reading: Reading, settings: Settings) -> bool:
    """Whether the reading may go into the baseline.

    Two kinds of bits per PRB may not: a mere lower bound that is far under the level, and a value far over the level
    that may have been worked out from another UE's PRBs.
    """
    if math.isnan(reading.db) or not reading.is_learnable:
        return False
    is_bound = reading.rounding_db == math.inf
    if history.reports == 0:
        return not (is_bound and reading.may_be_mixed_up)
    rise_db = reading.db - history.recent_db
    return not (abs(rise_db) > settings.collapse_db and (reading.may_be_mixed_up if rise_db > 0 else is_bound))


@inlined
def _is_ramping_down(history: History, reading: Reading, settings: Settings) -> bool:
    """Whether the recent level has slid under the normal one at a steady signal power, as under a rising jammer."""
    return history.recent_db < history.normal_db - settings.normal_tolerance_db and has_steady_power(
        history, reading, settings
    )


@inlined
def _far_rise_db(history: History, role: int, settings: Settings) -> float:
    """The size of a rise that is far beyond how this gauge usually moves."""
    return max(float(settings.collapse_db), 2 * float(settings.z_threshold) * usual_sigma_db(history, role, settings))


@inlined
def _movement_db(history: History, reading: Reading, role: int, power_change_db: float, settings: Settings) -> float:
    """How far this report shows the gauge to move. What a change of traffic explains is not movement."""
    change_db, load_rise_db = reading.db - history.moving_mean_db, reading.load_db - history.recent_load_db
    if role != EFFICIENCY and abs(load_rise_db) > settings.collapse_db:
        change_db = unexplained_db(role, -change_db, 0.0, load_rise_db)
    # A jammer neither changes the signal power nor raises quality, so both of those show that the UE moves. But the end
    # of a jam also leaves a raised level, so a rise counts only while the gauge is still changing.
    climbed_db = min(improvement_db(history, role), 2 * settings.z_threshold * abs(change_db))
    sure_db = max(db_per_power_db(role) * power_change_db, climbed_db)
    return min(max(abs(change_db), settings.movement_share * sure_db), LINK_SPAN_DB)


@inlined
def learn_movement(history: History, reading: Reading, role: int, elapsed_s: float, settings: Settings) -> None:
    """Update the variances of the gauge and of its signal power."""
    far_rise_db = _far_rise_db(history, role, settings)
    if reading.db - history.moving_mean_db > far_rise_db:
        # One such rise is an outlier, and two in a row are the end of a jam. Neither is movement.
        if history.previous_db - history.moving_mean_db > far_rise_db:
            history.moving_mean_db = reading.db
        return
    power_change_db = positive(abs(reading.power_db - history.recent_power_db))
    change_db = _movement_db(history, reading, role, power_change_db, settings)
    # The extra second gives `initial_sigma_db` its weight, so that the first reports do not replace it at once.
    weight = min(elapsed_s / (history.learnt_s + elapsed_s + 1), 0.5)
    if not (reading.db < history.moving_mean_db and _is_ramping_down(history, reading, settings)):
        history.pending_variance_db2 += weight * (change_db**2 - history.pending_variance_db2)
    history.power_variance_db2 += weight * (power_change_db**2 - history.power_variance_db2)
    weight = min(elapsed_s / min(history.learnt_s + elapsed_s, settings.recent_s), 0.5)
    history.moving_mean_db += weight * (reading.db - history.moving_mean_db)


@inlined
def discard_movement(history: History) -> None:
    """Forget the variance that this excursion has added, since a jammer may have caused it."""
    history.pending_variance_db2, history.moving_mean_db = history.variance_db2, history.recent_db


@inlined
def _learn_recent(history: History, reading: Reading, elapsed_s: float, is_settling: bool, settings: Settings) -> None:
    time_constant_s = min(history.settled_s, settings.recent_s / 2) if is_settling else settings.recent_s
    weight = 1.0 if history.unseen_s > settings.recent_s else min((elapsed_s + history.unseen_s) / time_constant_s, 0.5)
    before_db, before_power_db, before_load_db = history.recent_db, history.recent_power_db, history.recent_load_db
    history.recent_db = smoothed(before_db, reading.db, weight)
    history.recent_power_db = smoothed(before_power_db, reading.power_db, weight)
    history.recent_load_db = smoothed(before_load_db, reading.load_db, weight)
    if is_settling:
        # After an absence the UE may be elsewhere, or be another phone. So the normal level moves by as much as the
        # recent one, but never past it.
        history.moving_mean_db = history.recent_db
        lowest_db, highest_db = min(history.normal_db, history.recent_db), max(history.normal_db, history.recent_db)
        history.normal_db = min(max(history.normal_db + history.recent_db - before_db, lowest_db), highest_db)
        history.normal_power_db += history.recent_power_db - before_power_db
        history.normal_load_db += history.recent_load_db - before_load_db


@inlined
def _was_jammed(history: History, reading: Reading, role: int, settings: Settings) -> bool:
    """Whether the normal level is poor and far under the recent one, and so must have been learnt under a jammer."""
    was_poor = history.normal_db < settings.collapse_db if is_measured(role) else reading.has_load
    return bool(
        was_poor and improvement_db(history, role) > _far_rise_db(history, role, settings) + settings.shadowing_db
    )


@inlined
def _learn_normal(history: History, reading: Reading, role: int, elapsed_s: float, settings: Settings) -> None:
    if _was_jammed(history, reading, role, settings):
        history.normal_db, history.normal_power_db = history.recent_db, history.recent_power_db
        history.normal_load_db = history.recent_load_db
    weight = min(
        elapsed_s / (settings.window_s if _is_ramping_down(history, reading, settings) else history.learnt_s), 0.5
    )
    fall_db = under_normal_db(history, reading, role)
    ignored_db = fall_db - min(max(fall_db, -settings.normal_tolerance_db), settings.normal_tolerance_db)
    history.normal_db += weight * (reading.db + ignored_db - history.normal_db)
    history.normal_power_db = smoothed(history.normal_power_db, reading.power_db, weight)
    history.normal_load_db = smoothed(history.normal_load_db, reading.load_db, weight)


@inlined
def learn(history: History, reading: Reading, role: int, elapsed_s: float, settings: Settings) -> None:
    """Learn one clean report."""
    unseen_s, history.previous_unseen_s = overdue_s(history), history.unseen_s
    elapsed_s, history.unseen_s = elapsed_s + history.unseen_s - unseen_s, unseen_s
    if history.reports == 0:
        start_from(history, reading)
        history.pending_variance_db2, history.power_variance_db2 = settings.initial_sigma_db**2, 0
    if history.reports == 0 or history.unseen_s > settings.recent_s:
        history.settled_s = 0
    history.settled_s += elapsed_s
    # Link adaptation takes some seconds to find its level, after a UE attaches or its traffic starts.
    is_settling = history.settled_s <= settings.recent_s
    if not is_settling or history.learnt_s <= settings.recent_s:
        learn_movement(history, reading, role, elapsed_s, settings)
    history.variance_db2 = history.pending_variance_db2
    history.reports = min(history.reports + 1, READY_REPORTS)
    history.learnt_s = min(history.learnt_s + elapsed_s, settings.window_s)
    _learn_recent(history, reading, elapsed_s, is_settling, settings)
    _learn_normal(history, reading, role, elapsed_s, settings)
    history.unseen_s = 0
