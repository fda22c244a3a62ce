"""The scheduler's JSON metrics of srsRAN Project and OCUDU, and srsENB's through `srsenb_json`.

Releases 23.10 to 25.04 send a cell's `ue_list` of `ue_container`, with Unix seconds. Release 25.10 and OCUDU send
`cells`, each with a `ue_list` unless it is empty, and a date in UTC.

>>> parser = SrsranJson()
>>> parser.message(b'{"timestamp": 17, "ue_list": [{"ue_container": {"pci": 1, "rnti": 17921, "cqi": 9}}]}', 17.002)
>>> reports = parser.take()
>>> reports.cell.tolist(), reports.rnti.tolist(), Sample(*reports.values[0].tolist()).cqi
([1], [17921], 9.0)
"""

from collections.abc import Iterable, Iterator
from math import inf, nan
from typing import Any

from jamwatch.feeds import srsenb_json
from jamwatch.feeds.json_stream import JsonStream
from jamwatch.feeds.lines import date_s
from jamwatch.feeds.reports import LAST_TIME_S, NO_CELL, Parser, Sample
from jamwatch.feeds.srsran_fields import CONNECTION_GAP_S, counted_link, identifier, number, received_power_db

_MAX_REMEMBERED_UES = 2**17
_Cell = tuple[int, list[tuple[int, Sample]]]


class SrsranJson(Parser):
    """`scheduler_reports` counts what was read, and `other_reports` the other layers' and the replies to commands.

    `refusal` is the gNB's latest reason for refusing a command, such as the subscription.
    """

    def __init__(self) -> None:
        super().__init__()
        self.scheduler_reports = self.other_reports = 0
        self.refusal: str | None = None
        self.is_4g = False
        self._stream = JsonStream(self.faults)
        self._headroom_seen_s: dict[tuple[int, int], float] = {}

    def message(self, data: bytes | str, arrival_s: float) -> None:
        """One datagram or WebSocket message. Nothing of it is kept for the next."""
        self._arrival_s, faults_before = arrival_s, self.faults.count
        stream = JsonStream(self.faults, resumes=False)
        reports = [*stream.feed(data.encode(errors="replace") if isinstance(data, str) else data), *stream.finish()]
        if stream.is_inside_report():
            self.faults.add("a message is cut short")
        elif not reports and self.faults.count == faults_before:
            self.faults.add("a message holds no JSON object")
        self._read_all(reports)

    def feed(self, piece: bytes, arrival_s: float = nan) -> None:
        self._arrival_s = arrival_s
        self._read_all(self._stream.feed(piece))

    def finish(self) -> None:
        self._read_all(self._stream.finish())
        self._stream = JsonStream(self.faults)

    def _read_all(self, reports: Iterable[tuple[int, Any]]) -> None:
        for line, report in reports:
            try:
                self._read(report)
            except KeyError as error:
                self.faults.add(f"the report at line {line} has no {error}, which srsRAN's metrics have")
            except (TypeError, ValueError, AttributeError, OverflowError) as error:
                self.faults.add(f"the report at line {line} has a value of the wrong kind ({str(error)[:80]})")

    def _read(self, report: Any) -> None:
        is_4g = not srsenb_json.CELL_LISTS.isdisjoint(report)
        if not (is_4g or "cells" in report or "ue_list" in report):
            self.other_reports += 1
            if "error" in report:
                self.refusal = str(report["error"])[:200]
            return
        # All of a report is read before any of it is kept.
        time_s = _time_s(report["timestamp"])
        cells = list(srsenb_json.cells(report) if is_4g else _cells(report))
        self.scheduler_reports, self.is_4g = self.scheduler_reports + 1, is_4g
        for pci, ues in cells:
            self._heard_s[pci] = time_s
            for rnti, sample in ues:
                self._add(time_s, pci, rnti, self._with_true_headroom(time_s, (pci, rnti), sample))

    def _with_true_headroom(self, time_s: float, ue: tuple[int, int], sample: Sample) -> Sample:
        """`last_phr` is 0 until a UE's first report of headroom, and holds the last one from then on.

        So once a UE has had another value, a 0 is a reading: it is at full power, which is where a jammer drives it.
        """
        if sample.phr == 0 and not 0 <= time_s - self._headroom_seen_s.get(ue, -inf) <= CONNECTION_GAP_S:
            return sample._replace(phr=nan)
        if sample.phr > -inf:
            if len(self._headroom_seen_s) >= _MAX_REMEMBERED_UES:
                self._headroom_seen_s.clear()
            self._headroom_seen_s[ue] = time_s
        return sample


def _time_s(timestamp: Any) -> float:
    time_s = date_s(timestamp) if isinstance(timestamp, str) and ":" in timestamp else float(timestamp)
    # Collectors that stamp reports again use milliseconds, microseconds or nanoseconds.
    time_s /= 1e9 if time_s >= 1e17 else 1e6 if time_s >= 1e14 else 1e3 if time_s >= 1e11 else 1
    if not 0 <= time_s < LAST_TIME_S:
        raise ValueError("the timestamp is not from 1970 to 2199")
    return time_s


def _cells(report: Any) -> Iterator[_Cell]:
    """A UE's own PCI counts, since releases up to 25.04 give the cell none."""
    for cell in report.get("cells") or [report]:
        pci = (cell.get("cell_metrics") or {}).get("pci")
        by_pci: dict[Any, list[tuple[int, Sample]]] = {}
        for entry in cell.get("ue_list") or ():
            ue = entry.get("ue_container", entry)
            by_pci.setdefault(ue.get("pci", pci), []).append((identifier(ue["rnti"]), _sample(ue, ue is not entry)))
        for each_pci, ues in (by_pci or {pci: []}).items():
            yield NO_CELL if each_pci is None else identifier(each_pci), ues


def _sample(ue: Any, is_in_container: bool) -> Sample:
    get = ue.get
    # For no CQI report, releases with a container write 0, 25.10 leaves it out, and OCUDU writes -1.
    cqi = number(get("cqi"))
    return Sample(
        number(get("pusch_snr_db")) or nan,
        received_power_db(number(get("pusch_rsrp_db"))),
        number(get("last_phr")),
        cqi if cqi > 0 or (cqi == 0 and not is_in_container) else nan,
        *counted_link(number(get("dl_mcs")), number(get("dl_nof_ok")), number(get("dl_nof_nok"))),
        number(get("dl_brate")) / 1000,
        *counted_link(number(get("ul_mcs")), number(get("ul_nof_ok")), number(get("ul_nof_nok"))),
        number(get("ul_brate")) / 1000,
    )
