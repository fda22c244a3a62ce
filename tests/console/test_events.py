"""From a page's link to an event's region."""

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from tests.console.steps import PHONE, card, fits_the_screen, go_to, press
from tests.support.network import Network
from tests.support.rapp import running_rapp
from tests.support.town import Town

MARKUP = '</title><img src=x onerror="alert(1)">'


async def test_a_page_leads_to_its_event_where_one_press_takes_every_cell(tmp_path, page):
    async with Network(tmp_path, log=generate(SCENARIOS["hunt"])) as network:
        await network.simulator.player.play(0, 74)
        (event,) = await network.api.until("/events", lambda found: len(found) == 1 and found[0]["unacknowledged"] > 2)
        first = (await network.api.get("/incidents"))[-1]
        await page.enter(network.rapp)
        await page.goto(f"{network.rapp.url}/#/incident?id={first['id']}")
        await page.get_by_role("link", name="where to look").click()
        await page.expect(card(page, "Where to look")).to_contain_text("No region")
        await press(page, "Acknowledge")
        await page.expect(page.get_by_text("Acknowledged by operator")).to_be_visible()
        await network.api.until(
            "/incidents", lambda found: sum(bool(each["acknowledged_by"]) for each in found) >= event["unacknowledged"]
        )


async def test_the_region_is_drawn_on_a_phone_and_in_the_pack_and_names_and_notes_stay_text(tmp_path, page):
    town = Town()
    await page.set_viewport_size(PHONE)
    async with running_rapp(tmp_path / "rapp") as rapp:
        await town.place(rapp, **{cell: f"{cell}{MARKUP}" for cell in town.log.cell_names})
        await town.play(rapp)
        await page.enter(rapp)
        await go_to(page, "Events")
        await page.locator("tbody a").click()
        await page.expect(page.locator(".plan .region")).to_have_count(2)
        await page.get_by_label("Note").fill(MARKUP)
        await press(page, "Confirm all")
        await page.expect(card(page, "Verdict")).to_contain_text(MARKUP)
        (event,) = await rapp.api.until("/events", lambda found: not any(each["unjudged"] for each in found))
        assert event["verdict"] == "confirmed"
        await page.get_by_label("Time zone").select_option("UTC")
        await page.expect(page.locator(".switching")).to_contain_text("UTC")
        assert await fits_the_screen(page) and not await page.locator("main img").count()
        assert "MultiPolygon" in (await page.saved("Region (GeoJSON)")).read_text()
        (pack := tmp_path / "pack.html").write_bytes((await page.saved("Evidence pack (HTML)")).read_bytes())

    await page.goto(pack.as_uri())
    await page.expect(page.locator(".switching")).to_contain_text(MARKUP)
    await page.expect(page.locator(".plan .region").first).to_have_css("fill-rule", "evenodd")
    assert await fits_the_screen(page) and not await page.locator("img").count()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Save the reports as CSV").click()
    assert (await (await download.value).path()).read_text().startswith("time,cell,ue,")
