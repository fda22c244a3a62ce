"""A PostgreSQL server of the tests' own, in a temporary folder on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import DEADLINE_S, free_port


def find_programs():
    """The folder of initdb and postgres. Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgresql_server(programs):
    """Yields its URL, without a database. The server refuses to run as root, so root runs it as nobody."""
    with tempfile.TemporaryDirectory(prefix="jamwatch-postgresql-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        port, data = str(free_port()), f"{folder}/data"
        initdb = [programs / "initdb", "-D", data, "-U", "jamwatch", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        serve = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        with subprocess.Popen(serve, stderr=subprocess.DEVNULL, **options) as server:
            try:
                deadline_s = time.monotonic() + DEADLINE_S
                while subprocess.call([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", port]):
                    assert server.poll() is None and time.monotonic() < deadline_s, "PostgreSQL did not start"
                    time.sleep(0.1)
                yield f"postgresql://jamwatch@127.0.0.1:{port}"
            finally:
                server.send_signal(signal.SIGQUIT)
