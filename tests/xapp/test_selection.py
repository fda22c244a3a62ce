"""A shard of 64 cells, played round by round through the selection and into the rApp's recorder."""

import numpy as np
import pytest

from jamwatch.api.conversions import Batch, batch_to_messages
from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.sem.results import DECISION
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.summaries.store import SummaryStore
from tests.support.rapp import T0
from xapp_sem.api import selection
from xapp_sem.api.selection import ROUND_S, Selection

CELLS = [f"cell-{index:02}" for index in range(64)]
UES = 2
REPORTS_PER_S = len(CELLS) * UES


class Rig:
    def __init__(self, root, limit_per_s):
        self.database, folder = Database(root), DataFolder(root, 0)
        self.database.migrate()
        self.archive, self.summaries = Archive(self.database, folder, 10**7), SummaryStore(self.database, folder)
        self.recorder, self.selection = Recorder("shard", self.database, folder), Selection(limit_per_s, 0)
        self.second, self.room_bytes = 0, 1 << 30

    def play(self, seconds, suspect=(), lost=False):
        for _ in range(seconds):
            for message in () if lost else batch_to_messages(reports_of(self.second, suspect)):
                if self.selection.passes(message):
                    self.recorder.add(message)
            self.second += 1
            if self.selection.round_is_over(self.second):
                for message in self.selection.end_round(self.second, self.room_bytes):
                    self.recorder.add(message)
        self.recorder.flush()

    def has_in_full(self, cell, start, end):
        """Every report once, with its values, in the order in which they were decided."""
        recorded = self.archive.table(T0 + start, T0 + end, [cell])
        seconds = [reports_of(second) for second in range(int(start), int(end))]
        snr_db = [batch.values[batch.cell == CELLS.index(cell), CHANNEL_INDEX["ul_snr"]] for batch in seconds]
        return np.array_equal(recorded["ul_snr"], np.concatenate(snr_db))

    def gaps(self):
        return [(gap.reason, gap.lost_reports) for gap in self.archive.overview(0, 2 * T0).gaps]

    def unsampled_cells(self):
        """Those with no recorded report after the first round, which is sent before the rate is known."""
        return sorted({*CELLS} - {*self.archive.table(T0 + ROUND_S, 2 * T0)["cell"].to_pylist()})


def reports_of(second, suspect=()):
    cell, ue = np.divmod(np.arange(REPORTS_PER_S), UES)
    values = np.full((REPORTS_PER_S, CHANNEL_COUNT), np.nan)
    values[:, CHANNEL_INDEX["ul_snr"]] = np.random.default_rng(second).normal(20, 5, REPORTS_PER_S).round(2)
    decisions = np.zeros(REPORTS_PER_S, DECISION)
    decisions["incident_opened_s"] = np.nan
    decisions["suspect"] = np.isin(CELLS, suspect)[cell]
    columns = np.full(REPORTS_PER_S, T0 + second, float), cell.astype(np.int32), UES - ue, values, decisions
    return Batch("run", second * REPORTS_PER_S, 0, CELLS, [0] * len(CELLS), *columns)


@pytest.fixture
def busy(tmp_path):
    rig = Rig(tmp_path, REPORTS_PER_S / 7)
    yield rig
    rig.database.close()


def test_under_its_limit_a_shard_sends_everything(tmp_path):
    rig = Rig(tmp_path, REPORTS_PER_S)
    rig.play(20)
    assert rig.recorder.recorded_reports == 20 * REPORTS_PER_S and rig.gaps() == []
    rig.database.close()


def test_over_it_trouble_comes_whole_quiet_time_is_sampled_and_everything_is_summarised_once(busy, monkeypatch):
    monkeypatch.setattr(selection, "LEAD_IN_ROWS_PER_ROUND", 100)
    busy.play(380)
    suspect, silenced, calm, *_ = busy.unsampled_cells()
    assert 0.05 < busy.recorder.recorded_reports / (380 * REPORTS_PER_S) < 0.25

    busy.selection.troubled_cells.append(silenced)
    busy.play(10, [suspect])
    busy.play(90)
    assert busy.has_in_full(suspect, 380 - LEAD_IN_S, 390 + LEAD_OUT_S)
    assert busy.has_in_full(silenced, 380 - LEAD_IN_S, 380 + LEAD_OUT_S)
    assert calm in busy.unsampled_cells() and not len(busy.archive.table(T0 + 470, 2 * T0, [suspect]))

    summaries = busy.summaries.read(0, 2 * T0)
    assert np.bincount(summaries.cell, summaries.reports).tolist() == [480 * UES] * len(CELLS)
    assert summaries.suspect.sum() == 10 * UES
    assert busy.gaps() == [("withheld", None)] and busy.recorder.lost_reports == 0


def test_reports_that_were_lost_are_told_from_those_that_were_withheld(busy):
    busy.play(9)
    busy.play(1, lost=True)
    busy.play(6)
    assert sorted(busy.gaps()) == [("not_received", REPORTS_PER_S), ("withheld", None)]


def test_short_of_memory_the_lead_in_is_shorter(busy):
    busy.room_bytes = 100_000
    busy.play(80)
    cell = busy.unsampled_cells()[0]
    busy.play(4, [cell])
    assert busy.has_in_full(cell, 76, 84) and not busy.has_in_full(cell, 40, 84)
