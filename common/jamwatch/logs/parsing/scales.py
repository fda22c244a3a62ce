"""Finds a column that is plainly in another scale. The detector would take it as missing or flat, and say nothing."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import Channel, Role

# The shape of a column shows in this many of its rows, evenly spread.
_SAMPLE_ROWS = 20_000
# No UE takes 10 Gbit/s.
_MOST_KBPS = 1e7
# A logger has a placeholder or two outside a channel's range, and a wrong scale gives many values.
_MOST_PLACEHOLDERS = 2
_FEWEST_FOR_SHAPE = 20


def scale_fault(channel: Channel, column: NDArray[np.float64]) -> tuple[int, str] | None:
    """A row that shows it, and the cause with its cure."""
    step = len(column) // _SAMPLE_ROWS | 1
    rows = np.flatnonzero(np.isfinite(column[::step])) * step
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
    outside = (values < channel.lowest) | (values > channel.highest)
    if outside.sum() > (values != 0).sum() / 2 and _are_many(values[outside]):
        span = f"{channel.lowest:g} to {channel.highest:g} {channel.unit}".strip()
        step_cure = f" give its step, as in --column '{name}=(0.1 {channel.unit})'," * channel.unit.startswith("dB")
        cause = f"is outside {span}, like most of the column; convert it,{step_cure} {leave_out}"
        return int(rows[(outside & (values != 0)).argmax()]), cause
    if channel.role in (Role.QUALITY, Role.HEADROOM, Role.MCS) and _is_normalised(values, channel):
        return int(rows[0]), f"is in a column that was normalised; give the values as measured, {leave_out}"
    return None


def _are_many(values: NDArray[np.float64]) -> bool:
    return len(np.unique(values)) > _MOST_PLACEHOLDERS


def _percentages(bler: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Percentages would read as missing just when they rise. Real ratios pass 1 a little, and only now and then."""
    high = (bler > 2) & (bler <= 100)
    ratios = np.count_nonzero((bler > 0) & (bler < 1))
    return high if high.sum() >= 3 and high.sum() > min(len(bler) / 100, ratios) else np.zeros_like(high)


def _is_normalised(values: NDArray[np.float64], channel: Channel) -> bool:
    """Scaled to 0 to 1, or to a mean of 0 and a deviation of 1, as for training a model."""
    if len(np.unique(values)) < _FEWEST_FOR_SHAPE or np.abs(values).max() > 100:
        return False
    is_standard = abs(values.mean()) < 0.02 and abs(values.std() - 1) < 0.02
    # A mean MCS can stay under 1 on a link that is nearly idle.
    return bool(is_standard or (values.min() >= 0 and values.max() <= 1 and channel.role != Role.MCS))
