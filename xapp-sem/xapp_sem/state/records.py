"""What is saved. Each record is a msgpack map with a format version, which is what SDL's readers expect."""

import json
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import msgpack
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jamwatch.api.on_call import Acknowledgement, DatedCellDetails, SilenceView
from jamwatch.api.views import ServiceModel
from jamwatch.errors import InputError
from jamwatch.paging.events import Event
from jamwatch.paging.messages import PageState
from jamwatch.sem.results import Incident

FORMAT_VERSION = 1
MAX_CELL_BYTES = 256 << 20
KEEP_S = 7 * 86_400  # for deleted policies, ended silences, and cells that are gone
_LATEST_S = 1e11
REST_ID = r"^[\w-]+$"

LapseKind = Literal["blind", "unheard", "unattached"]


def _with_possible_times(fields: dict[str, Any]) -> dict[str, Any]:
    """One damaged byte can make a time that is finite, yet too large to turn into an id or a date."""
    for name, value in fields.items():
        if isinstance(value, float) and not abs(value) < _LATEST_S:
            raise OverflowError(f"{name!s:.40} is {value:g}")
    return fields


class Record(BaseModel):
    """A field's alias is its name in the store and in the REST API."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, populate_by_name=True)
    group: ClassVar[str]

    def encode(self) -> bytes:
        return bytes(msgpack.packb({"format_version": FORMAT_VERSION, **self.model_dump(by_alias=True)}))

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        try:
            fields = msgpack.unpackb(stored, object_hook=_with_possible_times)
            version = fields["format_version"]
            if version == FORMAT_VERSION:
                return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"corrupt: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
        except OverflowError as error:
            raise InputError(f"corrupt: {error}") from error
        except (ValueError, TypeError, KeyError) as error:
            raise InputError("corrupt: not a msgpack map with a format version") from error
        raise InputError(f"format version {version!r:.20}, and this release reads version {FORMAT_VERSION}")


class CellRecord(Record):
    """What belongs to one cell, and so to the one shard that has the cell."""

    cell: str


class SharedRecord(Record):
    """What every shard needs. Of two copies, the one changed later wins."""

    changed_ns: int = 0


class Baselines(CellRecord):
    """The detector's arrays for one cell, compressed. zlib's checksum shows damage."""

    group = "cell"
    saved_s: float
    packed_arrays: bytes

    @classmethod
    def of(cls, cell: str, saved_s: float, arrays: Mapping[str, NDArray[Any]]) -> Self:
        plain = {name: (_describe(array.dtype), array.shape, array.tobytes()) for name, array in arrays.items()}
        return cls(cell=cell, saved_s=saved_s, packed_arrays=zlib.compress(msgpack.packb(plain), level=1))

    def arrays(self) -> dict[str, NDArray[Any]]:
        inflater = zlib.decompressobj()
        try:
            plain = inflater.decompress(self.packed_arrays, MAX_CELL_BYTES)
            if not inflater.eof:
                raise ValueError(f"cut short, or over {MAX_CELL_BYTES >> 20} MiB")
            # `frombuffer` refuses a type that holds Python objects, so stored bytes never become code.
            return {
                name: np.frombuffer(data, _dtype(description)).reshape(shape)
                for name, (description, shape, data) in msgpack.unpackb(plain).items()
            }
        except Exception as error:  # NumPy reports a bad type description with half a dozen kinds of error.
            raise InputError(f"corrupt: {error}") from error


class IncidentRecord(CellRecord):
    """`notified` is whether people have been told, and `last_notified_s` when. `silenced_by` names what held it back.

    `page_id` is the page that tells of it, which is the id of that page's first incident. While the page is open,
    `page_shows` is what the page has said of this incident so far. Records from before there were pages have neither.
    """

    group = "incident"
    incident: Incident
    notified: bool = Field(False, alias="told")
    last_notified_s: float | None = Field(None, alias="last_told_s")
    silenced_by: str | None = None
    acknowledgement: Acknowledgement | None = None
    page_id: str | None = None
    page_shows: Literal["nothing", "jammed", "ended"] | None = None


class Outage(CellRecord):
    """A cell whose node or subscription is gone. It is `retired` once an operator has said that this is for good."""

    group = "outage"
    since_s: float
    notified: bool = Field(False, alias="told")
    retired: bool = False


class Lapse(CellRecord):
    """A cell that people were told is not being judged, though its node is subscribed to.

    The cell is empty if the xApp has no node at all.
    """

    group = "lapse"
    kind: LapseKind
    since_s: float


class Details(CellRecord):
    group = "details"
    details: DatedCellDetails


class Subscription(CellRecord):
    """The subscription manager's id for a request, which only this xApp was told and without which none is deleted."""

    group = "subscription"
    rest_id: str = Field(pattern=REST_ID)
    service_model: ServiceModel = "kpm"  # The cell's baselines were learnt by it.
    mac_fault: str | None = None  # Why this subscription is KPM's, although the node offers the MAC model.


class Notice(CellRecord):
    """A message that its destination has not yet acknowledged.

    `refusal` is the answer for which it was set aside. It is `superseded` once a later notice has gone ahead of it.
    One about a whole page has `page`, and its `cell` is the page's first, so that a page's notices keep their order.
    """

    group = "notice"
    id: str
    event: Event
    time_s: float
    since_s: float | None = None
    incident: Incident | None = None
    page_id: str | None = None
    page: PageState | None = None
    author: str | None = None
    destination: str = "webhook"
    queued_ns: int = 0
    refusal: str | None = None
    superseded: bool = False


class PolicyRecord(SharedRecord):
    """A deleted policy keeps its record for a time, with no payload, so that no shard brings it back."""

    group = "policy"
    type_id: int
    instance_id: str
    payload: str | None


class Silence(SharedRecord, SilenceView):
    group = "silence"


@lru_cache(maxsize=64)
def _describe(dtype: np.dtype[Any]) -> str:
    """NumPy's own description loses the alignment, which Numba counts as part of a record's type."""
    fields = [field for field in dtype.descr if field[0]] if dtype.names else dtype.str
    return json.dumps([fields, dtype.isalignedstruct])


@lru_cache(maxsize=64)
def _dtype(description: str) -> np.dtype[Any]:
    fields, aligned = json.loads(description)
    return np.dtype(fields if isinstance(fields, str) else [tuple(field) for field in fields], align=aligned is True)
