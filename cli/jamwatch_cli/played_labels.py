"""Imports the labels of a log that the simulator has played into the rApp, on the times and names that it recorded."""

import asyncio
import csv
import os
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from e2_sim.service import Simulator, run_to_the_end
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import UNKNOWN
from jamwatch_cli.remote import POLL_S, Remote

# The xApp may still be deciding the last reports of a log that was played flat out.
_WAIT_FOR_RECORDING_S = 30.0
# How far a report's arrival may lie from its stamp.
_ARRIVAL_S = 0.5


def play_and_label(settings: SimSettings) -> None:
    if settings.loop:
        raise InputError("a loop cannot be labelled: its laps are copies, and would leak into held-out scores")
    rapp = Remote(os.environ.get("JAMWATCH_RAPP_URL"), None, None, as_json=False, local_options={})
    rapp.api.get("/status")  # A wrong address or token shows now, and not after an hour of playing.
    count = import_played_labels(asyncio.run(run_to_the_end(settings)), rapp)
    print(f"the rApp has {count:,} new labels" if count else "what was played has no label that the rApp lacks")


def import_played_labels(sim: Simulator, rapp: Remote) -> int:
    """As one import, which can be undone. Returns how many labels it added."""
    if not (intervals := list(played_intervals(sim))):
        return 0
    _wait_for_last_report(sim, rapp)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels.csv")
        with path.open("w", newline="") as file:
            rows = ((each.start_s, each.end_s, each.label, each.cell, each.ue) for each in intervals)
            csv.writer(file).writerows([("start", "end", "label", "cell", "ue"), *rows])
        name = f"played from {sim.settings.log.name if sim.settings.log else sim.settings.scenario}"[:256]
        return len(rapp.api.upload("/labels/import", path, **rapp.signed(name=name, skip_outside=True)))


def played_intervals(sim: Simulator) -> Iterator[Interval]:
    """For whole cells, and for each UE only in a cell whose UEs are labelled differently at the same time."""
    played = sim.player.order[: sim.player.rows_played]
    time_s, label = sim.log.time_s[played] + sim.player.offset_s, sim.log.label[played]
    ue = sim.player.ue_keys[: len(played)]
    for cell, rows in _groups(sim.log.cell[played]):
        name = sim.nodes[cell].name
        if np.diff(label[rows])[np.diff(time_s[rows]) == 0].any():
            for key, own in _groups(ue[rows]):
                yield from _runs(time_s[rows[own]], label[rows[own]], name, str(key))
        else:
            yield from _runs(time_s[rows], label[rows], name, None)


def _groups(keys: NDArray[np.int32] | NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def _runs(time_s: NDArray[np.float64], label: NDArray[np.int8], cell: str, ue: str | None) -> Iterator[Interval]:
    """A label changes midway between two reports, as the xApp may time each by its arrival."""
    time_s, firsts = np.unique(time_s, return_index=True)
    label = label[firsts]
    edges_s = [time_s[0] - _ARRIVAL_S, *(time_s[:-1] + time_s[1:]) / 2, time_s[-1] + _ARRIVAL_S]
    for first, after in pairwise([0, *np.flatnonzero(np.diff(label)) + 1, len(label)]):
        if label[first] != UNKNOWN:
            yield Interval(float(edges_s[first]), float(edges_s[after]), int(label[first]), cell, ue)


def _wait_for_last_report(sim: Simulator, rapp: Remote) -> None:
    """Labels go by the reports' stamps, so the recording of their cell must end at the last of those."""
    row = sim.player.order[sim.player.rows_played - 1]
    last_s, cell = float(sim.log.time_s[row] + sim.player.offset_s), sim.nodes[sim.log.cell[row]].name

    def has_reports(from_s: float, to_s: float) -> bool:
        draft = {"label": "unknown", "cell": cell, "start_s": last_s + from_s, "end_s": last_s + to_s}
        return bool(rapp.api.post("/labels/check", draft)["reports"])

    deadline_s = time.monotonic() + _WAIT_FOR_RECORDING_S
    while not (has_arrived := has_reports(-_ARRIVAL_S, _ARRIVAL_S)) and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
    if not has_arrived or has_reports(_ARRIVAL_S, _WAIT_FOR_RECORDING_S):
        raise InputError(
            "no label was imported, as the rApp's recording does not end where the log did; it must record this "
            "xApp, which at any speed but 1 needs JAMWATCH_XAPP_CLOCK=header"
        )
