import itertools
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import event, insert, select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.sem.results import DECISION
from jamwatch.summaries import COUNTS, Summaries, merge, summarise
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.recording.summarising import summarise_old_segments, unsummarised
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.store.tables.summaries import SummaryPartRow, UnsummarisedRow
from rapp_optimizer.summaries import store as store_module
from rapp_optimizer.summaries.blocks import unpack
from rapp_optimizer.summaries.files import read_blocks
from rapp_optimizer.summaries.store import SummaryStore
from rapp_optimizer.summaries.upkeep import KEPT_S, SummaryUpkeep
from tests.support.rapp import T0, report_batch

DAY_S = 86_400
CELLS = [f"cell {number}" for number in range(20, 0, -1)]
SNR, KBPS = CHANNEL_INDEX["ul_snr"], CHANNEL_INDEX["dl_kbps"]


def reports(seed, start_s=T0, seconds=600, count=3000):
    """In no order, with values that are missing, out of range or placeholders."""
    random = np.random.default_rng(seed)
    values = np.full((count, CHANNEL_COUNT), np.nan)
    values[:, SNR] = random.choice([np.nan, 63.5, -64, np.inf, *random.normal(15, 10, 30)], count)
    values[:, KBPS] = random.lognormal(8, 2, count)
    decisions = np.zeros(count, DECISION)
    decisions["jammed"], decisions["suspect"] = random.random((2, count)) < 0.1
    decisions["incident_opened_s"] = random.choice([np.nan, T0], count)
    cell = random.integers(len(CELLS), size=count, dtype=np.int32)
    return cell, start_s + seconds * random.random(count), random.integers(5, size=count) << 40, values, decisions


def some(seed, **options):
    return summarise(CELLS, *reports(seed, **options))


def assert_same(found, expected, snr_db=1e-4, share=1e-5):
    assert found.cell_names == expected.cell_names
    for name in ("cell", "minute", *COUNTS):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    np.testing.assert_allclose(found.mean("dl_kbps"), expected.mean("dl_kbps"), rtol=share, atol=share)
    np.testing.assert_allclose(found.lowest_snr_db, expected.lowest_snr_db, atol=4 * snr_db)
    assert np.isnan(found.mean("cqi")).all()


def assert_stored(store, *parts):
    assert_same(store.read(-math.inf, math.inf), merge(parts), snr_db=0.13, share=0.15)


@pytest.fixture
def store(tmp_path, database_url):
    database = Database(tmp_path, database_url)
    database.migrate()
    yield SummaryStore(database, DataFolder(tmp_path, 0))
    database.close()


def add(store, summaries, written_s=T0):
    with store.database.writing() as session:
        store.add(session, summaries, written_s)


def files(store):
    return sorted((store.folder.root / "summaries").glob("*.arrow"))


