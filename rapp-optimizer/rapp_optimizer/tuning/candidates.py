"""From a grid to the candidates that can decide differently, each in its form nearest the current parameters."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from jamwatch.errors import InputError
from jamwatch.sem import ensemble
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.request import MAX_CANDIDATES, RULE_FIELDS, WEIGHT_FIELDS, Grid, Value

OTHER_FIELDS = tuple(name for name in Parameters.model_fields if name not in RULE_FIELDS)
# What can be changed alone and still be valid.
CHANGE_GROUPS = (RULE_FIELDS, *((name,) for name in OTHER_FIELDS))
_DETECTOR_SETS = range(8)
_THRESHOLD_OF = {ensemble.COUNT: "count_threshold", ensemble.ABRUPT: "abrupt_fraction"}

Rule = tuple[bool, ...]


def default_grids() -> tuple[Grid, Grid]:
    """Around the cold start: a fine grid for its own rule, and a coarse one for the other rules.

    No rule here ignores a zero count. Labels seldom include an outage, so they could not show the harm.
    """
    cold = Parameters()

    def times(name: str, *factors: float) -> list[Value]:
        return [round(getattr(cold, name) * factor, 3) for factor in factors]

    timing: dict[str, list[Value]] = {
        "gap_s": [cold.gap_s, 0, 1, 2],
        "persistence_s": [cold.persistence_s, 0, 1, 2],
        "incident_open_s": times("incident_open_s", 1, 2),
    }
    fine = {
        "z_threshold": times("z_threshold", 1 / 2, 2 / 3, 5 / 6, 1, 7 / 6, 3 / 2, 2),
        "noise_floor_scale": times("noise_floor_scale", 0.4, 0.6, 0.8, 1, 1.5, 2.5),
        "count_threshold": times("count_threshold", 1, 4),
    }
    coarse: dict[str, list[Value]] = {
        "z_threshold": times("z_threshold", 2 / 3, 1, 3 / 2),
        "noise_floor_scale": times("noise_floor_scale", 0.6, 1),
        "abrupt_fraction": times("abrupt_fraction", 1, 1.75),
        "weight_baseline": [0.5, 0.35, 0.1],
        "weight_count": [0.3],
        "weight_abrupt": [0.2, 0.35, 0.6],
        "mask": ["hybrid", "union"],
    }
    return Grid(fine | timing), Grid(coarse | timing)


def candidates_for(grid: Grid | None, current: Parameters) -> list[Parameters]:
    """The current parameters first, then what the grid adds to them.

    With no grid given, the parameters that the default grids leave alone are tried at both their current and their
    cold-start values, so that the search recovers from a bad value of any of them.
    """
    if grid is not None:
        return _distinct([current, *_expanded(grid, current, current)], current)
    cold = Parameters()
    one_reset = [with_values_of(cold, names, current) for names in CHANGE_GROUPS]
    grids = default_grids()
    searched = {*RULE_FIELDS, *(name for each in grids for name in each.root)}
    bases = dict.fromkeys([with_values_of(cold, searched, current), cold])
    around = [candidate for base in bases for each in grids for candidate in _expanded(each, base, current)]
    return _distinct([current, cold, *one_reset, *around], current)


def with_values_of(donor: Parameters, names: Iterable[str], base: Parameters) -> Parameters:
    return base.model_copy(update={name: getattr(donor, name) for name in names})


def distance(one: Parameters | tuple[Any, ...], other: Parameters | tuple[Any, ...]) -> float:
    """One for each parameter that differs, and up to one more for how far."""
    total = 0.0
    for a, b in zip(_values(one), _values(other), strict=True):
        if a != b:
            total += 2 if isinstance(a, str) else 1 + abs(a - b) / (abs(a) + abs(b))
    return total


def _values(parameters: Parameters | tuple[Any, ...]) -> Iterable[Any]:
    """The paper's parameters are a tuple."""
    return parameters if isinstance(parameters, tuple) else vars(parameters).values()


def behaviour(parameters: Parameters) -> Hashable:
    """Equal for parameters that must decide alike: the same sets of detectors flag, at the same thresholds."""
    values = vars(parameters)
    rule, fields_in_use = _rule(*(values[name] for name in RULE_FIELDS))
    return rule, *(values[name] for name in fields_in_use)


def flag_rule(baseline: float, count: float, abrupt: float, theta: float, mask: str) -> Rule:
    """Whether each set of detectors raises a flag."""
    return _rule(baseline, count, abrupt, theta, mask)[0]


@lru_cache(maxsize=1024)
def _rule(baseline: float, count: float, abrupt: float, theta: float, mask: str) -> tuple[Rule, tuple[str, ...]]:
    """Whether each set of detectors raises a flag, and the other parameters that then matter."""
    rule = tuple(
        bool(ensemble.masks(fired, ensemble.vote(fired, baseline, count, abrupt), theta) & ensemble.MASK_BITS[mask])
        for fired in _DETECTOR_SETS
    )
    unused = [name for bit, name in _THRESHOLD_OF.items() if all(rule[i] == rule[i ^ bit] for i in _DETECTOR_SETS)]
    return rule, tuple(name for name in OTHER_FIELDS if name not in unused)


def _distinct(candidates: Iterable[Parameters], current: Parameters) -> list[Parameters]:
    nearest: dict[Hashable, Parameters] = {}
    for candidate in candidates:
        key = behaviour(candidate)
        kept = nearest.setdefault(key, candidate)
        if kept is not candidate and distance(candidate, current) < distance(kept, current):
            nearest[key] = candidate
    return list(nearest.values())


def _expanded(grid: Grid, base: Parameters, current: Parameters) -> list[Parameters]:
    valid = (each for values in grid.combinations(RULE_FIELDS, base) if (each := _if_valid(vars(base) | values)))
    rules = _distinct(valid, current)
    if not rules:
        raise InputError(f"no combination of the grid's {', '.join(WEIGHT_FIELDS)} adds up to 1")
    others = grid.combinations(OTHER_FIELDS, base)
    if len(rules) * len(others) > MAX_CANDIDATES:
        raise InputError(f"the grid has {len(rules) * len(others):,} candidates; the limit is {MAX_CANDIDATES:,}")
    return [each for rule in rules for values in others if (each := _if_valid(vars(rule) | values))]


def _if_valid(values: dict[str, Value]) -> Parameters | None:
    try:
        return Parameters.model_validate(values)
    except ValidationError:
        return None
