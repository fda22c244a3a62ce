"""Schedules as people type them: each lands where it was meant to, or is refused with its row and cause."""

import io
import zipfile
from datetime import UTC, datetime, timedelta

import openpyxl
import pandas as pd
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from tests.support.schedules import JAM_S, saved, schedule_of, workbook

DAY = "2025-06-15"
UTC_ROW, BERLIN_ROW = f"{DAY} 15:11:00,{DAY} 15:12:00", f"{DAY} 17:11:00,{DAY} 17:12:00"
either_format = pytest.mark.parametrize("form", [str, workbook], ids=["csv", "xlsx"])


@either_format
@pytest.mark.parametrize(
    "text",
    [
        "start,end\n1750000260,1750000320",
        f"date,start_ms,end_ms\n{DAY},1750000260000,1750000320000",
        "Jammer schedule\n\nDate;Start time;Stop\n15.06.2025;15:11:00;15:12:00\n",
        f"Day,From,To\n{DAY},1511,1512",
        "Date,Start,End\n20250615,151100,151200",
        "Date;Begin;Finish\n15. 6. 25;15.11;15.12",
        "Date;Start;End\n15.6.2025;15,11;15.12.00",
        "Date;Jammer on;Jammer off\n15 June 2025;15h11;3:12 p.m.",
        "Start;End\n15.6.2025 15.11;15.6.2025 15.12 Uhr",
        f"Start,End\n{DAY} 1511,1512",
        f"Start,End\n{DAY} 15:11:00,15:12",
        "Start,End\n20250615T151100Z,2025-06-15T10:12:00.000-05:00",
        "Start;End\nSun Jun 15 17:11:00 CEST 2025;Sun Jun 15 2025 17:12:00 GMT+0200 (Central European Summer Time)",
        "Start;End\nJune 15, 2025 at 3:11 PM;15:12 15/06/2025",
        "Start date,Start time,End date,End time\n6/15/2025,3:11 PM,6/15/2025,3:12 PM",
        "Start,End\n15 Jun 2025 15:11:00,15-Jun-25 15:12",
        f"Start;Duration (ms)\n{DAY} 15:11:00;60 000",
        f"Start date,End date\n{UTC_ROW}",
        f"Date,Time,Duration (min)\n{DAY},15:11,1",
        f"Start,duration_s\n{DAY} 15:11:00,60",
        f"Start,Length\n{DAY} 15:11:00,00:01:00",
        f"Start,Duration (mm:ss)\n{DAY} 15:11:00,1:00",
        f"Start,Duration\n{DAY} 15:11:00,0 min 60 s",
        f"Start,End,Duration\n{UTC_ROW},1",
        f"start_utc,end_utc\n{UTC_ROW}",
        f"Start (hh:mm:ss),End (planned)\n{UTC_ROW}",
        f"Start [GMT+02:00],End\n{BERLIN_ROW}",
        f"Start time CEST,End time CEST\n{BERLIN_ROW}",
        f"Start (Berlin time),End (Europe/Berlin)\n{BERLIN_ROW}",
        f"Date (UTC-4),Start,End\n{DAY},11:11,11:12",
        f"Start,End,TZ\n{DAY} 20:41:00,{DAY} 20:42:00,+05:30",
        f"Start,End,UTC offset\n{BERLIN_ROW},2",
        f"Start,End,Time zone\n{BERLIN_ROW},europe/berlin",
        f"Start,End\n{DAY} 17:11 UTC+2,{DAY} 17:12",
        f"Exported 09:00 UTC\nAll in local time (UTC+2)\nStart,End\n{BERLIN_ROW}",
        f"Time zone:,Berlin\nStart,End\n{BERLIN_ROW}",
        f"Start,End,Note\n{BERLIN_ROW},times in CEST",
        f"Start,End,Offset\n{BERLIN_ROW},+02:00",
        f"start_cest,endTime +02:00\n{BERLIN_ROW}",
        f"Start (UTC\N{EN DASH}4),End (ISO)\n{DAY}_11:11,{DAY} 11:12",
        f"Start,End,Jammer gain (dB),Jam detected,Comment,Site\n{UTC_ROW},0,no,jam,WEST",
        f"Time zone:,+02:00\nStart,End\n{BERLIN_ROW}",
        f"Timezone: Berlin\nStart,End\n{BERLIN_ROW}",
        f"Start,End\n{BERLIN_ROW}\n# times in UTC+2\n# exported 09:00 UTC",
        f"Start,End\n# times in Europe/Berlin,\n{BERLIN_ROW}",
        f"Start,End,Note\n{BERLIN_ROW},\n,,all times CEST",
        f"Start,End,Status,Note\n{UTC_ROW},Done,\n,,,checked by Ana",
    ],
)
def test_each_spelling_is_the_same_jam(tmp_path, text, form):
    assert schedule_of(tmp_path, form(text)).intervals == [Interval(*JAM_S)]


