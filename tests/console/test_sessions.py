"""Signing in, by form or by link, and signing out."""

from contextlib import closing

import httpx
import pytest

from jamwatch.service.tokens import Tokens
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.sessions import KEY_HEADER, LIFETIME_S, Sessions
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from tests.console.steps import press
from tests.support.rapp import T0, record, running_rapp


@pytest.fixture
def sessions(tmp_path):
    """Each call is a restart."""
    with closing(Database(tmp_path)) as database:
        database.migrate()
        yield lambda: Sessions(Tokens(RappSettings(), tmp_path), database)


async def test_a_session_can_do_what_its_token_can_and_cannot_begin_another(tmp_path):
    async with (
        running_rapp(tmp_path) as rapp,
        httpx.AsyncClient(base_url=f"{rapp.url}/api/v1", trust_env=False) as client,
    ):
        record(rapp, 0, 5)
        for token, status in ((rapp.tokens.read, 403), (rapp.tokens.admin, 201)):
            session = (await client.post("/session", headers={"Authorization": f"Bearer {token}"})).json()
            key, label = {KEY_HEADER: session["key"]}, {"start_s": T0, "end_s": T0 + 2, "label": "clean"}
            assert (await client.get("/cells", headers=key)).status_code == 200
            assert (await client.post("/labels", json=label, headers=key)).status_code == status
            assert (await client.post("/session", headers=key)).status_code == 401
        client.cookies.clear()
        assert (await client.get("/cells", headers=key)).status_code == 401
        behind_tls = {"Authorization": f"Bearer {token}", "Origin": "https://localhost"}
        assert "; Secure" in (await client.post("/session", headers=behind_tls)).headers["set-cookie"]


def test_a_session_outlasts_a_restart_and_ends_with_its_time_or_its_token(tmp_path, sessions):
    session, cookie = sessions().begin("admin", T0)
    end_s = T0 + LIFETIME_S["admin"]
    assert sessions().role_of(cookie, session.key, end_s - 1) == "admin"
    assert sessions().role_of(cookie, session.key, end_s) is None
    for forged in (f"9{cookie}", "", ".", "é.é", cookie[:-1]):
        assert sessions().role_of(forged, session.key, T0) is None
    (tmp_path / "admin.token").unlink()
    assert sessions().role_of(cookie, session.key, T0) is None


def test_an_ended_session_stays_ended_after_a_restart_and_the_others_go_on(sessions):
    (ended, cookie), (other, other_cookie) = (sessions().begin("read", T0) for _ in range(2))
    sessions().end(cookie, ended.key, T0)
    sessions().end("not its cookie", other.key, T0)
    last_s = T0 + LIFETIME_S["read"] - 1
    assert sessions().role_of(other_cookie, other.key, last_s) == "read"
    sessions().end(other_cookie, other.key, last_s)
    assert sessions().role_of(cookie, ended.key, last_s) is None


@pytest.mark.parametrize("method", ["DELETE", "POST"])
async def test_signing_out_or_in_again_ends_the_session_on_the_server(tmp_path, method):
    async with (
        running_rapp(tmp_path) as rapp,
        httpx.AsyncClient(base_url=f"{rapp.url}/api/v1", trust_env=False) as client,
    ):
        token = {"Authorization": f"Bearer {rapp.tokens.admin}"}
        key = {KEY_HEADER: (await client.post("/session", headers=token)).json()["key"]}
        copy = dict(client.cookies)
        assert (await client.request(method, "/session", headers=key | (token if method == "POST" else {}))).is_success
        client.cookies = copy
        assert (await client.get("/cells", headers=key)).status_code == 401


async def test_a_link_never_takes_the_last_name_and_a_wrong_one_is_refused(tmp_path, page):
    expect, who = page.expect, page.locator("#who")
    async with running_rapp(tmp_path) as rapp:
        await page.goto(sign_in_link(rapp.url, "cut short\N{HORIZONTAL ELLIPSIS}"))
        await expect(page.locator("#refusal")).to_contain_text("That link has no token")
        await page.goto(f"{sign_in_link(rapp.url, rapp.tokens.admin)}&name=ana")
        await expect(who).to_have_text("ana")
        await page.goto(sign_in_link(rapp.url, "wrong"))
        await expect(page.locator("#messages")).to_contain_text("That link has no token of this rApp. You are still")
        await expect(who).to_have_text("ana")
        await page.enter(rapp)
        await expect(who).to_have_text("operator")
    await press(page, "Sign out")
    await expect(page.locator("#messages")).to_contain_text("the rApp did not end the session")
    await expect(page.locator("#view")).to_be_hidden()
