import pytest

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval, any_covered, apply_intervals, read_intervals
from tests.support.logs import read_text

LOG = "time,cell,ue,cqi,label\n3,a,1,9,\n0,a,1,9,1\n1,a,1,9,0\n1,a,2,9,\n2,b,1,9,\n"


def intervals_of(folder, text):
    (folder / "labels.csv").write_text(text)
    return read_intervals(folder / "labels.csv")


def test_a_schedule_lists_jams(tmp_path):
    text = "Jammer schedule\n\nDate;Start time;Stop\n15.06.2025;15:06:40;15:07:00\n"
    assert intervals_of(tmp_path, text) == [Interval(1750000000, 1750000020, 1)]


def test_cell_ue_and_label_are_optional(tmp_path):
    text = "start,end,label,cell,ue\n1,2,yes,a,7\n3,4,off\n"
    assert intervals_of(tmp_path, text) == [Interval(1, 2, 1, "a", "7"), Interval(3, 4, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end\n1,2\n5,4\n", "row 3, column 'end': '4' is not after"),
        ("start,length\n1,2\n", "expected start and end"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        intervals_of(tmp_path, text)


@pytest.mark.parametrize(
    ("intervals", "elsewhere", "expected"),
    [
        ([Interval(1, 3)], None, [-1, 1, 1, 1, 1]),
        ([Interval(1, 9, cell="a", ue="2")], 0, [0, 1, 0, 1, 0]),
        ([Interval(0, 9), Interval(0, 2, 0, cell="a")], None, [1, 0, 0, 0, 1]),
        ([Interval(0, 9, cell="c")], None, [-1, 1, 0, -1, -1]),
    ],
)
def test_applying_to_an_unsorted_log(tmp_path, intervals, elsewhere, expected):
    log = read_text(tmp_path, LOG)
    assert apply_intervals(log, intervals, elsewhere).label.tolist() == expected
    assert log.label.tolist() == [-1, 1, 0, -1, -1]
    assert any_covered(log, intervals) == (intervals[0].cell != "c")