@either_format
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("23:58,00:02", [("23:58", 240)]),
        ("23:00,24:00", [("23:00", 3600)]),
        ("0005,0905", [("00:05", 9 * 3600)]),
        (f"15.00,15.10\n{DAY},15.50,15.52", [("15:00", 600), ("15:50", 120)]),
        ("12:00 AM,12:30 PM", [("00:00", 45_000)]),
    ],
)
def test_times_of_day(tmp_path, rows, expected, form):
    found = schedule_of(tmp_path, form(f"Date,Start,End\n{DAY},{rows}")).intervals
    starts = [f"{datetime.fromtimestamp(each.start_s, UTC):%d %H:%M}" for each in found]
    assert [(start, each.end_s - each.start_s) for start, each in zip(starts, found, strict=True)] == [
        (f"15 {start}", length_s) for start, length_s in expected
    ]


@either_format
@pytest.mark.parametrize(
    ("titles", "first", "second", "ignored"),
    [
        ("Status", "ON", "OFF", []),
        ("Mode", "on", "off", []),
        ("Jammer active", "Yes", "No", []),
        ("Jammer,TX", "USRP,1", "USRP,0", ["Jammer"]),
        ("Notes", "", "off", []),
        ("Checked,State", "no,Active", "yes,Idle", ["Checked"]),
        ("Jammer on/off", "1", "0", []),
        ("Traffic,Mode", "off,on", "on,off", ["Traffic"]),
        ("Cancelled,Status", "no,on", "yes,off", ["Cancelled"]),
    ],
)
def test_off_rows_are_clean(tmp_path, titles, first, second, ignored, form):
    schedule = schedule_of(tmp_path, form(f"start,end,{titles}\n1,2,{first}\n3,4,{second}"))
    assert (schedule.rows, schedule.ignored_columns) == ({2: Interval(1, 2, 1), 3: Interval(3, 4, 0)}, ignored)


@either_format
@pytest.mark.parametrize(
    ("title", "jam", "other"),
    [
        ("Cancelled", "no", "yes"),
        ("Canceled?", "", "x"),
        ("Jammer off", "no", "yes"),
        ("Jammer disabled", "FALSE", "TRUE"),
        ("No jamming", "0", "1"),
        ("Done", "yes", "no"),
        ("Result", "ok", "failed"),
        ("Note", "the last was cancelled", "Cancelled: rain"),
    ],
)
def test_a_row_that_was_called_off_is_no_jam(tmp_path, title, jam, other, form):
    text = f"start,end,{title}\n1,2,{jam}"
    assert schedule_of(tmp_path, form(text)).intervals == [Interval(1, 2, 1)]
    with pytest.raises(InputError, match=r"row 3, column .* says that this was no jam"):
        schedule_of(tmp_path, form(f"{text}\n3,4,{other}"))


