"""RMR endpoints and bare sockets on free loopback ports."""

import asyncio
from contextlib import asynccontextmanager

from jamwatch.oran.rmr import Message, MessageType, RmrEndpoint, RmrSettings
from jamwatch.oran.rmr.frames import FrameReader, decode_frame, field_text

DEADLINE_S = 60


def endpoint(*, lossless=False, limits=None, **settings):
    return RmrEndpoint(0, RmrSettings(**{"rtg_svc": "0", **settings}), lossless=lossless, limits=limits)


def indication(meid, number, size=8, sub_id=1):
    return Message(MessageType.RIC_INDICATION, number.to_bytes(size, "little"), sub_id, meid)


def numbers(batch):
    """The (node, number) of each indication made by `indication`."""
    return [(meid.decode(), int.from_bytes(batch.payload(i), "little")) for i, meid in enumerate(batch.meid)]


def read_stream(stream, step):
    """Everything that a reader finds in a stream that arrives `step` bytes at a time."""
    reader, found, at = FrameReader(), [], 0
    while at < len(stream):
        space = reader.space()
        piece = stream[at : at + min(step, len(space))]
        space[: len(piece)] = piece
        at += len(piece)
        found.append(reader.advance(len(piece), 1.5))
        if found[-1].fault:
            break
    return found


def contents(found):
    batches = [each.indications for each in found]
    indications = [(b.payload(i), b.sub_id[i], field_text(b.meid[i])) for b in batches for i in range(len(b))]
    return indications, [message for each in found for message in each.messages]


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, DEADLINE_S)


async def until(condition):
    async with asyncio.timeout(DEADLINE_S):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def read_frame(reader):
    head = await soon(reader.readexactly(4))
    return head + await soon(reader.readexactly(int.from_bytes(head, "little") - 4))


async def read_message(reader):
    return decode_frame(await read_frame(reader))


@asynccontextmanager
async def connected(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        yield reader, writer
    finally:
        writer.transport.abort()


@asynccontextmanager
async def bare_listener():
    """Yield a port, and a queue with a reader for each connection to it."""
    accepted, writers = asyncio.Queue(), []

    def accept(reader, writer):
        writers.append(writer)
        accepted.put_nowait(reader)

    server = await asyncio.start_server(accept, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1], accepted
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()
