import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(path.stem.removeprefix("target_") for path in HERE.glob("target_*.py")))
def test_a_short_seeded_run_finds_nothing(name):
    command = [sys.executable, "-m", "tests.fuzz", name, "20", "--seed", "1", "--cases", "300"]
    run = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "no finding" in run.stdout
