"""What a failed send says about the notice, and about its destination."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx

from jamwatch.paging.retry_after import pause_asked_s
from jamwatch.service.unreachable import why_unreachable

SEND_TIMEOUT_S = 10.0
# These answers are about the address, the credentials or the load, so any other notice would get them too.
_UNAVAILABLE = (401, 403, 404, 405, 407, 408, 410, 425, 429, 502, 503, 504)


@dataclass(frozen=True)
class Failure:
    cause: str  # never the URL or a header, which may hold a secret
    is_refusal: bool = False  # the destination works, and will not take this notice
    is_unavailable: bool = False  # the destination takes nothing now
    pause_s: float = 0.0  # what it asked for with Retry-After
    is_partial: bool = False  # a refusal by some of its recipients, while the others have the notice


class SendError(Exception):
    """From a receiver that does not send with httpx."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


async def attempt(request: Callable[[], Awaitable[object]]) -> Failure | None:
    try:
        async with asyncio.timeout(SEND_TIMEOUT_S):
            await request()
    except SendError as error:
        return error.failure
    except httpx.HTTPStatusError as error:
        return failure_of_answer(error.response.status_code, error.response.headers.get("Retry-After", ""))
    except (TimeoutError, httpx.TimeoutException):
        return Failure(f"no answer within {SEND_TIMEOUT_S:g} s")
    except httpx.ConnectError as error:
        return Failure(f"cannot connect: {why_unreachable(error)}", is_unavailable=True)
    except (httpx.HTTPError, ValueError) as error:  # ValueError stands for an answer that cannot be parsed.
        return Failure(f"failed: {type(error).__name__}")
    return None


def failure_of_answer(status: int, retry_after: str) -> Failure:
    cause = f"it answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
    pause_s, is_unavailable = pause_asked_s(retry_after), status in _UNAVAILABLE
    is_refusal = httpx.codes.is_client_error(status) and not (is_unavailable or pause_s)
    return Failure(cause, is_refusal, is_unavailable, pause_s)
