"""Tells when a schedule fits the reports far better at another time: a wrong zone, or a jammer with its own clock.

Around each switch, "the jammer is on" is correlated with the loss in the channel that follows it best, since bursts
differ in strength and direction. The fit at a shift is the median over the switches. The detector is not used: it lags
a switch by the very seconds that are in doubt.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS, Role
from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import Log

# The reports with start <= time < end.
Reports = Callable[[float, float], Log]

MAX_CLOCK_ERROR_S = 30
_LEAST_CLOCK_ERROR_S = 2
# Nearest first, so that of shifts that fit equally well the least is named.
_ZONE_ERRORS_S = sorted(range(-14 * 3600, 14 * 3600 + 1, 1800), key=abs)
_JUDGED_S = 3600
_AROUND_A_SWITCH_S = 15
_MAX_SWITCHES = 40
_LEAST_REPORTED_SECONDS = 3
_GOOD_FIT = 0.85
# "Far better" is to leave this many times less of the variance unexplained.
_FAR_BETTER = 3.0
_NOISE = 0.02
_LOSS_SIGN = {Role.QUALITY: -1.0, Role.MCS: -1.0, Role.ERRORS: 1.0, Role.COUNT: -1.0}


@dataclass(frozen=True)
class BetterFit:
    """Adding `shift_s` to every time gives the fit `shifted`, in place of `as_given`. 1 is perfect."""

    shift_s: int
    as_given: float
    shifted: float

    def __str__(self) -> str:
        zone_s = round(self.shift_s / 1800) * 1800
        minutes, seconds = divmod(abs(self.shift_s), 60)
        parts = [
            f"{count} {unit}" for count, unit in ((minutes // 60, "h"), (minutes % 60, "min"), (seconds, "s")) if count
        ]
        return (
            f"The schedule fits the reports far better {' '.join(parts)} {'later' if self.shift_s > 0 else 'earlier'}; "
            f"check {'its time zone' if zone_s else 'the clock that it was written by'}"
        )


def better_fit(intervals: Sequence[Interval], reports: Reports) -> BetterFit | None:
    """Judges the hour in the middle of the schedule, in the cell that it names most."""
    jams = [each for each in intervals if each.label == 1]
    if not jams:
        return None
    cell = cell_judged(intervals)
    jams = [each for each in jams if each.cell in (None, cell)]
    first_s, places, is_on = _switching(jams)
    margin_s, fine_s = MAX_CLOCK_ERROR_S, np.arange(-MAX_CLOCK_ERROR_S, MAX_CLOCK_ERROR_S + 1)
    as_given, best = 0.0, None
    for zone_s in _ZONE_ERRORS_S:
        start_s, seconds = first_s + zone_s - margin_s, int(places.max()) + 1 + 2 * margin_s
        if not len(losses := _losses(reports(start_s, start_s + seconds), cell, start_s, seconds)):
            continue
        # By channel, shift, switch and second.
        around = sliding_window_view(losses, len(fine_s), axis=1)[:, places].transpose(0, 3, 1, 2)
        fits = np.median(_correlations(around, is_on).max(axis=0), axis=1)
        if zone_s == 0:
            # Reports come a second or so apart, so a schedule that is a second out is as right as it can be.
            as_given = float(fits[np.abs(fine_s) < _LEAST_CLOCK_ERROR_S].max())
        found = BetterFit(zone_s + int(fine_s[fits.argmax()]), as_given, float(fits.max()))
        if zone_s and not _is_far_better(found.shifted, near := float(fits[np.abs(fine_s) <= 1].max())):
            found = BetterFit(zone_s, as_given, near)
        if found.shifted >= _GOOD_FIT and _is_far_better(found.shifted, best.shifted if best else as_given):
            best = found
        if as_given >= _GOOD_FIT:
            break  # No other zone is worth reading the reports for.
    return best


def cell_judged(intervals: Sequence[Interval]) -> str | None:
    cells = [each.cell for each in intervals if each.label == 1]
    return Counter(cells).most_common(1)[0][0] if cells else None


def reports_of(log: Log) -> Reports:
    log = log.take(log.time_order())
    return lambda start_s, end_s: log.take(slice(*np.searchsorted(log.time_s, (start_s, end_s))))


def _is_far_better(fit: float, other: float) -> bool:
    return 1 - other**2 > _FAR_BETTER * max(1 - fit**2, _NOISE)


def _switching(jams: Sequence[Interval]) -> tuple[float, NDArray[np.intp], NDArray[np.bool_]]:
    """The first second that is judged; by switch, the seconds around it, counted from that; when the jammer is on."""
    starts_s, ends_s = np.sort([(each.start_s, each.end_s) for each in jams], axis=0).T
    switches_s = np.unique([starts_s, ends_s])
    from_middle_s = np.abs(switches_s - switches_s[len(switches_s) // 2])
    nearest = np.argsort(from_middle_s)[:_MAX_SWITCHES]
    switches_s = switches_s[nearest[from_middle_s[nearest] <= _JUDGED_S / 2]]
    first_s = float(switches_s.min()) - _AROUND_A_SWITCH_S
    places = np.rint(switches_s - first_s).astype(np.intp)[:, None] + np.arange(-_AROUND_A_SWITCH_S, _AROUND_A_SWITCH_S)
    begun, ended = (np.searchsorted(each, first_s + places, side="right") for each in (starts_s, ends_s))
    is_on = begun > ended
    # Where one row follows straight on another, nothing switches.
    switches = ~is_on.all(axis=1) | is_on.all()
    return first_s, places[switches], is_on[switches]


def _losses(log: Log, cell: str | None, start_s: float, seconds: int) -> NDArray[np.float64]:
    """By channel and second, the mean over the UEs, signed so that a jam raises it. NaN where none reported."""
    if cell is not None:
        log = log.take(np.array([name == cell for name in log.cell_names], np.bool_)[log.cell])
    second = np.minimum((log.time_s - start_s).astype(np.intp), seconds - 1)
    losses = []
    for channel in CHANNELS:
        values = log.values[:, channel.id]
        valid = (values >= channel.lowest) & (values <= channel.highest)
        if channel.role in _LOSS_SIGN and valid.any():
            totals, counts = (np.bincount(second[valid], weights, seconds) for weights in (values[valid], None))
            losses.append(_LOSS_SIGN[channel.role] * totals / np.where(counts, counts, np.nan))
    return np.array(losses)


def _correlations(loss: NDArray[np.float64], is_on: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Pearson's r along the last axis, or 0 where one side of the switch has too few reports."""
    is_reported, loss = ~np.isnan(loss), np.nan_to_num(loss)
    count, count_on, total = is_reported.sum(axis=-1), (is_reported & is_on).sum(axis=-1), loss.sum(axis=-1)
    spread = count_on * (count - count_on) * (count * (loss**2).sum(axis=-1) - total**2)
    enough = (np.minimum(count_on, count - count_on) >= _LEAST_REPORTED_SECONDS) & (spread > 1e-3)
    covariance = count * (loss * is_on).sum(axis=-1) - count_on * total
    return np.where(enough, covariance / np.sqrt(np.where(enough, spread, 1.0)), 0.0)
