"""No parameters decide before they are scored on the labels at hand, and an ended rollout says what runs instead."""

import asyncio
import threading
from pathlib import Path

import pytest

from jamwatch.errors import InputError
from jamwatch.learned import extras
from rapp_optimizer.data.labelled_logs import LabelledLogs
from rapp_optimizer.jobs.contract import JobOutcome
from rapp_optimizer.jobs.messages import JobUpdate
from rapp_optimizer.learned.installed import installed_kinds
from rapp_optimizer.learned.request import FAMILIES
from rapp_optimizer.rollout.models import Proposal
from tests.support.network import Network
from tests.support.rapp import T0, commands_for, log_csv, running_rapp

JAMS = [(40, 60), (120, 140), (200, 220)]
DEAF = {"parameters": {"persistence_s": 60}}
NOW = {"approve": True}


def upload(api, cell="a", jams=JAMS, seed=1):
    return api.post("/logs", content=log_csv(260, jams, labelled=True, cell=cell, seed=seed))


def caught(rollout):
    card = rollout["score"]["scorecard"]
    return card["current"]["bursts_in_incident"], card["candidate"]["bursts_in_incident"]


async def test_a_policy_that_is_clearly_worse_decides_only_once_that_is_accepted(rapp):
    api = rapp.api
    await upload(api)
    refusal = await api.post("/rollouts", DEAF | NOW, status=409)
    assert "catches 0 of 3 labelled bursts (now 3)" in refusal["detail"] and await api.get("/rollouts") == []

    proposal = await api.post("/rollouts", DEAF)
    assert caught(proposal) == (3, 0)
    await api.post(approve := f"/rollouts/{proposal['id']}/approve", status=409)
    assert await api.get("/policies") == []
    assert caught(await api.post(approve, {"accept_worse": True})) == (3, 0)
    assert caught(await api.post("/rollouts", {"parameters": {}} | NOW)) == (0, 3)


async def test_with_no_labels_it_is_approved_as_unscored(rapp):
    rollout = await rapp.api.post("/rollouts", DEAF | NOW)
    assert (rollout["state"], rollout["score"]["scorecard"]) == ("pushing", None)
    assert rollout["score"]["message"].startswith("Unscored")


async def test_labels_that_come_after_the_proposal_or_during_its_shadow_count(tmp_path):
    async with Network(tmp_path) as network:
        api = network.api
        assert not (await api.post("/rollouts", DEAF))["score_outdated"]
        await upload(api)
        assert (await api.get("/rollouts/1"))["score_outdated"]
        await api.post("/rollouts/1/approve", status=409)
        assert not (await api.get("/rollouts/1"))["score_outdated"]

        await network.confirmed("/rollouts/1/approve", {"shadow_first": True})
        await upload(api, seed=2)
        assert "0 of 6" in (await api.post("/rollouts/1/promote", status=409))["detail"]
        assert (await network.confirmed("/rollouts/1/promote", {"accept_worse": True}))["state"] == "done"
        await api.post("/rollouts/1/score", status=409)


async def test_each_cell_is_scored_against_its_own_policy_and_others_stand_in_for_one_with_no_jamming(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        api = rapp.api
        await upload(api, "quiet", jams=[])
        assert "No jamming is labelled" in (await api.post("/rollouts", DEAF))["score"]["message"]
        await upload(api, "a", seed=2)
        await upload(api, "b", JAMS[:2], seed=3)
        assert caught(await api.post("/rollouts", DEAF | {"cells": ["b"]})) == (2, 0)
        borrowed = await api.post("/rollouts", DEAF | {"cells": ["quiet"]})
        assert caught(borrowed) == (5, 0) and "every cell's labels count" in borrowed["score"]["message"]

        await api.post("/rollouts", {"parameters": {"gap_s": 1}, "cells": ["a"]} | NOW)
        assert caught(await api.post("/rollouts", DEAF)) == (2, 0)


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:-9])])
async def test_a_file_that_cannot_be_read_is_named_and_the_rest_still_count(tmp_path, damage):
    async with running_rapp(tmp_path) as rapp:
        await upload(rapp.api)
        (file,) = (tmp_path / "uploads").iterdir()
        await upload(rapp.api, "b", seed=2)
        damage(file)
        rollout = await rapp.api.post("/rollouts", DEAF)
        assert caught(rollout) == (3, 0) and "Not read in full: upload (log 1)" in rollout["score"]["message"]


