"""From a page's link to its acknowledgement, test pages and silences, in a real browser on the whole loop."""

import asyncio
import time

import pytest

from tests.console.steps import PHONE, button, card, fits_the_screen, go_to, name_cells, polls, press, slow_double_click
from tests.support.network import JAM_S, Network
from tests.support.programs import eventually, free_port
from tests.support.saving import webhook


def paged(inbox, event):
    return [body for body in inbox.accepted if body["event"] == event]


async def test_a_pages_link_leads_through_signing_in_to_acknowledging_on_a_phone(tmp_path, page):
    expect, port = page.expect, free_port()
    async with webhook() as inbox:
        paging = {"webhook_url": inbox.url, "console_url": f"http://127.0.0.1:{port}"}
        async with Network(tmp_path, xapp_settings=paging, port=port) as network:
            harbour, airport = await name_cells(network)
            # Cells this far apart get a page each, so that taking one leaves the other.
            far_away = {"cell": airport, "name": "Airport", "latitude_deg": 54.35, "longitude_deg": -6.2}
            await network.api.put("/cell-details", {"cells": [far_away]})
            await asyncio.to_thread(network.rapp.parts.share_with_xapps)
            await network.play(JAM_S[0] + 15)
            await eventually(lambda: len(paged(inbox, "incident.opened")) == 2)
            await network.api.until("/incidents", lambda found: len(found) == 2)
            [link] = [body["link"] for body in paged(inbox, "incident.opened") if body["cell"] == harbour]

            await page.set_viewport_size(PHONE)
            await page.route("**/plotly-*", lambda route: route.abort())
            await page.goto(link)
            await page.get_by_label("Your name").fill("ana")
            await page.get_by_label("Token").fill(network.rapp.tokens.admin)
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("heading", level=1)).to_have_text("Harbour")
            place = f"Id{harbour}SitePier 4Coordinates53.35, -6.2NeighboursAirportJammed"
            await expect(card(page, "Cell")).to_contain_text(place)
            await expect(card(page, "Evidence")).to_contain_text("The charts could not be loaded")
            await expect(button(page, "Acknowledge")).to_be_in_viewport(ratio=1)
            await press(page, "Acknowledge")
            await expect(page.locator("header.grow")).to_contain_text("Acknowledged by ana, ")
            await expect(button(page, "Acknowledge")).to_be_hidden()
            [told] = await eventually(lambda: paged(inbox, "incident.acknowledged"))
            assert (told["cell"], told["author"]) == (harbour, "ana")

            await page.unroute("**/plotly-*")
            await expect(page.locator(".plot .js-line").first).to_be_attached()
            assert await fits_the_screen(page)
            for view, items in [("Cells", ".tile"), ("Cells", ".items > li"), ("Incidents", "tbody tr")]:
                await go_to(page, view)
                await expect(page.locator(f"{items}:has(.urgent)")).to_contain_text(["Airport"])
                await expect(page.locator(f"{items} .urgent")).to_have_count(1)
                assert await fits_the_screen(page)


async def test_destinations_show_who_would_not_be_paged_and_a_test_page_goes_once(tmp_path, page):
    expect = page.expect
    async with (
        webhook() as inbox,
        webhook() as refusing,
        Network(tmp_path, 4, 2, {"webhook_url": inbox.url, "alarm_url": None}, webhook_url=refusing.url) as network,
    ):
        refusing.status_for = lambda _: 403
        await network.stop_xapp(1)
        await page.enter(network.rapp)
        await go_to(page, "On call")
        rows = card(page, "Destinations").locator("tbody tr")
        await expect(rows).to_contain_text(["webhookNo failure", "Cannot be asked", "The rAppwebhook"])
        await slow_double_click(page, button(page, "Send a test page"))
        results = page.get_by_role("status", name="Test page").locator("tbody tr")
        await expect(results).to_contain_text(["webhookAccepted", "Cannot be asked", "webhookNot taken"])
        await expect(results.last).to_contain_text("403")
        await polls(page, 1)
        assert [body["author"] for body in paged(inbox, "test.page")] == ["operator"]


@pytest.mark.parametrize(
    ("rapp_settings", "warning"),
    [
        ({}, "No destination is set, so nobody would be paged."),
        ({"webhook_url": "http://127.0.0.1:{}"}, "has no destination, so its jams would page nobody."),
    ],
)
async def test_it_says_when_a_jam_would_page_nobody(tmp_path, page, rapp_settings, warning):
    settings = {name: value.format(free_port()) for name, value in rapp_settings.items()}
    async with Network(tmp_path, xapp_settings={"alarm_url": None}, **settings) as network:
        await page.enter(network.rapp)
        await go_to(page, "On call")
        await page.expect(card(page, "Destinations").locator(".notice.bad")).to_contain_text(warning)


