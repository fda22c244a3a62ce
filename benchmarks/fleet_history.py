"""A simulated year of a fleet's incidents, verdicts and states, written straight into an rApp's database."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import insert, text

from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellDetailsRow, CellSpanRow, IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow

YEAR_S = 365 * 86_400
RESTARTS, RESTART_S = 24, 600
Rows = list[dict[str, Any]]


def write_history(
    database: Database, cells: Sequence[str], end_s: float, incidents: int, verdicts: int, spells: int
) -> None:
    """Each incident and each spell of suspicion, idleness or silence is a span, with a clear one after it."""
    random = np.random.default_rng(0)
    restarts_s = np.sort(random.uniform(end_s - YEAR_S, end_s - RESTART_S, RESTARTS))
    kinds = ["jammed"] * (incidents // len(cells)) + ["suspect", "idle", "suspect", "silent"] * (
        spells // len(cells) // 4
    )
    spans = [span for cell in cells for span in _spans(cell, random.permutation(kinds), end_s, random)]
    jams = [_incident(span) for span in spans if span["state"] == "jammed"]
    spans = sorted(_without(spans, restarts_s), key=lambda span: span["start_s"])
    jams.sort(key=lambda jam: jam["onset_s"])
    judged = random.choice(len(jams), verdicts, replace=False).tolist()
    details = {
        "site": "A site",
        "latitude_deg": 53.3,
        "longitude_deg": -6.2,
        "neighbours": ["north", "south"],
        "changed_s": 0,
    }
    tables = {
        CellSpanRow: spans,
        IncidentRow: jams,
        LabelRow: [_verdict(number + 1, jams[index]) for number, index in enumerate(judged)],
        CellDetailsRow: [{"cell": cell, "name": f"Name of {cell}", **details} for cell in cells],
    }
    with database.writing() as session:
        for table, rows in tables.items():
            session.connection().execute(insert(table), rows)
    if database.engine.name == "postgresql":
        # A server that had run for a year would have done so by itself.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))


def _spans(cell: str, kinds: Sequence[str], end_s: float, random: np.random.Generator) -> Rows:
    states = ["clear", *(state for kind in kinds for state in (str(kind), "clear"))]
    lengths_s = random.exponential(np.where(np.array(states) == "clear", YEAR_S / len(kinds), 120)) + 10
    edges_s = (end_s - YEAR_S * (1 - np.append(0, np.cumsum(lengths_s)) / lengths_s.sum())).tolist()
    return [
        {"cell": cell, "state": state, "start_s": start_s, "end_s": until_s, "ongoing": False}
        for state, start_s, until_s in zip(states, edges_s, edges_s[1:], strict=False)
    ]


def _without(spans: Rows, restarts_s: Any) -> Iterator[dict[str, Any]]:
    firsts = np.searchsorted(restarts_s + RESTART_S, [span["start_s"] for span in spans]).tolist()
    ends = np.searchsorted(restarts_s, [span["end_s"] for span in spans]).tolist()
    for span, first, end in zip(spans, firsts, ends, strict=True):
        for down_s in restarts_s[first:end].tolist():
            if span["start_s"] < down_s:
                yield span | {"end_s": down_s}
            span["start_s"] = down_s + RESTART_S
        if span["start_s"] < span["end_s"]:
            yield span


def _incident(span: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": f"{span['cell']}-{round(span['start_s'] * 1000)}",
        "xapp": "127.0.0.1:50051",
        "cell": span["cell"],
        "onset_s": span["start_s"] - 5,
        "opened_s": span["start_s"],
        "closed_s": span["end_s"],
        "outcome": "cleared",
        "affected_ues": 40,
        "total_ues": 50,
        "direction": "uplink",
        "reason": f"uplink SNR fell by {span['end_s'] % 20 + 5:.1f} dB on 40 of 50 UEs",
        "channels": ["ul_snr", "ul_mcs"],
    }


def _verdict(label_id: int, jam: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": label_id,
        "version": 1,
        "latest": True,
        "withdrawn": False,
        "incident_id": jam["id"],
        "cell": jam["cell"],
        "start_s": jam["onset_s"] - 3,
        "end_s": jam["closed_s"] - 3,
        "label": "jammed" if label_id % 4 else "clean",
        "author": "ana",
        "note": "",
        "created_s": jam["closed_s"] + 60,
    }
