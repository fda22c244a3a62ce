"""What may be a jammer, and cannot be told from an innocent cause. It flags nothing, and can make a cell suspect."""

from jamwatch.compiled import inlined
from jamwatch.sem.live.gauges import AT_0_DB, COUNT, DOWN, GAUGE_COUNT, KBPS, LOWEST_DB, QUALITY, ROLE, UP, Values
from jamwatch.sem.live.records import IDLE, STALLED, Records, Settings, Ue


@inlined
def _shows_life(tracks: Records, readings: Records, report: Values) -> bool:
    """OAI freezes every value of a broken link, so only a measurement that changes shows that the UE is heard."""
    for gauge in range(GAUGE_COUNT):
        if ROLE[gauge] == QUALITY and abs(readings[gauge].db - tracks[gauge].previous_db) > 0:
            return True
    return bool(report[COUNT] > 0)


@inlined
def has_steady_traffic(ue: Ue, settings: Settings) -> bool:
    return ue.loaded_s >= float(settings.stall_s) >= ue.stalled_s


@inlined
def follow_traffic(
    ue: Ue, tracks: Records, readings: Records, report: Values, step_s: float, settings: Settings
) -> int:
    """Return the bits IDLE and STALLED. A UE has stalled if its traffic has stopped and it shows no other life."""
    uplink_kbps, downlink_kbps = report[KBPS[UP]], report[KBPS[DOWN]]
    if uplink_kbps >= settings.idle_kbps or downlink_kbps >= settings.idle_kbps:
        is_unbroken = ue.stalled_s == 0 or ue.is_flagged
        ue.loaded_s, ue.stalled_s = ue.loaded_s * is_unbroken + step_s, 0
        return 0
    if ue.loaded_s > 0:
        # The report in which the traffic stopped may still hold measurements from before that.
        is_alive = _shows_life(tracks, readings, report) and not ue.is_flagged
        ue.loaded_s, ue.stalled_s = (
            (0.0, 0.0) if is_alive and ue.stalled_s > 0 else (ue.loaded_s, ue.stalled_s + step_s)
        )
        if not is_alive:
            return IDLE | STALLED
    return IDLE if uplink_kbps >= 0 or downlink_kbps >= 0 else 0


@inlined
def implausible_gauge(ue: Ue, tracks: Records, readings: Records, settings: Settings) -> int:
    """A gauge that has always been too poor for the UE's signal power, as under a jammer that was on first; or -1."""
    if ue.downlink_power_db >= settings.strong_rsrp_dbm:
        for gauge in range(GAUGE_COUNT):
            # OAI's CQI stays at its lowest value when nothing measures it.
            track, is_poor = tracks[gauge], LOWEST_DB[gauge] < readings[gauge].db < AT_0_DB[gauge]
            if is_poor and track.reports > 0 and max(track.normal_db, track.recent_db) < AT_0_DB[gauge]:
                return gauge
    return -1
