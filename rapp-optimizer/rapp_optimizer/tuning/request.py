"""What an operator asks of a search."""

import itertools
import math
from pathlib import Path
from typing import Annotated, Any, Self, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from jamwatch.policy import Scope
from jamwatch.policy.documents import read_document, shown, unknown_name
from jamwatch.policy.models import MAX_SCOPE_CELLS, CellName
from jamwatch.sem.parameters import TIER_1_FIELDS, Parameters

WEIGHT_FIELDS = ("weight_baseline", "weight_count", "weight_abrupt")
# Together these say only which sets of detectors raise a flag.
RULE_FIELDS = (*WEIGHT_FIELDS, "theta", "mask")

MAX_VALUES = 100
MAX_TIER_1_SETTINGS = 1_000
MAX_CANDIDATES = 100_000

Value = int | float | str


class Grid(RootModel[dict[str, list[Value]]]):
    """Values to try, by parameter name. Parameters that are left out keep their current values.

    Of the combinations of weights, those that add up to 1 are tried.
    """

    model_config = ConfigDict(frozen=True, json_schema_extra={"examples": [{"z_threshold": [2.5, 3, 4]}]})

    @field_validator("root", mode="before")
    @classmethod
    def _checked_axes(cls, axes: Any) -> Any:
        return checked_axes(axes, Parameters)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for what, names, limit in (
            ("Tier 1 settings", TIER_1_FIELDS, MAX_TIER_1_SETTINGS),
            ("combinations of weights, theta and mask", RULE_FIELDS, MAX_CANDIDATES),
            ("candidates", [name for name in self.root if name not in RULE_FIELDS], MAX_CANDIDATES),
        ):
            count = math.prod(len(self.root[name]) for name in names if name in self.root)
            if count > limit:
                raise ValueError(f"the grid has {count:,} {what}; the limit is {limit:,}")
        return self

    def combinations(self, names: tuple[str, ...], base: Parameters) -> list[dict[str, Value]]:
        axes = [self.root.get(name, [getattr(base, name)]) for name in names]
        return [dict(zip(names, values, strict=True)) for values in itertools.product(*axes)]


class SearchRequest(BaseModel):
    """The cells to tune for, the values to try, and the limits that a candidate must keep."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    cells: list[CellName] | None = Field(
        default=None, min_length=1, max_length=MAX_SCOPE_CELLS, description="Use these cells only. Default: all."
    )
    grid: Grid | None = Field(default=None, description="Default: a grid around the cold start and the current values.")
    recall_floor: float = Field(default=0.9, ge=0, le=1, description="Least recall on every log that has jamming.")
    false_incidents_per_hour: float = Field(
        default=0.25, ge=0, le=3600, description="Most false incidents per cell-hour of time that is labelled clean."
    )
    false_alarm_share: float = Field(
        default=0.01,
        ge=0,
        le=1,
        description="Share of clean reports, away from jamming, that may be flagged or in an incident, "
        "on top of the cold start's share; a mean over the logs.",
    )
    least_gain: float = Field(
        default=0.005, ge=0, le=1, description="Least gain in F1, on unseen data, worth a change."
    )

    @property
    def scope(self) -> Scope:
        return Scope(cells=None if self.cells is None else tuple(self.cells))


def read_grid(path: Path | str) -> Grid:
    return read_document(Grid, path)


def checked_axes(axes: Any, model: type[BaseModel]) -> dict[str, list[Value]]:
    if not isinstance(axes, dict) or not axes:
        raise ValueError('a grid names parameters and their values, such as {"z_threshold": [2.5, 3, 4]}')
    return {name: _checked_values(model, name, values) for name, values in axes.items()}


def _checked_values(model: type[BaseModel], name: str, given: Any) -> list[Value]:
    """One axis: its values as the parameter model reads them, without repeats."""
    if name not in model.model_fields:
        raise ValueError(f"{shown(name)}: {unknown_name(str(name), list(model.model_fields))}")
    values = given if isinstance(given, list | tuple) else [given]
    if not 1 <= len(values) <= MAX_VALUES:
        raise ValueError(f"{name}: give from 1 to {MAX_VALUES} values, not {len(values):,}")
    field = model.model_fields[name]
    adapter = TypeAdapter[Any](cast(Any, Annotated)[field.annotation, field], config=ConfigDict(allow_inf_nan=False))
    return list(dict.fromkeys(_checked_value(adapter, name, value) for value in values))


def _checked_value(adapter: TypeAdapter[Any], name: str, value: Any) -> Value:
    if isinstance(value, bool):
        raise ValueError(f"{name}: true and false are not values of it")
    try:
        checked: Value = adapter.validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{name} = {shown(value)}: {error.errors()[0]['msg']}") from None
    return checked
