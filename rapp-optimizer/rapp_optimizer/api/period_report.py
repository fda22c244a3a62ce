"""The report on a period, and the time in it that was not watched."""

import time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from rapp_optimizer.api.common import TheParts, TimeRange, Zone
from rapp_optimizer.console.pages import report_page
from rapp_optimizer.fields import Cells
from rapp_optimizer.reporting.history import StateHistory, Unwatched
from rapp_optimizer.reporting.period import Period, PeriodReport
from rapp_optimizer.reporting.tables import TableName, csv_of, tables_of

router = APIRouter(tags=["report"])


@router.get(
    "/period-report",
    response_model=PeriodReport,
    responses={200: {"content": {"text/html": {}, "text/csv": {}}}},
)
def get_period_report(
    parts: TheParts,
    times: TimeRange,
    zone: Zone,
    file_format: Annotated[Literal["json", "html", "csv"], Query(alias="format")] = "json",
    table: Annotated[TableName, Query(description="The one table that a CSV file holds.")] = "cells",
) -> Response:
    """Incidents, jammed and blind time, false incidents per cell-hour, and policy changes."""
    local = zone or ZoneInfo("UTC")
    period = Period(parts.database, parts.rollouts, times.start_s, times.end_s)
    if file_format == "html":
        return HTMLResponse(report_page(period, local))
    if file_format == "csv":
        headers = {"Content-Disposition": f'attachment; filename="jamwatch-{table}.csv"'}
        # Without its mark, Excel reads UTF-8 as a local code page.
        return Response(csv_of(tables_of(period, local)[table]).encode("utf-8-sig"), 200, headers, "text/csv")
    return Response(period.as_json(), media_type="application/json")


@router.get("/unwatched")
def get_unwatched(parts: TheParts, times: TimeRange, cell: Annotated[Cells | None, Query()] = None) -> Unwatched:
    """The time up to now in which no cell was watched, and that in which each of these cells was not."""
    return StateHistory(parts.database, times.start_s, min(times.end_s, time.time())).unwatched(cell or [])
