"""The JSON report of srsRAN 4G's eNB (`report_json_enable`), whose fields have other names and units than the gNB's."""

from collections.abc import Iterator
from math import nan
from typing import Any

from jamwatch.feeds.reports import Sample
from jamwatch.feeds.srsran_fields import identifier, number, uncounted_link

CELL_LISTS = frozenset({"cell_list", "sector_list"})
# With no CQI report it writes 0.1, as a 32-bit number.
NO_CQI = 0.11


def cells(report: Any) -> Iterator[tuple[int, list[tuple[int, Sample]]]]:
    """Each cell's PCI, with its UEs by RNTI. Release 21.04 lists sectors, and gives no PCI."""
    for entry in report.get("cell_list") or report.get("sector_list") or ():
        cell = entry.get("cell_container") or entry["sector_container"]
        ues = [each["ue_container"] for each in cell.get("ue_list") or ()]
        name = cell.get("pci", cell.get("carrier_id", cell.get("sector_id")))
        yield identifier(name), [(identifier(ue["ue_rnti"]), _sample(ue)) for ue in ues]


def _sample(ue: Any) -> Sample:
    cqi = number(ue.get("dl_cqi"))
    # The SNR and the headroom are means over the period, which are 0 when it had no sample.
    snr_db, headroom_db = number(ue.get("ul_snr")) or nan, number(ue.get("ul_phr")) or nan
    return Sample(snr_db, nan, headroom_db, cqi if cqi > NO_CQI else nan, *_link(ue, "dl"), *_link(ue, "ul"))


def _link(ue: Any, link: str) -> tuple[float, float, float]:
    bps = number(ue.get(f"{link}_bitrate"))
    return *uncounted_link(number(ue.get(f"{link}_mcs")), number(ue.get(f"{link}_bler")), bps), bps / 1000
