"""What each cell reported in each minute. Summaries of any parts of a stream merge into the summaries of the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS
from jamwatch.sem.results import Decisions

MINUTE_S = 60
# Stored summaries depend on this order.
SUMMARY_CHANNELS = (
    "ul_snr",
    "ul_rsrp",
    "rsrp_mean",
    "dl_sinr",
    "cqi",
    "ul_bler",
    "dl_bler",
    "ul_kbps",
    "dl_kbps",
)
SUMMARY_CHANNEL_IDS = [CHANNEL_INDEX[name] for name in SUMMARY_CHANNELS]
COUNTS = ("reports", "flagged", "suspect", "in_incident")

_FORMAT_VERSION = 1
_PER_CHANNEL = ("means", "samples")
_DTYPES = {"cell": "<i4", "minute": "<i8", "ues": "<i8", "lowest_snr_db": "<f4", "means": "<f4", "samples": "<f4"}
_DTYPES |= dict.fromkeys(COUNTS, "<i8")
# The number of a minute within this many of 1970 fits in 32 bits. That reaches to the year 6053.
_FURTHEST_MINUTE = 2**31 - 1
_GOLDEN_RATIO_HASH = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Summaries:
    """Each array has an entry for each cell and minute with reports. `means` and `samples` have a row per channel."""

    cell_names: Sequence[str]
    cell: NDArray[np.int32]  # indexes `cell_names`
    minute: NDArray[np.int64]  # Unix time // 60
    reports: NDArray[np.int64]
    flagged: NDArray[np.int64]  # reports that were flagged as jammed
    suspect: NDArray[np.int64]  # reports made while the cell was suspect
    in_incident: NDArray[np.int64]  # reports made while the cell had an open incident
    ues: NDArray[np.int64]  # the most UEs in any one of the parts that were merged
    lowest_snr_db: NDArray[np.float32]  # of the uplink, in any report; NaN if none had it
    means: NDArray[np.float32]  # of SUMMARY_CHANNELS; NaN if no report had the channel
    samples: NDArray[np.float32]  # the weight of each mean in a merge

    def __len__(self) -> int:
        return len(self.minute)

    def mean(self, channel: str) -> NDArray[np.float32]:
        return np.asarray(self.means[SUMMARY_CHANNELS.index(channel)])

    def take(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Summaries":
        if isinstance(rows, slice):
            return replace(self, **{name: getattr(self, name)[..., rows] for name in _DTYPES})
        # Indexing would interleave the channels in memory, which slows all later work on them.
        chosen = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(self, **{name: getattr(self, name).take(chosen, axis=-1) for name in _DTYPES})

    def to_bytes(self) -> bytes:
        arrays = {name: np.asarray(getattr(self, name), dtype).tobytes() for name, dtype in _DTYPES.items()}
        return bytes(msgpack.packb({"version": _FORMAT_VERSION, "cell_names": list(self.cell_names), **arrays}))

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Summaries":
        try:
            content = msgpack.unpackb(packed)
            if content["version"] != _FORMAT_VERSION:
                raise ValueError("their format is unknown")
            size, names = len(content["minute"]) // 8, list(content["cell_names"])
            arrays: dict[str, Any] = {
                name: np.frombuffer(content[name], dtype).reshape(_shape(name, size)) for name, dtype in _DTYPES.items()
            }
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"these summaries cannot be read: {error}") from None
        read = cls(names, **arrays)
        valid = (read.cell >= 0) & (read.cell < len(names)) & (np.abs(read.minute) < _FURTHEST_MINUTE)
        if not (valid.all() and all(isinstance(name, str) for name in names)):
            raise InputError("these summaries cannot be read: a cell or a time is out of range")
        return read


def summarise(
    cell_names: Sequence[str],
    cell: NDArray[np.int32],
    time_s: NDArray[np.float64],
    ue: NDArray[np.int64],
    values: NDArray[np.floating[Any]],
    decisions: Decisions | Mapping[str, NDArray[Any]],
) -> Summaries:
    """The reports may be in any order. `values` has a column for every channel, as in a log."""
    minute = np.floor(time_s / MINUTE_S)
    rows: slice | NDArray[np.bool_] = slice(None)
    if not (timed := np.abs(minute) < _FURTHEST_MINUTE).all():
        rows = timed
    group, group_cell, group_minute = _groups(cell[rows], minute[rows].astype(np.int64))
    size = len(group_cell)

    def count(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.bincount(group[chosen[rows]], minlength=size)

    reports = np.bincount(group, minlength=size)
    totals, samples = np.zeros((2, len(SUMMARY_CHANNELS), size))
    lowest_snr_db = np.full(size, np.nan)
    for index, channel in enumerate(CHANNELS[each] for each in SUMMARY_CHANNEL_IDS):
        series, groups = np.ascontiguousarray(values[rows, channel.id], np.float64), group
        valid = (series >= channel.lowest) & (series <= channel.highest)
        valid &= ~((series >= channel.placeholders[0]) & (series <= channel.placeholders[1]))
        if not (complete := valid.all()):
            series, groups = series[valid], group[valid]
        totals[index] = np.bincount(groups, series, size)
        samples[index] = reports if complete else np.bincount(groups, minlength=size)
        if channel.name == "ul_snr":
            np.fmin.at(lowest_snr_db, groups, series)
    return Summaries(
        cell_names=cell_names,
        cell=group_cell,
        minute=group_minute,
        reports=reports,
        flagged=count(decisions["jammed"] == 1),
        suspect=count(decisions["suspect"] == 1),
        in_incident=count(~np.isnan(decisions["incident_opened_s"])),
        ues=_distinct(ue[rows], group, size),
        lowest_snr_db=lowest_snr_db.astype(np.float32),
        means=_ratio(totals, samples),
        samples=samples.astype(np.float32),
    )


def merge(parts: Sequence[Summaries]) -> Summaries:
    """One entry for each cell and minute, ordered by the cell's name and then by time."""
    names = sorted({part.cell_names[cell] for part in parts for cell in np.unique(part.cell).tolist()})
    index = {name: position for position, name in enumerate(names)}
    renumbered = [
        replace(part, cell=np.array([index.get(name, -1) for name in part.cell_names], np.int32)[part.cell])
        for part in parts
    ]
    arrays: dict[str, Any] = {
        name: np.concatenate([np.empty(_shape(name, 0), dtype), *(getattr(part, name) for part in renumbered)], -1)
        for name, dtype in _DTYPES.items()
    }
    whole = Summaries(names, **arrays)
    keys = (whole.cell.astype(np.int64) << 32) + whole.minute
    if np.all(np.diff(keys) > 0):
        return whole
    order = np.argsort(keys, kind="stable")
    is_first = np.append(True, np.diff(keys[order]) != 0)
    is_alone = is_first & np.append(is_first[1:], True)
    # Most entries of a long time have nothing to be merged with, and are only copied.
    merged = whole.take(order[is_first])
    if not is_alone.all():
        shared, places = whole.take(order[~is_alone]), np.flatnonzero(~is_alone[is_first])
        for name, values in _combined(shared, np.flatnonzero(is_first[~is_alone])).items():
            getattr(merged, name)[..., places] = values
    return merged


