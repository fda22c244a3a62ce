import pytest

from jamwatch.logs.intervals import Interval, apply_intervals, rows_covered
from tests.support.logs import read_text

LOG = "time,cell,ue,cqi,label\n3,a,1,9,\n0,a,1,9,1\n1,a,1,9,0\n1,a,2,9,\n2,b,1,9,\n"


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
    assert any(map(len, rows_covered(log, intervals))) == (intervals[0].cell != "c")
