"""Events in the rApp, on simulated plans."""

import asyncio
import random
import time
from dataclasses import replace

import pytest
from sqlalchemy import delete, select

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.truth import jammer_truths
from jamwatch.api.views import IncidentView
from jamwatch.events.collector import collect
from jamwatch.events.event import find_events
from jamwatch.location import LocalFrame
from rapp_optimizer.events import collector
from rapp_optimizer.events.tracker import EventTracker
from rapp_optimizer.store.tables.events import SpellRow
from rapp_optimizer.store.tables.recordings import SegmentRow
from tests.support.rapp import T0, commands_for, incident, running_rapp
from tests.support.town import Town, settled

DAY_S = 86_400


@pytest.fixture
async def on_sqlite(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        yield rapp


async def cells_of(rapp, events):
    return sorted(
        [sorted(each["cell"] for each in (await rapp.api.get(f"/events/{e['id']}"))["cells"]) for e in events]
    )


def found_offline(town):
    return sorted(sorted(each.cells) for each in find_events(collect(town.log, town.detection)[0], town.positions))


async def test_an_event_forms_by_itself_and_its_region_follows_coordinates_that_come_later(rapp):
    town = Town()
    town.tell(rapp)
    town.record(rapp)
    (event,) = await rapp.api.until(
        "/events", lambda found: len(found) == 1 and "uplink, pulsed" in found[0]["summary"]
    )
    await settled(rapp)
    path = f"/events/{event['id']}"
    unplaced = await rapp.api.get(path, drawings=True)
    assert unplaced["source"] is None and unplaced["drawings"]["plan"] is None
    assert unplaced["signature"]["period_s"] == pytest.approx(40, abs=1)
    truth = jammer_truths(town.scenario)[0]
    strongest = unplaced["cells"][0]
    assert strongest["impact"]["uplink_rise_db"] == pytest.approx(max(truth.rise_db.values()), abs=3)
    assert unplaced["where"]["Strongest first"].startswith(strongest["cell"])
    assert b"best_point" not in await rapp.api.get(f"{path}/geojson")

    await town.place(rapp)
    placed = await rapp.api.get(path)
    source = placed["source"]
    miss_m = abs(complex(*LocalFrame(source["latitude_deg"], source["longitude_deg"]).to_metres(*truth.track[0][1:])))
    assert miss_m < min(250, source["regions"][-1]["reach_m"])
    assert placed["quiet_cells"] and all(truth.rise_db[cell] < 8 for cell in placed["quiet_cells"])
    assert b"MultiPolygon" in await rapp.api.get(f"{path}/geojson")


@pytest.mark.parametrize("name", ["hunt-two", "hunt-ramp"])
async def test_piece_by_piece_it_finds_what_is_found_offline_and_every_id_of_an_incidents_event_lasts(on_sqlite, name):
    town, ids = Town(SCENARIOS[name]), set()
    await town.place(on_sqlite)
    for from_s in range(0, town.scenario.duration_s, 20):
        events = await town.play(on_sqlite, from_s, from_s + 20)
        ids |= {event["id"] for event in events if event["incident_count"]}
        assert sum(event["incident_count"] for event in events) == len(await on_sqlite.api.get("/incidents"))
    assert await cells_of(on_sqlite, events) == found_offline(town)
    assert {on_sqlite.parts.events.summary(each).id for each in ids} <= {event["id"] for event in events}


async def test_reports_that_come_late_are_measured_and_the_signature_outlives_them(on_sqlite):
    town = Town()
    town.tell(on_sqlite)
    (event,) = await settled(on_sqlite)
    path = f"/events/{event['id']}"
    assert {cell["strength"] for cell in (await on_sqlite.api.get(path))["cells"]} == {"not measured"}
    town.record(on_sqlite, 90)
    await settled(on_sqlite)
    await town.play(on_sqlite, 0, 90)
    measured = await on_sqlite.api.get(path)
    assert [sorted(cell["cell"] for cell in measured["cells"])] == found_offline(town)
    assert all("dB" in cell["strength"] for cell in measured["cells"])

    with on_sqlite.parts.database.writing() as session:
        session.execute(delete(SegmentRow))
    town.record(on_sqlite, 150)
    await settled(on_sqlite)
    assert (await on_sqlite.api.get(path))["cells"] == measured["cells"]


@pytest.mark.parametrize("seed", range(2))
async def test_incidents_in_any_order_give_the_same_events_and_merged_ids_lead_to_the_whole(on_sqlite, seed):
    """Each of two jammers hits two cells six times, 200 s apart, and the second begins a day after the first."""
    bursts = [(day * DAY_S + burst * 200, cell) for day in (0, 1) for burst in range(6) for cell in "ab"]
    random.Random(seed).shuffle(bursts)
    days_by_id = {}
    for onset_s, cell in bursts:
        on_sqlite.parts.incidents.note("xapp", [incident(f"{cell}-{onset_s}", cell, onset_s, onset_s + 30)])
        events = await settled(on_sqlite)
        days_by_id |= {event["id"]: (event["start_s"] - T0) // DAY_S for event in events}
    assert [(event["cell_count"], event["incident_count"]) for event in events] == [(2, 12), (2, 12)]
    assert len(days_by_id) > 2
    for event_id, day in days_by_id.items():
        assert on_sqlite.parts.events.summary(event_id).start_s == T0 + day * DAY_S


async def test_a_backlog_of_old_incidents_is_worked_off_and_a_new_one_does_not_wait_for_it(tmp_path, monkeypatch):
    monkeypatch.setattr(collector, "BACKLOG_AT_ONCE", 2)
    monkeypatch.setattr(collector, "MOST_INCIDENTS_AT_ONCE", 2)
    monkeypatch.setattr(EventTracker, "form", lambda _: None)
    async with running_rapp(tmp_path) as rapp:
        incidents = [incident(f"day-{day}", "a", day * DAY_S, day * DAY_S + 30) for day in range(21)]
        spells = collector.SpellCollector(rapp.parts.database, rapp.parts.library.archive)
        rapp.parts.incidents.note("xapp", incidents[:-1])
        assert [spells.collect(), spells.collect()] == [2, 0]
        rapp.parts.incidents.note("xapp", incidents[-1:])
        assert spells.collect() == 1
        assert len(await settled(rapp)) == 21


async def test_an_incident_that_is_lost_long_after_ends_its_event_when_it_was_last_seen(on_sqlite):
    on_sqlite.parts.incidents.note("xapp", [incident("old", "a", 0, None)])
    assert (await settled(on_sqlite))[0]["end_s"] is None
    on_sqlite.parts.incidents.note_lost(["old"], T0 + 100 * DAY_S)
    assert (await settled(on_sqlite))[0]["end_s"] < T0 + 60


async def test_a_jam_that_outlasts_its_reports_ends_when_the_detector_says(on_sqlite):
    town = Town()
    (event,) = await town.play(on_sqlite, 0, 72)
    opened = [IncidentView.of(each) for each in town.detection.incidents if each.opened_s < town.start_s + 72]
    ending = {"closed_s": town.start_s + DAY_S, "outcome": "cleared"}
    on_sqlite.parts.incidents.note("xapp", [each.model_copy(update=ending) for each in opened])
    assert event["end_s"] is None
    assert (await settled(on_sqlite))[0]["end_s"] == pytest.approx(town.start_s + DAY_S, abs=10)


async def test_a_suspect_spell_alone_is_no_event_and_is_forgotten_but_those_of_an_event_stay(on_sqlite):
    town, database = Town(SCENARIOS["hunt-two"]), on_sqlite.parts.database
    events = await town.play(on_sqlite)
    lone = Town(later_s=DAY_S)
    lone.detection.decisions["suspect"] = (lone.log.cell == 0) & (lone.log.time_s < lone.start_s + 20)
    lone.record(on_sqlite)
    assert await settled(on_sqlite) == events

    def suspect_spells():
        with database.reading() as session:
            return session.scalars(select(SpellRow.event_id).filter_by(incident_id=None)).all()

    before = suspect_spells()
    collector.SpellCollector(database, on_sqlite.parts.library.archive).forget_lone_spells(time.time() + 3 * DAY_S)
    assert None in before and any(before) and sorted(suspect_spells()) == sorted(filter(None, before))


async def test_earlier_events_show_their_verdicts_and_a_daily_pattern(on_sqlite):
    for day in range(4):
        events = await Town(replace(SCENARIOS["hunt"], duration_s=170), later_s=day * DAY_S).play(on_sqlite)
    on_sqlite.parts.incidents.note("xapp", [incident("unlike", "elsewhere", -DAY_S, 900 - DAY_S)])
    await settled(on_sqlite)
    await on_sqlite.api.put(f"/events/{events[-1]['id']}/verdict", {"verdict": "confirmed", "note": "a van"})
    latest = await on_sqlite.api.get(f"/events/{events[0]['id']}", zone="Asia/Kolkata")
    assert {each["id"] for each in latest["alike"]} == {each["id"] for each in events[1:]}
    assert [given["note"] for each in latest["alike"] for given in each["verdicts"]] == ["a van"]
    assert latest["pattern"]["from_minute"] == (latest["start_s"] // 60 + 330) % 1440
    assert (await on_sqlite.api.get(f"/events/{events[-1]['id']}"))["alike"] == []


async def test_one_verdict_goes_to_every_incident_but_spares_a_colleagues(rapp, tmp_path):
    told = [incident(f"in-{cell}", cell, 0, 30) for cell in "abc"]
    await asyncio.to_thread(rapp.parts.incidents.note, "xapp", told)
    (event,) = await settled(rapp)
    await rapp.api.put("/incidents/in-b/verdict", {"verdict": "rejected", "author": "ben"})
    run = commands_for(rapp)
    assert "in-b: ben has rejected it" in await run("--author ana event-verdict in-a confirmed --note van", exit_code=1)
    assert "mixed" in await run("events --cell c") and "none" in await run("events --cell d")
    await run(f"--author ana event-verdict {event['id']} confirmed --note van --replace")
    assert {(each["verdict"], each["label"]["note"]) for each in await rapp.api.get("/incidents")} == {
        ("confirmed", "van")
    }
    shown = await run("events in-c --pack", tmp_path / "pack.html", "--geojson", tmp_path / "region.geojson")
    assert "confirmed by ana (3 of 3): van" in shown and "No reports were kept" in shown
    assert "No reports of this event are kept" in (tmp_path / "pack.html").read_text()
    assert "FeatureCollection" in (tmp_path / "region.geojson").read_text()
    await rapp.api.get("/events/999", status=404)
