"""Nothing that the xApp does may abort an OAI gNB, or hang the subscription manager."""

import asyncio
import json
import shutil
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack

import httpx
import pytest

from e2_sim.e2ap.messages import decode
from jamwatch.oran.kpm import FunctionDefinition
from tests.support.programs import free_port
from tests.support.rmr import soon, until
from tests.support.xapp import client, running_ric
from xapp_sem.doctor.walk import walk
from xapp_sem.ric import cleanups, subscription_manager, terminations
from xapp_sem.ric.request import Offer
from xapp_sem.ric.shards import shard_of

TRAFFIC = {"dl_kbps": 5000, "dl_prbs": 40}


@pytest.fixture
def ports():
    return {name: free_port() for name in ("http_port", "rmr_port")}


async def assert_heard(cell, xapp):
    before = xapp.monitor.reports
    await cell.report(xapp, 3, **TRAFFIC)
    assert xapp.monitor.reports > before
    assert cell.link.connected and cell.node.stop_reason is None


async def run_once(ric, **settings):
    async with ric.xapp(**settings) as xapp:
        await soon(xapp.subscribed(1))


def shard(ric, index, count, rmr_ports):
    name = "jamwatch" if count == 1 else f"jamwatch-{index}"
    host, port = f"service-ricxapp-{name}-http.ricxapp", rmr_ports[name]
    return ric.xapp(shard_count=count, shard_index=index, callback_host=host, rmr_port=port)


@pytest.mark.parametrize(("stack", "aborts"), [("oai", True), ("nist", True), ("srsran", False)])
async def test_a_deletion_through_the_subscription_manager_aborts_oai(ric, stack, aborts):
    cell, submgr = await ric.add_cell(stack), ric.platform.submgr
    await run_once(ric)
    [rest_id] = submgr.requests
    async with httpx.AsyncClient(trust_env=False) as http:
        await http.delete(f"{submgr.url}/ric/v1/subscriptions/{rest_id}")
    assert (cell.node.stop_reason is not None, cell.link.connected) == (aborts, not aborts)


@pytest.mark.parametrize("keeps_state", [True, False])
async def test_an_oai_node_keeps_its_request_until_it_reconnects(ric, ports, keeps_state):
    cell = await ric.add_cell("nist")
    await run_once(ric, **ports)
    made = list(cell.node.subscriptions)
    await ric.platform.submgr.restart()
    if not keeps_state:
        shutil.rmtree(ric.folder)

    async with ric.xapp(**ports, period_ms=500) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)
        assert list(cell.node.subscriptions) == made
        [node] = (await api.get("/api/v1/nodes")).json()
        assert "every 1000 ms, until it reconnects" in node["problem"]

        await cell.connect()
        watched = xapp.ric.subscriptions.nodes[cell.name]
        await until(lambda: watched.state == "subscribed" and watched.request.period_ms == 500)
        await assert_heard(cell, xapp)
        assert watched.problem is None


async def test_a_corrected_slice_applies_at_once(ric, ports):
    cell = await ric.add_cell("nist", own_slice=(2, None))
    await run_once(ric, **ports)
    async with ric.xapp(**ports, slice_sst=2) as xapp:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)
        verified_s = xapp.ric.subscriptions.verified_s
        await until(lambda: xapp.ric.subscriptions.verified_s > verified_s)
        assert xapp.ric.subscriptions.nodes[cell.name].problem is None


async def test_srsran_gets_changed_settings_at_once(ric, ports):
    cell = await ric.add_cell("srsran")
    await run_once(ric, **ports)
    async with ric.xapp(**ports, period_ms=500) as xapp:
        await soon(xapp.subscribed(1))
        [[subscription]] = cell.node.subscriptions.values()
        assert subscription.action.granularity_ms == 500
        await assert_heard(cell, xapp)


