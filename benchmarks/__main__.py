"""Run every benchmark, or those named: `python -m benchmarks detect tuning`."""

import importlib
import sys
from pathlib import Path

from benchmarks.figures import show

every_name = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or every_name:
    print(name, flush=True)
    show(importlib.import_module(f"benchmarks.bench_{name}").measure())
