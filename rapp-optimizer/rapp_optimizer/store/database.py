"""Opening the database, and its two kinds of transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import URL, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from rapp_optimizer.settings import RappSettings

_WRITE_LOCK = 0x4A414D57  # any number that no other user of the PostgreSQL database takes
_SQLITE_WAIT_S = 60


class Database:
    """Writers take turns, across processes too, so whatever a writer reads stays true until it commits."""

    def __init__(self, data_dir: Path, url: str | None = None) -> None:
        try:
            address = make_url(url) if url else URL.create("sqlite", database=str(data_dir / "rapp.sqlite"))
        except (ArgumentError, ValueError):
            raise InputError("the database URL must look like postgresql://USER:PASSWORD@HOST/NAME") from None
        self._is_sqlite = address.get_backend_name() == "sqlite"
        if self._is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": _SQLITE_WAIT_S}, max_overflow=-1)
            event.listen(self.engine, "connect", _make_durable)
        elif address.get_backend_name() in ("postgresql", "postgres"):
            try:
                # The API's lanes bound the number of connections. A limit here would make health checks wait.
                with_driver = address.set(drivername="postgresql+psycopg")
                self.engine = create_engine(with_driver, pool_pre_ping=True, max_overflow=-1)
            except ImportError:
                raise InputError("PostgreSQL needs the `postgres` extra of jamwatch") from None
        else:
            raise InputError(f"the database must be SQLite or PostgreSQL, not {address.get_backend_name()}")

    @classmethod
    def of(cls, settings: RappSettings) -> Self:
        return cls(settings.data_dir, settings.database_url.get_secret_value() if settings.database_url else None)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            lock = text("BEGIN IMMEDIATE") if self._is_sqlite else select(func.pg_advisory_xact_lock(_WRITE_LOCK))
            session.execute(lock)
            yield session

    def migrate(self) -> None:
        """Bring the schema up to this release's. Alembic's revision is the database's format version."""
        from alembic import command, config, util  # Slow to load, and job processes do not need it.

        if self._is_sqlite and self.engine.url.database not in (None, "", ":memory:"):
            _make_private(Path(str(self.engine.url.database)))
        options = config.Config()
        options.set_main_option("script_location", "rapp_optimizer.store:migrations")
        try:
            with self.writing() as session:
                options.attributes["connection"] = session.connection()
                command.upgrade(options, "head")
        except util.CommandError as error:
            raise InputError(f"the database was written by a later release of Jamwatch ({error})") from None

    def close(self) -> None:
        self.engine.dispose()


def _make_private(path: Path) -> None:
    """The folder may be open to others. SQLite gives new journals the mode of the database, but leaves old ones."""
    # SQLite reports a file that cannot be made, and one that belongs to another user is theirs to protect.
    with suppress(OSError):
        path.touch(mode=0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{suffix}").chmod(0o600)


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
