"""Importing a schedule: the preview, all or nothing, repeats and undoing."""

import asyncio
import json

import pytest

from jamwatch.errors import InputError
from jamwatch.logs.reader import read_log
from jamwatch_cli.log_runs import LogSource
from tests.support.rapp import T0, commands_for, incident, log_csv, record, running_rapp, uplink_snr
from tests.support.schedules import JAM_S, workbook

PREVIEW, IMPORT = "/labels/import/preview", "/labels/import"


def schedule(*rows, titles="start,end"):
    lines = (",".join(map(str, (T0 + start, T0 + end, *more))) for start, end, *more in rows)
    return "\n".join([titles, *lines]).encode()


def spans(labels):
    return [(each["start_s"] - T0, each["end_s"] - T0, each["label"]) for each in labels]


@pytest.fixture
async def api(tmp_path):
    """Log 1 and the recordings each have 200 s of the cell a. The log is jammed twice."""
    async with running_rapp(tmp_path / "rapp") as rapp:
        await rapp.api.post("/logs", content=log_csv(200, [(40, 60), (120, 135)]))
        record(rapp, 0, 200)
        rapp.api.rapp = rapp
        yield rapp.api


async def test_a_preview_shows_all_and_stores_nothing(api):
    await api.post("/labels", {"start_s": T0 + 50, "end_s": T0 + 55, "label": "clean", "log_id": 1})
    text = b"Date,Start,End,Cell,Power\n2025-06-15,17:07:24,17:07:44,A,10\n2025-06-15,17:08:44,17:08:59,a,20"
    preview = await api.post(PREVIEW, content=text, log_id=1, zone="Europe/Berlin", clean_between=True)
    assert spans(preview["labels"]) == [(64, 124, "clean"), (44, 64, "jammed"), (124, 139, "jammed")]
    shown = [(each["row"], each["cell"], each["reports"], len(each["conflicts"])) for each in preview["labels"]]
    assert shown == [(None, "a", 60, 0), (2, "a", 20, 1), (3, "a", 15, 0)]
    assert (preview["ignored_columns"], preview["zones"], preview["lacks_zone"]) == (["Power"], ["Europe/Berlin"], True)
    assert (preview["better_fit"]["shift_s"], preview["refusal"]) == (-4, None)
    assert len(await api.get("/labels", log_id=1)) == 1

    moved = await api.post(IMPORT, content=text, log_id=1, zone="Europe/Berlin", shift_s=-4)
    assert spans(moved) == [(40, 60, "jammed"), (120, 135, "jammed")]


@pytest.mark.parametrize("source", [{"log_id": 1}, {}], ids=["upload", "recordings"])
async def test_one_stray_row_refuses_all_unless_it_is_meant(api, source):
    text = schedule((40, 60), (86_520, 86_535))
    detail = (await api.post(IMPORT, content=text, clean_between=True, status=422, **source))["detail"]
    assert "row 3: 2025-06-16 15:08:40 to 15:08:55 UTC touches no report" in detail
    assert "2025-06-15 15:06:40 to 15:09:59 UTC" in detail and "`skip_outside`" in detail and "--" not in detail
    assert (await api.post(PREVIEW, content=text, **source))["refusal"] == detail
    assert await api.get("/labels", **source) == await api.get("/label-imports", **source) == []

    assert spans(await api.post(IMPORT, content=text, skip_outside=True, **source)) == [(40, 60, "jammed")]
    await api.post(IMPORT, content=schedule((900, 910)), skip_outside=True, status=422, **source)


@pytest.mark.parametrize("route", [PREVIEW, IMPORT])
async def test_the_limits(api, route):
    await api.post(route, content=schedule(*[(40, 60, "x" * 3000)] * 1000, titles="start,end,note"), log_id=1)
    await api.post(route, content=bytes(5 << 20), status=413)
    assert "10,000 rows" in (await api.post(route, content=schedule(*[(40, 60)] * 10_100), status=422))["detail"]


async def test_a_refusal_says_where_the_schedule_would_fit(api):
    answer = await api.post(IMPORT, content=schedule((3640, 3660), (3720, 3735)), log_id=1, status=422)
    assert "far better 1 h earlier" in answer["detail"]


async def test_the_recordings_are_searched_for_a_better_fit_too(api):
    record(api.rapp, 1000, 200, snr_db=uplink_snr(200, [(40, 60)])[0])
    for late_s in (3600, -5):
        text = schedule((1040 + late_s, 1060 + late_s, "a"), titles="start,end,cell")
        assert (await api.post(PREVIEW, content=text))["better_fit"]["shift_s"] == -late_s


async def test_a_cell_may_go_by_the_name_that_people_gave_it(api):
    await api.put("/cell-details", {"cells": [{"cell": "a", "name": "Harbour"}]})
    rows = (40, 60, "harbour"), (120, 135, "All")
    labels = await api.post(IMPORT, content=schedule(*rows, titles="start,end,cell name"), log_id=1)
    assert [label["cell"] for label in labels] == ["a", None]
    answer = await api.post(IMPORT, content=schedule((40, 60, "b"), titles="start,end,cell"), log_id=1, status=422)
    assert "row 2: the reports have no cell 'b'; they have 'a'" in answer["detail"]


