"""Encodes arrays as indications, in the manner of a chosen stack."""

import struct
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.oran.e2ap import IndicationIds, encode_indication, with_length
from jamwatch.oran.kpm import fields
from jamwatch.oran.kpm.conditions import Condition, put_conditions
from jamwatch.oran.kpm.kernels import reports
from jamwatch.oran.kpm.kernels.header import NTP_TO_UNIX_S, WORD
from jamwatch.oran.kpm.kernels.per import Cursor, put
from jamwatch.oran.kpm.kernels.ue_id import put_ue
from jamwatch.oran.kpm.kernels.workspace import MAX_SUBSCRIBED_NAMES

Stamp = Literal["microseconds", "seconds", "ntp"]
_LONGEST_SENDER_NAME = 400
_MOST_ENVELOPE_BYTES = 64
# Each of the four nested lengths takes another byte for each fragment.
_BYTES_PER_FRAGMENT_MARK = 4096


def encode_header(time_s: float, stamp: Stamp, sender_name: str | None = None) -> bytes:
    """The stamp is OAI's for KPM 3.00 ("microseconds") or 2.03 ("seconds"), or srsRAN's ("ntp")."""
    if not (-NTP_TO_UNIX_S if stamp == "ntp" else 0) <= time_s < WORD:
        raise InputError(f"a KPM time stamp is between 1970 and 2106, and {time_s} s is not")
    if stamp == "microseconds":
        high, low = divmod(round(time_s * 1e6), WORD)
        written = struct.pack(">II", low, high)
    elif stamp == "seconds":
        written = struct.pack("<I", int(time_s))
    else:
        written = struct.pack(">II", (int(time_s // 1) + NTP_TO_UNIX_S) % WORD, int(time_s % 1 * WORD) % WORD)
    if sender_name is None:
        return b"\0" + written
    name = fields.ascii_text(sender_name, _LONGEST_SENDER_NAME)
    return b"\x08" + written + struct.pack(">xH", len(name)) + name


class IndicationEncoder:
    """Writes the reports of one subscription.

    `integers` are the names sent as integers. In those NaN goes as "no value", and what is no unsigned 32-bit
    number as a REAL. Format 1 takes one row and leaves out its UE. Format 2 repeats the action's `conditions`.
    """

    def __init__(
        self,
        names: Sequence[str],
        *,
        integers: Collection[str] = (),
        real_bits: Literal[32, 64] = 64,
        missing: Literal["nan", "no_value"] = "nan",
        stamp: Stamp = "microseconds",
        sender_name: str | None = None,
        granularity_ms: int | None = None,
        ran_ue_id: bool = True,
        with_names: bool = True,
        message_format: int = 3,
        conditions: Sequence[Condition] = (),
        max_bytes: int = 8000,
    ) -> None:
        if not 1 <= len(names) <= MAX_SUBSCRIBED_NAMES:
            raise InputError(f"a report has 1 to {MAX_SUBSCRIBED_NAMES} measurements, not {len(names)}")
        if message_format not in (1, 2, 3) or (message_format == 2 and not conditions):
            raise InputError("a KPM message has format 1, 3, or 2 with conditions")
        self._names, self._conditions, self._format = tuple(names), tuple(conditions), message_format
        self._stamp, self._sender_name = stamp, sender_name
        self._granularity_ms, self._ran_ue_id, self._max_bytes = granularity_ms, ran_ue_id, max_bytes
        self._is_single = np.array([real_bits == 32 and name not in integers for name in names])
        self._has_singles = real_bits == 32
        no_value = reports.NAN_AS_NO_VALUE * (missing == "no_value")
        self._manners = np.array([reports.AS_INTEGER * (name in integers) | no_value for name in names], np.int64)
        self._with_names = with_names
        self._presence = with_names << 1 | (granularity_ms is not None)
        with fields.writing("name list") as at:
            self._put_tail(at)
        self._tail = np.array(at.data, np.uint8)
        self._cursor = np.zeros(1, reports.REPORT_CURSOR)

    def encode(
        self,
        ids: IndicationIds,
        time_s: float,
        ue: NDArray[np.int64],
        values: NDArray[np.float64],
        sequence: int | None = None,
    ) -> list[bytes]:
        """E2AP PDUs within `max_bytes`, unless one UE alone is past that. `sequence` numbers the first."""
        if values.shape != (len(ue), len(self._names)):
            raise ValueError("values need a row for each UE and a column for each name")
        if self._has_singles:
            with np.errstate(over="ignore"):
                values = np.where(self._is_single, values.astype(np.float32), values)
        header = encode_header(time_s, self._stamp, self._sender_name)
        room = self._max_bytes - _MOST_ENVELOPE_BYTES - len(header) - self._max_bytes // _BYTES_PER_FRAGMENT_MARK
        if self._format == 3 and self._with_names:
            messages = self._format_3(ue, values, room)
        else:
            messages = self._bit_by_bit(ue, values, room)
        return [
            encode_indication(ids, header, message, None if sequence is None else sequence + index)
            for index, message in enumerate(messages)
        ]

    def _format_3(self, ue: NDArray[np.int64], values: NDArray[np.float64], room: int) -> Iterator[bytes]:
        most_bytes = reports.MOST_OTHER_BYTES + reports.MOST_VALUE_BYTES * len(self._names) + len(self._tail)
        out, row_ends = np.empty(len(ue) * most_bytes, np.uint8), np.empty(len(ue), np.int64)
        ue, values = np.require(ue, np.int64, ["C", "W"]), np.require(values, np.float64, ["C", "W"])
        written = reports.encode_reports(
            self._cursor, ue, values, self._manners, self._ran_ue_id, self._presence, self._tail, out, row_ends
        )
        if written < len(ue):
            raise InputError(f"UE key {ue[written]} is not a gNB id of 40 bits, or a DU or CU-UP id of 32")
        ends = row_ends.tolist()
        row = start = 0
        while row < len(ends):
            stop = max(bisect_right(ends, start + room, row, min(len(ends), row + 65535)), row + 1)
            yield _as_format_3(struct.pack(">xH", stop - row - 1) + out[start : ends[stop - 1]].tobytes())
            row, start = stop, ends[stop - 1]

    def _bit_by_bit(self, ue: NDArray[np.int64], values: NDArray[np.float64], room: int) -> Iterator[bytes]:
        """The rare layouts, whose reports do not start on a byte. Too long a message is halved."""
        if len(ue) == 0:
            return
        if self._format == 1 and len(ue) > 1:
            raise InputError("a KPM message of format 1 holds one UE")
        # No report is under a byte, and the bound keeps a trial message within the cursor.
        if len(ue) == 1 or len(ue) * len(self._names) <= min(room, 2048):
            with fields.writing("message") as at:
                self._put_message(at, ue.tolist(), values)
            if len(ue) == 1 or len(at.data) <= room:
                yield _as_format_3(bytes(at.data)) if self._format == 3 else bytes(at.data)
                return
        half = len(ue) // 2
        yield from self._bit_by_bit(ue[:half], values[:half], room)
        yield from self._bit_by_bit(ue[half:], values[half:], room)

    def _put_message(self, at: Cursor, ues: list[int], values: NDArray[np.float64]) -> None:
        if self._format == 2:
            self._put_format_2(at, ues, values)
            return
        put(at, 0, 3 if self._format == 1 else 1)
        if self._format == 3:
            fields.put_count(at, len(ues))
        for ue, row in zip(ues, values, strict=True):
            if self._format == 3:
                put(at, 0, 1)
                put_ue(at, ue, self._ran_ue_id)
            put(at, self._presence, 3)
            _put_record(at, row, self._manners)
            self._put_tail(at)

    def _put_format_2(self, at: Cursor, ues: list[int], values: NDArray[np.float64]) -> None:
        put(at, 0b00100 | (self._granularity_ms is not None), 5)
        _put_record(at, values.T.ravel(), self._manners.repeat(len(ues)))
        fields.put_count(at, len(self._names))
        for name in self._names:
            put(at, 0b01, 2)
            fields.put_measurement(at, name)
            put_conditions(at, self._conditions)
            fields.put_count(at, len(ues))
            for ue in ues:
                put(at, 0, 1)
                put_ue(at, ue, self._ran_ue_id)
        if self._granularity_ms is not None:
            fields.put_period_ms(at, self._granularity_ms)

    def _put_tail(self, at: Cursor) -> None:
        if self._with_names:
            fields.put_names(at, self._names)
        if self._granularity_ms is not None:
            fields.put_period_ms(at, self._granularity_ms)


def _put_record(at: Cursor, values: NDArray[np.float64], manners: NDArray[np.int64]) -> None:
    reports.put_data_start(at, len(values))
    for value, manner in zip(values.tolist(), manners.tolist(), strict=True):
        reports.put_value(at, value, manner)


def _as_format_3(content: bytes) -> bytes:
    return b"\x40\x00" + with_length(content)