@pytest.mark.parametrize("seconds", [600, 1000 * DAY_S])
def test_summaries_equal_sums_taken_report_by_report(seconds):
    cell, time_s, ue, values, decisions = reports(0, start_s=-300, seconds=seconds)
    time_s[:3] = np.nan, np.inf, 1e300
    rows = defaultdict(list)
    for row in range(3, len(cell)):
        rows[cell[row], time_s[row] // 60].append(row)
    found = summarise(CELLS, cell, time_s, ue, values, decisions)
    assert len(found) == len(rows)
    for index, key in enumerate(zip(found.cell, found.minute, strict=True)):
        snr_db, decided = [value for value in values[rows[key], SNR] if -63 < value < 63], decisions[rows[key]]
        assert (found.reports[index], found.ues[index]) == (len(decided), len(set(ue[rows[key]])))
        assert (found.flagged[index], found.suspect[index]) == (sum(decided["jammed"]), sum(decided["suspect"]))
        assert found.in_incident[index] == sum(decided["incident_opened_s"] == T0)
        expected = (min(snr_db), sum(snr_db) / len(snr_db)) if snr_db else (math.nan, math.nan)
        assert (found.lowest_snr_db[index], found.mean("ul_snr")[index]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_cut_anywhere_and_sent_in_parts_merges_into_the_whole(seed):
    columns, random = reports(seed), np.random.default_rng(seed)
    cuts = np.split(np.arange(3000), np.sort(random.integers(3000, size=40)))
    sent = [summarise(CELLS, *(column[rows] for column in columns)).to_bytes() for rows in cuts]
    found, whole = merge([*map(Summaries.from_bytes, sent)]), merge([summarise(CELLS, *columns)])
    assert_same(found, whole)
    np.testing.assert_allclose(found.mean("ul_snr"), whole.mean("ul_snr"), atol=1e-4)


def test_malformed_summaries_are_refused():
    packed = some(0).to_bytes()
    for wrong in (b"", b"\x01", packed[:-1], replace(some(0), cell_names=["one"]).to_bytes()):
        with pytest.raises(InputError):
            Summaries.from_bytes(wrong)


def test_late_and_replayed_minutes_read_the_same_before_and_after_they_are_filed(store):
    upkeep, parts = SummaryUpkeep(store), []
    for seed, start_s in enumerate([T0, T0 + 300, 1000 * DAY_S - 300, T0, -300]):
        parts.append(some(seed, start_s=start_s))
        add(store, parts[-1])
        assert_stored(store, *parts)
        upkeep.run(T0)
    upkeep.run(T0 + DAY_S)
    assert_stored(store, *parts)
    held = store.holdings()
    assert (held.days, len(files(store))) == (5, 5)
    assert held.size_bytes == sum(path.stat().st_size for path in files(store))
    few = store.read(-61, 1, ["cell 7", "cell 20", "a cell that never was"])
    assert (few.cell_names, few.minute.tolist()) == (["cell 20", "cell 7"], [-2, -1, 0] * 2)


def test_a_whole_day_keeps_its_levels_to_half_a_step(store):
    day = merge([some(0, seconds=DAY_S, count=50_000)])
    SummaryUpkeep(store).write(day, T0)
    found = store.read(0, math.inf)
    assert_same(found, day, snr_db=0.126, share=0.045)
    np.testing.assert_allclose(found.mean("ul_snr"), day.mean("ul_snr"), atol=0.126)
    np.testing.assert_array_equal(found.ues, day.ues)


def test_the_first_format_of_a_file_still_opens():
    blocks = read_blocks(Path(__file__).parents[1] / "samples" / "summaries-v1.arrow", ["south"])
    found = unpack([("south", 0, blocks["south"])])
    assert (found.minute.tolist(), found.ues.tolist(), found.reports.tolist()) == ([1, 2], [3, 3], [180, 180])
    assert (found.flagged.tolist(), found.suspect.tolist(), found.in_incident.tolist()) == ([0, 30], [0, 6], [0, 15])
    assert found.lowest_snr_db.tolist() == [20, 2]
    assert found.means[:, 1] == pytest.approx([17, -20, -90, 18, 11, 0.05, 0.1, 1023, 8191])


def test_days_expire_by_when_they_were_written_or_when_they_take_too_much_room(store):
    parts = [some(day, start_s=T0 - day * 1000 * DAY_S) for day in range(3)]
    upkeep = SummaryUpkeep(store)
    for day, part in enumerate(parts):
        upkeep.write(merge([part]), T0 + day * DAY_S)
    upkeep.run(T0 + KEPT_S + 1)
    assert_stored(store, *parts[1:])
    upkeep.run(T0, max_bytes=store.holdings().size_bytes - 1)
    assert_stored(store, parts[2])
    assert len(files(store)) == 1


@pytest.mark.parametrize("moment", ["before_commit", "after_commit"])
def test_a_crash_at_any_commit_counts_nothing_twice_and_leaves_no_file_behind(store, moment):
    class Killed(BaseException):
        pass

    def kill_at_the_chosen_commit(_):
        if next(commits_left) == 0:
            raise Killed

    parts = []
    for fatal in range(5):
        parts.append(some(len(parts)))
        add(store, parts[-1])
        SummaryUpkeep(store).file_new_summaries()
        parts.append(some(len(parts)))
        add(store, parts[-1])
        commits_left = itertools.count(fatal, -1)
        event.listen(Session, moment, kill_at_the_chosen_commit)
        try:
            with pytest.raises(Killed):
                SummaryUpkeep(store).run(T0 + DAY_S)
        finally:
            event.remove(Session, moment, kill_at_the_chosen_commit)
        assert_stored(store, *parts)
        SummaryUpkeep(store).run(T0 + DAY_S)
        assert len(files(store)) == 1


def test_a_reader_follows_files_that_are_merged_under_it(store, monkeypatch):
    upkeep, read_blocks = SummaryUpkeep(store), store_module.read_blocks
    for seed in range(2):
        upkeep.write(merge([some(seed)]), T0)

    def read_and_merge(*arguments):
        blocks = read_blocks(*arguments)
        upkeep.run(T0 + DAY_S)
        return blocks

    monkeypatch.setattr(store_module, "read_blocks", read_and_merge)
    assert_stored(store, some(0), some(1))
    assert store.holdings().damaged == []


@pytest.mark.parametrize("damage", ["missing", "cut short", "overwritten"])
def test_a_damaged_file_is_reported_and_passed_over(store, damage):
    upkeep = SummaryUpkeep(store)
    upkeep.write(merge([some(0)]), T0)
    (path,) = files(store)
    content = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(content[:1500] + (bytes(1000) + content[2500:] if damage == "overwritten" else b""))
    for seed in (1, 2):
        add(store, some(seed))
        upkeep.run(T0 + DAY_S)
    assert_stored(store, some(1), some(2))
    assert store.holdings().damaged == [f"summaries/{path.name}"]
    assert len(set(files(store)) - {path}) == 1

    path.unlink(missing_ok=True)
    path.write_bytes(content)
    upkeep.run(T0 + DAY_S)
    assert store.holdings().damaged == [] and len(files(store)) == 1


def test_old_recordings_are_summarised_once_and_a_lost_one_is_passed_over(store):
    recorder = Recorder("xapp", store.database, store.folder)
    for part in range(3):
        recorder.add(report_batch(100 * part, 100, ("a", "b"), first_row=200 * part))
        recorder.flush()
    with store.database.writing() as session:
        session.query(SummaryPartRow).delete()
        session.execute(insert(UnsummarisedRow).from_select(["segment_id"], select(SegmentRow.id)))
        store.folder.remove(session.scalar(select(SegmentRow.file).where(SegmentRow.start_s == T0 + 100)))
    assert not summarise_old_segments(store, for_s=0)
    assert store.read(0, math.inf).reports.sum() == 200
    assert summarise_old_segments(store, for_s=math.inf)
    found = store.read(0, math.inf, ["b"])
    assert (found.reports.sum(), found.lowest_snr_db.min(), found.ues.max()) == (200, 0, 1)
    with store.database.reading() as session:
        assert unsummarised(session) == set()
