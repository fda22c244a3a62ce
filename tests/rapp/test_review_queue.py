"""The labels that the rApp asks for."""

import time

from rapp_optimizer.data.review_queue import Question, worth_most
from tests.support.network import JAM_S, Network
from tests.support.rapp import T0, commands_for
from tests.support.suspect import suspect_log


def question(kind, cell, hour, length_s):
    return Question(kind=kind, cell=cell, start_s=3600 * hour, end_s=3600 * hour + length_s)


def test_long_spells_and_short_incidents_come_first_and_cells_take_turns():
    spells = [question("suspect", "a", 0, 90), question("suspect", "a", 1, 80), question("suspect", "b", 2, 10)]
    incidents = [question("incident", "a", 3, 600), question("incident", "a", 4, 11)]
    expected = [spells[0], incidents[1], spells[2], incidents[0], spells[1]]
    assert worth_most(incidents + spells, 9) == expected
    assert worth_most(spells + incidents, 2) == expected[:2]


def test_one_jammer_that_many_cells_hear_is_one_question():
    assert len(worth_most([question("incident", str(cell), 0, 20 + cell) for cell in range(30)], 6)) == 1


async def test_an_incident_is_asked_about_from_its_end_until_it_is_labelled(tmp_path, page):
    async with Network(tmp_path, cells=1) as network:
        api, [cell] = network.api, network.cells
        await network.play(JAM_S[1] - 2)
        [incident] = await api.until("/incidents", bool)
        assert await api.get("/review-queue") == []

        await network.play(20)
        [asked] = [each for each in await api.until("/review-queue", bool) if each["kind"] == "incident"]
        assert asked["incident_id"] == incident["id"]
        assert asked["judge_from_s"] < T0 + JAM_S[0] and T0 + JAM_S[1] < asked["judge_until_s"]
        assert incident["id"] in await commands_for(network.rapp)("review-queue --cell", cell)
        assert await api.get("/review-queue", cell="another") == []

        await page.enter(network.rapp)
        await page.get_by_role("link", name="Incidents", exact=True).click()
        await page.get_by_role("region", name="Worth judging").get_by_role("link", name="Judge").last.click()
        await page.expect(page.get_by_role("heading", name="Labelling")).to_be_visible()

        await commands_for(network.rapp)("verdict", incident["id"], "confirmed")
        assert incident["id"] not in [each["incident_id"] for each in await api.get("/review-queue")]


async def test_a_suspect_spell_is_asked_about_once_it_has_ended(tmp_path):
    async with Network(tmp_path, log=suspect_log()) as network:
        await network.play(40)
        await network.api.until("/cells/history", lambda spans: spans and spans[-1]["state"] == "suspect")
        assert await network.api.get("/review-queue") == []
        await network.play(30)
        [asked] = await network.api.until("/review-queue", bool)
    assert (asked["kind"], asked["cell"]) == ("suspect", network.cells[0]) and asked["end_s"] <= time.time()
