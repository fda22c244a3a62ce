"""What the console must not let an operator overlook, and the keyboard's place."""

import time

from fastapi import FastAPI

from jamwatch.api.views import CellView, ModelView
from jamwatch.service.http import serve_http
from tests.console.steps import press
from tests.support.network import JAM_S, Network
from tests.support.programs import free_port
from tests.support.rapp import T0, log_csv, running_rapp


def cell_with_a_model(name, *, overruled_sem):
    counts = dict.fromkeys(("reports", "agreed", "only_model_flagged", "only_sem_flagged", "left_to_sem"), 0)
    model = ModelView(
        sha256="0" * 64, revision=1, state="running", reason=None, message=None, overruled_sem=overruled_sem, **counts
    )
    unknown = dict.fromkeys(("last_report_s", "period_s", "policy_id", "shadow", "incident"))
    return CellView(
        cell=name, state="clear", ues=1, flagged_ues=0, channels=(), policy_revision=0, model=model, **unknown
    )


async def test_a_model_that_overrules_sem_shows_in_every_view_and_auto_approval_is_named(tmp_path, page):
    expect, xapp = page.expect, FastAPI()
    cells = [cell_with_a_model("north", overruled_sem=False), cell_with_a_model("south", overruled_sem=True)]

    @xapp.get("/api/v1/{resource}")
    def answer(resource: str):
        return cells if resource == "cells" else []

    async with serve_http(xapp, "127.0.0.1", 0) as port:
        peers = {"xapp_urls": [f"http://127.0.0.1:{port}"], "xapp_grpc": [f"127.0.0.1:{free_port()}"]}
        async with running_rapp(tmp_path, auto_approve=True, **peers) as rapp:
            await page.enter(rapp)
            await expect(page.locator(".tile.warn")).to_contain_text("southIts model has lately called clean")
            await page.get_by_role("link", name="Tuning").click()
            await expect(page.get_by_role("region", name="New job")).to_contain_text("by itself")
            await expect(page.locator("#problems")).to_contain_text("may be missing a jammer in south.")
            cells.pop()
            await expect(page.locator("#problems")).not_to_contain_text("may be missing")


async def test_arrow_keys_step_through_a_picker_and_the_report_owns_to_unreviewed_incidents(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        await expect(page).to_have_title("2 jammed · Jamwatch")
        await page.get_by_role("navigation").get_by_role("link", name="Incidents").click()
        picker = page.get_by_label("Cell", exact=True)
        await picker.focus()
        for cell in sorted(network.cells):
            await page.keyboard.press("ArrowDown")
            await expect(page.locator("tbody td:nth-child(2)")).to_have_text([cell])
            await expect(picker).to_be_focused()

        await page.goto(f"{network.rapp.url}/console/#/report?start_s=1&end_s={time.time()}")
        await expect(page.locator("article")).to_contain_text("unreviewed incidents may add to it")


async def test_a_log_with_other_column_names_is_refused_with_advice_that_works_here(tmp_path, page):
    expect, rows = page.expect, "".join(f"{T0 + second},20\n" for second in range(30))
    file = {"name": "day.csv", "mimeType": "text/csv", "buffer": f"my clock,my level\n{rows}".encode()}
    async with running_rapp(tmp_path) as rapp:
        await page.enter(rapp)
        await page.get_by_role("link", name="Labelling").click()
        await page.get_by_label("Log file").set_input_files(file)
        await page.get_by_role("button", name="Upload").click()
        await expect(page.locator("#messages")).to_contain_text("with OURS=YOURS under “Other column names”.")
        await page.get_by_label("Other column names").fill("time=my clock, ul_snr=my level")
        await page.get_by_role("button", name="Upload").click()
        await expect(page.get_by_role("region", name="Timeline")).to_contain_text("30 reports")

        await page.get_by_label("Schedule file").set_input_files(file)
        await press(page, "Preview")
        await expect(page.get_by_role("dialog")).to_contain_text("Rename them in the file's header")
        await press(page, "Cancel")
        await press(page, "Preview")
        await expect(page.locator("#messages")).to_contain_text("Choose a file first")
        await page.get_by_role("link", name="Report").click()
        await expect(page.locator("#messages")).to_be_empty()


async def test_a_refused_model_approval_gives_each_cause_once(tmp_path, page, library):
    library("lightgbm")
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(420, [(40, 60), (200, 220), (380, 400)], labelled=True))
        await rapp.api.post("/jobs/compare", {"models": ["lightgbm"]})
        await page.enter(rapp)
        await page.get_by_role("link", name="Tuning").click()
        await page.expect(page.get_by_role("region", name="Job", exact=True)).to_contain_text("Keep SEM.")
        await page.expect(page.get_by_text("where 3 are needed")).to_have_count(1)
        await page.expect(page.get_by_role("button", name="Run in shadow")).to_have_count(0)
