import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.reader import read_log
from rapp_optimizer.recording import recorder
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.settings import RappSettings
from tests.support.rapp import T0, report_batch
from tests.support.recordings import Store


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


def test_a_range_past_the_row_limit_is_refused(store):
    store.record_stretches(1, 10_001)
    with pytest.raises(InputError, match="limit of 20,000 reports"):
        store.library.load(None)
