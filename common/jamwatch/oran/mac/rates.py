"""From one node's MAC records to channels. Rates are the growth of a UE's counters since its record before.

>>> from jamwatch.oran.mac.wire import RECORD
>>> rates, records = Rates(), np.zeros(1, RECORD)
>>> records["rnti"] = 0x4601
>>> _ = rates.rows(10.0, records)
>>> records["dl_bytes"], records["dl_round_1"], records["dl_mcs"], records["ul_mcs"] = 250_000, 80, 27, 9
>>> rnti, values = rates.rows(12.0, records)
>>> [values.item(0, CHANNEL_INDEX[name]) for name in ("dl_kbps", "dl_mcs", "ul_kbps", "ul_mcs")]
[1000.0, 27.0, 0.0, nan]
"""

from collections import OrderedDict
from itertools import pairwise
from math import isnan, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.oran.mac.wire import LAST_RNTI, LINKS, Records

_LINK_CHANNELS = ("mcs", "bler", "kbps", "prbs")
_ROW = ("ul_snr", "cqi", "phr", *(f"{link}_{name}" for link in LINKS for name in _LINK_CHANNELS))
CHANNELS = tuple(sorted(_ROW, key=CHANNEL_INDEX.__getitem__))
# Three of the longest periods that OAI allows. After that, an RNTI may well be another UE's.
LONGEST_GAP_S = 30.0
MAX_UES = 4096

_COLUMNS = np.array([CHANNEL_INDEX[name] for name in _ROW])
_BLER_COLUMNS = [CHANNEL_INDEX[f"{link}_bler"] for link in LINKS]
_LINK_FIELDS = ("mcs", "bler", "bytes", "prbs", "errors", "round_1", "round_2", "round_3", "round_4")
_FIELDS = ["rnti", "pusch_snr_db", "cqi", "phr_db", *(f"{link}_{name}" for link in LINKS for name in _LINK_FIELDS)]
_AT_ONCE_S = 2.5
_WRAP = 1 << 32
# No carrier has more than 275 PRBs in each of 8,000 slots a second. A counter that seems to grow faster went back.
_MOST_PER_GAP = 275 * 8000 * LONGEST_GAP_S
_UNKNOWN = (nan,) * (len(LINKS) * len(_LINK_CHANNELS))

_Link = tuple[float, ...]  # the values of _LINK_FIELDS
_MCS, _BLER, _BYTES, _PRBS, _ERRORS, _ROUNDS = 0, 1, 2, 3, 4, slice(5, None)


class _Ue(NamedTuple):
    """`measured` has the SNR, the CQI and the headroom, each NaN if the gNB has yet to measure it.

    `has_failed` says that the gNB gave up on a block in the last period in which it sent any. If nothing has been sent
    since, not even the grants that an idle uplink gets, `cut_off_s` is when that was.
    """

    stamp_s: float
    measured: tuple[float, ...]
    dl: _Link
    ul: _Link
    has_failed: bool = False
    cut_off_s: float = nan


_NEW_UE = _Ue(nan, (nan, nan, nan), (), ())


class Rates:
    """A UE's first record gives no rates, and neither does the first after its counters began again."""

    def __init__(self) -> None:
        self._ues: OrderedDict[int, _Ue] = OrderedDict()  # by RNTI, the longest unheard first

    def rows(self, stamp_s: float, records: Records) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The RNTIs of one message, and a row of every channel for each. PRBs are per second."""
        rows: dict[int, tuple[float, ...]] = {}
        for record in records[_FIELDS].tolist():
            # OAI counts its UEs before it lists them, so one that leaves in between becomes a record of zeros.
            if 0 < record[0] <= LAST_RNTI and record[0] not in rows:
                rows[record[0]] = self._row(record[0], _Ue(stamp_s, record[1:4], record[4:13], record[13:]))
        values = np.full((len(rows), CHANNEL_COUNT), nan)
        if rows:
            values[:, _COLUMNS] = list(rows.values())
            values[np.isinf(values)] = nan
            self._mark_broken_links(list(rows), values)
        self._forget_departed(stamp_s)
        return np.fromiter(rows, np.int64, len(rows)), values

    def _row(self, rnti: int, now: _Ue) -> tuple[float, ...]:
        before = self._ues.pop(rnti, _NEW_UE)
        elapsed_s, links = now.stamp_s - before.stamp_s, _UNKNOWN
        if not (abs(elapsed_s) <= LONGEST_GAP_S and _continues(now.dl, before.dl) and _continues(now.ul, before.ul)):
            before = _NEW_UE
        elif elapsed_s > 0:
            links = _link_channels(now.dl, before.dl, elapsed_s) + _link_channels(now.ul, before.ul, elapsed_s)
        measured = now.measured
        if 0 in measured:
            # Each is 0 until it is first measured, which for the CQI is never with one antenna port. Later, 0 is real.
            pairs = zip(measured, before.measured, strict=True)
            measured = tuple(nan if value == 0 and isnan(earlier) else value for value, earlier in pairs)
        self._ues[rnti] = _Ue(now.stamp_s, measured, now.dl, now.ul, *_failure(now, before))
        return measured + links

    def _mark_broken_links(self, rntis: list[int], values: NDArray[np.float64]) -> None:
        """OAI stops scheduling a broken link and freezes its values, so it would read as idle: say that it fails.

        A phone that is switched off looks the same, so it takes two at once.
        """
        cut_off = sorted((at_s, row) for row, rnti in enumerate(rntis) if not isnan(at_s := self._ues[rnti].cut_off_s))
        pairs = (pair for pair in pairwise(cut_off) if pair[1][0] - pair[0][0] <= _AT_ONCE_S)
        if broken := [row for pair in pairs for _, row in pair]:
            values[broken] = nan
            values[np.ix_(broken, _BLER_COLUMNS)] = 1.0

    def _forget_departed(self, now_s: float) -> None:
        ues = self._ues
        while ues and (len(ues) > MAX_UES or abs(now_s - next(iter(ues.values())).stamp_s) > LONGEST_GAP_S):
            ues.popitem(last=False)


def _failure(now: _Ue, before: _Ue) -> tuple[bool, float]:
    """The UE's `has_failed` and `cut_off_s`."""
    if before is _NEW_UE:
        return False, nan
    if now.dl[_ROUNDS] == before.dl[_ROUNDS] and now.ul[_ROUNDS] == before.ul[_ROUNDS]:
        return before.has_failed, before.stamp_s if before.has_failed and isnan(before.cut_off_s) else before.cut_off_s
    return now.dl[_ERRORS] != before.dl[_ERRORS] or now.ul[_ERRORS] != before.ul[_ERRORS], nan


def _continues(now: _Link, before: _Link) -> bool:
    """Whether both are of one connection. The bytes have 64 bits and never wrap; the PRBs can within hours."""
    return now[_BYTES] >= before[_BYTES] and (now[_PRBS] - before[_PRBS]) % _WRAP <= _MOST_PER_GAP


def _link_channels(now: _Link, before: _Link, elapsed_s: float) -> tuple[float, ...]:
    """With nothing sent, OAI goes on giving a BLER, and an MCS that decays."""
    mcs, bler = (nan, nan) if now[_ROUNDS] == before[_ROUNDS] else (now[_MCS], now[_BLER])
    kbits, prbs = (now[_BYTES] - before[_BYTES]) * 8 / 1000, (now[_PRBS] - before[_PRBS]) % _WRAP
    return mcs, bler, kbits / elapsed_s, prbs / elapsed_s
