import time

import numpy as np
import pytest
from structlog.testing import capture_logs

from jamwatch.errors import InputError
from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.reader import read_log
from rapp_optimizer.data.labels import LabelDraft, Labels, latest_version, withdraw
from rapp_optimizer.data.library import Library, Selection
from rapp_optimizer.recording import housekeeping, recorder
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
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

    def label(self, start, end, value="jammed", cell=None):
        return self.labels.add([LabelDraft(start_s=T0 + start, end_s=T0 + end, label=value, cell=cell)])[0]

    def seconds(self, cell):
        return (self.library.load(None, cells=[cell]).time_s - T0).tolist()

    def gaps(self):
        gaps = self.library.archive.overview(0, 2 * T0).gaps
        return [(gap.reason, gap.start_s - T0, gap.end_s - T0, gap.lost_reports) for gap in gaps]

    def files(self):
        return list((self.folder.root / "recordings").iterdir())


@pytest.fixture
def store(tmp_path, database_url):
    made = Store(RappSettings(data_dir=tmp_path, database_url=database_url, max_rows=20_000))
    yield made
    made.database.close()


def test_shards_are_read_back_as_one_log_and_each_file_is_a_log(store):
    store.record_stretches(2, 10, ("b", "a"))
    other = Recorder("shard-1", store.database, store.folder)
    other.add(report_batch(0, 20, ("c",)))
    other.flush()
    store.label(6, 8, cell="c")

    log = store.library.load(None, T0 + 5, T0 + 15, ["a", "c"])
    assert sorted(log.cell_names) == ["a", "c"] and log.ue_names == ["7"]
    assert (log.time_s - T0).tolist() == log.values[:, CHANNEL_INDEX["ul_snr"]].tolist() == sorted([*range(5, 15)] * 2)
    assert [(log.cell_names[log.cell[row]], log.time_s[row] - T0) for row in np.flatnonzero(log.label != UNKNOWN)] == [
        ("c", 6),
        ("c", 7),
    ]
    assert [len(read_log(path)) for path in store.files()] == [20, 20, 20] and store.gaps() == []


def test_gaps_show_with_their_cause_also_across_a_restart_of_the_rapp(store):
    store.record(report_batch(0, 10), report_batch(15, 5, first_row=15))
    store.recorder = Recorder("shard-0", store.database, store.folder)
    store.record(
        report_batch(30, 5, first_row=30),
        report_batch(36, 4, first_row=35, dropped_indications=1),
        report_batch(50, 5, run_id="the next run"),
    )
    assert store.gaps() == [
        ("not_received", 9, 15, 5),
        ("not_received", 19, 30, 10),
        ("shed_by_xapp", 34, 36, None),
        ("xapp_restarted", 39, 50, None),
    ]


def test_on_a_full_disk_reports_wait_and_then_leave_a_gap(store, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_WAITING_BYTES", 6000)
    store.record(report_batch(0, 10))
    store.folder.reserve_bytes = 1 << 60
    store.record(*(report_batch(start, 10, first_row=start) for start in (10, 20, 30)))
    assert "the disk is full" in store.recorder.problem

    store.folder.reserve_bytes = 0
    store.recorder.flush()
    assert store.recorder.problem is None and store.seconds("a") == [*range(10), *range(20, 40)]
    assert store.gaps() == [("not_written", 9, 20, 10)]


def test_retention_keeps_labelled_time_with_its_margins_until_the_label_is_withdrawn(store):
    store.record_stretches(4, 500)
    jam = store.label(990, 1010, cell="a")
    store.housekeeping.expire(time.time())
    assert len(store.seconds("b")) == 2000

    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.seconds("a") == [*range(990 - int(LEAD_IN_S), 1010 + int(LEAD_OUT_S))] and store.seconds("b") == []
    assert store.gaps() == [("retention", 0, 1999, None)] and len(store.files()) == 2

    with store.database.writing() as session:
        withdraw(session, latest_version(session, jam.id), "ana")
    store.housekeeping.expire(time.time())
    assert len(store.files()) == 2, "for a day, a withdrawal can be undone"
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.files() == []


def test_a_step_of_the_clock_is_told_and_ages_no_recording(store, monkeypatch):
    def run_after(stepped_days, passed_days):
        wall_s, monotonic_s = time.time() + (stepped_days + passed_days) * DAY_S, time.monotonic() + passed_days * DAY_S
        with monkeypatch.context() as patch, capture_logs() as lines:
            patch.setattr(time, "time", lambda: wall_s)
            patch.setattr(time, "monotonic", lambda: monotonic_s)
            store.housekeeping.run()
        return [line["event"] for line in lines]

    store.record_stretches(2, 50)
    (told,) = run_after(365, 0)
    assert "clock stepped" in told and len(store.seconds("a")) == 100
    assert run_after(365, 2) == [] and store.files() == []


def test_past_the_size_limit_the_oldest_unlabelled_reports_go(store):
    store.record_stretches(4, 500)
    store.label(0, 10)
    newest_two = sum(segment.size_bytes for segment in store.library.archive.segments(T0 + 1000, T0 + 2000))
    Housekeeping(store.database, store.folder, DAY_S, newest_two).expire(time.time())
    assert store.seconds("b") == [*range(10 + int(LEAD_OUT_S)), *range(1000, 2000)]


def test_a_label_that_arrives_while_its_reports_are_being_removed_saves_them(store, monkeypatch):
    store.record_stretches(1, 2000)
    store.label(0, 10, cell="a")
    write_segment = housekeeping.write_segment

    def write_as_a_label_arrives(*arguments):
        store.label(1500, 1510, cell="b")
        return write_segment(*arguments)

    monkeypatch.setattr(housekeeping, "write_segment", write_as_a_label_arrives)
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert 1505 in store.seconds("b") and len(store.files()) == 1


def test_merging_small_files_changes_no_report(store):
    store.record_stretches(20, 5)
    before = store.library.archive.table(T0, T0 + 100)
    store.housekeeping.merge_small_segments()
    assert len(store.files()) <= 2, "one file for each hour of the clock"
    assert store.library.archive.table(T0, T0 + 100).equals(before)


def test_a_search_gets_each_labelled_report_once_with_a_lead_in(store):
    store.record_stretches(1, 5000)
    store.label(400, 500, "clean")
    store.label(450, 900, cell="a")
    store.label(4000, 4010, cell="b")
    logs = store.library.labelled_logs(Selection()).values()

    assert sum(np.count_nonzero(log.label == 1) for log in logs) == 450 + 10
    assert sum(np.count_nonzero(log.label == 0) for log in logs) == 50 + 100
    assert len(logs) == 3 and all(log.label[0] == UNKNOWN for log in logs)
    assert {
        name for log in store.library.labelled_logs(Selection(cells=["b"])).values() for name in log.cell_names
    } == {"b"}


def test_a_range_past_the_row_limit_is_refused(store):
    store.record_stretches(1, 10_001)
    with pytest.raises(InputError, match="limit of 20,000 reports"):
        store.library.load(None)


def test_a_damaged_or_lost_file_is_an_error_and_never_an_empty_log(store):
    store.record_stretches(1, 10)
    (path,) = store.files()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(OSError, match=f"damaged.*{path.name}"):
        store.library.load(None)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        store.library.load(None)
