"""Made-up output of each stack, in the layouts that their sources print, and helpers for comparing parsers' results."""

import json
from itertools import pairwise

import numpy as np

from jamwatch.feeds.reports import Sample

START_S = 1750000000
UE = {"pci": 4, "rnti": 17921, "cqi": 12, "dl_mcs": 20, "dl_brate": 3e6, "dl_nof_ok": 75, "dl_nof_nok": 25}
UE |= {"pusch_snr_db": 24.5, "ul_mcs": 9, "ul_brate": 8800.0, "ul_nof_ok": 5, "ul_nof_nok": 0}
UE |= {"pusch_rsrp_db": -12.5, "last_phr": 23}
ENB_UE = {"ue_rnti": 70, "dl_cqi": 12.0, "dl_mcs": 20.0, "dl_bitrate": 3e6, "dl_bler": 25.0, "ul_snr": 24.5}
ENB_UE |= {"ul_mcs": 9.0, "ul_bitrate": 8800.0, "ul_bler": 0.0, "ul_phr": 23.0, "bearer_list": []}
# What both of them, and the console's rows, should give.
SAMPLE = {"ul_snr": 24.5, "phr": 23, "cqi": 12, "dl_mcs": 20, "dl_bler": 0.25, "dl_kbps": 3000}
SAMPLE |= {"ul_mcs": 9, "ul_bler": 0, "ul_kbps": 8.8}


def udp_report(second, *ues):
    return {"timestamp": START_S + second, "ue_list": [{"ue_container": ue} for ue in ues]}


def websocket_report(second, *ues):
    cell = {"cell_metrics": {"pci": 4}} | ({"ue_list": list(ues)} if ues else {})
    return {"cells": [cell], "timestamp": f"{np.datetime64(START_S + second, 's')}.000"}


def enb_report(second, *ues):
    cell = {"carrier_id": 0, "pci": 4, "ue_list": [{"ue_container": ue} for ue in ues]}
    return {"type": "metrics", "timestamp": START_S + second, "cell_list": [{"cell_container": cell}]}


def json_lines(reports, **style):
    return "".join(json.dumps(report, **style) + "\n" for report in reports)


CONSOLE_HEADER = """
          |--------------------DL---------------------|-------------------------UL------------------------------
 pci rnti | cqi  ri  mcs  brate   ok  nok  (%)  dl_bs | pusch  rsrp  mcs  brate   ok  nok  (%)    bsr     ta  phr
"""


def console_row(rnti="4601", snr_db=24.5, pci=4):
    downlink = f"{pci:4} {rnti} |  12 1.0   20   3.0M   75   25  25%  1.10M"
    return f"{downlink} | {snr_db:5} -12.5    9   8.8k    5    0   0%      0   200n   23\n"


def oai_ue(period, rnti="1a2b", snr_db=27.5, count=16):
    """A UE that takes 160,000 bytes a period, and sends a tenth of that."""
    return (
        f"UE RNTI {rnti} CU-UE-ID 1 in-sync PH 40 dB PCMAX 20 dBm, average RSRP {-80 * bool(count)} ({count} meas)\n"
        f"UE {rnti}: CQI 15, RI 1, PMI (0,0)\n"
        f"UE {rnti}: dlsch_rounds {900 * period}/1/0/0, dlsch_errors 0, pucch0_DTX 0, BLER 0.01000 MCS (1) 27\n"
        f"UE {rnti}: ulsch_rounds {90 * period}/1/0/0, ulsch_errors 0, ulsch_DTX 0, BLER 0.02000 MCS (1) 25 "
        f"(Qm 8 deltaMCS 0 dB) NPRB 5  SNR {snr_db:.1f} dB\n"
        f"UE {rnti}: MAC:    TX {160_000 * period:14} RX {16_000 * period:14} bytes\n"
        f"UE {rnti}: LCID 1: TX            479 RX            345 bytes\n"
    )


def oai_frame(period, *ues, stamp=""):
    return f"\x1b[0m{stamp}[NR_MAC]   Frame.Slot {period * 128 % 1024}.0\n{''.join(ues)}\n"


def parsed(parser, text, cuts=()):
    data = text if isinstance(text, bytes) else text.encode()
    for start, end in pairwise([0, *sorted(cuts), len(data)]):
        parser.feed(data[start:end])
    parser.finish()
    return parser.take()


def samples(reports):
    """Each row's values by name, without those that are missing."""
    rows = (zip(Sample._fields, row, strict=True) for row in reports.values.tolist())
    return [{name: value for name, value in row if not np.isnan(value)} for row in rows]


def assert_same_reports(actual, expected):
    for name in ("time_s", "cell", "rnti", "values"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))
