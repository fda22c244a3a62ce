"""However a log is cut into pieces, it reads the same and `detect` writes the same."""

import random
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jamwatch.detect import streaming
from jamwatch.detect.decisions import check_overwrites, write_detection
from jamwatch.errors import InputError
from jamwatch.logs import reader
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.parsing import delimited, files, parquet, scales, words
from jamwatch.logs.reader import LogFile, read_log, read_log_and_use
from jamwatch.logs.writer import writing
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from tests.support.odd_logs import odd_log, with_bit_changed

OPTIONS = ReadOptions(needs_labels=False)


@pytest.fixture
def cut_into(monkeypatch):
    """Has even a short file read from the disk in blocks, and handed on in pieces of so many rows."""

    def cut(rows):
        monkeypatch.setattr(reader, "PIECE_ROWS", rows)
        monkeypatch.setattr(parquet, "_BATCH_ROWS", rows + 5)
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 50 * rows)
        monkeypatch.setattr(words, "_RECENT_VALUES", 2)
        monkeypatch.setattr(files, "_SHORT_TEXT_BYTES", 0)

    return cut


def saved(folder, content):
    (path := folder / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def reading(path):
    try:
        log, use = read_log_and_use(path, OPTIONS)
    except InputError as error:
        return str(error)
    return vars(log) | vars(use)


def stream(path, out_stem):
    return streaming.detect_file(LogFile(path, OPTIONS), lambda cell: Parameters(), {}, out_stem, lambda share: None)[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def jammed_log(cells=("north", "south"), seconds=60):
    rows = (
        f"{1750000000 + s},{cell},1,{8 if 30 <= s < 40 else 30 + s % 2}\n" for s in range(seconds) for cell in cells
    )
    return "time,cell,ue,ul_snr\n" + "".join(rows)


def assert_streams_as_whole(path, cut_into, rows):
    log = read_log(path, OPTIONS)
    totals = write_detection(log, detect_log(log), path.parent / "whole" / "log")
    cut_into(rows)
    assert stream(path, path.parent / "pieces" / "log") == totals
    assert contents(path.parent / "pieces") == contents(path.parent / "whole")
    return totals


@pytest.mark.parametrize("seed", range(120))
def test_any_piece_size_reads_the_same_log_or_gives_the_same_refusal(tmp_path, monkeypatch, cut_into, seed):
    path, rng = saved(tmp_path, odd_log(seed)), random.Random(-seed)
    monkeypatch.setattr(scales, "_SAMPLE_ROWS", rng.choice([30, 20_000]))
    whole = reading(path)
    cut_into(rng.randrange(8, 130))
    np.testing.assert_equal(reading(path), whole)


def test_any_piece_size_and_any_order_give_the_same_results(tmp_path, cut_into):
    incidents = 0
    for seed in range(1000, 1040):
        (folder := tmp_path / str(seed)).mkdir()
        cut_into(1000)
        if not isinstance(reading(path := saved(folder, odd_log(seed))), str):
            incidents += assert_streams_as_whole(path, cut_into, random.Random(-seed).randrange(8, 130)).incidents
    assert incidents >= 10


def test_pieces_of_one_row(tmp_path, cut_into):
    assert assert_streams_as_whole(saved(tmp_path, jammed_log(["north"])), cut_into, 1).incidents == 1


@pytest.mark.parametrize("last_row", ['1750000060,"a,b",1,30', "1750000060,east,1,30", "1750000031,south,2,30"])
def test_a_late_name_in_quotes_a_late_cell_or_a_late_report(tmp_path, monkeypatch, cut_into, last_row):
    monkeypatch.setattr(streaming, "_USUAL_CELLS", 2 if "east" in last_row else 3)
    assert assert_streams_as_whole(saved(tmp_path, jammed_log() + last_row), cut_into, 20).incidents == 2


@pytest.mark.parametrize(
    ("last_row", "message"), [("never,north,1,30", "row 122, column 'time'"), ("1,2,3,4,5,6", "row 122 has 6 fields")]
)
def test_a_late_fault_names_its_row_and_leaves_earlier_results_alone(tmp_path, cut_into, last_row, message):
    cut_into(10)
    stream(saved(tmp_path, jammed_log(["west"])), tmp_path / "out" / "log")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match=f"log: {message}"):
        stream(saved(tmp_path, jammed_log() + last_row), tmp_path / "out" / "log")
    assert contents(tmp_path / "out") == before


def test_the_wider_limits_hold_only_for_what_is_read_in_pieces(tmp_path, cut_into):
    def rows_in(text, most_in_pieces):
        options = ReadOptions(limits=Limits(max_rows=50))
        file = LogFile(saved(tmp_path, text), options, Limits(max_rows=most_in_pieces))
        return file.read(lambda pieces: sum(map(len, pieces)))[0]

    cut_into(10)
    assert rows_in(jammed_log(), 120) == 120
    with pytest.raises(InputError, match="limit of 119 rows"):
        rows_in(jammed_log(), 119)
    with pytest.raises(InputError, match="limit of 50 rows"):
        rows_in("time,field,value\n" + "".join(f"{second},cqi,9\n" for second in range(60)), 120)


@pytest.mark.parametrize("kind", ["csv", "parquet", "parquet with dates as text"])
def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch, cut_into, kind):
    def peak_bytes(rows):
        table = pd.DataFrame({"time": 1750000000 + np.arange(rows), "ue": np.arange(rows) % 7, "ul_snr": 30})
        if "text" in kind:
            table["time"] = np.datetime_as_string(table.time.to_numpy().astype("datetime64[s]"), "ms")
        path = saved(tmp_path, table.to_csv(index=False) if kind == "csv" else table.to_parquet())
        before_bytes = pa.total_allocated_bytes()
        tracemalloc.start()
        try:
            return LogFile(path).read(
                lambda pieces: max(
                    tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - before_bytes for _ in pieces
                )
            )[0]
        finally:
            tracemalloc.stop()

    cut_into(5000)
    monkeypatch.setattr(scales, "_SAMPLE_ROWS", 100)
    # Held whole, the longer would take 40 MB more. Parquet's pages, of up to 1 MB, are larger in it.
    assert peak_bytes(220_000) - peak_bytes(20_000) < 4e6


