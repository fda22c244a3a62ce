"""What the time fields make of what is typed. The browser is in Asia/Kolkata."""

import time
from datetime import UTC, datetime
from urllib.parse import parse_qs

import pytest

from tests.console.steps import go_to, press
from tests.support.rapp import running_rapp

DATES = {
    "2025-06-15 14:30": "2025-06-15 14:30:00",
    "2025-06-15T4:30:09.5": "2025-06-15 04:30:09",
    " 2025-06-15 ": "2025-06-15 00:00:00",
    "2025-06-15T14:30:00Z": "2025-06-15 20:00:00",
    "2025-06-15 14:30 UTC": "2025-06-15 20:00:00",
    "2025-06-15 14:30-0200": "2025-06-15 22:00:00",
    "1750000000": "2025-06-15 20:36:40",
}
NO_TIMES = ["2h", "-2", "-", "+2 months", "-1h30", "2025-02-30", "2025-06-15 25:00", "03/04/2025", "+99999999w", "t"]
FROM_NOW_S = {"NOW": 0, "-2h": -7200, "+30m": 1800, "now - 1h 30 min": -5400, "-1.5 days": -129_600}


async def test_a_field_shows_what_its_text_means_in_the_chosen_zone(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await page.enter(rapp)
        await page.get_by_label("Time zone").select_option("local")
        await go_to(page, "Report")
        start, meaning = page.get_by_label("From ("), page.locator(".time-field > span").first
        for text, meant in DATES.items():
            await start.fill(text)
            assert (await meaning.inner_text()).startswith(f"{meant} Asia/"), text
        for text in NO_TIMES:
            await start.fill(text)
            assert await start.get_attribute("aria-invalid") == "true", text
        await press(page, "Show")
        await page.expect(page.locator("#messages")).to_contain_text("From: give now, -2h, +30m, or a date")


async def test_times_from_now_go_by_the_rapps_clock(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await page.clock.set_system_time(time.time() + 86_400)
        await page.enter(rapp)
        await go_to(page, "Report")
        for text, ahead_s in FROM_NOW_S.items():
            await page.get_by_label("From (").fill(text)
            shown = await page.locator(".time-field > span").first.inner_text()
            shown_s = datetime.fromisoformat(shown.removesuffix(" UTC")).replace(tzinfo=UTC).timestamp()
            assert shown_s == pytest.approx(time.time() + ahead_s, abs=20), text
        await page.get_by_label("From (").fill("-2h")
        await page.get_by_label("To (").fill("now")
        await press(page, "Show")
        await page.wait_for_url(lambda url: "end_s" in url)
        period = [float(value) for [value] in parse_qs(page.url.partition("?")[2]).values()]
        assert period == pytest.approx([time.time() - 7200, time.time()], abs=20)


async def test_a_download_is_of_the_period_that_was_typed_and_the_screen_follows(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await page.enter(rapp)
        await go_to(page, "Report")
        await page.get_by_label("From (").fill("2025-06-01")
        await page.get_by_label("To (").fill("2025-06-08")
        period = "From 2025-06-01 00:00:00 to 2025-06-08 00:00:00"
        assert period in (await page.saved("HTML")).read_text()
        await page.expect(page.locator("article")).to_contain_text(period)
