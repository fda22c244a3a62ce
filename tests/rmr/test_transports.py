"""What an xApp may expect of either transport. The peer is always our own endpoint."""

import asyncio
import os
from contextlib import asynccontextmanager
from unittest import mock

import pytest

from jamwatch.errors import InputError
from jamwatch.oran.rmr import Message, MessageType, QueueLimits, RmrEndpoint, RmrSettings
from jamwatch.oran.rmr.frames import encode_frame
from jamwatch.oran.rmr.librmr import LibrmrTransport
from tests.support.rmr import DEADLINE_S, connected, endpoint, indication, numbers, read_message, soon, until


@pytest.fixture(params=[RmrEndpoint, LibrmrTransport])
def transport(request):
    @asynccontextmanager
    async def start(limits=None, **settings):
        try:
            unstarted = request.param(0, RmrSettings(**{"rtg_svc": "0", **settings}), limits=limits)
        except InputError as error:
            pytest.skip(f"librmr does not load: {error}")
        async with unstarted as started:
            yield started

    with mock.patch.dict(os.environ):
        yield start


@pytest.fixture
async def peer():
    async with RmrEndpoint(0, RmrSettings(rtg_svc="0")) as started:
        yield started


async def eventually(attempt):
    """The library opens its control port and reads its seed file in a thread of its own."""
    async with asyncio.timeout(DEADLINE_S):
        while not (result := await attempt()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return result


def table(port, end="newrt|end"):
    return f"newrt|start\nmse|,nobody:1|-1|127.0.0.1:{port}\nmse|20011|-1|127.0.0.1:{port}\n{end}\n"


async def push(peer, rmr, text):
    message = Message(MessageType.ROUTE_TABLE_DATA, text.encode())
    return await eventually(lambda: peer.call(message, f"127.0.0.1:{rmr.control_port}", 5))


async def test_indications_come_in_order_and_apart_from_other_messages(transport):
    sent = [indication(f"gnb_{number % 3}", number, size=8 + 7 * number, sub_id=number) for number in range(1000)]
    policy = Message(MessageType.A1_POLICY_REQ, b"{}", sub_id=20100, xid=bytes(range(32)), src="127.0.0.1:1")
    async with transport() as rmr, connected(rmr.port) as (_, writer):
        writer.writelines(encode_frame(message, 200) for message in [*sent[:500], policy, *sent[500:]])
        received, sub_ids = [], []
        while len(received) < len(sent):
            batch = await soon(rmr.receive_indications())
            received += numbers(batch)
            sub_ids += batch.sub_id.tolist()
        assert received == [(message.meid, message.sub_id) for message in sent]
        assert sub_ids == list(range(1000))
        assert await soon(rmr.receive_message()) == policy
        assert (rmr.backlog, rmr.dropped) == (0, {})


async def test_a_health_check_is_answered(transport, peer):
    async with transport() as rmr:
        assert await peer.send_to(f"127.0.0.1:{rmr.port}", Message(MessageType.HEALTH_CHECK_REQ, b"probe"))
        answer = await soon(peer.receive_message())
    assert (answer.message_type, answer.payload) == (MessageType.HEALTH_CHECK_RESP, b"OK\n")


async def test_a_pushed_table_is_acknowledged_and_used(transport, peer):
    message = Message(20011, b"status", sub_id=0, meid="gnb", xid=b"x" * 32)
    async with transport() as rmr:
        assert not await rmr.send(message)
        answer = await push(peer, rmr, table(peer.port))
        assert (answer.message_type, answer.payload) == (MessageType.ROUTE_TABLE_STATE, b"OK <id-missing> \n\0")
        assert await eventually(lambda: rmr.send(message))
        received = await soon(peer.receive_message())
        assert (received.payload, received.sub_id, received.meid, received.xid) == (b"status", 0, "gnb", b"x" * 32)
        assert received.src == f"127.0.0.1:{rmr.port}"
        assert not await rmr.send(Message(20012))


async def test_a_table_with_the_wrong_count_is_refused(transport, peer):
    async with transport() as rmr:
        answer = await push(peer, rmr, f"newrt|start|t2\nmse|20011|-1|127.0.0.1:{peer.port}\nnewrt|end|3\n")
        assert answer.payload.startswith(b"ERR t2 missing table records: expected 3 got 1")
        assert not await rmr.send(Message(20011))


async def test_a_seed_file_serves_without_a_control_port(transport, peer, tmp_path):
    (tmp_path / "routes.rtg").write_text(table(peer.port))
    async with transport(rtg_svc="-1", seed_rt=tmp_path / "routes.rtg") as rmr:
        assert rmr.control_port is None
        await eventually(lambda: rmr.send(Message(20011, b"seeded")))
        assert (await soon(peer.receive_message())).payload == b"seeded"


async def test_it_asks_a_named_route_manager_for_a_table(transport, peer):
    async with transport(rtg_svc=peer.address, ctl_port=0, rtreq_freq=1) as rmr:
        request = await soon(peer.receive_message())
        assert (request.message_type, request.sub_id) == (MessageType.ROUTE_TABLE_REQUEST, 0)
        assert request.src == f"127.0.0.1:{rmr.control_port}"
        assert request.payload.startswith(f"127.0.0.1:{rmr.port} ts=".encode())


async def test_a_reply_of_any_size_completes_a_call(transport, peer):
    async with transport() as rmr:
        calling = asyncio.create_task(peer.call(Message(300, b"?", 7, "gnb"), f"127.0.0.1:{rmr.port}", DEADLINE_S))
        assert await rmr.reply(await soon(rmr.receive_message()), 301, b"!" * 50_000)
        answer = await calling
    assert (answer.message_type, answer.payload, answer.sub_id, answer.meid) == (301, b"!" * 50_000, 7, "gnb")


async def test_a_reply_takes_the_inbound_connection_if_the_sender_has_no_listener(transport):
    async with endpoint() as gone:
        pass
    async with transport() as rmr, connected(rmr.port) as (reader, writer):
        writer.write(encode_frame(Message(300, b"?", src=gone.address, src_ip=gone.address)))
        assert await rmr.reply(await soon(rmr.receive_message()), 301, b"!")
        assert (await read_message(reader)).payload == b"!"


async def test_overload_costs_the_loud_node_and_neither_the_quiet_one_nor_a_policy(transport):
    flood = [indication("quiet", n // 300) if n % 300 == 0 else indication("loud", n) for n in range(3000)]
    async with transport(QueueLimits(indications=100)) as rmr, connected(rmr.port) as (_, writer):
        writer.writelines(map(encode_frame, [*flood, Message(MessageType.A1_POLICY_REQ, b"policy")]))
        assert (await soon(rmr.receive_message())).payload == b"policy"
        await until(lambda: rmr.backlog + rmr.dropped.total() == len(flood))
        batch = await rmr.receive_indications()
        assert batch.dropped == rmr.dropped == {"loud": len(flood) - len(batch)}
    assert len(batch) <= 100
    assert [number for meid, number in numbers(batch) if meid == "quiet"] == list(range(10))
    assert numbers(batch)[-1] == ("loud", 2999)


async def test_a_port_in_use_is_named(transport, peer):
    with pytest.raises(InputError, match=f"cannot listen for RMR on 127.0.0.1:{peer.port}"):
        async with transport(rtg_svc=str(peer.port)):
            pass


async def test_waiting_prints_nothing(transport, capfd):
    async with transport():
        await asyncio.sleep(0.3)
    assert "nil buffer" not in capfd.readouterr().err


def test_the_library_refuses_to_pretend_to_be_lossless():
    with pytest.raises(InputError, match="no lossless mode"):
        LibrmrTransport(0, lossless=True)
