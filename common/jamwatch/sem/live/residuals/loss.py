"""A gauge's unexplained loss, and how far the gauge usually moves.

    step  = recent - reading - explained - better - allowance
    ramp  = normal - reading - explained - allowance
    z     = max(step / sqrt(usual^2 + staleness), ramp / sqrt(drift^2 + staleness))

`better` is how far the recent level is above the normal one, and `allowance` what the UE may have lost unseen.
`usual` is how far the gauge moves in seconds, `drift` how far in minutes, and `staleness` = usual^2 * held / stale_s.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live.gauges import DOWN, EFFICIENCY, EFFICIENCY_GAUGE, SINR_DB_PER_RATE_DB, UP, is_measured
from jamwatch.sem.live.records import Reading, Records, Settings, Track

READY_REPORTS = 3
# From the least grant that carries traffic to the widest carrier, 273 PRBs.
WIDEST_GRANT_DB = 10 * math.log10(273 / 3)


@inlined
def positive(value: float) -> float:
    """NaN, which comes of something that the source does not report, gives 0."""
    return value if value > 0 else 0.0


@inlined
def db_per_power_db(role: int) -> float:
    """The most that a gauge follows the signal power. On a weak link, throughput is proportional to it."""
    return SINR_DB_PER_RATE_DB / 2 if role == EFFICIENCY else 1.0


@inlined
def _explained_db(role: int, fall_db: float, power_fall_db: float, load_rise_db: float) -> float:
    if role == EFFICIENCY:
        # A jammer takes throughput, or makes it cost more PRBs. Fewer PRBs, or more throughput, are other traffic.
        load_rise_db = max(-load_rise_db, load_rise_db - fall_db)
    elif load_rise_db > WIDEST_GRANT_DB:
        load_rise_db = WIDEST_GRANT_DB
    return db_per_power_db(role) * positive(power_fall_db) + positive(load_rise_db)


@inlined
def unexplained_db(role: int, fall_db: float, power_fall_db: float, load_rise_db: float) -> float:
    """What is left of a fall, or of a rise, once the changes of power and load have explained what they can."""
    way = 1.0 if fall_db > 0 else -1.0
    return way * positive(way * fall_db - _explained_db(role, way * fall_db, way * power_fall_db, way * load_rise_db))


@inlined
def _under_recent_db(track: Track, reading: Reading, role: int) -> float:
    power_fall_db, load_rise_db = track.recent_power_db - reading.power_db, reading.load_db - track.recent_load_db
    return unexplained_db(role, track.recent_db - reading.db, power_fall_db, load_rise_db)


@inlined
def under_normal_db(track: Track, reading: Reading, role: int) -> float:
    power_fall_db, load_rise_db = track.normal_power_db - reading.power_db, reading.load_db - track.normal_load_db
    return unexplained_db(role, track.normal_db - reading.db, power_fall_db, load_rise_db)


@inlined
def better_db(track: Track, role: int) -> float:
    """How far the recent level is above the normal one, beyond what is explained."""
    power_fall_db = track.normal_power_db - track.recent_power_db
    load_rise_db = track.recent_load_db - track.normal_load_db
    return positive(-unexplained_db(role, track.normal_db - track.recent_db, power_fall_db, load_rise_db))


@inlined
def usual_sigma_db(track: Track, role: int, settings: Settings) -> float:
    least_db: float = settings.quality_floor_db if is_measured(role) else settings.scheduler_floor_db
    return max(math.sqrt(track.variance_db2), least_db * float(settings.noise_floor_scale))


@inlined
def overdue_s(track: Track) -> float:
    """The time for which a gauge has not been seen, unless it comes this seldom and its sigma allows for that."""
    return 0.0 if abs(track.unseen_s - track.interval_s) < track.interval_s / 4 else track.unseen_s


@inlined
def walked_db(track: Track, settings: Settings) -> float:
    """What the UE may have lost by moving while this gauge was not seen."""
    return float(settings.walk_db_per_s) * overdue_s(track)


@inlined
def has_steady_power(track: Track, reading: Reading, settings: Settings) -> bool:
    """Whether the signal power is known, and shows a UE that stays where it is."""
    return reading.has_power and track.power_variance_db2 <= float(settings.quality_floor_db) ** 2


@inlined
def _lighter_db(track: Track, reading: Reading) -> float:
    """How many fewer PRBs a link uses than of late."""
    return (track.recent_load_db - reading.load_db) / SINR_DB_PER_RATE_DB


@inlined
def _carries_other_traffic(track: Track, reading: Reading, settings: Settings) -> bool:
    """Small packets leave most of a grant as padding, so their bits per PRB say nothing."""
    if not reading.is_learnable and not track.unseen_s <= settings.recent_s <= track.settled_s:
        return True
    return _lighter_db(track, reading) > float(settings.lighter_db)


@inlined
def have_acknowledgements_thinned(tracks: Records, readings: Records, settings: Settings) -> bool:
    """When a download ends, the uplink's grants keep their least size and carry less. A jammer would widen them."""
    up, down = EFFICIENCY_GAUGE[UP], EFFICIENCY_GAUGE[DOWN]
    if math.isnan(readings[up].db) or tracks[down].reports == 0 or tracks[down].unseen_s > settings.recent_s:
        return False
    has_widened = -_lighter_db(tracks[up], readings[up]) > settings.lighter_db
    has_ended = math.isnan(readings[down].db) or _lighter_db(tracks[down], readings[down]) > settings.lighter_db
    return has_ended and not has_widened


