"""`jamwatch sim` as a process of its own, with an xApp that knows only its addresses."""

import socket
import struct
import sys
from dataclasses import replace

import pytest

from e2_sim.platform import PlatformSettings
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.logs.writer import write_log
from jamwatch.oran.kpm import list_reports
from jamwatch_cli.embedded.witness import Witness
from tests.support.programs import Program, eventually, free_port
from xapp_sem.service import Xapp
from xapp_sem.settings import XappSettings

LOG = generate(replace(SCENARIOS["demo"], duration_s=60))
PACKET_HEADERS_BYTES = 20 + 12 + 16


def sim_and_xapp(folder, *arguments, **sim_env):
    ports = {name: free_port() for name in PlatformSettings.model_fields if name.endswith("_port")}
    env = {f"JAMWATCH_SIM_PLATFORM__{name}".upper(): str(port) for name, port in ports.items()}
    env |= {"JAMWATCH_SIM_PLATFORM__DIAL_FIXED_PORTS": "false", **sim_env}
    settings = XappSettings(
        **{f"{part}_url": f"http://127.0.0.1:{ports[f'{part}_port']}" for part in ("appmgr", "submgr", "e2mgr", "a1")},
        **dict.fromkeys(("http_port", "grpc_port", "rmr_port", "route_port"), 0),
        submgr_status_port=ports["submgr_status_port"],
        alarm_url=None,
        data_dir=folder,
        clock="header",
        lossless=True,
        poll_s=0.2,
    )
    return Program([sys.executable, "-m", "jamwatch_cli", "sim", *arguments], folder / "output", env), Xapp(settings)


def pdus_in(capture):
    content, at = capture.read_bytes(), 24
    while at < len(content):
        [size] = struct.unpack_from("<I", content, at + 8)
        packet, at = content[at + 16 : at + 16 + size], at + 16 + size
        [chunk_bytes] = struct.unpack_from(">H", packet, 34)
        yield packet[PACKET_HEADERS_BYTES : 32 + chunk_bytes]


async def test_a_log_is_played_to_its_end_and_captured(tmp_path):
    write_log(LOG, tmp_path / "log.csv")
    srsran = ("--stack", "srsran", "--rlc-metrics")
    sim, xapp = sim_and_xapp(tmp_path, "run", "log.csv", "--speed", "0", *srsran, "--pcap", "e2.pcap")
    witness = Witness(xapp, len(LOG))
    with sim:
        async with xapp:
            await eventually(lambda: sim.process.poll() is not None, sim.output)
            await witness.reach(len(LOG))
    assert sim.process.returncode == 0, sim.output()
    setup, *indications = pdus_in(tmp_path / "e2.pcap")
    assert b"ORAN-E2SM-KPM" in setup
    assert [ue for pdu in indications for ue, _ in list_reports(pdu)] == ["du:1", "du:2", "du:3"] * 60


async def test_with_no_command_it_plays_a_scenario_until_it_is_stopped(tmp_path):
    sim, xapp = sim_and_xapp(tmp_path, JAMWATCH_SIM_SPEED="300", JAMWATCH_SIM_LOOP="true")
    witness = Witness(xapp, 0)
    with sim:
        async with xapp:
            await eventually(lambda: witness.rows > len(generate(SCENARIOS["demo"])), sim.output)
        sim.process.terminate()
        await eventually(lambda: sim.process.poll() is not None, sim.output)
    assert sim.process.returncode == 0, sim.output()
    assert witness.incidents


def has_sctp():
    try:
        socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--stack", "nokia"], "'nist', 'oai' or 'srsran'"),
        (["--speed", "-1"], "SPEED"),
        (["--scenario", "mobilty"], "choose from"),
        (["absent.csv"], "absent.csv"),
        (["--e2", "127.0.0.1:99999"], "port from 0 to 65535"),
        *([] if has_sctp() else [(["--e2", f"127.0.0.1:{free_port()}"], "no SCTP")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_in_one_line(tmp_path, arguments, cause):
    with Program([sys.executable, "-m", "jamwatch_cli", "sim", "run", *arguments], tmp_path / "output") as sim:
        assert sim.process.wait() == 2
    [line] = sim.output().splitlines()
    assert cause in line
