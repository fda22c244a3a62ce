"""Calls a dead-man's switch while a jam would be paged, so that someone is told when that stops."""

import asyncio
from collections.abc import Callable

import httpx

from jamwatch.paging.failures import attempt
from jamwatch.paging.webhook import post
from xapp_sem.problems import Problems
from xapp_sem.settings.notify import NotifySettings

_RETRY_S = 5.0


async def keep_beating(
    settings: NotifySettings, shard_index: int, can_page: Callable[[], bool], problems: Problems
) -> None:
    if settings.heartbeat_url is None:
        return
    url = str(settings.heartbeat_url.get_secret_value())
    # A URL's path has its braces escaped, and its query has not.
    url = url.replace("{shard}", str(shard_index)).replace("%7Bshard%7D", str(shard_index))
    async with httpx.AsyncClient(timeout=None) as client:
        while True:
            pause_s = min(_RETRY_S, settings.heartbeat_s)
            if can_page():
                failure = await attempt(lambda: post(client, url))
                problems.report("heartbeat", failure.cause if failure else None)
                pause_s = max(pause_s, failure.pause_s) if failure else settings.heartbeat_s
            await asyncio.sleep(pause_s)
