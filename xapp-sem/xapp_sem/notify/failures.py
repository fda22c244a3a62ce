"""What a failed send says about the notice, and about its destination."""

from dataclasses import dataclass

import httpx

from jamwatch.service.retry_after import pause_asked_s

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
        pause_s = pause_asked_s(answer.headers.get("Retry-After", ""))
        is_unavailable = answer.status_code in _UNAVAILABLE
        return Failure(cause, answer.is_client_error and not (is_unavailable or pause_s), is_unavailable, pause_s)
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return Failure(f"no answer within {timeout_s:g} s")
    if isinstance(error, httpx.ConnectError):
        return Failure(f"cannot connect: {error}", is_unavailable=True)
    return Failure(f"failed: {type(error).__name__}")
