"""JSON objects from a message, or from a text that grows: one a line, one after another, or in one list."""

import json
import re
from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from jamwatch.feeds.reports import Faults

MAX_REPORT_BYTES = 16 * 2**20
MAX_NESTING = 32
# Receivers print greetings and prompts between reports. A quotation mark there is what is left of a damaged one.
_BETWEEN_REPORTS = re.compile(r'[^{"]*')
# After damage, the next report is an object that starts a line, follows another, or has a report's first key.
_NEXT_REPORT = re.compile(r'(?<=[\n}])\{|\{(?=\s{0,40}"(?:timestamp|cells|type)")')
_NEXT_REPORT_CHARACTERS = 64
# An error this near the end of the text may be a number, a word or an escape that the next piece completes.
_LONGEST_TOKEN = 12
_CUT_TOKEN = re.compile(r"[\w.+\\-]*\s*")
# Past this, an unfinished report is tried again only when it has doubled, so that the work stays linear.
_ALWAYS_TRIED_BYTES = 2**18
_MOST_KEPT_BYTES = 2**14
_DEPTH_STEPS = bytes.maketrans(b"{[}]", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"{[}]"))
_TOO_DEEP = f"is nested too deeply: the limit is {MAX_NESTING} levels"
_TOO_LONG = f"starts a report that is longer than the limit of {MAX_REPORT_BYTES:,} bytes"
_DECODER = json.JSONDecoder()


class JsonStream:
    """Yields each object with the number of its first line. What is not JSON is added to `faults`, and skipped.

    Unless it `resumes`, all that follows the first fault is skipped with it.
    """

    def __init__(self, faults: Faults, resumes: bool = True) -> None:
        self._faults, self._resumes = faults, resumes
        self._text, self._at, self._line = "", 0, 1
        self._is_damaged = False
        self._tried_bytes = 0

    def feed(self, piece: bytes) -> Iterator[tuple[int, Any]]:
        self._drop_what_is_read()
        # Only ASCII matters, and Latin-1 decodes any bytes.
        self._text += piece.decode("latin-1")
        waiting_bytes = len(self._text) - self._at
        if not _ALWAYS_TRIED_BYTES < waiting_bytes < min(2 * self._tried_bytes, MAX_REPORT_BYTES):
            yield from self._objects(has_ended=False)
            self._tried_bytes = len(self._text) - self._at

    def finish(self) -> Iterator[tuple[int, Any]]:
        yield from self._objects(has_ended=True)

    def is_inside_report(self) -> bool:
        return not self._is_damaged and self._at < len(self._text)

    def _objects(self, has_ended: bool) -> Iterator[tuple[int, Any]]:
        while self._find_report():
            if self._text[self._at] == '"':
                self._skip("is not valid JSON (a report's start is missing)")
                continue
            try:
                report, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._may_be_unfinished(error, has_ended):
                    self._skip(f"is not valid JSON ({error.msg})", error.pos)
                elif len(self._text) - self._at > MAX_REPORT_BYTES:
                    self._skip(_TOO_LONG)
                else:
                    return
            except RecursionError:
                self._skip(_TOO_DEEP)
            except ValueError:
                self._skip("has a number of thousands of digits")
            else:
                if end - self._at > MAX_REPORT_BYTES:
                    self._skip(_TOO_LONG)
                elif _nesting(self._text[self._at : end]) > MAX_NESTING:
                    self._faults.add(f"line {self._line} {_TOO_DEEP}")
                    self._advance(end)
                else:
                    line = self._line
                    self._advance(end)
                    yield line, report

    def _drop_what_is_read(self) -> None:
        """One character stays, since a report's start is told by what comes before it."""
        if self._at:
            self._text, self._at = self._text[self._at - 1 :], 1

    def _find_report(self) -> bool:
        if self._is_damaged and not self._resumes:
            return False
        if self._is_damaged:
            # Each error of the decoder counts the lines of all the text before it.
            if self._at > _MOST_KEPT_BYTES:
                self._drop_what_is_read()
            start = _NEXT_REPORT.search(self._text, self._at)
            self._advance(start.start() if start else max(self._at, len(self._text) - _NEXT_REPORT_CHARACTERS))
            self._is_damaged = start is None
        elif between := _BETWEEN_REPORTS.match(self._text, self._at):
            self._advance(between.end())
        return self.is_inside_report()

    def _may_be_unfinished(self, error: json.JSONDecodeError, has_ended: bool) -> bool:
        if error.msg.startswith("Unterminated string"):
            return True
        if has_ended:
            return bool(_CUT_TOKEN.fullmatch(self._text, error.pos))
        return len(self._text) - error.pos <= _LONGEST_TOKEN

    def _skip(self, cause: str, fault_at: int = 0) -> None:
        line = self._line + self._text.count("\n", self._at, fault_at)
        self._faults.add(f"line {line} {cause}")
        self._advance(self._at + 1)
        self._is_damaged = True

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to


def _nesting(text: str) -> int:
    """Brackets inside strings count too, which no real report minds."""
    return max(accumulate(array("b", text.encode("latin-1").translate(_DEPTH_STEPS, _NOT_BRACKETS))))
