"""Lets housekeeping replace files so that the database names each at all times, and a kill leaves none behind.

A file is loose from before it is written until the transaction that puts it to use, and again from the one that
replaces it. Only one thread may do this at a time, since it removes every loose file.
"""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.recordings import LooseFileRow


def announce_file(database: Database, file: str) -> None:
    with database.writing() as session:
        session.add(LooseFileRow(file=file))


def swap_files(session: Session, old: Sequence[str], new: Sequence[str]) -> None:
    """Goes in the transaction that swaps the rows that name them."""
    for file in new:
        if not session.scalar(delete(LooseFileRow).where(LooseFileRow.file == file).returning(LooseFileRow.file)):
            raise OSError("something else is changing the data folder")
    session.add_all(LooseFileRow(file=file) for file in old)


def remove_loose_files(database: Database, folder: DataFolder) -> None:
    with database.reading() as session:
        if session.scalar(select(LooseFileRow.file).limit(1)) is None:
            return
    with database.writing() as session:
        for file in session.scalars(delete(LooseFileRow).returning(LooseFileRow.file)).all():
            folder.remove(file)
