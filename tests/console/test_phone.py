"""What a page's reader sees on a phone."""

from tests.console.steps import PHONE, fits_the_screen, go_to
from tests.support.network import JAM_S, Network
from tests.support.rapp import T0, running_rapp

# The pairs of texts in a timeline that are printed over each other.
OVERPRINTED = """() => {
  const walker = document.createTreeWalker(document.querySelector(".timeline"), NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) {
    const [node, range] = [walker.currentNode, document.createRange()];
    range.selectNode(node);
    if (node.parentElement.checkVisibility({ visibilityProperty: true }) && !node.parentElement.closest(".cursor"))
      texts.push([node.data, range.getBoundingClientRect()]);
  }
  const across = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = (a, b) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return texts.flatMap(([text, a], index) =>
    texts.slice(index + 1).filter(([, b]) => across(a, b) > 0 && down(a, b) > 2).map(([other]) => [text, other]));
}"""


async def test_no_text_of_a_timeline_is_printed_over_another(tmp_path, page):
    rows = (f"{T0 + second},{20 + second % 3},{41_000 + 900 * (second % 7)},{second % 5}" for second in range(200))
    await page.set_viewport_size(PHONE)
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content="\n".join(["time,ul_snr,dl_kbps,phr", *rows]).encode())
        await page.enter(rapp)
        await page.goto(f"{rapp.url}/console/#/labelling?log=1")
        await page.locator(".plot .js-line").first.wait_for(state="attached")
        await page.locator(".surface").hover()
        await page.expect(page.locator(".panels")).to_contain_text("baseline")
        assert await page.evaluate(OVERPRINTED) == []


async def test_every_view_fits_and_the_lists_show_an_incidents_state(tmp_path, page):
    await page.set_viewport_size(PHONE)
    async with Network(tmp_path, cells=1) as network:
        await network.play(JAM_S[0] + 15)
        await page.enter(network.rapp)
        for view in ("On call", "Labelling", "Tuning", "Cells", "Report", "Incidents"):
            await go_to(page, view)
            assert await fits_the_screen(page), view
            assert await page.locator(".scroll").evaluate_all("all => all.every((e) => e.scrollWidth <= e.clientWidth)")
        state = page.get_by_text("Open, unacknowledged")
        await state.scroll_into_view_if_needed()
        await page.expect(state).to_be_in_viewport(ratio=1)
