"""Fuzz one parser, with Numba's bounds checks on: `python -m tests.fuzz kpm 600`.

A target is a module target_NAME.py with `seeds()`, a list of good inputs, and `check(data)`. InputError is a proper
refusal. Any other exception, a slow call, a hang or a crash is a finding, and its input is left in a file.
"""

import argparse
import faulthandler
import importlib
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from jamwatch.errors import InputError
from tests.fuzz.mutations import mutate

TARGETS = sorted(path.stem.removeprefix("target_") for path in Path(__file__).parent.glob("target_*.py"))
SLOW_CPU_S, HANG_S = 5, 300
POOL_SIZE = 500


def fuzz(target, seconds, most_cases, seed, input_file):
    """Return the numbers of cases tried and accepted."""
    rng, seeds = random.Random(seed), target.seeds()

    def accepts(data):
        # Written first, since a crash leaves no chance afterwards.
        input_file.seek(0)
        input_file.write(data)
        input_file.truncate()
        try:
            target.check(data)
        except InputError:
            return False
        return True

    # These also compile the kernels, before the clock starts.
    if not [data for data in seeds if accepts(data)]:
        sys.exit("the target refuses all of its own seeds")
    # Accepted mutants are mutated again, which reaches deeper than one step from a seed does.
    pool = [rng.choice(seeds) for _ in range(POOL_SIZE)]
    deadline_s, cases, accepted = time.monotonic() + seconds, 0, 0
    while time.monotonic() < deadline_s and cases < most_cases:
        if cases % 20 == 0:
            faulthandler.dump_traceback_later(HANG_S, exit=True)
        data = mutate(rng.choice(rng.choice((seeds, pool))), rng.choice(seeds), rng)
        start_s = time.process_time()
        if accepts(data):
            pool[rng.randrange(POOL_SIZE)] = data
            accepted += 1
        if (spent_s := time.process_time() - start_s) > SLOW_CPU_S:
            # The first try may have compiled or imported something.
            start_s = time.process_time()
            accepts(data)
            if time.process_time() - start_s > SLOW_CPU_S:
                sys.exit(f"one input took {spent_s:.0f} CPU seconds")
        cases += 1
    faulthandler.cancel_dump_traceback_later()
    return cases, accepted


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    parser.add_argument("--cases", type=int, default=sys.maxsize, help="stop after this many inputs")
    options = parser.parse_args()

    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    faulthandler.enable()
    target = importlib.import_module(f"tests.fuzz.target_{options.target}")
    with tempfile.NamedTemporaryFile(prefix=f"fuzz-{options.target}-", buffering=0, delete=False) as input_file:
        print(f"seed {options.seed}; a failing input will be in {input_file.name}", flush=True)
        start_s = time.process_time()
        cases, accepted = fuzz(target, options.seconds, options.cases, options.seed, input_file)
    os.unlink(input_file.name)
    print(f"{cases:,} inputs in {time.process_time() - start_s:.0f} CPU seconds, {accepted:,} accepted, no finding")


main()
