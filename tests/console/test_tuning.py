"""The Tuning view: scores before approval, cards after a rollback, and older jobs and rollouts."""

from rapp_optimizer.console.pages import console_page
from tests.console.steps import PHONE, button, card, fits_the_screen, go_to, press
from tests.support.network import Network
from tests.support.rapp import log_csv, running_rapp

JAMS = [(40, 60), (120, 140), (200, 220)]


async def test_a_worse_policy_is_warned_of_and_after_its_rollback_the_cards_say_what_runs(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path) as network:
        await network.confirmed("/rollouts", {"parameters": {"gap_s": 1}, "approve": True})
        await network.api.post("/rollouts", {"parameters": {"persistence_s": 60}})
        await page.enter(network.rapp)
        await go_to(page, "Tuning")
        earlier, deaf = card(page, "Rollout 1"), card(page, "Rollout 2")
        await expect(deaf).to_contain_text("Unscored")

        await network.api.post("/logs", content=log_csv(260, JAMS, labelled=True))
        await expect(deaf).to_contain_text("have changed since this score")
        await press(deaf, "Roll out")
        await expect(page.get_by_role("dialog")).to_contain_text("It catches 0 of 3 labelled bursts (now 3)")
        await press(page.get_by_role("dialog"), "Roll out anyway")
        await expect(deaf).to_contain_text("It is in force. Every xApp confirmed revision 2")

        await press(deaf, "Roll back")
        await press(page.get_by_role("dialog"), "Roll back")
        await expect(deaf).to_contain_text("Its cells now run revision 3 (rollout 1: gap_s 1)")
        await expect(earlier).to_contain_text("It is in force. Every xApp confirmed revision 3")

        await press(deaf, "Propose again")
        await expect(card(page, "Rollout 3").locator(".notice.bad")).to_contain_text("Worse: bursts in an incident")
        await page.set_viewport_size(PHONE)
        assert await fits_the_screen(page)


async def test_older_jobs_and_proposals_can_be_reached_and_only_installed_models_are_offered(
    tmp_path, page, monkeypatch, request
):
    expect = page.expect
    monkeypatch.setattr("jamwatch.learned.extras.find_spec", lambda module: module != "torch")
    console_page.cache_clear()
    request.addfinalizer(console_page.cache_clear)
    async with running_rapp(tmp_path) as rapp:
        rapp.parts.runner.stop()
        for gap_s in range(1, 11):
            await rapp.api.post("/jobs/search", {})
            await rapp.api.post("/rollouts", {"parameters": {"gap_s": gap_s}})
        await page.enter(rapp)
        await go_to(page, "Tuning")
        await expect(page.get_by_label("Models to compare").locator("option")).to_have_count(1 + 5)

        await press(card(page, "Jobs"), "Older")
        await page.get_by_role("link", name="Search 1", exact=True).click()
        await expect(card(page, "Job").get_by_role("heading")).to_have_text("Search 1")
        await press(card(page, "All rollouts"), "Older")
        await page.get_by_role("link", name="Rollout 1", exact=True).click()
        await expect(button(card(page, "Rollout 1"), "Roll out")).to_be_visible()
