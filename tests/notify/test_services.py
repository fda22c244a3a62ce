"""PagerDuty, Slack, Teams and e-mail, against local servers."""

import asyncio
import json
import subprocess
import threading
from smtplib import SMTP, SMTPRecipientsRefused

import pytest
from apprise import Apprise
from fastapi import Response

from jamwatch.errors import InputError
from jamwatch.paging import failures
from jamwatch.service.settings import load_settings
from tests.support import receivers
from tests.support.programs import eventually
from tests.support.saving import Settings, routes_of, running
from xapp_sem.notify import outbox

SLACK_URL = "slack://T1/B1/secret"
HOSTILE = "<!channel> <at>all</at> [x](http://127.0.0.1) @everyone\r\nBcc: x"


@pytest.fixture
async def slack(monkeypatch):
    async with receivers.slack() as service:
        # Apprise's URL for Slack has no place for a host.
        monkeypatch.setattr(type(Apprise(SLACK_URL)[0]), "webhook_url", f"http://127.0.0.1:{service.port}/services")
        yield service


@pytest.fixture
async def teams(program, tmp_path, monkeypatch):
    tls = cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=teams -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", cert, "-keyout", key]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(cert))
    async with receivers.teams(tls) as service:
        service.url = f"workflows://127.0.0.1:{service.port}/flow/secret"
        yield service


async def test_pagerduty_has_one_alert_for_a_jam_which_is_acknowledged_and_resolved(tmp_path, pagerduty):
    async with running(tmp_path, pagerduty_url=pagerduty.url, remind_s=0.1) as shard:
        incident = shard.jam("x" * 256)
        await eventually(lambda: shard.notifier.destinations.notice_counts["incident.reminder"])
        shard.notifier.acknowledge(incident.id, "ana")
        shard.recover("x" * 256)
        await eventually(lambda: not shard.state.notices)
    assert [body["event_action"] for body in pagerduty.taken] == ["trigger", "acknowledge", "resolve"]
    assert list(pagerduty.alerts.values()) == ["resolve"]
    page = pagerduty.taken[0]
    assert page["payload"]["severity"] == "critical" and page["links"][0]["href"].endswith(incident.id)


async def test_a_flood_is_a_few_pagerduty_alerts_which_stay_until_their_last_cell_is_back(tmp_path, pagerduty):
    cells = [f"cell-{number}" for number in range(200)]
    async with running(tmp_path, pagerduty_url=pagerduty.url, telemetry_grace_s=0) as shard:
        for cell in cells:
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: pagerduty.alerts and not shard.state.notices)
        for cell in cells[1:]:
            shard.notifier.telemetry(cell, True)
        await eventually(lambda: not shard.state.notices)
        assert "trigger" in pagerduty.alerts.values()
    async with running(tmp_path, pagerduty_url=pagerduty.url) as shard:
        shard.notifier.telemetry(cells[0], True)
        await eventually(lambda: set(pagerduty.alerts.values()) == {"resolve"})
    assert pagerduty.requests <= 4 and pagerduty.taken[0]["payload"]["severity"] == "warning"


async def test_slack_teams_and_mail_get_the_name_reason_and_link_and_a_name_stays_text(tmp_path, slack, teams, mail):
    urls = {"chat": SLACK_URL, "teams": teams.url, "mail": mail.url}
    async with running(tmp_path, apprise_urls=urls) as shard, routes_of(shard, tmp_path) as api:
        shard.detector.cell_index("north")
        await api.put("/cell-details", json=[{"cell": "north", "name": "Nörth gate", "site": HOSTILE}])
        incident = shard.jam()
        shard.recover()
        await eventually(lambda: not shard.state.notices, lambda: shard.notifier.problems)
    letters = [f"{letter['Subject']}\n{letter.get_body(('plain',)).get_content()}" for letter in mail.taken]
    posts = [[json.dumps(body, ensure_ascii=False) for body in service.taken] for service in (slack, teams)]
    for page, end in [*posts, letters]:
        assert "Jamming detected on Nörth gate" in page and "has cleared" in end
        assert incident.reason in page and f"http://127.0.0.1:8090/#/incident?id={incident.id}" in page
        assert not any(markup in page for markup in ("<!channel>", "<at>", "[x](", "@everyone", "github"))
    assert mail.taken[0]["Bcc"] is None and mail.taken[0]["To"] == "noc@example.org"


