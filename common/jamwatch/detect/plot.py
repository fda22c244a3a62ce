"""A picture of a log: each channel with its baseline and flags, under bands for labels and the cell's state."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS
from jamwatch.logs.log import Log
from jamwatch.logs.writer import writing
from jamwatch.sem.live import sanitised
from jamwatch.sem.results import Detection

MAX_UES = 40
_COLUMNS = 1500
_VALUE, _BASELINE, _THRESHOLD, _FLAG, _LABEL, _INCIDENT, _SUSPECT = (
    "#36454f",
    "#0072b2",
    "#56b4e9",
    "#d55e00",
    "#f5d76e",
    "#7b3294",
    "#c2a5cf",
)


def plot_detection(log: Log, detection: Detection, title: str, path: Path) -> None:
    """Draws the cell with the most flagged or suspect reports, and of its UEs the `MAX_UES` with the most."""
    # A flag outweighs any number of suspect reports, and one of those any number of clear ones.
    tie_break = 1 / (len(log) + 1)
    weight = detection.decisions["jammed"] + (detection.decisions["suspect"] + tie_break) * tie_break
    cell = int(np.bincount(log.cell, weight).argmax())
    rows = np.flatnonzero(log.cell == cell)
    rows = rows[np.argsort(log.time_s[rows], kind="stable")]
    shown, decisions = log.take(rows), detection.decisions[rows]
    values, seconds, flagged = sanitised(shown.values), shown.time_s - shown.time_s[0], decisions["jammed"] == 1
    ue_weights = np.bincount(shown.ue, weight[rows])
    ues = np.argsort(-ue_weights)[: min(MAX_UES, np.count_nonzero(ue_weights))]
    pixel = (seconds * (_COLUMNS / max(seconds[-1], 1e-6))).astype(np.intp)
    channels = np.flatnonzero(~np.isnan(values).all(axis=0))

    figure = Figure(figsize=(16, 2 + 1.1 * len(channels)), layout="constrained")
    bands, *panels = figure.subplots(1 + len(channels), sharex=True, squeeze=False)[:, 0]
    labelled = _spans(seconds, pixel, shown.label == 1)
    bands.broken_barh(_spans(seconds, pixel, ~np.isnan(decisions["incident_opened_s"])), (-0.4, 0.8), color=_INCIDENT)
    bands.broken_barh(_spans(seconds, pixel, decisions["suspect"] == 1), (0.6, 0.8), color=_SUSPECT)
    bands.broken_barh(_spans(seconds, pixel, flagged), (1.6, 0.8), color=_FLAG)
    bands.broken_barh(labelled, (2.6, 0.8), color=_LABEL)
    bands.set(yticks=[0, 1, 2, 3], yticklabels=["incident", "suspect", "flag", "label"], ylim=(-0.6, 3.6))
    for panel, index in zip(panels, channels, strict=True):
        panel.broken_barh(labelled, (0, 1), transform=panel.get_xaxis_transform(), color=_LABEL, alpha=0.4, linewidth=0)
        for ue in ues:
            own = np.flatnonzero(shown.ue == ue)
            own = own[_extremes(pixel[own], values[own, index])]
            panel.plot(seconds[own], values[own, index], color=_VALUE, linewidth=0.7)
            panel.plot(seconds[own[flagged[own]]], values[own[flagged[own]], index], ".", color=_FLAG, markersize=3)
            if detection.trace is not None:
                panel.plot(seconds[own], detection.trace.baseline[rows[own], index], color=_BASELINE, linewidth=1)
                limit = detection.trace.threshold[rows[own], index]
                panel.plot(seconds[own], limit, "--", color=_THRESHOLD, linewidth=0.8, scaley=False)
        _fit(panel, values[:, index])
        panel.set_ylabel(f"{CHANNELS[index].name}\n{CHANNELS[index].unit}".strip(), rotation=0, ha="right", va="center")

    figure.axes[-1].set_xlabel(f"seconds from {np.datetime64(int(shown.time_s[0]), 's')} UTC")
    bands.margins(x=0.005)
    scope = (
        f"cell {log.cell_names[cell]!r} (of {len(log.cell_names)}), {len(ues)} of {np.count_nonzero(ue_weights)} UEs"
    )
    bands.set_title(f"{title}: {scope}", loc="left", parse_math=False)
    figure.legend(handles=_legend(), loc="outside lower center", ncols=5, frameon=False)
    with writing(path) as file:
        figure.savefig(file, format="png", dpi=100)  # type: ignore[arg-type]


def _fit(panel: Axes, values: NDArray[np.float64]) -> None:
    """Scale to the values, however far away a threshold is."""
    lowest, highest = np.nanmin(values), np.nanmax(values)
    margin = 0.1 * (highest - lowest) or 1
    panel.set_ylim(lowest - margin, highest + margin)


def _extremes(pixel: NDArray[np.intp], values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The rows with the least and the greatest value in each pixel column, which draw the same line as all would."""
    order = np.lexsort((values, np.isnan(values), pixel))
    first = np.flatnonzero(np.diff(pixel, prepend=-1))
    present = np.add.reduceat(~np.isnan(values), first)
    return np.union1d(order[first], order[first + np.maximum(present - 1, 0)])


def _spans(seconds: NDArray[np.float64], pixel: NDArray[np.intp], mask: NDArray[np.bool_]) -> list[tuple[float, float]]:
    """The start and width of each stretch in which some row of every pixel column with rows is set."""
    first = np.flatnonzero(np.diff(pixel, prepend=-1))
    edges = np.flatnonzero(np.diff(np.logical_or.reduceat(mask, first), prepend=False, append=False))
    starts_s = seconds[first]
    period_s = np.median(np.diff(starts_s)) if len(first) > 1 else 1.0
    return [(starts_s[a], starts_s[b - 1] - starts_s[a] + period_s) for a, b in edges.reshape(-1, 2)]


def _legend() -> list[Any]:
    return [
        Line2D([], [], color=_VALUE, label="value"),
        Line2D([], [], color=_BASELINE, label="baseline"),
        Line2D([], [], color=_THRESHOLD, linestyle="--", label="threshold"),
        Line2D([], [], color=_FLAG, linestyle="", marker=".", label="flagged"),
        Patch(color=_LABEL, label="labelled as jammed"),
    ]
