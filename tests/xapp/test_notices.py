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
