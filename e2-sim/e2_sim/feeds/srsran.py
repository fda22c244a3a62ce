"""The scheduler's JSON metrics of srsRAN Project and OCUDU, and the replies to a WebSocket client's commands."""

import json
from datetime import UTC, datetime
from math import isnan

from e2_sim.feeds.rows import Row, or_zero, transport_blocks

SUBSCRIBE, UNSUBSCRIBE = "metrics_subscribe", "metrics_unsubscribe"
# A UE takes under 400 bytes, and a datagram holds 65,507.
_UES_PER_DATAGRAM = 128
_MEASURED = {"pusch_snr_db": "ul_snr", "pusch_rsrp_db": "ul_rsrp"}


def _ue(pci: int, rnti: int, row: Row, no_cqi: int) -> dict[str, float]:
    ue: dict[str, float] = {"pci": pci, "rnti": rnti, "cqi": no_cqi if isnan(row["cqi"]) else round(row["cqi"])}
    ue |= {field: row[channel] for field, channel in _MEASURED.items() if not isnan(row[channel])}
    if not isnan(row["phr"]):
        ue["last_phr"] = round(row["phr"])
    for link in ("dl", "ul"):
        good, failed = transport_blocks(row, link)
        ue[f"{link}_mcs"] = round(or_zero(row[f"{link}_mcs"])) if good + failed else 0
        ue |= {f"{link}_nof_ok": good, f"{link}_nof_nok": failed}
        if not isnan(kbps := row[f"{link}_kbps"]):
            ue[f"{link}_brate"] = round(1000 * kbps, 3)
    return ue


def datagrams(time_s: float, pci: int, ues: list[tuple[int, Row]]) -> list[bytes]:
    """A cell's report as releases up to 25.04 send it. One with no UE does not name its cell."""
    listed = [{"ue_container": _ue(pci, rnti, row, no_cqi=0)} for rnti, row in ues]
    parts = (listed[start : start + _UES_PER_DATAGRAM] for start in range(0, len(listed) or 1, _UES_PER_DATAGRAM))
    return [json.dumps({"timestamp": time_s, "ue_list": part}).encode() for part in parts]


def message(time_s: float, pci: int, ues: list[tuple[int, Row]]) -> str:
    """A cell's report as OCUDU sends it."""
    listed = [_ue(pci, rnti, row, no_cqi=-1) for rnti, row in ues]
    cell = {"cell_metrics": {"pci": pci}, **({"ue_list": listed} if listed else {})}
    return json.dumps({"timestamp": _date(time_s), "cells": [cell]})


def _date(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")


def answer(request: str | bytes) -> tuple[str | None, str]:
    """The command to obey, if it is one, and the reply to it."""
    try:
        command = json.loads(request)["cmd"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None, json.dumps({"error": "the request is not a JSON object with a cmd"})
    if command not in (SUBSCRIBE, UNSUBSCRIBE):
        return None, json.dumps({"cmd": command, "error": "unknown command"})
    return command, json.dumps({"cmd": command})
