"""What holds for every parser: whole, in arbitrary pieces, and with damage."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.feeds.oai_statistics import OaiStatistics
from jamwatch.feeds.srsran_console import SrsranConsole
from jamwatch.feeds.srsran_json import SrsranJson
from tests.feeds import texts
from tests.feeds.texts import assert_same_reports, parsed


def json_layout(report, ue, snr_field, **style):
    return SrsranJson, "", lambda n, snr_db: json.dumps(report(n, ue | {snr_field: snr_db}), **style) + "\n"


# Each is a parser, the start of its text, and one report by its number and SNR.
LAYOUTS = {
    "UDP": json_layout(texts.udp_report, texts.UE, "pusch_snr_db", indent=2),
    "WebSocket": json_layout(texts.websocket_report, texts.UE, "pusch_snr_db"),
    "srsENB": json_layout(texts.enb_report, texts.ENB_UE, "ul_snr"),
    "console": (SrsranConsole, texts.CONSOLE_HEADER, lambda n, snr_db: texts.console_row(snr_db=snr_db)),
    "OAI's log": (OaiStatistics, "", lambda n, snr_db: texts.oai_frame(n, texts.oai_ue(n, snr_db=snr_db))),
    "OAI's snapshots": (OaiStatistics, "", lambda n, snr_db: texts.oai_ue(n, snr_db=snr_db) + "\n"),
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS)
snrs_db = st.lists(st.integers(-200, 600).filter(bool).map(lambda tenths: tenths / 10), min_size=3, max_size=12)


def written(layout, snrs):
    parser, start, report = LAYOUTS[layout]
    return parser, start.encode(), [report(n, snr_db).encode() for n, snr_db in enumerate(snrs)]


@every_layout
@given(snrs=snrs_db, piece_bytes=st.integers(1, 700))
def test_every_report_is_read_whatever_the_pieces(layout, snrs, piece_bytes):
    make_parser, start, reports = written(layout, snrs)
    text, parser = start + b"".join(reports), make_parser()
    whole = parsed(parser, text)
    assert (whole.values[:, 0].tolist(), parser.faults.count) == (snrs, 0)
    assert (np.diff(whole.time_s) > 0).all()
    assert_same_reports(parsed(make_parser(), text, range(0, len(text), piece_bytes)), whole)


@every_layout
@given(snrs=snrs_db, junk=st.binary(max_size=20) | st.sampled_from([b'"', b"{", b"}", b"[", b"\n"]), data=st.data())
def test_damage_to_one_report_spares_the_others_whatever_the_pieces(layout, snrs, junk, data):
    make_parser, start, reports = written(layout, snrs)
    at = data.draw(st.integers(0, len(reports[1]) - 2))
    end = data.draw(st.integers(at, len(reports[1]) - 2))
    reports[1] = reports[1][:at] + junk + reports[1][end:]
    text, one, other = start + b"".join(reports), make_parser(), make_parser()
    whole = parsed(one, text)
    read = whole.values[:, 0].tolist()
    assert (read[0], read[2 - len(snrs) :]) == (snrs[0], snrs[2:])
    assert_same_reports(parsed(other, text, data.draw(st.lists(st.integers(0, len(text)), max_size=40))), whole)
    assert one.faults == other.faults


@every_layout
@given(snrs=snrs_db, data=st.data())
def test_a_text_cut_anywhere_gives_no_wrong_snr_and_no_fault(layout, snrs, data):
    make_parser, start, reports = written(layout, snrs)
    text, parser = start + b"".join(reports), make_parser()
    read = parsed(parser, text[: data.draw(st.integers(0, len(text)))]).values[:, 0]
    assert (read[~np.isnan(read)].tolist(), parser.faults.count) == (snrs[: np.count_nonzero(~np.isnan(read))], 0)
