"""The size of recordings, and one rApp's intake over gRPC, beside the released version's."""

import tempfile
import time
from dataclasses import dataclass
from threading import Event

import numpy as np

from benchmarks.figures import Figure
from benchmarks.stream_stand_in import Timetable, serving, stream_of
from benchmarks.versions import CURRENT, ROOT, Version, released
from e2_sim.scenarios.catalogue import fleet
from e2_sim.scenarios.generator import generate
from jamwatch.api.conversions import rows_of
from rapp_optimizer.settings import RappSettings
from xapp_sem.api.selection import Selection

CELLS, UES_PER_CELL, SHARDS = 1000, 50, 20
STREAM_S = 48
# The first round is sent whole, before a shard knows its rate.
SETTLED_AFTER_S = 8
CATCHING_UP_S = 7
REAL_LOGS = ROOT.parent / "shared" / "data"


@dataclass(frozen=True)
class Intake:
    recorded_share: float
    cores: float
    bytes_per_report: float


def intake(version: Version, timetable: Timetable, shards: int) -> Intake:
    """What has not been recorded a few seconds after the stream's end counts as lost."""
    start, reports = Event(), shards * sum(rows_of(message) for _, message in timetable)
    # The stand-ins have no REST API, so the one poll that is made fails. Recording does not depend on it.
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(timetable, shards, start) as xapps,
        version.rapp(data_dir=folder, poll_s=3600, **xapps) as rapp,
    ):
        time.sleep(2)
        began_cpu_s, stream_s = rapp.cpu_s(), timetable[-1][0]
        start.set()
        time.sleep(stream_s + CATCHING_UP_S)
        recorded = rapp.metric("recorded_reports_total")
        return Intake(
            recorded / reports, (rapp.cpu_s() - began_cpu_s) / stream_s, rapp.metric("recording_bytes") / recorded
        )


def selected(timetable: Timetable) -> tuple[Timetable, float, float]:
    """What one of many shards sends once it has settled, the cores that choosing takes, and the bytes held a second."""
    selection, sent = Selection(RappSettings.model_fields["max_quiet_reports_per_s"].default / SHARDS, 0), []
    began_cpu_s, held_bytes = time.process_time(), []
    for at_s, message in timetable:
        if selection.round_is_over(at_s):
            sent += [(at_s - SETTLED_AFTER_S, each) for each in selection.end_round(at_s, 1 << 40)]
            held_bytes.append((at_s, selection.held_bytes))
        selection.passes(message)
    cores = (time.process_time() - began_cpu_s) / STREAM_S
    return (
        [(at_s, message) for at_s, message in sent if at_s >= 0],
        cores,
        np.polyfit(*zip(*held_bytes, strict=True), 1)[0],
    )


def sizes(old: Version) -> list[Figure]:
    figures = []
    for name, pattern in {"all": "[qi]*/*", "quiet": "quiet/*", "interference": "interference/*"}.items():
        groups = sorted(REAL_LOGS.glob(pattern))
        ours, theirs = (version.run("record_logs.py", *groups).split() for version in (CURRENT, old))
        work = f"recording of the real logs, {name} (from {ours[1]} to {ours[2]} by source)"
        figures.append(Figure(work, float(ours[0]), "bytes/report", False, None, "released", float(theirs[0]), limit=6))
    return figures


def measure() -> list[Figure]:
    old = released()
    whole = stream_of(generate(fleet(CELLS, UES_PER_CELL, STREAM_S)))
    short = [(at_s, message) for at_s, message in whole if at_s <= 20]
    ours, theirs = intake(CURRENT, short, 1), intake(old, short, 1)
    chosen, choosing_cores, held_bytes_per_s = selected(whole)
    many, old_many = intake(CURRENT, chosen, SHARDS), intake(old, short, SHARDS)

    def beside(work: str, unit: str, higher_is_better: bool, value: float, released_value: float) -> Figure:
        return Figure(work, value, unit, higher_is_better, None, "released", released_value)

    return [
        *(sizes(old) if REAL_LOGS.is_dir() else []),
        beside(
            "recording, 20 simulated channels", "bytes/report", False, ours.bytes_per_report, theirs.bytes_per_report
        ),
        beside("50,000 UEs: recorded", "%", True, 100 * ours.recorded_share, 100 * theirs.recorded_share),
        beside("50,000 UEs: the rApp's load", "cores", False, ours.cores, theirs.cores),
        beside(
            "a million UEs: recorded, of what is sent",
            "%",
            True,
            100 * many.recorded_share,
            100 * old_many.recorded_share,
        ),
        beside("a million UEs: the rApp's load", "cores", False, many.cores, old_many.cores),
        Figure("choosing what to send, a shard of 50,000 UEs", choosing_cores, "cores", False),
        Figure("its six minutes of lead-ins, from their rate of growth", held_bytes_per_s * 360 / 2**20, "MiB", False),
    ]
