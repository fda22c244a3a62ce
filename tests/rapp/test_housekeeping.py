import math
import time
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from sqlalchemy import event
from structlog.testing import capture_logs

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S, in_sample
from rapp_optimizer.recording import recorder, rewriting, runs
from rapp_optimizer.recording.segments import write_segment
from rapp_optimizer.recording.thinning import SHORT_MARGINS_S, Level
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store import waiting_tables
from rapp_optimizer.store.tables.fleet import CellSpanRow, IncidentRow
from rapp_optimizer.store.tables.recordings import HorizonRow, SegmentRow
from rapp_optimizer.store.tables.summaries import UnsummarisedRow
from tests.support.rapp import T0, incident
from tests.support.recordings import DAY_S, Store


@pytest.fixture
def store(tmp_path, database_url):
    made = Store(RappSettings(data_dir=tmp_path, database_url=database_url))
    yield made
    made.database.close()


on_sqlite = pytest.mark.parametrize("database_url", [None])


def with_margins(first, last, lead_in_s=LEAD_IN_S, lead_out_s=LEAD_OUT_S):
    return [*range(first - int(lead_in_s), last + int(lead_out_s))]


def size_bytes(store):
    return sum(segment.size_bytes for segment in store.segments())


def squeeze(store):
    """Make the least room that can be made."""
    store.limited_to(size_bytes(store) - 1).expire(time.time())


def test_labelled_time_outlives_the_retention_time_until_a_day_after_its_label_is_withdrawn(store):
    store.record_stretches(4, 500)
    jam, other = store.label(990, 1010, cell="a"), store.label(1900, 1910, cell="b")
    store.housekeeping.expire(time.time())
    assert len(store.seconds("b")) == 2000

    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.seconds("a") == with_margins(990, 1010) and store.seconds("b") == with_margins(1900, 1910)
    assert store.gaps() == [("retention", 0, 1999, None)]

    store.withdraw(jam)
    store.housekeeping.expire(time.time())
    assert store.seconds("a") == with_margins(990, 1010), "for a day, a withdrawal can be undone"
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.seconds("a") == [] and store.seconds("b") == with_margins(1900, 1910)
    store.withdraw(other)
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.files() == []


@on_sqlite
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


@on_sqlite
def test_no_evidence_goes_in_place_of_quiet_time_from_before_the_clock_was_set_back(store):
    store.write(0, 5000, age_s=-365 * DAY_S)
    store.write(9000, 10_000, jammed=[("a", 9500, 9511)])
    store.limited_to(size_bytes(store) / 2).expire(time.time())
    assert set(store.seconds("a")) >= set(with_margins(9500, 9510)) and len(store.seconds("b")) < 5000


@on_sqlite
def test_quiet_time_is_whole_while_it_fits_and_then_thinned_oldest_first_to_the_sample(store):
    cells = [f"c{number}" for number in range(100)]
    for hour in range(3):
        store.write(hour * 3600, (hour + 1) * 3600, cells, age_s=(5 - hour) * 3600, step=60)
    whole = store.library.archive.log(0, math.inf)
    store.limited_to(size_bytes(store)).expire(time.time())
    assert store.gaps() == []

    squeeze(store)
    sampled = in_sample(whole.cell_names, whole.cell, whole.time_s, 0.01)
    wanted, kept = whole.take(sampled | (whole.time_s >= T0 + 3600)), store.library.archive.log(0, math.inf)
    assert kept.time_s[0] < T0 + 3600 and np.array_equal(kept.values, wanted.values, equal_nan=True)


