"""Keeps tables out of memory until the last has come, and the schema that they need to share is known."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

import pyarrow as pa

QUICKLY_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
# Enough for the seconds that a recorder writes at once.
_IN_MEMORY_BYTES = 16 << 20


class WaitingTables:
    """Their file has no name, so it goes with this object or with the process."""

    def __init__(self, folder: Path) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
        self._sizes_bytes: list[int] = []

    def add(self, table: pa.Table) -> None:
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema, options=QUICKLY_COMPRESSED) as writer:
            writer.write_table(table)
        self._sizes_bytes.append(self._file.write(sink.getvalue()))

    def read_back(self) -> Iterator[pa.Table]:
        self._file.seek(0)
        for size_bytes in self._sizes_bytes:
            yield pa.ipc.open_stream(self._file.read(size_bytes)).read_all()

    def close(self) -> None:
        self._file.close()
