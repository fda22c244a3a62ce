"""The values that the paper's supervised mode tries, and the candidates among them that can decide differently."""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import RootModel, field_validator

from jamwatch.errors import InputError
from jamwatch.policy.documents import read_document
from jamwatch.policy.paper import PaperValues, weights_add_up
from jamwatch.sem.paper import PaperParameters
from jamwatch.sem.paper_sweep import DETECTOR_FIELDS
from rapp_optimizer.tuning.candidates import distance, flag_rule
from rapp_optimizer.tuning.request import (
    MAX_CANDIDATES,
    MAX_TIER_1_SETTINGS,
    RULE_FIELDS,
    WEIGHT_FIELDS,
    Value,
    checked_axes,
)

Axes = Mapping[str, Sequence[Value]]

_TENTHS = [tenths / 10 for tenths in range(1, 9)]
# The paper's Tier 2 parameters. It names them and gives no values. Theta is not here, as the hybrid mask ignores it.
DEFAULT_GRID: Axes = {
    **dict.fromkeys(WEIGHT_FIELDS, _TENTHS),
    "count_threshold": [2.0, 5.0, 10.0, 20.0],
    "gap_samples": [1, 2, 3, 5, 8, 12, 20, 30, 45, 65],
    "persistence_samples": [1, 2, 3, 5, 8, 12, 20],
}


class _PaperGrid(RootModel[dict[str, list[Value]]]):
    @field_validator("root", mode="before")
    @classmethod
    def _checked_axes(cls, axes: Any) -> Any:
        return checked_axes(axes, PaperValues)


def read_paper_grid(path: Path | str) -> Axes:
    return read_document(_PaperGrid, path).root


def paper_candidates(grid: Axes, start: PaperParameters) -> list[PaperParameters]:
    """Nearest to `start` first, and so `start` itself. Parameters that the grid leaves out keep their values in it."""
    others = [name for name in start._fields if name not in RULE_FIELDS]
    _require_at_most(MAX_TIER_1_SETTINGS, _size(grid, DETECTOR_FIELDS), "settings of the detectors")
    _require_at_most(MAX_CANDIDATES, _size(grid, RULE_FIELDS), "combinations of weights, theta and mask")
    rules = [
        each
        for each in _varied(start, grid, RULE_FIELDS)
        if weights_add_up(each.weight_baseline + each.weight_count + each.weight_abrupt)
    ]
    if not rules:
        raise InputError(f"no combination of the grid's {', '.join(WEIGHT_FIELDS)} adds up to 1")
    rules = _distinct(rules, start)
    _require_at_most(MAX_CANDIDATES, len(rules) * _size(grid, others), "candidates")
    return _distinct([start, *(each for rule in rules for each in _varied(rule, grid, others))], start)


def _varied(base: PaperParameters, grid: Axes, names: Sequence[str]) -> list[PaperParameters]:
    axes: dict[str, Sequence[Any]] = {name: grid[name] for name in names if name in grid}
    return [base._replace(**dict(zip(axes, values, strict=True))) for values in itertools.product(*axes.values())]


def _distinct(candidates: list[PaperParameters], start: PaperParameters) -> list[PaperParameters]:
    nearest: dict[Hashable, PaperParameters] = {}
    for each in sorted(candidates, key=lambda each: distance(each, start)):
        values = each._asdict()
        rule = flag_rule(*(values.pop(name) for name in RULE_FIELDS))
        nearest.setdefault((rule, *values.values()), each)
    return list(nearest.values())


def _size(grid: Axes, names: Sequence[str]) -> int:
    return math.prod(len(grid[name]) for name in names if name in grid)


def _require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(f"the grid has {count:,} {what}; the limit is {limit:,}")
