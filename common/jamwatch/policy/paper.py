"""A file of parameters for the paper's method. It is no A1 policy: those parameters mean nothing to the xApp."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from jamwatch.errors import InputError
from jamwatch.policy.documents import MAX_DOCUMENT_BYTES, load_object, validated
from jamwatch.policy.models import Policy, Scope
from jamwatch.sem.paper import PaperParameters

MAX_SAMPLES = 1000

_COLD = PaperParameters()


def weights_add_up(total: float) -> bool:
    return math.isclose(total, 1, abs_tol=0.011)


class PaperValues(BaseModel):
    """`PaperParameters`, with their ranges."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    window: int = Field(default=_COLD.window, ge=3, le=MAX_SAMPLES)
    z_threshold: float = Field(default=_COLD.z_threshold, gt=0, le=100)
    abrupt_fraction: float = Field(default=_COLD.abrupt_fraction, gt=0, le=1)
    count_threshold: float = Field(default=_COLD.count_threshold, ge=0)
    outage_samples: int = Field(default=_COLD.outage_samples, ge=1, le=MAX_SAMPLES)
    weight_baseline: float = Field(default=_COLD.weight_baseline, ge=0, le=1)
    weight_count: float = Field(default=_COLD.weight_count, ge=0, le=1)
    weight_abrupt: float = Field(default=_COLD.weight_abrupt, ge=0, le=1)
    theta: float = Field(default=_COLD.theta, gt=0, le=1)
    mask: Literal["union", "weighted", "hybrid"] = "hybrid"
    gap_samples: int = Field(default=_COLD.gap_samples, ge=0, le=MAX_SAMPLES)
    persistence_samples: int = Field(default=_COLD.persistence_samples, ge=0, le=MAX_SAMPLES)

    @field_validator("*", mode="before")
    @classmethod
    def _no_switch_for_a_number(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("true and false are not values of it")
        return value

    @model_validator(mode="after")
    def _weights_sum_to_one(self) -> Self:
        if not weights_add_up(total := self.weight_baseline + self.weight_count + self.weight_abrupt):
            raise ValueError(f"the three weights must add up to 1, not {total:g}")
        return self

    def plain(self) -> PaperParameters:
        return PaperParameters(**vars(self))


class PaperPolicy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    method: Literal["paper"] = "paper"
    scope: Scope = Scope()
    parameters: PaperValues = PaperValues()

    def parameters_for(self, cell: str) -> PaperParameters:
        return self.parameters.plain() if self.scope.covers(cell) else _COLD


def read_paper_policy(path: Path | str) -> PaperPolicy:
    """Also reads an A1 policy, for the parameters that it sets and that both methods have."""
    with open(path, "rb") as file:
        text = file.read(MAX_DOCUMENT_BYTES + 1)
    try:
        if "method" in (document := load_object(text)):
            return validated(PaperPolicy, document)
        policy = validated(Policy, document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return PaperPolicy(
        scope=policy.scope, parameters=PaperValues(**PaperParameters.from_policy(policy.parameters)._asdict())
    )
