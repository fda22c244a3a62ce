import httpx
import pytest

from e2_sim.platform import Platform, PlatformSettings
from tests.support.programs import eventually
from tests.support.saving import running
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
            await AlarmManager(client, manager.url).clear((JAMMING, "north"), "by someone else", 1)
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


async def test_a_shard_clears_its_own_leftover_alarms_and_no_others(tmp_path, manager):
    async with running(tmp_path / "lost", alarm_url=manager.url) as earlier:
        earlier.jam("north")
        earlier.jam("south")
        await eventually(lambda: len(manager.active) == 2)
    async with running(tmp_path / "new", owns="north".__eq__, alarm_url=manager.url):
        await eventually(lambda: active(manager) == {(JAMMING, "south")})
