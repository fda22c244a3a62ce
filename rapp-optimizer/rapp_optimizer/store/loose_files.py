"""Adds and replaces files so that the database names each at all times, and a kill leaves none behind.

A file is loose from before it is written until the transaction that puts it to use, and again from the one that
replaces it. Loose files that no thread is working on are removed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlalchemy import delete, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder, new_file_name
from rapp_optimizer.store.tables.recordings import LooseFileRow


@contextmanager
def new_file(database: Database, folder: DataFolder, part: str, suffix: str = ".parquet") -> Iterator[str]:
    """Yields a name. Write the file and commit `swap_files` within the block; otherwise the file is removed."""
    folder.files_in_progress.add(file := new_file_name(part, suffix))
    try:
        with database.writing() as session:
            session.add(LooseFileRow(file=file))
        try:
            yield file
        except Exception:
            # The database is asked, since a commit that seems to fail may yet have happened.
            folder.files_in_progress.discard(file)
            with suppress(OSError, DatabaseError):
                remove_loose_files(database, folder)
            raise
    finally:
        folder.files_in_progress.discard(file)


def swap_files(session: Session, old: Sequence[str], new: Sequence[str]) -> None:
    """Goes in the transaction that swaps the rows that name them."""
    for file in new:
        if not session.scalar(delete(LooseFileRow).where(LooseFileRow.file == file).returning(LooseFileRow.file)):
            raise OSError("something else is changing the data folder")
    session.add_all(LooseFileRow(file=file) for file in old)


def remove_loose_files(database: Database, folder: DataFolder) -> None:
    with database.reading() as session:
        if set(session.scalars(select(LooseFileRow.file))) <= folder.files_in_progress:
            return
    with database.writing() as session:
        abandoned = delete(LooseFileRow).where(LooseFileRow.file.not_in(folder.files_in_progress.copy()))
        for file in session.scalars(abandoned.returning(LooseFileRow.file)).all():
            folder.remove(file)
