"""Labels and verdicts in the browser: slips, second thoughts, and two people at once."""

from jamwatch.logs.log import UNKNOWN
from tests.console.steps import PHONE, button, card, press
from tests.support.rapp import T0, incident, record, running_rapp, seconds_labelled


async def sign_in(page, rapp, name, view):
    await page.goto(f"{rapp.url}/#/{view}")
    await page.get_by_label("Your name").fill(name)
    await page.get_by_label("Token").fill(rapp.tokens.admin)
    await page.keyboard.press("Enter")


async def test_two_people_on_one_old_incident_see_and_keep_each_others_work(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 200)
        rapp.parts.incidents.note("xapp", [incident("old", "a", 100, 121)])
        ana, ben, expect = page, await page.context.browser.new_page(), page.expect
        for person, name in ((ana, "ana"), (ben, "ben")):
            await sign_in(person, rapp, name, "incident?id=old")
            await expect(person.get_by_label("To (UTC)")).to_have_value("2025-06-15 15:08:41")

        await ana.get_by_label("To (UTC)").fill("2025-06-16 03:08:41")
        await press(ana, "Confirm")
        await expect(ana.locator("#messages")).to_contain_text("30 minutes beyond its incident")

        # Ben's page hears nothing new until he has pressed his button.
        unjudged = await rapp.api.get("/incidents/old")
        await ben.route("**/incidents/old?*", lambda route: route.fulfill(json=unjudged))
        await ana.get_by_label("To (UTC)").fill("2025-06-15 15:08:35")
        await ana.get_by_label("Note").fill("the van")
        await press(ana, "Confirm")
        await expect(card(ana, "Verdict")).to_contain_text("from 2025-06-15 15:08:20 for 15 s")
        await press(ben, "Reject")
        await expect(ben.locator("#messages")).to_contain_text("ana has confirmed this incident")
        assert seconds_labelled(rapp, 1) == [*range(100, 115)]

        await ben.unroute("**/incidents/old?*")
        await expect(ben.get_by_label("Note")).to_have_value("the van")
        await press(ben, "Reject")
        await expect(ben.get_by_role("dialog")).to_contain_text('ana confirmed this incident: "the van"')
        await press(ben, "Replace it")
        await expect(card(ana, "Verdict")).to_contain_text("by ben")
        judged = await rapp.api.get("/incidents/old")
        assert (judged["verdict"], judged["label"]["note"], judged["label"]["end_s"]) == (
            "rejected",
            "the van",
            T0 + 115,
        )


async def test_a_label_is_withdrawn_once_restored_edited_and_overridden_only_on_purpose(tmp_path, page):
    await page.set_viewport_size(PHONE)  # Here rows move most when their content changes.
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 60)
        for value, start, end in (("clean", 0, 60), ("jammed", 10, 12), ("jammed", 20, 22)):
            await rapp.api.post("/labels", {"label": value, "start_s": T0 + start, "end_s": T0 + end})
        await sign_in(page, rapp, "ana", "labelling?cell=a")
        expect, dialog = page.expect, page.get_by_role("dialog")

        # Too slow for the browser to call it a double click.
        await button(page, "Withdraw label 3").hover()
        for _ in range(2):
            await page.mouse.down()
            await page.mouse.up()
            await expect(page.locator("#messages")).to_contain_text("its time is unknown")
        assert (seconds_labelled(rapp, 1), seconds_labelled(rapp, UNKNOWN)) == ([10, 11], [20, 21])

        await press(page, "Restore label 3")
        await press(page, "Edit label 3")
        await dialog.get_by_label("To (UTC)").fill("2099-01-01")
        await press(dialog, "Save")
        await expect(dialog.get_by_role("alert")).to_contain_text("at most an hour ahead")
        await dialog.get_by_label("To (UTC)").fill("2025-06-15 15:07:03")
        await press(dialog, "Save")
        await expect(page.locator("#messages")).to_contain_text("Label 3 is changed")
        assert seconds_labelled(rapp, 1) == [10, 11, 20, 21, 22]

        await page.get_by_label("From (UTC)").fill("2025-06-15 15:06:45")
        await page.get_by_label("To (UTC)").fill("2025-06-15 15:06:55")
        await press(page, "Clean")
        await expect(dialog).to_contain_text("Label 2 by operator says jammed for 2 s")
        await press(dialog, "Store it anyway")
        await expect(page.locator("#messages")).to_contain_text("10 s labelled as clean: 10 reports")
        assert seconds_labelled(rapp, 1) == [20, 21, 22]
