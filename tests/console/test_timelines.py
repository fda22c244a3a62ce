import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.reader import read_log
from rapp_optimizer.evidence import timelines
from rapp_optimizer.evidence.columns import Columns, spans
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.programs import free_port
from tests.support.rapp import T0, log_csv, report_batch, running_rapp


def snr_at(timeline, series, second):
    [snr] = [channel for channel in timeline["channels"] if channel["name"] == "ul_snr"]
    return snr[series][np.searchsorted(timeline["time_s"], T0 + second, "right") - 1]


@given(st.lists(st.tuples(st.floats(0, 999), st.integers(-50, 50)), min_size=1), st.floats(0.1, 500))
def test_no_extreme_and_no_flagged_report_is_lost_at_any_resolution(reports, column_s):
    time_s, values = np.array(sorted(reports), np.float64).T
    columns, everyone = Columns(time_s, 0, column_s), np.ones(len(time_s), bool)
    column = np.searchsorted(columns.time_s, time_s, "right") - 1
    assert np.all(np.array(columns.lowest(values, everyone))[column] <= values)
    assert np.all(np.array(columns.highest(values, everyone))[column] >= values)
    covered = spans(time_s, 1, column_s)
    assert all(any(start <= each < end for start, end in covered) for each in time_s)
    assert len(covered) <= 1000 / column_s + 1


async def test_a_two_second_burst_survives_eighteen_hours_in_a_thousand_columns(tmp_path):
    seconds, burst = 18 * 3600, (40_001, 40_003)
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(seconds, [burst], labelled=True))
        timeline = await rapp.api.get("/timeline", log_id=1, cell="a", start_s=T0, end_s=T0 + seconds)
    assert timeline["reports"] == seconds and len(timeline["time_s"]) == 1000
    assert snr_at(timeline, "low", burst[0]) < 11 < snr_at(timeline, "threshold", burst[0])
    assert snr_at(timeline, "baseline", burst[0]) == pytest.approx(25, abs=0.3)
    for found in (timeline["flagged"], timeline["votes"]["baseline"], timeline["labelled_jammed"]):
        assert found == [[T0 + burst[0], T0 + burst[1]]]


async def test_evidence_has_the_thresholds_of_the_policy_that_was_in_force_then(tmp_path):
    async with Network(tmp_path) as network:
        api, (cell, other) = network.api, network.cells
        await network.play(LAP_S)
        await network.confirmed("/rollouts", {"parameters": {"z_threshold": 1.5}, "approve": True})
        await network.play(LAP_S)
        await network.confirmed("/rollback")
        await network.play(LAP_S)
        await api.until("/incidents", lambda found: sum(bool(each["outcome"]) for each in found) == 6)
        second = (await api.get("/incidents", cell=cell))[1]
        evidence = await api.get(f"/incidents/{second['id']}/evidence")
    timeline = evidence["timeline"]
    margins = [snr_at(timeline, "baseline", at) - snr_at(timeline, "threshold", at) for at in (50, 150, 250)]
    assert margins[1] == pytest.approx(margins[0] * 2 / 3.5, rel=0.1)
    assert margins[2] == pytest.approx(margins[0], rel=0.1)
    assert timeline["policy_revisions"] == [0, 1, 0] and timeline["warnings"] == []
    assert [T0 + LAP_S + bound for bound in JAM_S] in timeline["votes"]["baseline"]
    assert timeline["votes"]["count"] == [] and [each["cell"] for each in evidence["elsewhere"]] == [other]


