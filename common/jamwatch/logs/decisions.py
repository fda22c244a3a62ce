"""Writes what a detector made of a log: a row per report, and the incidents and suspect spells beside it."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_names, from_numbers, to_numbers
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.finding import INCIDENTS_SUFFIX, SUSPICIONS_SUFFIX, holds_decisions
from jamwatch.logs.log import Log
from jamwatch.logs.spreadsheet import as_text
from jamwatch.logs.writer import key_columns, time_text, write_csv, writing
from jamwatch.sem.ensemble import ABRUPT, BASELINE, COUNT, MASK_BITS
from jamwatch.sem.results import Detection, Incident, incident_id

INCIDENT_FORMAT_VERSION = 1
SUSPICION_FORMAT_VERSION = 1
_DETECTOR_BITS = {"baseline": BASELINE, "count": COUNT, "abrupt": ABRUPT}


def result_path(out_stem: Path, suffix: str) -> Path:
    """Not `with_suffix`: a stem such as nist-v1.4.2 has dots of its own."""
    return out_stem.with_name(out_stem.name + suffix)


def check_overwrites(out_stems: list[Path], inputs: list[Path]) -> None:
    """Refuse to write over an input, or over any CSV file but earlier decisions: it could be someone's only log."""
    kept = {path.resolve() for path in inputs}
    for out_stem in out_stems:
        table = result_path(out_stem, ".csv")
        for path in (table, result_path(out_stem, INCIDENTS_SUFFIX), result_path(out_stem, SUSPICIONS_SUFFIX)):
            if path.resolve() in kept:
                raise InputError(f"the results would overwrite the input {path}; choose another folder for them")
        if table.is_file() and not holds_decisions(table):
            raise InputError(f"the results would overwrite {table}, which does not hold earlier decisions")


def incident_record(incident: Incident) -> dict[str, Any]:
    return {"format_version": INCIDENT_FORMAT_VERSION, "id": incident.id, **asdict(incident)}


def write_detection(log: Log, detection: Detection, out_stem: Path) -> None:
    """Write STEM.csv, STEM.incidents.jsonl and STEM.suspicions.jsonl, each whole or not at all."""
    decisions = detection.decisions
    masks, detectors = decisions["masks"].copy(), decisions["detectors"].copy()
    columns = key_columns(log, as_text) | {
        "time": time_text(log.time_s),
        "jammed": from_numbers(decisions["jammed"]),
        "incident": _incident_ids(log, decisions["incident_opened_s"]),
        "vote": _rounded(decisions["vote"]),
        **{name: from_names("01", masks & bit != 0) for name, bit in MASK_BITS.items()},
        **{name: from_names("01", detectors & bit != 0) for name, bit in _DETECTOR_BITS.items()},
        "score": _rounded(decisions["score"]),
        "signs": _sign_names(decisions["signs"]),
        "suspect": from_numbers(decisions["suspect"]),
    }
    write_csv(pa.table(columns), result_path(out_stem, ".csv"))
    _write_lines(map(incident_record, detection.incidents), result_path(out_stem, INCIDENTS_SUFFIX))
    spells = ({"format_version": SUSPICION_FORMAT_VERSION, **asdict(each)} for each in detection.suspicions)
    _write_lines(spells, result_path(out_stem, SUSPICIONS_SUFFIX))


def _write_lines(records: Iterable[dict[str, Any]], path: Path) -> None:
    with writing(path) as file:
        file.write("".join(json.dumps(record) + "\n" for record in records).encode())


def _rounded(numbers: NDArray[np.float32]) -> pa.Array:
    """Two decimals. Few distinct values remain, and each is spelt once."""
    rounded = np.round(numbers.astype(np.float64), 2) + 0.0
    encoded = pc.dictionary_encode(from_numbers(rounded, ~np.isnan(rounded)))
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.string()))


def _sign_names(signs: NDArray[np.uint32]) -> pa.Array:
    encoded = pc.dictionary_encode(from_numbers(signs))
    names = [
        " ".join(name for index, name in enumerate(CHANNEL_NAMES) if bits >> index & 1)
        for bits in encoded.dictionary.to_pylist()
    ]
    return from_names(names, to_numbers(encoded.indices))


def _incident_ids(log: Log, opened_s: NDArray[np.float64]) -> pa.Array:
    is_open = ~np.isnan(opened_s)
    openings = pc.dictionary_encode(from_numbers(opened_s[is_open]))
    cells = len(log.cell_names)
    pairs = pc.dictionary_encode(
        from_numbers(to_numbers(openings.indices).astype(np.int64) * cells + log.cell[is_open])
    )
    times_s = openings.dictionary.to_pylist()
    ids = [incident_id(log.cell_names[pair % cells], times_s[pair // cells]) for pair in pairs.dictionary.to_pylist()]
    indices = np.zeros(len(log), np.int32)
    indices[is_open] = to_numbers(pairs.indices)
    return from_names([as_text(each) for each in ids], indices, is_open)
