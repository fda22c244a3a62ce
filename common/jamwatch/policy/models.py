"""The two policy types. The mediator cannot update a type, so a released schema changes only under a new id."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from jamwatch.errors import InputError
from jamwatch.policy.documents import load_object, read_document, shown, validated
from jamwatch.sem.parameters import Parameters

POLICY_TYPE_ID = 20100
MODEL_POLICY_TYPE_ID = 20101
FORMAT_VERSION: Final = 1
MAX_SCOPE_CELLS = 10_000
# The mediator holds every number as a 64-bit float.
MAX_REVISION = 2**53 - 1

CellName = Annotated[str, StringConstraints(min_length=1, max_length=256)]


class Scope(BaseModel):
    """The cells that a policy is for."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    cells: Annotated[tuple[CellName, ...], Field(min_length=1, max_length=MAX_SCOPE_CELLS)] | None = Field(
        default=None, description="Cell names, as the xApp reports them. Leave out for every cell."
    )

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.cells or ())

    @property
    def width(self) -> float:
        return float("inf") if self.cells is None else len(self._names)

    def covers(self, cell: str) -> bool:
        return self.cells is None or cell in self._names


class ScopedPolicy(BaseModel):
    """What both types share."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = Field(default=FORMAT_VERSION, description="Version of this format.")
    scope: Scope = Field(default=Scope(), description="The cells that the policy is for. The narrowest scope wins.")
    revision: int = Field(default=0, ge=0, le=MAX_REVISION, description="Among equal scopes, the highest wins.")

    @field_validator("format_version", mode="before")
    @classmethod
    def _known_version(cls, version: Any) -> Any:
        if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
            raise ValueError(f"this release reads version {FORMAT_VERSION}, not {shown(version)}")
        return FORMAT_VERSION

    def payload(self) -> dict[str, Any]:
        """The policy as A1 carries it, and as a policy file holds it."""
        return self.model_dump(mode="json", exclude_none=True)


class Policy(ScopedPolicy):
    """Detector parameters for some cells, or for all."""

    shadow: bool = Field(default=False, description="Run beside the deciding policy, and change no decision.")
    parameters: Parameters = Field(
        default_factory=Parameters, description="Parameters that are left out take their cold-start values."
    )

    @model_validator(mode="before")
    @classmethod
    def _for_the_live_method(cls, document: Any) -> Any:
        if isinstance(document, dict) and document.get("method") == "paper":
            raise ValueError("these parameters are for `--method paper`, and the live detector cannot use them")
        return document

    @field_validator("parameters", mode="before")
    @classmethod
    def _no_switch_for_a_number(cls, parameters: Any) -> Any:
        for name, value in parameters.items() if isinstance(parameters, dict) else ():
            field = Parameters.model_fields.get(name)
            if isinstance(value, bool) and field and field.annotation in (int, float):
                raise ValueError(f"{name} must be a number, not true or false")
        return parameters


class ModelPolicy(ScopedPolicy):
    """A learned model for some cells, or for all. SEM keeps running beside it."""

    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="SHA-256 of the ONNX file, in lower-case hex.")
    mode: Literal["shadow", "deciding"] = Field(default="shadow", description="Whether the model's flags count.")

    @property
    def shadow(self) -> bool:
        return self.mode == "shadow"


POLICY_MODELS: dict[int, type[Policy] | type[ModelPolicy]] = {POLICY_TYPE_ID: Policy, MODEL_POLICY_TYPE_ID: ModelPolicy}


def parse_policy(type_id: int, payload: bytes | str | dict[str, Any]) -> Policy | ModelPolicy:
    """Validate the payload of a policy instance, given as JSON text or already parsed."""
    if type_id not in POLICY_MODELS:
        raise InputError(f"unknown policy type {type_id}")
    return validated(POLICY_MODELS[type_id], payload if isinstance(payload, dict) else load_object(payload))


def read_policy(path: Path | str) -> Policy:
    return read_document(Policy, path)
