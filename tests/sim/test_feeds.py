"""What the simulator plays as a feed, read by the parsers that serve the real ones."""

import asyncio
import json
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from websockets.asyncio.client import connect

from e2_sim.feeds.gnb import Gnb
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.scenario import download
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.oai_statistics import OaiStatistics
from jamwatch.feeds.reports import by_channel
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.channels import CHANNEL_INDEX, GNB_CHANNELS
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from tests.feeds.texts import parsed
from tests.support.programs import free_port
from tests.support.timeline import DOWNLINK, RADIO, START_S, Timeline

TWO_CELLS = generate(replace(SCENARIOS["near-and-far"], duration_s=45, traffic=(download(5),)))
LEVELS = {"dl_sinr": (0, 3), "phr": (20, 2), "ul_mcs": (20, 2), "ul_bler": (0.1, 0.01)}
LEVELS |= RADIO | DOWNLINK | {"dl_kbps": (5000, 500), "ul_kbps": (300, 30)}
# Half of the step to which OAI prints each channel.
OAI_ROUNDING = dict.fromkeys(("rsrp_mean", "phr", "cqi", "dl_mcs", "ul_mcs"), 0.5)
OAI_ROUNDING |= {"ul_snr": 0.05, "dl_sinr": 0.05, "dl_bler": 1e-5, "ul_bler": 1e-5, "dl_kbps": 0.02, "ul_kbps": 0.02}
SUBSCRIBE = json.dumps({"cmd": "metrics_subscribe"})


def gnb(feed, log, speed=0):
    return Gnb(FeedAddress.parse(feed), SimSettings(speed=speed, keep_times=True), log)


async def over_udp(log):
    parser = SrsranJson()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(60)
        async with gnb(f"srsran+udp://:{listener.getsockname()[1]}", log) as playing:
            while (played := playing.player.rows_played) < len(log):
                await playing.player.play(0, for_s=1)
                while played < playing.player.rows_played:
                    parser.message(datagram := listener.recv(65536), 0)
                    played += datagram.count(b"ue_container")
    return parser


async def over_websocket(log):
    parser, port = SrsranJson(), free_port()

    async def read():
        async with connect(f"ws://127.0.0.1:{port}", proxy=None) as client:
            await client.send(SUBSCRIBE)
            async for message in client:
                parser.message(message, 0)

    async with gnb(f"srsran+ws://:{port}", log) as playing:
        reading = asyncio.create_task(read())
        await playing.play()
    await reading
    return parser


