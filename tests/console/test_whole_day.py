"""An operator's day in a real browser, on the whole loop."""

import csv
import json

import pytest

from tests.console.steps import go_to, press
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.rapp import T0, log_csv

# Flags come, but three seconds late, so that a search has something to mend.
SLOW = {"parameters": {"persistence_s": 3}, "approve": True}


async def drag(page, from_share, to_share):
    box = await page.locator(".surface").bounding_box()
    await page.mouse.move(box["x"] + from_share * box["width"], box["y"] + 60)
    await page.mouse.down()
    await page.mouse.move(box["x"] + to_share * box["width"], box["y"] + 60, steps=3)
    await page.mouse.up()


async def test_sign_in_watch_an_incident_label_tune_roll_out_and_roll_back(tmp_path, page):
    expect, requested = page.expect, []
    page.on("request", lambda request: requested.append(request.url))
    async with Network(tmp_path) as network:
        api, (cell, other) = network.api, network.cells
        await network.confirmed("/rollouts", SLOW)
        await network.play(JAM_S[0])

        await page.goto(network.rapp.url)
        await page.get_by_label("Your name").fill("ana")
        await page.get_by_label("Token").fill("not the right token")
        await page.keyboard.press("Enter")
        await expect(page.locator("#refusal")).to_contain_text("not a token")
        await page.get_by_label("Token").fill(network.rapp.tokens.admin)
        await page.keyboard.press("Enter")
        tile = page.locator(".tile", has_text=cell)
        await expect(tile).to_contain_text("Clear")

        await tile.focus()
        await network.play(15)
        await expect(tile).to_contain_text("dB under baseline on 1 of 1 UEs")
        await expect(page).to_have_title("2 jammed · Jamwatch")
        await page.keyboard.press("Enter")  # The tile was drawn anew, and has kept the keyboard.
        await expect(page.locator("header.grow")).to_contain_text("Open")
        await expect(page.get_by_role("region", name="Other cells")).to_contain_text(other)
        await network.play(3 * LAP_S - JAM_S[0] - 15)
        await expect(page.locator("header.grow")).to_contain_text("Cleared")
        await expect(page.locator(".panel-name strong")).to_have_text(["Uplink SNR", "RSRP mean"])
        await expect(page.get_by_role("img", name="Baseline detector")).to_have_accessible_name(
            "Baseline detector: 2 times, 15:07:20 for 20 s, 15:09:00 for 20 s"
        )

        await page.get_by_label("From (UTC)").fill("2025-06-15T15:07:20")
        await page.get_by_label("Note").fill("the van again")
        await press(page, "Confirm")
        await expect(page.get_by_role("region", name="Verdict")).to_contain_text("by ana")
        [label] = await api.get("/labels")
        assert (label["start_s"] - T0, label["end_s"] - T0, label["note"]) == (*JAM_S, "the van again")
        evidence = json.loads((await page.saved("Evidence (JSON)")).read_text())
        assert evidence["incident"]["verdict"] == "confirmed" and evidence["dates"]["onset"].startswith("2025-06-15T15")
        with (await page.saved("Reports (CSV)")).open() as file:
            assert (
                sum(row["label"] == "1" and row["time"].startswith("2025-06-15T") for row in csv.DictReader(file)) == 20
            )

        await go_to(page, "Labelling")
        await expect(page.get_by_role("region", name="Labelled so far")).to_contain_text("A search still needs")
        await drag(page, 70 / 300, 130 / 300)
        await press(page, "Clean")
        await expect(page.get_by_role("button", name="Withdraw label 2")).to_be_visible()
        [dragged] = await api.get("/labels/2/history")
        assert (dragged["start_s"] - T0, dragged["end_s"] - T0) == pytest.approx((70, 130), abs=1)
        assert (dragged["label"], dragged["cell"], dragged["author"]) == ("clean", cell, "ana")
        jams = [f"{T0 + lap * LAP_S + JAM_S[0]},{T0 + lap * LAP_S + JAM_S[1]}" for lap in range(3)]
        (schedule := tmp_path / "schedule.csv").write_text("\n".join(["start,end", *jams]))
        await page.get_by_label("Schedule file").set_input_files(schedule)
        await press(page, "Preview")
        await page.get_by_label("The time in between is clean").check()
        await press(page, "Import")
        await expect(page.get_by_role("region", name="Labelled so far")).to_contain_text("enough for a search")

        await go_to(page, "Tuning")
        await press(page, "Start a search")
        await expect(page.get_by_role("region", name="Job", exact=True)).to_contain_text("persistence_s")
        await expect(page.locator(".chart .point").first).to_be_visible()
        rollout = page.get_by_role("region", name="Rollout 2")
        await press(rollout, "Run in shadow")
        await expect(rollout).to_contain_text("It is in shadow. Every xApp confirmed revision 2")
        slow = (await network.play(LAP_S))["jammed"].to_numpy().sum()
        await expect(rollout).to_contain_text("of 200 reports")
        await press(rollout, "Roll out")
        await press(page.get_by_role("dialog"), "Roll out")
        await expect(rollout).to_contain_text("It is in force. Every xApp confirmed")
        assert (await network.play(LAP_S))["jammed"].to_numpy().sum() > slow

        await press(rollout, "Roll back")
        await press(page.get_by_role("dialog"), "Roll back")
        await expect(rollout).to_contain_text("Its cells now run revision 5 (rollout 1: persistence_s 3)")
        assert (await network.play(LAP_S))["jammed"].to_numpy().sum() == slow

        await go_to(page, "Report")
        await expect(page.locator("article")).to_contain_text("rollback")
        await page.get_by_label("Time zone").select_option("local")
        await expect(page.locator("article")).to_contain_text("Times are in Asia/")
        await go_to(page, "Incidents")
        await expect(page.get_by_role("link", name="2025-06-15 20:37:2").first).to_be_visible()

        await press(page, "Sign out")
        await expect(page.get_by_label("Token")).to_be_visible()
        assert not await page.context.cookies()
        assert all(url.removeprefix("blob:").startswith(network.rapp.url) for url in requested)


