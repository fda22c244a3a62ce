"""Slack, Teams, e-mail and the other services that Apprise knows. It is slow to load, so import this on demand."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import apprise
import requests

from jamwatch.errors import InputError
from jamwatch.paging.events import is_critical, phase_of
from jamwatch.paging.failures import Failure, SendError, failure_of_answer
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Receiver

_THREADS = 48
_MAX_DELIVERIES = 20_000
# No pictures, which the service would fetch from Apprise's own site, and no further threads.
_ASSET = apprise.AppriseAsset(
    app_id="Jamwatch", app_desc="Jamwatch", image_url_mask="", image_url_logo="", async_mode=False
)
# Each service has its own markup for links and mentions, and none has a use for these look-alikes.
_INERT = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "[": "(",
        "]": ")",
        "@": "\N{FULLWIDTH COMMERCIAL AT}",
    }
)
_PARTIAL = Failure("only some of its recipients took it; the log names the others", is_refusal=True, is_partial=True)

_answers: ContextVar[list[requests.Response]] = ContextVar("answers")
_send_request = requests.Session.send


def _send_and_note_answer(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> Any:
    answer = _send_request(session, request, **options)
    _answers.get([]).append(answer)
    return answer


# Apprise says only whether it worked. The answer tells a refusal from an outage, and holds Retry-After.
requests.Session.send = _send_and_note_answer  # type: ignore[method-assign, assignment]


@dataclass
class _Delivery:
    """One message, across its retries. `reached` holds the URL's recipients or channels that have taken it."""

    reached: set[str] = field(default_factory=set)
    sending: asyncio.Future[Failure | None] | None = None


class AppriseService(Receiver):
    """It has threads of its own, so that a mail server that stalls holds up nothing else."""

    def __init__(self, name: str, url: str) -> None:
        self._url = url
        services = _parsed_in_silence(url)
        if len(services) != 1:
            raise InputError(f"apprise_urls: the value of {name!r} is not one URL that Apprise knows")
        if services[0].service_name == "Pager Duty":
            raise InputError(f"apprise_urls: set pagerduty_url in place of {name!r}, so that its alerts are resolved")
        self._is_markdown_only = services[0].notify_format == apprise.NotifyFormat.MARKDOWN
        self._threads = ThreadPoolExecutor(_THREADS, f"apprise-{name}")
        self._deliveries: dict[str, _Delivery] = {}

    async def send(self, message: Message) -> None:
        """A thread goes on after its caller has given up, so a retry waits for it, and sends no second copy."""
        delivery = self._deliveries.setdefault(message.id, _Delivery())
        if len(self._deliveries) > _MAX_DELIVERIES:
            del self._deliveries[next(iter(self._deliveries))]
        if delivery.sending is None:
            delivery.sending = asyncio.wrap_future(self._threads.submit(self._send, message, delivery.reached))
        if failure := await asyncio.shield(delivery.sending):
            delivery.sending = None
            raise SendError(failure)
        self._deliveries.pop(message.id, None)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _send(self, message: Message, reached: set[str]) -> Failure | None:
        answers: list[requests.Response] = []
        _answers.set(answers)
        # Apprise would turn plain text into Markdown by escaping its punctuation, which breaks a bare link.
        link = f"[Open in Jamwatch]({message.link})" if self._is_markdown_only else message.link
        body = f"{message.summary.translate(_INERT)}\n\n{link}"
        body_format = apprise.NotifyFormat.MARKDOWN if self._is_markdown_only else apprise.NotifyFormat.TEXT
        # A new instance each time, since one is not safe to share between threads.
        services = apprise.Apprise(self._url, asset=_ASSET)
        _skip_those_reached(services[0], reached)
        if services.notify(body, message.title.translate(_INERT), _notify_type(message), body_format):
            return None
        failure = Failure("it could not be reached, or did not take the notice; the log has Apprise's reason")
        if failed := [answer for answer in answers if not answer.ok]:
            failure = failure_of_answer(failed[-1].status_code, failed[-1].headers.get("Retry-After", ""))
        return _PARTIAL if reached and not failure.pause_s else failure


def _skip_those_reached(service: Any, reached: set[str]) -> None:
    """Apprise remembers this only within one call. One wrong address would have the others told at every retry."""
    if service.overflow_mode == apprise.OverflowMode.SPLIT:
        return  # Whoever has one piece may still lack the next.
    earlier = frozenset(reached)
    service.is_delivered = lambda key, per_message=False: repr(key) in earlier
    service.mark_delivered = lambda key, per_message=False: reached.update(() if per_message else [repr(key)])


def _parsed_in_silence(url: str) -> apprise.Apprise:
    """Apprise logs a URL that it cannot read, secret and all."""
    logger = logging.getLogger("apprise")
    logger.disabled = True
    try:
        return apprise.Apprise(url, asset=_ASSET)
    finally:
        logger.disabled = False


def _notify_type(message: Message) -> apprise.NotifyType:
    phase = phase_of(message.event)
    if phase in ("beginning", "update", "reminder"):
        return apprise.NotifyType.FAILURE if is_critical(message.event) else apprise.NotifyType.WARNING
    is_good_news = phase == "end" and message.outcome != "unconfirmed"
    return apprise.NotifyType.SUCCESS if is_good_news else apprise.NotifyType.INFO
