"""Every parameter of the live detector. The defaults are the cold start."""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


def _parameter(tier: int, default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"tier": tier}, **limits)


class Parameters(BaseModel):
    """Tier 1 decides what a report shows and what is learnt from it. Tier 2 turns that into flags and incidents."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    z_threshold: float = _parameter(1, 3.0, "Modified z-score above which a channel is an outlier.", gt=0, le=100)
    noise_floor_scale: float = _parameter(1, 1.0, "Multiplies each channel's noise floor.", gt=0, le=100)
    abrupt_fraction: float = _parameter(1, 0.4, "Share of a channel's range that makes a step abrupt.", gt=0, le=1)
    window_s: float = _parameter(1, 300.0, "Clean time that a baseline remembers.", ge=5, le=3600)
    ue_share: float = _parameter(1, 0.3, "Share of a cell's UEs, and at least two, that speak for it.", gt=0, le=1)
    relearn_s: float = _parameter(1, 60.0, "Time until a lone shifted UE is relearnt.", ge=5, le=86400)
    ue_expiry_s: float = _parameter(1, 60.0, "Time without a report until a UE is forgotten.", ge=5, le=3600)

    weight_baseline: float = _parameter(2, 0.5, "Vote of the baseline detector.", ge=0, le=1)
    weight_count: float = _parameter(2, 0.3, "Vote of the count detector.", ge=0, le=1)
    weight_abrupt: float = _parameter(2, 0.2, "Vote of the abrupt-change detector.", ge=0, le=1)
    theta: float = _parameter(2, 0.5, "Vote at which the weighted mask flags.", gt=0, le=1)
    mask: Literal["union", "weighted", "hybrid"] = _parameter(2, "hybrid", "The mask that decides.")
    count_threshold: float = _parameter(2, 10.0, "Least fall of the RSRP count that the count detector flags.", ge=0)
    gap_s: float = _parameter(2, 0.0, "Time that a flag stays up after its last evidence.", ge=0, le=60)
    persistence_s: float = _parameter(2, 0.0, "Time that evidence must last before a flag rises.", ge=0, le=60)
    incident_open_s: float = _parameter(2, 5.0, "Flagged time that opens an incident.", ge=0, le=600)
    incident_close_s: float = _parameter(2, 5.0, "Clean time that closes an incident.", ge=0, le=600)
    unconfirmed_s: float = _parameter(2, 300.0, "Silence that ends an incident as unconfirmed.", ge=10, le=86400)

    @model_validator(mode="after")
    def _weights_sum_to_one(self) -> Self:
        total = self.weight_baseline + self.weight_count + self.weight_abrupt
        if not math.isclose(total, 1, abs_tol=0.011):
            raise ValueError(f"the three weights must add up to 1, not {total:g}")
        return self


TIER_1_FIELDS = tuple(name for name, field in Parameters.model_fields.items() if field.json_schema_extra == {"tier": 1})