def test_trouble_is_kept_with_its_margins_whichever_source_tells_of_it(store):
    cells = ["decided", "spell", "open", "silent", "ongoing", "quiet"]
    store.write(0, 1000, cells, age_s=5 * 3600)
    # The rApp has heard nothing yet of what the xApp decided, and the lead-ins are in the file before.
    store.write(1000, 2000, cells, age_s=60, jammed=[("decided", 1100, 1201)], suspect=[("spell", 1010, 1021)])
    store.add(
        IncidentRow(xapp="x", **incident("i", "open", 800, None).model_dump(mode="json")),
        CellSpanRow(cell="silent", state="suspect", start_s=T0 + 400, end_s=T0 + 410, ongoing=False),
        CellSpanRow(cell="ongoing", state="suspect", start_s=T0 + 400, end_s=T0 + 400, ongoing=True),
        CellSpanRow(cell="quiet", state="clear", start_s=T0, end_s=T0 + 2000, ongoing=True),
    )
    squeeze(store)
    assert {cell: [second for second in store.seconds(cell) if second < 1000] for cell in cells} == {
        "decided": [*range(800, 1000)],
        "spell": [*range(710, 1000)],
        "open": [*range(500, 1000)],
        "silent": with_margins(400, 410),
        "ongoing": [*range(100, 1000)],
        "quiet": [],
    }


@on_sqlite
def test_when_evidence_does_not_fit_lead_ins_shorten_then_spells_go_then_incidents_but_never_labels(store):
    store.write(0, 1000, ["a", "b", "d"], suspect=[("a", 500, 511)], jammed=[("b", 500, 511)])
    store.label(500, 510, cell="d")
    full, short = with_margins(500, 510), with_margins(500, 510, *SHORT_MARGINS_S)
    for expected in [(full, full), (short, full), ([], full), ([], [])]:
        (segment,) = store.segments()
        store.limited_to(segment.size_bytes * (1 - segment.pinned_rows / segment.rows) - 1).expire(time.time())
        assert (store.seconds("a"), store.seconds("b"), store.seconds("d")) == (*expected, full)


@on_sqlite
def test_no_limit_takes_what_may_yet_be_a_lead_in_and_a_crowded_disk_spares_the_last_hour(store):
    for number, age_s in enumerate([4000, 3000, 400]):
        store.write(number * 1000, number * 1000 + 10, age_s=age_s)
    store.folder.reserve_bytes = 1 << 60
    store.housekeeping.expire(time.time())
    assert store.seconds("a")[0] == 1000
    store.limited_to(1).expire(time.time())
    assert store.seconds("a") == [*range(2000, 2010)]


@on_sqlite
def test_no_evidence_goes_in_place_of_files_that_await_their_summaries(store):
    old = store.write(0, 1000, age_s=20_000)
    store.write(5000, 6000, jammed=[("a", 5500, 5511)])
    store.add(UnsummarisedRow(segment_id=old.id))
    store.limited_to(old.size_bytes).expire(time.time())
    assert store.seconds("a") == [*range(1000), *with_margins(5500, 5510)]
    store.housekeeping.run()
    assert len(store.housekeeping.summaries.read(T0, T0 + 1000, ["a"])) > 15


def test_a_label_that_arrives_while_its_reports_are_being_removed_saves_them_and_the_rest_still_go(store, monkeypatch):
    store.write(0, 2000, age_s=3 * DAY_S)
    store.write(5000, 5100, age_s=2 * DAY_S)
    store.label(300, 310, cell="a")
    arriving = [(1500, 1510)]

    def write_as_a_label_arrives(*arguments, **options):
        if arriving:
            store.label(*arriving.pop(), cell="b")
        return write_segment(*arguments, **options)

    monkeypatch.setattr(rewriting, "write_segment", write_as_a_label_arrives)
    store.housekeeping.expire(time.time())
    assert store.seconds("a") == with_margins(300, 310) and store.seconds("b") == with_margins(1500, 1510)
    assert len(store.files()) == 1


