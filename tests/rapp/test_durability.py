"""Nothing that was acknowledged is lost: not to kill -9, a full disk, or a later release."""

import asyncio
import itertools
import math
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pandas as pd
import pyarrow.parquet as pq
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, select

from jamwatch.errors import InputError
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.store.tables.row import Row
from tests.support.network import Network
from tests.support.programs import eventually
from tests.support.rapp import ADMIN_TOKEN, T0, Api, log_csv, rapp_program, record, running_rapp

SAMPLE = Path(__file__).parents[1] / "samples" / "rapp-v1"
LABEL = {"start_s": T0, "end_s": T0 + 1, "label": "jammed"}


async def test_kill_9_in_the_middle_of_writes_loses_nothing_acknowledged(tmp_path, database_url):
    acknowledged = {"/labels": [], "/logs": [], "/rollouts": []}

    async def keep_posting(path, request_of):
        with suppress(httpx.TransportError):
            for number in itertools.count():
                acknowledged[path].append((await api.post(path, **request_of(number)))["id"])

    async with running_rapp(tmp_path / "rapp", database_url=database_url) as earlier:
        record(earlier, 0, 5)
    with rapp_program(tmp_path, database_url=database_url) as rapp:
        api = Api(rapp.url, ADMIN_TOKEN)
        await eventually(lambda: api.get("/status"), rapp.output)
        writers = asyncio.gather(
            keep_posting("/labels", lambda _: {"body": LABEL}),
            keep_posting("/logs", lambda number: {"content": log_csv(seed=number)}),
            keep_posting("/rollouts", lambda _: {"body": {"parameters": {}, "approve": True}}),
        )
        await eventually(lambda: min(map(len, acknowledged.values())) >= 5, rapp.output)
        rapp.kill()
        await writers

    async with running_rapp(tmp_path / "rapp", database_url=database_url) as restarted:
        for path, ids in acknowledged.items():
            assert set(ids) <= {item["id"] for item in await restarted.api.get(path)}
        assert all(len(restarted.parts.library.load(log["id"])) == 60 for log in await restarted.api.get("/logs"))
        (policy,) = await restarted.api.get("/policies")
        assert policy["rollout_id"] >= acknowledged["/rollouts"][-1]


async def test_a_recording_outlives_kill_9_and_shows_what_was_missed(tmp_path):
    async with Network(tmp_path / "network", cells=1) as network:
        addresses = network.rapp.settings.model_dump(include={"xapp_urls", "xapp_grpc"})
        xapp = addresses | {"xapp_token": ADMIN_TOKEN}
        with rapp_program(tmp_path, recording_flush_s=0.1, **xapp) as rapp:
            api = Api(rapp.url, ADMIN_TOKEN)

            async def record(seconds):
                await api.until("/status", lambda status: status["xapps"][0]["connected"])
                await network.play(seconds)
                await api.until("/status", lambda status: status["xapps"][0]["recorded_reports"] == seconds)

            await record(10)
            rapp.kill()
            await network.play(20)
            rapp.start()
            await record(5)

            (gap,) = (await api.get("/recordings"))["gaps"]
            assert (gap["start_s"] - T0, gap["end_s"] - T0, gap["lost_reports"]) == (9, 30, 20)
            assert len((await api.get("/reports")).splitlines()) == 1 + 15


async def test_a_full_disk_is_named_and_what_was_saved_stays(tmp_path):
    async with running_rapp(tmp_path) as earlier:
        record(earlier, 0, 5)
    async with running_rapp(tmp_path, reserve_mib=1 << 40) as rapp:
        assert "the disk is full" in (await rapp.api.post("/logs", content=log_csv(), status=507))["detail"]
        assert "the disk is full" in (await rapp.api.get("/status"))["problems"][0]
        saved = [(await rapp.api.post("/labels", LABEL))["id"]]

        # SQLite reports this limit exactly as it does a full disk.
        def forbid_growth(connection, *_):
            connection.execute("PRAGMA max_page_count = 1")

        event.listen(rapp.parts.database.engine, "checkout", forbid_growth)
        while (answer := await rapp.api.http.post("/labels", json=LABEL | {"note": "n" * 2000})).is_success:
            saved.append(answer.json()["id"])
        assert answer.status_code == 507 and "the disk is full" in answer.json()["detail"]
        assert [label["id"] for label in await rapp.api.get("/labels")] == saved


