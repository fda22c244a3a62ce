"""One jammer in many cells, as each destination shows it."""

import shutil

import pytest

from e2_sim.platform import Platform, PlatformSettings
from tests.support.programs import eventually
from tests.support.saving import JAMMED_DB, routes_of, running
from xapp_sem.notify import outbox, pages

CELLS = [f"cell-{number:02}" for number in range(30)]


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(pages, "UPDATE_WAITS_S", (0.0,))
    monkeypatch.setattr(pages, "ENDS_TOGETHER_S", 0.0)


def actions(pagerduty):
    return [body["event_action"] for body in pagerduty.taken]


async def test_thirty_cells_are_one_alert_and_three_letters_while_programs_get_each_cell(
    tmp_path, pagerduty, mail, inbox
):
    async with Platform(PlatformSettings.on_free_ports()) as ric:
        urls = {"pagerduty_url": pagerduty.url, "apprise_urls": {"mail": mail.url}, "webhook_url": inbox.url}
        async with running(tmp_path, alarm_url=ric.alarms.url, **urls) as shard:
            for cell in CELLS:
                shard.jam(cell)
            await eventually(lambda: len(mail.taken) == 2 and len(ric.alarms.active) == 30)
            for cell in CELLS:
                shard.recover(cell)
            await eventually(lambda: not (shard.state.notices or ric.alarms.active))
    assert actions(pagerduty) == ["trigger", "trigger", "resolve"] and list(pagerduty.alerts.values()) == ["resolve"]
    assert pagerduty.taken[1]["payload"]["custom_details"]["cells"] == CELLS
    assert [letter["Subject"][:19] for letter in mail.taken] == [
        "Jamming detected on",
        "Update on the jammi",
        "Jamming on 30 cells",
    ]
    assert all(cell in mail.taken[1].get_body(("plain",)).get_content() for cell in CELLS)
    assert sorted((body["event"], body["incident"]["cell"], *body["cells"]) for body in inbox.accepted) == [
        (event, cell, cell) for event in ("incident.closed", "incident.opened") for cell in CELLS
    ]
    assert len({body["page_id"] for body in inbox.accepted}) == 1


async def test_after_a_kill_a_page_is_updated_taken_by_its_ended_first_cell_and_ended(tmp_path, inbox, monkeypatch):
    settings = {"webhook_url": inbox.url, "webhook_per_cell": False}
    with monkeypatch.context() as before_any_update:
        before_any_update.setattr(pages, "UPDATE_WAITS_S", (3600.0,))
        async with running(tmp_path / "live", **settings) as first:
            incident, *_ = [first.jam(cell) for cell in CELLS[:4]]
            first.recover(CELLS[0])
            await eventually(lambda: not first.state.notices)
            await eventually(first.state.flush)
            shutil.copytree(tmp_path / "live", tmp_path / "killed")
    async with running(tmp_path / "killed", **settings) as second, routes_of(second, tmp_path) as api:
        await eventually(lambda: len(inbox.accepted) == 2)
        assert (await api.post(f"/incidents/{incident.id}/acknowledge")).status_code == 200
        for cell in CELLS[1:4]:
            second.recover(cell)
        await eventually(lambda: not second.state.notices)
    assert inbox.events() == ["incident.opened", "incident.updated", "incident.acknowledged", "incident.closed"]
    assert inbox.accepted[1]["page"]["ended_cells"] == CELLS[:1] and inbox.accepted[3]["page"]["outcome"] == "cleared"


async def test_a_refused_page_that_arrives_after_its_first_cell_ended_stays_open(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(outbox, "OFFER_AGAIN_S", 0.05)
    inbox.status_for = lambda body: 400 if body["event"] == "incident.opened" else 200
    async with running(tmp_path, webhook_url=inbox.url, webhook_per_cell=False) as shard:
        for cell in CELLS[:3]:
            shard.jam(cell)
        shard.recover(CELLS[0])
        await eventually(inbox.events)
        inbox.status_for = lambda _: 200
        await eventually(lambda: not shard.state.notices)
    assert inbox.events() == ["incident.updated", "incident.opened"]


async def test_a_refused_update_is_offered_even_after_the_end_which_then_follows_it(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(outbox, "OFFER_AGAIN_S", 0.05)
    inbox.status_for = lambda body: 400 if body["event"] == "incident.updated" else 200
    async with running(tmp_path, webhook_url=inbox.url, webhook_per_cell=False) as shard:
        for step in shard.jam, shard.recover:
            for cell in CELLS[:2]:
                step(cell)
        await eventually(lambda: "incident.closed" in inbox.events())
        inbox.status_for = lambda _: 200
        await eventually(lambda: not shard.state.notices)
    assert inbox.events() == ["incident.opened", "incident.closed", "incident.updated", "incident.closed"]
    assert len({body["id"] for body in inbox.accepted}) == 4


async def test_after_all_state_is_lost_the_alarms_lead_back_to_the_page(tmp_path, pagerduty):
    async with Platform(PlatformSettings.on_free_ports()) as ric:
        settings = {"alarm_url": ric.alarms.url, "pagerduty_url": pagerduty.url}
        async with running(tmp_path / "lost", **settings) as earlier:
            for cell in CELLS[:4]:
                earlier.jam(cell)
            earlier.recover(CELLS[0])
            await eventually(lambda: not earlier.state.notices)
        async with running(tmp_path / "new", **settings) as shard:
            await eventually(lambda: len(shard.outcomes()) == 3)
            for cell in CELLS[1:4]:
                shard.notifier.incident(shard.notifier.accepted(cell))
            await eventually(lambda: not shard.state.notices)
    assert list(pagerduty.alerts.values()) == ["resolve"]


async def test_alertmanager_makes_one_page_and_another_for_a_cell_that_goes_on(tmp_path, manager, inbox):
    def groups():
        return {body["groupLabels"]["page_id"]: (body["status"], len(body["alerts"])) for body in inbox.accepted}

    async with running(tmp_path, alertmanager_urls=[manager.url], alertmanager_hold_s=0) as shard:
        first, *_, last = [shard.jam(cell) for cell in CELLS]
        await eventually(lambda: groups() == {first.id: ("firing", 30)}, groups)
        for cell in CELLS[:-1]:
            shard.recover(cell)
        shard.report(range(50, 100), JAMMED_DB, last.cell)
        await eventually(lambda: last.id in groups() and groups()[first.id][0] == "resolved", groups)
        assert [(each["labels"]["cell"], each["labels"]["page_id"]) for each in await manager.firing()] == [
            (last.cell, last.id)
        ]
        shard.recover(last.cell)
        await eventually(lambda: groups()[last.id] == ("resolved", 1), groups)
