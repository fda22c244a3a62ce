"""Asks each E2 termination whether it is still working, with the RMR health check that its own probes use.

The E2 manager lists a stalled or dead termination's nodes as connected for up to six minutes. The thread that forwards
indications also answers this check, so a missing answer explains a silence even where there is only one node.
"""

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import closing, suppress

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


class Terminations:
    """One that has never answered may be out of our reach, so it explains nothing. Times are on the monotonic clock."""

    def __init__(self, name: str, nodes: Mapping[str, Node]) -> None:
        self._nodes = nodes
        # With no port in the sender's name, the answer comes back on the same connection.
        self._check = encode_frame(Message(MessageType.HEALTH_CHECK_REQ, b"check", src=name))
        self._answered_s: dict[str, float] = {}  # by RMR address
        self._recovered_s: dict[str, float] = {}

    def stalled(self) -> set[str]:
        """The addresses of those that do not answer, or have only just begun to again."""
        now_s = time.monotonic()
        return {
            address
            for address, answered_s in self._answered_s.items()
            if now_s - answered_s > _OVERDUE_S or now_s - self._recovered_s.get(address, -math.inf) < _CATCH_UP_S
        }

    def cut_off_cells(self) -> set[int]:
        stalled = self.stalled()
        nodes = self._nodes.values() if stalled else ()
        return {node.cell for node in nodes if node.termination in stalled and node.cell is not None}

    async def watch(self) -> None:
        checks: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                in_use = {node.termination for node in self._nodes.values() if node.state != "disconnected"} - {""}
                checks |= {address: group.create_task(self._keep_checking(address)) for address in in_use - {*checks}}
                for address in checks.keys() - in_use:
                    checks.pop(address).cancel()
                    self._answered_s.pop(address, None)
                    self._recovered_s.pop(address, None)
                await asyncio.sleep(_CHECK_EVERY_S)

    async def _keep_checking(self, address: str) -> None:
        while True:
            with suppress(OSError, InputError, UnicodeError):
                await self._check_until_closed(address)
            await asyncio.sleep(_CHECK_EVERY_S)

    async def _check_until_closed(self, address: str) -> None:
        """It keeps one connection, since a termination that has stalled lets only one or two more wait."""
        async with asyncio.timeout(_REDIAL_AFTER_S):
            reader, writer = await asyncio.open_connection(*split_address(address))
        with closing(writer):
            while True:
                writer.write(self._check)
                async with asyncio.timeout(_REDIAL_AFTER_S):
                    if not await reader.read(4096):
                        return
                now_s = time.monotonic()
                if now_s - self._answered_s.get(address, now_s) > _OVERDUE_S:
                    self._recovered_s[address] = now_s
                self._answered_s[address] = now_s
                await asyncio.sleep(_CHECK_EVERY_S)