async def test_the_migrations_build_the_tables_that_the_code_expects(rapp):
    with rapp.parts.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []


@pytest.fixture
def first_format(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "rapp")
    with closing(sqlite3.connect(tmp_path / "rapp" / "rapp.sqlite")) as database:
        database.executescript((SAMPLE / "rapp.sql").read_text())
    return tmp_path / "rapp"


async def test_the_first_format_still_opens(first_format):
    async with running_rapp(first_format) as rapp:
        coverage = await rapp.api.get("/coverage")
        assert [(log["reports"], log["jammed_reports"]) for log in coverage["logs"]] == [(60, 10), (5, 5)]
        assert [label["author"] for label in await rapp.api.get("/labels/1/history")] == ["first", "second"]
        (policy,) = await rapp.api.get("/policies")
        assert policy["policy"]["parameters"]["z_threshold"] == 4
        assert (await rapp.api.post("/rollback"))["state"] == "rolling_back"


async def test_a_recording_of_the_first_format_is_read_whole_and_merges_with_the_second(first_format):
    [old] = (pq.read_table(path) for path in (SAMPLE / "recordings").iterdir())
    new = pq.read_table(SAMPLE.with_name("recording-v2.parquet"))
    shutil.copy(SAMPLE.with_name("recording-v2.parquet"), first_format / "recordings" / "new.parquet")
    async with running_rapp(first_format) as rapp:
        with rapp.parts.database.writing() as session:
            first = session.scalars(select(SegmentRow)).one()
            span = {"start_s": T0 + 40, "end_s": T0 + 49, "rows": len(new), "size_bytes": 1}
            session.add(SegmentRow(xapp=first.xapp, file="recordings/new.parquet", written_s=first.written_s, **span))
        archive = rapp.parts.library.archive
        for files in (2, 1):
            assert len(archive.segments(T0, T0 + 50)) == files
            for stored, start_s, end_s in ((old, T0, T0 + 40), (new, T0 + 40, T0 + 50)):
                assert archive.table(start_s, end_s).select(stored.column_names).to_pandas().equals(stored.to_pandas())
            timeline = await rapp.api.get("/timeline", cell="a", start_s=T0, end_s=T0 + 50)
            assert timeline["suspect"] == [[T0 + 45, T0 + 50]]
            assert archive.table(T0, T0 + 40)["suspect"].to_pylist() == [0] * len(old)
            Housekeeping(rapp.parts.database, rapp.parts.folder, math.inf, math.inf).merge_small_segments()


async def test_an_upload_of_the_first_format_is_known_again_unless_it_has_gained_a_channel(first_format):
    [stored] = (SAMPLE / "uploads").iterdir()
    async with running_rapp(first_format) as rapp:
        assert (await rapp.api.post("/logs", content=stored.read_bytes()))["id"] == 1
        for log_id, channel in enumerate(("phr", "ul_rsrp"), 2):
            more = pd.read_parquet(stored).assign(**{channel: 20.0}).to_parquet()
            assert (await rapp.api.post("/logs", content=more))["id"] == log_id


async def test_a_later_format_and_a_second_rapp_are_refused(tmp_path):
    async with running_rapp(tmp_path):
        with pytest.raises(InputError, match="another rApp"):
            async with running_rapp(tmp_path):
                pass
    with closing(sqlite3.connect(tmp_path / "rapp.sqlite", isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="later release"):
        async with running_rapp(tmp_path):
            pass
