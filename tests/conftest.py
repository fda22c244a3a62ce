import os
import shutil
import sys
from pathlib import Path

import pytest
import structlog
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# As in the product. On standard output, a service's log would mix into that of a command under test.
structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.__stderr__))

# Some tests load ONNX Runtime themselves, before the product can turn its telemetry off.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

pytest_plugins = ["tests.support.browser"]

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real logs and bytes, which is not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the real logs and vectors are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something outside the project; fail instead where everything should be installed."""

    def skip(what):
        (pytest.fail if os.environ.get("JAMWATCH_TEST_EVERYTHING") else pytest.skip)(f"{what} is not installed")

    return skip


@pytest.fixture(scope="session")
def program(missing):
    """Find an outside program on PATH or in .tools/bin."""
    path = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools" / "bin")])
    return lambda name: shutil.which(name, path=path) or missing(name)


@pytest.fixture(scope="session")
def library(missing):
    """Import a package of an optional extra."""

    def load(name):
        try:
            return __import__(name)
        except ImportError:
            return missing(f"the Python package {name}")

    return load
