"""The start and end of each row of a schedule, from whichever columns hold their dates, clock times and zones."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.feeds.reports import LAST_TIME_S
from jamwatch.logs.options import DateOrder
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.times import evident_date_order, read_dates, read_times
from jamwatch.logs.parsing.units import PER_SECOND, unit_of
from jamwatch.logs.schedule.spellings import DAY_S, ClockReader, Moment, duration_s, split_moment, unit_in
from jamwatch.logs.schedule.zone_mentions import is_surely_a_zone, zone_in_title
from jamwatch.logs.schedule.zones import UTC_ZONE, ZONE_EXAMPLES, Zone, zone_named

Result = TypeVar("Result")

_MAX_FIELD_CHARACTERS = 100
_NUMBER = re.compile(r"-?[\d.,'\s]+(e[+-]?\d+)?", re.I)
_DOTTED_DATE = re.compile(r"\d\d?\. ?\d\d?\. ?(\d\d|\d{4})\b(?![.,]\d)|\d{4}\.\d\d?\.\d\d?\b")
# With no column of dates, this is a date.
_DOTTED_CLOCK = re.compile(r"\d\d?\.\d\d\.\d\d")
_LOCAL_TIME = re.compile("local.*|MES?Z", re.I)
_WORDS = re.compile("[A-Za-z ()]*")
_LATEST_CLOCK = 240_000
# A longer night is more likely a slip: an end and a start that were swapped, or a PM left out.
_MAX_OVERNIGHT_S = 12 * 3600
_DATE_COLUMNS = {"start": ("start date", "date"), "end": ("end date", "start date", "date")}


class RowTimes:
    """A time's zone is the first that is named: in its field, the zone column, a title, by the user, or in a remark.

    The user's `chosen` zone also settles one that is not exact, such as "local" or IST.
    After `read`, `zones` has those that were used, and `lacks_zone` says whether any time needed `chosen`.
    """

    def __init__(self, table: Table, remarked: str, chosen: Zone | None, date_order: DateOrder | None) -> None:
        self._table, self._remarked, self._chosen = table, "" if chosen else remarked, chosen
        self._text: dict[str, list[str]] = {name: column.to_pylist() for name, column in table.columns.items()}
        dated: list[str] = [name for name in ("start", "end", "start date", "end date", "date") if name in self._text]
        self._moments = {name: self._each(name, partial(self._split, name)) for name in dated}
        moments = [moment for name in dated for moment in self._moments[name]]
        self._date_order = date_order or evident_date_order([moment.date for moment in moments])
        self._clocks = ClockReader(moment.clock for moment in moments)
        self._title_zones = {name: zone_in_title(table.titles[name]) for name in dated}
        self._names_zones = any(self._text.get("zone", ())) or any(
            moment.zone and zone_named(moment.zone) != UTC_ZONE for moment in moments
        )
        self.zones: dict[Zone, None] = {}
        self.lacks_zone = False

    def read(self) -> tuple[list[float], list[float]]:
        start_s, start_wall_s = self._edge("start", None)
        if "end" in self._text:
            name, end_s = "end", self._edge("end", start_wall_s)[0]
            self._require_durations_agree(start_s, end_s)
        else:
            name, lengths_s = "duration", self._durations_s()
            end_s = [round(start + length, 6) for start, length in zip(start_s, lengths_s, strict=True)]
        for row, (start, end) in enumerate(zip(start_s, end_s, strict=True)):
            if not start < end < LAST_TIME_S:
                raise self._table.fault(name, row, "ends after 2199" if end > start else "is not after the start")
        return start_s, end_s

    def _each(self, name: str, read: Callable[[int], Result]) -> list[Result]:
        results: list[Result] = []
        try:
            results.extend(map(read, range(len(self._table))))
        except InputError as error:
            raise self._table.fault(name, len(results), str(error)) from None
        return results

    def _field(self, name: str, row: int) -> str:
        if len(text := self._text[name][row]) > _MAX_FIELD_CHARACTERS:
            raise InputError("is too long for a time")
        return " ".join(text.split())

    def _split(self, name: str, row: int) -> Moment:
        moment = split_moment(self._field(name, row))
        has_date_column = any(each in self._text for each in _DATE_COLUMNS.get(name, ()))
        if has_date_column and not moment.clock and _DOTTED_CLOCK.fullmatch(moment.date):
            return Moment("", moment.date, moment.zone)
        return moment

    def _durations_s(self) -> list[float]:
        unit_s = unit_in(self._table.titles["duration"])
        if unit_s and all(map(_NUMBER.fullmatch, self._text["duration"])):
            return [unit_s * number for number in NumberReader(self._table, ["duration"]).read("duration").tolist()]
        return self._each("duration", self._duration_s)

    def _duration_s(self, row: int) -> float:
        return duration_s(self._field("duration", row), self._table.titles["duration"])

    def _edge(self, name: str, start_wall_s: list[float] | None) -> tuple[list[float], list[float] | None]:
        """The instants, and unless they were Unix times, what the clocks showed."""
        date_name = next((each for each in _DATE_COLUMNS[name] if each in self._text), None)
        if "" in self._text[name]:
            raise self._table.fault(name, self._text[name].index(""), "is not a time")
        if self._is_unix_time(name, has_date=bool(date_name or start_wall_s)):
            return read_times(self._table, name, None).tolist(), None
        own_days_s = self._days_s(name)
        column_days_s = self._days_s(date_name) if date_name and None in own_days_s else own_days_s

        def wall_s(row: int) -> float:
            clock = self._moments[name][row].clock
            clock_s = self._clocks.seconds(clock) if clock else 0.0
            if (day_s := own_days_s[row]) is not None:
                return day_s + clock_s
            if start_wall_s and not (date_name == "end date" and column_days_s[row] is not None):
                same_day_s = start_wall_s[row] // DAY_S * DAY_S + clock_s
                is_overnight = 0 < same_day_s + DAY_S - start_wall_s[row] < _MAX_OVERNIGHT_S
                return same_day_s + DAY_S * is_overnight
            if (day_s := column_days_s[row]) is None:
                raise InputError("has no date; write it before the time, or in a column named date")
            return day_s + clock_s

        walls_s = self._each(name, wall_s)
        return self._each(name, lambda row: self._instant_s(name, row, walls_s[row])), walls_s

    def _is_unix_time(self, name: str, has_date: bool) -> bool:
        """Or seconds from the start of a log with no dates. Beside a date, a small number is a time of day."""
        first = self._text[name][0]
        if not _NUMBER.fullmatch(first) or _DOTTED_DATE.match(first):
            return False
        whole = re.match(r"\d*", first)
        is_large = "e" in first.lower() or bool(whole and whole[0] and int(whole[0]) > _LATEST_CLOCK)
        return is_large or not has_date or unit_of(self._table.titles[name]) in PER_SECOND

    def _days_s(self, name: str) -> list[float | None]:
        """Midnight of each field's date, if it has one."""
        dates = [_tidy(moment.date) for moment in self._moments[name]]
        if not (first := next(filter(None, dates), None)):
            if name not in _DATE_COLUMNS and any(self._text[name]):
                row = next(row for row, text in enumerate(self._text[name]) if text)
                raise self._table.fault(name, row, "is not a date like 2025-06-15")
            return [None] * len(dates)
        filled = pa.chunked_array([[date or first for date in dates]], pa.string())
        days_s = read_dates(self._table, name, filled, self._date_order)
        if (unusable := ~((days_s >= 0) & (days_s < LAST_TIME_S) & (days_s % DAY_S == 0))).any():
            raise self._table.fault(name, int(np.argmax(unusable)), "is not a date from 1970 to 2199")
        return [day_s if date else None for date, day_s in zip(dates, days_s.tolist(), strict=True)]

    def _instant_s(self, name: str, row: int, wall_s: float) -> float:
        zone = self._zone(self._zone_text(name, row), wall_s)
        self.zones[zone] = None
        return round(zone.instant_s(wall_s), 6)

    def _zone_text(self, name: str, row: int) -> str:
        """A zone that is given for one end of a row holds for the other too, unless that has its own."""
        return (
            self._moments[name][row].zone
            or (self._field("zone", row) if "zone" in self._text else "")
            or self._title_zones[name]
            or next((moments[row].zone for moments in self._moments.values() if moments[row].zone), "")
            or next(filter(None, self._title_zones.values()), self._remarked)
        )

    def _zone(self, text: str, wall_s: float) -> Zone:
        zone, chosen = zone_named(text) if text else None, self._chosen
        # People write CET all year, so the user's choice settles an abbreviation that was not in force.
        if zone and (zone.is_in_force(wall_s) or not chosen):
            return zone
        self.lacks_zone = True
        is_vague = _LOCAL_TIME.fullmatch(text) or (_WORDS.fullmatch(text) and not is_surely_a_zone(text))
        if chosen and (is_vague or chosen.goes_by(text.upper(), wall_s)):
            return chosen
        if chosen:
            raise InputError(f"is in {text[:40]!r}, which is not what the clocks of {chosen.name} are called")
        if text or self._names_zones:
            cause = f"is in {text[:40]!r}, which names no one time zone" if text else "has no zone, unlike other rows"
            raise InputError(f"{cause}; name it with --zone, {ZONE_EXAMPLES}")
        return UTC_ZONE

    def _require_durations_agree(self, start_s: list[float], end_s: list[float]) -> None:
        """Beside an end, a duration is only a check, so one that cannot be read does no harm."""
        if "duration" not in self._text:
            return
        rounding_s = max(unit_in(self._table.titles["duration"]) or 0, 1.0)
        # Times that are given to the minute can be up to a minute from the duration.
        for row, (start, end) in enumerate(zip(start_s, end_s, strict=True)):
            try:
                stated_s = self._duration_s(row)
            except InputError:
                continue
            if end > start and abs(end - start - stated_s) > max(rounding_s, 59.0 * (start % 60 == end % 60 == 0)):
                raise self._table.fault("duration", row, f"is not the {end - start:g} s from the start to the end")


def require_no_column_of_pm(others: Table) -> None:
    """To leave it out would move the afternoon's rows by twelve hours."""
    for name, column in others.columns.items():
        halves = [text.casefold().replace(".", "") for text in column.to_pylist()]
        if "pm" in halves and set(halves) <= {"am", "pm", ""}:
            raise others.fault(name, halves.index("pm"), "must follow its time in the same field, as in 3:11 PM")


def _tidy(date: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(r"(?<=\d\.) (?=\d)|\.$", "", date))
