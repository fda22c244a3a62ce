"""A verdict's bounds, and what happens where it meets a label or a colleague's verdict."""

import time

import numpy as np
import pyarrow as pa
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.log import UNKNOWN
from rapp_optimizer.recording.segments import write_segment
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.rapp import T0, commands_for, incident, record, running_rapp, seconds_labelled

VERDICT = "/incidents/first/verdict"
CONFIRMED = {"verdict": "confirmed", "author": "ana", "end_s": T0 + 121}
CLEAN = {"start_s": T0, "end_s": T0 + 200, "label": "clean"}


@pytest.fixture
def api(rapp):
    record(rapp, 0, 200)
    rapp.parts.incidents.note("xapp", [incident("first", "a", 100, 125), incident("second", "a", 150, 160)])
    return rapp.api


async def test_bounds_that_are_far_from_the_incident_are_refused_by_either_route(api):
    label = (await api.put(VERDICT, CONFIRMED))["label"]
    for start, end, words in [(100, 121 + 12 * 3600, "30 minutes"), (-3500, 121, "30 minutes"), (10, 31, "overlap")]:
        bounds = {"start_s": T0 + start, "end_s": T0 + end}
        as_label = bounds | {"label": "jammed", "cell": "a"}
        for path, body in ((VERDICT, CONFIRMED | bounds), (f"/labels/{label['id']}", as_label)):
            detail = (await api.put(path, body, status=422, anyway=True))["detail"]
            assert words in detail and "from 2025-06-15 15:08:20 to 15:08:45 UTC" in detail
    await api.put(f"/labels/{label['id']}", CLEAN, status=422)
    assert await api.get("/labels") == [label]


async def test_a_label_against_a_verdict_is_doubted_and_never_wins(rapp, api):
    label = (await api.put(VERDICT, CONFIRMED))["label"]
    assert "ana confirmed incident first" in (await api.post("/labels", CLEAN, status=409))["detail"]
    clean = await api.post("/labels", CLEAN, anyway=True)
    assert seconds_labelled(rapp, 1) == [*range(100, 121)]
    assert [each["label"]["id"] for each in (await api.get("/incidents/first"))["conflicts"]] == [clean["id"]]

    await api.call("DELETE", f"/labels/{label['id']}")
    assert seconds_labelled(rapp, UNKNOWN) == [*range(100, 121)]
    await api.post(f"/labels/{label['id']}/restore", {})
    assert (await api.get("/incidents/first"))["verdict"] == "confirmed" and len(await api.get("/labels")) == 2


async def test_a_verdict_names_the_labels_that_it_outranks_and_cannot_contradict_another(rapp, api):
    await api.post("/labels", CLEAN | {"author": "cy"})
    assert "it outranks: label 1 by cy says clean" in await commands_for(rapp)("verdict first confirmed")
    refusal = await api.put("/incidents/second/verdict", {"verdict": "rejected", "start_s": T0 + 110}, status=409)
    assert "confirmed incident first" in refusal["detail"]


async def test_a_colleagues_verdict_is_not_replaced_unseen_and_its_note_stays(api):
    await api.put(VERDICT, CONFIRMED | {"note": "the van", "seen_version": 0})
    rejected = {"verdict": "rejected", "author": "ben"}
    assert "ana has confirmed" in (await api.put(VERDICT, rejected | {"seen_version": 0}, status=409))["detail"]
    judged = await api.put(VERDICT, rejected | {"seen_version": 1})
    assert (judged["label"]["note"], judged["replaced"]["author"]) == ("the van", "ana")
    assert (await api.put(VERDICT, rejected | {"note": ""}))["label"]["note"] == ""


async def test_the_command_replaces_a_colleagues_verdict_only_when_told_to(rapp, api):
    run = commands_for(rapp)
    await api.put(VERDICT, CONFIRMED | {"note": "the van"})
    with pytest.raises(InputError, match=r"'ana' says jammed .* 'the van'; to replace it, use --replace"):
        await run("--author ben verdict first rejected")
    assert (await api.get("/incidents/first"))["verdict"] == "confirmed"
    assert "replaces the verdict of ana" in await run("--author ben verdict first rejected --replace")
    assert "labelled jammed" in await run("--author ben verdict first confirmed")


async def test_a_verdict_on_an_open_incident_keeps_its_own_end_or_else_follows_the_incident(tmp_path):
    async with Network(tmp_path) as network:
        api, (onset, end) = network.api, JAM_S
        await network.play(end - 5)
        bounded, following = (each["id"] for each in await api.until("/incidents", lambda found: len(found) == 2))
        await api.put(f"/incidents/{bounded}/verdict", {"verdict": "confirmed", "end_s": T0 + onset + 8})
        assert (await api.put(f"/incidents/{following}/verdict", {"verdict": "confirmed"}))["verdict_is_open_ended"]

        await network.play(LAP_S - end + 5)
        await api.until("/incidents", lambda found: all(each["closed_s"] for each in found))
        await api.until(f"/incidents/{following}", lambda found: not found["verdict_is_open_ended"])
        await api.put(f"/incidents/{bounded}/verdict", {"verdict": "confirmed", "note": "again"})
        report = await api.get("/period-report", start_s=T0, end_s=T0 + LAP_S)
        for name, length_s, reports in ((bounded, 8, 8), (following, end - onset - 1, end - onset)):
            judged = await api.get(f"/incidents/{name}")
            assert judged["label"]["end_s"] - T0 == pytest.approx(onset + length_s, abs=0.01)
            assert report["cells"][judged["cell"]]["jammed_s"] == pytest.approx(length_s, abs=0.01)
            assert len(seconds_labelled(network.rapp, 1, judged["cell"])) == reports


async def test_a_verdict_finds_the_last_flag_of_an_incident_with_more_reports_than_the_limit(tmp_path):
    async with running_rapp(tmp_path, max_rows=1000) as rapp:
        table = pa.table({"time": T0 + np.arange(3000.0), "cell": ["a"] * 3000, "ue": [7] * 3000})
        table = table.append_column("jammed", [(np.arange(3000) <= 2800).astype(np.uint8)])
        with rapp.parts.database.writing() as session:
            session.add(write_segment(rapp.parts.folder, "xapp", table, time.time()))
        rapp.parts.incidents.note("xapp", [incident("long", "a", 10, None)])
        given = await rapp.api.put("/incidents/long/verdict", {"verdict": "confirmed"})
    assert given["label"]["end_s"] == pytest.approx(T0 + 2800, abs=0.01)
