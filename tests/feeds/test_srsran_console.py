"""The console tables of srsRAN's gNB and eNB."""

import pytest

from jamwatch.feeds.srsran_console import SrsranConsole
from tests.feeds.texts import CONSOLE_HEADER, SAMPLE, START_S, console_row, parsed, samples

TABLES = {
    "23.10": (
        " pci rnti  cqi  ri  mcs  brate   ok  nok  (%)  dl_bs | pusch  mcs  brate   ok  nok  (%)    bsr",
        "   4 4601   12   1   20   3.0M   75   25  25%      0 |  24.5    9   8.8k    5    0   0%      0",
        {"phr": None},
    ),
    "25.04": (
        " pci rnti | cqi  ri  mcs  brate   ok  nok  (%)  dl_bs | pusch  rsrp  ri  mcs  brate   ok  nok  (%) bsr ta phr",
        "   4 4601 |  12 1.0   20   3.0M   75   25  25%   1.1k |  24.5   ovl   1    9   8.8k    5    0   0%   0 -9n  0",
        {"phr": 0},
    ),
    "srsRAN 4G": (
        "rat  pci rnti  cqi  ri  mcs  brate   ok  nok  (%) | pusch  pucch  phr  mcs  brate   ok  nok  (%)    bsr",
        "lte    4 4601   12   0   20   3.0M   75   25  25% |  24.5   11.0    0    9   8.8k    5    0   0%    0.0",
        {"phr": None},
    ),
    "srsLTE 18": (
        "rnti  cqi    ri   mcs  brate   bler   snr   phr   mcs  brate   bler    bsr",
        "4601  12.0  0.0  20.0   3.0M  25.0%  24.5  23.0   9.0   8.8k     0%    0.0",
        {},
    ),
}


@pytest.mark.parametrize("release", TABLES)
def test_the_header_says_what_a_row_holds(release):
    header, row, changes = TABLES[release]
    reports = parsed(SrsranConsole(), f"Cell pci=4, bw=20 MHz\n{header}\n{row}\n")
    assert samples(reports) == [{name: value for name, value in (SAMPLE | changes).items() if value is not None}]
    assert reports.rnti.tolist() == [0x4601]


def test_an_idle_ue_has_only_its_rates():
    row = (
        "   4 4601 | n/a n/a    0      0    0    0   0%      0 |   n/a   n/a    0      0    0    0   0%   0   n/a  n/a"
    )
    assert samples(parsed(SrsranConsole(), CONSOLE_HEADER + row)) == [{"dl_kbps": 0, "ul_kbps": 0}]


def test_a_report_ends_when_a_ue_comes_again():
    both = console_row() + CONSOLE_HEADER + console_row(pci=5)
    reports = parsed(SrsranConsole(period_s=0.5), CONSOLE_HEADER + both * 2 + console_row())
    assert (reports.time_s.tolist(), reports.cell.tolist()) == ([0, 0, 0.5, 0.5, 1], [4, 5, 4, 5, 4])


def test_stamped_lines_give_the_times():
    lines = [*CONSOLE_HEADER.splitlines(True), console_row(), console_row("4602"), console_row("4603")]
    seconds = ["40", "40", "40", "40.25", "40.251", "57"]
    text = "".join(f"2025-06-15T15:06:{second}Z {line}" for second, line in zip(seconds, lines, strict=True))
    assert (parsed(SrsranConsole(), text).time_s - START_S).tolist() == [0.25, 0.25, 17]


def test_a_damaged_row_is_counted_and_other_output_is_not():
    parser = SrsranConsole()
    rows = (
        console_row().replace("24.5", "24 5"),
        "Late: 3; load 5%\n",
        "RF: underflow" + console_row(),
        console_row()[:70],
    )
    assert len(parsed(parser, CONSOLE_HEADER + "".join(rows))) == 1
    assert (parser.faults.count, parser.faults.first) == (1, "line 4 does not fit the table's header")
