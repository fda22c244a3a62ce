import asyncio
from contextlib import AsyncExitStack

import pytest
from pydantic import ValidationError

from jamwatch.errors import InputError
from jamwatch.oran.rmr import Message, MessageType, QueueLimits, RmrEndpoint, RmrSettings, connections
from jamwatch.oran.rmr import endpoint as endpoint_module
from jamwatch.oran.rmr.frames import encode_frame
from tests.support.rmr import bare_listener, connected, endpoint, indication, numbers, read_message, soon, until


def route_file(target):
    return f"newrt|start\nmse|300|-1|{target}\nnewrt|end\n"


async def test_a_malformed_frame_costs_only_its_own_connection():
    async with endpoint() as rmr, connected(rmr.port) as (_, good), connected(rmr.port) as (reader, bad):
        bad.write(encode_frame(indication("first", 1)) + b"GET / HTTP/1.1\r\n\r\n")
        assert await soon(reader.read()) == b""
        good.write(encode_frame(indication("second", 2)))
        await until(lambda: rmr.backlog == 2)
        assert numbers(await rmr.receive_indications()) == [("first", 1), ("second", 2)]
        assert (rmr.refused_frames, rmr.lost_senders) == (1, 1)


async def test_lossless_mode_makes_the_sender_wait():
    count = 4000
    async with endpoint(lossless=True, limits=QueueLimits(indications=50)) as rmr, connected(rmr.port) as (_, writer):
        writer.write(b"".join(encode_frame(indication("gnb", number, size=8000)) for number in range(count)))
        await until(lambda: rmr.backlog > 50)
        await asyncio.sleep(0.2)
        assert rmr.backlog < 600
        assert writer.transport.get_write_buffer_size() > 0
        received = []
        while len(received) < count:
            received += numbers(await soon(rmr.receive_indications()))
        assert received == [("gnb", number) for number in range(count)]
        assert not rmr.dropped


async def test_a_flood_of_control_messages_is_held_back_and_stops_no_indications():
    count = 20_000
    async with endpoint(limits=QueueLimits(messages=10)) as rmr, connected(rmr.port) as (_, a1):
        a1.write(b"".join(encode_frame(Message(20010, sub_id=number)) for number in range(count)))
        async with connected(rmr.port) as (_, e2term):
            for number in range(3):
                e2term.write(encode_frame(indication("gnb", number)))
                assert numbers(await soon(rmr.receive_indications())) == [("gnb", number)]
        assert [(await rmr.receive_message()).sub_id for _ in range(count)] == list(range(count))


async def test_sending_to_a_peer_that_does_not_read_fails_instead_of_piling_up():
    async with endpoint() as rmr, bare_listener() as (port, _):
        results = [await rmr.send_to(f"127.0.0.1:{port}", Message(300, bytes(500_000))) for _ in range(100)]
    assert results[0]
    assert not results[-1]


async def test_it_reconnects_after_the_peer_restarts():
    async with endpoint() as rmr:
        async with endpoint() as peer:
            assert await rmr.send_to(peer.address, Message(300))
            await soon(peer.receive_message())
        async with RmrEndpoint(peer.port, RmrSettings(rtg_svc="-1")) as peer:
            receiving = asyncio.create_task(soon(peer.receive_message()))
            while not receiving.done():
                await rmr.send_to(peer.address, Message(301))
                await asyncio.sleep(0.05)
            assert receiving.result().message_type == 301


async def test_a_stray_reply_reaches_nobody_and_a_call_without_one_ends():
    async with endpoint() as rmr, endpoint() as peer:
        assert await peer.call(Message(300), rmr.address, timeout_s=0.05) is None
        request = await soon(rmr.receive_message())
        assert request.awaits_reply
        assert await rmr.reply(request, 301, b"late")
        assert await rmr.send_to(peer.address, Message(302))
        assert (await soon(peer.receive_message())).message_type == 302


