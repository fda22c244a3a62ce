"""A period's report as tables, which the page and the spreadsheet both show."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Literal

from jamwatch.logs.spreadsheet import as_text
from rapp_optimizer.reporting.listed import Fields
from rapp_optimizer.reporting.period import Figures, Period
from rapp_optimizer.rollout.models import Revision

TableName = Literal["cells", "incidents", "policy_changes"]
Value = str | int | float | datetime | None


@dataclass(frozen=True)
class Table:
    """A column whose name ends in `_s` holds seconds. The rows come in pieces, and can be gone through once."""

    columns: list[str]
    length: int
    pieces: Iterable[list[list[Value]]]

    def first_rows(self, count: int) -> list[list[Value]]:
        return [row for rows in self.pieces for row in rows][:count]


def moment(time_s: float | None, zone: tzinfo) -> datetime | None:
    return None if time_s is None else datetime.fromtimestamp(int(time_s), zone)


def tables_of(period: Period, zone: tzinfo, most_incidents: int | None = None) -> dict[TableName, Table]:
    incident_columns = "onset closed cell direction reason outcome verdict author note jammed_s"
    change_columns = "time revision action cells mode changes author confirmed"
    fields = ["onset_s", "closed_s", "cell", "direction", "reason", "outcome", "verdict", "label"]
    figures = period.figures
    cells = [[cell, *vars(own).values()] for cell, own in figures.cells.items()]
    incidents = ([_incident(each, zone) for each in piece] for piece in period.incidents(fields, most_incidents))
    changes = [_change(each, zone) for each in figures.policy_changes]
    return {
        "cells": Table(["cell", *Figures.model_fields], len(cells), [cells]),
        "incidents": Table(incident_columns.split(), figures.total.incidents, incidents),
        "policy_changes": Table(change_columns.split(), len(changes), [changes]),
    }


def csv_of(table: Table) -> str:
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons or tabs finds no formula inside a name either.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(table.columns)
    for rows in table.pieces:
        writer.writerows(zip(*map(_fields, zip(*rows, strict=True)), strict=True))
    return text.getvalue()


def _fields(column: Sequence[Any]) -> list[Value]:
    """A column's values are all of one kind, and most of its texts are repeats."""
    kind = next((value for value in column if value is not None), None)
    if isinstance(kind, datetime):
        return [value and value.isoformat() for value in column]
    written = {value: value and (as_text(value) if isinstance(kind, str) else round(value, 3)) for value in set(column)}
    return [value and written[value] for value in column]


def _incident(incident: Fields, zone: tzinfo) -> list[Value]:
    label = incident["label"]
    return [
        moment(incident["onset_s"], zone),
        moment(incident["closed_s"], zone),
        incident["cell"],
        incident["direction"],
        incident["reason"],
        incident["outcome"] or "open",
        incident["verdict"],
        label and label["author"],
        label and label["note"],
        incident["jammed_s"],
    ]


def _change(revision: Revision, zone: tzinfo) -> list[Value]:
    return [
        moment(revision.created_s, zone),
        revision.revision,
        revision.action,
        ", ".join(revision.cells or ["every cell"]),
        ("shadow" if revision.shadow else "deciding") + ("" if revision.policy else ", removed"),
        "; ".join(f"{name} {change.before} to {change.after}" for name, change in revision.differences.items()),
        revision.author,
        moment(revision.confirmed_s, zone),
    ]
