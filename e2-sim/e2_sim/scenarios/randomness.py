"""Random processes over arrays whose first axis is time."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.standard_normal(shape, dtype=np.float32)


def uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.random(shape, dtype=np.float32)


def wander(rng: np.random.Generator, shape: tuple[int, ...], sigma: float, memory_steps: float) -> Floats:
    """A stationary Gauss-Markov process. The recursion is summed by doubling, which takes few passes."""
    carried = math.exp(-1 / memory_steps)
    level = normal(rng, shape)
    level[1:] *= math.sqrt(1 - carried**2)
    lag = 1
    while lag < len(level) and carried**lag > 1e-4:
        level[lag:] += carried**lag * level[:-lag]
        lag *= 2
    return sigma * level


def last_step_where(flags: Flags) -> NDArray[np.int32]:
    """For each step and column, the latest step so far at which the flag was set, or -1."""
    steps = np.arange(len(flags), dtype=np.int32)[:, None]
    return np.maximum.accumulate(np.where(flags, steps, np.int32(-1)), axis=0)


def held(values: Floats, refreshed: Flags) -> Floats:
    """The value at the latest refresh; the first value before any."""
    return np.take_along_axis(values, np.maximum(last_step_where(refreshed), 0), axis=0)


def spells(rng: np.random.Generator, shape: tuple[int, int], mean_steps: float) -> Floats:
    """An even draw from 0 to 1 that holds for a random time, and is then drawn again."""
    return held(uniform(rng, shape), uniform(rng, shape) < 1 / mean_steps)


def logistic(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)
