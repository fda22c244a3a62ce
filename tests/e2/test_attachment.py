"""The test plays the RIC's E2 termination, over a sequenced-packet socket pair and, where there is one, SCTP."""

import asyncio
import socket
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from e2_sim.e2ap.attachment import sctp_socket, serve, serve_connection
from e2_sim.e2ap.messages import SUCCESS, Procedure, decode, setup_request
from e2_sim.e2ap.pcap import PcapWriter
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.oran.kpm import list_reports
from tests.support import e2


def has_sctp():
    try:
        sctp_socket().close()
    except InputError:
        return False
    return True


class Ric:
    def __init__(self, connection, serving):
        connection.setblocking(False)
        self.connection, self.serving = connection, serving

    async def receive(self):
        return await asyncio.get_running_loop().sock_recv(self.connection, 1 << 16)

    async def subscribe(self):
        assert decode(await self.receive()).procedure == Procedure.SETUP
        self.connection.send(e2.setup_response())
        self.connection.send(e2.subscription_request())
        assert decode(await self.receive()).kind == SUCCESS


@pytest.fixture(params=["pair", "sctp"] if has_sctp() else ["pair"])
async def attach(request):
    sockets, tasks = [], []

    async def start(node, capture=None):
        if request.param == "pair":
            sockets.extend(socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            tasks.append(asyncio.create_task(serve_connection(node, sockets[-2], capture)))
        else:
            with sctp_socket() as listener:
                listener.bind(("127.0.0.1", 0))
                listener.listen()
                listener.setblocking(False)
                tasks.append(asyncio.create_task(serve(node, *listener.getsockname(), capture)))
                sockets.append((await asyncio.get_running_loop().sock_accept(listener))[0])
        return Ric(sockets[-1], tasks[-1])

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    for each in sockets:
        each.close()


async def play(node, reports, ues=60):
    for count in range(reports):
        await node.report(e2.TIME_S + count, np.arange(ues), np.full((ues, CHANNEL_COUNT), float(count)))


async def test_a_slow_ric_holds_the_node_back_and_loses_nothing(attach):
    node = e2.new_node()
    ric = await attach(node)
    await ric.subscribe()
    playing = asyncio.create_task(play(node, 300))
    await asyncio.sleep(0)
    assert not playing.done()
    ric.connection.send(e2.delete_request(instance=99))
    pdus = [await ric.receive() for _ in range(301)]
    await playing
    counts = [list_reports(pdu)[-1][1]["RSRP.Count"] for pdu in pdus if pdu[1] != Procedure.DELETE]
    assert counts == list(range(300))


async def test_a_lost_connection_frees_the_player_and_the_next_one_starts_afresh(attach):
    node, captured = e2.new_node(), []
    ric = await attach(node)
    await ric.subscribe()
    playing = asyncio.create_task(play(node, 300))
    await asyncio.sleep(0)
    ric.connection.close()
    with pytest.raises(ConnectionError, match="RIC"):
        await ric.serving
    await playing
    assert node.link is None and not node.subscriptions

    ric = await attach(node, lambda pdu, sent=True: captured.append((pdu[1], sent)))
    await ric.subscribe()
    await play(node, 1, ues=2)
    assert len(list_reports(await ric.receive())) == 2
    assert captured == [(1, True), (1, False), (8, False), (8, True), (5, True)]


async def test_a_stopped_node_drops_the_connection_without_an_answer(attach):
    ric = await attach(e2.new_node("oai"))
    await ric.receive()
    ric.connection.send(e2.setup_response())
    ric.connection.send(e2.subscription_request(replace(e2.ACTION, names=("Unknown",))))
    assert await ric.receive() == b"" and await ric.serving is None


async def test_a_refused_setup_ends_the_connection(attach):
    ric = await attach(e2.new_node())
    await ric.receive()
    ric.connection.send(e2.setup_failure("v1s"))
    with pytest.raises(ConnectionRefusedError, match="refused E2 Setup"):
        await ric.serving


async def test_a_ric_that_never_answers_is_given_up():
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with ours, theirs, pytest.raises(ConnectionError, match="did not answer"):
        await serve_connection(e2.new_node(), ours, setup_timeout_s=0.01)


async def test_with_nothing_to_connect_to_the_error_says_what_is_missing():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error, text = (ConnectionError, "cannot connect") if has_sctp() else (InputError, "no SCTP")
        with pytest.raises(error, match=text):
            await serve(e2.new_node(), *unused.getsockname())


def test_tshark_reads_a_capture(tmp_path, program):
    with PcapWriter(tmp_path / "e2.pcap") as pcap:
        first, second = pcap.association(), pcap.association()
        first(setup_request(e2.new_node()))
        first(e2.setup_response(), sent=False)
        second(setup_request(e2.new_node("srsran")))
        first(e2.subscription_request(), sent=False)
        first(e2.indication())
        first(e2.indication(1000))
    fields = [
        f"-e{field}" for field in ("ip.src", "ip.checksum.status", "sctp.data_payload_proto_id", "e2ap.procedureCode")
    ]
    command = [
        program("tshark"),
        "-n",
        "-oip.check_checksum:TRUE",
        "-r",
        tmp_path / "e2.pcap",
        "-Ye2ap",
        "-Tfields",
        *fields,
    ]
    packets = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    sources = ["127.1.0.1", "127.0.0.1", "127.1.0.2", "127.0.0.1", "127.1.0.1", "127.1.0.1"]
    assert packets == [[source, "1", "70", code] for source, code in zip(sources, "111855", strict=True)]
