"""From reports through labels and a search to a policy that changes the next decision, and back."""

import time

import numpy as np
import pytest

from rapp_optimizer.store.tables.fleet import CellSpanRow
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.programs import Redis, eventually
from tests.support.rapp import T0, running_rapp
from xapp_sem.api import selection

DEAF = {"parameters": {"persistence_s": 60}, "approve": True}


@pytest.fixture
def sharing(tmp_path, program):
    """Settings for shards to share policies. The mediator reaches only one of them."""
    with Redis(program("redis-server"), tmp_path) as redis:
        yield {"save_state": True, "redis_host": "127.0.0.1", "redis_ports": str(redis.port)}


def flags(table, cell=None):
    rows = table.sort_by([("cell", "ascending"), ("time", "ascending")]).to_pylist()
    return [row["jammed"] for row in rows if cell in (None, row["cell"])]


async def test_no_report_is_dropped_across_a_change_and_rollback_restores_the_decisions(tmp_path):
    async with Network(tmp_path) as network:
        await network.play(LAP_S)
        before = flags(await network.play(LAP_S))
        assert sum(before) >= 2 * 18

        async with network.flowing():
            await network.confirmed("/rollouts", DEAF)
        assert sum(flags(await network.play(LAP_S))) == 0

        async with network.flowing():
            await network.confirmed("/rollback")
        assert flags(await network.play(LAP_S)) == before

        recorded = network.rapp.parts.library.archive.table(T0, 2 * T0)
        played_s = int(network.simulator.player.played_s)
        assert np.array_equal(recorded["time"], T0 + np.arange(played_s).repeat(2))
        assert (await network.api.get("/recordings"))["gaps"] == []
        assert [(item["action"], item["differences"]) for item in await network.api.get("/policies/history")] == [
            ("rollback", {"persistence_s": {"before": 60, "after": 0}}),
            ("approve", {"persistence_s": {"before": 0, "after": 60}}),
        ]


async def test_labels_alone_lead_to_a_policy_that_catches_the_next_jam(tmp_path):
    async with Network(tmp_path) as network:
        api = network.api
        await network.confirmed("/rollouts", DEAF)
        assert sum(flags(await network.play(3 * LAP_S))) == 0

        jams = [f"{T0 + lap * LAP_S + JAM_S[0]},{T0 + lap * LAP_S + JAM_S[1]}" for lap in range(3)]
        await api.post("/labels/import", content="\n".join(["start,end", *jams]).encode(), clean_between=True)
        job = await api.post("/jobs/search", {"grid": {"persistence_s": [0, 60]}})
        job = await api.reaches(f"/jobs/{job['id']}", "done", "failed")
        assert job["rollout_id"], job["message"]
        rollout = await network.confirmed(f"/rollouts/{job['rollout_id']}/approve")

        assert {cell["policy_revision"] for cell in await api.get("/cells")} == set(rollout["revisions"])
        assert sum(flags(await network.play(LAP_S))) >= 2 * 18


async def test_shadow_then_some_cells_then_all(tmp_path):
    async with Network(tmp_path) as network:
        first, other = network.cells

        async def hearing():
            lap = await network.play(LAP_S)
            return [cell for cell in network.cells if any(flags(lap, cell))]

        await network.api.post("/rollouts", DEAF | {"first_cells": ["a slip"]}, status=422)
        rollout = await network.confirmed("/rollouts", DEAF | {"shadow_first": True, "first_cells": [first]})
        assert (rollout["stage"], await hearing()) == ("shadow", [first, other])
        await network.api.until("/cells", lambda cells: all(cell["shadow"]["only_deciding_flagged"] for cell in cells))
        await network.api.post("/rollouts", DEAF, status=409)

        promote = f"/rollouts/{rollout['id']}/promote"
        assert ((await network.confirmed(promote))["state"], await hearing()) == ("staged", [other])
        assert ((await network.confirmed(promote))["state"], await hearing()) == ("done", [])
        assert [(policy["cells"], policy["shadow"]) for policy in await network.api.get("/policies")] == [(None, False)]


