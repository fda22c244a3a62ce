"""What a failed send says about the notice, and about its destination."""

import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx

# A mistaken header must not stop pages for days.
LONGEST_PAUSE_S = 600.0
# These answers are about the address, the credentials or the load, so any other notice would get them too.
_UNAVAILABLE = (401, 403, 404, 405, 407, 408, 410, 425, 429, 502, 503, 504)

# ValueError stands for an answer that cannot be parsed.
SEND_ERRORS = (httpx.HTTPError, TimeoutError, ValueError)


@dataclass(frozen=True)
class Failure:
    cause: str  # never the URL or a header, which may hold a secret
    is_refusal: bool = False  # the destination works, and will not take this notice
    is_unavailable: bool = False  # the destination takes nothing now
    pause_s: float = 0.0  # what it asked for with Retry-After


def failure_of(error: Exception, timeout_s: float) -> Failure:
    if isinstance(error, httpx.HTTPStatusError):
        answer = error.response
        cause = f"it answered {answer.status_code} {answer.reason_phrase}"
        pause_s = _pause_s(answer.headers.get("Retry-After", ""))
        is_unavailable = answer.status_code in _UNAVAILABLE
        return Failure(cause, answer.is_client_error and not (is_unavailable or pause_s), is_unavailable, pause_s)
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return Failure(f"no answer within {timeout_s:g} s")
    if isinstance(error, httpx.ConnectError):
        return Failure(f"cannot connect: {error}", is_unavailable=True)
    return Failure(f"failed: {type(error).__name__}")


def _pause_s(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    try:
        is_seconds = retry_after.isdigit()
        pause_s = float(retry_after) if is_seconds else parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
    return min(max(pause_s, 0.0), LONGEST_PAUSE_S)
