"""The field types and model bases that requests and answers share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from jamwatch.policy.models import MAX_SCOPE_CELLS

# In the year 5138: a larger number is a time in milliseconds.
LAST_TIME_S = 1e11
# PostgreSQL cannot store a NUL.
_STORABLE = r"^[^\x00]*$"

Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
Seconds = Annotated[float, Field(ge=0, le=LAST_TIME_S, allow_inf_nan=False, description="Unix seconds.")]
Name = Annotated[str, StringConstraints(min_length=1, max_length=256, pattern=_STORABLE)]
IncidentId = Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=_STORABLE)]
Note = Annotated[str, StringConstraints(max_length=2000, pattern=_STORABLE)]
Cells = Annotated[list[Name], Field(min_length=1, max_length=MAX_SCOPE_CELLS)]


class Signed(BaseModel):
    """A request that changes something. Tokens are shared, so the caller says who is asking."""

    model_config = ConfigDict(extra="forbid")

    author: Name = "operator"


class View(BaseModel):
    """An answer, which can be read from a table row."""

    model_config = ConfigDict(from_attributes=True)
