"""Decodes batches of indications straight into arrays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.oran.kpm import fields
from jamwatch.oran.kpm.kernels.batch import ENVELOPE, decode_batch
from jamwatch.oran.kpm.kernels.measurement import LONGEST_NAME
from jamwatch.oran.kpm.kernels.refusals import MAX_BATCH_ROWS, Refusal, explain
from jamwatch.oran.kpm.kernels.workspace import (
    MAX_MAPPED_NAMES,
    MAX_SUBSCRIBED_NAMES,
    MAX_SUBSCRIPTIONS,
    UNMAPPED,
    WORKSPACE,
)
from jamwatch.oran.kpm.ue import ue_name

Buffer = bytes | bytearray | memoryview
_USUAL_ROW_BYTES = 100
_OTHER_LAYOUT_SIGNS = (Refusal.TRUNCATED, Refusal.OUT_OF_RANGE, Refusal.LEFT_OVER, Refusal.VALUE_COUNT)


class Reports(NamedTuple):
    """The rows of a batch, in the order of its messages, and what became of each message.

    `message` indexes the batch. Where a message has several rows for a UE, `age_s` is how long before the last
    each was measured. A refused message has no rows.
    """

    ue: NDArray[np.int64]
    values: NDArray[np.float64]
    message: NDArray[np.int32]
    age_s: NDArray[np.float64]
    envelopes: NDArray[np.void]
    refused: int

    @property
    def stamp_s(self) -> NDArray[np.float64]:
        """For each message, the header's Unix time, or NaN."""
        return self.envelopes["stamp_s"]

    @property
    def refusal(self) -> NDArray[np.uint8]:
        """For each message, a `Refusal`, or 0."""
        return self.envelopes["refusal"]

    @property
    def instance(self) -> NDArray[np.int32]:
        """For each message, the instance of its RIC request id, or -1."""
        return self.envelopes["instance"]

    @property
    def sequence(self) -> NDArray[np.int32]:
        """For each message, its sequence number, or -1."""
        return self.envelopes["sequence"]


