"""The gNB's end of each feed, on real sockets and files, and an xApp that has no RIC."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import numpy as np
from websockets.asyncio.server import serve

from tests.feeds.texts import UE
from tests.support.programs import eventually, free_port
from xapp_sem.service import Xapp
from xapp_sem.settings import XappSettings

CLEAN_DB, JAMMED_DB = 28.0, 4.0


def ues(second, snr_db=CLEAN_DB, count=2, pci=4):
    return [UE | {"pci": pci, "rnti": 17921 + n, "pusch_snr_db": snr_db + (second + n) % 3 / 2} for n in range(count)]


def as_bytes(report):
    return report if isinstance(report, bytes) else json.dumps(report, indent=2).encode()


class UdpGnb:
    def __init__(self, port, host="127.0.0.1", target="127.0.0.1"):
        self.port, self.host, self.target = port, host, target

    async def send(self, report):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind((self.host, 0))
            sender.sendto(as_bytes(report), (self.target, self.port))
        await asyncio.sleep(0.001)


class WebSocketGnb:
    """srsRAN's remote control server. `commands` holds all that it was sent."""

    def __init__(self, error=None):
        self.port, self.error, self.commands, self.subscribers = free_port(), error, [], []
        self.feed = f"srsran+ws://127.0.0.1:{self.port}?name=lab"

    async def __aenter__(self):
        self._server = await serve(self._obey, "127.0.0.1", self.port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self._server.wait_closed()
        self.subscribers.clear()

    async def _obey(self, connection):
        async for text in connection:
            self.commands.append(json.loads(text))
            await connection.send(json.dumps(self.commands[-1] | ({"error": self.error} if self.error else {})))
            self.subscribers += [connection] * (self.error is None)

    async def send(self, report):
        await eventually(lambda: self.subscribers, every_s=0.01)
        for subscriber in self.subscribers:
            await subscriber.send(as_bytes(report), text=True)


@asynccontextmanager
async def xapp_on(folder, *feeds, **settings):
    """Its `rows` hold the time, the cell and the decision of each report."""
    given = {"profile": "none", "http_port": 0, "grpc_port": 0, "data_dir": folder / "xapp", "feeds": list(feeds)}
    xapp = Xapp(XappSettings(**given | settings))
    xapp.rows = []
    xapp.monitor.batch_listeners.append(lambda *batch: xapp.rows.extend(zip(*batch[:2], batch[4], strict=True)))
    async with xapp:
        yield xapp


def udp_gnb(xapp, host="127.0.0.1"):
    return UdpGnb(xapp.feeds[0].address.port, host)


async def decided(xapp, rows):
    await eventually(lambda: len(xapp.rows) >= rows, lambda: f"{len(xapp.rows)} of {rows}", every_s=0.01)
    assert len(xapp.rows) == rows
    return np.array([decision for _, _, decision in xapp.rows])


def states(xapp):
    return {status.cell: status.state for status in xapp.monitor.detector.status()}
