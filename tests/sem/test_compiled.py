"""A kernel says when it compiles, in the form that its program's standard error has."""

import json
import os
import subprocess
import sys

PROGRAM = """
from jamwatch.compiled import compiled, inlined, kernel

@inlined
def doubled(number):
    return 2 * number

@compiled
def ratio(number, divisor):
    return doubled(number) / divisor

@kernel
def ratios(number):
    return ratio(number, 4.0), ratio(number, 0.0)

print(*ratios(3.0))
"""
LINE = "Compiling __main__.ratios, which later runs will find cached."


def standard_error_of(program, folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    done = subprocess.run([sys.executable, program], capture_output=True, text=True, check=True, env=environment)
    assert done.stdout == "1.5 inf\n"
    return done.stderr


def test_a_kernel_says_so_when_it_compiles_and_not_when_it_is_cached(tmp_path):
    program = tmp_path / "command.py"
    program.write_text(PROGRAM)
    assert [standard_error_of(program, tmp_path) for _ in range(2)] == [f"{LINE}\n", ""]


def test_a_service_says_so_in_its_json_log(tmp_path):
    program = tmp_path / "service.py"
    program.write_text(f"from jamwatch.service.logging import configure_logging\nconfigure_logging()\n{PROGRAM}")
    assert json.loads(standard_error_of(program, tmp_path))["event"] == LINE