@pytest.mark.parametrize("column", ["Traffic,on,off", "UE state,active,idle", "Detected,on,off", "Jammer ID,1,0"])
def test_a_column_about_something_else_makes_no_jam_clean(tmp_path, column):
    title, first, second = column.split(",")
    schedule = schedule_of(tmp_path, f"start,end,{title}\n1,2,{first}\n3,4,{second}")
    assert ([each.label for each in schedule.intervals], schedule.ignored_columns) == ([1, 1], [title])


@either_format
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end\n1,2\n\n5,4\n", "row 4, column 'end': '4' is not after"),
        ("start,size\n1,2\n", "expected start and end.*Rename them in the file's header$"),
        ("start,end\n15:11,15:12", "row 2, column 'start'.* has no date"),
        (f"date,start,end\n{DAY},15:11,15:12\n,15:14,15:15", "row 3, column 'start'.* has no date"),
        (f"date,start,end\n{DAY},15:12,15:11", "row 2.* is not after"),
        (f"date,start,end\n{DAY},12:58,1:02", "row 2.* is not after"),
        (f"date,start,end,AM/PM\n{DAY},3:11,3:12,PM", "row 2, column 'AM/PM'.* in the same field"),
        (f"date,start,end\n{DAY},1511,1572", "row 2.* is not a time of day"),
        (f"date,start,end\n{DAY},15.25,15.5", "row 2.* or hours with decimals"),
        (f"date,start,end\n{DAY},15:11,", "row 2.* an empty field"),
        ("date,start,end\n45823,15:11,15:12", "row 2, column 'date'.* is not a date"),
        ("date,start,end\n06-07-2025,15:11,15:12", "row 2.* the day or the month first"),
        (f"start,duration\n{DAY} 15:11:00,60", "row 2.* has no unit"),
        (f'start,duration (s)\n{DAY} 15:11:00,"1,200"', "row 2, column 'duration.*1,200"),
        (f"start,duration\n{DAY} 15:11:00,1:30", "row 2.* minutes or hours"),
        (f"start,end,duration (s)\n{UTC_ROW},600", "row 2.* is not the 60 s"),
        (f"start,end,status\n{UTC_ROW},cancelled", "row 2, column 'status'.* is not a label"),
        (f"start,end,mode\n{UTC_ROW},sweep\n{UTC_ROW},off", "row 2, column 'mode'.* is not a label"),
        (f"start,end,type\n{UTC_ROW},barrage\n{UTC_ROW},none", "row 2, column 'type'.* is not a label"),
        (f"start (Munich),end\n{BERLIN_ROW}", "row 2.* names no one time zone"),
        (f"start,end,Jammer 1,Jammer 2\n{UTC_ROW},off,on", "'Jammer 1' and 'Jammer 2' could both say"),
        (f"start (local),end\n{BERLIN_ROW}", "row 2.* names no one time zone"),
        (f"start,end\n# in CEST\n{BERLIN_ROW}\n# from here UTC\n{UTC_ROW}", "row 3.*'CEST or UTC', which names no"),
        (f"start (IST),end\n{BERLIN_ROW}", "row 2.* names no one time zone"),
        (f"start (CET),end\n{BERLIN_ROW}", "row 2.* the clocks were on CEST"),
        (f"start,end,tz\n{BERLIN_ROW},Europe/Berlni", "row 2.*'Europe/Berlni'"),
        (f"start,end,tz\n{BERLIN_ROW},UTC+2\n{BERLIN_ROW},", "row 3.* has no zone, unlike other rows"),
        ("start,end,tz\n2025-03-30 02:30:00,2025-03-30 04:00:00,Europe/Berlin", "row 2.* does not exist"),
        ("start,end,tz\n2025-10-26 02:30:00,2025-10-26 04:00:00,Europe/Berlin", "row 2.* came twice"),
    ],
)
def test_refusals_name_the_row_and_the_cause(tmp_path, text, message, form):
    with pytest.raises(InputError, match=message):
        schedule_of(tmp_path, form(text))


