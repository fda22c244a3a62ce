from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from e2_sim.scenarios.catalogue import fleet
from e2_sim.scenarios.generator import generate
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from rapp_optimizer.recording import packing, time_sorter
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.recording.segments import DamagedSegmentError, log_of, scan, table_of, write_segment
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from tests.support.odd_logs import with_bit_changed
from tests.support.rapp import T0, batch_of_log


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path, 0)


def awkward_reports(random, rows):
    """Times that tie and go back, and numbers that are whole, decimal, neither, huge or missing."""

    def numbers():
        values = random.normal(0, random.choice([1, 1e4, 1e12, 1e300]), rows)
        values = values.round(random.integers(0, 9)) if abs(values).max() < 1e100 else values
        values[random.random(rows) < random.choice([0, 0.3, 1])] = random.choice([np.nan, np.nan, np.inf])
        return values

    return pa.table(
        {
            "time": T0 + random.integers(0, 20, rows) * random.choice([1, 0.001, 2.0**-20]),
            "cell": random.choice(["b", "a", "Ünï", "z" * 5000, ""], rows),
            "ue": random.choice([0, 7, 3 << 40], rows),
            "ul_snr": numbers(),
            "dl_kbps": numbers(),
            "score": random.random(rows, np.float32).round(random.integers(0, 9)),
            "signs": random.integers(0, 1 << 32, rows, np.uint32),
        }
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_file_gives_back_every_bit_and_each_cells_order(folder, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(packing, "ROWS_PER_GROUP", int(random.choice([7, 100, 1000])))
    tables = [awkward_reports(random, random.integers(1, 200)) for _ in range(random.integers(1, 4))]
    segment = write_segment(folder, "xapp", tables, T0)
    reports = pa.concat_tables(table.sort_by([("cell", "ascending"), ("time", "ascending")]) for table in tables)
    expected = reports.to_pandas()
    assert (segment.rows, segment.start_s, segment.end_s) == (len(reports), *expected["time"].agg(["min", "max"]))

    assert pa.Table.from_batches(scan(folder, [segment], reports.column_names)).to_pandas().equals(expected)

    start_s, end_s = np.sort(random.choice(expected["time"], 2))
    cells = list(random.choice(expected["cell"], 2))
    wanted = expected[expected["time"].between(start_s, end_s, "left") & expected["cell"].isin(cells)]
    part = pa.Table.from_batches(scan(folder, [segment], reports.column_names, start_s, end_s, cells), reports.schema)
    assert part.to_pandas().equals(wanted.reset_index(drop=True))


def test_a_damaged_or_lost_file_is_noted_and_passed_over(folder):
    database, random = Database(folder.root), np.random.default_rng(1)
    database.migrate()
    cut, lost, whole = segments = [write_segment(folder, "xapp", awkward_reports(random, 50), T0) for _ in range(3)]
    with database.writing() as session:
        session.add_all(segments)
    (folder.root / cut.file).write_bytes((folder.root / cut.file).read_bytes()[:100])
    folder.remove(lost.file)
    archive = Archive(database, folder, 10_000)
    assert len(archive.table(0, 2 * T0)) == whole.rows and archive.overview(0, 2 * T0).gaps[0].reason == "damaged"
    assert {each.id for each in archive.segments(0, 2 * T0) if each.damaged_s} == {cut.id, lost.id}
    database.close()


def test_one_changed_byte_of_data_is_found(folder):
    segment = write_segment(folder, "xapp", awkward_reports(np.random.default_rng(0), 300), T0)
    path = folder.root / segment.file
    column = pq.read_metadata(path).row_group(0).column(3)
    content = bytearray(path.read_bytes())
    content[column.data_page_offset + column.total_compressed_size - 20] ^= 1
    path.write_bytes(content)
    with pytest.raises(DamagedSegmentError):
        list(scan(folder, [segment]))


def test_no_changed_bit_of_a_footer_gives_other_reports_or_ends_the_process(folder):
    columns = {"time": T0 + np.arange(20.0), "cell": ["a", "b"] * 10, "ue": range(20), "ul_snr": np.arange(20) / 2}
    segment = write_segment(folder, "xapp", pa.table(columns), T0)
    content = (path := folder.root / segment.file).read_bytes()

    def read():
        return [batch.to_pydict() for batch in scan(folder, [segment], list(columns), T0 + 1, T0 + 18, ["a"])]

    expected = read()
    for place in range(len(content) - 8 - pq.read_metadata(path).serialized_size, len(content)):
        path.write_bytes(with_bit_changed(content, place))
        with suppress(DamagedSegmentError):
            assert read() == expected


def test_damage_to_a_footer_with_no_checksum_does_not_end_the_process(folder):
    table = pa.table({"time": [T0, T0], "cell": ["a", "b"]}, metadata={"jamwatch.rapp_format": "1"})
    segment = write_segment(folder, "xapp", table.append_column("ue", [[1, 2]]), T0)
    pq.write_table(table, path := folder.root / segment.file, row_group_size=1, store_schema=True)
    assert [batch["cell"].to_pylist() for batch in scan(folder, [segment], cells=["b"])] == [["b"]]
    content = path.read_bytes()
    for place in range(len(content) - 8 - pq.read_metadata(path).serialized_size, len(content)):
        path.write_bytes(with_bit_changed(content, place))
        with suppress(DamagedSegmentError, InputError):
            list(scan(folder, [segment], ["time", "cell"], cells=["b"]))


def replayed(folder, log):
    """The recording's size, and whether a replay of it decides as the xApp did."""
    log = log.take(log.time_order())
    live = detect_log(log)
    segment = write_segment(folder, "xapp", table_of(batch_of_log(log, live.decisions)), T0)
    recorded = pa.Table.from_batches(scan(folder, [segment])).sort_by("time")
    again = detect_log(log_of(recorded))
    flags = ("jammed", "suspect", "judged")
    same = all(np.array_equal(again.decisions[name], recorded[name]) for name in flags)
    return segment, same and again.incidents == live.incidents


def test_a_replay_decides_the_same_although_needless_digits_are_dropped(folder):
    log = generate(fleet(cells=20, ues_per_cell=3, duration_s=300))
    computed = [CHANNEL_INDEX[name] for name in ("ul_snr", "ul_rsrp", "rsrp_mean", "dl_bler", "ul_bler", "dl_kbps")]
    log.values[:, computed] *= np.random.default_rng(0).normal(1, 0.01, (len(log), len(computed)))
    segment, same = replayed(folder, log)
    assert same and len(read_log(folder.root / segment.file)) == len(log)


def test_real_logs_take_under_six_bytes_a_report_and_replay_the_same(folder, shared):
    results = {path: replayed(folder, read_log(path)) for path in sorted(shared.glob("data/quiet/*/*.csv"))}
    assert [path for path, (_, same) in results.items() if not same] == []
    segments = [segment for segment, _ in results.values()]
    assert sum(segment.size_bytes for segment in segments) < 6 * sum(segment.rows for segment in segments)


def test_pieces_join_to_the_whole_table_and_a_refusal_comes_first(folder, monkeypatch):
    monkeypatch.setattr(time_sorter, "ROWS_PER_PIECE", 200)
    database, random = Database(folder.root), np.random.default_rng(1)
    database.migrate()
    with database.writing() as session:
        session.add_all(write_segment(folder, "xapp", awkward_reports(random, 500), T0) for _ in range(6))
    archive = Archive(database, folder, 10_000)

    pieces = list(archive.batches(T0, T0 + 15))
    assert len(pieces) > 3
    assert pa.concat_tables(pieces).to_pandas().equals(archive.table(T0, T0 + 15).to_pandas())
    assert list(archive.batches(0, 1)) == []
    with pytest.raises(InputError, match="limit of 100 reports"):
        archive.batches(T0, T0 + 15, max_rows=100)
    database.close()
