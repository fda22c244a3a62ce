"""Tells people when an xApp stops answering, which the xApp cannot do for itself."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

import structlog
from pydantic import BaseModel, ValidationError

from jamwatch.api.on_call import DestinationView
from jamwatch.paging.events import Event
from jamwatch.paging.failures import Failure, attempt
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import AlarmHolder, Receiver
from jamwatch.paging.receivers import open_receivers, send_test_page
from jamwatch.sem.results import incident_id
from jamwatch.service.files import write_atomically
from jamwatch.service.lifecycle import background
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.settings import RappSettings

log = structlog.get_logger()

SENDER = "rapp"
RETRY_S = 5.0
MAX_LOSSES = 1000


class _Loss(BaseModel):
    """`told` lists, by destination, the events that it has taken."""

    xapp: str
    cells: tuple[str, ...]
    since_s: float
    ending: Event | None = None
    ended_s: float | None = None
    told: dict[str, list[Event]] = {}

    def untold(self, destination: str) -> list[Event]:
        events: list[Event] = ["xapp.lost", self.ending] if self.ending else ["xapp.lost"]
        return [event for event in events if event not in self.told.get(destination, ())]


class _Saved(BaseModel):
    format_version: int = 1
    losses: list[_Loss] = []


class Watchdog:
    """A loss is saved before it is sent, so that its end is told after a restart too."""

    def __init__(self, settings: RappSettings, links: Sequence[XappLink], cells: FleetCells) -> None:
        self.problems: dict[str, str] = {}  # by destination, why a notice has not arrived
        self._settings, self._cells = settings, cells
        self._links = {link.name: link for link in links}
        self._path = settings.data_dir / "lost-xapps.json"
        self._saved = self._read()
        self._receivers: dict[str, Receiver] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with open_receivers(self._settings, unended=tuple) as self._receivers:
            jobs = [self._keep_watching(), *map(self._keep_telling, self._receivers)] if self._receivers else []
            async with background(*jobs):
                yield

    def views(self) -> list[DestinationView]:
        waiting = {name: sum(len(loss.untold(name)) for loss in self._saved.losses) for name in self._receivers}
        return [
            DestinationView(sender=SENDER, destination=name, waiting=count, problem=self.problems.get(name))
            for name, count in waiting.items()
        ]

    async def send_test_page(self, author: str) -> list[DestinationView]:
        return await send_test_page(self._receivers, Message.test_page(SENDER, author, self._settings.console_url))

    async def _keep_watching(self) -> None:
        answered_at = dict.fromkeys(self._links, time.monotonic())
        while True:
            unended = {loss.xapp: loss for loss in self._saved.losses if loss.ending is None}
            for name, link in self._links.items():
                if link.problem is None:
                    answered_at[name] = time.monotonic()
                elif name not in unended and time.monotonic() - answered_at[name] >= self._settings.xapp_grace_s:
                    self._begin(name, time.time() - (time.monotonic() - answered_at[name]))
            for name, loss in unended.items():
                if name not in self._links or self._links[name].problem is None:
                    loss.ending, loss.ended_s = "xapp.restored" if name in self._links else "xapp.retired", time.time()
                    log.warning(loss.ending, xapp=name)
                    self._save()
            await asyncio.sleep(self._settings.poll_s)

    def _begin(self, xapp: str, since_s: float) -> None:
        cells = sorted(cell.cell for cell in self._cells.all() if xapp in cell.xapp.split(", "))
        self._saved.losses.append(_Loss(xapp=xapp, cells=tuple(cells), since_s=since_s))
        log.warning("xapp.lost", xapp=xapp)
        self._save()

    async def _keep_telling(self, destination: str) -> None:
        receiver, repeated_at = self._receivers[destination], time.monotonic()
        while True:
            # A holder of alarms forgets them when it restarts, and a repeat does it no harm.
            repeats = isinstance(receiver, AlarmHolder) and time.monotonic() - repeated_at >= receiver.check_s
            repeated_at = time.monotonic() if repeats else repeated_at
            if failure := await self._tell(destination, repeats):
                self.problems[destination] = failure.cause
            else:
                self.problems.pop(destination, None)
            await asyncio.sleep(max(RETRY_S, failure.pause_s) if failure else self._settings.poll_s)

    async def _tell(self, destination: str, repeats: bool) -> Failure | None:
        """Each xApp's notices go in order. One that is refused is given up once its loss has ended."""
        failures: dict[str, Failure] = {}
        for loss in list(self._saved.losses):
            untold = loss.untold(destination)
            for event in untold or (["xapp.lost"] if repeats and not loss.ending else []):
                if loss.xapp in failures:
                    break
                failure = await attempt(partial(self._receivers[destination].send, self._message(loss, event)))
                if failure and failure.pause_s:
                    return failure
                if failure and not (failure.is_refusal and loss.ending):
                    failures[loss.xapp] = failure
                elif untold:
                    if failure:
                        log.error("a refused notice is given up", destination=destination, notice=event, xapp=loss.xapp)
                    loss.told.setdefault(destination, []).append(event)
                    self._save()
        return next(iter(failures.values()), None)

    def _message(self, loss: _Loss, event: Event) -> Message:
        return Message(
            id=f"{incident_id(loss.xapp, loss.since_s)}/{event}",
            event=event,
            xapp=loss.xapp,
            cells=loss.cells,
            time_s=loss.ended_s if event == loss.ending else loss.since_s,
            since_s=loss.since_s,
            console_url=self._settings.console_url,
        )

    def _read(self) -> _Saved:
        try:
            return _Saved.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _Saved()
        except (OSError, ValidationError):
            log.error("the list of lost xApps cannot be read, and is begun anew", file=str(self._path))
            return _Saved()

    def _save(self) -> None:
        """Losses that every destination has heard the end of are dropped. A full disk must not hold back a notice."""
        losses = self._saved.losses
        losses[:] = [loss for loss in losses if not loss.ending or any(map(loss.untold, self._receivers))][-MAX_LOSSES:]
        try:
            write_atomically(self._path, self._saved.model_dump_json().encode())
        except OSError as error:
            log.error("the list of lost xApps cannot be saved", cause=error.strerror)
