import httpx
import pytest

from e2_sim.platform import Platform, PlatformSettings
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, JAMMED_DB, running
from xapp_sem.notify.alarm_manager import JAMMING, TELEMETRY_LOST, AlarmManager


@pytest.fixture
async def manager():
    async with Platform(PlatformSettings.on_free_ports()) as ric:
        yield ric.alarms


def active(manager):
    return {(alarm["specificProblem"], alarm["identifyingInfo"]) for alarm in manager.active}


async def test_incidents_and_lost_telemetry_are_raised_and_cleared(tmp_path, manager):
    async with running(tmp_path, alarm_url=manager.url, telemetry_grace_s=0) as shard:
        incident = shard.jam("north")
        shard.notifier.telemetry("south", False)
        await eventually(lambda: active(manager) == {(JAMMING, "north"), (TELEMETRY_LOST, "south")})
        assert incident.id in manager.active[0]["additionalInfo"]
        assert manager.active[0]["AlarmTime"] == round(incident.opened_s * 1e9)
        shard.recover("north")
        shard.notifier.telemetry("south", True)
        await eventually(lambda: not manager.active)


async def test_an_alarm_that_has_gone_from_the_manager_is_raised_again(tmp_path, manager):
    async with running(tmp_path, alarm_url=manager.url) as shard:
        shard.jam()
        await eventually(lambda: not shard.state.notices)
        async with httpx.AsyncClient(trust_env=False) as client:
            await AlarmManager(client, manager.url).clear(("incident", "north"), "by someone else")
        assert manager.history[1]["AlarmAction"] == "CLEAR"
        await eventually(lambda: active(manager) == {(JAMMING, "north")})


async def test_an_alarm_is_cleared_on_a_manager_that_has_restarted(tmp_path, manager):
    async with running(tmp_path, alarm_url=manager.url) as shard:
        shard.jam()
        await eventually(lambda: not shard.state.notices)
        await manager.restart()
        shard.recover()
        await eventually(lambda: not shard.state.notices)
        assert not manager.active


async def test_an_incident_that_came_and_went_while_the_manager_was_down_reaches_its_history(tmp_path, manager):
    async with running(tmp_path, alarm_url=manager.url) as shard:
        await manager.stop()
        shard.jam()
        shard.recover()
        await eventually(lambda: shard.notifier.problems)
        await manager.start()
        await eventually(lambda: [alarm["AlarmAction"] for alarm in manager.history] == ["RAISE", "CLEAR"])


async def test_an_alarm_outlives_all_saved_state_until_a_new_incident_shows_its_end(tmp_path, manager, inbox):
    settings = {"alarm_url": manager.url, "webhook_url": inbox.url}
    async with running(tmp_path / "lost", **settings) as earlier:
        north, _ = earlier.jam("north"), earlier.jam("south")
        await eventually(lambda: not earlier.state.notices)
    async with running(tmp_path / "new", owns="north".__eq__, **settings) as shard:
        assert await eventually(shard.outcomes) == {north.id: None}
        shard.report(range(100, 130), CLEAN_DB)
        shard.report(range(130, 150), JAMMED_DB)
        await eventually(lambda: not shard.state.notices)
        assert "CLEAR" not in [alarm["AlarmAction"] for alarm in manager.history]
        shard.report(range(160, 200), CLEAN_DB)
        await eventually(lambda: active(manager) == {(JAMMING, "south")} and not shard.state.notices)
    assert [body["incident"]["outcome"] for body in inbox.accepted[2:]] == [None, "unconfirmed", None, "cleared"]


async def test_an_alarm_whose_incident_is_known_to_have_ended_is_cleared(tmp_path, manager):
    async with running(tmp_path, alarm_url=manager.url) as first:
        first.jam()
        await eventually(lambda: not first.state.notices)
    async with running(tmp_path) as without_the_manager:
        without_the_manager.recover()
    async with running(tmp_path, alarm_url=manager.url):
        await eventually(lambda: not manager.active)


async def test_a_leftover_telemetry_alarm_stands_until_the_cell_is_heard(tmp_path, manager):
    async with running(tmp_path / "lost", alarm_url=manager.url, telemetry_grace_s=0) as earlier:
        earlier.notifier.telemetry("north", False)
        await eventually(lambda: manager.active)
    async with running(tmp_path / "new", alarm_url=manager.url) as shard:
        await eventually(lambda: shard.state.outages)
        assert manager.active and shard.detector.cell_names == ["north"]
        shard.notifier.telemetry("north", True)
        await eventually(lambda: not manager.active)


async def test_a_working_alarm_manager_does_not_hide_that_pages_reach_nobody(tmp_path, manager, inbox):
    inbox.status_for = lambda _: 503
    async with running(tmp_path, alarm_url=manager.url, webhook_url=inbox.url) as shard:
        shard.jam()
        await eventually(lambda: manager.active and shard.notifier.problems)
        assert not shard.notifier.can_page
        inbox.status_for = lambda _: 200
        await eventually(lambda: shard.notifier.can_page)
