"""Has the database work out how long each listed incident jammed its cell in a period."""

from collections.abc import Iterator

from sqlalchemy import CTE, Executable, case, func, select, text
from sqlalchemy.orm import Session

from rapp_optimizer.reporting.history import earlier, later
from rapp_optimizer.reporting.listed import IS_ITS_VERDICT, IS_OPEN_ENDED, ROWS_AT_ONCE, VERDICT, is_listed
from rapp_optimizer.store.tables.fleet import CellSpanRow, IncidentRow


def jammed_times(session: Session, start_s: float, end_s: float) -> Iterator[tuple[str, str, float, str | None, int]]:
    """Each incident's id, cell, opening time, label and whole seconds of jamming.

    Time that the cell was silent, or the rApp down, is left out. Time before the cell's history begins, as in a
    replay, is not.
    """
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        # It would spend longer compiling this query to machine code than running it.
        connection.execute(text("SET LOCAL jit = off"))
    for rows in connection.execute(_with_outages(start_s, end_s)).partitions(ROWS_AT_ONCE):
        for incident_id, cell, opened_s, label, from_s, until_s, outage_s in rows:
            # Rounding the bounds, and not the lengths, keeps the sum within the period.
            seconds = round(until_s) - round(from_s) - (round(outage_s) if outage_s and outage_s > 0 else 0)
            yield incident_id, cell, opened_s, label, seconds if seconds > 0 and label != "clean" else 0


def _with_outages(start_s: float, end_s: float) -> Executable:
    """The outage is null for a cell with no history."""
    span, own = CellSpanRow, _own_stretches(start_s, end_s).c
    of_cell = span.cell == own.cell
    # A cell's spans follow one another, so the first that matters is the last to begin by then.
    last_start_s = select(func.max(span.start_s)).where(of_cell, span.start_s <= own.from_s).scalar_subquery()
    first_start_s = select(func.min(span.start_s)).where(of_cell).scalar_subquery()
    spans_from_s = func.coalesce(last_start_s, first_start_s).label("spans_from_s")
    # Unless it is kept, the database runs the subqueries again wherever their column is used.
    placed = select(*own, spans_from_s).cte("placed").prefix_with("MATERIALIZED").c

    until_s = case((span.ongoing, placed.until_s), else_=earlier(span.end_s, placed.until_s))
    heard = select(func.sum(until_s - later(span.start_s, placed.from_s))).where(
        span.cell == placed.cell,
        span.start_s >= placed.spans_from_s,
        span.start_s < placed.until_s,
        span.ongoing | (span.end_s > placed.from_s),
        span.state != "silent",
    )
    outage_s = placed.until_s - later(placed.from_s, placed.spans_from_s) - func.coalesce(heard.scalar_subquery(), 0)
    return select(placed.id, placed.cell, placed.opened_s, placed.label, placed.from_s, placed.until_s, outage_s)


def _own_stretches(start_s: float, end_s: float) -> CTE:
    """Each incident's time within the period. A second that two of a cell cover goes to the one that began first."""
    incident, is_confirmed = IncidentRow, VERDICT.label == "jammed"
    from_s = case((is_confirmed, VERDICT.start_s), else_=incident.onset_s)
    until_s = case((is_confirmed & ~IS_OPEN_ENDED, VERDICT.end_s), else_=func.coalesce(incident.closed_s, end_s))
    columns = incident.id, incident.cell, incident.onset_s, incident.opened_s, VERDICT.label
    bounds = select(*columns, from_s.label("from_s"), until_s.label("until_s")).where(is_listed(start_s, end_s))
    whole = bounds.outerjoin_from(incident, VERDICT, IS_ITS_VERDICT).subquery().c

    counts = whole.label.is_distinct_from("clean") & (whole.from_s < whole.until_s)
    in_order = whole.from_s, whole.until_s, whole.onset_s.desc(), whole.id
    taken_s = func.max(case((counts, whole.until_s))).over(partition_by=whole.cell, order_by=in_order, rows=(None, -1))
    shared = select(*whole, taken_s.label("taken_s")).subquery().c
    own_from_s = later(shared.taken_s, later(shared.from_s, start_s)).label("from_s")
    own_until_s = earlier(shared.until_s, end_s).label("until_s")
    return select(shared.id, shared.cell, shared.opened_s, shared.label, own_from_s, own_until_s).cte("own")
