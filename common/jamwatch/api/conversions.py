"""Between the gRPC messages and the arrays and records that the rest of the project uses."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from jamwatch.api import xapp_pb2
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNEL_NAMES
from jamwatch.sem.results import DECISION, Decisions, Incident
from jamwatch.summaries import Summaries, summarise

_DECISION_COLUMNS = DECISION.names or ()
# NumPy copies records field by field, which is slow, so they are copied as bytes.
_DECISION_BYTES = np.dtype((np.void, DECISION.itemsize))
# This keeps a message well under gRPC's default limit of 4 MiB.
MESSAGE_ROWS = 8192


@dataclass(frozen=True)
class Batch:
    """Reports and their decisions. `cell` indexes `cell_names` and `policy_revisions`; `values` has every channel."""

    run_id: str
    first_row: int
    dropped_indications: int
    cell_names: list[str]
    policy_revisions: list[int]
    time_s: NDArray[np.float64]
    cell: NDArray[np.int32]
    ue: NDArray[np.int64]
    values: NDArray[np.float64]
    decisions: Decisions

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Batch":
        """These rows, naming only their own cells."""
        cells, cell = np.unique(self.cell[rows], return_inverse=True)
        return replace(
            self,
            cell_names=[self.cell_names[index] for index in cells.tolist()],
            policy_revisions=[self.policy_revisions[index] for index in cells.tolist()],
            time_s=self.time_s[rows],
            cell=cell.astype(np.int32),
            ue=self.ue[rows],
            values=self.values[rows],
            decisions=self.decisions.view(_DECISION_BYTES)[rows].view(DECISION),
        )

    def summaries(self) -> Summaries:
        return summarise(self.cell_names, self.cell, self.time_s, self.ue, self.values, self.decisions)


def join_batches(batches: Sequence[Batch]) -> Batch:
    """It has the first batch's place in the stream. A cell is named once for each revision that decided its rows."""
    index: dict[tuple[str, int], int] = {}
    cells = []
    for batch in batches:
        named = zip(batch.cell_names, batch.policy_revisions, strict=True)
        cells.append(np.array([index.setdefault(cell, len(index)) for cell in named], np.int32)[batch.cell])
    return replace(
        batches[0],
        cell_names=[name for name, _ in index],
        policy_revisions=[revision for _, revision in index],
        time_s=np.concatenate([batch.time_s for batch in batches]),
        cell=np.concatenate(cells),
        ue=np.concatenate([batch.ue for batch in batches]),
        values=np.concatenate([batch.values for batch in batches]),
        decisions=np.concatenate([batch.decisions.view(_DECISION_BYTES) for batch in batches]).view(DECISION),
    )


def batch_to_message(batch: Batch) -> xapp_pb2.ReportBatch:
    present = np.flatnonzero(~np.isnan(batch.values).all(axis=0))
    decisions: dict[str, Any] = {name: batch.decisions[name].tobytes() for name in _DECISION_COLUMNS}
    return xapp_pb2.ReportBatch(
        run_id=batch.run_id,
        first_row=batch.first_row,
        dropped_indications=batch.dropped_indications,
        cells=batch.cell_names,
        policy_revisions=batch.policy_revisions,
        channels=[CHANNEL_NAMES[channel] for channel in present],
        time_s=batch.time_s.tobytes(),
        cell=batch.cell.tobytes(),
        ue=batch.ue.tobytes(),
        values=batch.values.take(present, axis=1).tobytes(),
        **decisions,
    )


def batch_to_messages(batch: Batch) -> Iterator[xapp_pb2.ReportBatch]:
    for start in range(0, len(batch), MESSAGE_ROWS):
        part = batch.take(slice(start, start + MESSAGE_ROWS))
        yield batch_to_message(replace(part, first_row=batch.first_row + start))


def rows_of(message: xapp_pb2.ReportBatch) -> int:
    return len(message.jammed)


def batch_from_message(message: xapp_pb2.ReportBatch) -> Batch:
    """Channels that this release does not know are left out."""
    rows = rows_of(message)
    cell = _column(message, "cell", np.int32, rows)
    if len(message.policy_revisions) != len(message.cells) or np.any((cell < 0) | (cell >= len(message.cells))):
        raise InputError("a report batch refers to a cell that it does not describe")
    sent = _column(message, "values", np.float64, rows * len(message.channels)).reshape(rows, len(message.channels))
    values = np.full((rows, CHANNEL_COUNT), np.nan)
    for column, name in enumerate(message.channels):
        if name in CHANNEL_INDEX:
            values[:, CHANNEL_INDEX[name]] = sent[:, column]
    decisions = np.zeros(rows, DECISION)
    for name in _DECISION_COLUMNS:
        decisions[name] = _column(message, name, DECISION[name], rows)
    return Batch(
        run_id=message.run_id,
        first_row=message.first_row,
        dropped_indications=message.dropped_indications,
        cell_names=list(message.cells),
        policy_revisions=list(message.policy_revisions),
        time_s=_column(message, "time_s", np.float64, rows),
        cell=cell,
        ue=_column(message, "ue", np.int64, rows),
        values=values,
        decisions=decisions,
    )


def _column(message: xapp_pb2.ReportBatch, name: str, dtype: DTypeLike, count: int) -> NDArray[Any]:
    packed = getattr(message, name)
    if len(packed) != count * np.dtype(dtype).itemsize:
        raise InputError(f"the column {name} of a report batch has {len(packed)} bytes for {count} values")
    return np.frombuffer(packed, dtype)


def incident_to_message(incident: Incident) -> xapp_pb2.Incident:
    return xapp_pb2.Incident(id=incident.id, **asdict(incident))


def incident_from_message(message: xapp_pb2.Incident) -> Incident:
    content = {field.name: getattr(message, field.name) for field in fields(Incident)}
    content["channels"] = tuple(message.channels)
    if not message.HasField("closed_s"):
        content.update(closed_s=None, outcome=None)
    return Incident(**content)
