"""SEM as section III-A of the paper gives it, on the paper's nine channels. It looks ahead, so it cannot run live.

Each UE's reports, in time order, are one series. docs/paper-method.md gives the reason for each default.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.logs.channels import CHANNEL_INDEX, PAPER_CHANNELS
from jamwatch.logs.log import Log
from jamwatch.sem import ensemble
from jamwatch.sem.ensemble import ABRUPT, BASELINE, COUNT, MAD_PER_SIGMA, MASK_BITS
from jamwatch.sem.live import sanitised
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, Decisions, Detection, Incident, Outcome, Trace

Series = NDArray[np.float64]
Mask = NDArray[np.bool_]

_CHANNEL_IDS = tuple(CHANNEL_INDEX[name] for name in PAPER_CHANNELS)
_COUNT_CHANNEL = CHANNEL_INDEX["rsrp_count"]


class PaperParameters(NamedTuple):
    """Lengths are in samples. The paper gives the first three, and leaves the rest open."""

    window: int = 50
    z_threshold: float = 3.0
    abrupt_fraction: float = 0.4
    count_threshold: float = 5.0
    outage_samples: int = 3
    weight_baseline: float = 0.5
    weight_count: float = 0.3
    weight_abrupt: float = 0.2
    theta: float = 0.5
    mask: str = "hybrid"
    gap_samples: int = 3
    persistence_samples: int = 3

    @classmethod
    def from_policy(cls, parameters: Parameters) -> "PaperParameters":
        """The paper's defaults, but for the parameters that a policy sets and that both methods have."""
        return cls(**parameters.model_dump(include=set(cls._fields), exclude_unset=True))