async def test_names_in_routes_are_dialled_where_the_hosts_setting_says(tmp_path):
    seed = tmp_path / "routes.rtg"
    seed.write_text(route_file("localhost:4562"), "utf-8-sig", newline="\r\n")
    async with endpoint() as peer, endpoint(seed_rt=seed, hosts={"localhost:4562": peer.address}) as rmr:
        assert await rmr.send(Message(300, b"found"))
        assert (await soon(peer.receive_message())).payload == b"found"


async def test_a_push_is_answered_on_its_own_connection_and_stashed(tmp_path):
    push = Message(
        MessageType.ROUTE_TABLE_DATA, route_file("peer:1").encode() + b"\0junk", call_id=9, awaits_reply=True
    )
    async with endpoint(stash_rt=tmp_path / "stash") as rmr, connected(rmr.control_port) as (reader, writer):
        writer.write(encode_frame(push))
        answer = await read_message(reader)
        assert (answer.call_id, answer.awaits_reply, answer.src) == (9, False, f"127.0.0.1:{rmr.control_port}")
    async with endpoint(seed_rt=tmp_path / "stash") as restarted:
        assert restarted.routes.targets(300) == ["peer:1"]


async def test_without_a_control_port_the_seed_file_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint_module, "SEED_REREAD_S", 0.01)
    seed = tmp_path / "routes.rtg"
    seed.write_text(route_file("old:1"))
    async with endpoint(rtg_svc="-1", seed_rt=seed) as rmr:
        seed.unlink()
        await asyncio.sleep(0.05)
        assert rmr.routes.targets(300) == ["old:1"]
        seed.write_text(route_file("new:1").rstrip())
        await until(lambda: rmr.routes.targets(300) == ["new:1"])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        (route_file("peer:1").encode("utf-16"), "UTF-8"),
        (b"newrt|start\nmse|300|-1|peer:1\n", "no line newrt.end"),
        (b"newrt|start\nnewrt|end|2\n", "expected 2 got 0"),
    ],
    ids=["absent", "utf-16", "unfinished", "miscounted"],
)
async def test_an_unusable_seed_file_is_explained(tmp_path, content, reason):
    if content:
        (tmp_path / "routes.rtg").write_bytes(content)
    with pytest.raises(InputError, match=reason):
        await endpoint(seed_rt=tmp_path / "routes.rtg").__aenter__()


async def test_past_the_connection_limit_the_idlest_makes_way(monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    async with endpoint() as rmr, AsyncExitStack() as stack:
        peers = []
        for number in range(4):
            peers.append(await stack.enter_async_context(connected(rmr.port)))
            for _, writer in peers[-1], peers[0]:
                writer.write(encode_frame(Message(300, sub_id=number)))
                assert (await soon(rmr.receive_message())).sub_id == number
        assert await soon(peers[1][0].read()) == b""


@pytest.mark.parametrize(
    ("variables", "control_port", "route_manager"),
    [
        ({}, 4561, None),
        ({"RTG_SVC": "5000", "CTL_PORT": "6000"}, 5000, None),
        ({"RTG_SVC": "tcp:any:5000"}, 5000, None),
        ({"RTG_SVC": "rtmgr:4561", "CTL_PORT": "6000"}, 6000, "rtmgr:4561"),
        ({"RTG_SVC": "", "CTL_PORT": "6000"}, 6000, None),
        ({"RTG_SVC": "-1"}, None, None),
    ],
)
def test_the_standard_variables_choose_the_control_port(monkeypatch, variables, control_port, route_manager):
    for name, value in variables.items():
        monkeypatch.setenv(f"RMR_{name}", value)
    settings = RmrSettings()
    assert (settings.control_port, settings.route_manager) == (control_port, route_manager)


def test_a_route_manager_needs_a_port():
    with pytest.raises(ValidationError, match="port"):
        RmrSettings(rtg_svc="rtmgr")


@pytest.mark.parametrize(("src_id", "host"), [("jam.ns", "jam.ns"), ("jam.ns:4560", "jam.ns"), ("[::1]:4560", "[::1]")])
def test_a_port_in_the_source_id_is_left_out(src_id, host):
    assert RmrSettings(src_id=src_id).host_name == host
