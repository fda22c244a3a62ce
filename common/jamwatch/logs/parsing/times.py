"""Times as Unix numbers in any unit, or as dates in any common spelling. A date with no zone is in UTC."""

import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.feeds.reports import LAST_TIME_S
from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.options import DateOrder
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
    column = table.columns[name]
    if not len(column):
        return np.zeros(0)
    if column.null_count:
        raise table.fault(name, int(np.argmax(to_numbers(column.is_null()))), "is not a time")
    if pa.types.is_timestamp(column.type):
        seconds = _seconds(column)
    elif _LOOKS_LIKE_A_DATE.search(first := column.slice(0, 1).cast(pa.string()).to_pylist()[0].strip()):
        column = column.cast(pa.string())
        if "date" in table.columns and _CLOCK_ONLY.fullmatch(first):
            column = pc.binary_join_element_wise(table.columns["date"].cast(pa.string()), column, " ")
        seconds = read_dates(table, name, column, date_order)
    else:
        seconds = _from_numbers(table, name)
    unusable = ~((seconds >= 0) & (seconds < LAST_TIME_S))
    if unusable.any():
        raise table.fault(name, int(np.argmax(unusable)), "is not a Unix time, or a date from 1970 to 2199")
    return np.round(seconds * 1e6) / 1e6


def _seconds(timestamps: pa.ChunkedArray) -> NDArray[np.float64]:
    ticks = to_numbers(timestamps.cast(pa.int64()))
    whole, part = np.divmod(ticks, int(PER_SECOND[timestamps.type.unit]))
    seconds: NDArray[np.float64] = whole + part / PER_SECOND[timestamps.type.unit]
    return seconds


def _from_numbers(table: Table, name: str) -> NDArray[np.float64]:
    """A unit in the title counts, unless the numbers are plainly Unix seconds. Else their size tells the unit."""
    # Whether a time of 1.000 is a thousand shows in the channels' decimal marks.
    is_doubtful = _MAY_BE_GROUPED.fullmatch(table.columns[name].slice(0, 1).cast(pa.string()).to_pylist()[0])
    channels = [each for each in table.columns if each in CHANNEL_INDEX] if is_doubtful else []
    numbers = NumberReader(table, [name, *channels]).read(name)
    stated = PER_SECOND.get(unit_of(table.titles[name]))
    if stated and stated > 1 and not ((numbers >= 1e9) & (numbers < 2e9)).all():
        return numbers / stated
    # A spreadsheet counts days from 1900: these are a few weeks at most, in this century.
    few_days = 36526 <= numbers.min() <= numbers.max() < min(numbers.min() + 31, 73051)
    if few_days and not stated and (numbers.round(3) != numbers).any():
        raise table.fault(name, 0, "looks like a spreadsheet's day number; save it as a date, or add (s) to the title")
    per_second: NDArray[np.float64] = np.select([numbers >= 1e17, numbers >= 1e14, numbers >= 1e11], [1e9, 1e6, 1e3], 1)
    return numbers / per_second


def read_dates(table: Table, name: str, column: pa.ChunkedArray, date_order: DateOrder | None) -> NDArray[np.float64]:
    """`column` is the text to read, and the table's own column `name` is what a refusal quotes."""
    for zone in ("UTC", None):
        try:
            column.slice(0, 1).cast(pa.timestamp("ns", zone))  # A cast that fails still goes through every row.
            return _seconds(column.cast(pa.timestamp("ns", zone)))
        except pa.ArrowInvalid:
            continue

    codes, values = distinct(column)
    text = pc.replace_substring_regex(pa.array(values, pa.string()), r"(:\d\d),(\d)", r"\1.\2")
    parts = pc.extract_regex(text, _YEAR_LAST)
    if parts.null_count < len(parts):
        first, mark, second, year, clock = parts.flatten()
        order = date_order or _evident_order(first, mark, second)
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
    return _evident_order(*parts.flatten()[:3]) if parts.null_count < len(parts) else None


def _evident_order(first: pa.Array, mark: pa.Array, second: pa.Array) -> DateOrder | None:
    """Day first where some value shows it, or dots are used, or it makes no difference."""
    first, second = first.cast(pa.int8()), second.cast(pa.int8())
    if pc.max(first).as_py() > 12:
        return "dmy"
    if pc.max(second).as_py() > 12:
        return "mdy"
    return "dmy" if pc.all(pc.or_(pc.equal(mark, "."), pc.equal(first, second))).as_py() else None
