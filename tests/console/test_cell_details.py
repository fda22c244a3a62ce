"""Naming, placing and retiring cells in a real browser, on the whole loop."""

import csv

from tests.console.steps import button, card, go_to, name_cells, polls, press
from tests.support.network import JAM_S, Network
from tests.support.programs import eventually
from tests.support.rapp import T0
from tests.support.saving import webhook


async def test_a_named_cell_goes_by_its_name_in_every_view_with_its_id_at_hand(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        harbour, airport = await name_cells(network)
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        await expect(page.locator(".tile").first).to_contain_text(f"HarbourPier 4 · {harbour}")
        await expect(card(page, "Latest incidents")).to_contain_text(f"Tower · {airport}")
        await expect(page.locator(".lane-name")).to_have_text(["Airport", "Harbour"])
        for sought, name in [("AIRP", "Airport"), ("4 pier", "Harbour"), (airport, "Airport")]:
            await page.get_by_label("Find a cell").fill(sought)
            await expect(page.locator(".tile strong")).to_have_text([name])

        options = [f"Airport · Tower · {airport}", f"Harbour · Pier 4 · {harbour}"]
        for view, picker in [("Labelling", "Cell"), ("Tuning", "Tune for"), ("Incidents", "Cell")]:
            await go_to(page, view)
            await expect(page.get_by_role("combobox", name=picker).locator("option")).to_contain_text(options)
        await page.get_by_label("Cell", exact=True).select_option(label=options[0])
        await expect(page.locator("tbody .cell-label")).to_have_text([f"AirportTower · {airport}"])
        await page.goto(f"{network.rapp.url}/console/#/report?start_s={T0}&end_s={T0 + 100}")
        await expect(card(page, "Incidents")).to_contain_text(f"HarbourPier 4 · {harbour}")


async def test_an_edit_outlasts_polling_and_a_refusal_and_keeps_a_colleagues_change(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        api, (harbour, airport) = network.api, network.cells
        await api.put("/cell-details", {"cells": [{"cell": airport, "name": "Airport"}]})
        await page.enter(network.rapp)
        await page.locator(".tile", has_text=harbour).click()
        await page.get_by_label("Name", exact=True).fill("Harbour")
        await api.put("/cell-details", {"cells": [{"cell": harbour, "site": "Pier 4"}]})
        await expect(card(page, "Cell")).to_contain_text("Pier 4")
        await expect(page.get_by_label("Name", exact=True)).to_be_focused()

        for label, text, refusal in [
            ("Latitude", "91", "Latitude: give decimal degrees"),
            ("Latitude", "53,35", "both the latitude and the longitude"),
            ("Longitude", "6 west", "Longitude: give decimal degrees"),
        ]:
            await page.get_by_label(label).fill(text)
            await page.keyboard.press("Enter")
            await expect(page.locator("#messages")).to_contain_text(refusal)
        await page.get_by_label("Longitude").fill("0")
        await page.get_by_label("Neighbours").fill("Nowhere")
        await page.keyboard.press("Enter")
        await press(page, "Save")
        await expect(page.locator("#messages")).to_contain_text(f"{harbour}: its neighbour 'Nowhere' is not a cell")
        await press(page, "Remove Nowhere")
        await page.get_by_label("Neighbours").fill("airport")
        await press(page, "Save")
        await expect(page.get_by_role("heading", level=1)).to_have_text("Harbour")
        await expect(card(page, "Cell")).to_contain_text("Coordinates53.35, 0NeighboursAirport")
        place = {"site": "Pier 4", "latitude_deg": 53.35, "longitude_deg": 0, "neighbours": [airport]}
        assert await api.get("/cell-details/one", cell=harbour) == {"cell": harbour, "name": "Harbour", **place}


async def test_a_file_is_imported_with_its_slips_shown_and_is_exported_again(tmp_path, page):
    expect = page.expect

    async def store(text):
        file = {"name": "cells.csv", "mimeType": "text/csv", "buffer": text.encode()}
        await page.get_by_label("File of cells").set_input_files(file)
        await press(page, "Import")

    async with Network(tmp_path) as network:
        first, second = network.cells
        await page.enter(network.rapp)
        await page.get_by_role("link", name="Names and places").click()
        await store(f"cell,lat,lon\n{first},north,1\n")
        await expect(page.locator("#messages")).to_contain_text("is not in decimal degrees")
        await store(f"cell,name,owner\n{first},Café,us\n{second},,us\ngnb_slip,Slip,them\n")
        for words in ("2 cells changed, 1 unchanged.", "no xApp has gnb_slip", "Columns left out: owner."):
            await expect(card(page, "From a file")).to_contain_text(words)
        await expect(page.locator("#messages")).not_to_contain_text("decimal degrees")
        await expect(page.locator("tbody tr")).to_have_text(["gnb_slipSlipNot listed", f"{first}Café", second])

        await page.get_by_role("link", name="gnb_slip").click()
        await page.get_by_label("Name", exact=True).fill("")
        await press(page, "Save")
        await expect(page.locator("#messages")).to_contain_text("saved")
        await page.go_back()
        with (await page.saved("Export (CSV)")).open(encoding="utf-8-sig") as file:
            assert {row["cell"]: row["name"] for row in csv.DictReader(file)} == {first: "Café", second: ""}


async def test_only_a_silent_cell_can_be_retired_and_it_asks_first(tmp_path, page):
    expect = page.expect
    async with (
        webhook() as inbox,
        Network(tmp_path, xapp_settings={"webhook_url": inbox.url, "telemetry_grace_s": 0}) as network,
    ):
        harbour, airport = await name_cells(network)
        await network.play(5)
        await page.enter(network.rapp, network.rapp.tokens.read)
        await page.locator(".tile", has_text="Harbour").click()
        await expect(button(page, "Save")).to_be_disabled()
        await expect(button(page, "Retire")).to_be_hidden()
        network.simulator.settings.reconnect_s = 600
        network.simulator.links[harbour].disconnect()
        await expect(button(page, "Retire")).to_be_disabled()
        await eventually(lambda: "telemetry.lost" in inbox.events())

        await page.enter(network.rapp)
        await page.locator(".tile", has_text="Harbour").click()
        await button(page, "Retire").dblclick()
        await expect(page.get_by_role("dialog")).to_contain_text(f"Harbour · Pier 4 · {harbour} leaves the list")
        await page.keyboard.press("Escape")
        await polls(page, 1)
        assert len(await network.api.get("/cells")) == 2
        await press(page, "Retire")
        await press(page, "Retire the cell")
        await expect(page.locator(".tile strong")).to_have_text(["Airport"])
        await expect(page.locator("#messages")).to_have_text("The cell is retired.")
        await eventually(lambda: "telemetry.retired" in inbox.events())

        await network.stop_xapp(0)
        await page.locator(".tile", has_text=airport).click()
        await expect(card(page, "Gone for good?")).to_contain_text("while its xApp does not answer")
        await expect(button(page, "Retire")).to_be_hidden()


async def test_a_silent_cell_with_an_open_incident_can_be_retired_by_following_the_advice(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path, cells=1) as network:
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        await page.locator(".tile.bad").click()
        await page.get_by_role("link", name="Open the cell").click()
        network.simulator.settings.reconnect_s = 600
        network.simulator.links[network.cells[0]].disconnect()
        await expect(card(page, "Gone for good?")).to_contain_text("first end that by accepting its level")
        await card(page, "Latest incidents").get_by_role("link", name=network.cells[0]).click()
        await press(page, "Accept as the new normal")
        await press(page, "Accept the level")
        await expect(page.locator("header.grow")).to_contain_text("Accepted")
        await page.get_by_role("link", name="Open the cell").click()
        await press(page, "Retire")
        await press(page, "Retire the cell")
        await network.api.until("/cells", lambda cells: not cells)
