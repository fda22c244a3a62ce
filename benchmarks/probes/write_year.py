"""Stores the history of fleet_year/history.py with the released version's own code. Its argument is the year's end."""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from jamwatch.api.conversions import Batch
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.sem.results import DECISION, incident_id
from rapp_optimizer.recording.segments import table_of, write_segment
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store import tables
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

sys.path.append(str(Path(__file__).parents[2]))
from benchmarks.fleet_year import history as year

# Each channel's level, spread and step.
CHANNELS = {"rsrp_mean": (-90, 1, 1), "ul_snr": (25, 1, 0.5), "cqi": (12, 0.5, 1), "dl_kbps": (9000, 300, 10)}
JAM_DB = 20

history, settings, random = year.History(float(sys.argv[1])), RappSettings(), np.random.default_rng(0)
database, folder = Database.of(settings), DataFolder.of(settings)
folder.root.mkdir(parents=True, exist_ok=True)
database.migrate()


def segment(times_s, cells, ues, onset_s=np.inf):
    time_s, cell, ue = (axis.ravel() for axis in np.meshgrid(times_s, range(len(cells)), range(ues), indexing="ij"))
    values, decisions = np.full((len(ue), CHANNEL_COUNT), np.nan), np.zeros(len(ue), DECISION)
    for name, (level, spread, step) in CHANNELS.items():
        values[:, CHANNEL_INDEX[name]] = (random.normal(level, spread, len(ue)) / step).round() * step
    decisions["jammed"] = decisions["sem_jammed"] = jammed = (time_s >= onset_s) & (time_s < onset_s + year.INCIDENT_S)
    decisions["incident_opened_s"], decisions["judged"] = np.where(jammed, onset_s, np.nan), 1
    values[jammed, CHANNEL_INDEX["ul_snr"]] -= JAM_DB
    batch = Batch("run", 0, 0, list(cells), [0] * len(cells), time_s, cell, ue, values, decisions)
    return write_segment(folder, "xapp", table_of([batch]), float(time_s[-1]))


def incident(cell, onset_s):
    times = {"onset_s": onset_s, "opened_s": onset_s + 4, "closed_s": onset_s + year.INCIDENT_S}
    story = {"affected_ues": 2, "total_ues": 2, "direction": "uplink", "reason": "simulated", "channels": ["ul_snr"]}
    return {"id": incident_id(cell, onset_s + 4), "xapp": "xapp", "cell": cell, "outcome": "cleared", **times, **story}


def verdict(number, judged):
    about = {
        "incident_id": judged["id"],
        "cell": judged["cell"],
        "start_s": judged["onset_s"],
        "end_s": judged["closed_s"],
    }
    version = {"id": number, "version": 1, "latest": True, "withdrawn": False, "created_s": judged["closed_s"]}
    return {"label": "jammed" if number % 4 else "clean", "author": "simulated", "note": "", **about, **version}


def spans(cell, onsets_s):
    changes = [(history.end_s - year.YEAR_S, "clear")]
    for onset_s in onsets_s:
        changes += [(onset_s - year.SUSPECT_S, "suspect"), (onset_s, "jammed"), (onset_s + year.INCIDENT_S, "clear")]
    for (start_s, state), (end_s, _) in pairwise([*changes, (history.end_s, "")]):
        yield {"cell": cell, "state": state, "start_s": start_s, "end_s": end_s, "ongoing": False}


cells, onsets_s = history.incidents()
incidents = [incident(year.CELLS[cell], onset_s) for cell, onset_s in zip(cells, onsets_s.tolist(), strict=True)]
judged = [incidents[index] for index in history.judged()]
segments = []
for each in judged:
    # As retention leaves it: the verdict's time and its margins, here of two UEs.
    segments.append(
        segment(each["onset_s"] + np.arange(-300.0, year.INCIDENT_S + 60), [each["cell"]], 2, each["onset_s"])
    )
    segments[-1].trimmed = True
for start_s in np.arange(history.sparse_start_s, history.dense_start_s, 3600):
    segments.append(segment(start_s + np.arange(0, 3600, year.SPARSE_PERIOD_S), year.CELLS, 1))
for start_s in np.arange(history.dense_start_s, history.end_s, 5):
    segments.append(segment(start_s + np.arange(5), year.CELLS, year.UES_PER_CELL))

with database.writing() as session:
    session.add_all(segments)
    session.execute(insert(tables.IncidentRow), incidents)
    session.execute(insert(tables.LabelRow), [verdict(number, each) for number, each in enumerate(judged, 1)])
    of_cells = (spans(name, onsets_s[cells == cell].tolist()) for cell, name in enumerate(year.CELLS))
    session.execute(insert(tables.CellSpanRow), [span for of_cell in of_cells for span in of_cell])
