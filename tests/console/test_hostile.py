"""Users' text stays text, and a sign-in is of no use to another site. Every server here is the test's own."""

import csv
import io
import time
from contextlib import asynccontextmanager
from functools import partial

import httpx
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from jamwatch.api.on_call import Acknowledgement, DestinationView, SilenceView
from jamwatch.api.views import CellView, IncidentView
from jamwatch.service.http import serve_http
from rapp_optimizer.sessions import KEY_HEADER
from tests.console.steps import go_to, press
from tests.support.programs import free_port
from tests.support.rapp import T0, report_batch, running_rapp

MARKUP = '<img id=planted src=x onerror="document.title=1"><a id=planted href=//x>{{7*7}}</a>'
CELL, AUTHOR, NOTE = f"=1+1/../?#&%20;=2{MARKUP}", f"@ana{MARKUP}", f"-1\n+2</td></script>{MARKUP}"
NAME, SITE = f"+name{MARKUP}", f"=site{MARKUP}"


@asynccontextmanager
async def rapp_with_a_hostile_cell(folder):
    """No simulated node can have such a name, so a stand-in answers for the xApp."""
    onset_s = int(time.time()) - 60
    story = {"affected_ues": 1, "total_ues": 1, "direction": "uplink", "reason": MARKUP, "channels": ["ul_snr"]}
    times = {"onset_s": onset_s, "opened_s": onset_s + 5, "closed_s": None, "outcome": None}
    incident = IncidentView(id=f"{CELL}-1", cell=CELL, **story, **times)
    unknown = dict.fromkeys(("last_report_s", "period_s", "policy_id", "shadow"))
    cell = CellView(
        cell=CELL, state="jammed", ues=1, flagged_ues=1, channels=(), incident=incident, policy_revision=0, **unknown
    )
    destinations = [DestinationView(sender="", destination=f"to{MARKUP}", problem=f"It said {MARKUP}")]
    xapp, held = FastAPI(), {"cells": [cell], "destinations": destinations, "test-page": destinations, "silences": []}

    @xapp.put("/api/v1/silences")
    def keep(silence: SilenceView):
        held["silences"] = [silence]
        return silence

    @xapp.post("/api/v1/incidents/{_:path}/acknowledge")
    def acknowledge(_: str):
        cell.acknowledgement = Acknowledgement(author=AUTHOR, time_s=time.time())
        return cell.acknowledgement

    @xapp.api_route("/api/v1/{resource}", methods=["GET", "POST", "PUT"])
    def answer(resource: str):
        return held.get(resource, [])

    async with serve_http(xapp, "127.0.0.1", 0) as port:
        peers = {"xapp_urls": [f"http://127.0.0.1:{port}"], "xapp_grpc": [f"127.0.0.1:{free_port()}"]}
        async with running_rapp(folder, **peers) as rapp:
            rapp.parts.shards[0].recorder.add(report_batch(onset_s - 60 - T0, 100, [CELL]))
            await rapp.api.until("/cells/history", bool)
            yield rapp


async def shows_as_text(page, *texts, within="#view"):
    for text in texts:
        await page.expect(page.locator(within)).to_contain_text(text)
    assert await page.locator("#planted").count() == 0


async def sign_in_as_the_hostile_author(page, rapp):
    await page.goto(rapp.url)
    await page.get_by_label("Your name").fill(AUTHOR)
    await page.get_by_label("Token").fill(rapp.tokens.admin)
    await page.keyboard.press("Enter")


async def test_hostile_names_authors_and_notes_stay_text_in_pages_and_exports(tmp_path, page):
    shows = partial(shows_as_text, page)
    async with rapp_with_a_hostile_cell(tmp_path / "rapp") as rapp:
        await rapp.api.post(
            "/rollouts", {"parameters": {}, "cells": [CELL], "author": AUTHOR, "note": NOTE, "approve": True}
        )
        await sign_in_as_the_hostile_author(page, rapp)
        await shows(CELL)
        await shows(CELL, within=".timeline")
        await page.locator(".tile").click()
        await page.get_by_label("Note").fill(NOTE)
        await page.get_by_role("button", name="Confirm").click()
        await shows(CELL, AUTHOR, "</td></script>")
        exports = [await page.saved("Reports (CSV)")]
        for view, texts in {"Incidents": [CELL], "Tuning": [CELL, AUTHOR, NOTE], "Labelling": [AUTHOR, NOTE]}.items():
            await go_to(page, view)
            await shows(*texts)

        log = io.StringIO()
        csv.writer(log).writerows([["time", "cell", "ue", "ul_snr"], *([T0 + t, CELL, AUTHOR, 20] for t in range(30))])
        for content, texts in [(MARKUP, []), (log.getvalue(), [MARKUP, CELL, f"UE {AUTHOR}"])]:
            file = {"name": MARKUP.replace("/", ""), "mimeType": "text/csv", "buffer": content.encode()}
            await page.get_by_label("Log file").set_input_files(file)
            await page.get_by_role("button", name="Upload").click()
            await (shows(*texts) if texts else shows("id=planted", within="#messages"))

        await page.get_by_role("link", name="Report").click()
        await shows(CELL, AUTHOR, NOTE, within="article")
        exports += [await page.saved(f"{table} (CSV)") for table in ("Cells", "Incidents", "Policy changes")]
        await page.goto((await page.saved("HTML")).rename(tmp_path / "report.html").as_uri())
        await shows(CELL, AUTHOR, NOTE, within="article")

    for export in exports:
        with export.open(encoding="utf-8-sig", newline="") as file:
            hostile = [field for row in csv.reader(file) for field in row if MARKUP in field]
        assert f"'{CELL}" in hostile and all(field[0] in "'<" for field in hostile)


