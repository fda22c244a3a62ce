import asyncio
import socket

from e2_sim.e2ap import attachment
from e2_sim.e2ap.messages import setup_request
from e2_sim.service import Simulator
from e2_sim.settings import SimSettings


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
