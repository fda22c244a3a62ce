"""One field of a schedule: a date with a clock time, or a length of time. A fault is an InputError with the cause."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jamwatch.errors import InputError

DAY_S = 86_400
_HALF_DAY = r"(?:\s*(?P<half>[ap])\.?m\b\.?)?(?:\s*(?:h|hrs?|uhr)\b)?"
_CLOCK_WITH_COLONS = re.compile(rf"(?<![\d:+])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?{_HALF_DAY}", re.I)
_DATE = r"\d{1,4}[-/.] ?(?:\d\d?|[a-z]{3,9})[-/.] ?\d{2,4}\.?|\d{4}[-/.]\d\d?[-/.]\d|(?:19|20)\d{6}(?=T|\s|$)"
_DATE_IN_WORDS = r"(?:\d\d?\.? [a-z]{3,9}|[a-z]{3,9} \d\d?),? \d{4}"
_WITHOUT_COLONS = re.compile(
    rf"(?:(?P<date>{_DATE}|{_DATE_IN_WORDS})(?:[T,\s]+|$))?"
    rf"(?P<clock>\d{{1,6}}(?:[.,h]\d+){{0,2}}{_HALF_DAY})?(?P<zone>\s*[a-z(].*|\s*\+\d.*|\s+-\d.*|-\d{{4}})?",
    re.I,
)
_DATE_AFTER_CLOCK = re.compile(rf"(?:^|\s)({_DATE}|{_DATE_IN_WORDS}|(?:19|20)\d\d$)", re.I)
_SEPARATED = re.compile(
    rf"(?P<h>\d\d?)(?:[:.,h](?P<m>\d\d?)(?:[:.](?P<s>\d\d(?:[.,]\d+)?))?)?{_HALF_DAY}",
    re.I,
)
_COMPACT = re.compile(rf"(?P<digits>\d{{1,6}})(?:\.0)?{_HALF_DAY}", re.I)

_UNIT_S = {
    spelling: unit_s
    for unit_s, spellings in {
        0.001: "ms msec millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
    }.items()
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d+(?:[.,]\d+)?)\s*([a-z]*)\s*")
_STOPWATCH = re.compile(r"(?:0 days )?(\d+):([0-5]\d(?:[.,]\d+)?)(?::([0-5]\d(?:[.,]\d+)?))?")


class Moment(NamedTuple):
    """The parts of a field, each as text, and empty if the field lacks it."""

    date: str
    clock: str
    zone: str


def split_moment(text: str) -> Moment:
    if not (clock := _CLOCK_WITH_COLONS.search(text)):
        if (plain := _WITHOUT_COLONS.fullmatch(text)) and (plain["date"] or plain["clock"]):
            return Moment(plain["date"] or "", plain["clock"] or "", (plain["zone"] or "").strip())
        return Moment(text, "", "")
    date, after = re.sub(r"(?<=\d)[T_]$|( at| -)?[,\s]*$", "", text[: clock.start()]), text[clock.end() :]
    if late := _DATE_AFTER_CLOCK.search(after):
        date, after = f"{date} {late[1]}".strip(), after.replace(late[0], "")
    return Moment(date, clock[0], after.strip(" ,"))


class ClockReader:
    """A spreadsheet takes 15.10 and 0005 for numbers and shows 15.1 and 5, so the other times tell what one means."""

    def __init__(self, clocks: Iterable[str]) -> None:
        distinct = set(clocks)
        dotted = [clock.replace(",", ".") for clock in distinct if re.fullmatch(r"\d\d?[.,]\d\d?", clock)]
        self._has_dots = bool(dotted)
        self._may_be_hours = all(clock.endswith((".0", ".25", ".5", ".75")) for clock in dotted)
        self._digits = max((len(clock) for clock in distinct if clock.isdecimal()), default=0)

    def seconds(self, clock: str) -> float:
        """Since midnight. 24:00 is the end of the day."""
        hours, minutes, seconds, half = self._parts(clock)
        if half and 1 <= hours <= 12:
            hours = hours % 12 + 12 * (half.lower() == "p")
        elif half and (hours > 12) != (half.lower() == "p"):
            raise InputError("mixes the 24-hour clock with AM or PM")
        if minutes > 59 or seconds >= 60 or (total_s := hours * 3600 + minutes * 60 + seconds) > DAY_S:
            raise InputError("is not a time of day, such as 15:11 or 15:11:30")
        return total_s

    def _parts(self, clock: str) -> tuple[int, int, float, str | None]:
        compact = _COMPACT.fullmatch(clock)
        if compact and (len(digits := compact["digits"]) > 2 or (self._digits > 2 and clock.isdecimal())):
            digits = digits.zfill(6 if max(self._digits, len(digits)) > 4 else 4)
            return int(digits[:2]), int(digits[2:4]), int(digits[4:] or 0), compact["half"]
        if not (match := _SEPARATED.fullmatch(clock)) or (clock.isdecimal() and not self._has_dots):
            raise InputError("is not a time of day, such as 15:11 or 15:11:30")
        if self._may_be_hours and re.fullmatch(r"\d\d?[.,]2?5", clock):
            raise InputError("could be hours and minutes, or hours with decimals; write it with a colon")
        minutes = (match["m"] or "").ljust(2, "0")
        return int(match["h"]), int(minutes), float((match["s"] or "0").replace(",", ".")), match["half"]


def unit_in(title: str) -> float | None:
    """In seconds: 'Duration (min)' and 'length_s' state one."""
    units = {_UNIT_S[word] for word in re.findall(r"[a-z]+", title.lower()) if word in _UNIT_S}
    return units.pop() if len(units) == 1 and ":" not in title else None


def duration_s(text: str, title: str) -> float:
    """As in 90 under a title with a unit, 1 min 30 s, PT1M30S or 0:01:30."""
    text = text.lower().removeprefix("pt")
    if watch := _STOPWATCH.fullmatch(text):
        parts = [float(part.replace(",", ".")) for part in watch.groups() if part]
        total = sum(part * 60**place for place, part in enumerate(reversed(parts)))
        if len(parts) == 3 or re.search(r"(m|min):s", title.lower()):
            return float(total)
        if re.search(r"h:m", title.lower()):
            return 60.0 * total
        raise InputError("could be minutes or hours; add (mm:ss) or (hh:mm) to the title")
    if not text or _AMOUNT.sub("", text):
        raise InputError("is not a duration, such as 90 s, 2 min or 0:01:30")
    amounts, total_s = _AMOUNT.findall(text), 0.0
    for number, unit in amounts:
        unit_s = _UNIT_S.get(unit) if unit or len(amounts) > 1 else unit_in(title)
        if unit_s is None:
            raise InputError("has no unit that is known; add (s), (min) or (h) to the title")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
            raise InputError("could have a decimal comma or a thousands separator; write it without")
        total_s += float(number.replace(",", ".")) * unit_s
    return total_s
