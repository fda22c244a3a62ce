import csv
import io

from jamwatch.api.views import IncidentView
from rapp_optimizer.store.tables import CellSpanRow
from tests.support.rapp import T0

HOUR_S = 3600


def incident(name, cell, onset_s, closed_s):
    times = {"onset_s": T0 + onset_s, "opened_s": T0 + onset_s + 5, "closed_s": closed_s and T0 + closed_s}
    story = {"affected_ues": 1, "total_ues": 1, "direction": "uplink", "reason": "flags", "channels": ()}
    return IncidentView(id=name, cell=cell, outcome=closed_s and "cleared", **times, **story)


async def test_the_figures_count_only_the_period_and_follow_the_verdicts(rapp):
    api, period = rapp.api, {"start_s": T0, "end_s": T0 + 4 * HOUR_S}
    states = [
        ("a", "clear", -1, 1.5),
        ("a", "suspect", 1.5, 2),
        ("a", "blind", 2, 3),
        ("a", "silent", 3, 9),
        ("b", "jammed", 3, 3.1),
        ("c", "clear", 5, 6),
    ]
    with rapp.parts.database.writing() as session:
        session.add_all(
            CellSpanRow(cell=cell, state=state, start_s=T0 + start * HOUR_S, end_s=T0 + end * HOUR_S, ongoing=False)
            for cell, state, start, end in states
        )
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
    counts = {"incidents": 2, "confirmed": 1, "rejected": 1, "false_incidents_per_hour": 0.5}
    times = {"jammed_s": 10 + 30, "watched_s": 2 * HOUR_S, "blind_s": HOUR_S, "silent_s": HOUR_S}
    assert report["cells"]["a"] == counts | times | {"suspect_s": HOUR_S / 2}
    assert report["cells"]["b"]["false_incidents_per_hour"] is None
    assert (report["total"]["incidents"], report["total"]["jammed_s"]) == (3, 40 + HOUR_S)

    text = await api.get("/period-report", format="csv", table="incidents", zone="Asia/Kolkata", **period)
    [rejected] = [row for row in csv.DictReader(io.StringIO(text.decode("utf-8-sig"))) if row["author"] == "ben"]
    assert (rejected["onset"], rejected["verdict"]) == ("2025-06-15T20:40:00+05:30", "rejected")
    assert b"1 confirmed, 1 rejected" in await api.get("/period-report", format="html", **period)

    for zone in ("Mars/Olympus", "../zoneinfo", "Europe", ""):
        assert "time zone" in (await api.get("/period-report", zone=zone, status=422))["detail"]
    await api.get("/period-report", start_s=T0 + 1, end_s=T0, status=422)
