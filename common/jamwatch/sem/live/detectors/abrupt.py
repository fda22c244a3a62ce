"""The abrupt-change detector: a gauge falls between two reports by much more than its noise.

fires if  previous - reading > max(z_threshold * sigma, abrupt_fraction * (highest - lowest))
"""

from jamwatch.compiled import inlined
from jamwatch.sem import ensemble
from jamwatch.sem.live.gauges import GAUGE_COUNT
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import History


@inlined
def fires(histories: Records, readings: Records, settings: Settings) -> bool:
    for gauge in range(GAUGE_COUNT):
        history, reading = histories[gauge], readings[gauge]
        if reading.z <= 0:
            continue
        step_db, range_db = history.previous_db - reading.db, history.highest_db - history.lowest_db
        is_beyond_noise = step_db > settings.z_threshold * reading.sigma_db
        if is_beyond_noise and ensemble.is_abrupt(step_db, range_db, settings.abrupt_fraction):
            return True
    return False


@inlined
def remember(history: History, reading: Reading) -> None:
    """Update the gauge's previous value and its range from any report, clean or not. A NaN bound is replaced."""
    history.previous_db = reading.db
    history.lowest_db = history.lowest_db if history.lowest_db < reading.db else reading.db
    history.highest_db = history.highest_db if history.highest_db > reading.db else reading.db
