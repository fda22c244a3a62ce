import csv
import io
import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from jamwatch.api.views import IncidentView
from rapp_optimizer.reporting import period as period_module
from rapp_optimizer.reporting.stretches import outside
from rapp_optimizer.store.tables.fleet import CellSpanRow
from rapp_optimizer.store.tables.labels import LabelRow
from tests.support.network import JAM_S, Network
from tests.support.rapp import T0

HOUR_S = 3600


def incident(name, cell, onset_s, closed_s):
    times = {"onset_s": T0 + onset_s, "opened_s": T0 + onset_s + 5, "closed_s": closed_s and T0 + closed_s}
    story = {"affected_ues": 1, "total_ues": 1, "direction": "uplink", "reason": "flags", "channels": ()}
    return IncidentView(id=name, cell=cell, outcome=closed_s and "cleared", **times, **story)


def note_states(rapp, states):
    with rapp.parts.database.writing() as session:
        session.add_all(
            CellSpanRow(cell=cell, state=state, start_s=T0 + start_s, end_s=T0 + end_s, ongoing=False)
            for cell, state, start_s, end_s in states
        )


async def test_the_figures_count_only_the_period_and_follow_the_verdicts(rapp):
    api, period = rapp.api, {"start_s": T0, "end_s": T0 + 4 * HOUR_S}
    states = [
        ("a", "clear", -1, 1.5),
        ("a", "suspect", 1.5, 2),
        ("a", "blind", 2, 3),
        ("a", "silent", 3, 9),
        ("b", "jammed", 3, 4),
        ("c", "clear", 5, 6),
    ]
    note_states(rapp, [(cell, state, start * HOUR_S, end * HOUR_S) for cell, state, start, end in states])
    incidents = [
        ("earlier", "a", -50, 10),
        ("true", "a", 100, 150),
        ("false", "a", 200, 300),
        ("open", "b", 3 * HOUR_S, None),
    ]
    rapp.parts.incidents.note("xapp", [incident(*each) for each in incidents])
    await api.put("/incidents/true/verdict", {"verdict": "confirmed", "start_s": T0 + 90, "end_s": T0 + 120})
    await api.put("/incidents/false/verdict", {"verdict": "rejected", "author": "ben"})

    report = await api.get("/period-report", **period)
    assert list(report["cells"]) == ["b", "a"] and len(report["incidents"]) == 4
    counts = {"incidents": 3, "opened_in_period": 2, "confirmed": 1, "rejected": 1, "false_incidents_per_hour": 0.5}
    times = {"jammed_s": 10 + 30, "watched_s": 2 * HOUR_S, "blind_s": HOUR_S, "silent_s": HOUR_S}
    assert report["cells"]["a"] == counts | times | {"suspect_s": HOUR_S / 2, "unrecorded_s": 0}
    assert report["cells"]["b"]["false_incidents_per_hour"] is None
    assert (report["total"]["incidents"], report["total"]["jammed_s"]) == (4, 40 + HOUR_S)

    text = await api.get("/period-report", format="csv", table="incidents", zone="Asia/Kolkata", **period)
    [rejected] = [row for row in csv.DictReader(io.StringIO(text.decode("utf-8-sig"))) if row["author"] == "ben"]
    assert (rejected["onset"], rejected["verdict"]) == ("2025-06-15T20:40:00+05:30", "rejected")
    assert b"1 confirmed, 1 rejected" in await api.get("/period-report", format="html", **period)

    for zone in ("Mars/Olympus", "../zoneinfo", "Europe", ""):
        assert "time zone" in (await api.get("/period-report", zone=zone, status=422))["detail"]
    await api.get("/period-report", start_s=T0 + 1, end_s=T0, status=422)


