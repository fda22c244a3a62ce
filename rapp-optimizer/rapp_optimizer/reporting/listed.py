"""The incidents that a period's report lists. There can be 100,000, so they are plain rows, and no model is built."""

import json
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, cast, exists, func, select
from sqlalchemy.orm import Session, aliased

from jamwatch.api.on_call import CellDetails
from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.data.incidents import JudgedIncident
from rapp_optimizer.data.labels import VERDICT_OF_LABEL, Label, standing_labels
from rapp_optimizer.store.tables.fleet import CellDetailsRow, IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow

Fields = dict[str, Any]

VERDICT, _newer = aliased(LabelRow), aliased(LabelRow)
# Joins an incident to the label that stands on it. Should there be two, that is the newer.
IS_ITS_VERDICT = and_(
    VERDICT.incident_id == IncidentRow.id,
    VERDICT.latest,
    ~VERDICT.withdrawn,
    ~exists().where(
        _newer.incident_id == VERDICT.incident_id, _newer.latest, ~_newer.withdrawn, _newer.sequence > VERDICT.sequence
    ),
)
# An earlier release did not note whether a verdict had an end of its own.
IS_OPEN_ENDED = func.coalesce(
    VERDICT.open_ended, IncidentRow.closed_s.is_(None) | (VERDICT.created_s < IncidentRow.closed_s)
)
# Rows that are dropped this soon never make Python search its whole heap for garbage.
ROWS_AT_ONCE = 250


def is_listed(start_s: float, end_s: float) -> ColumnElement[bool]:
    """Whether an incident overlaps the period, or its confirmation does."""
    overlaps = (IncidentRow.onset_s < end_s) & (IncidentRow.closed_s.is_(None) | (IncidentRow.closed_s >= start_s))
    jams = standing_labels().where(LabelRow.label == "jammed", LabelRow.start_s < end_s, LabelRow.end_s > start_s)
    return overlaps | IncidentRow.id.in_(jams.with_only_columns(LabelRow.incident_id))


def in_pieces(
    session: Session, start_s: float, end_s: float, fields: Collection[str], limit: int | None
) -> Iterator[list[Fields]]:
    """Newest first, each with its id and cell, and those of a JudgedIncident's fields that are asked for."""
    connection, stored = session.connection(), IncidentRow.__table__.columns
    wanted = {*fields, "id", "cell"}
    blank = {name: field.default for name, field in JudgedIncident.model_fields.items() if name in wanted}
    names = [name for name in blank if name in stored]
    verdicts, details, channels_in = _verdicts_of(session, start_s, end_s), _details(session), cache(json.loads)
    # Most incidents have the same few lists of channels, so each list is parsed once.
    columns = (cast(stored[name], Text) if name == "channels" else stored[name] for name in names)
    # PostgreSQL would otherwise order ids by the rules of the server's language.
    by_id = IncidentRow.id.collate("C") if connection.dialect.name == "postgresql" else IncidentRow.id
    query = select(*columns).where(is_listed(start_s, end_s)).order_by(IncidentRow.onset_s.desc(), by_id)
    for rows in connection.execute(query.limit(limit)).partitions(ROWS_AT_ONCE):
        stop_if_abandoned()
        piece = [blank.copy() for _ in rows]
        for incident, row in zip(piece, rows, strict=True):
            incident.update(zip(names, row))  # noqa: B905 (The keyword would take a tenth of this function's time.)
            incident["details"] = details.get(incident["cell"])
            if "channels" in incident:
                incident["channels"] = channels_in(incident["channels"])
            if verdict := verdicts.get(incident["id"]):
                incident.update(verdict)
        yield piece


def _verdicts_of(session: Session, start_s: float, end_s: float) -> dict[str, Fields]:
    columns = IS_OPEN_ENDED, *(getattr(VERDICT, name) for name in Label.model_fields)
    query = select(*columns).join_from(VERDICT, IncidentRow, IS_ITS_VERDICT).where(is_listed(start_s, end_s))
    found = {}
    for is_open_ended, *values in session.connection().execute(query):
        label = dict(zip(Label.model_fields, values, strict=True))
        verdict = VERDICT_OF_LABEL.get(label["label"])
        found[label["incident_id"]] = {"verdict": verdict, "label": label, "verdict_is_open_ended": bool(is_open_ended)}
    return found


def _details(session: Session) -> dict[str, Fields]:
    every = (CellDetails.model_validate(row, from_attributes=True) for row in session.scalars(select(CellDetailsRow)))
    return {details.cell: details.model_dump() for details in every if not details.is_empty}
