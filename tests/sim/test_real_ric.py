import asyncio
import socket
from dataclasses import replace

from structlog.testing import capture_logs

from e2_sim.e2ap import attachment
from e2_sim.e2ap.messages import setup_request
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.service import Simulator
from e2_sim.settings import SimSettings
from tests.support import e2
from tests.support.rmr import until


async def test_each_node_sets_up_at_the_e2_address_and_again_when_the_ric_hangs_up(monkeypatch):
    """TCP stands in for SCTP, which many kernels lack."""
    monkeypatch.setattr(attachment, "sctp_socket", lambda family=socket.AF_INET: socket.socket(family))
    setups = asyncio.Queue()

    async def hang_up(reader, writer):
        setups.put_nowait(await reader.read(65536))
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as ric:
        address = f"127.0.0.1:{ric.sockets[0].getsockname()[1]}"
        async with Simulator(SimSettings(scenario="near-and-far", e2_address=address, reconnect_s=0.01)) as sim:
            assert not sim.platform.e2mgr.running
            wanted = [setup_request(node) for node in sim.nodes] * 2
            while wanted:
                if (setup := await asyncio.wait_for(setups.get(), 120)) in wanted:
                    wanted.remove(setup)


async def test_nodes_attach_one_at_a_time_and_a_refusal_is_logged_before_its_wait(monkeypatch):
    monkeypatch.setattr(attachment, "sctp_socket", lambda family=socket.AF_INET: socket.socket(family))
    unanswered, most_unanswered, connections = set(), [], []

    async def answer_slowly(reader, writer):
        is_first = not connections
        connections.append(writer)
        unanswered.add(writer)
        await reader.read(65536)
        await asyncio.sleep(0.01)
        most_unanswered.append(len(unanswered))
        unanswered.remove(writer)
        writer.write(e2.setup_failure("v60s") if is_first else e2.setup_response())
        await reader.read()
        writer.close()

    with capture_logs() as logs:
        async with await asyncio.start_server(answer_slowly, "127.0.0.1", 0) as ric:
            settings = SimSettings(e2_address=f"127.0.0.1:{ric.sockets[0].getsockname()[1]}")
            async with Simulator(settings, generate(replace(SCENARIOS["many-cells"], duration_s=2))) as sim:
                await until(lambda: sum(node.link is not None for node in sim.nodes) == len(sim.nodes) - 1)
    assert set(most_unanswered) == {1}
    assert [entry["wait_s"] for entry in logs if "refused E2 Setup" in entry.get("reason", "")] == [60]
