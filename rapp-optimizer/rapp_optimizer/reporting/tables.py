"""A period's report as tables, which the page and the spreadsheet both show."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from jamwatch.logs.spreadsheet import as_text
from rapp_optimizer.reporting.period import Figures, PeriodReport, ReportedIncident
from rapp_optimizer.rollout.models import Revision

TableName = Literal["cells", "incidents", "policy_changes"]
Value = str | int | float | datetime | None


@dataclass(frozen=True)
class Table:
    """A column whose name ends in `_s` holds seconds."""

    columns: list[str]
    rows: list[list[Value]]


def moment(time_s: float | None, zone: tzinfo) -> datetime | None:
    return None if time_s is None else datetime.fromtimestamp(int(time_s), zone)


def tables_of(report: PeriodReport, zone: tzinfo) -> dict[TableName, Table]:
    incident_columns = "onset closed cell direction reason outcome verdict author note jammed_s"
    change_columns = "time revision action cells mode changes author confirmed"
    return {
        "cells": Table(
            ["cell", *Figures.model_fields], [[cell, *vars(figures).values()] for cell, figures in report.cells.items()]
        ),
        "incidents": Table(incident_columns.split(), [_incident(each, zone) for each in report.incidents]),
        "policy_changes": Table(change_columns.split(), [_change(each, zone) for each in report.policy_changes]),
    }


def csv_of(table: Table) -> str:
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons or tabs finds no formula inside a name either.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([table.columns, *map(_fields, table.rows)])
    return text.getvalue()


def _fields(row: list[Value]) -> Iterable[Value]:
    for value in row:
        if isinstance(value, datetime):
            yield value.isoformat()
        else:
            yield as_text(value) if isinstance(value, str) else round(value, 3) if value else value


def _incident(incident: ReportedIncident, zone: tzinfo) -> list[Value]:
    label = incident.label
    return [
        moment(incident.onset_s, zone),
        moment(incident.closed_s, zone),
        incident.cell,
        incident.direction,
        incident.reason,
        incident.outcome or "open",
        incident.verdict,
        label.author if label else None,
        label.note if label else None,
        incident.jammed_s,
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