async def test_a_long_jam_is_not_drawn_as_normal_until_its_level_is_accepted(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        api, [cell] = network.api, network.cells
        await network.play(LAP_S)
        snr = network.log.values[:, CHANNEL_INDEX["ul_snr"]]
        snr -= 15 * (snr > 20)
        await network.play(10 * LAP_S)
        await api.until("/cells", lambda cells: cells[0]["last_report_s"] == T0 + 11 * LAP_S - 1)
        await api.post("/cells/accept-level", {"cell": cell})
        await network.play(LAP_S)
        await api.until("/incidents", lambda found: found[0]["outcome"] == "accepted")
        timeline = await api.get("/timeline", cell=cell, start_s=T0 + 1000, end_s=T0 + 1200)
    assert [round(snr_at(timeline, "baseline", at)) for at in (1050, 1150)] == [25, 10]
    assert timeline["warnings"] == []


async def test_what_cannot_be_drawn_is_empty_or_explained(tmp_path, monkeypatch):
    absent = f"127.0.0.1:{free_port()}"
    async with running_rapp(tmp_path, xapp_urls=[f"http://{absent}"], xapp_grpc=[absent]) as rapp:
        api, span = rapp.api, {"start_s": T0, "end_s": T0 + 200}
        await api.post("/logs", content=log_csv(200))
        rapp.parts.shards[0].recorder.add(report_batch(40, 160))
        assert "account for only" in (await api.get("/timeline", cell="a", **span))["warnings"][0]
        for query in ({"cell": "b", **span}, {"cell": "a", "log_id": 1, "start_s": 0, "end_s": 9}):
            empty = await api.get("/timeline", **query)
            assert (empty["reports"], empty["ue"], empty["channels"]) == (0, None, [])
        monkeypatch.setattr(timelines, "MAX_REPORTS", 100)
        for query, words in [
            ({"cell": "b", "log_id": 1, **span}, "no cell 'b'"),
            ({"cell": "a", "start_s": T0, "end_s": T0}, "end after it starts"),
            ({"cell": "a", "source": "reports", **span}, "limit of 100 reports"),
            ({"cell": "a", "log_id": 1, "source": "summaries", **span}, "not an upload"),
            ({"cell": "a", "log_id": 1, **span}, "limit of 100 reports"),
        ]:
            assert words in (await api.get("/timeline", status=422, **query))["detail"]


def log_with_a_hole():
    """Reports come every ten seconds, but for those from 300 to 600."""
    rows = (f"{T0 + second},a,1,{second / 100}" for second in range(3, 900, 10) if not 300 < second < 600)
    return "\n".join(["time,cell,ue,ul_snr", *rows]).encode()


async def test_time_with_no_reports_is_named(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_with_a_hole())
        timeline = await rapp.api.get("/timeline", log_id=1, cell="a", start_s=T0, end_s=T0 + 1000)
    assert timeline["unrecorded"] == [[T0 + 303, T0 + 603], [T0 + 903, T0 + 1000]]


async def test_unrecorded_time_is_hatched_and_the_pointer_gives_the_reports_own_time(tmp_path, page):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_with_a_hole())
        await page.enter(rapp)
        await page.expect(page.get_by_role("region", name="last hour")).to_contain_text("Hatched time was not watched")
        await page.goto(f"{rapp.url}/console/#/labelling?log=1&start_s={T0}&end_s={T0 + 900}")
        await page.expect(page.locator(".shades .unknown")).to_have_count(1)
        surface = page.locator(".surface")
        width = (await surface.bounding_box())["width"]
        for second, (time, value) in {100: ("15:08:23", "1.03 dB"), 450: ("No report", "no report")}.items():
            await surface.hover(position={"x": width * second / 900, "y": 20})
            await page.expect(page.locator(".cursor")).to_have_text(time)
            await page.expect(page.locator(".reading").first).to_contain_text(value)


async def test_an_export_with_a_zone_has_dates_and_reads_back_as_the_same_times(tmp_path):
    clocks_go_back_s = 1_761_440_400
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv(20, start_s=clocks_go_back_s - 9.75))
        (file := tmp_path / "dates.csv").write_bytes(await rapp.api.get("/reports", log_id=1, zone="Europe/Madrid"))
    times = [line.partition(",")[0] for line in file.read_text().splitlines()]
    assert times[10:12] == ["2025-10-26T02:59:59.250000+02:00", "2025-10-26T02:00:00.250000+01:00"]
    assert read_log(file).time_s.tolist() == [clocks_go_back_s - 9.75 + second for second in range(20)]