async def test_a_silence_from_a_cell_goes_by_the_rapps_clock_and_holds_its_page_until_it_is_ended(tmp_path, page):
    expect = page.expect
    async with webhook() as inbox, Network(tmp_path, xapp_settings={"webhook_url": inbox.url}) as network:
        harbour, airport = await name_cells(network)
        await page.clock.set_system_time(time.time() - 5 * 3600)
        await page.enter(network.rapp)
        await page.locator(".tile", has_text="Harbour").click()
        await page.get_by_text("Silence this cell").click()
        await page.get_by_label("Ends").fill("+30m")
        await page.get_by_label("Reason").fill("antenna work")
        await polls(page, 2, "/incidents")
        await page.keyboard.press("Enter")
        await expect(page.locator("header.grow")).to_contain_text("Silenced until")
        [silence] = await network.api.get("/silences")
        assert (silence["cells"], silence["reason"]) == ([harbour], "antenna work")
        assert silence["end_s"] - silence["start_s"] == pytest.approx(1800, abs=10)

        await go_to(page, "Cells")
        await expect(page.locator(".tile", has_text="Silenced until").locator("strong")).to_have_text(["Harbour"])
        await network.play(JAM_S[0] + 15)
        await eventually(lambda: paged(inbox, "incident.opened"))
        await page.locator(".tile.bad", has_text="Harbour").click()
        await expect(page.locator("header.grow")).to_contain_text("Silenced until")
        await go_to(page, "On call")
        assert [body["cell"] for body in paged(inbox, "incident.opened")] == [airport]
        await press(page, "End now")
        await expect(card(page, "Silences").locator("tbody tr")).to_contain_text(["EndedHarbour"])
        await eventually(lambda: len(paged(inbox, "incident.opened")) == 2)


async def test_a_silence_needs_known_cells_or_an_explicit_choice_of_all(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        api, cells, messages = network.api, await name_cells(network), page.locator("#messages")
        await page.enter(network.rapp)
        await go_to(page, "On call")
        rows, chooser = card(page, "Silences").locator("tbody tr"), page.get_by_label("Cells to silence")
        await page.get_by_label("Reason").fill("a drill")
        await press(page, "Silence")
        await expect(messages).to_contain_text("Choose the cells to silence, or tick Every cell.")
        await chooser.fill("Harbor")
        await press(page, "Silence")
        await expect(messages).to_contain_text("No xApp has a cell 'Harbor'")
        assert await api.get("/silences") == []

        for text in ("harbour", cells[1]):
            await chooser.fill(text)
            await page.keyboard.press("Enter")
        await page.get_by_label("Starts").fill("+2h")
        await press(page, "Silence")
        await expect(messages).to_contain_text("must end after it starts")
        await page.get_by_label("Ends").fill("+3h")
        await polls(page, 2, "/silences")
        await press(page, "Silence")
        await expect(rows).to_contain_text(["PlannedHarbourAirport"])
        assert {cell["silenced_until_s"] for cell in await api.get("/cells")} == {None}

        await page.get_by_label("Every cell").check()
        await page.get_by_label("Reason").fill("an upgrade")
        await press(page, "Silence")
        await press(page.get_by_role("dialog"), "Silence every cell")
        await expect(rows).to_contain_text(["RunningEvery cell", "Planned"])
        await expect(page.get_by_label("Every cell")).not_to_be_checked()
        assert all(cell["silenced_until_s"] for cell in await api.get("/cells"))

        # The planned silence's button moves up under the second click.
        await slow_double_click(page, button(page, "End now"))
        await polls(page, 1, "/silences")
        await expect(rows).to_contain_text(["Planned", "Ended"])
        await press(page, "Cancel")
        await expect(rows).to_contain_text(["Cancelled", "Ended"])
        assert all(silence["end_s"] <= time.time() for silence in await api.get("/silences"))


async def test_the_read_token_sees_it_all_and_can_change_none_of_it(tmp_path, page):
    expect = page.expect

    async def are_disabled(*names):
        for name in names:
            await expect(button(page, name)).to_be_disabled()

    async with Network(tmp_path) as network:
        await network.api.post("/silences", {"end_s": time.time() + 600, "reason": "a drill"})
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp, network.rapp.tokens.read)
        await page.locator(".tile.bad").first.click()
        await page.get_by_text("Silence this cell").click()
        await are_disabled("Acknowledge", "Silence")
        await go_to(page, "On call")
        await expect(card(page, "Destinations")).to_contain_text("alarm_manager")
        await expect(card(page, "Silences")).to_contain_text("a drill")
        await are_disabled("Send a test page", "End now", "Silence")
        await go_to(page, "Cells")
        await page.get_by_role("link", name="Names and places").click()
        await are_disabled("Import")
        assert network.cells[0] in (await page.saved("Export (CSV)")).read_text()


@pytest.mark.parametrize(("status", "row"), [(503, "Failing"), (400, "Refused some")])
async def test_a_destination_that_does_not_take_a_real_page_says_so(tmp_path, page, status, row):
    async with webhook() as inbox, Network(tmp_path, xapp_settings={"webhook_url": inbox.url}) as network:
        inbox.status_for = lambda _: status
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        await go_to(page, "On call")
        await page.expect(card(page, "Destinations").locator("tr", has_text="webhook")).to_contain_text(row)
