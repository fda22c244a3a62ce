"""The abrupt-change detector: a harmful step between two reports, large beside both the range so far and the noise."""

from jamwatch.compiled import inlined
from jamwatch.sem import ensemble
from jamwatch.sem.live.gauges import GAUGE_COUNT
from jamwatch.sem.live.records import Reading, Records, Settings, Track


@inlined
def fires(tracks: Records, readings: Records, settings: Settings) -> bool:
    for gauge in range(GAUGE_COUNT):
        track, reading = tracks[gauge], readings[gauge]
        if reading.z <= 0:
            continue
        step_db, range_db = track.previous_db - reading.db, track.highest_db - track.lowest_db
        is_beyond_noise = step_db > settings.z_threshold * reading.sigma_db
        if is_beyond_noise and ensemble.is_abrupt(step_db, range_db, settings.abrupt_fraction):
            return True
    return False


@inlined
def remember(track: Track, reading: Reading) -> None:
    """Note any report, clean or not."""
    track.previous_db = reading.db
    track.lowest_db = track.lowest_db if track.lowest_db < reading.db else reading.db
    track.highest_db = track.highest_db if track.highest_db > reading.db else reading.db
