"""What the parsers of console text share: whole lines from arbitrary pieces, and the time stamps before them."""

import re
from abc import abstractmethod
from contextlib import suppress
from datetime import UTC, datetime
from math import nan

from jamwatch.feeds.reports import LAST_TIME_S, Faults, Parser

MAX_LINE_BYTES = 10_000
# Colours, a terminal's line ends, and a byte-order mark.
_UNPRINTED = re.compile("\x1b\\[[0-9;]*[A-Za-z]|\r|\xef\xbb\xbf")
_NO_BREAK_SPACE = "\xc2\xa0"
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?")
_SECONDS = re.compile(r"\[? *(\d{10}(\.\d+)?|\d{1,9}\.\d{6})(?![\d.])")


class LineParser(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._line_number = 0
        self._unfinished = b""

    @abstractmethod
    def _read(self, line: str) -> None: ...

    def feed(self, piece: bytes, arrival_s: float = nan) -> None:
        self._arrival_s = arrival_s
        # Rotating a log in place leaves zeros at its start.
        *lines, rest = (self._unfinished + piece.replace(b"\0", b"")).split(b"\n")
        # One byte over the limit is enough to drop the line when it ends.
        self._unfinished = rest[: MAX_LINE_BYTES + 1]
        for line in lines:
            self._line_number += 1
            if len(line) > MAX_LINE_BYTES:
                self._fault(f"is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                continue
            # Only ASCII matters, and Latin-1 decodes any bytes.
            text = line.decode("latin-1")
            if not (text.isascii() and text.isprintable()):
                text = _UNPRINTED.sub("", text).replace(_NO_BREAK_SPACE, " ")
            self._read(text)

    def _read_last_line(self) -> None:
        """A line with no line end may be cut short, so it is no fault if it cannot be read."""
        if self._unfinished:
            faults, self.faults = self.faults, Faults()
            self.feed(b"\n", self._arrival_s)
            self.faults = faults

    def _fault(self, cause: str) -> None:
        self.faults.add(f"line {self._line_number} {cause}")


def date_s(date: str) -> float:
    """An ISO 8601 date as Unix seconds. With no zone, it is in UTC."""
    moment = datetime.fromisoformat(date)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def stamp_s(prefix: str) -> float:
    """The time that OAI's log options, `docker logs -t` or `ts` put before a line, or NaN."""
    time_s = nan
    if date := _DATE.search(prefix):
        with suppress(ValueError):
            time_s = date_s(date[0])
    elif seconds := _SECONDS.match(prefix):
        time_s = float(seconds[1])
    return time_s if 0 <= time_s < LAST_TIME_S else nan
