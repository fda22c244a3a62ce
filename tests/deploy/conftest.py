import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def run(program, tmp_path_factory):
    """Run an outside program from the project's root, with a home of its own and so with nobody's cluster."""
    home = tmp_path_factory.mktemp("home")

    def run(name, *arguments, stdin=None):
        command = [program(name), *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, env={"HOME": str(home)}, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
