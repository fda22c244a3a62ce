"""The rApp as an async context manager: it serves, records and pushes for the length of the block."""

import asyncio
import gc
import sys
from contextlib import AsyncExitStack
from functools import cache
from typing import Self

import structlog
from sqlalchemy.exc import DatabaseError

from jamwatch.errors import InputError
from jamwatch.service.http import serve_http
from jamwatch.service.lifecycle import background
from jamwatch.service.tokens import Tokens
from rapp_optimizer.api.app import API_PREFIX, build_app
from rapp_optimizer.parts import Parts
from rapp_optimizer.peers import Peers
from rapp_optimizer.periodic import repeating
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

log = structlog.get_logger()

_HOUSEKEEPING_EVERY_FLUSHES = 12
_PRUNING_EVERY_S = 3600
_THREAD_SWITCH_S = 0.0005


@cache
def _favour_short_requests() -> None:
    """Once in a process, when its modules are loaded."""
    # The collector would stop every thread for a fifth of a second to walk through those modules' objects again.
    gc.freeze()
    # After each query or read, a short request waits this long for a busy thread to hand over the interpreter.
    sys.setswitchinterval(_THREAD_SWITCH_S)


class Rapp:
    parts: Parts
    tokens: Tokens
    port: int

    def __init__(self, settings: RappSettings) -> None:
        self.settings = settings

    @property
    def url(self) -> str:
        return self.settings.url(self.port)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self.parts = await asyncio.to_thread(self._open, stack)
            self.tokens = self.parts.tokens
            await self._start_work(stack)
            settings = self.settings
            # The routes that take a file count its bytes themselves, so that they can name their limit.
            files = ("logs", "labels/import", "labels/import/preview", "cell-details/import")
            limits = {f"{API_PREFIX}/{path}": sys.maxsize for path in files}
            app = await asyncio.to_thread(build_app, self.parts)
            _favour_short_requests()
            serving = serve_http(app, settings.host, settings.port, tls=settings.tls, max_body_bytes_under=limits)
            self.port = await stack.enter_async_context(serving)
            self._stack = stack.pop_all()
        log.info("rApp serving", url=self.url, data_dir=str(settings.data_dir))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _open(self, stack: AsyncExitStack) -> Parts:
        folder = DataFolder.of(self.settings)
        stack.enter_context(folder.claimed())
        database = Database.of(self.settings)
        stack.callback(database.close)
        try:
            database.migrate()
            with database.reading() as session:
                strays = folder.strays(session)
        except DatabaseError as error:
            raise InputError(f"cannot open the database {database.engine.url}: {error.orig}") from None
        if strays:
            log.warning("the database does not name some files", count=len(strays), first=str(strays[0]))
        peers = Peers(self.settings)
        stack.callback(peers.close)
        return Parts(self.settings, database, folder, peers)

    async def _start_work(self, stack: AsyncExitStack) -> None:
        """It stops in the opposite order: the streams, then jobs and the repeated work, then the last flush."""
        parts, poll_s, flush_s = self.parts, self.settings.poll_s, self.settings.recording_flush_s
        stack.push_async_callback(asyncio.to_thread, parts.flush_recordings)
        for step, pause_s in [
            *((shard.link.poll, poll_s) for shard in parts.shards),
            *((shard.recorder.flush, flush_s) for shard in parts.shards),
            (parts.housekeeping.run, _HOUSEKEEPING_EVERY_FLUSHES * flush_s),
            (parts.cells.store_states, poll_s),
            (parts.lost_incidents.step, poll_s),
            (parts.verdicts.follow_closed_incidents, poll_s),
            (parts.event_tracker.form, poll_s),
            (parts.event_tracker.measure, poll_s),
            (parts.share_with_xapps, poll_s),
            (parts.pusher.step, poll_s),
            (parts.coverage.count_some_more, poll_s),
            (parts.pruning.run, _PRUNING_EVERY_S),
            (parts.jobs.search_if_due, poll_s),
            (parts.runner.run_next, poll_s),
        ]:
            await stack.enter_async_context(repeating(step, pause_s))
        stack.callback(parts.runner.stop)
        stack.callback(parts.housekeeping.stop)
        await stack.enter_async_context(parts.watchdog.running())
        await stack.enter_async_context(background(*(shard.streams.run() for shard in parts.shards)))
