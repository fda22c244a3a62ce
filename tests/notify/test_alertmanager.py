"""Against the real Alertmanager. What it passes on to its own webhook is what people would get."""

import asyncio
import time
from dataclasses import replace

import pytest

from jamwatch.sem.results import Incident
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, routes_of, running


def passed_on(inbox):
    return [(body["status"], body["commonLabels"]["alertname"], len(body["alerts"])) for body in inbox.accepted]


async def test_a_jam_fires_with_its_name_and_link_and_resolves_though_renamed_meanwhile(tmp_path, manager, inbox):
    settings = {"alertmanager_urls": [manager.url], "alertmanager_hold_s": 0, "console_url": "http://127.0.0.1:1/"}
    async with running(tmp_path, **settings) as shard, routes_of(shard, tmp_path) as api:
        shard.detector.cell_index("north")
        await api.put("/cell-details", json=[{"cell": "north", "name": "Gate", "site": "Plant 2"}])
        incident = shard.jam()
        (alert,) = (await eventually(lambda: inbox.accepted))[0]["alerts"]
        assert alert["labels"].items() >= {"cell": "north", "severity": "critical"}.items()
        assert alert["annotations"]["summary"] == "Jamming detected on Gate at Plant 2"
        assert incident.reason in alert["annotations"]["description"]
        assert alert["generatorURL"] == f"http://127.0.0.1:1/#/incident?id={incident.id}"
        await api.put("/cell-details", json=[{"cell": "north", "name": "Yard"}])
        shard.recover()
        await eventually(lambda: len(inbox.accepted) == 2)
    assert passed_on(inbox) == [("firing", "JamwatchCellJammed", 1), ("resolved", "JamwatchCellJammed", 1)]


async def test_a_jam_that_is_over_before_its_group_is_due_still_reaches_people(tmp_path, manager, inbox):
    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=5) as shard:
        shard.jam()
        shard.recover()
        await eventually(lambda: len(inbox.accepted) == 2)
        assert list(shard.outcomes().values()) == ["cleared"]
    assert [status for status, *_ in passed_on(inbox)] == ["firing", "resolved"]


async def test_an_alert_that_alertmanager_forgets_in_a_restart_is_raised_again(tmp_path, manager):
    async with running(tmp_path, alertmanager_urls=[manager.url]) as shard:
        shard.jam()
        await eventually(manager.firing)
        manager.kill()
        manager.start()
        await eventually(manager.firing)


async def test_a_jam_that_ends_while_alertmanager_restarts_is_resolved(tmp_path, manager, inbox):
    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=0) as shard:
        shard.jam()
        await eventually(lambda: inbox.accepted)
        await asyncio.sleep(0.5)
        # Stopped in good order, it saves whom it has told.
        manager.process.terminate()
        await asyncio.to_thread(manager.process.wait)
        shard.recover()
        manager.start()
        await eventually(lambda: len(inbox.accepted) == 2)
    assert [status for status, *_ in passed_on(inbox)] == ["firing", "resolved"]


async def test_a_short_jam_that_alertmanager_forgot_before_its_group_was_due_reaches_people(tmp_path, manager, inbox):
    incident = Incident("north", time.time(), time.time(), 2, 2, "uplink", "a test", ())
    async with running(tmp_path) as before_the_restart:
        before_the_restart.notifier.incident(incident)
    async with running(tmp_path, alertmanager_urls=[manager.url]) as shard:
        shard.notifier.incident(replace(incident, closed_s=time.time(), outcome="cleared"))
        await eventually(lambda: inbox.accepted)
    assert passed_on(inbox) == [("firing", "JamwatchCellJammed", 1)]


@pytest.mark.parametrize("cell", ["lab-pci.1", 'nörth "1" \\ (a|b),'])
async def test_an_end_resolves_its_own_cell_alone_whatever_its_name(tmp_path, manager, cell):
    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=0) as shard:
        shard.jam(cell)
        shard.jam("lab-pci-1")
        shard.recover(cell)
        await eventually(lambda: not shard.state.notices)
        assert [alert["labels"]["cell"] for alert in await manager.firing()] == ["lab-pci-1"]


async def test_an_xapp_that_lost_its_state_takes_back_its_own_alerts_and_no_other_rics(tmp_path, manager):
    settings = {"alertmanager_urls": [manager.url], "alertmanager_hold_s": 0}
    async with running(tmp_path / "lost", **settings) as earlier:
        north, _ = earlier.jam("north"), earlier.jam("elsewhere")
        await eventually(lambda: not earlier.state.notices)
    async with running(tmp_path / "new", **settings) as shard:
        shard.report(range(100, 130), CLEAN_DB)
        await eventually(shard.outcomes)
        await asyncio.sleep(0.5)
        assert shard.outcomes() == {north.id: None} and len(await manager.firing()) == 2
        shard.notifier.incident(shard.notifier.accepted("north"))
        await eventually(lambda: not shard.state.notices)
        assert [alert["labels"]["cell"] for alert in await manager.firing()] == ["elsewhere"]


async def test_a_flood_is_an_alert_for_each_cell_which_alertmanager_groups(tmp_path, manager, inbox):
    cells = [f"cell-{number}" for number in range(59)]
    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=0, telemetry_grace_s=0) as shard:
        for cell in cells:
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: inbox.accepted)
        for cell in cells:
            shard.notifier.telemetry(cell, True)
        await eventually(lambda: len(inbox.accepted) == 2)
    assert passed_on(inbox) == [(status, "JamwatchCellTelemetryLost", 59) for status in ("firing", "resolved")]


async def test_a_test_page_fires_as_critical_and_ends_by_itself(tmp_path, manager, inbox):
    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=4) as shard:
        (result,) = await shard.notifier.destinations.send_test_page("ana")
        assert (result.destination, result.problem) == ("alertmanager", None)
        await eventually(lambda: len(inbox.accepted) == 2)
    assert passed_on(inbox) == [(status, "JamwatchTestPage", 1) for status in ("firing", "resolved")]
    assert inbox.accepted[0]["commonLabels"]["severity"] == "critical"