@pytest.mark.parametrize("keeps_state", [True, False])
async def test_resharding_hands_each_subscription_over_and_sends_the_nodes_nothing(ric, keeps_state):
    cells, platform = [await ric.add_cell(stack) for stack in ["oai", "nist"] * 3], ric.platform
    rmr_ports = defaultdict(free_port)
    for count in 1, 3, 2, 1:
        async with AsyncExitStack() as running:
            xapps = [await running.enter_async_context(shard(ric, index, count, rmr_ports)) for index in range(count)]

            def is_transferred(xapps=xapps):
                is_alone = all(len(each.clients) == 1 for each in platform.submgr.subscriptions.values())
                return is_alone and sum(len(xapp.ric.indications.e2_ids) for xapp in xapps) == 6

            await until(is_transferred)
            for cell in cells:
                await assert_heard(cell, next(xapp for xapp in xapps if cell.name in xapp.ric.subscriptions.nodes))
            assert sorted(e2_id for cell in cells for _, e2_id in cell.node.subscriptions) == [1, 2, 3, 4, 5, 6]
            assert not platform.submgr.deadlocked
        if not keeps_state:
            shutil.rmtree(ric.folder)


async def test_a_shard_takes_nothing_over_until_the_routing_manager_knows_it(ric):
    cell, platform, rmr_ports = await ric.add_cell("oai"), ric.platform, defaultdict(free_port)
    async with shard(ric, 0, 1, rmr_ports) as xapp:
        await soon(xapp.subscribed(1))
    await platform.rtmgr.stop()
    async with shard(ric, shard_of(cell.name, 2), 2, rmr_ports) as xapp:
        nodes = xapp.ric.subscriptions.nodes
        await until(lambda: any("routing manager has not reached" in (each.problem or "") for each in nodes.values()))
        await platform.rtmgr.start()
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)


async def test_a_shard_finishes_a_transfer_that_was_cut_short(ric, monkeypatch):
    cell, submgr, rmr_ports = await ric.add_cell("oai"), ric.platform.submgr, defaultdict(free_port)
    async with shard(ric, 0, 1, rmr_ports) as xapp:
        await soon(xapp.subscribed(1))
    [subscription] = submgr.subscriptions.values()
    with monkeypatch.context() as patch:
        patch.setattr(subscription_manager, "unsubscribe", lambda *_: asyncio.Event().wait())
        async with shard(ric, shard_of(cell.name, 2), 2, rmr_ports):
            await until(lambda: len(subscription.clients) == 2)

    async with shard(ric, shard_of(cell.name, 2), 2, rmr_ports) as xapp:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)
        assert subscription.clients == [xapp.settings.rmr_address]


async def test_a_restarted_xapp_posts_nothing(ric, ports, monkeypatch):
    cell = await ric.add_cell("oai")
    await run_once(ric, **ports)
    monkeypatch.delattr(subscription_manager, "subscribe")
    async with ric.xapp(**ports) as xapp:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)


async def test_joining_another_xapps_subscriptions_does_not_hang_the_manager(tmp_path):
    async with running_ric(tmp_path, time_scale=0.5) as ric:
        cells = [await ric.add_cell("oai") for _ in range(4)]
        async with ric.xapp(name="other", data_dir=tmp_path / "other") as other:
            await soon(other.subscribed(4))
            async with ric.xapp() as xapp:
                await soon(xapp.subscribed(4))
                await assert_heard(cells[0], xapp)
                assert not ric.platform.submgr.deadlocked
                assert [len(each.clients) for each in ric.platform.submgr.subscriptions.values()] == [2] * 4


@pytest.mark.parametrize(("stack", "period_ms"), [("oai", 10_000), ("srsran", 15_000)])
async def test_oai_is_not_asked_for_a_period_that_aborts_it(ric, stack, period_ms):
    cell = await ric.add_cell(stack)
    async with ric.xapp(period_ms=15_000) as xapp:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)
        assert xapp.ric.subscriptions.nodes[cell.name].request.period_ms == period_ms


