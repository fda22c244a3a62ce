"""The parsers of gNBs' own statistics: as a live feed, and in `jamwatch detect` on a small and a large file of each."""

import json
import random
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.bench_detect import JAMWATCH, run
from benchmarks.figures import Figure
from jamwatch.feeds.reports import by_channel
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.channels import CHANNEL_INDEX

CELLS, UES = 1000, 10
SMALL_REPORTS, LARGE_REPORTS = 2000, 200_000
START_S = 1_750_000_000
_RNTIS = range(0x4601, 0x4601 + UES)
_noise = random.Random(1)


def ocudu_ue(pci: int, rnti: int) -> dict[str, float]:
    """With as many fields as OCUDU writes, most of them 32-bit numbers in full."""
    ue = {"ue": rnti % 100, "pci": pci, "rnti": rnti, "cqi": 14, "pusch_snr_db": _noise.gauss(28, 0.5), "last_phr": 20}
    ue |= {"pusch_rsrp_db": _noise.gauss(-12, 0.3), "pucch_snr_db": _noise.gauss(20, 1)}
    for link in ("dl", "ul"):
        ue |= {f"{link}_mcs": 26, f"{link}_brate": _noise.gauss(3e6, 1e4), f"{link}_nof_ok": 990, f"{link}_nof_nok": 9}
    ue |= {f"nof_pucch_invalid_harqs_{n}": 0 for n in range(11)}
    return ue | {f"avg_pusch_harq_delay_{n}": _noise.random() for n in range(16)}


def ocudu_report(second: int, pci: int = 1) -> str:
    metrics = {"pci": pci, "latency_histogram": list(range(10))} | {f"failed_allocs_{n}": 0 for n in range(16)}
    cell = {"cell_metrics": metrics, "ue_list": [ocudu_ue(pci, rnti) for rnti in _RNTIS]}
    return json.dumps({"cells": [cell], "timestamp": _date(second)}) + "\n"


def udp_report(second: int, pci: int = 1) -> str:
    ues = [{"ue_container": ocudu_ue(pci, rnti)} for rnti in _RNTIS]
    return json.dumps({"timestamp": START_S + second, "ue_list": ues}, indent=2)


def _date(second: int) -> str:
    return datetime.fromtimestamp(START_S + second, UTC).strftime("%Y-%m-%dT%H:%M:%S.000")


def oai_report(period: int) -> str:
    ues = (
        f"UE RNTI {rnti:x} CU-UE-ID 1 in-sync PH 40 dB PCMAX 20 dBm, average RSRP -80 (16 meas)\n"
        f"UE {rnti:x}: CQI 15, RI 1, PMI (0,0)\n"
        f"UE {rnti:x}: dlsch_rounds {900 * period}/1/0/0, dlsch_errors 0, pucch0_DTX 0, BLER 0.01000 MCS (1) 27\n"
        f"UE {rnti:x}: ulsch_rounds {90 * period}/1/0/0, ulsch_errors 0, ulsch_DTX 0, BLER 0.02000 MCS (1) 25 "
        f"(Qm 8 deltaMCS 0 dB) NPRB 5  SNR {_noise.gauss(28, 0.5):.1f} dB\n"
        f"UE {rnti:x}: MAC:    TX {160_000 * period:14} RX {36_000 * period:14} bytes\n"
        + "".join(f"UE {rnti:x}: LCID {lcid}: TX            479 RX            345 bytes\n" for lcid in (1, 2, 4))
        for rnti in _RNTIS
    )
    return f"[NR_MAC]   Frame.Slot {period * 128 % 1024}.0\n{''.join(ues)}\n"


def console_report(second: int) -> str:
    header = (
        " pci rnti | cqi  ri  mcs  brate   ok  nok  (%)  dl_bs | pusch  rsrp  mcs  brate   ok  nok  (%)  bsr ta phr\n"
    )
    return header * (second % 10 == 0) + "".join(
        f"   1 {rnti:x} |  15 1.0   27    30M  990    0   0%  1.10M | {_noise.gauss(28, 0.5):5.1f} -12.0   27   250k"
        "  100    0   0%      0   200n   20\n"
        for rnti in _RNTIS
    )


