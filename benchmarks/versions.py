"""Runs this version of Jamwatch, or the released one from git's history, in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.programs import environment, free_port

RELEASED_COMMIT = "f4effbf"
ROOT = Path(__file__).parents[1]
_PACKAGE_FOLDERS = ("cli", "common", "e2-sim", "rapp-optimizer", "xapp-sem")
_TOKEN = "a token for the benchmark alone"


@dataclass(frozen=True)
class RunningRapp:
    api: httpx.Client
    pid: int

    def cpu_s(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def metric(self, name: str) -> float:
        """Summed over its labels."""
        lines = self.api.get(self.api.base_url.join("/metrics")).text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"jamwatch_rapp_{name}"))


@dataclass(frozen=True)
class Version:
    tree: Path

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "PYTHONPATH": os.pathsep.join(str(self.tree / folder) for folder in _PACKAGE_FOLDERS)}

    def run(self, script: str, *arguments: object, timeout_s: float | None = None, **settings: object) -> str:
        """Runs a file of benchmarks/probes on this version's packages, and returns what it prints."""
        command = [sys.executable, ROOT / "benchmarks" / "probes" / script, *map(str, arguments)]
        env = self.environment | environment("JAMWATCH_RAPP_", **settings)
        return subprocess.run(command, env=env, timeout=timeout_s, check=True, stdout=subprocess.PIPE, text=True).stdout

    @contextmanager
    def rapp(self, *arguments: str, **settings: object) -> Iterator[RunningRapp]:
        """Unless the settings name xApps, it looks for one at a port that nothing listens on."""
        port, nowhere = free_port(), f"127.0.0.1:{free_port()}"
        usual = {"port": port, "admin_token": _TOKEN, "xapp_token": _TOKEN, "log_level": "error"}
        usual |= {"xapp_urls": [f"http://{nowhere}"], "xapp_grpc": [nowhere], "mediator_url": f"http://{nowhere}"}
        env = self.environment | environment("JAMWATCH_RAPP_", **usual | settings)
        command = [sys.executable, ROOT / "benchmarks" / "probes" / "serve.py", *arguments]
        headers = {"Authorization": f"Bearer {_TOKEN}"}
        url = f"http://127.0.0.1:{port}/api/v1"
        with (
            subprocess.Popen(command, env=env) as process,
            httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as api,
        ):
            try:
                while not _answers(api):
                    assert process.poll() is None, "the rApp did not start"
                    time.sleep(0.1)
                yield RunningRapp(api, process.pid)
            finally:
                process.kill()


def _answers(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get(api.base_url.join("/readyz")).is_success
    return False


CURRENT = Version(ROOT)


def released() -> Version:
    tree = ROOT / ".tools" / f"jamwatch-{RELEASED_COMMIT}"
    if not (tree / "pyproject.toml").exists():
        tree.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASED_COMMIT], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    return Version(tree)
