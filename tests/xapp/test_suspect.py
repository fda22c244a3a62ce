"""A suspect cell is shown everywhere, and pages nobody."""

import pytest
from structlog.testing import capture_logs

from tests.support.suspect import CLEAR_WITHIN_S, GOOD_CQI, POOR_CQI, RSRP_AND_CQI, SUSPECT_WITHIN_S, report_cqi
from tests.support.xapp import metric_values
from xapp_sem.doctor.walk import walk


@pytest.fixture
async def cell(ric):
    return await ric.add_cell(RSRP_AND_CQI)


async def test_a_spell_is_in_the_api_the_metrics_and_the_log_and_nobody_is_told(ric, cell, xapp, api):
    start_s = cell.time_s
    with capture_logs() as lines:
        await report_cqi(cell, xapp, 2 * SUSPECT_WITHIN_S, POOR_CQI)
        [view] = (await api.get("/api/v1/cells")).json()
        assert (view["state"], view["incident"]) == ("suspect", None)
        assert start_s <= view["suspicion"]["since_s"] <= start_s + SUSPECT_WITHIN_S
        status = (await api.get("/api/v1/status")).json()
        assert (status["suspect_cells"], status["open_incidents"]) == (1, 0)
        metrics = metric_values((await api.get("/metrics")).text)
        assert (metrics["cells{suspect}"], metrics["cells{clear}"], metrics["alarms{jamming}"]) == (1, 0, 0)

        await report_cqi(cell, xapp, CLEAR_WITHIN_S + 1, GOOD_CQI)
    [after] = (await api.get("/api/v1/cells")).json()
    assert (after["state"], after["suspicion"]) == ("clear", None)
    began, ended = (line for line in lines if line["event"].endswith("suspect"))
    assert (began["event"], ended["event"]) == ("cell is suspect", "cell is no longer suspect")
    assert began["cell"] == cell.name and began["reason"] and began["since_s"] == ended["since_s"] < ended["ended_s"]
    metrics = metric_values((await api.get("/metrics")).text)
    assert (metrics["suspect_spells_total"], metrics["alarms_raised_total{jamming}"]) == (1, 0)
    assert not ric.platform.alarms.history and (await api.get("/api/v1/incidents")).json() == []


async def test_a_shadow_policys_spells_are_neither_counted_nor_kept(cell, xapp):
    xapp.policies.put(20100, "trial", {"revision": 1, "shadow": True}, "endpoint")
    await report_cqi(cell, xapp, 2 * SUSPECT_WITHIN_S, POOR_CQI)
    shadow = xapp.monitor.shadow.detector
    assert shadow.status()[0].state == "suspect"
    assert (shadow.take_suspicions(), xapp.monitor.suspect_spells) == ([], 1)


async def test_the_doctor_warns_with_the_reason(ric, cell):
    async with ric.xapp(period_ms=1000) as xapp:
        await xapp.subscribed(1)
        await report_cqi(cell, xapp, 2 * SUSPECT_WITHIN_S, POOR_CQI)
        [status] = xapp.monitor.detector.status()
        [finding] = [each for each in await walk(xapp.settings) if each.hop == "detection"]
    assert finding.verdict == "warning" and f"{cell.name}: suspect; {status.suspicion.reason}" in str(finding)
