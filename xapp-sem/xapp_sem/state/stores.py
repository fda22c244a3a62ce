"""Where bytes are kept, by group and name. Every call may block, so the event loop never makes one."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from xapp_sem.settings.state import StateSettings

TIMEOUT_S = 2.0

Changes = Mapping[tuple[str, str], bytes | None]


class StoreError(Exception):
    """The store cannot be used now. The text names the store and the cause."""


class Store(Protocol):
    def names(self, group: str) -> list[str]: ...

    def read(self, group: str, names: Sequence[str]) -> dict[str, bytes]:
        """The values of those names that have one."""

    def write(self, changes: Changes) -> None:
        """Make all of the changes or none. None deletes."""

    def close(self) -> None: ...


def open_stores(settings: StateSettings, shard_index: int) -> list[Store]:
    """The file alone, or Redis and then this shard's copy."""
    if hosts := settings.redis_cluster_hosts or settings.redis_host:
        copy = settings.data_dir / f"redis-copy-{settings.sdl_namespace}-{shard_index}.sqlite3"
        return [RedisStore(settings, hosts), FileStore(copy)]
    return [FileStore(settings.data_dir / "state.sqlite3")]


class RedisStore:
    """SDL's layout: `{namespace},group:name` holds a value, and the set `{namespace},group` lists the names."""

    def __init__(self, settings: StateSettings, hosts: str) -> None:
        position = zlib.crc32(settings.sdl_namespace.encode()) % len(hosts.split(","))

        def ours(listed: str) -> str:
            return listed.split(",")[: position + 1][-1].strip()

        host, port = ours(hosts), int(ours(settings.sentinel_ports or settings.redis_ports))
        # Version 2 of the protocol, since the RIC's Redis may be older than 6. The saver does the retrying.
        options: dict[str, Any] = {
            "socket_timeout": TIMEOUT_S,
            "socket_connect_timeout": TIMEOUT_S,
            "retry": Retry(NoBackoff(), 0),
            "protocol": 2,
        }
        password = settings.redis_password.get_secret_value() if settings.redis_password else None
        self._redis: Any
        if settings.sentinel_ports:
            sentinel: Any = redis.Sentinel([(host, port)], sentinel_kwargs=options, **options)
            self._redis = sentinel.master_for(ours(settings.sentinel_masters), password=password)
        else:
            self._redis = redis.Redis(host, port, password=password, **options)
        self._where = f"Redis {'Sentinel ' if settings.sentinel_ports else ''}at {host}:{port}"
        self._prefix = f"{{{settings.sdl_namespace}}},"

    def names(self, group: str) -> list[str]:
        with self._explained():
            return [name.decode(errors="replace") for name in self._redis.smembers(self._prefix + group)]

    def read(self, group: str, names: Sequence[str]) -> dict[str, bytes]:
        with self._explained():
            values = self._redis.mget([f"{self._prefix}{group}:{name}" for name in names]) if names else []
        return {name: value for name, value in zip(names, values, strict=True) if value is not None}

    def write(self, changes: Changes) -> None:
        with self._explained(), self._redis.pipeline(transaction=True) as transaction:
            for (group, name), value in changes.items():
                key = f"{self._prefix}{group}:{name}"
                if value is None:
                    transaction.delete(key).srem(self._prefix + group, name)
                else:
                    transaction.set(key, value).sadd(self._prefix + group, name)
            transaction.execute()

    def close(self) -> None:
        self._redis.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:
            raise StoreError(f"{self._where}: {error}") from error


class FileStore:
    """One SQLite file, opened for each call. A corrupt file is set aside, and the next call starts a new one."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def names(self, group: str) -> list[str]:
        with self._transaction() as database:
            rows = database.execute("SELECT CAST(name AS BLOB) FROM state WHERE kind = ?", [group])
            # A damaged row can pass SQL's own test for NULL, and still read as one.
            return [name.decode(errors="replace") for (name,) in rows if name is not None]

    def read(self, group: str, names: Sequence[str]) -> dict[str, bytes]:
        query = "SELECT CAST(value AS BLOB) FROM state WHERE kind = ? AND name = ?"
        with self._transaction() as database:
            rows = [(name, value) for name in names for (value,) in database.execute(query, [group, name])]
        return {name: value for name, value in rows if value is not None}

    def write(self, changes: Changes) -> None:
        with self._transaction() as database:
            for key, value in changes.items():
                if value is None:
                    database.execute("DELETE FROM state WHERE kind = ? AND name = ?", key)
                else:
                    database.execute("REPLACE INTO state VALUES (?, ?, ?)", [*key, value])

    def close(self) -> None:
        """Nothing stays open between calls."""

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            with closing(sqlite3.connect(self._path, timeout=TIMEOUT_S)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS state (kind, name, value, PRIMARY KEY (kind, name))")
                yield database
        except OSError as error:
            raise StoreError(f"{self._path}: {error.strerror}") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not self._is_damage(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)):
                raise StoreError(f"{self._path}: {error}") from error
            kept = self._path.replace(self._path.with_suffix(".corrupt"))
            raise StoreError(f"{self._path} is corrupt ({error}); it is kept as {kept}, and begun anew") from error

    def _is_damage(self, code: int) -> bool:
        """The statements are fixed, so a plain error means damage. A damaged header can also say "read-only"."""
        if code == sqlite3.SQLITE_READONLY:
            return os.access(self._path, os.W_OK)
        return code & 0xFF in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_CONSTRAINT,
        )
