"""A file of summaries: an Arrow table of one day, with a block for each cell. It never changes once written.

Parquet's footer is too slow to parse for a reader that opens a year of files to take one cell from each.
"""

import errno
import json
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from jamwatch.service.files import replacing

_SCHEMA = pa.schema([("cell", pa.string()), ("block", pa.binary())])
_VERSION_KEY, _VERSION = b"jamwatch.summary_format", b"1"
_INDEX_KEY = b"jamwatch.cells"
_CELLS_PER_BATCH = 8
_SHORT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class DamagedError(Exception):
    """Its argument is the name of the file, or of whatever else held the summaries."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) in _SHORT_OF_RESOURCES:
            raise
        raise DamagedError(name) from error


def write_blocks(path: Path, blocks: Iterable[tuple[str, bytes]]) -> None:
    cells, contents = zip(*sorted(blocks), strict=True)
    schema = _SCHEMA.with_metadata({_VERSION_KEY: _VERSION, _INDEX_KEY: json.dumps(cells)})
    with replacing(path) as partial, pa.ipc.new_file(str(partial), schema) as writer:
        for first in range(0, len(cells), _CELLS_PER_BATCH):
            rows = slice(first, first + _CELLS_PER_BATCH)
            writer.write_batch(pa.record_batch([list(cells[rows]), list(contents[rows])], schema=schema))


def read_blocks(path: Path, cells: Collection[str] | None = None) -> dict[str, bytes]:
    with pa.OSFile(str(path)) as source:
        reader = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False))
        metadata = reader.schema.metadata
        if metadata[_VERSION_KEY] != _VERSION or not reader.schema.equals(_SCHEMA):
            raise ValueError("this release of Jamwatch cannot read its format")
        listed = json.loads(metadata[_INDEX_KEY])
        firsts = listed[::_CELLS_PER_BATCH]
        wanted = range(len(firsts)) if cells is None else {bisect_right(firsts, cell) - 1 for cell in cells} - {-1}
        blocks = {}
        for index in wanted:
            batch = reader.get_batch(index)
            batch.validate(full=True)
            # A block has a checksum of its own. A name is checked against its copy in the index.
            if (names := batch["cell"].to_pylist()) != listed[
                index * _CELLS_PER_BATCH : (index + 1) * _CELLS_PER_BATCH
            ]:
                raise ValueError("its cells are not those of its index")
            for row, cell in enumerate(names):
                if cells is None or cell in cells:
                    blocks[cell] = batch["block"][row].as_py()
        return blocks
