"""What a whole xApp tells people."""

from tests.support.programs import eventually
from tests.support.rmr import soon
from tests.support.saving import webhook
from tests.support.xapp import JAMMED_DB, client
from xapp_sem.notify.webhook import Webhook


async def test_an_xapp_whose_notifier_has_died_fails_its_liveness_check(ric, cell, monkeypatch):
    async def with_a_bug(*_):
        raise RuntimeError("a bug")

    monkeypatch.setattr(Webhook, "send", with_a_bug)
    async with webhook() as inbox, ric.xapp(webhook_url=inbox.url) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 30)
        await cell.report(xapp, 20, JAMMED_DB)

        async def is_dead():
            return (await api.get("/ric/v1/health/alive")).status_code == 503

        await eventually(is_dead)


async def test_a_cell_stays_jammed_after_all_state_is_lost_until_its_level_is_accepted(ric, cell, tmp_path):
    async with webhook() as inbox:
        async with ric.xapp(webhook_url=inbox.url, data_dir=tmp_path / "lost") as first:
            await soon(first.subscribed(1))
            await cell.report(first, 30)
            await cell.report(first, 20, JAMMED_DB)
            await eventually(lambda: not first.state.notices)
        async with ric.xapp(webhook_url=inbox.url) as second, client(second) as api:
            await soon(second.subscribed(1))
            await cell.report(second, 60, JAMMED_DB)
            await eventually(second.incidents)
            (shown,) = (await api.get("/api/v1/cells")).json()
            assert (shown["state"], shown["incident"]["id"]) == ("jammed", first.incidents()[0].id)
            assert (await api.get("/api/v1/status")).json()["open_incidents"] == 1 and ric.platform.alarms.active
            assert (await api.post(f"/api/v1/cells/{cell.name}/accept-level")).json()["incident"] is None
            await eventually(lambda: not (ric.platform.alarms.active or second.state.notices))
    assert [body["incident"]["outcome"] for body in inbox.accepted] == [None, "accepted"]
