"""From labelled logs to a model that decides, and back, through the rApp and the mediator."""

import json

import httpx
import numpy as np
import pytest

from jamwatch.api.model_files import fetch_token
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from tests.support.models import sha256
from tests.support.network import LAP_S, Network
from tests.support.rapp import ADMIN_TOKEN, T0, commands_for, log_csv, running_rapp

JAMS = [(start, start + 20) for start in range(40, 400, 80)]


@pytest.fixture(autouse=True)
def trainer(library):
    library("lightgbm")


async def upload_logs(api, count):
    for day in range(count):
        content = log_csv(420, JAMS, labelled=True, seed=day + 1, start_s=T0 - 86_400 * (day + 1))
        await api.post("/logs", content=content, name=f"<b>day{day}.csv")


async def models_are(network, key, state):
    def agree(cells):
        return all(cell[key] and state in (cell[key]["state"], cell[key]["reason"]) for cell in cells)

    return await network.api.until("/cells", agree)


async def test_approval_fallback_and_rollback_drop_no_report(tmp_path):
    async with Network(tmp_path, cells=4, auto_approve=True) as network:
        api, run = network.api, commands_for(network.rapp)
        await network.play(LAP_S)
        await upload_logs(api, 3)
        assert "meets every condition" in await run("compare --model LightGBM")
        [comparison] = await api.get("/comparisons")
        model, rollout = comparison["model_sha256"], f"/rollouts/{comparison['rollout_id']}"
        assert (await api.get(rollout))["state"] == "proposed" and sha256(await api.get(f"/models/{model}")) == model

        file = tmp_path / "rapp" / "models" / f"{model}.onnx"
        content = file.read_bytes()
        file.write_bytes(content[:-1])
        assert "damaged" in (await api.post("/comparisons/1/approve", status=409))["detail"]
        file.write_bytes(content)

        assert "shadow" in await run("approve-model 1")
        assert "no report in shadow" in (await api.post(f"{rollout}/promote", status=409))["detail"]
        assert "already approved" in (await api.post("/comparisons/1/approve", status=409))["detail"]
        async with network.flowing():
            await api.until("/cells", lambda cells: all(cell["shadow_model"]["reports"] > 20 for cell in cells))
            assert "done" in await run(f"promote {comparison['rollout_id']}")
        await models_are(network, "model", "running")
        assert (await network.play(LAP_S))["jammed"].to_numpy().sum() == 4 * 20
        await api.until("/cells", lambda cells: all(cell["model"]["reports"] >= LAP_S for cell in cells))
        assert not any(cell["model"]["left_to_sem"] for cell in await api.get("/cells"))
        assert {row["mode"] for row in json.loads(await run("--json models"))} == {"deciding"}

        network.log.values[:, CHANNEL_INDEX["rsrp_mean"]] = -60
        await network.play(LAP_S)
        await models_are(network, "model", "unlike_training")
        lap = await network.play(LAP_S)
        assert lap["jammed"] == lap["sem_jammed"] and lap["jammed"].to_numpy().any()
        assert "unlike_training" in await run(f"rollouts {comparison['rollout_id']}")
        assert "rsrp_mean is outside" in await run("models")

        async with network.flowing():
            assert "rolled_back" in await run("rollback")
        assert not any(cell["model"] or cell["shadow_model"] for cell in await api.get("/cells"))
        await network.play(LAP_S)

        seconds = round(network.simulator.player.played_s)
        recorded = network.rapp.parts.library.archive.table(T0, T0 + seconds)
        assert np.array_equal(recorded["time"], T0 + np.repeat(np.arange(seconds), 4))
        assert not network.xapps[0].intake.dropped.total()

        again = await network.confirmed("/comparisons/1/approve")
        assert again["id"] != comparison["rollout_id"] and again["stage"] == "shadow"


async def test_a_model_that_does_not_cover_the_cells_present_is_refused_by_name(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        api, run = network.api, commands_for(network.rapp)
        network.log.values[:, CHANNEL_INDEX["rsrp_mean"]] = -100
        await network.play(LAP_S)
        await upload_logs(api, 3)
        await api.post("/jobs/compare", {"models": ["lightgbm"]})
        job = await api.reaches("/jobs/1", "done", "failed")

        assert (job["state"], job["rollout_id"]) == ("done", None) and not (tmp_path / "rapp" / "models").exists()
        with pytest.raises(InputError, match=rf"fails coverage: .*{network.cells[0]}.*rsrp_mean") as refusal:
            await run("hand-over 1")
        assert "recall_floor" not in str(refusal.value) and await api.get("/rollouts") == []
        assert "coverage" in await run("comparisons")

        assert "LightGBM" in await run("comparisons 1 --html", tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text()
        assert "day0.csv" in page and "<b>day" not in page
        assert json.loads(await run("--json comparisons 1")) == job["result"]


async def test_a_comparison_with_no_labels_fails_and_has_nothing_to_approve(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        assert "label" in await commands_for(rapp)("compare", exit_code=1)
        assert "failed" in (await rapp.api.post("/comparisons/1/approve", status=409))["detail"]
        await rapp.api.get("/comparisons/2/report", status=404)
        assert await rapp.api.get("/comparisons") == []


async def test_an_xapps_fetch_token_opens_its_one_file_and_nothing_else(tmp_path):
    async with running_rapp(tmp_path) as rapp, httpx.AsyncClient(base_url=rapp.url, trust_env=False) as client:
        first, second = (rapp.parts.model_files.add(content) for content in (b"first", b"second"))

        async def status(path, token):
            return (await client.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})).status_code

        token = fetch_token(ADMIN_TOKEN, first)
        assert [await status(path, token) for path in (f"models/{first}", f"models/{second}", "cells")] == [
            200,
            401,
            401,
        ]
        assert await status(f"models/{first}", fetch_token("another xApp's admin token", first)) == 401
        assert [await status(f"models/{name}", rapp.tokens.read) for name in (second, "0" * 64, "x")] == [200, 404, 404]
