"""Doubts: symptoms that a jammer causes, but that have innocent causes too.

A doubt flags no report and never pages. It can make a cell suspect.
"""

from jamwatch.compiled import inlined
from jamwatch.sem.live.gauges import AT_0_DB, COUNT, DOWN, GAUGE_COUNT, KBPS, LOWEST_DB, QUALITY, ROLE, UP, Values
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import IDLE, STALLED
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Ue


@inlined
def _is_still_heard(histories: Records, readings: Records, report: Values) -> bool:
    """Whether the gNB still hears the UE. OAI repeats a broken link's last values, so only a change shows that."""
    for gauge in range(GAUGE_COUNT):
        if ROLE[gauge] == QUALITY and abs(readings[gauge].db - histories[gauge].previous_db) > 0:
            return True
    return bool(report[COUNT] > 0)


@inlined
def has_steady_traffic(ue: Ue, settings: Settings) -> bool:
    return ue.loaded_s >= float(settings.stall_s) >= ue.stalled_s


@inlined
def follow_traffic(
    ue: Ue, histories: Records, readings: Records, report: Values, elapsed_s: float, settings: Settings
) -> int:
    """Return the bits IDLE and STALLED. A UE has stalled if its traffic has stopped and it is no longer heard."""
    uplink_kbps, downlink_kbps = report[KBPS[UP]], report[KBPS[DOWN]]
    if uplink_kbps >= settings.idle_kbps or downlink_kbps >= settings.idle_kbps:
        is_unbroken = ue.stalled_s == 0 or ue.is_flagged
        ue.loaded_s, ue.stalled_s = ue.loaded_s * is_unbroken + elapsed_s, 0
        return 0
    if ue.loaded_s > 0:
        # The report in which the traffic stopped may still hold measurements from before that.
        is_heard = _is_still_heard(histories, readings, report) and not ue.is_flagged
        ue.loaded_s, ue.stalled_s = (
            (0.0, 0.0) if is_heard and ue.stalled_s > 0 else (ue.loaded_s, ue.stalled_s + elapsed_s)
        )
        if not is_heard:
            return IDLE | STALLED
    return IDLE if uplink_kbps >= 0 or downlink_kbps >= 0 else 0


@inlined
def implausible_gauge(ue: Ue, histories: Records, readings: Records, settings: Settings) -> int:
    """Find a gauge that has always been too poor for the UE's signal power, or return -1.

    That is all that shows of a jammer that was on before the baselines were learnt.
    """
    if ue.downlink_power_db >= settings.strong_rsrp_dbm:
        for gauge in range(GAUGE_COUNT):
            # OAI's CQI stays at its lowest value when nothing measures it.
            history, is_poor = histories[gauge], LOWEST_DB[gauge] < readings[gauge].db < AT_0_DB[gauge]
            if is_poor and history.reports > 0 and max(history.normal_db, history.recent_db) < AT_0_DB[gauge]:
                return gauge
    return -1