def after_the_first_post(monkeypatch, submgr, act):
    """The request is accepted, and `act` runs before the manager has sent it to the node."""
    accept = submgr._accept

    def accept_and_act(request):
        rest_id = accept(request)
        monkeypatch.setattr(submgr, "_accept", accept)
        act()
        return rest_id

    monkeypatch.setattr(submgr, "_accept", accept_and_act)


@pytest.mark.parametrize(("stall_s", "aborts"), [(40, False), (115, True)])
async def test_a_request_outlasts_a_stall_that_begins_as_it_is_posted(tmp_path, monkeypatch, stall_s, aborts):
    async with running_ric(tmp_path, time_scale=0.02) as ric:
        cell, platform, stall = await ric.add_cell("oai"), ric.platform, ExitStack()
        after_the_first_post(monkeypatch, platform.submgr, lambda: stall.enter_context(platform.e2term.stalled()))
        async with ric.xapp():
            with stall:
                await until(lambda: platform.submgr.requests)
                await platform.submgr.wait(stall_s)
            await soon(platform.submgr.settled())
        assert (cell.node.stop_reason is not None) == aborts


async def test_an_xapp_that_starts_during_a_stall_posts_nothing_until_it_ends(ric):
    cell, platform = await ric.add_cell("oai"), ric.platform
    async with AsyncExitStack() as running:
        with platform.e2term.stalled():
            xapp = await running.enter_async_context(ric.xapp())
            nodes = xapp.ric.subscriptions.nodes
            await until(lambda: platform.submgr.requests or any(each.problem for each in nodes.values()))
            assert not platform.submgr.requests
            assert "does not answer" in nodes[cell.name].problem
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)


async def test_nothing_is_posted_into_a_stall_that_has_only_just_begun(ric):
    await ric.add_cell("oai")
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        with ric.platform.e2term.stalled():
            late, nodes = await ric.add_cell("oai"), xapp.ric.subscriptions.nodes
            await until(lambda: late.name in nodes and (nodes[late.name].problem or nodes[late.name].posted))
            assert len(ric.platform.submgr.requests) == 1
        await soon(xapp.subscribed(2))
        await assert_heard(late, xapp)


async def test_a_termination_that_never_answers_checks_does_not_hold_requests_for_ever(ric, monkeypatch):
    monkeypatch.setattr(terminations, "_KEEP_ALIVE_S", 3.0)
    cell = await ric.add_cell("oai")
    monkeypatch.setattr(ric.platform.e2term.rmr.connections, "deliver", lambda *_: None)
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        await assert_heard(cell, xapp)


@pytest.mark.parametrize("away_s", [12, 45])
async def test_a_node_that_restarts_with_a_request_unanswered_gets_it_again(ric, monkeypatch, away_s):
    monkeypatch.setattr(cleanups, "LONGEST_S", 0.1)
    cell, submgr = await ric.add_cell("oai"), ric.platform.submgr
    after_the_first_post(monkeypatch, submgr, cell.link.disconnect)
    async with ric.xapp() as xapp:
        await soon(cell.link.wait_closed())
        await submgr.wait(away_s)
        await cell.connect()
        await soon(xapp.subscribed(1))
        await soon(submgr.settled())
        await assert_heard(cell, xapp)
        assert not submgr.counters["SubDelReqToE2"]
        assert submgr.counters["RestSubReqFromXapp"] == 1


async def test_the_table_that_a_registration_brings_wipes_out_no_route(tmp_path):
    async with running_ric(tmp_path, time_scale=1) as ric:
        cell, rtmgr = await ric.add_cell("oai"), ric.platform.rtmgr
        rtmgr.late_table_s = 0.3
        async with ric.xapp(poll_s=1) as xapp:
            await soon(xapp.subscribed(1))
            await rtmgr.wait(rtmgr.late_table_s)
            await assert_heard(cell, xapp)


