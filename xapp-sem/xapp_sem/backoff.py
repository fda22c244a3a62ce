"""How long to wait before trying again."""

# Past this many doublings any wait has reached its limit, and a larger power could overflow.
_MOST_DOUBLINGS = 32


def retry_wait_s(earlier_failures: int, first_s: float, longest_s: float) -> float:
    """The wait doubles with each failure in a row."""
    return min(first_s * 2.0 ** min(earlier_failures, _MOST_DOUBLINGS), longest_s)
