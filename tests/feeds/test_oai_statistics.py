"""OAI's MAC statistics, from its log and from snapshots of nrMAC_stats.log."""

import pytest

from jamwatch.feeds.oai_statistics import OaiStatistics
from tests.feeds.texts import START_S, oai_frame, oai_ue, parsed, samples

FIRST = {"ul_snr": 27.5, "phr": 40, "cqi": 15, "dl_mcs": 27, "dl_bler": 0.01, "ul_mcs": 25, "ul_bler": 0.02}
FIRST |= {"rsrp_mean": -80}
LATER = FIRST | {"dl_kbps": 1000, "ul_kbps": 100, "rsrp_count": 16}


def of_2021(period):
    return (
        "UE ID 0 RNTI 1a2b (1/1) PH 40 dB PCMAX 20 dBm, average RSRP -80 (16 meas)\n"
        f"UE 0: dlsch_rounds {period}/1/0/0, dlsch_errors 0, pucch0_DTX 0, BLER 0.01000 MCS 27\n"
        f"UE 0: dlsch_total_bytes {160_000 * period}\n"
        f"UE 0: ulsch_rounds {period}/1/0/0, ulsch_DTX 0, ulsch_errors 0\n"
        f"UE 0: ulsch_total_bytes_scheduled 999999, ulsch_total_bytes_received {16_000 * period}\n"
    )


def of_2026(period, means=", average RSRP -80 (16 meas), average SINR -3.-5 (16 meas)"):
    return (
        f"UE RNTI 1a2b CU-UE-ID (none) in-sync PH 40 dB PCMAX 20 dBm{means}\n"
        "UE 1a2b: CSI [CQI 15 RI 2 PMI (0,0)] SRS [UL-RI 1, TPMI 0]\n"
        f"UE 1a2b: dlsch_rounds {period}/1/0/0, dlsch_errors 0, pucch0_DTX 0 (SNR 14.0-1.0) RSSI -60.0, "
        "BLER 0.01000 MCS (1) 27 (Qm 8) CCE fail 0\n"
        f"UE 1a2b: ulsch_rounds {period}/1/0/0, ulsch_errors 0, ulsch_DTX 0, BLER 0.02000 MCS (1) 25 "
        "(Qm 8 deltaMCS 0) NPRB 5 SNR 27.5 (+7.5) RSSI -50.0 CCE fail 0\n"
        "UE 1a2b: LCID 1,2,4, goodput DL    1.00 UL    0.10 Mbps\n"
    )


def log_of(*blocks):
    return "".join(oai_frame(period, block) for period, block in enumerate(blocks))


def test_rates_come_from_totals_and_times_from_frames_that_come_round():
    periods = [6, 7, 8, 11]
    reports = parsed(OaiStatistics(), "".join(oai_frame(n, oai_ue(n), oai_ue(n, "0c0d")) for n in periods))
    assert (reports.time_s[::2].tolist(), reports.rnti[:2].tolist()) == ([0, 1.28, 2.56, 6.4], [0x1A2B, 0xC0D])
    assert samples(reports) == [FIRST] * 2 + [pytest.approx(LATER)] * 6


@pytest.mark.parametrize(
    ("block", "absent", "more"),
    [(of_2021, {"ul_snr", "cqi", "ul_mcs", "ul_bler"}, {}), (of_2026, (), {"dl_sinr": -3.5})],
)
def test_other_versions(block, absent, more):
    expected = {name: value for name, value in LATER.items() if name not in absent} | more
    assert samples(parsed(OaiStatistics(), log_of(block(0), block(1))))[1] == pytest.approx(expected)


@pytest.mark.parametrize(("printed", "db"), [("-3.-5", -3.5), ("0.-5", -0.5), ("-3.5", -3.5), ("-0.5", -0.5)])
def test_figures_under_0_db_as_each_version_prints_them(printed, db):
    block = of_2026(0).replace("-3.-5", printed).replace("SNR 27.5", f"SNR {printed}")
    sample = samples(parsed(OaiStatistics(), log_of(block)))[0]
    assert (sample["ul_snr"], sample["dl_sinr"]) == (db, db)


def test_a_link_that_sent_nothing_has_no_mcs_or_bler():
    last = samples(parsed(OaiStatistics(), log_of(oai_ue(1), oai_ue(1))))[1]
    assert (last.keys() & {"dl_mcs", "ul_mcs", "dl_bler", "ul_bler"}, last["dl_kbps"]) == (set(), 0)


def test_rsrp_that_stops_is_a_count_of_zero_and_rsrp_that_never_came_is_missing():
    for blocks, counts in (
        ([of_2026(0, ""), of_2026(1, ""), of_2026(2), of_2026(3), of_2026(4, "")], [None, None, None, 16, 0]),
        ([oai_ue(n, count=count) for n, count in enumerate([0, 0, 3, 16, 0])], [None, None, None, 16, 0]),
    ):
        rows = samples(parsed(OaiStatistics(), log_of(*blocks)))
        assert [row.get("rsrp_count") for row in rows] == counts
        assert [row.get("rsrp_mean") for row in rows] == [None, None, -80, -80, None]


