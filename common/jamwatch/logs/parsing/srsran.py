"""The JSON metrics of srsRAN Project and OCUDU: the scheduler's per-UE figures, as rows of our channels."""

import json
import math
import re
from array import array
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_numbers
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.table import Choose, Table, check_rows
from jamwatch.logs.parsing.words import MISSING_WORDS

MAX_REPORT_CHARACTERS = 16 * 2**20
_READ_CHARACTERS = 2**20
# Reports come one a line, one after another, or as the items of one list.
_BETWEEN_REPORTS = re.compile(r"[\s,\[\]]*")
# These keep srsRAN's names, by which the reader knows their channels and their placeholders.
_COPIED = ("pusch_snr_db", "pusch_rsrp_db", "last_phr", "cqi")
_COLUMNS = (*_COPIED, "dl_mcs", "dl_bler", "dl_kbps", "ul_mcs", "ul_bler", "ul_kbps")


def read_srsran(text: IO[str], choose: Choose, limits: Limits, lines_skipped: int) -> Table:
    keys: dict[str, list[str | None]] = {"time": [], "cell": [], "ue": []}
    values, report_numbers = array("d"), array("q")
    for number, report in enumerate(_reports(text, lines_skipped), 1):
        try:
            for ue in _ues(report):
                values.extend(_values(ue))
                for column, key in zip(keys.values(), (report["timestamp"], ue["pci"], ue["rnti"]), strict=True):
                    column.append(None if key is None else str(key))
                report_numbers.append(number)
        except KeyError as error:
            raise InputError(f"report {number} has no {error}, which srsRAN's metrics have") from error
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"report {number} has a value of the wrong kind ({error})") from error
        check_rows(len(report_numbers), limits)
    if not report_numbers:
        raise InputError("no report has a UE in a 'ue_list'; JSON is read as srsRAN's scheduler metrics")

    matrix = np.frombuffer(values).reshape(-1, len(_COLUMNS))
    try:
        arrays = [pa.array(column, pa.string()) for column in keys.values()] + [from_numbers(c) for c in matrix.T]
    except UnicodeError as error:
        raise InputError(f"a time or name is not valid text ({error})") from error
    titles = ["timestamp", "pci", "rnti", *_COLUMNS]
    chosen = choose(titles)
    columns = {name: pa.chunked_array([arrays[index]]) for name, index in chosen.items()}
    return Table(columns, {name: titles[index] for name, index in chosen.items()}, np.array(report_numbers), "report")


def _reports(text: IO[str], lines_before: int) -> Iterator[Any]:
    """Holds one report at a time. The last is dropped if it is cut short, as when the gNB is stopped."""
    decoder, pending, at = json.JSONDecoder(), "", 0
    while True:
        at = _BETWEEN_REPORTS.match(pending, at).end()  # type: ignore[union-attr]
        try:
            report, at = decoder.raw_decode(pending, at)
        except json.JSONDecodeError as error:
            more = text.read(max(_READ_CHARACTERS, len(pending) - at))
            if not more and re.fullmatch(r'"[^"\n]*|[\w.+-]*\s*', pending[error.pos :]):
                return
            if not more or len(pending) - at > MAX_REPORT_CHARACTERS:
                limit = f", or starts a report of over {MAX_REPORT_CHARACTERS:,} characters" if more else ""
                raise InputError(
                    f"line {lines_before + error.lineno} is not valid JSON ({error.msg}){limit}"
                ) from error
            lines_before += pending.count("\n", 0, at)
            pending, at = pending[at:] + more, 0
        except (RecursionError, ValueError) as error:
            raise InputError(f"the JSON is nested too deeply, or has a huge number ({error})") from error
        else:
            yield report


def _ues(report: Any) -> Iterator[Any]:
    """Releases up to 25.04 wrap each UE in a container, and later ones list UEs by cell."""
    for cell in report.get("cells") or [report]:
        for ue in cell.get("ue_list") or ():
            if "ue_container" in ue:
                ue = ue["ue_container"]
                ue["cqi"] = ue.get("cqi") or None  # These releases write 0 when no CQI was reported.
            yield {"pci": (cell.get("cell_metrics") or {}).get("pci")} | ue


def _number(ue: Any, key: str) -> float:
    value = ue.get(key)
    return math.nan if value is None or value in MISSING_WORDS else float(value)


def _values(ue: Any) -> Iterator[float]:
    """In the order of `_COLUMNS`. With no transmission, the MCS is written as 0."""
    for key in _COPIED:
        yield _number(ue, key)
    for link in ("dl", "ul"):
        failed = _number(ue, f"{link}_nof_nok")
        sent = failed + _number(ue, f"{link}_nof_ok")
        yield from (math.nan, math.nan) if sent == 0 else (_number(ue, f"{link}_mcs"), failed / sent)
        yield _number(ue, f"{link}_brate") / 1000
