"""A log as people and programs save it gives the same result as a clean one, or a message that names the cause."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing import delimited
from jamwatch.logs.reader import read_log
from tests.support.logs import assert_same_log, column, read_text
from tests.support.schedules import workbook

CLEAN = """time,cell,ue,ul_snr,dl_bler,dl_kbps,label
1750000000,north,7,32.5,0.01,58000,0
1750000000,south,8,-3.25,0.5,1600,1
1750000001.5,north,7,,0,900.5,
"""
HEADER, *ROWS = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def test_a_clean_log(tmp_path):
    log = read_text(tmp_path, CLEAN)
    assert log.time_s.tolist() == [1750000000, 1750000000, 1750000001.5]
    assert (log.cell_names, log.cell.tolist()) == (["north", "south"], [0, 1, 0])
    assert (log.ue_names, log.ue.tolist()) == (["7", "8"], [0, 1, 0])
    assert log.label.tolist() == [0, 1, -1]
    assert column(log, "ul_snr") == [32.5, -3.25, None]
    assert np.count_nonzero(~np.isnan(log.values)) == 8


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Run 4\n\n" + CLEAN,
        CLEAN.replace("1750000000", "2025-06-15 15:06:40").replace("1750000001.5", "2025-06-15 15:06:41.5"),
    ],
    ids=["numbers", "titles", "dates"],
)
def test_a_workbook_is_read_as_its_csv(tmp_path, text):
    (path := tmp_path / "log.xlsx").write_bytes(workbook(text))
    assert_same_log(read_log(path), read_text(tmp_path, CLEAN))


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("58000", "58.000").replace("1600", "1.600"),
    "thousands commas": CLEAN.replace("58000", '"58,000"').replace("1600", '"1,600"'),
    "thousands spaces": GERMAN.replace("58000", "58\N{NO-BREAK SPACE}000"),
    "marks that differ by column": GERMAN.replace("32,5", "32.5").replace("3,25", "3.25").replace("1600", "1.600"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "letter case and units": CLEAN.replace(HEADER, "Time (s),CELL,UE ID,UL SNR [dB],DL-BLER,dl_kbps,Label"),
    "titles": "Run 4, Tuesday\n\nsep=,\n" + CLEAN,
    "empty rows": f"{HEADER}\n\n{ROWS[0]}\n,,,,,,\n{ROWS[1]}\n  \n{ROWS[2]}\n\n",
    "comment": f"{HEADER}\n{ROWS[0]}\n# jammer on\n{ROWS[1]}\n{ROWS[2]}\n",
    "joined files": f"{HEADER}\n{ROWS[0]}\n\ufeff{HEADER}\n{ROWS[1]}\n{ROWS[2]}\n",
    "spaces": CLEAN.replace(",", ", "),
    "trailing separator on rows": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "trailing separator on header": CLEAN.replace("label", "label,"),
    "short row": CLEAN.replace("900.5,", "900.5"),
    "a note over two lines": f'{HEADER},note\n{ROWS[0]},"one\ntwo, ""three"""\n{ROWS[1]},5" dish\n{ROWS[2]},\n',
    "label words": CLEAN.replace(",0\n", ",No\n").replace(",1\n", ",TRUE\n").replace(",\n", ",n/a\n"),
    "whole numbers with a point": CLEAN.replace(",7,", ",7.0,").replace(",8,", ",8.0,").replace(",1\n", ",1.0\n"),
    "units in values": CLEAN.replace("32.5", "32.5 dB").replace(",0.5,", ",50%,").replace("-3", "\N{MINUS SIGN}3"),
    "words for missing": CLEAN.replace("7,,", "7,#N/A,"),
    "milliseconds": CLEAN.replace("1750000000", "1750000000000").replace("1750000001.5", "1750000001500"),
    "nanoseconds": CLEAN.replace("1750000000", "175" + "0" * 16).replace("1750000001.5", "17500000015" + "0" * 8),
    "gzip": gzip.compress(GERMAN.encode()),
    "Parquet from pandas": pd.read_csv(io.StringIO(CLEAN)).to_parquet(),
    "Parquet with dates and booleans": pd.read_csv(io.StringIO(CLEAN), dtype={"label": "boolean", "cell": "category"})
    .assign(time=lambda rows: pd.to_datetime(rows.time, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"))
    .to_parquet(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_log(tmp_path, variant):
    assert_same_log(read_text(tmp_path, VARIANTS[variant]), read_text(tmp_path, CLEAN))


@pytest.mark.parametrize("variant", ["empty rows", "joined files", "a note over two lines", "thousands points"])
def test_the_block_size_changes_nothing(tmp_path, monkeypatch, variant):
    clean = read_text(tmp_path, CLEAN)
    for characters in range(1, 120, 7):
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", characters)
        assert_same_log(read_text(tmp_path, VARIANTS[variant]), clean)


@pytest.mark.parametrize(
    "date",
    [
        "2025-06-15T15:06:40Z",
        "2025-06-15 15:06:40",
        "2025-06-15T17:06:40.000+02:00",
        "2025-06-15 17:06:40 UTC+02:00",
        "2025-06-15 15:06:40,000",
        "2025/06/15 15:06:40",
        "20250615T150640Z",
        "15.06.2025 15:06:40",
        "15/6/25 15:06:40",
        "6/15/2025 3:06:40 PM",
        "15 Jun 2025 15:06:40",
        "Sun, 15 Jun 2025 15:06:40 GMT",
        "June 15, 2025 3:06:40 pm",
    ],
)
def test_date_spellings(tmp_path, date):
    assert read_text(tmp_path, f"time;cqi\n{date};9\n").time_s.tolist() == [1750000000]


def test_date_and_time_in_two_columns(tmp_path):
    assert read_text(tmp_path, "Date,Time,cqi\n15/06/2025,15:06:40,9\n").time_s.tolist() == [1750000000]


def test_an_ambiguous_date_needs_the_option_or_a_row_that_settles_it(tmp_path):
    text = "time,cqi\n01/02/2025 00:00:00,9\n"
    with pytest.raises(InputError, match=r"row 2.*--date-order"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, date_order="dmy").time_s[0] == 1738368000
    assert read_text(tmp_path, text, date_order="mdy").time_s[0] == 1735776000
    assert read_text(tmp_path, text + "01/13/2025 00:00:00,9\n").time_s[0] == 1735776000
    with pytest.raises(InputError, match=r"row 2.*not a date"):
        read_text(tmp_path, "time,cqi\n13/02/2025 00:00:00,9\n", date_order="mdy")


def test_times_from_zero_are_seconds_unless_the_title_says_otherwise(tmp_path):
    assert read_text(tmp_path, "time,cqi\n0,9\n0.5,9\n").time_s.tolist() == [0, 0.5]
    assert read_text(tmp_path, "time (ms),cqi\n0,9\n500,9\n").time_s.tolist() == [0, 0.5]
    assert read_text(tmp_path, "time (ns),cqi\n500000000000,9\n").time_s.tolist() == [500]


def test_units_in_titles_are_converted(tmp_path):
    log = read_text(tmp_path, "time,DRB.UEThpDl (Mbps),dl_bler (%)\n0,1.5,25\n")
    assert (column(log, "dl_kbps"), column(log, "dl_bler")) == ([1500], [0.25])


def test_other_names_map_through_the_option(tmp_path):
    text = CLEAN.replace(HEADER, "T,site,imsi,SINR (dB),dl_bler,dl_kbps,attack")
    columns = {"time": "T", "cell": "site", "ue": "IMSI", "ul_snr": "sinr", "label": "attack"}
    assert_same_log(read_text(tmp_path, text, columns=columns), read_text(tmp_path, CLEAN))
    with pytest.raises(InputError, match="no column 'snr' to read as ul_snr"):
        read_text(tmp_path, CLEAN, columns={"ul_snr": "snr"})
    with pytest.raises(InputError, match="cannot map a column to 'snr'"):
        read_text(tmp_path, CLEAN, columns={"snr": "ul_snr"})


def test_channel_columns_may_be_empty(tmp_path):
    log = read_text(tmp_path, "time,ul_snr\n0,\n1,\n")
    assert (len(log), np.isnan(log.values).all(), log.cell_names, log.ue_names) == (2, True, ["cell"], ["ue"])


def test_a_value_cut_short_at_the_end_of_the_file_is_missing(tmp_path):
    assert column(read_text(tmp_path, CLEAN + "1750000002,north,7,3"), "ul_snr")[3] is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("Run 4\ntime,power,noise\n1,2,3\n", "no usable channel.*rsrp_min.*ul_prbs.*time, power, noise"),
        ("when,cqi\n1,2\n", "no time column"),
        ("time,cqi,CQI\n1,2,3\n", "columns 2 and 3 could both be cqi"),
        ("Title\n\ntime,ul_snr\n1,\n2,low\n", "row 5, column 'ul_snr': 'low' is not a number"),
        (CLEAN.replace(",1\n", ",2\n"), "row 3, column 'label': '2' is not a label"),
        (CLEAN.replace("1750000001.5", ""), "row 4, column 'time': an empty field"),
        (CLEAN.replace("1750000001.5", "inf"), "row 4, column 'time'"),
        (CLEAN.replace("-3.25", "-3,25"), "row 3 has 8 fields"),
        (CLEAN.replace("south", '"south'), "row 3 has a stray quotation mark"),
        (CLEAN + HEADER.replace("ul_snr,dl_bler", "dl_bler,ul_snr") + "\n", "row 5"),
        ("time;dl_kbps\n1;1,600\n", "row 2.*fraction or thousands"),
        ("time,cqi\n15:06:40,9\n", "row 2.*not a date"),
        ("time,cqi\n2025-06-15 15:06:40 CEST,9\n", "row 2.*not a date"),
        ("time,cqi\n45823.62963,9\n", "day number"),
        ("time,cqi\n" + "".join(f"{n}000,9\n" for n in range(9)), "seconds or milliseconds"),
        ("time,ue,cqi\n" + "1.75E+12,1,9\n" * 9, "too coarse"),
        ("time,imsi,cqi\n" + "".join(f"{n // 2},{n % 2},9\n" for n in range(10)), "--column ue="),
        ("time,ue,cqi\n" + "".join(f"{n // 60 * 60 + 1750000020},{n // 20},9\n" for n in range(900)), "too coarse"),
        ("time,cell,imsi,cqi\n" + "".join(f"{n // 4},{n % 2},{n % 4},9\n" for n in range(40)), "--column ue="),
        ("time,dl_bler\n0,0.5\n1,4\n2,12\n3,35\n", "row 3.*for percentages"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("south", "Zürich").encode("cp1252"), "row 3.*not UTF-8"),
        (CLEAN.replace("south", "s" * 257), "row 3.*limit of 256"),
        (pd.DataFrame({"time": [1], "cell": "a\0b", "cqi": 9}).to_parquet(), "row 1.*not UTF-8 text"),
        (pd.DataFrame({"time": [1], "cqi": [[9, 8]]}).to_parquet(), "(nested|cast)"),
        ("x" * 200_000, "limit of 100,000 characters"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "gzip data is damaged"),
        (b"PAR1 and no more", "Parquet data is damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"^upload: .*{message}"):
        read_text(tmp_path, content, name="upload")


@pytest.mark.parametrize(("unit", "kbps"), [("Mb/s", 2e3), ("Gbps", 2e6), ("b/s", 2e-3), ("kb/s", 2)])
def test_a_throughput_unit_counts_however_it_is_spelt(tmp_path, unit, kbps):
    assert column(read_text(tmp_path, f"time,DRB.UEThpDl ({unit})\n0,2\n"), "dl_kbps") == [kbps]


@pytest.mark.parametrize("variant", ["tabs", "gzip", "Parquet from pandas"])
def test_limits(tmp_path, variant):
    assert len(read_text(tmp_path, VARIANTS[variant], limits=Limits(max_rows=3))) == 3
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_text(tmp_path, VARIANTS[variant], limits=Limits(max_rows=2))
    with pytest.raises(InputError, match="limit of 100 bytes"):
        read_text(tmp_path, VARIANTS[variant], limits=Limits(max_bytes=100))


def test_gzip_is_bounded_by_what_it_expands_to(tmp_path):
    member = gzip.compress(b"0,9\n" * 2**18)
    with pytest.raises(InputError, match="limit of 100,000 bytes"):
        read_text(tmp_path, member, limits=Limits(max_bytes=100_000))
    with pytest.raises(InputError, match="200 times its size"):
        read_text(tmp_path, member * 100)


def test_parquet_is_bounded_by_what_it_expands_to(tmp_path):
    content = pd.DataFrame({"time": ["1" * 1000] * 1000, "cqi": 9}).to_parquet()
    with pytest.raises(InputError, match="limit of 100,000 bytes"):
        read_text(tmp_path, content, limits=Limits(max_bytes=100_000))


def test_the_real_logs_read_as_pandas_reads_them(shared):
    for path in (shared / "data").glob("*/*/01.csv"):
        log, expected = read_log(path), pd.read_csv(path)
        np.testing.assert_allclose(log.time_s, expected.time, rtol=1e-15)
        np.testing.assert_array_equal(log.label, expected.label.fillna(-1))
        for name in CHANNEL_INDEX.keys() & set(expected):
            np.testing.assert_allclose(log.values[:, CHANNEL_INDEX[name]], expected[name], rtol=1e-14)