@pytest.mark.parametrize(
    ("title", "lacks_zone"),
    [
        ("Start", True),
        ("Start (local)", True),
        ("Start (Munich)", True),
        ("Start (CET)", True),
        ("Start (CEST)", False),
    ],
)
def test_a_chosen_zone_settles_what_the_file_leaves_open(tmp_path, title, lacks_zone):
    schedule = schedule_of(tmp_path, f"{title},End\n{BERLIN_ROW}", "Europe/Paris")
    assert (schedule.intervals, schedule.lacks_zone) == ([Interval(*JAM_S)], lacks_zone)


@pytest.mark.parametrize("title", ["Cell No.", "Affected cell", "NR Cell ID", "Sector"])
def test_titles_of_the_cell(tmp_path, title):
    assert schedule_of(tmp_path, f"start,end,{title},Cancelled\n1,2,north,no").intervals == [Interval(1, 2, 1, "north")]


def test_a_chosen_zone_never_overrules_the_file(tmp_path):
    assert schedule_of(tmp_path, f"Start (UTC),End\n{UTC_ROW}", "Asia/Tokyo").intervals == [Interval(*JAM_S)]
    with pytest.raises(InputError, match="not what the clocks of Asia/Tokyo are called"):
        schedule_of(tmp_path, f"Start (IST),End\n{UTC_ROW}", "Asia/Tokyo")
    with pytest.raises(InputError, match="row 2"):
        schedule_of(tmp_path, f"Start,End\n{DAY} 15:11:5,{DAY} 15:12", "Asia/Tokyo")
    with pytest.raises(InputError, match="'Mars' is not a time zone"):
        schedule_of(tmp_path, f"Start,End\n{UTC_ROW}", "Mars")


def test_an_abbreviation_tells_the_repeated_hour_from_its_twin(tmp_path):
    (jam,) = schedule_of(tmp_path, "start,end\n2025-10-26 02:30 CEST,2025-10-26 02:30 CET").intervals
    assert jam.end_s - jam.start_s == 3600


def test_one_date_settles_the_order_of_all(tmp_path):
    (jam,) = schedule_of(tmp_path, "start,end\n06/30/2025 23:00,07/01/2025 01:00").intervals
    assert jam.end_s - jam.start_s == 7200


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_parquet_keeps_its_zone(tmp_path, zone):
    start, end = (pd.Timestamp(time_s, unit="s", tz=zone) for time_s in JAM_S)
    content = pd.DataFrame({"start": [start], "end": [end], "label": [True], "tags": [["a"]]}).to_parquet()
    assert schedule_of(tmp_path, content).intervals == [Interval(*JAM_S)]


def test_a_workbooks_merged_cells_formats_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("Jams")
    sheet.append(["Date", "Cell", "Start", "Duration"])
    sheet.append([datetime.fromisoformat(DAY), "north", 15.5, timedelta(seconds=90)])
    sheet.append([None, None, 16, timedelta(minutes=1)])
    sheet["C2"].number_format = sheet["C3"].number_format = "0.00"
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("B2:B3")
    at_s = JAM_S[0] + 39 * 60
    expected = [Interval(at_s, at_s + 90, cell="north"), Interval(at_s + 600, at_s + 660, cell="north")]
    assert schedule_of(tmp_path, saved(book)).intervals == expected

    book.copy_worksheet(sheet)
    with pytest.raises(InputError, match="'Jams' and 'Jams Copy' both have the columns"):
        schedule_of(tmp_path, saved(book))


def test_a_damaged_or_huge_workbook_is_refused(tmp_path):
    with pytest.raises(InputError, match="or a damaged one"):
        schedule_of(tmp_path, workbook("start,end\n1,2")[:-40])
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(65 << 20))
    with pytest.raises(InputError, match="more than the limit of 67,108,864 bytes"):
        schedule_of(tmp_path, file.getvalue())