def test_a_long_text_that_parquet_repeats_is_not_spelt_out(tmp_path, cut_into):
    cut_into(500)
    times = ["1" * 100_000] * 499 + [f"{1750000000 + second}.000000" for second in range(2000)]
    path = saved(tmp_path, pd.DataFrame({"time": times, "cqi": 9}).to_parquet())
    table = files.read_table(path, lambda titles: {"time": 0}, Limits())
    assert table.columns["time"].nbytes < 1e6


def test_damage_to_parquets_metadata_is_refused_without_ending_the_process(tmp_path, cut_into):
    cut_into(1)  # The row group is then longer than a batch, and its text is probed first.
    table = pa.table({"time": [f"{1750000000 + second}" for second in range(7)], "cqi": [9] * 7})
    pq.write_table(table, path := tmp_path / "log", store_schema=False)
    content, refusals = path.read_bytes(), 0
    for place in range(len(content) - 8 - pq.read_metadata(path).serialized_size, len(content)):
        refusals += isinstance(reading(saved(tmp_path, with_bit_changed(content, place))), str)
    assert refusals > 20


def test_what_a_killed_run_left_is_removed_but_not_what_another_is_writing(tmp_path):
    with writing(tmp_path / "log.v1.csv"):
        (running,) = tmp_path.iterdir()
        shutil.copy(running, tmp_path / ".log.v1.csv.killed.partial")
        unrelated = shutil.copy(running, tmp_path / ".notes.csv.killed.partial")
        check_overwrites([tmp_path / "log.v1"], [])
        assert set(tmp_path.iterdir()) == {running, unrelated}
