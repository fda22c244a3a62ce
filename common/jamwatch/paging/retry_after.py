"""HTTP's Retry-After header."""

import time
from email.utils import parsedate_to_datetime

# A mistaken header must not stop pages for days.
LONGEST_PAUSE_S = 600.0


def pause_asked_s(retry_after: str) -> float:
    """The header is a number of seconds, or a date. Anything else asks for no pause."""
    try:
        is_seconds = retry_after.isdigit()
        pause_s = float(retry_after) if is_seconds else parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
    return min(max(pause_s, 0.0), LONGEST_PAUSE_S)
