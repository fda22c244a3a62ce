"""A gauge's unexplained loss, and how far the gauge usually moves.

step = recent - reading - explained - improvement - allowance
ramp = normal - reading - explained - allowance
z    = max(step / sqrt(usual^2 + staleness), ramp / sqrt(drift^2 + staleness))

explained    what the changes of signal power and load account for
improvement  how far the recent level is above the normal one
allowance    what the UE may have lost by moving while unseen, and what rounding may hide
usual        how far the gauge moves in seconds
drift        how far it moves in minutes
staleness    usual^2 * held_s / stale_s, which grows while a baseline is held
"""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live.gauges import DOWN, EFFICIENCY, EFFICIENCY_GAUGE, SINR_DB_PER_RATE_DB, UP, is_measured
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import History

# A gauge is judged once this many of its reports have been learnt.
READY_REPORTS = 3
# The ratio of the widest carrier, 273 PRBs, to the smallest grant that carries traffic.
WIDEST_GRANT_DB = 10 * math.log10(273 / 3)


@inlined
def positive(value: float) -> float:
    """The value if it is above 0, else 0. That includes NaN, which stands for something that is not reported."""
    return value if value > 0 else 0.0


@inlined
def db_per_power_db(role: int) -> float:
    """The most dB that a gauge loses per dB of signal power. A weak link's throughput is proportional to its power."""
    return SINR_DB_PER_RATE_DB / 2 if role == EFFICIENCY else 1.0


@inlined
def _explained_db(role: int, fall_db: float, power_fall_db: float, load_rise_db: float) -> float:
    if role == EFFICIENCY:
        # A jammer lowers throughput, or makes it cost more PRBs. So fewer PRBs, or more throughput, mean that the
        # traffic has changed.
        load_rise_db = max(-load_rise_db, load_rise_db - fall_db)
    elif load_rise_db > WIDEST_GRANT_DB:
        load_rise_db = WIDEST_GRANT_DB
    return db_per_power_db(role) * positive(power_fall_db) + positive(load_rise_db)


@inlined
def unexplained_db(role: int, fall_db: float, power_fall_db: float, load_rise_db: float) -> float:
    """What is left of a fall, or of a rise, once the changes of power and load have explained what they can."""
    sign = 1.0 if fall_db > 0 else -1.0
    return sign * positive(
        sign * fall_db - _explained_db(role, sign * fall_db, sign * power_fall_db, sign * load_rise_db)
    )


@inlined
def _under_recent_db(history: History, reading: Reading, role: int) -> float:
    power_fall_db, load_rise_db = history.recent_power_db - reading.power_db, reading.load_db - history.recent_load_db
    return unexplained_db(role, history.recent_db - reading.db, power_fall_db, load_rise_db)


@inlined
def under_normal_db(history: History, reading: Reading, role: int) -> float:
    power_fall_db, load_rise_db = history.normal_power_db - reading.power_db, reading.load_db - history.normal_load_db
    return unexplained_db(role, history.normal_db - reading.db, power_fall_db, load_rise_db)


@inlined
def improvement_db(history: History, role: int) -> float:
    """How far the recent level is above the normal one, beyond what is explained."""
    power_fall_db = history.normal_power_db - history.recent_power_db
    load_rise_db = history.recent_load_db - history.normal_load_db
    return positive(-unexplained_db(role, history.normal_db - history.recent_db, power_fall_db, load_rise_db))


@inlined
def usual_sigma_db(history: History, role: int, settings: Settings) -> float:
    min_db: float = settings.quality_floor_db if is_measured(role) else settings.scheduler_floor_db
    return max(math.sqrt(history.variance_db2), min_db * float(settings.noise_floor_scale))


@inlined
def overdue_s(history: History) -> float:
    """The time for which a gauge has not been seen. It is 0 if such gaps are regular, since sigma then covers them."""
    is_regular = abs(history.unseen_s - history.previous_unseen_s) < history.previous_unseen_s / 4
    return 0.0 if is_regular else history.unseen_s


@inlined
def unseen_fade_db(history: History, settings: Settings) -> float:
    """What the UE may have lost by moving while this gauge was not seen."""
    return float(settings.walk_db_per_s) * overdue_s(history)


@inlined
def has_steady_power(history: History, reading: Reading, settings: Settings) -> bool:
    """Whether the signal power is known, and shows a UE that stays where it is."""
    return reading.has_power and history.power_variance_db2 <= float(settings.quality_floor_db) ** 2


