"""Which cells heard nothing of an event's jammer, although they could have.

Such a cell pushes the region away from itself. One whose UEs vanished when the jammer came on may be the nearest of
all, and one whose reports began with the jam has learnt it as normal, so neither counts.
"""

import numpy as np

from jamwatch.events.event import Event
from jamwatch.events.losses import Floats
from jamwatch.events.minutes import CellMinutes, on_shares
from jamwatch.events.readings import located_at_s
from jamwatch.summaries import MINUTE_S

_LONGEST_WATCHED_S = 300.0
# In the minute before, a cell needs this share of a full minute's reports to have learnt its levels.
_LEAST_SHARE_BEFORE = 0.25


def watched_minutes(event: Event) -> range:
    """The jammer's first few minutes or, if it moves, the one in which it is placed; and the minute before."""
    on_s, at_s = event.signature.on_times_s[0][0], located_at_s(event)
    first_s, last_s = (on_s, min(event.last_on_s, on_s + _LONGEST_WATCHED_S)) if at_s is None else (at_s, at_s)
    return range(int(first_s // MINUTE_S) - 1, int(last_s // MINUTE_S) + 1)


def quiet_cells(event: Event, minutes: CellMinutes) -> list[str]:
    """Those that reported an uplink SNR before the jammer came on and while it was on, and were in no trouble."""
    watched = watched_minutes(event)
    table, on_share = minutes.table(watched), on_shares(event, watched[1:])
    full_minute = _reports_in_a_full_minute(table.snr_reports)
    had_levels = table.snr_reports[:, 0] > _LEAST_SHARE_BEFORE * full_minute
    # A cell that was silent while the jammer was on lacks that share of a minute's reports. Half of it is allowed for.
    kept_reporting = table.snr_reports[:, 1:] > full_minute[:, None] * (1 - on_share / 2)
    was_listening = kept_reporting[:, on_share >= on_share.max() / 2].any(axis=1)
    is_quiet = had_levels & was_listening & ~table.in_trouble[:, 1:].any(axis=1)
    return sorted({table.cells[cell] for cell in np.flatnonzero(is_quiet).tolist()} - set(event.cells))


def _reports_in_a_full_minute(reports: Floats) -> Floats:
    """For each cell. A log may begin within the first minute, and then most cells have only a part of that minute."""
    first, most = reports[:, 0], reports.max(axis=1)
    covered_shares = first[first > 0] / most[first > 0]
    full: Floats = np.maximum(most, first / np.median(covered_shares)) if len(covered_shares) else most
    return full
