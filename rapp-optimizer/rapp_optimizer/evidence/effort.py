"""How long a timeline would take to draw from the reports, worked out without opening a file.

The rates were measured on one core, with 20 channels. A cell's reports lie in one row group of each file of its xApp.
"""

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from rapp_optimizer.recording.packing import ROWS_PER_GROUP
from rapp_optimizer.store.tables.recordings import SegmentRow

_OPENING_A_FILE_S = 0.3e-3
_READING_A_GROUP_S = 1.2e-3
_READING_A_ROW_S = 0.11e-6
_DRAWING_A_REPORT_S = 1.2e-6


def effort_s(session: Session, start_s: float, end_s: float, reports: int) -> float:
    """For a cell that made so many reports in that time. It is taken to belong to the xApp that is slowest to read."""
    rows_read = case((SegmentRow.rows < ROWS_PER_GROUP, SegmentRow.rows), else_=ROWS_PER_GROUP)
    by_xapp = select(func.count(), func.sum(rows_read)).group_by(SegmentRow.xapp)
    xapps = session.execute(by_xapp.where(SegmentRow.end_s >= start_s, SegmentRow.start_s < end_s)).all()
    opening_s = sum(files for files, _ in xapps) * _OPENING_A_FILE_S
    reading_s = max((files * _READING_A_GROUP_S + int(rows) * _READING_A_ROW_S for files, rows in xapps), default=0)
    return float(opening_s + reading_s + reports * _DRAWING_A_REPORT_S)
