"""The data folder. A file is on disk before the database puts it to use; see `loose_files`."""

import errno
import fcntl
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.service.files import remove_partial_files, replacing
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.footers import BLANK_CHECKSUM, fill_in_checksum
from rapp_optimizer.store.tables.labels import UploadRow
from rapp_optimizer.store.tables.recordings import LooseFileRow, SegmentRow
from rapp_optimizer.store.tables.summaries import SummaryPartRow

# Version 2 added the decision `suspect`, and the channels `ul_rsrp` and `phr`.
# Version 3 packs recordings, as recording/packing.py says.
FORMAT_VERSION = b"3"
_READABLE_VERSIONS = (b"1", b"2", FORMAT_VERSION)
_VERSION_KEY = b"jamwatch.rapp_format"


class DataFolder:
    def __init__(self, root: Path, reserve_bytes: int) -> None:
        self.root = root
        self.reserve_bytes = reserve_bytes
        self.scratch = root / "scratch"
        self.files_in_progress: set[str] = set()

    @classmethod
    def of(cls, settings: RappSettings) -> Self:
        return cls(settings.data_dir, settings.reserve_mib << 20)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other rApps out. The lock goes with the process, however that ends."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.root / "rapp.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another rApp is using {self.root}") from None
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(mode=0o700, exist_ok=True)
            remove_partial_files(self.root)
            yield

    def strays(self, session: Session) -> list[Path]:
        """Files that the database does not name. They are never removed: it may be the wrong database."""
        tables = SegmentRow, UploadRow, SummaryPartRow, LooseFileRow
        named = {file for table in tables for file in session.scalars(select(table.file))}
        stored = (path for part in ("uploads", "recordings", "summaries") for path in (self.root / part).glob("*.*"))
        return [path for path in stored if path.relative_to(self.root).as_posix() not in named]

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free

    def require_space(self, size_bytes: int) -> None:
        if self.free_bytes() - size_bytes < self.reserve_bytes:
            raise OSError(errno.ENOSPC, f"the last {self.reserve_bytes >> 20:,} MiB are kept for labels and policies")

    @contextmanager
    def writing(self, name: str, schema: pa.Schema, **options: Any) -> Iterator[pq.ParquetWriter]:
        """The file appears, whole, when the block ends."""
        stamped = schema.with_metadata({**(schema.metadata or {}), _VERSION_KEY: FORMAT_VERSION})
        with replacing(self.root / name) as partial:
            with pq.ParquetWriter(partial, stamped, compression="zstd", **options) as writer:
                yield writer
                writer.add_key_value_metadata(BLANK_CHECKSUM)
            fill_in_checksum(partial)

    def size_and_change_time(self, name: str) -> tuple[int, int]:
        """In bytes and nanoseconds. Both are -1 if the file is missing."""
        try:
            found = (self.root / name).stat()
        except OSError:
            return -1, -1
        return found.st_size, found.st_ctime_ns

    def remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)


def new_file_name(part: str, suffix: str = ".parquet") -> str:
    return f"{part}/{uuid.uuid4().hex}{suffix}"


def require_known_format(schema: pa.Schema, path: Path | str) -> None:
    if (schema.metadata or {}).get(_VERSION_KEY) not in _READABLE_VERSIONS:
        raise InputError(f"{path} is in a format that this release of Jamwatch cannot read")
