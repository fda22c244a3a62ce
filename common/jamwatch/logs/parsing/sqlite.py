"""A table of an SQLite database, such as the MAC_UE that FlexRIC's xApps write."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_names, from_numbers
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.table import Choose, Table, check_bytes, check_rows
from jamwatch.wording import some_of

FLEXRIC_TABLE = "MAC_UE"
MAX_VALUE_BYTES = 100_000
MAX_TABLES = 100
_ROWS_AT_ONCE = 8192
# Views and virtual tables have no pages of their own. They run code, for as long as the file's author likes.
_STORED_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 ORDER BY name LIMIT ?"


def read_sqlite(path: Path, choose: Choose, limits: Limits) -> Table:
    try:
        with closing(_connect(path)) as database:
            name, header, chosen = _find_table(database, choose)
            check_rows(database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()[0], limits)
            titles = {ours: header[index] for ours, index in chosen.items()}
            cursor = database.execute(f"SELECT {', '.join(map(_quoted, titles.values()))} FROM {_quoted(name)}")
            batches, read_bytes = [], 0
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                batches.append([_array(values) for values in zip(*rows, strict=True)])
                check_bytes(read_bytes := read_bytes + sum(array.nbytes for array in batches[-1]), limits)
    except (sqlite3.Error, UnicodeError) as error:
        raise InputError(f"the SQLite database is damaged, locked, or has a huge value ({error})") from error
    if not batches:
        raise InputError(f"the table {name} has no rows")
    columns = dict(zip(titles, map(_joined, zip(*batches, strict=True)), strict=True))
    return Table(columns, titles, np.arange(1, len(next(iter(columns.values()))) + 1), header, f"{name} row")


def has_flexric_rows(path: Path) -> bool:
    with suppress(sqlite3.Error, UnicodeError), closing(_connect(path)) as database:
        is_stored = FLEXRIC_TABLE in _table_names(database)
        return is_stored and database.execute(f"SELECT 1 FROM {FLEXRIC_TABLE} LIMIT 1").fetchone() is not None
    return False


def _connect(path: Path) -> sqlite3.Connection:
    # An immutable file gets no lock files beside it. But a writer that runs, or was killed, has rows in its journal.
    has_journal = any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal"))
    database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable={int(not has_journal)}", uri=True)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.text_factory = lambda text: text.decode(errors="replace")
    return database


def _table_names(database: sqlite3.Connection) -> list[str]:
    return [str(name) for (name,) in database.execute(_STORED_TABLES, (MAX_TABLES,))]


def _find_table(database: sqlite3.Connection, choose: Choose) -> tuple[str, list[str], dict[str, int]]:
    """FlexRIC's table, or else the one table that has the columns."""
    names, found, errors = _table_names(database), [], []
    for name in [FLEXRIC_TABLE] if FLEXRIC_TABLE in names else names:
        header = [str(column[1]) for column in database.execute(f"PRAGMA table_info({_quoted(name)})")]
        try:
            found.append((name, header, choose(header)))
        except MissingColumnsError as error:
            errors.append((error.likeness, f"table {name}: {error}"))
    if len(found) > 1:
        raise InputError(f"the tables {some_of([name for name, _, _ in found])} could each be it; export one as CSV")
    if not found:
        raise InputError(max(errors)[1] if errors else "the SQLite database has no table")
    return found[0]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _array(values: Sequence[object]) -> pa.Array:
    """SQLite lets each value have its own type."""
    types = set(map(type, values))
    if types == {int}:
        return from_numbers(np.array(values, np.int64))
    if types <= {int, float, type(None)}:
        numbers = np.array(values, np.float64)
        return from_numbers(numbers, ~np.isnan(numbers))
    texts = ["" if value is None else str(value) for value in values]
    return from_names(texts, np.arange(len(texts)), np.fromiter(map(bool, texts), np.bool_)).cast(pa.string())


def _joined(arrays: Sequence[pa.Array]) -> pa.ChunkedArray:
    types = {array.type for array in arrays}
    widest = next(each for each in (pa.string(), pa.float64(), pa.int64()) if each in types)
    return pa.chunked_array([array.cast(widest, safe=False) for array in arrays])
