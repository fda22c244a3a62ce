"""The recording's parts, for tests that need no server."""

import time

import numpy as np
import pyarrow as pa
from sqlalchemy import select

from rapp_optimizer.data.labels import LabelDraft, Labels, withdraw
from rapp_optimizer.data.library import Library
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.recording.segments import write_segment
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.labels import LabelRow
from rapp_optimizer.store.tables.recordings import SegmentRow
from tests.support.rapp import T0, report_batch

DAY_S = 86_400


class Store:
    """The recording's parts, with nothing running in the background."""

    def __init__(self, settings):
        self.database, self.folder = Database.of(settings), DataFolder.of(settings)
        self.database.migrate()
        self.library, self.labels = Library(settings, self.database, self.folder), Labels(self.database)
        self.recorder = Recorder("shard-0", self.database, self.folder)
        self.housekeeping = Housekeeping(self.database, self.folder, DAY_S, 1 << 30)

    def record(self, *batches):
        for batch in batches:
            self.recorder.add(batch)
            self.recorder.flush()

    def record_stretches(self, count, seconds, cells=("a", "b")):
        rows = seconds * len(cells)
        self.record(*(report_batch(n * seconds, seconds, cells, first_row=n * rows) for n in range(count)))

    def write(self, start, end, cells=("a", "b"), age_s=7200, suspect=(), jammed=(), step=1):
        """One file, as if recorded `age_s` ago. `suspect` and `jammed` are (cell, start, end) that the xApp decided."""
        second, cell = (each.ravel() for each in np.meshgrid(np.arange(start, end, step), cells))

        def within(spans):
            return sum(((cell == name) & (second >= a) & (second < b) for name, a, b in spans), np.zeros(len(cell))) > 0

        columns = {"time": T0 + second.astype(float), "cell": cell, "ue": np.full(len(cell), 7)}
        columns["ul_snr"] = np.random.default_rng(start).normal(20, 5, len(cell))
        columns["suspect"] = within(suspect).astype(np.uint8)
        columns["incident_opened_s"] = np.where(within(jammed), float(T0), np.nan)
        self.add(segment := write_segment(self.folder, "shard-0", pa.table(columns), time.time() - age_s))
        return segment

    def add(self, *rows):
        with self.database.writing() as session:
            session.add_all(rows)

    def segments(self):
        with self.database.reading() as session:
            return session.scalars(select(SegmentRow).order_by(SegmentRow.written_s)).all()

    def limited_to(self, max_bytes):
        return Housekeeping(self.database, self.folder, DAY_S, max_bytes)

    def withdraw(self, label):
        with self.database.writing() as session:
            withdraw(session, LabelRow.id == label.id, "ana")

    def label(self, start, end, value="jammed", cell=None):
        return self.labels.add([LabelDraft(start_s=T0 + start, end_s=T0 + end, label=value, cell=cell)])[0]

    def seconds(self, cell):
        return (self.library.load(None, cells=[cell]).time_s - T0).tolist()

    def gaps(self):
        gaps = self.library.archive.overview(0, 2 * T0).gaps
        return [(gap.reason, gap.start_s - T0, gap.end_s - T0, gap.lost_reports) for gap in gaps]

    def files(self):
        return list((self.folder.root / "recordings").iterdir())
