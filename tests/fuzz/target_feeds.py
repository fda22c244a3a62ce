"""The parsers of srsRAN's and OAI's feeds. No input raises, and where it is cut into pieces changes nothing."""

import json
import zlib

import numpy as np

from jamwatch.errors import InputError
from jamwatch.feeds.oai_statistics import OaiStatistics
from jamwatch.feeds.srsran_console import SrsranConsole
from jamwatch.feeds.srsran_json import SrsranJson
from tests.feeds import texts


def seeds() -> list[bytes]:
    reports = [texts.udp_report(0, texts.UE), texts.websocket_report(1, texts.UE), texts.enb_report(2, texts.ENB_UE)]
    samples = [
        texts.json_lines(reports),
        texts.json_lines(reports, indent=1),
        json.dumps(reports),
        texts.CONSOLE_HEADER + texts.console_row() + "1750000000.5 " + texts.console_row(),
        "".join(texts.oai_frame(n, texts.oai_ue(n)) for n in range(3)),
        "".join(texts.oai_frame(n, texts.oai_ue(n), stamp=f"2025-06-15T15:06:4{n}Z ") for n in range(2)),
        "".join(f"=== Cell 0 ===\n{texts.oai_ue(n)}\n" for n in range(2)),
    ]
    return [text.encode() for text in samples]


def check(data: bytes) -> None:
    rows, piece_bytes = 0, 1 + len(data) // 300 + zlib.crc32(data) % 90
    for make_parser in (SrsranJson, SrsranConsole, OaiStatistics):
        one, other = make_parser(), make_parser()
        whole = texts.parsed(one, data)
        texts.assert_same_reports(texts.parsed(other, data, range(0, len(data), piece_bytes)), whole)
        assert one.faults == other.faults
        assert (np.isfinite(whole.time_s) & (whole.time_s >= 0) & (whole.rnti >= 0) & (whole.rnti <= 0xFFFF)).all()
        rows += len(whole)

    # Whatever came before, the next good message is read.
    srsran, oai = SrsranJson(), OaiStatistics()
    srsran.message(data, 1.0)
    srsran.message(json.dumps(texts.udp_report(9, texts.UE)), 2.0)
    oai.snapshot(data, 1.0)
    oai.snapshot(texts.oai_ue(9).encode(), 2.0, arrival_s=2.0)
    assert (srsran.take().arrival_s[-1], oai.take().arrival_s[-1]) == (2.0, 2.0)
    if not rows:
        raise InputError("no report is left")
