"""`jamwatch sim run --label-rapp`: a played log's labels land on the reports that they were for."""

import asyncio
from contextlib import closing

import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.writer import write_log
from jamwatch_cli import played_labels
from jamwatch_cli.remote import Remote
from tests.end_to_end.test_sim_command import sim_and_xapp
from tests.support.network import Network, lap_log
from tests.support.programs import eventually, free_port
from tests.support.rapp import ADMIN_TOKEN, T0, running_rapp


async def test_labels_follow_their_reports_by_cell_and_by_ue_and_never_land_on_other_times(tmp_path, monkeypatch):
    log = lap_log(2)
    log = log.take(np.repeat(np.arange(len(log)), 2))
    log.ue[1::2] = 1
    log.ue_names.append("other")
    second = log.time_s - T0
    log.label[second >= 10] = 0
    log.label[(second >= 40) & (second < 60) & ((log.cell == 0) | (log.ue == 1))] = 1
    # Each report carries its own label, to compare with the one that it gets.
    log.values[:, ~np.isnan(log.values[0])] = [[-80, 20]] + log.label[:, None]

    async with Network(tmp_path, log=log) as network:
        sim, rapp = network.simulator, network.rapp
        remote = Remote(rapp.url, None, "sim", False, {"data_dir": rapp.settings.data_dir})
        with closing(remote.api):
            await network.play(80)
            await network.api.until("/status", lambda status: status["xapps"][0]["recorded_reports"] == 320)
            monkeypatch.setattr(played_labels, "_WAIT_FOR_RECORDING_S", 2)
            for sim.player.offset_s in (-20, 20):
                with pytest.raises(InputError, match="JAMWATCH_XAPP_CLOCK"):
                    await asyncio.to_thread(played_labels.import_played_labels, sim, remote)
            sim.player.offset_s = 0
            assert await asyncio.to_thread(played_labels.import_played_labels, sim, remote) == 3 + 1 + 3

        recorded = rapp.parts.library.load(None)
        assert recorded.label.tolist() == (np.nanmax(recorded.values, axis=1) - 20).tolist()
        assert [np.count_nonzero(recorded.label == code) for code in (1, UNKNOWN)] == [60, 40]


async def test_the_command_labels_what_it_has_played(tmp_path):
    log = lap_log(1)
    log.label[:] = (log.time_s - T0 >= 40) & (log.time_s - T0 < 60)
    write_log(log, tmp_path / "log.csv")
    port = free_port()
    env = {"JAMWATCH_RAPP_URL": f"http://127.0.0.1:{port}", "JAMWATCH_RAPP_TOKEN": ADMIN_TOKEN}
    sim, xapp = sim_and_xapp(tmp_path, "run", "log.csv", "--speed", "0", "--label-rapp", **env)
    async with xapp:
        peers = {"xapp_urls": [xapp.url], "xapp_grpc": [f"127.0.0.1:{xapp.grpc_port}"], "xapp_token": xapp.tokens.admin}
        async with running_rapp(tmp_path / "rapp", port=port, admin_token=ADMIN_TOKEN, **peers) as rapp:
            await rapp.api.until("/status", lambda status: status["xapps"][0]["connected"])
            with sim:
                await eventually(lambda: sim.process.poll() is not None, sim.output)
            assert "3 new labels" in sim.output()
            assert rapp.parts.library.load(None).label.tolist() == log.label.tolist()
