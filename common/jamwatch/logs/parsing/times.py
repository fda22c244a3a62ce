"""Times as Unix numbers in any unit, or as dates in any common spelling. A date with no zone is in UTC."""

import re
import warnings
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.feeds.reports import LAST_TIME_S
from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.options import DateOrder
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import PER_SECOND, unit_of
from jamwatch.logs.parsing.words import distinct, first_row_of

_LOOKS_LIKE_A_DATE = re.compile(r"\d:\d|\d[-/]\d|\d\.\d+\.\d\d\d\d$|[A-Za-z]{3}|\dT\d")
_MAY_BE_GROUPED = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_CLOCK_ONLY = re.compile(r"\d\d?:\d\d(:\d\d)?([.,]\d+)?( ?[AaPp][Mm])?")
_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)\b,?(?P<clock>.*)$"
_HAS_YEAR = r"^\d{8}T|(^|\D)(19|2\d)\d\d(\D|$)|\d-[A-Za-z]{3}-\d\d"
# An abbreviation such as IST stands for several zones.
_ZONE_ABBREVIATION = r"\d\s*(?:[AP]M\s+)?(?!UTC|GMT)[A-Z]{2,4}T\b"
# Fastest first. None is the spelling of the first date, and "mixed" works out each date's own.
_SPELLINGS = ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M:%S.%f %p", None, "mixed")
_DATES_AT_ONCE = 10_000


def read_times(table: Table, name: str, date_order: DateOrder | None) -> NDArray[np.float64]:
    """Unix seconds, rounded to the microsecond."""
    if not len(table):
        return np.zeros(0)
    reader = TimeReader(name, date_order, Findings())
    seconds = reader.read(table)
    reader.finish()
    return seconds


class TimeReader:
    """Reads a column of times from a table's pieces in turn. The first value tells whether they are dates."""

    def __init__(self, name: str, date_order: DateOrder | None, findings: Findings) -> None:
        self._name, self._date_order, self._findings = name, date_order, findings
        self._first: str | None = None
        self._day_number_fault: InputError | None = None
        self._least, self._most, self._has_fine_fractions = np.inf, -np.inf, False

    def read(self, table: Table) -> NDArray[np.float64]:
        name, column = self._name, table.columns[self._name]
        if column.null_count:
            raise table.fault(name, int(np.argmax(to_numbers(column.is_null()))), "is not a time")
        if pa.types.is_timestamp(column.type):
            seconds = _seconds(column)
        elif _LOOKS_LIKE_A_DATE.search(self._first_value(table).strip()):
            seconds = _read_dates(table, name, self._dates(table), self._order_of_dates)
        else:
            seconds = self._from_numbers(table)
        unusable = ~((seconds >= 0) & (seconds < LAST_TIME_S))
        if unusable.any():
            raise table.fault(name, int(np.argmax(unusable)), "is not a Unix time, or a date from 1970 to 2199")
        return np.round(seconds * 1e6) / 1e6

    def finish(self) -> None:
        # A spreadsheet counts days from 1900: these are a few weeks at most, in this century.
        few_days = 36526 <= self._least <= self._most < min(self._least + 31, 73051)
        if self._day_number_fault and few_days and self._has_fine_fractions:
            raise self._day_number_fault

    def _first_value(self, table: Table) -> str:
        if self._first is None:
            self._first = str(table.columns[self._name].slice(0, 1).cast(pa.string()).to_pylist()[0])
        return self._first

    def _dates(self, table: Table) -> pa.ChunkedArray:
        column = table.columns[self._name].cast(pa.string())
        if "date" in table.columns and _CLOCK_ONLY.fullmatch(self._first_value(table).strip()):
            return pc.binary_join_element_wise(table.columns["date"].cast(pa.string()), column, " ")
        return column

    def _order_of_dates(self, parts: pa.StructArray) -> DateOrder | None:
        findings = self._findings
        if order := self._date_order or _evident_order(parts, findings):
            return findings.rely_on("date order", order)
        findings.look_ahead("date order", lambda table: _evident_order(_spelt_dates(self._dates(table))[2], findings))
        return None

    def _from_numbers(self, table: Table) -> NDArray[np.float64]:
        """A unit in the title counts, unless the numbers are plainly Unix seconds. Else their size tells the unit."""
        name, findings = self._name, self._findings
        # Whether a time of 1.000 is a thousand shows in the channels' decimal marks.
        is_doubtful = _MAY_BE_GROUPED.fullmatch(self._first_value(table))
        channels = [each for each in table.columns if each in CHANNEL_INDEX] if is_doubtful else []
        numbers = NumberReader(table, [name, *channels], findings).read(name)
        stated = PER_SECOND.get(unit_of(table.titles[name]))
        are_unix_seconds = ((numbers >= 1e9) & (numbers < 2e9)).all()
        if stated and stated > 1 and findings.rely_on_ever("has times that are no Unix seconds", not are_unix_seconds):
            return numbers / stated
        if not stated:
            cause = "looks like a spreadsheet's day number; save it as a date, or add (s) to the title"
            self._day_number_fault = self._day_number_fault or table.fault(name, 0, cause)
            self._least, self._most = min(self._least, numbers.min()), max(self._most, numbers.max())
            self._has_fine_fractions |= self._most < 73051 and bool((numbers.round(3) != numbers).any())
        per_second: NDArray[np.float64] = np.select(
            [numbers >= 1e17, numbers >= 1e14, numbers >= 1e11], [1e9, 1e6, 1e3], 1
        )
        return numbers / per_second