class IndicationDecoder:
    """Puts each named value in its column. Of two names for one column, the earlier in `columns` wins.

    With `bare`, it reads KPM messages that have no E2AP envelope. One thread may use it at a time.
    """

    def __init__(self, columns: Mapping[str, int], column_count: int, *, bare: bool = False) -> None:
        if max(len(columns), column_count) > MAX_MAPPED_NAMES:
            raise InputError(f"at most {MAX_MAPPED_NAMES} measurement names and columns can be mapped")
        self._columns, self._column_count, self._bare = dict(columns), column_count, bare
        self._subscriptions: dict[tuple[tuple[str, ...], bool], int] = {((), False): 0}
        self._workspace = np.zeros(1, WORKSPACE)
        at = self._workspace[0]
        at["mapped_count"] = len(columns)
        for entry, (name, column) in enumerate(columns.items()):
            if not 0 <= column < column_count:
                raise InputError(f"{name} is mapped to column {column} of {column_count}")
            text, number = fields.ascii_text(name), fields.measurement_number(name)
            at["mapped_size"][entry] = len(text) if number is None else -number
            at["mapped_column"][entry] = column
            at["mapped_text"][entry * LONGEST_NAME :][: len(text)] = list(text)

    def subscription(self, names: Sequence[str], *, prefers_ntp: bool = False) -> int:
        """A number to give with each message of a subscription, whose names stand in where a report has none."""
        key = (tuple(names), prefers_ntp)
        if key in self._subscriptions:
            return self._subscriptions[key]
        index = len(self._subscriptions)
        if index == MAX_SUBSCRIPTIONS or len(names) > MAX_SUBSCRIBED_NAMES:
            raise InputError(f"past the limit of {MAX_SUBSCRIPTIONS:,} different lists of {MAX_SUBSCRIBED_NAMES} names")
        best = {column: names.index(name) for name, column in reversed(self._columns.items()) if name in names}
        at = self._workspace[0]
        slots = at["subscribed_column"][index * MAX_SUBSCRIBED_NAMES :][: len(names)]
        slots[:] = UNMAPPED
        slots[list(best.values())] = list(best)
        at["subscribed_count"][index], at["prefers_ntp"][index] = len(names), prefers_ntp
        self._subscriptions[key] = index
        return index

    def decode(self, pdus: Sequence[Buffer], subscriptions: NDArray[np.int32] | None = None) -> Reports:
        sizes = np.fromiter(map(len, pdus), np.int64, len(pdus))
        ends = np.add.accumulate(sizes)
        return self.decode_spans(b"".join(pdus), ends - sizes, ends, subscriptions)

    def decode_spans(
        self,
        buffer: Buffer,
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
        subscriptions: NDArray[np.int32] | None = None,
    ) -> Reports:
        """Decode `buffer[start:end]` for each start and end."""
        count = len(starts)
        if subscriptions is None:
            subscriptions = np.zeros(count, np.int32)
        if not count == len(ends) == len(subscriptions):
            raise ValueError("each message needs a start, an end and a subscription")
        # One set of array types means one compilation.
        source = (
            np.frombuffer(memoryview(buffer).toreadonly(), np.uint8),
            np.ascontiguousarray(starts, np.int64),
            np.ascontiguousarray(ends, np.int64),
            np.ascontiguousarray(subscriptions, np.int32),
        )
        envelopes = np.empty(count, ENVELOPE)
        capacity = min(count + len(source[0]) // _USUAL_ROW_BYTES, MAX_BATCH_ROWS)
        ue, values = np.empty(capacity, np.int64), np.empty((capacity, self._column_count))
        message, age_s = np.empty(capacity, np.int32), np.empty(capacity)
        done = rows = refused = 0
        while True:
            done, rows, newly_refused = decode_batch(
                self._workspace, *source, self._bare, envelopes, done, rows, ue, values, message, age_s
            )
            refused += newly_refused
            if done == count:
                return Reports(ue[:rows], values[:rows], message[:rows], age_s[:rows], envelopes, refused)
            capacity = min(2 * capacity + int(self._workspace[0]["row_count"]), MAX_BATCH_ROWS)
            ue, message, age_s = np.resize(ue, capacity), np.resize(message, capacity), np.resize(age_s, capacity)
            values = np.resize(values, (capacity, self._column_count))


def list_reports(pdu: bytes, *, bare: bool = False) -> list[tuple[str, dict[str, float]]]:
    """Each row's UE name, and its values under whatever names the message has.

    A name's second value, as with several labels, is "NAME[2]". Values that have no names are "[1]", "[2]" and so on.
    """
    decoder = IndicationDecoder({}, 0, bare=bare)
    at = decoder._workspace[0]
    at["by_position"] = True
    reports = decoder.decode([pdu])
    if reports.refused:
        refusal = reports.refusal[0]
        hint = " (KPM 2.03 and 3.00 are read, and ns-O-RAN's layout is not)" if refusal in _OTHER_LAYOUT_SIGNS else ""
        raise InputError(f"cannot decode the {'KPM message' if bare else 'indication'}: {explain(refusal)}{hint}")
    rows: list[dict[str, float]] = [{} for _ in reports.ue]
    data = at["data"][: len(pdu)].tobytes()
    # The bare name goes to the value that a column would get: the one without a label.
    order = np.argsort(at["value_narrowed"][: at["value_count"]], kind="stable")
    seen: Counter[tuple[int, str]] = Counter()
    for row, reference, value in zip(
        *(at[f][order].tolist() for f in ("value_row", "value_name", "value")), strict=True
    ):
        name = fields.name_at(data, reference)
        seen[row, name] += 1
        rows[row][name if name and seen[row, name] == 1 else f"{name}[{seen[row, name]}]"] = value
    return [(ue_name(ue), values) for ue, values in zip(reports.ue.tolist(), rows, strict=True)]
