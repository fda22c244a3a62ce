"""Whether alike events come at the same time of day or of the week, more than chance would have them."""

import calendar
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# At most this share of the sets of events that come at random times is given a pattern.
FALSE_PATTERN_SHARE = 0.01
LEAST_REPEATS = 3
_DAY_MIN, _WEEK_MIN = 1440, 10_080
# The widths of the windows that are tried, in minutes, for each length of cycle.
_WINDOWS_MIN = {_DAY_MIN: (10, 30, 90, 240), _WEEK_MIN: (10, 30, 90, 240, 720)}
# A jammer that is switched on again within this time is still on the same occasion.
_OCCASION_MIN = 240


@dataclass(frozen=True)
class Pattern:
    """Of all `occasions`, `repeats` began in a window that opens at `from_minute` of the local day.

    `weekdays` are the days on which that window was hit, with Monday as 0. `chance` is at least the probability that
    events at random times would fit as well.
    """

    every: Literal["day", "week"]
    weekdays: tuple[int, ...]
    from_minute: int
    width_minutes: int
    repeats: int
    occasions: int
    chance: float

    @property
    def words(self) -> str:
        """As in "on Mondays, between 08:55 and 09:04 (4 of 5 times)"."""
        first, last = (f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in (self.from_minute, self._last_minute))
        days = f"on {calendar.day_name[self.weekdays[0]]}s" if self.every == "week" else "daily"
        if self.every == "day" and max(self.weekdays) < calendar.SATURDAY and self.repeats > 2 * len(self.weekdays) - 1:
            days = "on weekdays"
        clock = f"at {first}" if first == last else f"between {first} and {last}"
        return f"{days}, {clock} ({self.repeats} of {self.occasions} times)"

    @property
    def _last_minute(self) -> int:
        return self.from_minute + self.width_minutes


def find_pattern(starts_s: Iterable[float], zone: tzinfo) -> Pattern | None:
    """Times are read on the zone's wall clock, so a habit keeps its hour when daylight saving begins or ends."""
    local_min = np.sort([_local_minute(start_s, zone) for start_s in starts_s])
    if len(local_min) < LEAST_REPEATS:
        return None
    occasions_min = [int(local_min[0])]
    for minute in local_min.tolist():
        if minute - occasions_min[-1] > _OCCASION_MIN:
            occasions_min.append(minute)
    daily, weekly = (_best_window(np.array(occasions_min), cycle_min) for cycle_min in (_DAY_MIN, _WEEK_MIN))
    # A weekly habit is also at one time of day, and a daily one is also on every Monday.
    return weekly if weekly and (daily is None or weekly.repeats >= 0.7 * daily.repeats) else daily


def _local_minute(time_s: float, zone: tzinfo) -> int:
    """Minutes since a Monday's midnight."""
    local = datetime.fromtimestamp(time_s, zone)
    return (local.toordinal() - 1) * _DAY_MIN + local.hour * 60 + local.minute


def _best_window(minutes: NDArray[np.int64], cycle_min: int) -> Pattern | None:
    """A scan statistic: the fullest window of each width, with its chance multiplied by all the windows tried."""
    order = np.argsort(minutes % cycle_min)
    count, phases_min = len(minutes), minutes[order] % cycle_min
    twice_min = np.concatenate([phases_min, phases_min + cycle_min])
    tries = count * sum(map(len, _WINDOWS_MIN.values()))
    best = None
    for width_min in _WINDOWS_MIN[cycle_min]:
        within = np.searchsorted(twice_min, phases_min + width_min) - np.arange(count)
        first = int(within.argmax())
        opens_min, last_min = int(phases_min[first]), int(twice_min[first + within[first] - 1])
        # Each is moved back to the window's opening, so that one past midnight counts with the evening before.
        hits_min = minutes[order[(first + np.arange(within[first])) % count]]
        days = np.unique((hits_min - (hits_min - opens_min) % cycle_min) // _DAY_MIN).tolist()
        chance = tries * _at_least(len(days) - 1, count - 1, width_min / cycle_min)
        if len(days) >= LEAST_REPEATS and chance <= FALSE_PATTERN_SHARE and (best is None or chance < best.chance):
            best = Pattern(
                every="day" if cycle_min == _DAY_MIN else "week",
                weekdays=tuple(sorted({day % 7 for day in days})),
                from_minute=opens_min % _DAY_MIN,
                width_minutes=last_min - opens_min,
                repeats=len(days),
                occasions=count,
                chance=chance,
            )
    return best


def _at_least(hits: int, tries: int, share: float) -> float:
    """The tail of the binomial distribution."""
    log_ways = (
        math.lgamma(tries + 1) - math.lgamma(k + 1) - math.lgamma(tries - k + 1) for k in range(hits, tries + 1)
    )
    return sum(
        math.exp(ways + k * math.log(share) + (tries - k) * math.log1p(-share)) for k, ways in enumerate(log_ways, hits)
    )
