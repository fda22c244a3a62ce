"""Previewing a schedule, mending it with the dialog's own controls, importing it and undoing that."""

from tests.console.steps import PHONE, button, card, fits_the_screen, press
from tests.support.rapp import T0, incident, log_csv, record, running_rapp
from tests.support.schedules import workbook

# On the clocks of Kolkata, where the browser is, and 4 s late. The last row has the wrong day.
SCHEDULE = """Date,Start,End,<b>Power</b>
2025-06-15,20:37:24,20:37:44,10
2025-06-15,20:38:44,20:38:59,20
2025-06-16,20:39:00,20:39:10,20"""


async def preview(page, name, content):
    await page.get_by_label("Schedule file").set_input_files({"name": name, "mimeType": "", "buffer": content})
    await press(page, "Preview")
    return page.get_by_role("dialog", name="Import preview")


async def test_a_schedule_is_previewed_mended_imported_and_undone(tmp_path, page):
    expect = page.expect
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(200, [(40, 60), (120, 135)]))
        await rapp.api.post("/labels", {"start_s": T0 + 45, "end_s": T0 + 50, "label": "clean", "log_id": 1})
        await page.enter(rapp)
        await page.get_by_label("Time zone", exact=True).select_option("local")
        await page.evaluate("location.hash = '#/labelling?log=1'")

        dialog = await preview(page, "trial.xlsx", workbook(SCHEDULE))
        await expect(dialog).to_contain_text("row 2: 2025-06-15 20:37:24 to 20:37:44 UTC touches no report")
        await expect(dialog).to_contain_text("Columns left out: <b>Power</b>.")
        await expect(button(dialog, "Import")).to_be_disabled()
        await dialog.get_by_role("button", name="Read them in Asia/").click()
        await expect(dialog).to_contain_text("row 4: 2025-06-16 20:39:00")
        await expect(dialog).to_contain_text("use “Leave out rows that touch no report”.")
        await dialog.get_by_label("Leave out rows that touch no report").check()
        await expect(button(dialog, "Import")).to_be_enabled()
        await expect(dialog).to_contain_text("far better 4 s earlier")
        await press(dialog, "Move it there")
        first = dialog.get_by_role("row").nth(1)
        await expect(first).to_contain_text("2025-06-15 20:37:20")
        await expect(first.locator("[data-heading=Reports]")).to_have_text("20")
        await expect(first).to_contain_text("Label 1 by operator says clean for 5 s from 2025-06-15 20:37:25")
        await page.set_viewport_size(PHONE)
        assert await fits_the_screen(page) and await dialog.evaluate("box => box.scrollWidth <= box.clientWidth")
        assert len(await rapp.api.get("/labels", log_id=1)) == 1

        await press(dialog, "Import")
        await expect(page.locator("#messages")).to_contain_text("2 labels imported.")
        labels = await rapp.api.get("/labels", log_id=1)
        assert [(each["start_s"] - T0, each["end_s"] - T0) for each in labels[1:]] == [(40, 60), (120, 135)]

        dialog = await preview(page, "again.csv", f"start,end\n{T0 + 40},{T0 + 60}".encode())
        await expect(dialog).to_contain_text("nothing to add")
        await expect(button(dialog, "Import")).to_be_disabled()
        await press(dialog, "Cancel")

        await press(page, "Undo import 1")
        await press(page, "Undo the import")
        await expect(card(page, "Import a jammer's schedule")).not_to_contain_text("trial.xlsx")
        assert len(await rapp.api.get("/labels", log_id=1)) == 1


async def test_an_unclear_date_and_a_verdict_are_settled_in_the_dialog(tmp_path, page):
    expect = page.expect
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 200)
        rapp.parts.incidents.note("xapp", [incident("seen", "a", 40, 50)])
        await rapp.api.put("/incidents/seen/verdict", {"verdict": "rejected", "end_s": T0 + 50, "author": "ben"})
        await page.enter(rapp)
        await page.get_by_role("link", name="Labelling").click()

        dialog = await preview(page, "a.csv", b"start,end\n06/07/2025 15:00,06/07/2025 15:01")
        await expect(dialog).to_contain_text("choose which under “Dates such as 03/04”")
        await dialog.get_by_label("Dates such as 03/04").select_option("dmy")
        await expect(dialog).to_contain_text("2025-07-06 15:00:00 to 15:01:00 UTC touches no report")
        await press(dialog, "Cancel")

        dialog = await preview(page, "b.csv", f"start,end\n{T0 + 30},{T0 + 60}".encode())
        await expect(dialog).to_contain_text("The verdict by ben says clean")
        await expect(button(dialog, "Import")).to_be_disabled()
        await dialog.get_by_label("Import anyway").check()
        await press(dialog, "Import")
        await expect(page.locator("#messages")).to_contain_text("1 label imported.")