def _seconds(timestamps: pa.ChunkedArray) -> NDArray[np.float64]:
    ticks = to_numbers(timestamps.cast(pa.int64()))
    whole, part = np.divmod(ticks, int(PER_SECOND[timestamps.type.unit]))
    seconds: NDArray[np.float64] = whole + part / PER_SECOND[timestamps.type.unit]
    return seconds


def read_dates(table: Table, name: str, column: pa.ChunkedArray, date_order: DateOrder | None) -> NDArray[np.float64]:
    """`column` is the text to read, and the table's own column `name` is what a refusal quotes."""
    return _read_dates(table, name, column, lambda parts: date_order or _evident_order(parts, Findings()))


def _read_dates(
    table: Table, name: str, column: pa.ChunkedArray, order_of: Callable[[pa.StructArray], DateOrder | None]
) -> NDArray[np.float64]:
    for zone in ("UTC", None):
        try:
            column.slice(0, 1).cast(pa.timestamp("ns", zone))  # A cast that fails still goes through every row.
            return _seconds(column.cast(pa.timestamp("ns", zone)))
        except pa.ArrowInvalid:
            continue

    codes, text, parts = _spelt_dates(column)
    if parts.null_count < len(parts):
        first, _, second, year, clock = parts.flatten()
        order = order_of(parts)
        if order is None:
            row = first_row_of(codes, pc.index(parts.is_valid(), True).as_py())
            raise table.fault(name, row, "could have the day or the month first; give --date-order dmy or mdy")
        day, month = (pc.utf8_lpad(part, 2, "0") for part in ((first, second) if order == "dmy" else (second, first)))
        year = pc.replace_substring_regex(year, r"^(\d\d)$", r"20\1")
        text = pc.coalesce(pc.binary_join_element_wise(year, "-", month, "-", day, clock, ""), text)
        text = pc.if_else(pc.greater(month, "12").fill_null(False), None, text)

    seconds = _parse_dates(text)[codes]
    if np.isnan(seconds).any():
        raise table.fault(name, int(np.argmax(np.isnan(seconds))), "is not a date like 2025-06-15 14:30:00+02:00")
    return seconds


def _spelt_dates(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array, pa.StructArray]:
    """Each row's index into the distinct dates, those dates, and the parts of the ones that end with their year."""
    codes, values = distinct(column)
    text = pc.replace_substring_regex(pa.array(values, pa.string()), r"(:\d\d),(\d)", r"\1.\2")
    return codes, text, pc.extract_regex(text, _YEAR_LAST)


def _parse_dates(text: pa.Array) -> NDArray[np.float64]:
    """NaN for the first text that is no date, and perhaps for those after it."""
    import pandas as pd

    # pandas would give today's date to a bare clock time, and take "UTC+2" the POSIX way, as two hours west.
    text = pc.if_else(pc.match_substring_regex(text, _HAS_YEAR), text, None)
    dates = pc.replace_substring_regex(text, r"\s*(UTC|GMT)([+-]\d)", r" \2").to_pandas()
    dates = dates.mask(dates.str.contains(_ZONE_ABBREVIATION, na=False))
    seconds = np.full(len(dates), np.nan)
    for start in range(0, len(dates), _DATES_AT_ONCE):
        rest = np.arange(start, min(start + _DATES_AT_ONCE, len(dates)))
        for spelling in _SPELLINGS:
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(dates.iloc[rest], format=spelling, utc=True, errors="coerce")
            seconds[rest] = (parsed.dt.as_unit("us") - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds()
            if not len(rest := rest[np.isnan(seconds[rest])]):
                break
        else:
            break
    return seconds


def evident_date_order(dates: list[str]) -> DateOrder | None:
    """For dates from several columns, of which one may show the order for all."""
    parts = pc.extract_regex(pa.array(dates, pa.string()), _YEAR_LAST)
    return _evident_order(parts, Findings())


def _evident_order(parts: pa.StructArray, findings: Findings) -> DateOrder | None:
    """Day first where some value shows it, or dots are used, or it makes no difference."""
    if parts.null_count == len(parts):
        return None
    first, mark, second = parts.flatten()[:3]
    first, second = first.cast(pa.int8()), second.cast(pa.int8())
    is_plain = pc.all(pc.or_(pc.equal(mark, "."), pc.equal(first, second))).as_py()
    has_doubt = findings.ever("has a date that could be either", not is_plain)
    if findings.ever("has a day first", pc.max(first).as_py() > 12):
        return "dmy"
    if findings.ever("has a day second", pc.max(second).as_py() > 12):
        return "mdy"
    return None if has_doubt else "dmy"