async def test_a_repeat_adds_nothing_even_at_the_same_time(api):
    text = schedule((40, 60), (40, 60), (120, 135))
    twice = [api.post(IMPORT, content=text, log_id=1, clean_between=True) for _ in range(2)]
    assert sorted(map(len, await asyncio.gather(*twice))) == [0, 3]
    longer = await api.post(IMPORT, content=schedule((40, 60), (120, 135), (150, 160)), log_id=1, clean_between=True)
    assert spans(longer) == [(135, 150, "clean"), (150, 160, "jammed")]
    assert len(await api.get("/label-imports", log_id=1)) == 2


async def test_new_clean_time_never_hides_a_jam_that_stands_already(api):
    text = schedule((40, 60, "1"), (120, 135, "1"), titles="start,end,ue")
    for clean_between in (False, True, True):
        await api.post(IMPORT, content=text, log_id=1, clean_between=clean_between)
    coverage = await api.get("/coverage", recordings=False)
    assert (coverage["jammed_reports"], coverage["clean_reports"]) == (35, 60)
    assert len(await api.get("/label-imports", log_id=1)) == 2


async def test_contradicting_a_verdict_takes_a_second_word(api):
    api.rapp.parts.incidents.note("xapp", [incident("seen", "a", 80, 90)])
    await api.put("/incidents/seen/verdict", {"verdict": "confirmed", "end_s": T0 + 90})
    text = schedule((40, 60), (120, 135))
    detail = (await api.post(IMPORT, content=text, clean_between=True, status=409))["detail"]
    assert "between the rows" in detail and "incident seen" in detail and "`anyway`" in detail
    assert len(await api.get("/labels")) == 1
    assert len(await api.post(IMPORT, content=text, clean_between=True, anyway=True)) == 3


async def test_an_import_is_undone_as_one(rapp):
    api, own = rapp.api, {"start_s": T0 + 45, "end_s": T0 + 50, "label": "clean", "log_id": 1}
    await api.post("/logs", content=log_csv(200))
    before = await api.post("/labels", own)
    text = schedule((40, 60), (120, 135))
    await api.post(IMPORT, content=text, log_id=1, clean_between=True, name="trial.csv", author="ana")
    after = await api.post("/labels", own | {"start_s": T0 + 170, "end_s": T0 + 180})
    (listed,) = await api.get("/label-imports", log_id=1)
    assert (listed["name"], listed["author"], listed["standing_labels"]) == ("trial.csv", "ana", 3)

    await api.call("DELETE", f"/labels/{listed['first_label_id'] + 1}")
    await api.call("DELETE", f"/label-imports/{listed['id']}")
    assert [label["id"] for label in await api.get("/labels", log_id=1)] == [before["id"], after["id"]]
    await api.call("DELETE", f"/label-imports/{listed['id']}", status=409)
    await api.call("DELETE", "/label-imports/9", status=404)
    assert len(await api.post(IMPORT, content=text, log_id=1)) == 2


async def test_the_commands_preview_import_and_undo_and_name_their_own_flags(api, tmp_path):
    run = commands_for(api.rapp)
    (file := tmp_path / "jams.csv").write_text("Start,End,Power\n2025-06-15 17:07:20,2025-06-15 17:07:40,3")
    with pytest.raises(InputError, match=r"row 2.*far better 2 h earlier"):
        await run("labels import --log 1", file)
    with pytest.raises(InputError, match="give --zone one"):
        await run("labels import --log 1 --zone Mars", file)
    shown = await run("labels import --log 1 --zone Europe/Berlin --preview", file)
    assert "2025-06-15 17:07:20+02:00" in shown and "columns left out: Power" in shown
    assert await api.get("/labels", log_id=1) == []

    assert "labels undo-import 1" in await run("labels import --log 1 --zone UTC+2", file)
    assert json.loads(await run("--json labels import --log 1 --zone UTC+2", file)) == []
    assert "jams.csv" in await run("labels imports --log 1")
    await run("labels undo-import 1")
    assert await api.get("/labels", log_id=1) == []


@pytest.mark.parametrize("form", [str.encode, workbook], ids=["csv", "xlsx"])
async def test_the_known_cases_by_the_api_and_by_labels(api, shared, tmp_path, form):
    path = shared / "data/interference/uplink-strong/01.csv"
    log, log_id = read_log(path), (await api.post("/logs", content=path.read_bytes()))["id"]
    for case in sorted((shared / "cases/schedules").glob("*.csv")):
        (file := tmp_path / case.stem).write_bytes(content := form(case.read_text()))
        offline = LogSource([path], label_file=file)
        if case.name.startswith("refuse") and "match" not in case.name:
            assert ": row " in (await api.post(IMPORT, content=content, log_id=log_id, status=422))["detail"]
            assert offline.each(lambda *_: None) == []
            continue
        labels = await api.post(IMPORT, content=content, log_id=log_id)
        jams = [(each["start_s"], each["end_s"]) for each in labels if each["label"] == "jammed"]
        assert jams[0] == JAM_S and len(jams) == 1 + ("match" in case.name), case.name
        (labelled,) = offline.by_name().values()
        newly = log.time_s[(labelled.label == 1) & (log.label != 1)]
        assert newly.min() == JAM_S[0] and all(any(a <= time_s < b for a, b in jams) for time_s in newly), case.name
        await api.call("DELETE", f"/label-imports/{(await api.get('/label-imports', log_id=log_id))[0]['id']}")
    assert await api.get("/labels", log_id=log_id) == []
