"""Finds a column that is plainly in another scale. The detector would take it as missing or flat, and say nothing."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS, Channel, Role
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.table import Table, joined_table

# The shape of a column shows in this many of its rows, evenly spread.
_SAMPLE_ROWS = 20_000
# No UE takes 10 Gbit/s.
_MOST_KBPS = 1e7
# A logger has a placeholder or two outside a channel's range, and a wrong scale gives many values.
_MOST_PLACEHOLDERS = 2
_FEWEST_FOR_SHAPE = 20


class ScaleCheck:
    """Takes a sample from a log's pieces in turn, and judges it at the end."""

    def __init__(self, expected_rows: int, findings: Findings) -> None:
        self._findings, self._rows = findings, 0
        self._step = findings.presume("sample step", partial(_sample_step, expected_rows))
        self._tables: list[Table] = []
        self._values: list[NDArray[np.float64]] = []

    def add(self, log: Log, table: Table, names: Collection[str]) -> None:
        """Of the channels in `names`, one in another scale is emptied in place if the live detector does without it."""
        channels = [channel for channel in CHANNELS if channel.name in names]
        rows = np.arange(-self._rows % self._step, len(table), self._step)
        self._rows += len(table)
        values = log.values[rows]
        if len(rows):
            columns = {channel.name: table.columns[channel.name] for channel in channels}
            self._tables.append(replace(table, columns=columns).take(rows))
            self._values.append(values)
        for channel in (each for each in channels if each.role == Role.NONE):
            if self._findings.presume(("has another scale", channel.name), partial(_has_fault, channel, values)):
                log.values[:, channel.id] = np.nan

    def finish(self, use: ColumnUse) -> None:
        self._findings.conclude({"sample step": _sample_step(self._rows)})
        table, values = joined_table(self._tables), np.concatenate(self._values)
        channels = [channel for channel in CHANNELS if channel.name in table.columns]
        for channel in channels:
            if fault := _scale_fault(channel, values[:, channel.id]):
                error = table.fault(channel.name, *fault)
                if channel.role != Role.NONE:
                    raise error
                use.leave_out(channel.name, "another scale")
                use.warnings.append(str(error))
            elif doubt := _placeholder_doubt(channel, values[:, channel.id]):
                use.warnings.append(str(table.fault(channel.name, *doubt)))
        self._findings.conclude({("has another scale", each.name): each.name not in use.used for each in channels})


def _sample_step(rows: int) -> int:
    return rows // _SAMPLE_ROWS | 1


def _has_fault(channel: Channel, values: NDArray[np.float64]) -> bool:
    return _scale_fault(channel, values[:, channel.id]) is not None


def _scale_fault(channel: Channel, column: NDArray[np.float64]) -> tuple[int, str] | None:
    """A row that shows it, and the cause with its cure."""
    rows = np.flatnonzero(np.isfinite(column))
    values, name = column[rows], channel.name
    if not len(values):
        return None
    leave_out = f"or leave it out with --column {name}=-"
    if channel.role == Role.ERRORS and (percent := _percentages(values)).any():
        cure = f"for percentages, add (%) to the title or give --column '{name}=(%)', {leave_out}"
        return int(rows[percent.argmax()]), f"is not a ratio from 0 to 1; {cure}"
    if channel.role == Role.THROUGHPUT:
        too_fast = values > _MOST_KBPS
        # An idle link reads little in any unit, so a tenth of the busy rows is enough.
        if too_fast.sum() > (values > 0).sum() / 10 and _are_many(values[too_fast]):
            cure = f"give the unit, as in --column '{name}=(bit/s)', {leave_out}"
            return int(rows[too_fast.argmax()]), f"would be over 10 Gbit/s; {cure}"
        return None
    outside = _outside(channel, values)
    # A column that is never in range and yet changes is no placeholder.
    is_never_inside = outside.sum() == np.count_nonzero(values) and len(np.unique(values[outside])) > 1
    if is_never_inside or _are_many(values[outside]):
        step_cure = f" give its step, as in --column '{name}=(0.1 {channel.unit})'," * channel.unit.startswith("dB")
        return int(rows[outside.argmax()]), f"{_outside_cause(channel)}; convert it,{step_cure} {leave_out}"
    if channel.role in (Role.QUALITY, Role.HEADROOM, Role.MCS) and _is_normalised(values, channel):
        return int(rows[0]), f"is in a column that was normalised; give the values as measured, {leave_out}"
    return None


def _placeholder_doubt(channel: Channel, column: NDArray[np.float64]) -> tuple[int, str] | None:
    """For a column with no `_scale_fault`: one value out of range could be a placeholder, or another scale."""
    rows = np.flatnonzero(np.isfinite(column))
    if (outside := _outside(channel, column[rows])).any():
        return int(rows[outside.argmax()]), f"{_outside_cause(channel)}, and counts as missing"
    return None


def _outside(channel: Channel, values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The values out of range, if they are most. A 0 is the same in any scale, so it counts for neither side."""
    outside: NDArray[np.bool_] = ((values < channel.lowest) | (values > channel.highest)) & (values != 0)
    return outside if outside.sum() > np.count_nonzero(values) / 2 else np.zeros_like(outside)


def _outside_cause(channel: Channel) -> str:
    span = f"{channel.lowest:g} to {channel.highest:g} {channel.unit}".strip()
    return f"is outside {span}, like most of the column"


def _are_many(values: NDArray[np.float64]) -> bool:
    return len(np.unique(values)) > _MOST_PLACEHOLDERS


def _percentages(bler: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Percentages would read as missing just when they rise. Real ratios pass 1 a little, and only now and then."""
    high = (bler > 2) & (bler <= 100)
    ratios = np.count_nonzero((bler > 0) & (bler < 1))
    return high if high.sum() >= 3 and high.sum() > min(len(bler) / 100, ratios) else np.zeros_like(high)


def _is_normalised(values: NDArray[np.float64], channel: Channel) -> bool:
    """Scaled to 0 to 1, to -1 to 1, or to a mean of 0 and a deviation of 1, as for training a model."""
    fractions, distinct = values[values % 1 != 0], len(np.unique(values))
    if len(values) < _FEWEST_FOR_SHAPE or not len(fractions) or np.abs(values).max() > 100:
        return False
    if abs(values.mean()) < 0.02 and abs(values.std() - 1) < 0.02:
        return True
    is_within_1 = bool(np.abs(values).max() <= 1)
    if channel.unit != "index":
        return is_within_1 and distinct >= _FEWEST_FOR_SHAPE
    # An index has few values in any scale, and its means are never negative.
    if np.count_nonzero(fractions < 0) > len(values) / 10 and _are_many(values):
        return True
    # A mean MCS can stay under 1 on a link that is nearly idle.
    return is_within_1 and _are_many(values) and channel.role != Role.MCS