@on_sqlite
@pytest.mark.parametrize("piece_rows", [7, 150, 1000])
def test_merging_changes_no_report_however_few_fit_in_memory(store, monkeypatch, piece_rows):
    monkeypatch.setattr(rewriting, "MAX_PIECE_ROWS", piece_rows)
    monkeypatch.setattr(waiting_tables, "_IN_MEMORY_BYTES", 5000)
    age_s = time.time() % 3600 + 1800
    for start in range(0, 50, 5):
        store.write(start, start + 5, ["a", "b", "c", "d"], age_s)
    before = store.library.archive.table(T0, T0 + 50)
    store.housekeeping.merge_small_segments()
    assert len(store.files()) == 1 and store.gaps() == [] and store.library.archive.table(T0, T0 + 50).equals(before)


def test_thinned_and_labelled_files_are_merged_too(store):
    store.label(0, 5 * 3600, cell="a")
    for hour in range(5):
        store.write(hour * 3600, (hour + 1) * 3600, age_s=time.time() % DAY_S + 3 * DAY_S - (hour + 1) * 3600, step=60)
    store.housekeeping.run()
    assert len(store.files()) == 1 and len(store.seconds("a")) == 300 and store.seconds("b") == []


@pytest.mark.parametrize("rows_per_file", [10, 250_000])
def test_a_report_is_merged_a_few_times_at_most(rows_per_file):
    segments, rewritten_rows, written_s = [], 0, range(0, 7300, 5)
    for now_s in written_s:
        extent = {"written_s": now_s, "start_s": now_s, "end_s": now_s + 4}
        segments.append(SegmentRow(xapp="x", file="", rows=rows_per_file, size_bytes=1, **extent))
        for first, *others in list(runs.runs_to_merge(segments, now_s)) if now_s % 60 == 0 else ():
            first.rows += sum(each.rows for each in others)
            first.written_s, first.end_s = others[-1].written_s, others[-1].end_s
            segments = [each for each in segments if not any(each is other for other in others)]
            rewritten_rows += first.rows
    assert rewritten_rows <= 2 * rows_per_file * len(written_s)
    assert len(segments) <= 25 + 2 * rows_per_file * len(written_s) / runs.MAX_FILE_ROWS


def test_damage_is_passed_over_and_shown_as_a_gap_until_the_file_is_restored(store):
    age_s = time.time() % 3600 + 1800
    paths = [store.folder.root / store.write(n * 10, n * 10 + 10, age_s=age_s).file for n in range(5)]
    contents = [path.read_bytes() for path in paths]
    paths[1].unlink()
    paths[3].write_bytes(bytes(len(contents[3])))  # Its size gives nothing away.
    for _ in range(2):
        store.housekeeping.run()
    assert store.gaps() == [("damaged", 10, 19, 20), ("damaged", 30, 39, 20)] and not store.housekeeping.problems
    assert len(store.segments()) == 3 and store.seconds("a") == [*range(10), *range(20, 30), *range(40, 50)]

    paths[1].write_bytes(contents[1])
    store.housekeeping.run()
    assert store.gaps() == [("damaged", 30, 39, 20)] and len(store.seconds("a")) == 40

    label = store.label(30, 31, cell="c")
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.files() == [paths[3]], "it may be mended, and holds labelled time"
    store.withdraw(label)
    store.housekeeping.expire(time.time() + 2 * DAY_S)
    assert store.files() == []


@on_sqlite
def test_a_file_that_lacks_reports_is_not_merged_as_if_it_were_whole(store):
    age_s = time.time() % 3600 + 1800
    short, _ = store.write(0, 10, age_s=age_s), store.write(10, 20, age_s=age_s)
    with store.database.writing() as session:
        session.get(SegmentRow, short.id).rows += 5
    store.housekeeping.merge_small_segments()
    assert store.gaps() == [("damaged", 0, 9, 25)]


