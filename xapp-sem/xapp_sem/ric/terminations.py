"""Asks each E2 termination whether it is still working, with the RMR health check that its own probes use.

The E2 manager lists a stalled or dead termination's nodes as connected for up to six minutes. The thread that forwards
indications also answers this check, so a missing answer explains a silence even where there is only one node.
"""

import asyncio
import math
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field

from jamwatch.errors import InputError
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import encode_frame
from jamwatch.oran.rmr.settings import split_address
from xapp_sem.ric.node import Node

_CHECK_EVERY_S = 1.0
# Shorter than the least silence that is judged, even for a stall that begins just before a report is due.
_OVERDUE_S = 2.5
# After a stall, the answer can overtake the reports that were held up.
_CATCH_UP_S = 2.0
_REDIAL_AFTER_S = 30.0
# By this time OSC's E2 manager would have dropped a stalled termination. One that is still listed is working, and does
# not answer such checks.
_KEEP_ALIVE_S = 360.0


@dataclass
class _Health:
    """`was_tried` is set once the first check has been answered, has failed or is overdue."""

    connected_s: float | None = None  # When it took a connection, unless it has closed or refused one since.
    answered_s: float | None = None
    recovered_s: float = -math.inf
    was_tried: asyncio.Event = field(default_factory=asyncio.Event)
    is_asked_for: asyncio.Event = field(default_factory=asyncio.Event)  # The next check is wanted at once.
    has_answered: asyncio.Event = field(default_factory=asyncio.Event)  # Since it was last asked for.

    def is_stalled(self, now_s: float) -> bool:
        if self.answered_s is not None:
            return now_s - self.answered_s > _OVERDUE_S or now_s - self.recovered_s < _CATCH_UP_S
        # The kernel accepts a connection for a process that has stalled.
        return self.connected_s is not None and self.was_tried.is_set() and now_s - self.connected_s < _KEEP_ALIVE_S

    def note_answer(self, now_s: float) -> None:
        if self.is_stalled(now_s) and now_s - self.recovered_s >= _CATCH_UP_S:
            self.recovered_s = now_s
        self.answered_s = now_s
        self.is_asked_for.clear()
        self.has_answered.set()
        self.was_tried.set()


class Terminations:
    """One that takes no connection may be out of our reach, and explains nothing. Times are on the monotonic clock."""

    def __init__(self, name: str, nodes: Mapping[str, Node]) -> None:
        self._nodes = nodes
        # With no port in the sender's name, the answer comes back on the same connection. The name is this run's
        # own, or the answer could go to another xApp of that name, and we would take the termination for stalled.
        sender = f"{name}-{secrets.token_hex(4)}"
        self._check = encode_frame(Message(MessageType.HEALTH_CHECK_REQ, b"check", src=sender))
        self._health: defaultdict[str, _Health] = defaultdict(_Health)  # by RMR address
        self._wake = asyncio.Event()

    def stalled(self) -> set[str]:
        """The addresses of those that do not answer, or have only just begun to again."""
        now_s = time.monotonic()
        return {address for address, health in self._health.items() if health.is_stalled(now_s)}

    async def check_now(self, address: str) -> None:
        """Wait until `stalled` is up to date for one termination, which may be new to us or have only just stalled."""
        if not address:
            return
        health = self._health[address]
        health.has_answered.clear()
        health.is_asked_for.set()
        if not health.was_tried.is_set():
            self._wake.set()
            await health.was_tried.wait()
        elif health.answered_s is not None and not health.is_stalled(time.monotonic()):
            await _wait_at_most(health.has_answered, _OVERDUE_S)

    def cut_off_cells(self) -> set[int]:
        stalled = self.stalled()
        nodes = self._nodes.values() if stalled else ()
        return {node.cell for node in nodes if node.termination in stalled and node.cell is not None}

    async def watch(self) -> None:
        checks: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                self._wake.clear()
                in_use = {node.termination for node in self._nodes.values() if node.state != "disconnected"} - {""}
                in_use |= {address for address, health in self._health.items() if not health.was_tried.is_set()}
                checks |= {address: group.create_task(self._keep_checking(address)) for address in in_use - {*checks}}
                for address in checks.keys() - in_use:
                    checks.pop(address).cancel()
                    self._health.pop(address, None)
                await _wait_at_most(self._wake, _CHECK_EVERY_S)

    async def _keep_checking(self, address: str) -> None:
        health = self._health[address]
        asyncio.get_running_loop().call_later(_OVERDUE_S, health.was_tried.set)
        while True:
            try:
                await self._check_until_closed(address, health)
            except TimeoutError:
                pass  # It may still be stalled, with no room for another connection.
            except (OSError, InputError, UnicodeError):
                health.connected_s = None
            health.was_tried.set()
            await asyncio.sleep(_CHECK_EVERY_S)

    async def _check_until_closed(self, address: str, health: _Health) -> None:
        """It keeps one connection, since a termination that has stalled lets only one or two more wait."""
        async with asyncio.timeout(_REDIAL_AFTER_S):
            reader, writer = await asyncio.open_connection(*split_address(address))
        health.connected_s = health.connected_s or time.monotonic()
        with closing(writer):
            while True:
                writer.write(self._check)
                async with asyncio.timeout(_REDIAL_AFTER_S):
                    if not await reader.read(4096):
                        raise ConnectionResetError
                health.note_answer(time.monotonic())
                await _wait_at_most(health.is_asked_for, _CHECK_EVERY_S)


async def _wait_at_most(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
