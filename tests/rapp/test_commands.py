"""`jamwatch rapp COMMAND` against a running rApp."""

import json

import pytest

from jamwatch.errors import InputError
from jamwatch.logs.reader import read_log
from tests.support.network import LAP_S, Network
from tests.support.rapp import T0, commands_for, log_csv, running_rapp


async def test_logs_and_labels(tmp_path):
    (tmp_path / "day.csv").write_bytes(log_csv())
    (tmp_path / "schedule.csv").write_text(f"start,end\n{T0 + 40},{T0 + 45}\n")
    async with running_rapp(tmp_path / "rapp") as rapp:
        run = commands_for(rapp)
        assert "day.csv" in await run("upload", tmp_path / "day.csv")
        await run(
            "--author ana labels add jammed 2025-06-15T17:06:50+02:00", T0 + 20, "--log", 1, "--note", "[b]\x1b[2J"
        )
        assert "zone" in await run("labels add clean 2025-06-15T15:06:40", T0 + 5, exit_code=2)
        await run("--author ben labels correct 1 --end", T0 + 15)
        await run("labels import --log 1", tmp_path / "schedule.csv")

        history = await run("labels history 1")
        assert all(text in history for text in ("ana", "ben", "[b] [2J", "2025-06-15T15:06:55Z"))
        await run("export --log 1 --out", tmp_path / "out.parquet")
        assert (read_log(tmp_path / "out.parquet").label == 1).sum() == 10
        assert "still needed" in await run("coverage")

        await run("labels withdraw 2")
        assert [label["id"] for label in json.loads(await run("--json labels list --log 1"))] == [1]
        assert "15:07:20Z" in await run("labels list --log 1 --withdrawn")
        await run("labels restore 2")
        assert "it disagrees: label 1 by ben says jammed" in await run("labels add clean --log 1", T0, T0 + 30)
        with pytest.raises(InputError, match=r"12\.0 hours.*use --anyway"):
            await run("labels add jammed --log 1", T0, T0 + 12 * 3600)
        await run("labels add jammed --log 1 --anyway", T0, T0 + 12 * 3600)
        assert "withdraw 4 --was-clean" in await run("labels withdraw 4")
        await run("delete-log 1")
        with pytest.raises(InputError, match="there is no log 1"):
            await run("delete-log 1")


async def test_a_day_of_incidents_searches_and_rollouts(tmp_path):
    (tmp_path / "deaf.json").write_text('{"parameters": {"persistence_s": 60}}')
    (tmp_path / "grid.json").write_text('{"persistence_s": [0, 60]}')
    async with Network(tmp_path, cells=1) as network:
        run = commands_for(network.rapp)
        await network.play(2 * LAP_S)
        await network.api.until("/incidents", lambda found: [item["outcome"] for item in found] == ["cleared"] * 2)
        for line in ("status", "recordings"):
            assert " 200 " in await run(line)
        for line in ("cells", "cell-history", f"accept-level {network.cells[0]}"):
            assert network.cells[0] in await run(line)

        await run("labels add clean", T0, T0 + 2 * LAP_S)
        for incident in json.loads(await run("--json incidents")):
            assert "confirmed" in await run("verdict", incident["id"], "confirmed")
        assert " done " in await run("propose --approve --accept-worse", tmp_path / "deaf.json")
        assert "jamwatch rapp rollouts 2" in await run("search --grid", tmp_path / "grid.json")
        assert "jamwatch rapp promote 2" in await run("approve 2 --shadow")
        assert "persistence_s 60.0 -> 0.0" in await run("promote 2")
        assert "rolled_back" in await run("rollback")
        assert len((await run("policies --history")).splitlines()) == 1 + 5

        await network.ric.a1.stop()
        assert "waiting: cannot reach" in await run("rollback --wait 3", exit_code=1)
