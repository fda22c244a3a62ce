"""Files that hold what a gNB published, read by the same parsers as its live feed."""

import re
from collections.abc import Callable
from typing import IO

import numpy as np
import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.feeds import oai_block, oai_statistics, srsran_console
from jamwatch.feeds.reports import NO_CELL, Parser, Reports, Sample
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.arrow import from_names, from_numbers
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.table import Choose, Table, check_rows

MAX_BYTES_BEFORE_STATISTICS = 64 * 2**20
_PIECE_BYTES = 2**16
_FAULTS_BEFORE_GIVING_UP = 1000
_FIRST_DATE_S = 1e9
_TEXT_PARSERS: tuple[tuple[str, re.Pattern[str], Callable[[], Parser]], ...] = (
    ("PCMAX", oai_block.HEADER, oai_statistics.OaiStatistics),
    ("brate", srsran_console.HEADER, srsran_console.SrsranConsole),
    ("ue_list", re.compile(r'[{,]\s{0,40}"ue_list" ?:'), SrsranJson),
)
# Texts that a user may take for a log, but that hold nothing for the parsers.
_UNREAD_TEXTS = (
    (oai_statistics.FRAME, "OAI's log has no statistics of a UE in its first 64 MiB"),
    (re.compile(r"\brsrp +pl +cfo\b"), "srsUE's console is not read; save its metrics with metrics_csv_enable"),
    (
        re.compile(r"\[METRICS *\]"),
        "the metrics in srsRAN's log file are not read; save its JSON metrics, or the table on its console",
    ),
    (
        re.compile(r" [0-9a-f]{4} \| +[\dn][^\n|]{20,60}%[^\n|]{0,20}\|"),
        "the rows of srsRAN's console table have no header; include the line that starts with 'pci rnti'",
    ),
)
_SRSRAN_TITLES = {"ul_snr": "pusch_snr_db", "ul_rsrp": "pusch_rsrp_db", "phr": "last_phr"}


def console_parser(stream: IO[bytes]) -> Parser | None:
    """The parser for what a gNB or its collector printed, whose first statistics can come long after its start."""
    stream.seek(0)
    text = ""
    while stream.tell() < MAX_BYTES_BEFORE_STATISTICS and (piece := stream.read(_PIECE_BYTES)):
        text = text[-200:] + piece.decode("latin-1")
        for word, header, parser in _TEXT_PARSERS:
            if word in text and header.search(text):
                return parser()
    return None


def why_unread(stream: IO[bytes]) -> str | None:
    """For a text that is known to be no table, so that its missing columns are not blamed."""
    stream.seek(0)
    start = stream.read(2**20).decode("latin-1")
    return next((cause for mark, cause in _UNREAD_TEXTS if mark.search(start)), None)


def read_capture(stream: IO[bytes], parser: Parser, choose: Choose, limits: Limits) -> Table:
    batches = _parse(stream, parser, limits)
    time_s, cell, rnti = (
        np.concatenate([getattr(each, key) for each in batches]) for key in ("time_s", "cell", "rnti")
    )
    count = parser.faults.count
    warnings = (f"{parser.faults.first}; {count:,} damaged part{'s are' if count > 1 else ' is'} skipped",) * (
        count > 0
    )
    is_json = isinstance(parser, SrsranJson)
    has_dates = time_s.max() >= _FIRST_DATE_S
    remarks = (
        ()
        if is_json or has_dates
        else ("the text has no dates, so its times are seconds that the gNB counted, and not Unix time",)
    )
    # A text that starts in the middle of a report has rows from before its first date.
    dated = np.flatnonzero((time_s >= _FIRST_DATE_S) | is_json | (not has_dates))
    cells, cell_codes = np.unique(cell[dated], return_inverse=True)
    rntis, ue_codes = np.unique(rnti[dated], return_inverse=True)
    # A UE has the name that the file shows for it.
    spelling = "d" if is_json else "04x" if isinstance(parser, oai_statistics.OaiStatistics) else "x"
    arrays = {
        "timestamp": from_numbers(time_s[dated]),
        "pci": from_names(["" if each == NO_CELL else str(each) for each in cells.tolist()], cell_codes),
        "rnti": from_names([format(each, spelling) for each in rntis.tolist()], ue_codes),
    }
    if isinstance(parser, oai_statistics.OaiStatistics):
        arrays["cell"] = arrays.pop("pci")
    titles = _SRSRAN_TITLES if isinstance(parser, SrsranJson) and not parser.is_4g else {}
    for index, name in enumerate(Sample._fields):
        arrays[titles.get(name, name)] = from_numbers(
            np.concatenate([each.values[:, index] for each in batches])[dated]
        )
    header = list(arrays)
    chosen = {name: header[index] for name, index in choose(header).items()}
    columns = {name: pa.chunked_array([arrays[title]]) for name, title in chosen.items()}
    return Table(
        columns, chosen, dated + 1, header, "UE report", is_from_parser=True, warnings=warnings, remarks=remarks
    )


def _parse(stream: IO[bytes], parser: Parser, limits: Limits) -> list[Reports]:
    batches, rows, faults = [], 0, parser.faults
    while piece := stream.read(_PIECE_BYTES):
        parser.feed(piece)
        batches.append(parser.take())
        check_rows(rows := rows + len(batches[-1]), limits)
        if faults.count > max(rows, _FAULTS_BEFORE_GIVING_UP):
            break
    parser.finish()
    batches.append(parser.take())
    check_rows(rows := rows + len(batches[-1]), limits)
    if faults.count > rows:
        raise InputError(faults.first + (f", and {faults.count - 1:,} more parts are damaged" * (faults.count > 1)))
    if not rows and isinstance(parser, SrsranJson):
        raise InputError(
            "no report has a UE in a 'ue_list'; JSON is read as the scheduler's metrics of srsRAN Project, OCUDU or "
            "srsENB. Save other data as CSV, as srsUE does with metrics_csv_enable"
        )
    if not rows:
        raise InputError("the gNB's statistics list no UE")
    if isinstance(parser, SrsranJson) and all(np.isnan(each.values).all() for each in batches):
        raise InputError("no UE in a 'ue_list' has srsRAN's fields, such as pusch_snr_db; save other data as CSV")
    return batches
