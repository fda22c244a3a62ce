"""Columns that are not needed, that the user speaks of, or that are in another scale."""

import numpy as np
import pandas as pd
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.reader import read_log_and_use
from tests.support.logs import column, read_text

NOISE = np.random.default_rng(0).normal(0, 1, 200)


def read(folder, content, **options):
    (path := folder / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log_and_use(path, ReadOptions(**options))


def table(**columns):
    return pd.DataFrame({"time": 1750000000 + np.arange(200), "dl_mcs": 20, **columns}).to_csv(index=False)


def test_a_column_that_is_not_numbers_is_left_out_unless_it_is_needed(tmp_path):
    text = "time,ul_snr,DL MCS,rank\n1,20,24/0,2/1\n2,21,25/0,2/1\n"
    log, use = read(tmp_path, text)
    assert (column(log, "dl_mcs"), use.used) == ([None, None], {"time": "time", "ul_snr": "ul_snr"})
    assert use.left_out == {"rank": "", "DL MCS": "not numbers"}
    assert use.warnings[0].startswith("row 2, column 'DL MCS': '24/0' is not a number")
    for columns in ({"dl_mcs": "DL MCS"}, {"ul_snr": "-"}):
        with pytest.raises(InputError, match="'24/0' is not a number"):
            read(tmp_path, text, columns=columns)


def test_a_stray_word_costs_only_itself(tmp_path):
    log, use = read(tmp_path, "Title\n\ntime,ul_snr\n1,20\n2,low\n3,21\n")
    assert column(log, "ul_snr") == [20, None, 21]
    assert use.warnings == ["row 5, column 'ul_snr': 'low' is not a number; 1 such value is read as missing"]


@pytest.mark.parametrize(
    "content",
    [
        "time,ul_snr,label\n1,20,barrage\n",
        "time,ul_snr,label,Label\n1,20,1,0\n",
        "time,ul_snr,cqi,CQI\n1,20,9,8\n",
        "time,ul_snr,source\n1,20,Zürich\n".encode("cp1252"),
        pd.DataFrame({"time": [1], "ul_snr": 20, "cqi": [[9, 8]], "label": [[1]]}).to_parquet(),
        pd.DataFrame({"time": [1], "ul_snr": 20, "cqi": b"\xff"}).to_parquet(),
    ],
    ids=["odd label", "two labels", "two of a channel", "source", "nested", "binary"],
)
def test_what_deciding_does_not_need_never_refuses_a_file(tmp_path, content):
    log, use = read(tmp_path, content, needs_labels=False)
    assert (column(log, "ul_snr"), log.label.tolist(), list(use.used)) == ([20], [-1], ["time", "ul_snr"])
    assert all(use.left_out.values())


@pytest.mark.parametrize("text", ["(1,2)", "1,2,4", "table 1, 27"])
def test_commas_in_a_column_of_text_cast_no_doubt_on_the_numbers(tmp_path, text):
    assert column(read_text(tmp_path, f'time,ul_snr,dl_mcs\n1,28.125,"{text}"\n'), "ul_snr") == [28.125]


def test_a_user_can_leave_a_column_out(tmp_path):
    text = "time,cell,ul_snr,dl_nof_ok,dl_nof_nok,label\n1,a,20,3,1,barrage\n"
    with pytest.raises(InputError, match="--column label=-"):
        read(tmp_path, text)
    log, use = read(tmp_path, text, columns=dict.fromkeys(("label", "cell", "dl_bler", "rssi"), "-"))
    assert (log.cell_names, column(log, "dl_bler")) == (["cell"], [None])
    assert use.lines() == ["used time, ul_snr", "left out cell, dl_nof_ok, dl_nof_nok, label (as asked)"]


def test_a_user_can_give_a_unit(tmp_path):
    text = "time,rate,dl_bler,SNR (dB),RSRP\n500,1.5,25,275,80\n"
    columns = {"time": "(ms)", "dl_kbps": "rate (Mbps)", "dl_bler": "(%)", "ul_snr": "SNR (0.1 dB)"}
    log = read_text(tmp_path, text, columns=columns | {"rsrp_mean": "(-1 dBm)"})
    values = [column(log, name)[0] for name in ("dl_kbps", "dl_bler", "ul_snr", "rsrp_mean")]
    assert (log.time_s[0], values) == (0.5, [1500, 0.25, 27.5, -80])
    with pytest.raises(InputError, match=r"\(knots\) is not a unit of dl_kbps; give one of bps"):
        read_text(tmp_path, text, columns={"dl_kbps": "(knots)"})


@pytest.mark.parametrize(("title", "bare_kbps"), [("DRB.UEThpDl", 0.5), ("dl_kbps", 500), ("dl_brate", 0.5)])
@pytest.mark.parametrize("mark", ".,")
def test_rates_with_their_own_units(tmp_path, title, bare_kbps, mark):
    rates = [f"8{mark}8kbps", "30M", f"1{mark}5 Gbit/s", "250k", "12 bps", "n/a", "500"]
    text = f"time;{title}\n" + "".join(f"{n};{rate}\n" for n, rate in enumerate(rates))
    assert column(read_text(tmp_path, text), "dl_kbps") == [8.8, 30_000, 1.5e6, 250, 0.012, None, bare_kbps]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("dl_bler", np.repeat([0, 38], [170, 30]), r"row 172.*--column 'dl_bler=\(%\)'"),
        ("ul_snr", 275 + 5 * NOISE, r"outside -63.5 to 80 dB.*\(0.1 dB\)"),
        ("rsrp_mean", 70 + NOISE.round(), "outside -156 to -20 dBm"),
        ("rsrp_mean", 0.5 + NOISE / 9, "outside"),
        ("cqi", 80 + NOISE.round(), "outside 0 to 15"),
        ("ul_snr", 0.5 + NOISE / 9, "normalised"),
        ("ul_snr", (NOISE - NOISE.mean()) / NOISE.std(), "normalised"),
        ("ul_snr", NOISE / 9, "normalised"),
        ("cqi", np.repeat([15, 14, 4], [100, 70, 30]) / 15, "normalised"),
        ("ul_mcs", np.repeat([0.6, 0.4, -2.3], [100, 70, 30]), "normalised"),
        ("cqi", np.repeat([150, 40], [170, 30]), "outside 0 to 15"),
        ("dl_kbps", 3e7 + 1000 * NOISE, "over 10 Gbit/s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_scale_is_refused_with_its_cure(tmp_path, name, values, cause):
    text = table(**{name: values})
    with pytest.raises(InputError, match=f"{cause}.*--column {name}=-"):
        read_text(tmp_path, text)
    assert len(read_text(tmp_path, text, columns={name: "-"})) == len(read_text(tmp_path, text, checks_scales=False))


def test_placeholders_and_a_deep_fade_are_no_other_scale(tmp_path):
    text = table(rsrp_mean=np.repeat([0, 255, -80], [90, 90, 20]), ul_snr=0.5 + NOISE, cqi=255, rssi=50 + NOISE)
    assert read(tmp_path, text)[1].left_out == {"rssi": "another scale"}


def test_a_column_of_one_value_out_of_range_gets_a_warning(tmp_path):
    warnings = read(tmp_path, table(cqi=255, rsrp_mean=np.repeat([0, -80], [190, 10])))[1].warnings
    assert warnings == [
        "row 2, column 'cqi': '255' is outside 0 to 15 index, like most of the column, and counts as missing"
    ]
