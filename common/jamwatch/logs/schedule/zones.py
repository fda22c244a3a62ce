"""Time zones as people write them, and the instant that a wall-clock time stands for in one."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from jamwatch.errors import InputError

ZONE_EXAMPLES = "such as Europe/Berlin or UTC+2"
_MAX_OFFSET = timedelta(hours=14)
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-]?)\s*(\d\d?)(?::?([0-5]\d)(?::00)?|([.,]\d\d?))?\s*h?(?:\s*\(.*)?", re.I)
# Those that stand for one offset wherever they are used. IST, CST and BST each stand for several.
ABBREVIATIONS = {
    abbreviation: place
    for place, abbreviations in {
        "Europe/Lisbon": "WET WEST",
        "Europe/Berlin": "CET CEST",
        "Europe/Athens": "EET EEST",
        "America/New_York": "EST EDT",
        "America/Chicago": "CDT",
        "America/Denver": "MST MDT",
        "America/Los_Angeles": "PST PDT",
        "Asia/Tokyo": "JST",
        "Asia/Seoul": "KST",
        "Australia/Sydney": "AEST AEDT",
        "Pacific/Auckland": "NZST NZDT",
    }.items()
    for abbreviation in abbreviations.split()
}
REGIONS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada"


@dataclass(frozen=True)
class Zone:
    """With an `abbreviation`, such as CEST, only the times at which the clocks went by that name are in the zone."""

    name: str
    rules: tzinfo
    abbreviation: str | None = None

    def instant_s(self, wall_s: float) -> float:
        """`wall_s` is what the clocks showed, counted as if it were UTC."""
        wall = datetime.fromtimestamp(wall_s, UTC)
        first, second = (wall.replace(tzinfo=self.rules, fold=fold) for fold in (0, 1))
        if first.timestamp() > second.timestamp():
            raise InputError(f"does not exist in {self.name}, where the clocks went forward")
        instants_s = {each.timestamp() for each in (first, second) if self.abbreviation in (None, each.tzname())}
        if not instants_s:
            raise InputError(
                f"is given in {self.name}, but the clocks were on {first.tzname()}; "
                f"name the zone with --zone, {ZONE_EXAMPLES}"
            )
        if len(instants_s) > 1:
            raise InputError(f"came twice in {self.name}, where the clocks went back; add its offset, as in {first:%z}")
        return instants_s.pop()

    def is_in_force(self, wall_s: float) -> bool:
        wall = datetime.fromtimestamp(wall_s, UTC)
        return self.abbreviation in (None, *(wall.replace(tzinfo=self.rules, fold=fold).tzname() for fold in (0, 1)))

    def goes_by(self, abbreviation: str, wall_s: float) -> bool:
        """Whether its clocks have this name in that year's winter or summer."""
        year = datetime.fromtimestamp(wall_s, UTC).year
        return any(datetime(year, month, 15, tzinfo=self.rules).tzname() == abbreviation for month in (1, 7))

    def span(self, start_s: float, end_s: float) -> str:
        start, end = (datetime.fromtimestamp(time_s, self.rules) for time_s in (start_s, end_s))
        name = self.name if self.abbreviation is None else end.tzname()
        return f"{start:%Y-%m-%d %H:%M:%S} to {end:{'%Y-%m-%d ' * (end.date() != start.date())}%H:%M:%S} {name}"


UTC_ZONE = Zone("UTC", UTC)


@lru_cache(maxsize=256)
def zone_named(text: str) -> Zone | None:
    """UTC+2 is two hours east, as on a wall clock and unlike in POSIX."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-").strip()
    text = text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text
    if text.upper() in ("UTC", "GMT", "Z", "ZULU"):
        return UTC_ZONE
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes, fraction = match.groups("0")
        offset = timedelta(hours=int(hours) + float(fraction.replace(",", ".")), minutes=int(minutes))
        if offset > _MAX_OFFSET or offset % timedelta(minutes=15):
            return None
        rules = timezone(-offset if sign == "-" else offset)
        return Zone(str(rules), rules)
    if place := ABBREVIATIONS.get(text.upper()):
        return Zone(text.upper(), ZoneInfo(place), text.upper())
    place = _places().get(text.casefold().removesuffix(" time").replace(" ", "_"))
    return Zone(place, ZoneInfo(place)) if place else None


def chosen_zone(text: str) -> Zone:
    if zone := zone_named(text):
        return zone
    raise InputError(f"{text[:60]!r} is not a time zone; give --zone one {ZONE_EXAMPLES}")


@cache
def _places() -> dict[str, str]:
    """By their full names, and by their cities alone. The last part of US/Eastern or Chile/Continental is no city."""
    names = sorted(name for name in available_timezones() if "/" in name)
    cities = [name for name in names if re.match(REGIONS, name) and not name.startswith(("Etc", "US", "Canada"))]
    return {name.rpartition("/")[2].casefold(): name for name in cities} | {name.casefold(): name for name in names}
