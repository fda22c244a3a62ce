"""Between the gRPC messages and the arrays and records that the rest of the project uses."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from jamwatch.api import xapp_pb2
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNEL_NAMES
from jamwatch.sem.results import DECISION, Decisions, Incident

_DECISION_COLUMNS = DECISION.names or ()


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


def batch_from_message(message: xapp_pb2.ReportBatch) -> Batch:
    """Channels that this release does not know are left out."""
    rows = len(message.time_s) // 8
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
