"""Real programs as child processes on loopback: start, kill, freeze, and wait for an effect."""

import asyncio
import inspect
import json
import os
import random
import signal
import socket
import subprocess
import time
from contextlib import suppress

import httpx

# In a fresh clone, a service that is being waited for may first have to compile its kernels.
DEADLINE_S = 300
_given_ports = set()


def free_port():
    """A port below the kernel's own range, so that nothing else takes it while a killed program is down."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


async def eventually(condition, explain=lambda: "", every_s=0.1):
    """The first true value of `condition`, which may be async. A server that does not answer yet counts as false."""
    deadline_s = time.monotonic() + DEADLINE_S
    while time.monotonic() < deadline_s:
        with suppress(httpx.TransportError, ConnectionError):
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
        await asyncio.sleep(every_s)
    raise AssertionError(f"it did not happen within {DEADLINE_S} s\n{explain()}")


def environment(prefix, **settings):
    def spelt(value):
        if isinstance(value, str | os.PathLike):
            return str(value)
        return "none" if value is None else json.dumps(value)

    return {prefix + name.upper(): spelt(value) for name, value in settings.items()}


class Program:
    """A context manager. `env` is the whole environment but for the basics, so that no outside setting leaks in."""

    def __init__(self, command, log_path, env=None):
        self.command, self.log_path = [str(word) for word in command], log_path
        basics = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "NUMBA_CACHE_DIR") if name in os.environ}
        self.env = {**basics, "HOME": str(log_path.parent), "OMP_NUM_THREADS": "1", **(env or {})}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.env, cwd=self.log_path.parent, start_new_session=True
            )

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def output(self):
        return self.log_path.read_text()


class Redis(Program):
    """Like the RIC's, it keeps nothing on disk."""

    def __init__(self, executable, folder, *options, config=""):
        self.port = free_port()
        config_path = folder / f"redis-{self.port}.conf"
        config_path.write_text(f'bind 127.0.0.1\nport {self.port}\nsave ""\n{config}\n')
        super().__init__([executable, config_path, *options], folder / f"redis-{self.port}.log")

    def start(self):
        super().start()
        while self.process.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise AssertionError(self.output())
