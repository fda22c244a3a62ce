"""UEs that vanish together make a cell suspect, but only when nothing else explains it. These run in real time."""

import asyncio
import signal
import time
from dataclasses import replace

import httpx
import pytest

from jamwatch.oran.rmr import QueueLimits, RmrEndpoint
from jamwatch.sem.live.rounds import LEAST_SILENCE_S
from tests.support.programs import eventually, free_port
from tests.support.rmr import soon, until
from tests.support.xapp import JAMMED_DB, SNR_ONLY, client, metric_values
from xapp_sem.ric import source

PERIOD_S = 0.05


async def report_live(cells, count, snr_db=30.0):
    for _ in range(count):
        for cell in cells:
            await cell.send(snr_db, ues=4)
        await asyncio.sleep(PERIOD_S)


def states(xapp):
    return {status.cell: status.state for status in xapp.monitor.detector.status()}


async def test_vanished_ues_make_a_cell_suspect_and_a_lost_node_does_not(ric):
    emptied, lost = await ric.add_cell(), await ric.add_cell()
    async with ric.xapp(clock="arrival") as xapp:
        await soon(xapp.subscribed(2))
        await report_live([lost], 10)
        await report_live([emptied], 10)
        lost.link.disconnect()

        await until(lambda: states(xapp) == {emptied.name: "suspect", lost.name: "silent"})
        assert not xapp.incidents()


async def test_a_collapse_and_then_silence_opens_an_incident(ric, cell):
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 60)
        await cell.report(xapp, 3, JAMMED_DB - 10)
        assert not xapp.incidents()

        await until(xapp.incidents)
        assert xapp.incidents()[0].reason.endswith("and then nothing from them")


async def test_a_silence_that_the_platform_cannot_explain_is_lost_telemetry(ric, cell):
    async with ric.xapp(clock="arrival") as xapp:
        await soon(xapp.subscribed(1))
        await report_live([cell], 10)
        await ric.platform.submgr.stop()

        await until(lambda: cell.name in xapp.state.outages)
        await asyncio.sleep(1)
        await report_live([cell], 3)
        await until(lambda: not xapp.state.outages)
        assert not xapp.incidents() and not xapp.monitor.suspect_spells


async def test_a_short_absence_of_the_platform_does_not_hide_vanished_ues(ric, cell):
    async with ric.xapp(clock="arrival") as xapp:
        await soon(xapp.subscribed(1))
        await ric.platform.submgr.stop()
        await report_live([cell], 60)
        await asyncio.sleep(0.5)
        await ric.platform.submgr.start()

        await until(lambda: states(xapp) == {cell.name: "suspect"})


async def test_a_broken_link_to_the_e2_termination_is_no_incident(ric, cell):
    async with ric.xapp(clock="arrival") as xapp:
        await soon(xapp.subscribed(1))
        await report_live([cell], 10)
        (await ric.platform.e2term.rmr.connections.to(f"127.0.0.1:{xapp.rmr_port}")).close()

        await until(lambda: states(xapp)[cell.name] in ("idle", "suspect"))
        assert states(xapp) == {cell.name: "idle"}


async def test_a_pause_of_the_xapp_itself_is_no_incident(ric, cell, command):
    port, token = free_port(), "a-token-for-this-test"
    with command(ric, clock="arrival", http_port=port, read_token=token) as program:
        await eventually(lambda: '"subscribed"' in program.output(), program.output)
        await report_live([cell], 10)
        program.process.send_signal(signal.SIGSTOP)
        await report_live([cell], 3)
        await asyncio.sleep(LEAST_SILENCE_S + 1)
        program.process.send_signal(signal.SIGCONT)
        await report_live([cell], 10)

        headers = {"Authorization": f"Bearer {token}"}
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as api:

            async def all_are_decided():
                return (await api.get("/api/v1/status")).json()["reports"] == 23 * 4

            await eventually(all_are_decided)
            assert (await api.get("/api/v1/incidents")).json() == []
        assert "suspect" not in program.output()
        assert "held up" in program.output()


@pytest.mark.parametrize("step_s", [3600, -3600])
@pytest.mark.parametrize("clock", ["arrival", "header"])
async def test_a_step_of_the_system_clock_is_told_and_costs_no_baseline(ric, cell, monkeypatch, clock, step_s):
    async with ric.xapp(clock=clock) as xapp:
        await soon(xapp.subscribed(1))
        await report_live([cell], 80)
        real_time = time.time
        monkeypatch.setattr(time, "time", lambda: real_time() + step_s)
        await report_live([cell], 8)
        assert (xapp.ric.clock.steps, xapp.incidents(), xapp.monitor.flagged_reports) == (1, [], 0)

        await report_live([cell], 30, JAMMED_DB)
        await until(lambda: xapp.monitor.flagged_reports)
        [status] = xapp.monitor.detector.status()
        assert status.last_report_s == pytest.approx(time.time() if clock == "arrival" else cell.time_s, abs=120)


@pytest.mark.parametrize("step_s", [3600, -3600])
async def test_a_step_of_a_nodes_clock_is_told_and_costs_no_baseline(cell, xapp, step_s):
    for second in range(30):
        cell.time_s += step_s * (second == 20)
        await cell.send(ues=4)
    await until(lambda: xapp.monitor.reports == 120)
    assert (xapp.ric.clock.steps, xapp.incidents()) == (1, [])

    onset_s = cell.time_s
    await cell.report(xapp, 10, JAMMED_DB, ues=4)
    assert [incident.onset_s for incident in xapp.incidents()] == [pytest.approx(onset_s, abs=1e-3)]


async def test_a_stamp_that_stands_still_is_replaced_by_arrival(ric):
    cell = await ric.add_cell(replace(SNR_ONLY, stamp="seconds"))
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        for snr_db in [30, 31] * 40 + [JAMMED_DB] * 30:
            cell.time_s = 1_700_000_000.0
            await report_live([cell], 1, snr_db)
        await until(lambda: xapp.monitor.flagged_reports)


async def test_overload_is_shed_from_the_loudest_node_counted_and_not_taken_for_jamming(ric, monkeypatch):
    limits = QueueLimits(indications=8)
    monkeypatch.setattr(source, "RmrEndpoint", lambda *given, **named: RmrEndpoint(*given, **named, limits=limits))
    loud, quiet = await ric.add_cell(), await ric.add_cell()
    async with ric.xapp(period_ms=60_000) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(2))
        for _ in range(10):
            await loud.report(xapp, 1, ues=4)
        await quiet.send(ues=4)
        await loud.report(xapp, 40, ues=4)
        await until(lambda: xapp.intake.received == 51)

        metrics = metric_values((await api.get("/metrics")).text)
        shed = metrics["dropped_indications_total{overload}"]
        assert shed > 10  # Each is a second of the node's time, so this is a silence long enough to be judged.
        assert metrics["reports_total"] == 4 * (51 - shed)
        assert [node["dropped_indications"] for node in (await api.get("/api/v1/nodes")).json()] == [shed, 0]
        assert not xapp.incidents() and not xapp.monitor.suspect_spells
