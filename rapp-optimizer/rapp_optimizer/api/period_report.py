"""The report on a period."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from jamwatch.errors import InputError
from rapp_optimizer.api.common import TheParts, TimeRange
from rapp_optimizer.console.pages import report_page
from rapp_optimizer.reporting.period import PeriodReport, report_on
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
    file_format: Annotated[Literal["json", "html", "csv"], Query(alias="format")] = "json",
    table: Annotated[TableName, Query(description="The one table that a CSV file holds.")] = "cells",
    zone: Annotated[str, Query(max_length=64, description="For times in HTML and CSV, as in `Europe/Madrid`.")] = "UTC",
) -> PeriodReport | Response:
    """Incidents, jammed and blind time, false incidents per cell-hour, and policy changes."""
    try:
        local = ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise InputError(f"there is no time zone {zone!r}; give a name such as Europe/Madrid") from None
    report = report_on(parts.database, parts.incidents, parts.rollouts, times.start_s, times.end_s)
    if file_format == "html":
        return HTMLResponse(report_page(report, local))
    if file_format == "csv":
        headers = {"Content-Disposition": f'attachment; filename="jamwatch-{table}.csv"'}
        # Without its mark, Excel reads UTF-8 as a local code page.
        return Response(csv_of(tables_of(report, local)[table]).encode("utf-8-sig"), 200, headers, "text/csv")
    return report