def _combined(entries: Summaries, firsts: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
    """Each run of entries, from one of `firsts` to the next, as one."""
    samples = np.add.reduceat(entries.samples, firsts, axis=1)
    totals = np.add.reduceat(np.where(entries.samples > 0, entries.means * entries.samples, 0), firsts, axis=1)
    return {
        "ues": np.maximum.reduceat(entries.ues, firsts),
        "lowest_snr_db": np.fmin.reduceat(entries.lowest_snr_db, firsts),
        "means": _ratio(totals, samples),
        "samples": samples,
        **{name: np.add.reduceat(getattr(entries, name), firsts) for name in COUNTS},
    }


def _groups(
    cell: NDArray[np.int32], minute: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.int64]]:
    """Each report's group, and each group's cell and minute."""
    first, last = (int(minute.min()), int(minute.max())) if len(minute) else (0, 0)
    minutes = last - first + 1
    keys = cell.astype(np.int64) * minutes + (minute - first)
    if keys.max(initial=0) < 4 * len(keys):
        # A live stream spans a minute or two, so a table of every possible key is small and spares a sort.
        used = np.bincount(keys) > 0
        distinct, group = np.flatnonzero(used), (np.cumsum(used) - 1)[keys]
    else:
        distinct, group = np.unique(keys, return_inverse=True)
    return group, (distinct // minutes).astype(np.int32), distinct % minutes + first


def _distinct(ue: NDArray[np.int64], group: NDArray[np.intp], size: int) -> NDArray[np.int64]:
    """How many UEs each group has. A 32-bit hash stands for the UE, so that one sort orders both."""
    pairs = np.sort(group << 32 | (ue.astype(np.uint64) * _GOLDEN_RATIO_HASH >> np.uint64(32)).astype(np.int64))
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=size)


def _ratio(totals: NDArray[Any], samples: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(totals / samples, np.float32)


def _shape(name: str, size: int) -> tuple[int, ...]:
    return (len(SUMMARY_CHANNELS), size) if name in _PER_CHANNEL else (size,)
