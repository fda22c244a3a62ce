"""Changing the zone, and the hour that comes twice. Madrid's clocks go back at 01:00 UTC on 26 October 2025."""

import re
from urllib.parse import parse_qs

import pytest

from tests.console.steps import PHONE, card, go_to, press
from tests.support.network import LAP_S, Network
from tests.support.rapp import log_csv, running_rapp

CHANGE_S = 1_761_440_400


@pytest.fixture
def browser_zone():
    return "Europe/Madrid"


async def test_a_time_in_the_repeated_hour_is_asked_about_and_shown_with_its_offset(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await page.enter(rapp)
        await page.get_by_label("Time zone").select_option("local")
        await go_to(page, "Report")
        start, end = page.get_by_label("From ("), page.get_by_label("To (")
        for skipped_or_repeated in ("2025-03-30 02:30", "2025-06-15 2:30 pm", "2025-10-26 02:30"):
            await start.fill(skipped_or_repeated)
            assert await start.get_attribute("aria-invalid") == "true"
        await press(page, "Show")
        await page.expect(page.locator("#messages")).to_contain_text("Add +02:00 for the first time, or +01:00")

        await start.fill("2025-10-26 02:30 +02:00")
        await end.fill("2025-10-26 02:30 +01:00")
        await press(page, "Show")
        await page.wait_for_url(lambda url: "end_s" in url)
        assert [int(value) for [value] in parse_qs(page.url.partition("?")[2]).values()] == [
            CHANGE_S - 1800,
            CHANGE_S + 1800,
        ]
        await page.reload()
        await page.expect(end).to_have_value("2025-10-26 02:30:00 +01:00")


async def test_an_axis_stays_on_round_times_across_the_change_and_its_labels_never_touch(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(60, start_s=CHANGE_S))
        await page.enter(rapp)
        await page.get_by_label("Time zone").select_option("local")
        labels = page.locator(".axis").first.locator("time")
        for hours, texts in {
            4: ["01:30", "02:00 +02:00", "02:30 +02:00", "02:00 +01:00", "02:30 +01:00", "03:00", "03:30"],
            96: ["12:00", "2025-10-25", "12:00", "2025-10-26", "12:00", "2025-10-27", "12:00"],
        }.items():
            span = f"start_s={CHANGE_S - hours * 1800}&end_s={CHANGE_S + hours * 1800}"
            await page.goto(f"{rapp.url}/console/#/labelling?log=1&{span}")
            await page.expect(labels).to_have_text(texts)
        await page.set_viewport_size(PHONE)
        await page.wait_for_function(
            """() => {
              const boxes = [...document.querySelector(".axis").children]
                .filter((label) => label.checkVisibility({ visibilityProperty: true }))
                .map((label) => label.getBoundingClientRect());
              return boxes.length > 1 && boxes.every((box, index) => !index || box.left > boxes[index - 1].right);
            }"""
        )


async def test_changing_the_zone_or_the_theme_keeps_what_was_typed_and_the_moment_that_it_meant(tmp_path, page):
    expect = page.expect
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(60))
        await page.enter(rapp)
        await page.goto(f"{rapp.url}/console/#/labelling?log=1")
        timeline = page.get_by_role("region", name="Timeline")
        await timeline.get_by_label("From (").fill("2025-06-15 15:06:50")
        await timeline.get_by_label("To (").fill("-2h")
        await timeline.get_by_label("Note").fill("half a thought")
        await page.get_by_label("Time zone").select_option("local")
        await page.get_by_label("Theme").select_option("dark")
        await expect(timeline.get_by_label("From (Europe/Madrid)")).to_have_value("2025-06-15 17:06:50")
        await expect(timeline.get_by_label("To (Europe/Madrid)")).to_have_value("-2h")
        await expect(timeline.get_by_label("Note")).to_have_value("half a thought")
        await expect(timeline.locator(".axis").first).to_contain_text("17:07:00")


async def test_no_view_is_left_with_a_time_or_a_heading_of_the_old_zone(tmp_path, page):
    expect, view, zone = page.expect, page.locator("#view"), page.get_by_label("Time zone")
    async with Network(tmp_path) as network:
        await network.play(LAP_S)
        [incident, _] = await network.api.until("/incidents", lambda found: sum(bool(i["outcome"]) for i in found) == 2)
        await network.api.put(f"/incidents/{incident['id']}/verdict", {"verdict": "confirmed"})
        await network.api.post("/rollouts", {"parameters": {"persistence_s": 1}})
        await page.enter(network.rapp)
        own = f"cell={incident['cell']}"
        for address in ("incidents", f"incident?id={incident['id']}", f"labelling?{own}", "report?start_s=1", "cells"):
            await page.goto(f"{network.rapp.url}/console/#/{address}")
            await page.reload()
            await expect(view).to_contain_text("2025-06-15 15:07:2")
            await expect(view).not_to_contain_text("Loading")
            await zone.select_option("local")
            await expect(view).to_contain_text("2025-06-15 17:07:2")
            await expect(view).not_to_contain_text(re.compile(r"\(UTC\)|2025-06-15 15:0"))
            await zone.select_option("UTC")

        await go_to(page, "Tuning")
        stage = card(page, "Rollout 1").get_by_role("combobox")
        [chosen] = await stage.select_option(index=1)
        await zone.select_option("local")
        await expect(stage).to_have_value(chosen)
