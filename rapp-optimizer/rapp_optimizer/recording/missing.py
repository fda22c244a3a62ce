"""Tells whoever labels a time that its reports are no longer all there."""

import time

import numpy as np
from sqlalchemy import select

from jamwatch.errors import InputError
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.recordings import GapRow

# A longer label is judged by the gaps alone, since reading it would hold up the answer.
_LONGEST_READ_S = 3600
_LONGEST_PAUSE_S = 60
# A label may begin now, before its first report has been recorded.
_STILL_ARRIVING_S = 600
_CAUSES = {
    "retention": "removed for age or space",
    "damaged": "in a damaged file",
    "withheld": "withheld by a busy xApp",
}


def missing_reports(database: Database, archive: Archive, cell: str | None, start_s: float, end_s: float) -> str | None:
    """Call it once the label is stored. From then on nothing of its time is removed, so the answer stays true."""
    now_s = time.time()
    with database.reading() as session:
        overlapping = select(GapRow.reason).where(GapRow.end_s >= start_s, GapRow.start_s < end_s)
        reasons = set(session.scalars(overlapping.distinct()))
    if not reasons and (start_s > now_s - _STILL_ARRIVING_S or archive.segments(start_s, end_s)):
        return None
    cause = " or ".join(sorted({_CAUSES.get(reason, "never recorded") for reason in reasons})) or "never recorded"
    if cell is not None and end_s - start_s <= _LONGEST_READ_S:
        try:
            time_s = archive.table(start_s, end_s, [cell], ["time"])["time"].to_numpy()
        except InputError:  # There are too many to read.
            pass
        else:
            if len(time_s):
                pause_s = np.diff([start_s, *np.unique(time_s), min(end_s, now_s)]).max()
                return f"some of its reports are missing ({cause})" if pause_s > _LONGEST_PAUSE_S else None
            return f"its reports are gone ({cause}), so no search can learn from it"
    return f"some of its reports may be missing ({cause}); `jamwatch rapp recordings` lists the gaps"
