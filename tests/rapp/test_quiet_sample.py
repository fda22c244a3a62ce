import numpy as np
import pytest

from jamwatch.keeping import STRETCH_S, in_sample

NAMES = [f"cell-{number}" for number in range(500)]
STRETCHES = 1008  # two weeks


def sample(share, offset_s=0.0):
    """By cell and stretch."""
    cell, stretch = np.divmod(np.arange(len(NAMES) * STRETCHES), STRETCHES)
    return in_sample(NAMES, cell, (1_450_000 + stretch) * STRETCH_S + offset_s, share).reshape(len(NAMES), -1)


def test_a_smaller_sample_is_part_of_a_larger_one_and_stretches_stay_whole():
    assert not sample(0).any() and sample(1).all() and not (sample(0.01) & ~sample(0.05)).any()
    assert np.array_equal(sample(0.05), sample(0.05, STRETCH_S - 0.001))


@pytest.mark.parametrize("share", [0.01, 0.25])
def test_the_sample_is_even_over_cells_and_the_time_of_day(share):
    chosen = sample(share)
    assert np.abs(chosen.sum(axis=1) - share * STRETCHES).max() < 4
    assert chosen.reshape(len(NAMES), 14, 24, 3).mean(axis=(0, 1, 3)) == pytest.approx(share, rel=0.25)


def test_the_sample_does_not_depend_on_the_other_cells():
    time_s = (1_450_000 + np.arange(STRETCHES)) * STRETCH_S
    assert np.array_equal(in_sample([NAMES[7]], np.zeros(STRETCHES, int), time_s, 0.1), sample(0.1)[7])