def influx_report(second: int) -> str:
    """The eleven fields that Jamwatch reads, and three more."""
    date, fields = _date(second), ((rnti, list(ocudu_ue(1, rnti).items())[2:16]) for rnti in _RNTIS)
    rows = (f",,0,{date}Z,{value},{name},ue_info,1,{rnti:x}\n" for rnti, items in fields for name, value in items)
    return ",result,table,_time,_value,_field,_measurement,pci,rnti\n" * (second == 0) + "".join(rows)


def fields_report(second: int) -> str:
    ues = [{"timestamp": START_S + second} | ocudu_ue(1, rnti) | {"dl_brate": "3.1Mbps"} for rnti in _RNTIS]
    return "".join(",".join(map(str, row)) + "\n" for row in [ues[0]] * (second == 0) + [ue.values() for ue in ues])


def write_text(report: Callable[[int], str]) -> Callable[[Path, int], None]:
    def write(path: Path, periods: int) -> None:
        with path.open("w") as file:
            file.writelines(map(report, range(periods)))

    return write


def write_flexric(path: Path, periods: int) -> None:
    def rows() -> Iterator[tuple[float, ...]]:
        for n in range(periods):
            for rnti in _RNTIS:
                totals = (125_000 * n, 30_000 * n, 900 * n, 200 * n)
                yield ((START_S + n) * 10**6, 3584, rnti, *totals, _noise.gauss(28, 0.5), 15, 27, 25, 30, 0.01, 0.01)

    titles = "tstamp,nb_id,rnti,dl_aggr_tbs,ul_aggr_tbs,dl_aggr_prb,ul_aggr_prb,pusch_snr,wb_cqi,dl_mcs1,ul_mcs1,phr"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE MAC_UE({titles},dl_bler,ul_bler)")
        database.executemany(f"INSERT INTO MAC_UE VALUES ({','.join('?' * 14)})", rows())


FORMATS = {
    "OCUDU's JSON": write_text(ocudu_report),
    "OAI's log": write_text(oai_report),
    "srsRAN's console": write_text(console_report),
    "srsRAN's fields as CSV": write_text(fields_report),
    "InfluxDB's CSV": write_text(influx_report),
    "FlexRIC's database": write_flexric,
}


def share_of_a_core(report: Callable[[int, int], str]) -> float:
    """One second's messages, each taken alone and laid out for the detector, which is the worst case."""
    messages, parser, spent_s = [report(0, pci).encode() for pci in range(CELLS)], SrsranJson(), []
    for _ in range(7):
        started_s, rows = time.process_time(), 0
        for message in messages:
            parser.message(message, 0.0)
            rows += len(by_channel(parser.take().values, CHANNEL_INDEX))
        spent_s.append(time.process_time() - started_s)
        assert rows == CELLS * UES
    return sorted(spent_s)[3]


def measure() -> list[Figure]:
    figures = [
        Figure(f"parse {CELLS:,} cells of {UES} UEs at 1 Hz, {name}", share_of_a_core(report), "cores", False, 0.25)
        for name, report in (("WebSocket", ocudu_report), ("UDP", udp_report))
    ]
    for name, write in FORMATS.items():
        for reports, repeats in ((SMALL_REPORTS, 3), (LARGE_REPORTS, 1)):
            with tempfile.TemporaryDirectory() as scratch:
                write(path := Path(scratch, "log"), reports // UES)
                work = f"detect, {name}, {reports:,} reports in {path.stat().st_size / 2**20:,.1f} MiB"
                spent = run(JAMWATCH, "detect", path, "--out", Path(scratch, "out"), repeats=repeats)
            figures.append(Figure(work, spent.wall_s, "s", False))
        figures.append(Figure("the same, peak memory", spent.peak_mib, "MiB", False))
    return figures
