"""Schedules as text and as workbooks."""

import csv
import io
import re
from contextlib import suppress
from datetime import UTC, datetime, time

import openpyxl

from jamwatch.logs.options import ReadOptions
from jamwatch.logs.schedule.reader import read_schedule

# 2025-06-15, from 15:11:00 to 15:12:00 UTC.
JAM_S = (1_750_000_260.0, 1_750_000_320.0)


def schedule_of(folder, content, zone=None, **options):
    (path := folder / "schedule").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_schedule(path, ReadOptions(name="it", **options), zone)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def workbook(text):
    """The bytes of a sheet into which this CSV was typed: what looks like a number, a date or a time becomes one."""
    book = openpyxl.Workbook()
    for fields in csv.reader(text.splitlines(), delimiter=max(",;", key=text.count)):
        book.active.append([_typed(field) for field in fields])
    return saved(book)


def _typed(field):
    if re.fullmatch(r"\d+(\.\d+)?", field):
        return float(field)
    if re.fullmatch(r"\d\d:\d\d(:\d\d)?", field):
        with suppress(ValueError):
            return time.fromisoformat(field)
    for spelling in ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y"):
        with suppress(ValueError):
            return datetime.strptime(field, spelling).replace(tzinfo=UTC).replace(tzinfo=None)
    return field or None