async def test_overlapping_confirmations_count_once_and_every_figure_is_the_sum_of_its_rows(rapp):
    rapp.parts.incidents.note("xapp", [incident("first", "a", 10, 30), incident("second", "a", 50, 70)])
    for name, (start_s, end_s) in {"first": (0.4, 45.4), "second": (30, 76.4)}.items():
        bounds = {"start_s": T0 + start_s, "end_s": T0 + end_s}
        await rapp.api.put(f"/incidents/{name}/verdict", {"verdict": "confirmed", **bounds})
    # The second period opens no incident, and the third holds only the end of a confirmation.
    for (start_s, end_s), jammed_s in {(0, 100): [31, 45], (20, 52): [7, 25], (72, 100): [4]}.items():
        report = await rapp.api.get("/period-report", start_s=T0 + start_s, end_s=T0 + end_s)
        assert [row["jammed_s"] for row in report["incidents"]] == jammed_s
        total = report["total"]
        assert (total["jammed_s"], total["incidents"], total["confirmed"]) == (sum(jammed_s), *[len(jammed_s)] * 2)
        assert total == report["cells"]["a"]


async def test_an_outage_is_neither_jammed_nor_watched(rapp):
    period = {"start_s": T0, "end_s": T0 + 1000}
    # The rApp is down from 500 to 900.
    states = [("clear", 0, 100), ("jammed", 100, 130), ("silent", 130, 480), ("jammed", 480, 500), ("clear", 900, 1000)]
    note_states(rapp, [*(("a", *state) for state in states), ("b", "clear", 0, 500)])
    rapp.parts.incidents.note("xapp", [incident("long", "a", 100, 900)])
    figures = (await rapp.api.get("/period-report", **period))["cells"]["a"]
    assert [figures[f"{name}_s"] for name in ("jammed", "watched", "silent", "unrecorded")] == [50, 250, 350, 400]
    down = [T0 + 500, T0 + 900]
    unwatched = await rapp.api.get("/unwatched", cell="a", **period)
    assert unwatched == {"every_cell": [down], "cells": {"a": [[T0 + 130, T0 + 480], down]}}
    assert b"No cell was watched" in await rapp.api.get("/period-report", format="html", start_s=1, end_s=2)


