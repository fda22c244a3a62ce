"""What the browser tests do again and again."""

from tests.support.programs import eventually

PHONE = {"width": 390, "height": 844}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    return button(within, name).click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


async def go_to(page, view):
    await page.get_by_role("navigation").get_by_role("link", name=view).click()
    await page.get_by_role("heading", name=view, exact=True).wait_for()


async def slow_double_click(page, control):
    """The second click comes once the first one's request has been answered."""
    await control.hover()
    async with page.expect_response(lambda answer: answer.request.method != "GET"):
        await page.mouse.down()
        await page.mouse.up()
    await polls(page, 1)
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)


async def polls(page, count, path="/status"):
    for _ in range(count):
        await page.wait_for_event("response", lambda answer: f"/api/v1{path}?" in answer.url)


async def fits_the_screen(page):
    """Charts are redrawn a moment after the window changes, so the page may be too wide until then."""
    return await eventually(
        lambda: page.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        lambda: "the page is wider than the screen",
    )


async def name_cells(network):
    """The first cell is Harbour, and its neighbour is Airport."""
    harbour, airport = network.cells
    place = {"site": "Pier 4", "latitude_deg": 53.35, "longitude_deg": -6.2, "neighbours": [airport]}
    cells = [{"cell": harbour, "name": "Harbour", **place}, {"cell": airport, "name": "Airport", "site": "Tower"}]
    await network.api.put("/cell-details", {"cells": cells})
    return harbour, airport