@pytest.mark.parametrize("cause", ["another xApp", "delete required"])
async def test_a_new_node_waits_for_the_end_of_a_clean_up(tmp_path, monkeypatch, cause):
    monkeypatch.setattr(cleanups, "LONGEST_S", cleanups.LONGEST_S * 0.3)
    async with running_ric(tmp_path, time_scale=0.3) as ric:
        first, submgr = await ric.add_cell(), ric.platform.submgr
        async with ric.xapp() as xapp, ric.xapp(name="other", period_ms=500, data_dir=tmp_path / "other") as other:
            await soon(asyncio.gather(xapp.subscribed(1), other.subscribed(1)))
            [others_id] = other.ric.indications.e2_ids.values()
            if cause == "another xApp":
                submgr.spawn(submgr.delete_over_rmr(others_id, other.settings.rmr_address))
            else:
                submgr.spawn(submgr.delete_required(first.name))  # It has two subscriptions, and so two clean-ups.
            cell, nodes = await ric.add_cell(), xapp.ric.subscriptions.nodes
            await until(lambda: cell.name in nodes and "cleaning up a route" in (nodes[cell.name].problem or ""))

            await until(lambda: nodes[cell.name].state == "subscribed")
            await assert_heard(cell, xapp)
            assert not submgr.deadlocked


async def test_the_xapp_and_the_doctor_are_safe_during_a_clean_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cleanups, "LONGEST_S", 2.0)
    async with running_ric(tmp_path, time_scale=0.3) as ric:
        cell, submgr = await ric.add_cell(), ric.platform.submgr
        async with ric.xapp(period_ms=100) as xapp:
            await soon(xapp.subscribed(1))
            await asyncio.gather(submgr.delete_required(cell.name), walk(xapp.settings))

            await until(lambda: list(xapp.ric.indications.e2_ids.values()) == [2])
            await assert_heard(cell, xapp)
            assert not submgr.deadlocked


async def test_no_xapp_posts_while_a_node_that_was_lost_as_it_answered_is_cleaned_up(tmp_path, monkeypatch):
    async with running_ric(tmp_path, time_scale=0.4) as ric:
        lost, submgr = await ric.add_cell(), ric.platform.submgr
        monkeypatch.setattr(lost.node, "subscribe", lambda *_: lost.link.disconnect() or [1])
        async with ric.xapp() as xapp:
            await soon(lost.link.wait_closed())
            async with ric.xapp(name="other", data_dir=tmp_path / "other") as other:
                await until(lambda: submgr.locked_subscriptions)
                cell = await ric.add_cell()
                await soon(asyncio.gather(xapp.subscribed(1), other.subscribed(1)))
                await assert_heard(cell, xapp)
                assert not submgr.deadlocked


async def test_reading_the_list_during_a_clean_up_hangs_the_subscription_manager(tmp_path):
    async with running_ric(tmp_path, time_scale=10) as ric, httpx.AsyncClient(trust_env=False) as http:
        cell, submgr = await ric.add_cell(), ric.platform.submgr
        await run_once(ric)
        submgr.spawn(submgr.delete_required(cell.name))
        await http.get(f"{submgr.url}/ric/v1/subscriptions")
        assert submgr.deadlocked


def test_of_the_real_stacks_only_srsran_is_taken_to_survive_a_deletion(shared):
    def survives(definition):
        return Offer(2, FunctionDefinition.decode(definition)).survives_deletion

    for name in "oai_gnb_nist_v1.4.2", "flexric_e2ap2_kpm203_du", "flexric_e2ap3_kpm300_niststub":
        setup, *_ = json.loads((shared / "vectors" / "real-ric" / f"{name}.json").read_text())
        functions = decode(bytes.fromhex(setup["hex"])).elements["RANfunctions-List"]
        assert not survives(functions[0]["value"][1]["ranFunctionDefinition"])
    entries = json.loads((shared / "vectors" / "generated-ocudu.json").read_text())
    assert survives(next(bytes.fromhex(each["hex"]) for each in entries if "RANfunction-Description" in each["type"]))
