"""Knows the same reports again, whatever their order or labels. A copy would leak into held-out scores."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log

# Digests without this prefix are an earlier release's, and depend on order and labels.
DIGEST_PREFIX = "reports:"
# Two runs that count time from zero can agree on a few coarse reports by chance.
_FEWEST_IN_COMMON = 10


def fingerprints(log: Log) -> NDArray[np.uint64]:
    """A hash of each report's time, cell, UE and measurements. Digests are stored, so a new channel changes none."""
    cell, ue = _hashes(log.cell_names)[log.cell], _hashes(log.ue_names)[log.ue]
    found = _mixed(_mixed(_mixed(_bits(log.time_s)) ^ cell) ^ ue)
    for channel, salt in enumerate(_hashes(list(CHANNEL_NAMES))):
        values = log.values[:, channel]
        if (is_given := ~np.isnan(values)).any():
            found += _mixed(_bits(values) ^ salt) * is_given
    return found


def digest_of(log: Log) -> str:
    return DIGEST_PREFIX + hashlib.sha256(np.sort(fingerprints(log)).data).hexdigest()


def labels_in_order_of(stored: Log, copy: Log) -> NDArray[np.int8]:
    """The copy's label for each row of the stored log."""
    label = np.empty_like(stored.label)
    label[np.lexsort((stored.label, fingerprints(stored)))] = copy.label[np.lexsort((copy.label, fingerprints(copy)))]
    return label


@dataclass(frozen=True)
class _CellReports:
    """In order of time, and then of fingerprint."""

    time_s: NDArray[np.float64]
    fingerprints: NDArray[np.uint64]
    is_labelled: NDArray[np.bool_]

    def during(self, other: "_CellReports") -> slice:
        return slice(self.time_s.searchsorted(other.time_s[0]), self.time_s.searchsorted(other.time_s[-1], "right"))


class _Index:
    """Which logs hold a fingerprint. Sorted runs are merged as they double, so adding and finding stay quick."""

    def __init__(self) -> None:
        self._runs: list[tuple[NDArray[np.uint64], NDArray[np.int32]]] = []

    def add(self, hashes: NDArray[np.uint64], holder: int) -> None:
        holders = np.full(len(hashes), holder, np.int32)
        while self._runs and len(self._runs[-1][0]) <= 2 * len(hashes):
            older = self._runs.pop()
            hashes, holders = np.concatenate([older[0], hashes]), np.concatenate([older[1], holders])
        order = np.argsort(hashes, kind="stable")
        self._runs.append((hashes[order], holders[order]))

    def holders_of(self, wanted: NDArray[np.uint64]) -> set[int]:
        found: set[int] = set()
        for hashes, holders in self._runs:
            first, after = hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right")
            for place in np.flatnonzero(after > first):
                found.update(holders[first[place] : after[place]].tolist())
        return found


class LabelledOnce:
    """Logs can also share only a part: an export and the recordings, or a file that was uploaded again as it grew.

    Of two logs that agree for all the time that they share, one holds the other's first report. Only such are compared.
    """

    def __init__(self) -> None:
        self._seen: list[_CellReports] = []
        self._all_reports, self._first_reports = _Index(), _Index()

    def unlabel_copies(self, log: Log, *, remember: bool = True) -> None:
        """A report is a copy if an earlier log labels it, and the two agree on its cell for all the time they share.

        Later logs are compared with this one only if it is to be remembered.
        """
        if not len(log) or not (remember or self._seen):
            return
        hashes = fingerprints(log)
        order = np.lexsort((hashes, log.time_s, log.cell))
        for rows in np.split(order, np.flatnonzero(np.diff(log.cell[order])) + 1):
            new = _CellReports(log.time_s[rows], hashes[rows], log.label[rows] != UNKNOWN)
            first = new.fingerprints[:1]
            for place in self._all_reports.holders_of(first) | self._first_reports.holders_of(new.fingerprints):
                old = self._seen[place]
                ours, theirs = new.during(old), old.during(new)
                if _are_the_same(new.fingerprints[ours], old.fingerprints[theirs]):
                    log.label[rows[ours][old.is_labelled[theirs]]] = UNKNOWN
            if remember and new.is_labelled.any():
                self._all_reports.add(new.fingerprints, len(self._seen))
                self._first_reports.add(first, len(self._seen))
                self._seen.append(new)


def _are_the_same(ours: NDArray[np.uint64], theirs: NDArray[np.uint64]) -> bool:
    return len(ours) == len(theirs) >= _FEWEST_IN_COMMON and ours[0] == theirs[0] and np.array_equal(ours, theirs)


def _hashes(names: list[str]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(hashlib.sha256(ascii(name).encode()).digest()[:8] for name in names), "<u8")


def _bits(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    return (values + 0.0).view(np.uint64)  # The sum turns -0.0 into 0.0.


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: each bit of the input changes half of the output's."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