def assert_same_rows(reports, log):
    np.testing.assert_allclose(reports.time_s, log.time_s, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(reports.rnti - 0x4601, log.ue)


@pytest.mark.parametrize("play", [over_udp, over_websocket])
async def test_srsrans_json_gives_back_the_log(play):
    parser = await play(TWO_CELLS)
    reports, expected = parser.take(), TWO_CELLS.values.copy()
    assert parser.faults.count == 0
    assert_same_rows(reports, TWO_CELLS)
    np.testing.assert_array_equal(reports.cell, TWO_CELLS.cell + 1)
    values = by_channel(reports.values, CHANNEL_INDEX)
    for link in ("dl", "ul"):
        mcs, bler, kbps = (CHANNEL_INDEX[f"{link}_{name}"] for name in ("mcs", "bler", "kbps"))
        expected[np.ix_((expected[:, kbps] == 0) & (expected[:, bler] < 0.5), [mcs, bler])] = np.nan
    for name in GNB_CHANNELS:
        read, played = values[:, CHANNEL_INDEX[name]], expected[:, CHANNEL_INDEX[name]]
        # srsRAN writes 0 for no sample in these, so a reader cannot always tell.
        is_told = ~(np.isnan(read) & (played == 0) & (name in ("ul_snr", "cqi", "phr")))
        np.testing.assert_allclose(read[is_told], played[is_told], atol=1e-9, err_msg=name)


async def test_a_cell_too_large_for_a_datagram_is_split():
    log = Timeline(1, 300, LEVELS).log()
    assert_same_rows((await over_udp(log)).take(), log)


async def test_a_cell_with_no_ue_goes_on_reporting():
    parser = await over_websocket(Timeline(30, 2).remove(10, 20).log())
    assert (parser.scheduler_reports, len(parser.take())) == (30, 40)


async def test_a_websocket_client_gets_reports_only_while_subscribed_and_a_bad_request_costs_only_itself():
    port = free_port()
    async with (
        gnb(f"srsran+ws://:{port}", Timeline(3).log()) as playing,
        connect(f"ws://127.0.0.1:{port}", proxy=None) as staying,
        connect(f"ws://127.0.0.1:{port}", proxy=None) as leaving,
    ):

        async def ask(client, request):
            await client.send(request)
            return json.loads(await client.recv())

        for request in ("{", "[]", '{"cmd": "quit"}', '{"cmd": []}'):
            assert "error" in await ask(staying, request)
        assert await ask(staying, SUBSCRIBE) == await ask(leaving, SUBSCRIBE) == {"cmd": "metrics_subscribe"}
        await ask(leaving, '{"cmd": "metrics_unsubscribe"}')
        await playing.play()
        assert all(["cells" in json.loads(await staying.recv()) for _ in range(3)])
        assert await ask(leaving, SUBSCRIBE) == {"cmd": "metrics_subscribe"}


def assert_oai_gives_back(reports, log, settled):
    """Rates and counts need the reports before them."""
    assert_same_rows(reports, log)
    values = by_channel(reports.values, CHANNEL_INDEX)
    for name, rounding in (OAI_ROUNDING | {"rsrp_count": 0}).items():
        read, played = (each[settled, CHANNEL_INDEX[name]] for each in (values, log.values))
        np.testing.assert_allclose(read, played, rtol=0, atol=rounding + 1e-9, err_msg=name)


@pytest.mark.parametrize("period_s", [0.5, 1, 1.28, 8])
async def test_oais_log_gives_back_the_log_after_what_the_file_held(tmp_path, period_s):
    log, path = Timeline(40 * period_s, 3, LEVELS, period_s).log(), tmp_path / "gnb.log"
    path.write_text("[GNB_APP] started\n")
    async with gnb(f"oai+file://{path}", log) as playing:
        await playing.play()
    parser = OaiStatistics()
    assert_oai_gives_back(parsed(parser, path.read_bytes()), log, slice(3, None))
    assert parser.faults.count == 0 and path.read_text().startswith("[GNB_APP] started\n")


async def test_oais_snapshot_is_overwritten_in_place_and_its_stale_lines_are_not_read(tmp_path):
    log, path = Timeline(20, 3, LEVELS).remove(12, 20, [0]).log(), tmp_path / "nrMAC_stats.log"
    parser = OaiStatistics()
    async with gnb(f"oai+file://{path}", log, speed=1e6) as playing:
        inode = path.stat().st_ino
        for second in range(20):
            await playing.player.play(1e6, for_s=1)
            parser.snapshot(path.read_bytes(), START_S + second)
    assert path.stat().st_ino == inode and path.read_text().count("ulsch_rounds") == 3
    assert_oai_gives_back(parser.take(), log, log.time_s >= START_S + 5)
    assert parser.faults.count == 0


@pytest.mark.parametrize(
    ("feed", "log", "complaint"),
    [
        ("oai+file://{}/gnb.log", TWO_CELLS, "--cell cell-1"),
        ("oai+file://{}/nrMAC_stats.log", Timeline(3).log(), "flat out"),
        ("oai+file://{}/absent/gnb.log", Timeline(3).log(), "No such file"),
        ("srsran+udp://:0", TWO_CELLS, "port 0"),
    ],
)
async def test_what_a_feed_cannot_play_is_refused(tmp_path, feed, log, complaint):
    with pytest.raises(InputError, match=complaint):
        async with gnb(feed.format(tmp_path), log):
            pass


def test_the_command_writes_a_log_in_which_the_bursts_are_found_and_will_not_play_it_into_itself(tmp_path):
    def feed(*arguments):
        command = [sys.executable, "-m", "jamwatch_cli", "sim", "feed", "oai+file://gnb.log", "--speed", "0"]
        return subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)

    assert feed("--scenario", "near-and-far", "--cell", "cell-1").returncode == 0
    assert len(detect_log(read_log(tmp_path / "gnb.log")).incidents) == 60
    assert "is the log that is played" in feed("gnb.log").stderr
    assert "no cell 'north'" in feed("--cell", "north").stderr