@compiled
def _median_and_mad(ordered: Series) -> tuple[float, float]:
    """Deviations grow on both sides of the median, so merging the two sides gives them in order, with no sort."""
    size = len(ordered)
    if size == 0:
        return np.nan, np.nan
    median = (ordered[(size - 1) // 2] + ordered[size // 2]) / 2
    below, above = size // 2 - 1, size // 2
    previous = deviation = 0.0
    for _ in range(size // 2 + 1):
        previous = deviation
        if above == size or (below >= 0 and median - ordered[below] < ordered[above] - median):
            deviation, below = median - ordered[below], below - 1
        else:
            deviation, above = ordered[above] - median, above + 1
    return median, deviation if size % 2 else (previous + deviation) / 2


@compiled
def _bounds(t: int, window: int, length: int) -> tuple[int, int]:
    """The window centred on t, cut at the series' ends; or the whole of a series that is shorter than a window."""
    if length < window:
        return 0, length
    return max(t - window // 2, 0), min(t + (window + 1) // 2, length)


@compiled
def rolling_median_and_mad(series: Series, window: int) -> tuple[Series, Series]:
    """Missing values are left out of each window."""
    median, mad, ordered = np.empty(len(series)), np.empty(len(series)), np.empty(window)
    size = left = entered = 0
    for t in range(len(series)):
        start, end = _bounds(t, window, len(series))
        for value in series[left:start]:
            if not np.isnan(value):
                size -= 1
                for at in range(size):
                    if ordered[at] >= value:
                        ordered[at] = ordered[at + 1]
        for value in series[entered:end]:
            if not np.isnan(value):
                at, size = size, size + 1
                while at and ordered[at - 1] > value:
                    ordered[at], at = ordered[at - 1], at - 1
                ordered[at] = value
        left, entered = start, end
        median[t], mad[t] = _median_and_mad(ordered[:size])
    return median, mad


@compiled
def count_flags(count: Series, window: int, count_threshold: float) -> Mask:
    """C(t) = 0, or a step beyond the larger of the threshold and three rolling standard deviations."""
    flags: Mask = count == 0
    for t in range(1, len(count)):
        step = abs(count[t] - count[t - 1])
        if step > count_threshold:
            start, end = _bounds(t, window, len(count))
            flags[t] |= ensemble.count_stepped(step, float(np.nanstd(count[start:end])), count_threshold)
    return flags


@compiled
def abrupt_flags(series: Series, abrupt_fraction: float) -> Mask:
    flags, dynamic_range = np.zeros(len(series), np.bool_), np.nanmax(series) - np.nanmin(series)
    for t in range(1, len(series)):
        flags[t] = ensemble.is_abrupt(abs(series[t] - series[t - 1]), dynamic_range, abrupt_fraction)
    return flags


@compiled
def _flip_short_runs(mask: Mask, value: bool, shortest: int, at_ends: bool) -> Mask:
    result, start = mask.copy(), 0
    for end in range(1, len(mask) + 1):
        if end == len(mask) or mask[end] != mask[start]:
            if mask[start] == value and end - start < shortest and (at_ends or (start > 0 and end < len(mask))):
                result[start:end] = not value
            start = end
    return result


@compiled
def merge_gaps(mask: Mask, gap_samples: int) -> Mask:
    """Join detections that fewer than `gap_samples` samples separate."""
    return _flip_short_runs(mask, False, gap_samples, False)


@compiled
def keep_persistent(mask: Mask, persistence_samples: int) -> Mask:
    """Drop detections of fewer than `persistence_samples` samples."""
    return _flip_short_runs(mask, True, persistence_samples, True)


@compiled
def outage_flags(time_s: Series, measured: Mask, outage_samples: int) -> Mask:
    """Sustained gaps: reports with no level in them, and the report that ends a silence of as many periods."""
    flags = keep_persistent(~measured, outage_samples) if measured.any() else measured.copy()
    if len(time_s) > 1:
        steps_s = time_s[1:] - time_s[:-1]
        period_s = np.median(steps_s)
        for t in range(1, len(time_s)):
            flags[t] |= period_s > 0 and steps_s[t - 1] > (outage_samples + 0.5) * period_s
    return flags


@compiled
def _decide_series(
    time_s: Series, values: Series, p: PaperParameters, mask_bit: int, out: Decisions, trace: NDArray[np.float32]
) -> None:
    measured, abrupt = np.zeros(len(out), np.bool_), np.zeros(len(out), np.bool_)
    for k in _CHANNEL_IDS:
        series = values[:, k].copy()
        if np.isnan(series).all():
            continue
        median, mad = rolling_median_and_mad(series, p.window)
        stepped = abrupt_flags(series, p.abrupt_fraction)
        for t, decision in enumerate(out):
            if not np.isnan(series[t]):
                decision["judged"] = 1
                measured[t] |= k != _COUNT_CHANNEL
            abrupt[t] |= stepped[t]
            z = ensemble.modified_z(abs(series[t] - median[t]), mad[t]) if mad[t] > 0 else np.nan
            if z > decision["score"] * p.z_threshold:
                decision["score"] = z / p.z_threshold
            if z > p.z_threshold:
                decision["signs"] |= 1 << k
            if trace.size:
                trace[t, 0, k] = median[t]
                trace[t, 1, k] = median[t] - p.z_threshold * mad[t] / MAD_PER_SIGMA if mad[t] > 0 else np.nan

    count = count_flags(values[:, _COUNT_CHANNEL].copy(), p.window, p.count_threshold)
    outage, chosen = outage_flags(time_s, measured, p.outage_samples), np.zeros(len(out), np.bool_)
    for t, decision in enumerate(out):
        detectors = BASELINE * (decision["signs"] != 0) + COUNT * count[t] + ABRUPT * (abrupt[t] or outage[t])
        vote = ensemble.vote(detectors, p.weight_baseline, p.weight_count, p.weight_abrupt)
        masks = ensemble.masks(detectors, vote, p.theta)
        decision["detectors"], decision["vote"], decision["masks"] = detectors, vote, masks
        chosen[t] = masks & mask_bit != 0
    for t, jammed in enumerate(keep_persistent(merge_gaps(chosen, p.gap_samples), p.persistence_samples)):
        out[t]["jammed"] = out[t]["sem_jammed"] = jammed


@kernel
def _decide(
    edges: NDArray[np.intp],
    time_s: Series,
    values: Series,
    p: PaperParameters,
    mask_bit: int,
    out: Decisions,
    trace: NDArray[np.float32],
) -> None:
    for index in range(len(edges) - 1):
        rows = slice(edges[index], edges[index + 1])
        _decide_series(time_s[rows], values[rows], p, mask_bit, out[rows], trace[rows])


def detect_paper(
    log: Log, parameters: PaperParameters | list[PaperParameters] | None = None, *, trace: bool = False
) -> Detection:
    """`parameters` is one set for the whole log, or one for each of its cells."""
    by_cell = parameters if isinstance(parameters, list) else [parameters or PaperParameters()] * len(log.cell_names)
    decisions, incidents, blind_cells = np.zeros(len(log), DECISION), [], []
    traced = np.full((len(log) if trace else 0, 2, log.values.shape[1]), np.nan, np.float32)
    order = np.lexsort((log.time_s, log.ue, log.cell))
    for rows in np.split(order, np.flatnonzero(np.diff(log.cell[order])) + 1) if len(log) else []:
        cell, chosen = log.take(rows), by_cell[log.cell[rows[0]]]
        decided, cell_trace = decisions[rows], traced[rows] if trace else traced
        edges = np.array([0, *np.flatnonzero(np.diff(cell.ue)) + 1, len(cell)])
        _decide(edges, cell.time_s, sanitised(cell.values), chosen, MASK_BITS[chosen.mask], decided, cell_trace)
        incidents += _mark_incidents(cell, decided)
        decisions[rows] = decided
        if not decided["judged"].any():
            blind_cells.append(log.cell_names[cell.cell[0]])
        if trace:
            traced[rows] = cell_trace
    incidents.sort(key=lambda incident: (incident.opened_s, incident.cell))
    return Detection(decisions, incidents, Trace(traced[:, 0], traced[:, 1]) if trace else None, blind_cells)


def _mark_incidents(cell: Log, decisions: Decisions) -> list[Incident]:
    """The paper has no incidents. Here one lasts while any UE of the cell is flagged. Rows are by UE, then time."""
    jammed, same_ue = decisions["jammed"] == 1, cell.ue[1:] == cell.ue[:-1]
    continues = jammed[1:] & jammed[:-1] & same_ue
    starts_s = np.sort(cell.time_s[jammed & ~np.append(False, continues)])
    ends_s = np.sort(cell.time_s[jammed & ~np.append(continues, False)])
    apart = starts_s[1:] > ends_s[:-1]
    spans_s = zip([*starts_s[:1], *starts_s[1:][apart]], [*ends_s[:-1][apart], *ends_s[-1:]], strict=True)

    by_time = np.argsort(cell.time_s, kind="stable")
    time_s, incidents = cell.time_s[by_time], []
    decisions["incident_opened_s"] = np.nan
    for start_s, end_s in spans_s:
        after = int(np.searchsorted(time_s, end_s, side="right"))
        rows = by_time[np.searchsorted(time_s, start_s) : after]
        decisions["incident_opened_s"][rows] = start_s
        signs = np.bitwise_or.reduce(decisions["signs"][rows])
        if (decisions["detectors"][rows] & COUNT).any():
            signs |= 1 << _COUNT_CHANNEL
        channels = tuple(name for name in PAPER_CHANNELS if signs >> CHANNEL_INDEX[name] & 1)
        affected, total = len(set(cell.ue[rows[jammed[rows]]].tolist())), len(set(cell.ue[rows].tolist()))
        reason = f"the paper's method flagged {affected} of {total} UEs ({', '.join(channels) or 'abrupt changes'})"
        closed_s = float(time_s[after]) if after < len(time_s) else None
        name, opened_s = cell.cell_names[cell.cell[0]], float(start_s)
        outcome: Outcome | None = None if closed_s is None else "cleared"
        incidents.append(
            Incident(name, opened_s, opened_s, affected, total, "unknown", reason, channels, closed_s, outcome)
        )
    return incidents
