"""The JSON metrics of srsRAN 25.10 and OCUDU, which the gNB's remote control server sends to those who subscribe."""

import asyncio
import time

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode

from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.json_stream import MAX_REPORT_BYTES
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.service.unreachable import why_unreachable
from xapp_sem.feeds.cells import FeedCells
from xapp_sem.feeds.feed import Feed

# This server also takes commands that stop the gNB. We send it nothing but this one.
_SUBSCRIBE = '{"cmd": "metrics_subscribe"}'
RETRY_S = 1.0
_ANSWER_WITHIN_S = 10.0


class WebSocketFeed(Feed):
    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        super().__init__(address, shared)
        self._parser = SrsranJson()

    def why_unheard(self) -> str:
        if self._parser.other_reports > 1:
            return "it sends other layers' metrics, but not the scheduler's"
        return "it has sent no metrics"

    async def read(self) -> None:
        while True:
            try:
                await self._read_connection()
            except ConnectionClosed as error:
                self.failure = f"the connection was closed: {error}"
                if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
                    self._parser.faults.add(f"a message is longer than the limit of {MAX_REPORT_BYTES:,} bytes")
                    self._take(self._parser)
            except (OSError, ValueError, WebSocketException) as error:  # ValueError is a redirect to no valid address.
                self.failure = f"cannot connect: {why_unreachable(error)}"
            await asyncio.sleep(RETRY_S)

    async def _read_connection(self) -> None:
        """Pings show a dead gNB, and keep the server from closing the connection as idle."""
        async with connect(
            f"ws://{self.address.host_and_port}",
            proxy=None,
            compression=None,
            max_size=MAX_REPORT_BYTES,
            open_timeout=_ANSWER_WITHIN_S,
            ping_interval=_ANSWER_WITHIN_S,
            ping_timeout=_ANSWER_WITHIN_S,
            close_timeout=RETRY_S,
        ) as connection:
            await connection.send(_SUBSCRIBE)
            self.failure = self._parser.refusal = None
            while not self._parser.refusal:
                # As bytes, since the library would close the connection over one text that is not UTF-8.
                self._parser.message(await connection.recv(decode=False), time.time())
                self._take(self._parser)
                await asyncio.sleep(0)
            self.failure = f"it refused the subscription: {self._parser.refusal}"
