"""A suspect cell, from the node's reports to the operator's label."""

import numpy as np

from tests.support.network import Network
from tests.support.rapp import T0, commands_for
from tests.support.suspect import CLEAR_WITHIN_S, SUSPECT_WITHIN_S, UES, suspect_log

POOR_S = 40


async def test_a_spell_is_listed_with_its_reason_recorded_and_drawn(tmp_path):
    async with Network(tmp_path, log=suspect_log(POOR_S)) as network:
        api, [name], command = network.api, network.cells, commands_for(network.rapp)
        await network.play(POOR_S)
        last_s = T0 + POOR_S - 1
        [cell] = await api.until("/cells", lambda cells: cells[0]["last_report_s"] == last_s)
        assert cell["state"] == "suspect" and cell["suspicion"]["reason"] in await command("cells")

        await network.play(30)
        await api.until("/cells/history", lambda spans: spans[-1]["state"] == "clear")
        assert [span["cell"] for span in await api.get("/cells/history", state="suspect")] == [name]
        assert "clear" not in await command("cell-history --state suspect")
        timeline = await api.get("/timeline", cell=name, start_s=T0, end_s=T0 + 100)
        recorded = network.rapp.parts.library.archive.log(T0, T0 + POOR_S)
        assert await api.get("/incidents") == []

    [(start_s, end_s)] = timeline["suspect"]
    assert start_s <= T0 + SUSPECT_WITHIN_S and T0 + POOR_S <= end_s <= T0 + POOR_S + CLEAR_WITHIN_S
    assert {"ul_rsrp", "phr"} <= {channel["name"] for channel in timeline["channels"]}
    np.testing.assert_array_equal(recorded.values, network.log.values[: POOR_S * UES])


async def test_a_spell_shows_on_the_wall_and_one_click_labels_it(tmp_path, page):
    expect = page.expect
    async with Network(tmp_path, log=suspect_log(POOR_S)) as network:
        api, [name] = network.api, network.cells
        await network.play(POOR_S)
        await page.enter(network.rapp)
        await expect(page).to_have_title("1 suspect · Jamwatch")
        [cell] = await api.until("/cells", lambda cells: cells[0]["last_report_s"] == T0 + POOR_S - 1)
        await expect(page.locator(".tile.warn")).to_contain_text(cell["suspicion"]["reason"], ignore_case=True)
        await expect(page.get_by_role("region", name="Jamming in the last hour").locator("a.warn")).to_have_count(1)

        await page.locator(".tile.warn").click()
        await expect(page.locator(".shades .shade")).to_have_count(1)
        spells = page.get_by_role("region", name="Suspect spells in this stretch")
        await expect(spells.locator(".badge")).to_have_text("unlabelled", ignore_case=True)
        await page.get_by_label("Label every cell").check()
        for value in ("clean", "jammed"):
            await spells.get_by_role("button", name=f"It was {value}").click()
            await expect(spells.locator(".badge")).to_have_text(value, ignore_case=True)
        timeline = await api.get("/timeline", cell=name, start_s=T0, end_s=T0 + 100)
        assert timeline["labelled_jammed"] == timeline["suspect"]
        assert {label["cell"] for label in await api.get("/labels")} == {name}
