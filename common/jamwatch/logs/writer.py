"""Writes logs in our own format."""

import fcntl
import gzip
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_names, from_numbers
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.spreadsheet import as_text
from jamwatch.service.files import replacing


@contextmanager
def writing(path: Path) -> Iterator[io.BufferedIOBase]:
    """A file that appears whole or not at all, gzipped if its name says so."""
    with replacing(path) as partial:
        partial.unlink()  # It was made private. Made anew, it has the user's usual permissions.
        with gzip.open(partial, "xb", 6) if path.suffix.lower() == ".gz" else partial.open("xb") as file:
            with suppress(OSError):  # Some network disks have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file


def remove_abandoned(paths: Iterable[Path]) -> None:
    """Remove what a killed process had written of these files. One that is still being written is locked."""
    names: defaultdict[Path, set[str]] = defaultdict(set)
    for path in paths:
        names[path.parent].add(f".{path.name}")
    for folder, hidden_names in names.items():
        for partial in folder.glob(".*.partial"):
            if partial.name.rsplit(".", 2)[0] in hidden_names:
                with suppress(OSError), partial.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    partial.unlink()


def log_table(log: Log, spell: Callable[[str], str] = str) -> pa.Table:
    """Channels with no value at all are left out, unless that is all of them. `spell` is applied to users' text."""
    columns = {
        "time": from_numbers(log.time_s),
        "cell": from_names([spell(name) for name in log.cell_names], log.cell),
        "ue": from_names([spell(name) for name in log.ue_names], log.ue),
    }
    present = ~np.isnan(log.values)
    for index in np.flatnonzero(present.any(axis=0) | ~present.any()):
        columns[CHANNEL_NAMES[index]] = from_numbers(log.values[:, index], present[:, index])
    if log.source is not None and log.source_names is not None:
        columns["source"] = from_names([spell(name) for name in log.source_names], log.source)
    return pa.table(columns | {"label": from_numbers(log.label, log.label != UNKNOWN)})


def csv_table(log: Log, zone: tzinfo | None = None) -> pa.Table:
    """With a zone, it has dates in place of Unix seconds."""
    time = _date_text(log.time_s, zone) if zone else time_text(log.time_s)
    return log_table(log, as_text).set_column(0, "time", time)


def write_log(log: Log, path: Path, zone: tzinfo | None = None) -> None:
    """The name chooses the format. With a zone, CSV has dates in place of Unix seconds."""
    name = path.name.lower()
    if name.endswith(".parquet"):
        import pyarrow.parquet as pq

        with writing(path) as file:
            pq.write_table(log_table(log), file, compression="zstd", store_schema=False)
    elif name.endswith((".csv", ".csv.gz")):
        table = csv_table(log, zone)
        with writing(path) as file:
            append_csv(table, file, has_text_to_quote(table))
    else:
        raise InputError(f"{path}: a log's name must end in .csv, .csv.gz or .parquet")


def time_text(time_s: NDArray[np.float64]) -> pa.Array:
    """Plain decimals, where Arrow would write 1.75e+09. Rows of one report share a time, which is spelt once."""
    microseconds = np.round(time_s * 1e6).astype(np.int64)
    changes = np.diff(microseconds, prepend=microseconds[:1] - 1) != 0
    words = np.column_stack([microseconds[changes], microseconds[changes] >> 63])
    decimals = pa.Array.from_buffers(pa.decimal128(18, 6), len(words), [None, pa.py_buffer(words)])
    text = pc.utf8_rtrim(pc.utf8_rtrim(decimals.cast(pa.string()), "0"), ".")
    text = pc.replace_substring(text, "0E-6", "0")
    return pa.DictionaryArray.from_arrays(from_numbers(np.cumsum(changes, dtype=np.int32) - 1), text)


def _date_text(time_s: NDArray[np.float64], zone: tzinfo) -> pa.Array:
    """Each has its offset, which tells the hours apart that repeat as summer time ends."""
    distinct_s, index = np.unique(time_s, return_inverse=True)
    return from_names([datetime.fromtimestamp(each, zone).isoformat() for each in distinct_s.tolist()], index)


def has_text_to_quote(table: pa.Table) -> bool:
    """The table's text must be in dictionary columns."""
    texts = (column for column in table.columns if pa.types.is_dictionary(column.type))
    return any(needs_quotes(chunk.dictionary) for column in texts for chunk in column.chunks)


def needs_quotes(words: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(words, r'[",\r\n]')).as_py())


def append_csv(table: pa.Table, file: io.BufferedIOBase, is_quoted: bool) -> None:
    """An empty file gets the header first."""
    if not file.tell():
        file.write(",".join(table.column_names).encode() + b"\n")
    style = "needed" if is_quoted else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=8192, quoting_style=style)
    pyarrow.csv.write_csv(table, file, options)
