"""What status, the metrics and the answers to labels say of the recordings."""

import time
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

import pytest

from rapp_optimizer.data import coverage
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.store.tables.fleet import CellSpanRow
from tests.support.rapp import T0, incident, running_rapp
from tests.support.recordings import DAY_S, Store


@asynccontextmanager
async def rapp_and_store(folder, **settings):
    """Housekeeping runs only when the test says so."""
    async with AsyncExitStack() as stack:
        with patch.object(Housekeeping, "run", lambda _: None):
            rapp = await stack.enter_async_context(running_rapp(folder, **settings))
        store = Store(rapp.parts.settings)
        stack.callback(store.database.close)
        yield rapp, store


def label(start, end, cell=None):
    return {"start_s": T0 + start, "end_s": T0 + end, "label": "clean", "cell": cell}


async def test_status_counts_the_days_of_each_kind_and_tells_when_evidence_goes_early(tmp_path, database_url):
    async with rapp_and_store(tmp_path, database_url=database_url) as (rapp, store):
        for days in (3, 2, 1):
            start = (3 - days) * 2000
            trouble = {"suspect": [("a", start + 500, start + 510)], "jammed": [("b", start + 500, start + 510)]}
            store.write(start, start + 1000, age_s=days * DAY_S, **trouble)

        async def days_after_squeezing_until(is_enough):
            while not is_enough(status := await rapp.api.get("/status")):
                housekeeping = store.limited_to(status["recording_bytes"] - 1)
                housekeeping.max_age_s = 14 * DAY_S
                housekeeping.expire(time.time())
            return status, [round(days) for days in list(status["kept"]["days"].values())[:4]]

        status, days = await days_after_squeezing_until(lambda status: status["kept"]["days"]["all_reports"])
        assert days == [3, 3, 3, 3] and status["problems"] == status["warnings"] == []
        status, days = await days_after_squeezing_until(lambda status: status["kept"]["days"]["evidence"] < 2.5)
        assert days == [1, 2, 3, 3] and "full lead-in for only 2 of 14 days" in status["warnings"][0]
        status, days = await days_after_squeezing_until(lambda status: status["problems"])
        assert "suspect spells are kept for only 3 of 14 days" in status["problems"][0]
        assert 'jamwatch_rapp_kept_days{kind="evidence"} 1.0' in (await rapp.api.http.get(f"{rapp.url}/metrics")).text


async def test_a_longer_retention_time_is_no_problem_while_the_recordings_grow_into_it(tmp_path):
    async with rapp_and_store(tmp_path, retention_days=14) as (rapp, store):
        store.write(0, 10, age_s=3 * DAY_S)
        store.write(100, 110, age_s=2 * DAY_S)
        store.housekeeping.run()  # It keeps one day.
        status = await rapp.api.get("/status")
        assert status["problems"] == status["warnings"] == [] and round(status["kept"]["days"]["incidents"]) == 2


async def test_coverage_names_what_a_lost_file_takes_away_and_counts_it_once_restored(tmp_path, monkeypatch):
    monkeypatch.setattr(coverage, "_LOOK_FOR_CHANGES_S", 0.5)
    async with rapp_and_store(tmp_path) as (rapp, store):
        content = (path := store.folder.root / store.write(0, 1000).file).read_bytes()
        path.unlink()
        store.label(500, 510, cell="a")
        assert (await rapp.api.until("/coverage", lambda found: found["unreadable"]))["jammed_reports"] == 0
        path.write_bytes(content)
        store.housekeeping.run()
        await rapp.api.until("/coverage", lambda found: found["jammed_reports"] == 10 and not found["unreadable"])


async def test_a_lost_file_shows_in_status_and_the_metrics(tmp_path):
    async with rapp_and_store(tmp_path) as (rapp, store):
        lost = store.write(0, 10)
        store.folder.remove(lost.file)
        store.housekeeping.run()
        (problem,) = (await rapp.api.get("/status"))["problems"]
        assert "missing or damaged" in problem and lost.file in problem
        assert "jamwatch_rapp_damaged_files 1.0" in (await rapp.api.http.get(f"{rapp.url}/metrics")).text


async def test_a_verdict_or_a_label_says_when_its_reports_are_gone(tmp_path):
    async with rapp_and_store(tmp_path) as (rapp, store):
        store.write(0, 2000, age_s=2 * DAY_S)
        store.label(1500, 1600, cell="b")
        rapp.parts.incidents.note("x", [incident("gone", "a", 500, 520), incident("kept", "b", 1500, 1520)])
        store.housekeeping.run()
        gone, kept = [
            await rapp.api.put(f"/incidents/{id}/verdict", {"verdict": "confirmed"}) for id in ("gone", "kept")
        ]
        assert "gone (removed for age or space)" in gone["missing_reports"] and kept["missing_reports"] is None
        assert "are missing" in (await rapp.api.post("/labels", label(900, 1300, "b")))["missing_reports"]
        assert "may be missing" in (await rapp.api.post("/labels", label(1300, 1400)))["missing_reports"]


async def test_labelled_time_is_bounded_with_a_warning_first_and_verdicts_stay_possible(tmp_path, database_url):
    async with rapp_and_store(tmp_path, database_url=database_url) as (rapp, store):
        size_bytes = store.write(0, 10_000).size_bytes
        store.add(*(CellSpanRow(cell=cell, state="clear", start_s=T0, end_s=T0, ongoing=True) for cell in "ab"))
        rapp.parts.labelled_space.max_bytes = size_bytes / 2
        await rapp.api.post("/labels", label(300, 1940, "a"))
        status = await rapp.api.get("/status")
        assert status["kept"]["labelled_bytes"] == pytest.approx(size_bytes / 10, rel=0.01) and not status["warnings"]
        long = await rapp.api.post("/labels", label(3300, 5940))
        assert "will be refused at the limit" in (await rapp.api.get("/status"))["warnings"][0]

        refused = await rapp.api.http.post("/labels", json=label(7000, 9000))
        assert refused.status_code == 422 and "withdraw or shorten" in refused.json()["detail"]
        rapp.parts.labelled_space.max_bytes = 1
        await rapp.api.post("/labels", label(4000, 5000, "a"))  # It keeps nothing more.
        await rapp.api.put(f"/labels/{long['id']}", label(3300, 5000))
        rapp.parts.incidents.note("x", [incident("i", "a", 9500, 9520)])
        await rapp.api.put("/incidents/i/verdict", {"verdict": "confirmed"})
        assert "are refused" in (await rapp.api.get("/status"))["problems"][0]

        rapp.parts.labelled_space.max_bytes = size_bytes / 2
        await rapp.api.call("DELETE", f"/labels/{long['id']}")
        await rapp.api.post("/labels", label(7000, 9000))
