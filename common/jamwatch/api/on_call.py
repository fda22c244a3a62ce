"""What people on call keep in both services: their words for a cell, silences, and who has taken an incident."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from jamwatch.policy.models import MAX_SCOPE_CELLS, CellName

MAX_NEIGHBOURS = 64
MAX_SILENCE_S = 7 * 86_400
_LAST_TIME_S = 2**33

UnixSeconds = Annotated[float, Field(ge=0, le=_LAST_TIME_S, allow_inf_nan=False)]
SilencedCells = Annotated[tuple[CellName, ...], Field(min_length=1, max_length=MAX_SCOPE_CELLS)]
SilenceId = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]


def _on_one_line(text: str) -> str:
    """It goes into the subject of an e-mail, and onto terminals."""
    return " ".join("".join(each if each >= " " and not "\x7f" <= each <= "\x9f" else " " for each in text).split())


Line = Annotated[str, StringConstraints(max_length=256), AfterValidator(_on_one_line)]


class CellDetails(BaseModel):
    """What operators call a cell, and where it is."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    cell: CellName
    name: Line = ""
    site: Line = ""
    latitude_deg: float | None = Field(None, ge=-90, le=90, description="WGS 84, north positive.")
    longitude_deg: float | None = Field(None, ge=-180, le=180, description="East positive.")
    neighbours: tuple[CellName, ...] = Field((), max_length=MAX_NEIGHBOURS)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.latitude_deg is None) != (self.longitude_deg is None):
            raise ValueError("give both the latitude and the longitude, or neither")
        if self.cell in self.neighbours:
            raise ValueError("a cell is not its own neighbour")
        if "\0" in self.cell + "".join(self.neighbours):
            raise ValueError("a cell's id cannot hold a NUL")
        return self

    @property
    def is_empty(self) -> bool:
        return not (self.name or self.site or self.neighbours) and self.latitude_deg is None


class DatedCellDetails(CellDetails):
    """The rApp and the cell's xApp each keep a copy, so that pages have names while the rApp is down."""

    changed_s: UnixSeconds = Field(description="Of two copies, the later wins.")


class SilenceView(BaseModel):
    """A time in which nobody is told about some cells. All that can change is that it ends sooner."""

    id: SilenceId
    cells: SilencedCells | None = Field(description="Null for every cell.")
    start_s: UnixSeconds
    end_s: float = Field(ge=0, allow_inf_nan=False)
    reason: str = Field(max_length=1000)
    author: str = Field(max_length=256)

    @model_validator(mode="after")
    def _is_not_for_ever(self) -> Self:
        if self.end_s > self.start_s + MAX_SILENCE_S:
            raise ValueError("a silence lasts a week at most")
        return self

    def covers(self, cell: str, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s and (self.cells is None or cell in self.cells)


class Acknowledgement(BaseModel):
    """Somebody has taken an incident, so nobody is reminded of it."""

    author: str
    time_s: float


class DestinationView(BaseModel):
    """One place that notices go to."""

    sender: str = Field(description="The xApp, or the rApp, that sends to it.")
    destination: str
    waiting: int = Field(0, description="Notices that it has yet to take.")
    refused: int = Field(0, description="Notices that it refused, which are set aside.")
    problem: str | None = Field(description="Why it is failing, or why it did not take the test page.")


def positions_of(cells: Iterable[CellDetails]) -> dict[str, tuple[float, float]]:
    """The latitude and longitude of each cell that has them."""
    return {
        each.cell: (each.latitude_deg, each.longitude_deg)
        for each in cells
        if each.latitude_deg is not None and each.longitude_deg is not None
    }
