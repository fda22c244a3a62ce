"""Says in one sentence why the disk or the database cannot be used."""

import errno
import sqlite3

from sqlalchemy.exc import DatabaseError

_POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: Exception) -> bool:
    if isinstance(error, DatabaseError):
        sqlite_code, state = getattr(error.orig, "sqlite_errorcode", None), getattr(error.orig, "sqlstate", None)
        return sqlite_code == sqlite3.SQLITE_FULL or state == _POSTGRESQL_DISK_FULL
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: OSError | DatabaseError) -> str:
    cause = str(error.orig).partition("\n")[0] if isinstance(error, DatabaseError) else error.strerror or error
    if is_disk_full(error):
        return f"the disk is full ({cause}), so this was not saved; all that was saved before is intact"
    return f"the {'database' if isinstance(error, DatabaseError) else 'data folder'} cannot be used: {cause}"
