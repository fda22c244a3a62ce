"""Timelines of times that are too long to draw from the reports, or whose reports are gone."""

import time

import numpy as np
from sqlalchemy import delete

from jamwatch.api.conversions import batch_from_message, batch_to_message
from jamwatch.logs.channels import CHANNEL_INDEX
from rapp_optimizer.data.labels import LabelDraft
from rapp_optimizer.evidence import effort
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.summaries.upkeep import SummaryUpkeep
from tests.console.steps import PHONE, fits_the_screen
from tests.console.test_phone import OVERPRINTED
from tests.console.test_timelines import snr_at
from tests.support.network import LAP_S, Network
from tests.support.rapp import T0, incident, report_batch, running_rapp

DAY_S = 86_400
# In seconds from T0, the start of a minute.
START = 20
YEAR = {"cell": "a", "start_s": T0 - 200 * DAY_S, "end_s": T0 + 165 * DAY_S}


def record(rapp, start, seconds, jam=(0, 0)):
    """One file, in which the SNR is 25 dB, and 5 dB during the jam."""
    jammed = np.isin(start + np.arange(seconds), range(*jam))
    batch = batch_from_message(report_batch(start, seconds, snr_db=25.0 - 20 * jammed, run_id=f"from {start}"))
    batch.decisions["jammed"], batch.decisions["incident_opened_s"] = jammed, np.where(jammed, T0 + jam[0], np.nan)
    recorder = Recorder("xapp", rapp.parts.database, rapp.parts.folder)
    recorder.add(batch_to_message(batch))
    recorder.flush()


def lose_reports(rapp, *starts):
    with rapp.parts.database.writing() as session:
        session.execute(delete(SegmentRow).where(SegmentRow.start_s.in_([T0 + start for start in starts])))


def seconds(spans):
    return [(start_s - T0, end_s - T0) for start_s, end_s in spans]


async def test_a_three_second_jam_shows_in_a_year_whose_reports_are_gone(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        record(rapp, START, DAY_S, jam=(6030, 6033))
        lose_reports(rapp, START)
        labels = [
            (0, 9000, "clean", None),
            (6030, 6033, "jammed", "a"),
            (100, 200, "unknown", "a"),
            (0, 5, "jammed", "b"),
        ]
        rapp.parts.labels.add(
            [
                LabelDraft(start_s=T0 + start, end_s=T0 + end, label=label, cell=cell)
                for start, end, label, cell in labels
            ]
        )
        timeline = await rapp.api.get("/timeline", **YEAR)
        assert (await rapp.api.get("/timeline", **YEAR | {"cell": "b"}, source="summaries"))["reports"] == 0

        SummaryUpkeep(rapp.parts.summaries).file_new_summaries()
        next((tmp_path / "summaries").iterdir()).write_bytes(b"")
        damaged = await rapp.api.get("/timeline", **YEAR)
        assert 0 < damaged["reports"] < DAY_S and "damaged" in damaged["warnings"][0]
    assert [timeline[name] for name in ("source", "summary_reason", "reports")] == [
        "summaries",
        "reports_not_kept",
        DAY_S,
    ]
    assert seconds(timeline["in_incident"]) == seconds(timeline["flagged"]) == [(6020, 6080)]
    assert [snr_at(timeline, series, 6030) for series in ("lowest_report", "low", "high")] == [5, 24, 25]
    assert [max(track["high"]) for track in timeline["counts"]] == [5, 1]
    assert seconds(timeline["unrecorded"]) == [(-200 * DAY_S, START), (START + DAY_S, 165 * DAY_S)]
    assert seconds(timeline["labelled_jammed"]) == [(6030, 6033)]
    assert seconds(timeline["labelled_clean"]) == [(0, 100), (200, 6030), (6033, 9000)]


async def test_reports_are_drawn_if_they_are_quick_to_read_and_hide_no_trouble(tmp_path, monkeypatch):
    async def drawn(start, end, **query):
        timeline = await rapp.api.get("/timeline", cell="a", start_s=T0 + start, end_s=T0 + end, **query)
        return timeline["summary_reason"] or timeline

    async with running_rapp(tmp_path) as rapp:
        for start in range(START, 2400, 600):
            record(rapp, start, 600, jam=(2000, 2010))
        lose_reports(rapp, START + 600, START + 1800)
        rapp.parts.incidents.note("xapp", [incident("old", "a", 2000, 2010)])
        partly = await drawn(START, START + 1800)
        assert (partly["reports"], seconds(partly["not_kept"]), partly["unrecorded"]) == (1200, [(620, 1220)], [])
        assert await drawn(500, 1300) == await drawn(1220, 2100) == "reports_not_kept"
        assert (await drawn(1220, 2100, source="reports"))["reports"] == 600
        evidence = (await rapp.api.get("/incidents/old/evidence"))["timeline"]
        assert (evidence["source"], seconds(evidence["in_incident"])) == ("summaries", [(2000, 2060)])

        monkeypatch.setattr(effort, "_OPENING_A_FILE_S", 1)
        assert await drawn(START, 600) == "too_many_reports"
        assert (await drawn(START, START + 300))["reports"] == 300


async def test_the_middle_of_a_long_jam_is_skipped_and_the_baseline_stays_clean(tmp_path, monkeypatch):
    monkeypatch.setattr(effort, "_OPENING_A_FILE_S", 1)
    async with Network(tmp_path, cells=1) as network:
        await network.play(LAP_S)
        snr = network.log.values[:, CHANNEL_INDEX["ul_snr"]]
        snr -= 15 * (snr > 20)
        await network.play(10 * LAP_S)
        await network.api.until("/cells", lambda cells: cells[0]["last_report_s"] == T0 + 11 * LAP_S - 1)
        timeline = await network.api.get("/timeline", cell=network.cells[0], start_s=T0 + 1000, end_s=T0 + 1080)
    assert (round(snr_at(timeline, "baseline", 1050)), timeline["warnings"]) == (25, [])


async def test_a_cells_page_zooms_from_a_year_down_to_the_reports(tmp_path, page):
    await page.set_viewport_size(PHONE)
    ago = START + (time.time() - T0) // 60 * 60 - 100 * DAY_S
    async with running_rapp(tmp_path) as rapp:
        record(rapp, int(ago), 600, jam=(int(ago) + 300, int(ago) + 303))
        record(rapp, int(ago) - 50 * DAY_S, 6000)
        lose_reports(rapp, ago - 50 * DAY_S)
        await rapp.api.put("/cell-details", {"cells": [{"cell": "a", "name": "Harbour"}]})
        await page.enter(rapp)
        await page.goto(f"{rapp.url}/console/#/cell?id=a")
        await page.get_by_role("button", name="Year").click()
        history, surface = page.get_by_role("region", name="History"), page.locator(".surface")
        await page.expect(history).to_contain_text("Drawn from a summary of each minute")
        await page.expect(page.get_by_role("img", name="In an incident: 1 time").locator(".bad")).to_be_visible()
        await page.locator(".plot .js-line").first.wait_for(state="attached")
        await surface.hover()
        assert await fits_the_screen(page) and await page.evaluate(OVERPRINTED) == []
        width = (await surface.bounding_box())["width"]
        ends = [{"x": width * share, "y": 60} for share in (0.68, 0.78)]
        await surface.drag_to(surface, source_position=ends[0], target_position=ends[1])
        await page.expect(history).to_contain_text("Channels of UE 7")
        await page.expect(history).to_contain_text("600 reports")
