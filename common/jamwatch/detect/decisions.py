"""Writes what a detector made of a log: a row per report, and the incidents, suspect spells and events beside it."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.events.collector import SpellCollector, collect
from jamwatch.events.event import find_events
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Positions
from jamwatch.events.record import event_record
from jamwatch.logs.arrow import from_indices, from_names, from_numbers, from_strings, to_numbers
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.finding import EVENTS_SUFFIX, INCIDENTS_SUFFIX, RECORD_SUFFIXES, SUSPICIONS_SUFFIX, holds_decisions
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.spreadsheet import as_text
from jamwatch.logs.writer import append_csv, needs_quotes, remove_abandoned, time_text, writing
from jamwatch.sem.ensemble import ABRUPT, BASELINE, COUNT, MASK_BITS
from jamwatch.sem.results import Decisions, Detection, Incident, incident_id

INCIDENT_FORMAT_VERSION = 1
SUSPICION_FORMAT_VERSION = 1
_DETECTOR_BITS = {"baseline": BASELINE, "count": COUNT, "abrupt": ABRUPT}
_SUFFIXES = (".csv", *RECORD_SUFFIXES)
_NEEDS_QUOTES = "a name needs quotation marks"


def result_path(out_stem: Path, suffix: str) -> Path:
    """Not `with_suffix`: a stem such as nist-v1.4.2 has dots of its own."""
    return out_stem.with_name(out_stem.name + suffix)


def check_overwrites(out_stems: list[Path], inputs: list[Path]) -> None:
    """Refuse to write over an input, or over any CSV file but earlier decisions: it could be someone's only log.

    What a killed run left of the same results is removed.
    """
    kept = {path.resolve() for path in inputs}
    for out_stem in out_stems:
        table = result_path(out_stem, ".csv")
        for path in (table, *(result_path(out_stem, suffix) for suffix in RECORD_SUFFIXES)):
            if path.resolve() in kept:
                raise InputError(f"the results would overwrite the input {path}; choose another folder for them")
        if table.is_file() and not holds_decisions(table):
            raise InputError(f"the results would overwrite {table}, which does not hold earlier decisions")
    remove_abandoned(result_path(out_stem, suffix) for out_stem in out_stems for suffix in _SUFFIXES)


def incident_record(incident: Incident) -> dict[str, Any]:
    return {"format_version": INCIDENT_FORMAT_VERSION, "id": incident.id, **asdict(incident)}


@dataclass(frozen=True)
class Totals:
    """What was found in a log. `blind_cells` had no report that could have shown jamming."""

    rows: int
    flagged_rows: int
    suspect_rows: int
    incidents: int
    suspect_spells: int
    cells: list[str]
    blind_cells: list[str]


def write_detection(log: Log, detection: Detection, out_stem: Path, positions: Positions | None = None) -> Totals:
    """For a log that is in memory whole. With the `positions` of its cells, events get their regions."""
    with writing_results(out_stem, Findings()) as results:
        results.write_rows(log, detection.decisions)
        return results.finish(detection, *collect(log, detection), positions)


@contextmanager
def writing_results(out_stem: Path, findings: Findings) -> Iterator["ResultWriter"]:
    """STEM.csv and the files beside it appear only once all are written."""
    with ExitStack() as stack:
        yield ResultWriter(
            {each: stack.enter_context(writing(result_path(out_stem, each))) for each in _SUFFIXES}, findings
        )


class ResultWriter:
    """Takes a log's pieces in file order. `files` go by their suffixes."""

    def __init__(self, files: dict[str, io.BufferedIOBase], findings: Findings) -> None:
        self._files, self._findings = files, findings
        self._spelt_names = {"cell": from_strings([]), "ue": from_strings([])}
        self._cells: list[str] = []
        self._rows = self._flagged_rows = self._suspect_rows = 0

    def write_rows(self, log: Log, decisions: Decisions) -> None:
        masks, detectors = decisions["masks"].copy(), decisions["detectors"].copy()
        columns = {
            "time": time_text(log.time_s),
            "cell": from_indices(self._spelt("cell", log.cell_names), log.cell),
            "ue": from_indices(self._spelt("ue", log.ue_names), log.ue),
            "jammed": from_numbers(decisions["jammed"]),
            "incident": _incident_ids(log, decisions["incident_opened_s"]),
            "vote": _rounded(decisions["vote"]),
            **{name: from_names("01", masks & bit != 0) for name, bit in MASK_BITS.items()},
            **{name: from_names("01", detectors & bit != 0) for name, bit in _DETECTOR_BITS.items()},
            "score": _rounded(decisions["score"]),
            "signs": _sign_names(decisions["signs"]),
            "suspect": from_numbers(decisions["suspect"]),
        }
        # All text is quoted or none is, so a late name that needs quotation marks has the log read again.
        is_quoted = self._findings.rely_on_ever(_NEEDS_QUOTES)
        append_csv(pa.table(columns), self._files[".csv"], is_quoted)
        self._cells = log.cell_names
        self._rows += len(log)
        self._flagged_rows += int(np.count_nonzero(decisions["jammed"]))
        self._suspect_rows += int(np.count_nonzero(decisions["suspect"]))

    def finish(
        self,
        detection: Detection,
        measurements: list[Measurement],
        collector: SpellCollector,
        positions: Positions | None,
    ) -> Totals:
        """Write all of the detection but its decisions, and the events that the measurements of its spells form."""
        incidents, suspicions = detection.incidents, detection.suspicions
        self._write_lines(INCIDENTS_SUFFIX, map(incident_record, incidents))
        spells = ({"format_version": SUSPICION_FORMAT_VERSION, **asdict(each)} for each in suspicions)
        self._write_lines(SUSPICIONS_SUFFIX, spells)
        events = find_events(measurements, positions)
        self._write_lines(EVENTS_SUFFIX, (event_record(event, positions, collector.minutes) for event in events))
        for file in self._files.values():
            file.flush()  # A full disk must show before any of the files appears.
        counts = (self._rows, self._flagged_rows, self._suspect_rows, len(incidents), len(suspicions))
        return Totals(*counts, self._cells, detection.blind_cells)

    def _spelt(self, column: str, names: list[str]) -> pa.Array:
        """Each name is spelt once, since a log can have many more of them than a piece has rows."""
        if len(new := from_strings([as_text(name) for name in names[len(self._spelt_names[column]) :]])):
            self._findings.ever(_NEEDS_QUOTES, needs_quotes(new))
            self._spelt_names[column] = pa.concat_arrays([self._spelt_names[column], new])
        return self._spelt_names[column]

    def _write_lines(self, suffix: str, records: Iterable[dict[str, Any]]) -> None:
        self._files[suffix].writelines(json.dumps(record).encode() + b"\n" for record in records)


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