async def test_slacks_retry_after_is_obeyed_and_holds_up_no_other_destination(tmp_path, slack, mail, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 0.01)
    slack.answers = [Response(status_code=429, headers={"Retry-After": "600"})]
    mail.answers = ["451 Try again"]
    async with running(tmp_path, apprise_urls={"chat": SLACK_URL, "mail": mail.url}) as shard:
        shard.jam("north")
        await eventually(lambda: "chat" in shard.notifier.problems)
        shard.jam("south")
        await eventually(lambda: len(mail.taken) == 2)
        assert slack.requests == 1 and shard.notifier.problems["chat"] == "it answered 429 Too Many Requests"


async def test_a_notice_that_slack_refuses_is_set_aside_and_its_end_goes(tmp_path, slack):
    slack.answers = [Response("invalid_payload", 400)]
    async with running(tmp_path, apprise_urls={"chat": SLACK_URL}) as shard:
        shard.jam()
        shard.recover()
        await eventually(lambda: slack.taken)
        (view,) = shard.notifier.destinations.views()
        assert view.refused == 1 and "secret" not in view.problem


async def test_one_wrong_recipient_neither_floods_nor_holds_up_the_others(tmp_path, mail, monkeypatch):
    monkeypatch.setattr(outbox, "OFFER_AGAIN_S", 0.05)
    send_mail, unknown, refused = SMTP.sendmail, ["gone@example.org"], []

    def refuse_the_unknown(smtp, sender, recipients, letter):
        if recipients == unknown:
            refused.append(letter)
            raise SMTPRecipientsRefused({})
        return send_mail(smtp, sender, recipients, letter)

    def subjects(recipient):
        return sorted(letter["Subject"][:19] for letter in mail.taken if letter["To"] == recipient)

    monkeypatch.setattr(SMTP, "sendmail", refuse_the_unknown)
    async with running(tmp_path, apprise_urls={"mail": f"{mail.url},{unknown[0]}"}, telemetry_grace_s=0) as shard:
        (result,) = await shard.notifier.destinations.send_test_page("ana")
        assert "only some of its recipients" in result.problem
        shard.jam()
        shard.recover()
        for cell in "abcdef":
            shard.notifier.telemetry(cell, False)
        await eventually(lambda: len(refused) > 10 and shard.notifier.destinations.views()[0].refused == 8)
        jam = ["Jamming detected on", "Jamming on north ha"]
        assert subjects("noc@example.org") == [*jam, "Telemetry from 6 ce", "Test page from jamw"]
        unknown.clear()
        await eventually(lambda: set(subjects("gone@example.org")) == set(jam))


async def test_a_mail_server_that_is_slower_than_the_time_limit_gets_one_copy(tmp_path, mail, monkeypatch):
    monkeypatch.setattr(failures, "SEND_TIMEOUT_S", 0.05)
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 0.01)
    send_mail, answered = SMTP.sendmail, threading.Event()
    monkeypatch.setattr(SMTP, "sendmail", lambda *letter: (send_mail(*letter), answered.wait())[0])
    async with running(tmp_path, apprise_urls={"mail": mail.url}) as shard:
        try:
            shard.jam()
            await eventually(lambda: mail.taken and shard.notifier.problems)
            await asyncio.sleep(0.5)
        finally:
            answered.set()
        await eventually(lambda: not shard.state.notices)
    assert len(mail.taken) == 1


async def test_a_page_that_waits_for_a_wrong_address_goes_once_that_is_mended(tmp_path, mail):
    async with running(tmp_path, apprise_urls={"mail": mail.url.replace(str(mail.port), "1")}) as shard:
        shard.jam()
        await eventually(lambda: shard.notifier.problems)
    async with running(tmp_path, apprise_urls={"mail": mail.url}):
        await eventually(lambda: mail.taken)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"apprise_urls": {"chat": "nonsense://secret"}}, "'chat' is not one URL"),
        ({"apprise_urls": {"pager": "pagerduty://secret@secret"}}, "set pagerduty_url"),
        ({"apprise_urls": {"webhook": SLACK_URL}}, "another kind of destination"),
        ({"pagerduty_url": "http://127.0.0.1/secret"}, "put the routing key before the host"),
    ],
)
async def test_a_wrong_destination_stops_the_start_and_its_secret_is_not_shown(tmp_path, settings, cause, caplog):
    with pytest.raises(InputError, match=cause) as refusal:
        load_settings(Settings, settings)
        async with running(tmp_path, **settings):
            pass
    assert "secret" not in str(refusal.value) + caplog.text
