"""The console in a real browser, as fixtures."""

import pytest

from rapp_optimizer.console.serving import sign_in_link
from tests.support.programs import DEADLINE_S


@pytest.fixture
def browser_zone():
    """A test module that needs another zone has a fixture of this name."""
    return "Asia/Kolkata"


@pytest.fixture
async def page(program, library, browser_zone):
    """In Chromium. `await page.enter(rapp)` signs in. A script error or a breach of the policy fails the test."""
    library("playwright")
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=DEADLINE_S * 1000)
    faults = []

    def note(message):
        # Plotly tries to add styles for its maps, which the console has no use for.
        if "Content Security Policy" in message.text and "plotly" not in message.location["url"]:
            faults.append(message.text)

    async def enter(rapp, token=None):
        await page.goto(sign_in_link(rapp.url, token or rapp.tokens.admin))
        await page.get_by_role("heading", name="Cells").wait_for()

    async def saved(button):
        async with page.expect_download() as download:
            await page.get_by_role("button", name=button, exact=True).click()
        return await (await download.value).path()

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program("chromium"))
        context = await browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id=browser_zone)
        page = await context.new_page()
        context.set_default_timeout(DEADLINE_S * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note)
        page.enter, page.saved, page.expect = enter, saved, expect
        yield page
        await browser.close()
    assert not faults