async def test_hostile_names_sites_reasons_and_problems_stay_text_for_the_person_on_call(tmp_path, page):
    shows, reason, unlisted = partial(shows_as_text, page), f"why{MARKUP}", f"gone{MARKUP}"
    async with rapp_with_a_hostile_cell(tmp_path) as rapp:
        await sign_in_as_the_hostile_author(page, rapp)
        await page.get_by_role("link", name="Names and places").click()
        csv.writer(text := io.StringIO()).writerows([["cell", "site", MARKUP], [unlisted, SITE, ""]])
        file = {"name": "cells.csv", "mimeType": "text/csv", "buffer": text.getvalue().encode()}
        await page.get_by_label("File of cells").set_input_files(file)
        await press(page, "Import")
        await shows(f"no xApp has {unlisted}", f"left out: {MARKUP}", SITE)

        await page.get_by_role("link", name=CELL).click()
        for label, typed in {"Name": NAME, "Site": SITE, "Neighbours": unlisted}.items():
            await page.get_by_label(label, exact=True).fill(typed)
        await press(page, "Save")
        await shows(f"Name{NAME}Id{CELL}Site{SITE}Neighbours{unlisted}")
        await go_to(page, "Cells")
        await page.locator(".tile").click()
        await press(page, "Acknowledge")
        await shows(NAME, SITE, unlisted, f"Acknowledged by {AUTHOR}")
        await page.get_by_text("Silence this cell").click()
        await page.get_by_label("Reason").fill(reason)
        await press(page, "Silence")
        await shows(f"Silenced {NAME}", within="#messages")

        for view in ("Cells", "Incidents", "Labelling", "Tuning", "Report"):
            await go_to(page, view)
            await shows(NAME, SITE, CELL)
        await go_to(page, "On call")
        await shows(NAME, reason, AUTHOR, f"to{MARKUP}", f"It said {MARKUP}")
        await press(page, "Send a test page")
        await shows(f"It said {MARKUP}", within="[aria-label='Test page']")
        await page.get_by_label("Cells to silence").fill(MARKUP)
        await page.get_by_label("Reason").fill(reason)
        await press(page, "Silence")
        await shows("No xApp has a cell", "id=planted", within="#messages")


ATTEMPTS = """async (api) => {
  const [url, body] = [`${api}/labels`, JSON.stringify({start_s: 1, end_s: 2, label: "jammed"})];
  const typed = {"Content-Type": "application/json"};
  const attempts = [
    [url, {method: "POST", mode: "no-cors", body: new Blob([body])}],
    [url, {method: "POST", headers: typed, body}],
    [url, {method: "POST", headers: {...typed, "X-Jamwatch-Key": "a guess"}, body}],
    [`${api}/labels/import`, {method: "POST", mode: "no-cors", body: "start,end\\n1750000000,1750000009"}],
    [`${api}/session`, {method: "DELETE"}],
    [`${api}/cells`, {}],
  ];
  const read = ([url, options]) => fetch(url, {credentials: "include", ...options})
    .then((answer) => answer.text(), () => "");
  return Promise.all(attempts.map(read));
}"""


async def test_another_site_cannot_act_or_read_with_the_sign_in(tmp_path, page):
    site, cookies_seen = FastAPI(), {}

    @site.get("/")
    def lure(request: Request):
        cookies_seen.update(request.cookies)
        form = f'<form method="post" action="{api}/jobs/search"><button>Go</button></form>'
        return HTMLResponse(f'{form}<iframe src="{rapp.url}/console/"></iframe>')

    async with running_rapp(tmp_path) as rapp, serve_http(site, "127.0.0.1", 0) as port:
        api = f"{rapp.url}/api/v1"
        await page.enter(rapp)
        assert "token" not in page.url and await page.evaluate("document.cookie") == ""
        assert rapp.tokens.admin not in await page.evaluate("JSON.stringify(localStorage)")

        # Another port of the same host is the same site to a browser, and gets even a strict cookie.
        for host in ("localhost", "127.0.0.1"):
            other = await page.context.new_page()
            await other.goto(f"http://{host}:{port}/")
            assert set(await other.evaluate(ATTEMPTS, api)) == {""}
            assert await other.frame_locator("iframe").locator("#view").count() == 0
            async with other.expect_response(f"{api}/jobs/search") as answer:
                await other.get_by_role("button").click()
            assert (await answer.value).status == 401
            await other.close()

        assert cookies_seen
        async with httpx.AsyncClient(cookies=cookies_seen, trust_env=False) as client:
            for headers in ({}, {KEY_HEADER: "a guess"}):
                assert (await client.get(f"{api}/cells", headers=headers)).status_code == 401
        assert await rapp.api.get("/labels") == await rapp.api.get("/jobs") == []
        await page.reload()
        await page.get_by_role("heading", name="Cells").wait_for()