@inlined
def _of_the_link_db(loss_db: float) -> float:
    """The logarithm of a vanishing throughput grows without end, and a link cannot lose more than all of it."""
    return LINK_SPAN_DB * (1 - math.exp(-loss_db / LINK_SPAN_DB))


@inlined
def measure(track: Track, reading: Reading, role: int, held_s: float, settings: Settings) -> None:
    """Fill in the reading's baseline, loss, sigma and z. Sigma stays NaN if the gauge cannot be judged."""
    if track.reports < READY_REPORTS or (role == EFFICIENCY and _carries_other_traffic(track, reading, settings)):
        return
    step_db = _under_recent_db(track, reading, role)
    ramp_db = under_normal_db(track, reading, role)
    # The end of a better spell is no loss. But a far better level means that the normal one was learnt under a jammer,
    # unless this is a scheduler's gauge on a link that may have been idle.
    may_follow_load = not (is_measured(role) or reading.has_load)
    step_db -= min(better_db(track, role), math.inf if may_follow_load else settings.collapse_db)
    allowance_db = reading.rounding_db + min(walked_db(track, settings), settings.shadow_db)
    if role == EFFICIENCY and reading.may_be_mixed_up:
        # Added PRBs may be another UE's, so only lost throughput counts.
        step_db -= positive(reading.load_db - track.recent_load_db)
        ramp_db -= positive(reading.load_db - track.normal_load_db)
    step_db, ramp_db = positive(step_db - allowance_db), positive(ramp_db - allowance_db)

    usual_db = usual_sigma_db(track, role, settings)
    drift_db = max(math.sqrt(track.variance_db2) * settings.drift_ratio, settings.pull_db * settings.noise_floor_scale)
    staleness_db2 = usual_db**2 * held_s / settings.stale_s
    step_sigma_db, ramp_sigma_db = math.sqrt(usual_db**2 + staleness_db2), math.sqrt(drift_db**2 + staleness_db2)
    if ramp_db * step_sigma_db > step_db * ramp_sigma_db:
        loss_db, reading.sigma_db = ramp_db, ramp_sigma_db
        reading.baseline_db, load_db = track.normal_db, track.normal_load_db
    else:
        loss_db, reading.sigma_db = step_db, step_sigma_db
        reading.baseline_db, load_db = track.recent_db, track.recent_load_db
    reading.z, reading.loss_db, reading.depth_db = loss_db / reading.sigma_db, loss_db, max(step_db, ramp_db)
    if role == EFFICIENCY and loss_db > 0:
        reading.loss_db, reading.baseline_prbs = _of_the_link_db(loss_db), 10 ** (load_db / SINR_DB_PER_RATE_DB / 10)
        added_prbs_db = positive(reading.load_db - load_db - reading.rounding_db)
        reading.throughput_loss_db = _of_the_link_db(positive(loss_db - added_prbs_db))
