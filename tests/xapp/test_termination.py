"""The E2 termination drops large indications, and can stall. Neither is jamming. These run in real time."""

import asyncio

import pytest

from jamwatch.logs.channels import CHANNEL_NAMES
from tests.support.programs import free_port
from tests.support.rmr import soon, until
from xapp_sem.doctor.walk import walk

# Thirds fill a REAL's whole mantissa, so these make the largest reports.
VALUES = dict.fromkeys(CHANNEL_NAMES, 10 / 3) | {"rsrp_mean": -250 / 3, "rsrp_q3": -250 / 3, "ul_snr": 91 / 3}
VALUES |= {"rsrp_count": 12, "dl_prbs": 7000, "ul_prbs": 7000}
NEVER_SPLIT = 1 << 17


async def failures(xapp):
    findings = await walk(xapp.settings)
    assert not any("slice" in each.text + each.remedy for each in findings)
    return [each.text for each in findings if each.verdict == "failed"]


@pytest.mark.parametrize(("measurements", "most_ues"), [("all", 15), ("needed", 20), ("fewest", 37)])
async def test_the_most_ues_that_a_nist_node_can_have(ric, measurements, most_ues):
    cell = await ric.add_cell("nist", split_at_bytes=NEVER_SPLIT)
    async with ric.xapp(measurements=measurements) as xapp:
        await soon(xapp.subscribed(1))
        ues = 0
        while not ric.platform.e2term.dropped:
            ues += 1
            await cell.send(ues=ues, **VALUES)
    assert ues - 1 == most_ues


async def test_a_node_that_outgrows_the_limit_is_lost_telemetry_and_comes_back_with_fewer_names(ric):
    cell = await ric.add_cell("nist", split_at_bytes=NEVER_SPLIT)
    settings = {"period_ms": 100, "http_port": free_port(), "rmr_port": free_port()}
    async with ric.xapp(**settings) as xapp:
        await soon(xapp.subscribed(1))
        node = xapp.ric.subscriptions.nodes[cell.name]
        await cell.report(xapp, 10, ues=20, **VALUES)
        await until(lambda: "near the E2 termination's size limit" in (node.problem or ""))
        await cell.send(ues=30, **VALUES)

        await until(lambda: cell.name in xapp.state.outages)
        [failure] = await failures(xapp)
        assert "size limit" in failure

        await cell.connect()
        await until(lambda: node.state == "subscribed" and len(node.request.names) == 8)
        await cell.report(xapp, 3, ues=30, **VALUES)
        await until(lambda: not xapp.state.outages)
        assert not xapp.incidents() and not xapp.monitor.suspect_spells

    async with ric.xapp(**settings) as xapp:
        await soon(xapp.subscribed(1))
        node = xapp.ric.subscriptions.nodes[cell.name]
        assert (len(node.request.names), node.problem) == (8, None)


async def test_silence_on_every_node_at_once_is_lost_telemetry(ric):
    cells = [await ric.add_cell() for _ in range(3)]
    async with ric.xapp(period_ms=500) as xapp:
        await soon(xapp.subscribed(3))
        for cell in cells:
            await cell.report(xapp, 20, ues=4)
        for cell in cells:
            await cell.send(ues=4)

        await until(lambda: len(xapp.state.outages) == 3)
        [failure] = await failures(xapp)
        assert "every node fell silent at once" in failure

        for cell in cells:
            await cell.report(xapp, 3, ues=4)
        await until(lambda: not xapp.state.outages)
        assert not xapp.incidents() and not xapp.monitor.suspect_spells


async def test_a_stalled_termination_is_lost_telemetry_even_with_one_node(ric):
    cell, e2term = await ric.add_cell("oai"), ric.platform.e2term
    async with ric.xapp(period_ms=500) as xapp:
        await soon(xapp.subscribed(1))
        await asyncio.sleep(2)  # for the first health check
        await cell.report(xapp, 20, ues=4, **VALUES)

        with e2term.stalled():
            await until(lambda: cell.name in xapp.state.outages)
            [failure] = await failures(xapp)
            assert "stopped answering health checks" in failure

            late, nodes = await ric.add_cell("oai"), xapp.ric.subscriptions.nodes
            await until(lambda: late.name in nodes and "does not answer" in (nodes[late.name].problem or ""))
            assert len(ric.platform.submgr.requests) == 1

        await cell.report(xapp, 3, ues=4, **VALUES)
        await until(lambda: not xapp.state.outages)
        assert not xapp.incidents() and not xapp.monitor.suspect_spells
        await soon(xapp.subscribed(2))


@pytest.mark.parametrize("is_in_reach", [True, False])
async def test_the_only_node_falling_silent_is_judged_unless_its_termination_has_stalled(ric, is_in_reach):
    cell = await ric.add_cell()
    if not is_in_reach:
        ric.platform.e2mgr.nodes[cell.name].termination = f"127.0.0.1:{free_port()}"
    async with ric.xapp(clock="arrival", period_ms=100) as xapp:
        await soon(xapp.subscribed(1))
        for _ in range(20):
            await cell.send(ues=4)
            await asyncio.sleep(0.1)
        await until(lambda: xapp.monitor.suspect_spells)
        assert not xapp.state.outages


async def test_one_node_that_falls_silent_while_another_reports_is_still_judged(ric):
    emptied, other = await ric.add_cell(), await ric.add_cell()
    async with ric.xapp(clock="arrival") as xapp:
        await soon(xapp.subscribed(2))
        for turn in range(1000):
            for cell in (emptied, other) if turn < 10 else (other,):
                await cell.send(ues=4)
            await asyncio.sleep(0.05)
            if xapp.monitor.suspect_spells:
                break
        assert xapp.monitor.suspect_spells == 1 and not xapp.state.outages