async def test_a_jammed_cell_whose_node_is_gone_is_silent_in_the_history(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        await network.play(JAM_S[0] + 15)
        await network.api.until("/cells/history", lambda spans: spans and spans[-1]["state"] == "jammed")
        network.simulator.settings.reconnect_s = 600
        network.simulator.links[network.cells[0]].disconnect()
        await network.api.until("/cells/history", lambda spans: spans[-1]["state"] == "silent")
        assert (await network.api.get("/cells"))[0]["state"] == "jammed"


async def test_the_page_tells_the_repeated_hour_apart(rapp):
    clocks_go_back_s = 1_761_440_400
    period = {"start_s": clocks_go_back_s - 1800, "end_s": clocks_go_back_s + 1800}
    page = await rapp.api.get("/period-report", format="html", zone="Europe/Madrid", **period)
    assert b"From 2025-10-26 02:30:00 +02:00 to 2025-10-26 02:30:00 +01:00." in page


def note_a_random_history(rapp, draw):
    """Returns each cell's state in each second. The last cell has incidents, but no history."""
    states, incidents, labels = {cell: {} for cell in "abcde"}, [], []
    for cell in "abcd":
        for start, end in pairwise(sorted(draw.sample(range(1000), 25))):
            if state := draw.choice(["clear", "clear", "jammed", "suspect", "silent", "blind", "idle", None]):
                note_states(rapp, [(cell, state, start, end)])
                states[cell] |= dict.fromkeys(range(start, end), state)
    for number in range(80):
        onset, start = draw.randrange(1, 1000, 10), draw.randrange(-60, 60)
        closed = draw.choice([None, *range(onset, onset + 60, 3)])
        incidents.append(incident(f"i{number}", draw.choice("abcde"), onset, closed))
        for label in draw.choice([[], [], ["jammed"], ["jammed"], ["clean"], ["unknown"]]):
            bounds = {"start_s": T0 + onset + start, "end_s": T0 + onset + start + draw.randrange(1, 90)}
            signed = {"author": "ana", "note": "", "created_s": T0 + draw.randrange(1000), "log_id": None, "ue": None}
            version = {"id": number + 1, "version": 1, "latest": True, "withdrawn": draw.random() < 0.1}
            about = {"incident_id": f"i{number}", "cell": incidents[-1].cell, "open_ended": draw.choice([None, False])}
            labels.append(LabelRow(label=label, **bounds, **signed, **version, **about))
    rapp.parts.incidents.note("xapp", incidents)
    with rapp.parts.database.writing() as session:
        session.add_all(labels)
    return states


def bounds_of(incident, end):
    from_s, until_s = incident["onset_s"], incident["closed_s"] or T0 + end
    if incident["verdict"] == "confirmed":
        from_s = incident["label"]["start_s"]
        until_s = until_s if incident["verdict_is_open_ended"] else incident["label"]["end_s"]
    return int(from_s - T0), int(until_s - T0)


async def test_the_databases_sums_agree_with_counting_seconds(rapp):
    states = note_a_random_history(rapp, random.Random(0))
    await rapp.api.put("/cell-details", {"cells": [{"cell": "a", "name": "Harbour"}]})
    every_incident = {each["id"]: each for each in await rapp.api.get("/incidents")}
    for start, end in [(0, 1100), (200, 700), (505, 506), (900, 2000)]:
        period, seconds = {"start_s": T0 + start, "end_s": T0 + end}, set(range(start, end))
        report = await rapp.api.get("/period-report", **period)
        listed = report["incidents"]
        assert {each["id"] for each in await rapp.api.get("/incidents", **period)} <= {each["id"] for each in listed}
        assert listed == sorted(listed, key=lambda each: (-each["onset_s"], each["id"]))
        uncounted = {
            cell: {second for second in seconds if own.get(second, "silent") != "silent" or second < min(own or [end])}
            for cell, own in states.items()
        }
        for row in sorted(listed, key=lambda each: bounds_of(each, end)):
            jammed = uncounted[row["cell"]] & set(() if row["verdict"] == "rejected" else range(*bounds_of(row, end)))
            uncounted[row["cell"]] -= jammed
            assert row == every_incident[row["id"]] | {"jammed_s": len(jammed)}
        watched = {
            cell: {second for second in seconds if own.get(second) in ("clear", "suspect", "jammed")}
            for cell, own in states.items()
        }
        for cell, figures in report["cells"].items():
            assert figures["watched_s"] == len(watched[cell])
            assert figures["unrecorded_s"] == len(seconds - states[cell].keys())
        unwatched = await rapp.api.get("/unwatched", cell="b", **period)
        for gaps, covered in [(unwatched["every_cell"], watched.values()), (unwatched["cells"]["b"], [watched["b"]])]:
            found = [second for from_s, to_s in gaps for second in range(int(from_s - T0), int(to_s - T0))]
            assert found == sorted(seconds.difference(*covered))


async def test_a_period_with_too_many_incidents_is_refused(rapp, monkeypatch):
    monkeypatch.setattr(period_module, "MAX_LISTED", 1)
    rapp.parts.incidents.note("xapp", [incident("first", "a", 10, 30), incident("second", "a", 50, 70)])
    assert "limit of 1 incidents" in (await rapp.api.get("/period-report", status=422))["detail"]
    assert (await rapp.api.get("/period-report", end_s=T0 + 40))["total"]["incidents"] == 1


STRETCH = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple)


@given(st.lists(STRETCH), STRETCH)
def test_the_arithmetic_on_stretches_agrees_with_counting_seconds(covered, period):
    free = set(range(*period)).difference(*(range(*each) for each in covered))
    gaps = outside(covered, *period)
    assert [second for gap in gaps for second in range(*gap)] == sorted(free)