async def test_a_rollback_does_not_wait_for_scoring_and_is_not_undone_by_it(tmp_path, monkeypatch):
    async with running_rapp(tmp_path) as rapp:
        api, scoring, go_on = rapp.api, threading.Event(), threading.Event()
        await api.post("/rollouts", DEAF | NOW)

        def slow_disk(*_):
            scoring.set()
            go_on.wait()
            return iter(())

        monkeypatch.setattr(LabelledLogs, "each", slow_disk)
        try:
            first = asyncio.create_task(api.post("/rollouts", DEAF | NOW, status=409))
            await asyncio.to_thread(scoring.wait)
            # More than the server has threads.
            others = asyncio.gather(*(api.post("/rollouts", DEAF) for _ in range(50)))
            await asyncio.sleep(0.5)
            assert (await api.post("/rollback"))["state"] == "rolling_back"
        finally:
            go_on.set()
        assert "changed while" in (await first)["detail"]
        await others
        assert await api.get("/policies") == []


async def test_automatic_approval_holds_back_what_is_clearly_worse_on_all_the_labels(tmp_path):
    async with running_rapp(tmp_path, auto_approve=True) as rapp:
        rapp.parts.runner.stop()
        await upload(rapp.api)
        job = await rapp.api.post("/jobs/search", {})
        found = JobUpdate(outcome=JobOutcome(message="", result={}, proposal=Proposal(content=DEAF)))
        await asyncio.to_thread(rapp.parts.runner._finish, job["id"], found)
        rollout = await rapp.api.get("/rollouts/1")
        assert (rollout["state"], caught(rollout)) == ("proposed", (3, 0))


async def test_a_search_names_the_stored_label_that_blocks_it(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        await upload(rapp.api)
        slip = await rapp.api.post("/labels", {"start_s": T0 + 75, "end_s": T0 + 105, "label": "jammed", "log_id": 1})
        await rapp.api.post("/jobs/search", {"grid": {"gap_s": [0, 1]}})
        job = await rapp.api.reaches("/jobs/1", "done", "failed")
        assert job["message"].endswith(f"It is label {slip['id']}.") and job["result"]["blocking_label"]["log_id"] == 1


async def test_after_a_rollback_each_rollout_names_what_the_cells_run_and_it_can_come_back(tmp_path):
    async with Network(tmp_path) as network:
        api, run = network.api, commands_for(network.rapp)

        async def revisions_run():
            return {cell["policy_revision"] for cell in await api.get("/cells")}

        for z_threshold in (4, 5):
            await network.confirmed("/rollouts", {"parameters": {"z_threshold": z_threshold}} | NOW)
        await api.post("/rollouts/2/propose-again", status=409)
        assert "now run revision 3 (rollout 1): z_threshold 4.0" in await run("rollback")
        undone, restored = await api.get("/rollouts", current=True)
        assert (undone["revision"], {restored["revision"]}) == (None, await revisions_run())
        assert restored["confirmed_s"] == undone["confirmed_s"]
        assert "z_threshold 4.0" in (in_force := await run("policies")) and "5.0" not in in_force

        assert "now run the cold start" in await run("rollback") and await revisions_run() == {0}
        assert [rollout["id"] for rollout in await api.get("/rollouts", current=True)] == [1]
        assert "propose it again" in (await api.post("/rollouts/2/approve", status=409))["detail"]
        assert "z_threshold 3.0 -> 5.0" in await run("propose-again 2 --approve")
        assert [rollout["state"] for rollout in await api.get("/rollouts")] == ["done", "rolled_back", "rolled_back"]


async def test_the_commands_show_the_score_and_name_their_own_option(tmp_path):
    (deaf := tmp_path / "deaf.json").write_text('{"parameters": {"persistence_s": 60}}')
    async with running_rapp(tmp_path / "rapp") as rapp:
        run = commands_for(rapp)
        assert "Unscored" in await run("propose", deaf)
        await upload(rapp.api)
        assert "jamwatch rapp score 1" in await run("rollouts 1")
        assert "Worse: bursts in an incident from 3 to 0" in await run("score 1")
        with pytest.raises(InputError, match="add --accept-worse"):
            await run("approve 1")
        assert "pushing" in await run("approve 1 --accept-worse --wait 0")


async def test_a_model_that_is_not_installed_is_neither_offered_nor_queued(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: module != "torch")
    assert installed_kinds() == FAMILIES["ml"]
    async with running_rapp(tmp_path) as rapp:
        assert 'extra "dl"' in (await rapp.api.post("/jobs/compare", {"models": ["tcn"]}, status=422))["detail"]
        monkeypatch.setattr(extras, "find_spec", lambda module: None)
        assert 'extra "ml"' in (await rapp.api.post("/jobs/compare", {}, status=422))["detail"]
        assert installed_kinds() == () and await rapp.api.get("/jobs") == []