@pytest.mark.parametrize("a1_via", ["mediator", "pms-v2", "pms-r1", "xapp"])
async def test_each_way_creates_updates_and_deletes_a_policy_on_every_shard(tmp_path, sharing, a1_via):
    async with Network(tmp_path, 6, 2, {} if a1_via == "xapp" else sharing, a1_via=a1_via) as network:

        async def revisions():
            return {cell["policy_revision"] for cell in await network.api.get("/cells")}

        assert len({cell["xapp"] for cell in await network.api.get("/cells")}) == 2
        earlier = await network.confirmed("/rollouts", {"parameters": {"z_threshold": 4}, "approve": True})
        await network.confirmed("/rollouts", DEAF)
        assert await revisions() == {2}
        assert (await network.api.get(f"/rollouts/{earlier['id']}"))["state"] == "superseded"

        await network.confirmed("/rollback")
        (policy,) = await network.api.get("/policies")
        assert await revisions() == {3} and policy["policy"]["parameters"] == earlier["content"]["parameters"]
        await network.confirmed("/rollback")
        assert await revisions() == {0}
        await network.api.post("/rollback", status=409)


async def test_the_mediators_word_is_not_enough(tmp_path):
    async with Network(tmp_path, cells=6, shards=2) as network:
        await network.api.post("/rollouts", DEAF)
        await eventually(lambda: len(network.ric.a1.responses) >= 3)
        assert {cell["policy_revision"] for cell in await network.api.get("/cells")} == {0, 1}
        rollout = await network.api.get("/rollouts/1")
        assert rollout["state"] == "pushing" and "has not reported revision 1" in rollout["waiting_for"][0]


async def test_a_rollout_waits_for_a_shard_that_is_down(tmp_path):
    async with Network(tmp_path, cells=6, shards=2, a1_via="xapp") as network:
        api = network.api
        await network.stop_xapp(1)
        cells = await api.until("/cells", lambda cells: any(cell["stale"] for cell in cells))
        assert all(cell["state"] == "silent" for cell in cells if cell["stale"])

        await api.post("/rollouts", DEAF)
        await api.until("/cells", lambda cells: any(cell["policy_revision"] for cell in cells))
        waiting = await api.until("/rollouts/1", lambda rollout: "cannot reach" in "".join(rollout["waiting_for"]))
        assert waiting["state"] == "pushing"

        await network.start_xapp(1)
        await api.reaches("/rollouts/1", "done")


async def test_a_push_outlasts_the_mediator_and_a_restarted_xapp_gets_its_policy_back(tmp_path):
    async with Network(tmp_path, xapp_settings={"a1_url": None}) as network:
        await network.ric.a1.stop()
        await network.api.post("/rollouts", DEAF)
        await network.api.until("/status", lambda status: "A1: cannot reach the" in "".join(status["problems"]))
        await network.ric.a1.start()
        await network.api.reaches("/rollouts/1", "done")

    async with Network(tmp_path, a1_via="xapp") as network:
        await network.api.until("/cells", lambda cells: all(cell["policy_revision"] == 1 for cell in cells))


async def test_a_rollback_works_after_the_mediator_has_lost_its_store(tmp_path):
    async with Network(tmp_path) as network:
        await network.confirmed("/rollouts", DEAF)
        network.ric.a1.types.clear()
        network.ric.a1.policies.clear()
        await network.confirmed("/rollback")
        assert not network.xapps[0].policies.held


async def test_cell_states_are_kept_for_a_year_and_no_longer(tmp_path):
    async with running_rapp(tmp_path / "rapp") as rapp:
        with rapp.parts.database.writing() as session:
            for days in (366, 401):
                end_s = time.time() - days * 86_400
                session.add(CellSpanRow(cell=str(days), state="clear", start_s=0, end_s=end_s, ongoing=False))
    async with Network(tmp_path) as network:
        network.rapp.parts.cells._heartbeat_s = 0
        spans = await network.api.until("/cells/history", lambda spans: all(span["cell"] != "401" for span in spans))
        assert spans[0]["cell"] == "366"


async def test_a_shard_over_its_limit_still_records_each_jam_with_its_lead_in(tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "ROUND_S", 0.05)
    async with Network(tmp_path, max_quiet_reports_per_s=1e-6) as network:
        archive = network.rapp.parts.library.archive

        async def play_and_look(seconds):
            await network.simulator.player.play(0, seconds)
            return [gap for gap in archive.overview(0, 2 * T0).gaps if gap.reason == "withheld"]

        await eventually(lambda: play_and_look(1), every_s=0.2)
        await play_and_look(LAP_S + JAM_S[1] - network.simulator.player.played_s % LAP_S)
        every_second = T0 + np.arange(int(network.simulator.player.played_s)).repeat(2)
        await eventually(lambda: np.array_equal(archive.table(T0, 2 * T0)["time"], every_second))