@inlined
def _prb_fall_db(history: History, reading: Reading) -> float:
    """By how many dB the link's PRBs are under their recent mean."""
    return (history.recent_load_db - reading.load_db) / SINR_DB_PER_RATE_DB


@inlined
def _carries_lighter_traffic(history: History, reading: Reading, settings: Settings) -> bool:
    """Whether the link has changed to lighter traffic. Small packets leave most of a grant as padding.

    Its bits per PRB then say nothing. An idle link is judged only in the first seconds after settled traffic stops,
    since a jammer may have stopped it.
    """
    if not reading.is_learnable and not history.unseen_s <= settings.recent_s <= history.settled_s:
        return True
    return _prb_fall_db(history, reading) > float(settings.lighter_traffic_db)


@inlined
def has_download_ended(histories: Records, readings: Records, settings: Settings) -> bool:
    """Whether the uplink's bits per PRB have fallen only because a download has ended.

    The uplink then has fewer acknowledgements to carry, in grants of the same smallest size. Under a jammer the grants
    would widen.
    """
    up, down = EFFICIENCY_GAUGE[UP], EFFICIENCY_GAUGE[DOWN]
    if math.isnan(readings[up].db) or histories[down].reports == 0 or histories[down].unseen_s > settings.recent_s:
        return False
    has_widened = -_prb_fall_db(histories[up], readings[up]) > settings.lighter_traffic_db
    has_ended = (
        math.isnan(readings[down].db) or _prb_fall_db(histories[down], readings[down]) > settings.lighter_traffic_db
    )
    return has_ended and not has_widened


@inlined
def _within_link_span_db(loss_db: float) -> float:
    """Limit a loss smoothly to the link's whole range. In dB, a throughput that falls to nothing is an endless loss."""
    return LINK_SPAN_DB * (1 - math.exp(-loss_db / LINK_SPAN_DB))


@inlined
def measure(history: History, reading: Reading, role: int, held_s: float, settings: Settings) -> None:
    """Fill in the reading's baseline, loss, sigma and z. Sigma stays NaN if the gauge cannot be judged."""
    if history.reports < READY_REPORTS or (role == EFFICIENCY and _carries_lighter_traffic(history, reading, settings)):
        return
    step_db = _under_recent_db(history, reading, role)
    ramp_db = under_normal_db(history, reading, role)
    # A return to the normal level after a better time is no loss. But if the recent level is far better, the normal one
    # was probably learnt under a jammer, so only `collapse_db` is forgiven. That limit does not hold for MCS and BLER
    # at an unknown load, whose normal level may be that of an idle link.
    may_follow_load = not (is_measured(role) or reading.has_load)
    step_db -= min(improvement_db(history, role), math.inf if may_follow_load else settings.collapse_db)
    allowance_db = reading.rounding_db + min(unseen_fade_db(history, settings), settings.shadowing_db)
    if role == EFFICIENCY and reading.may_be_mixed_up:
        # Added PRBs may be another UE's, so only lost throughput counts.
        step_db -= positive(reading.load_db - history.recent_load_db)
        ramp_db -= positive(reading.load_db - history.normal_load_db)
    step_db, ramp_db = positive(step_db - allowance_db), positive(ramp_db - allowance_db)

    usual_db = usual_sigma_db(history, role, settings)
    drift_db = max(
        math.sqrt(history.variance_db2) * settings.drift_ratio,
        settings.normal_tolerance_db * settings.noise_floor_scale,
    )
    staleness_db2 = usual_db**2 * held_s / settings.stale_s
    step_sigma_db, ramp_sigma_db = math.sqrt(usual_db**2 + staleness_db2), math.sqrt(drift_db**2 + staleness_db2)
    if ramp_db * step_sigma_db > step_db * ramp_sigma_db:
        loss_db, reading.sigma_db = ramp_db, ramp_sigma_db
        reading.baseline_db, load_db = history.normal_db, history.normal_load_db
    else:
        loss_db, reading.sigma_db = step_db, step_sigma_db
        reading.baseline_db, load_db = history.recent_db, history.recent_load_db
    reading.z, reading.loss_db, reading.depth_db = loss_db / reading.sigma_db, loss_db, max(step_db, ramp_db)
    if role == EFFICIENCY and loss_db > 0:
        reading.loss_db = _within_link_span_db(loss_db)
        reading.baseline_prbs = 10 ** (load_db / SINR_DB_PER_RATE_DB / 10)
        added_prbs_db = positive(reading.load_db - load_db - reading.rounding_db)
        reading.throughput_loss_db = _within_link_span_db(positive(loss_db - added_prbs_db))