@on_sqlite
@pytest.mark.parametrize("seed", range(2))
def test_under_any_limits_labelled_time_stays_and_so_does_all_that_is_newer_than_its_horizon(store, seed):
    random, cells, file_s, files = np.random.default_rng(seed), ["a", "b", "c"], 400, 12

    def spans(count):
        starts = random.integers(0, files * file_s - 20, count).tolist()
        return [(str(random.choice(cells)), start, start + 20) for start in starts]

    suspect, jammed, labelled, written_s = spans(8), spans(3), [], []
    for number in range(files):
        extent, age_s = (number * file_s, (number + 1) * file_s), 20_000 - number * 1000 if number < files - 1 else 0
        written_s.append(store.write(*extent, cells, age_s, suspect, jammed).written_s)
    for _ in range(6):
        ((cell, start, end),) = spans(1)
        store.label(start, end, cell=cell)
        labelled += [(cell, second) for second in set(store.seconds(cell)) & {*with_margins(start, end)}]
        store.limited_to(size_bytes(store) * random.uniform(0.5, 0.9)).run()

        kept = {(cell, second) for cell in cells for second in store.seconds(cell)}
        assert len(kept) == sum(segment.rows for segment in store.segments()) and kept >= set(labelled)
        for level, trouble, margins_s in [
            (Level.SHORT_LEAD_INS, suspect, ()),
            (Level.INCIDENTS_ONLY, suspect, SHORT_MARGINS_S),
            (Level.LABELLED_ONLY, jammed, ()),
        ]:
            with store.database.reading() as session:
                horizon = session.get(HorizonRow, int(level))
            newer = range(
                file_s * sum(bool(horizon) and each <= horizon.written_s for each in written_s), files * file_s
            )
            wanted = {(cell, at) for cell, start, end in trouble for at in with_margins(start, end - 1, *margins_s)}
            assert {(cell, second) for cell, second in wanted if second in newer} <= kept


class Killed(BaseException):
    pass


@on_sqlite
def test_a_kill_before_any_commit_loses_no_labelled_report_and_leaks_no_file(store):
    for survived in count():
        start = survived * 10_000
        for part in range(2):
            store.write(start + part * 500, start + part * 500 + 500, age_s=2 * DAY_S)
        store.label(start + 490, start + 510, cell="a")

        def kill(_, left=iter(range(survived))):  # noqa: B008
            if next(left, None) is None:
                raise Killed

        event.listen(store.database.engine, "commit", kill)
        finished = False
        with suppress(Killed):
            store.limited_to(math.inf).expire(time.time())
            finished = True
        event.remove(store.database.engine, "commit", kill)
        store.limited_to(math.inf).expire(time.time())
        assert [second - start for second in store.seconds("a") if second >= start] == with_margins(490, 510)
        assert set(store.files()) == {store.folder.root / each.file for each in store.segments()}
        assert {each.thinning for each in store.segments()} == {Level.LABELLED_ONLY}
        if finished:
            break
    assert survived >= 3


@on_sqlite
def test_a_recorder_that_is_killed_before_its_commit_leaves_no_stray_file(store, monkeypatch):
    def write_and_die(*arguments):
        write_segment(*arguments)
        store.housekeeping.run()
        assert len(store.files()) == 1, "a file that is being recorded is left alone"
        raise Killed

    monkeypatch.setattr(recorder, "write_segment", write_and_die)
    with pytest.raises(Killed):
        store.record_stretches(1, 10)
    with store.database.reading() as session:
        assert store.folder.strays(session) == []
    store.housekeeping.run()
    assert store.files() == []


@on_sqlite
def test_a_failure_is_kept_as_a_problem_until_the_task_succeeds(store, monkeypatch):
    def fail(*_, **__):
        raise OSError(5, "Input/output error")

    store.write(0, 1000, age_s=2 * DAY_S)
    store.label(500, 510, cell="a")
    with monkeypatch.context() as patch:
        patch.setattr(rewriting, "write_segment", fail)
        store.housekeeping.run()
    assert "Input/output" in store.housekeeping.problems["removing old recordings"] and len(store.seconds("b")) == 1000
    store.housekeeping.run()
    assert not store.housekeeping.problems and store.seconds("b") == []
