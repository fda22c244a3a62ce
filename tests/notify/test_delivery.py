"""Receivers that refuse, stall or ask for a pause."""

import asyncio
import time
from email.utils import formatdate

import pytest

from jamwatch.paging import failures
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, JAMMED_DB, routes_of, running
from xapp_sem.notify import backlog, outbox


def told(inbox):
    return [(body["cell"], body["event"]) for body in inbox.accepted]


async def test_a_refused_notice_is_set_aside_shown_and_counted_and_its_cell_goes_on(tmp_path, inbox):
    inbox.status_for = lambda body: 400 if body["event"] == "incident.opened" else 200
    async with running(tmp_path, webhook_url=inbox.url) as first:
        incident = first.jam()
        first.recover()
        assert await eventually(inbox.events) == ["incident.closed"]
        assert first.registry.get_sample_value("jamwatch_xapp_notices_refused_total", {"destination": "webhook"}) == 1
    async with running(tmp_path, webhook_url=inbox.url) as second, routes_of(second, tmp_path) as api:
        (shown,) = (await api.get("/notices", params={"refused": True})).json()
        assert (shown["id"], shown["refusal"]) == (f"{incident.id}/incident.opened", "it answered 400 Bad Request")
        assert "1 set aside" in second.notifier.problems["webhook"]
        assert (await api.delete("/notices/refused")).status_code == 204
        assert not second.notifier.problems and (await api.get("/notices")).json() == []


async def test_a_refused_page_is_offered_again_and_then_ended_again_if_it_comes_late(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(outbox, "OFFER_AGAIN_S", 0.05)
    inbox.status_for = lambda body: 400 if body["event"] == "incident.opened" else 200
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        shard.jam("north")
        shard.jam("south")
        shard.recover("south")
        await eventually(inbox.events)
        inbox.status_for = lambda _: 200
        await eventually(lambda: not shard.state.notices)
    assert [event for cell, event in told(inbox) if cell == "north"] == ["incident.opened"]
    assert [event for cell, event in told(inbox) if cell == "south"] == [
        "incident.closed",
        "incident.opened",
        "incident.closed",
    ]
    assert len({body["id"] for body in inbox.accepted}) == 4


async def test_a_notice_that_always_fails_holds_up_no_new_page_and_is_sent_once_the_cell_is_quiet(
    tmp_path, inbox, monkeypatch
):
    monkeypatch.setattr(outbox, "OFFER_AGAIN_S", 0.05)
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 3600)
    monkeypatch.setattr(outbox, "LONGEST_RETRY_S", 3600)
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        first = shard.jam()
        inbox.status_for = lambda body: 500 if body["id"] == f"{first.id}/incident.closed" else 200
        shard.recover()
        await eventually(lambda: shard.notifier.problems)
        shard.report(range(100, 120), JAMMED_DB)
        await eventually(lambda: inbox.events() == ["incident.opened"] * 2)
        inbox.status_for = lambda _: 200
        await asyncio.sleep(0.3)
        assert len(inbox.accepted) == 2
        shard.report(range(120, 160), CLEAN_DB)
        await eventually(lambda: not shard.state.notices)
    assert [body["incident"]["id"] == first.id for body in inbox.accepted] == [True, False, False, True]


async def test_a_receiver_that_stalls_on_one_cell_holds_up_no_other(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(failures, "SEND_TIMEOUT_S", 3600)
    inbox.stalls_on = lambda body: body["cell"] == "north"
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        shard.jam("north")
        await eventually(lambda: inbox.attempts)
        shard.jam("south")
        await eventually(lambda: told(inbox) == [("south", "incident.opened")])


async def test_a_page_passes_the_telemetry_notices_even_of_its_own_cell(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(failures, "SEND_TIMEOUT_S", 3600)
    inbox.stalls_on = lambda body: body["incident"] is None
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0) as shard:
        for cell in ("east", "west", "south", "north"):
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: inbox.attempts)
        shard.jam("north")
        await eventually(lambda: told(inbox) == [("north", "incident.opened")])


async def test_a_flood_of_like_notices_becomes_one_and_pages_never_do(tmp_path, inbox):
    cells = [f"cell-{number:02}" for number in range(59)]
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0) as shard:
        for cell in cells:
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: shard.state.notices)
        for cell in cells:
            shard.notifier.telemetry(cell, True)
        await eventually(lambda: not shard.state.notices)
        assert inbox.events() == ["telemetry.lost", "telemetry.restored"]
        assert all(body["cells"] == cells and "59 cells" in body["text"] for body in inbox.accepted)
        for cell in cells[:10]:
            shard.jam(cell)
        await eventually(lambda: inbox.events().count("incident.opened") == 10)


async def test_a_merged_notice_that_is_refused_is_sent_cell_by_cell(tmp_path, inbox):
    inbox.status_for = lambda body: 413 if len(body["cells"]) > 1 else 200
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0) as shard:
        for cell in "abcdef":
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: len(inbox.accepted) == 6 and not shard.state.notices)


async def test_nothing_is_sent_during_the_pause_that_a_receiver_asks_for(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 0.01)
    inbox.status_for, inbox.answer_headers = lambda _: 429, {"Retry-After": "600"}
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        shard.jam("north")
        await eventually(lambda: shard.notifier.problems)
        shard.jam("south")
        await asyncio.sleep(0.5)
        assert len(inbox.attempts) == 1


async def test_sending_goes_on_after_the_pause(tmp_path, inbox):
    inbox.status_for, inbox.answer_headers = lambda _: 200 if inbox.attempts[1:] else 503, {"Retry-After": "1"}
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        shard.jam()
        await eventually(lambda: inbox.accepted and not shard.notifier.problems)


@pytest.mark.parametrize(
    ("header", "pause_s"),
    [("7", 7), ("-1", 0), ("soon", 0), ("nan", 0), ("9" * 400, 600), (formatdate(time.time() + 1e6, usegmt=True), 600)],
    ids=["seconds", "negative", "words", "nan", "huge", "date"],
)
def test_a_pause_is_seconds_or_a_date_and_has_a_limit(header, pause_s):
    assert failures.failure_of_answer(429, header).pause_s == pause_s


async def test_past_the_limit_pages_are_the_last_to_be_dropped(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_PENDING", 3)
    inbox.status_for = lambda _: 503
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0) as shard:
        shard.jam("north")
        for cell in "abcd":
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: [notice.cell for notice in shard.state.notices.values()] == ["north", "c", "d"])


async def test_a_storm_of_refused_notices_does_not_push_out_a_refused_page(tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_REFUSED", 3)
    inbox.status_for = lambda _: 400
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0) as shard:
        kept = shard.notifier.destinations.outboxes[0].backlog
        shard.jam("north")
        await eventually(lambda: kept.refused)
        for cell in "abcd":
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: kept.refusals == 5)
        assert "north" in [notice.cell for notice in kept.refused.values()] and kept.dropped == 2