async def test_accepting_a_level_asks_first_and_a_wall_says_when_it_is_cut_off(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        await page.locator(".tile.bad").first.click()
        await press(page, "Accept as the new normal")
        await page.keyboard.press("Escape")
        assert {cell["state"] for cell in await network.api.get("/cells")} == {"jammed"}
        await press(page, "Accept as the new normal")
        await press(page, "Accept the level")
        await expect(page.locator("header.grow")).to_contain_text("Accepted")

        await page.enter(network.rapp, network.rapp.tokens.read)
        await expect(page.locator("#who")).to_have_text("Read-only")
        await page.locator(".tile.bad").click()
        await expect(page.get_by_role("button", name="Confirm")).to_be_disabled()
        await go_to(page, "Cells")
        await network.stop_xapp(0)
        await expect(page).to_have_title("2 silent · Jamwatch")
    await expect(page.locator("#problems")).to_contain_text("The rApp does not answer. What you see is from")
    await expect(page).to_have_title("Cut off · Jamwatch")
    await expect(page.locator(".tile .row .badge")).to_have_text(["Unknown", "Unknown"])
    await expect(page.locator(".count")).to_have_text(["Unknown2"])


async def test_a_comparison_shows_its_verdict_and_its_model_goes_through_shadow(tmp_path, page, library):
    library("lightgbm")
    expect, jams = page.expect, [(start, start + 20) for start in range(40, 400, 80)]
    async with Network(tmp_path) as network:
        await network.play(LAP_S)
        for day in (1, 2, 3):
            content = log_csv(420, jams, labelled=True, seed=day, start_s=T0 - 86_400 * day)
            await network.api.post("/logs", content=content)
        await page.enter(network.rapp)
        await go_to(page, "Tuning")
        await page.get_by_label("Models to compare").select_option("lightgbm")
        await press(page, "Compare models")
        job = page.get_by_role("region", name="Job", exact=True)
        await expect(job).to_contain_text("meets every condition")
        await expect(job).to_contain_text("SEM, tuned")
        assert "LightGBM" in (await page.saved("Full report (HTML)")).read_text()

        rollout = page.get_by_role("region", name="Rollout 1")
        await press(rollout, "Run in shadow")
        await network.api.until(
            "/cells", lambda cells: all((c["shadow_model"] or {}).get("state") == "running" for c in cells)
        )
        await network.play(LAP_S)
        await expect(rollout).to_contain_text("The shadow agreed on")
        await press(rollout, "Roll out")
        await press(page.get_by_role("dialog"), "Roll out")
        await go_to(page, "Cells")
        await expect(page.locator(".tile").first).to_contain_text("Learned model")