def test_no_headroom_report_yet():
    blocks = [oai_ue(0).replace("PH 40 dB PCMAX 20", "PH 0 dB PCMAX 0"), oai_ue(1).replace("PH 40", "PH 0")]
    assert [row.get("phr") for row in samples(parsed(OaiStatistics(), log_of(*blocks)))] == [None, 0]


@pytest.mark.parametrize("stamp", ["17500000{:05.2f}0000 ", "2025-06-15T15:07:{:05.2f}0000000Z "])
def test_stamps_give_the_times_and_a_gap_longer_than_the_frames_can_show(stamp):
    text = "".join(oai_frame(n, oai_ue(n), stamp=stamp.format(n * 1.28)) for n in (0, 1, 10))
    reports = parsed(OaiStatistics(), text)
    assert reports.time_s - START_S - 20 * stamp.startswith("2") == pytest.approx([0, 1.28, 12.8], abs=1e-6)
    assert [row.get("dl_kbps") for row in samples(reports)] == [None, pytest.approx(1000), None]


def test_a_report_is_out_as_soon_as_its_list_ends_and_an_empty_cell_is_heard():
    parser = OaiStatistics()
    parser.feed(oai_frame(0, oai_ue(0)).encode(), 50.0)
    assert parser.take().arrival_s.tolist() == [50]
    parser.feed(oai_frame(1).encode(), 51.3)
    assert list(parser.take().heard_s.values()) == [1.28]


def snapshot(period, count=16):
    """With the stale end of an earlier one, which had more UEs."""
    return oai_ue(period, count=count) + "\n\n" + oai_ue(0, "dead")[30:] + oai_ue(0, "beef") + "\n"


def test_snapshots_live_and_joined_in_a_file_agree_and_leave_out_stale_lines():
    counts = [16, 12, 9, 5, 0, 14, 10, 0, 0]
    live, texts = OaiStatistics(), [snapshot(n, count) for n, count in enumerate(counts)]
    for second, text in enumerate(texts):
        live.snapshot(text.encode(), second)
    reports, joined = live.take(), parsed(OaiStatistics(), "".join(texts))
    assert (set(reports.rnti), live.faults.count, samples(reports)[1]["dl_kbps"]) == ({0x1A2B}, 0, 1280)
    assert (samples(joined), joined.time_s.tolist()) == (samples(reports), reports.time_s.tolist())
    # The count is reset between snapshots, so one low count says nothing.
    assert [row.get("rsrp_count") for row in samples(reports)] == [None] * 5 + [14, 14, None, 0]


@pytest.mark.parametrize(("count", "sync", "read"), [(3, "in-sync", None), (0, "in-sync", None), (0, "out-of-sync", 0)])
def test_the_count_of_a_stalled_radio_is_no_reading_but_that_of_a_broken_link_is(count, sync, read):
    text = "".join(map(snapshot, range(6))) + snapshot(6, count).replace("in-sync", sync) * 7
    assert [row.get("rsrp_count") for row in samples(parsed(OaiStatistics(), text))][-6:] == [read] * 6


def test_snapshots_that_name_their_cells_or_have_no_ue():
    parser = OaiStatistics()
    parser.snapshot(f"=== Cell 0 ===\n{oai_ue(1)}\n gNB_scheduler: 9 us\n=== Cell 1 ===\n{oai_ue(1)}\n".encode(), 5)
    assert parser.take().cell.tolist() == [0, 1]
    parser.snapshot(b"\n" + oai_ue(1).encode(), 6)
    assert (len(reports := parser.take()), list(reports.heard_s.values())) == (0, [6])


def test_dates_between_joined_snapshots_give_the_times():
    text = "".join(f"{START_S + 2 * n}\n{oai_ue(n)}{oai_ue(n, '0c0d')}\n" for n in range(3))
    assert (parsed(OaiStatistics(), text).time_s - START_S).tolist() == [0, 0, 2, 2, 4, 4]


def test_damage_costs_only_its_ue_and_is_counted():
    parser, long_line = OaiStatistics(), "x" * 20_000 + "\n"
    text = log_of(oai_ue(0), oai_ue(1).replace("RNTI", "RN\xff") + oai_ue(1, "0c0d"), long_line + oai_ue(2))
    reports = parsed(parser, text + oai_frame(3, oai_ue(3))[:230])
    assert (reports.rnti.tolist(), samples(reports)[2]) == ([0x1A2B, 0xC0D, 0x1A2B], pytest.approx(LATER))
    assert (parser.faults.count, "limit of 10,000 bytes" in parser.faults.latest) == (2, True)
