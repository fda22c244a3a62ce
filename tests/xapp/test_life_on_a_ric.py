"""Whatever comes and goes on the platform, the xApp ends up subscribed."""

import asyncio
import json
from collections import Counter

import pytest

from jamwatch.policy import POLICY_TYPE_ID
from tests.support.programs import eventually, free_port
from tests.support.rmr import soon, until
from tests.support.xapp import JAMMED_DB, client, running_ric
from xapp_sem.ric import subscriptions
from xapp_sem.ric.shards import shard_of


def e2_id(xapp, cell):
    return xapp.ric.subscriptions.nodes[cell.name].e2_id


async def assert_reports_are_decided(cell, xapp):
    await until(lambda: e2_id(xapp, cell) in {each for _, each in cell.node.subscriptions})
    before = xapp.monitor.reports
    await cell.report(xapp, 2)
    assert xapp.monitor.reports == before + 4


async def test_it_registers_under_its_kubernetes_names_and_deregisters(tmp_path, monkeypatch):
    async with running_ric(tmp_path, cluster_names=True) as ric:
        cell, platform = await ric.add_cell(), ric.platform
        monkeypatch.setenv("RMR_HOSTS", json.dumps(platform.hosts))
        async with ric.xapp(callback_host="service-ricxapp-jamwatch-http.ricxapp") as xapp, client(xapp) as api:
            await soon(xapp.subscribed(1))
            await assert_reports_are_decided(cell, xapp)
            await until(lambda: xapp.ric.rmr.routes.targets(20012))
            assert POLICY_TYPE_ID in platform.appmgr.xapps["jamwatch"].policies
            status = (await api.get("/api/v1/status")).json()
            assert (status["registered"], status["has_routes"], status["problems"]) == (True, True, {})

        assert not platform.appmgr.xapps


@pytest.mark.parametrize("late", ["appmgr", "e2mgr", "submgr", "rtmgr"])
async def test_it_is_ready_without_a_part_and_subscribes_once_that_starts(ric, cell, late):
    await ric.platform.parts[late].stop()
    async with ric.xapp() as xapp, client(xapp, role=None) as api:
        nodes = xapp.ric.subscriptions.nodes
        await until(lambda: late in xapp.problems or any(node.state == "failed" for node in nodes.values()))
        assert (await api.get("/ric/v1/health/ready")).status_code == 200

        await ric.platform.parts[late].start()
        if not cell.link.connected:
            await cell.connect()
        await soon(xapp.subscribed(1))
        await assert_reports_are_decided(cell, xapp)
        await until(lambda: not xapp.problems)


async def test_a_restarted_application_manager_gets_the_descriptor_or_a_new_registration(ric, xapp):
    appmgr = ric.platform.appmgr
    await appmgr.restart()
    await until(lambda: "jamwatch" in appmgr.xapps)
    async with client(xapp, role=None) as api:
        [served] = (await api.get("/ric/v1/config")).json()
    assert json.loads(served["config"])["messaging"]["ports"][-1]["port"] == xapp.rmr_port

    appmgr.xapps.clear()
    await until(lambda: "jamwatch" in appmgr.xapps)


async def test_new_lost_and_reconnected_nodes_are_noticed(ric, cell, xapp, api):
    second = await ric.add_cell()
    await soon(xapp.subscribed(2))
    await cell.report(xapp, 20)
    await cell.report(xapp, 10, JAMMED_DB)

    for each in cell, second:
        each.link.disconnect()
    await until(lambda: set(xapp.state.outages) == {cell.name, second.name})
    # Lost telemetry is no sign that the jammer has stopped.
    assert [view["state"] for view in (await api.get("/api/v1/cells")).json()] == ["jammed", "silent"]

    for each in cell, second:
        await each.connect()
    await soon(xapp.subscribed(2))
    await assert_reports_are_decided(second, xapp)
    await cell.report(xapp, 15)
    assert [incident.outcome for incident in xapp.incidents()] == ["cleared"]
    assert not xapp.state.outages


async def test_a_silently_deleted_subscription_is_made_again(ric, cell, xapp):
    first_id = e2_id(xapp, cell)
    ric.platform.submgr.forget(cell.name)
    await until(lambda: e2_id(xapp, cell) not in (None, first_id))
    await assert_reports_are_decided(cell, xapp)


async def test_detection_goes_on_while_the_managers_are_down(ric, cell, xapp):
    first_id = e2_id(xapp, cell)
    await ric.platform.submgr.stop()
    await until(lambda: "submgr" in xapp.problems)
    await assert_reports_are_decided(cell, xapp)

    await ric.platform.submgr.start()
    await until(lambda: not xapp.problems)
    assert list(ric.platform.submgr.subscriptions) == [first_id] == [e2_id(xapp, cell)]


async def test_the_managers_list_stands_in_for_a_lost_notification(ric, cell, monkeypatch):
    monkeypatch.setattr(subscriptions, "ANSWER_WAIT_S", 0.3)
    monkeypatch.setattr(ric.platform.submgr, "_notify", lambda *_: asyncio.sleep(0))
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        await assert_reports_are_decided(cell, xapp)


async def test_on_srsrans_ric_it_opens_no_route_port_and_takes_only_its_own_indications(tmp_path):
    async with running_ric(tmp_path, profile="srsran") as ric:
        cell = await ric.add_cell()
        async with ric.xapp() as xapp, ric.xapp(period_ms=500, data_dir=tmp_path / "other") as other:
            ric.platform.dns.add("10.0.2.20:4562", f"127.0.0.1:{xapp.rmr_port}")
            await soon(asyncio.gather(xapp.subscribed(1), other.subscribed(1)))
            for _ in range(3):
                await cell.send()
            await until(lambda: xapp.intake.received == 6)

            assert (xapp.monitor.reports, xapp.intake.dropped["unknown_subscription"]) == (6, 3)
            assert xapp.route_port is None
            assert not (ric.platform.appmgr.xapps or xapp.problems)


async def test_shards_split_the_nodes_and_only_the_first_claims_the_policy_types(ric, tmp_path):
    cells = [await ric.add_cell() for _ in range(8)]
    first, second = (
        ric.xapp(shard_count=2, shard_index=index, data_dir=tmp_path / str(index), callback_host=host)
        for index, host in enumerate(f"service-ricxapp-jamwatch-{index}-http.ricxapp" for index in range(2))
    )
    async with first, second:
        await until(lambda: len(first.ric.indications.e2_ids) + len(second.ric.indications.e2_ids) == 8)
        assert sorted(first.monitor.cell_names + second.monitor.cell_names) == [cell.name for cell in cells]
        for cell in cells:
            await assert_reports_are_decided(cell, first if cell.name in first.monitor.cell_names else second)
        assert first.monitor.reports and second.monitor.reports
        claims = {name: bool(xapp.policies) for name, xapp in ric.platform.appmgr.xapps.items()}
        assert claims == {"jamwatch-0": True, "jamwatch-1": False}


def test_shards_get_even_shares_and_a_new_one_moves_no_node_between_the_old():
    names = [f"gnb_001_001_{number:08x}" for number in range(4000)]
    assert all(900 < share < 1100 for share in Counter(shard_of(name, 4) for name in names).values())
    assert all(shard_of(name, 5) in (4, shard_of(name, 4)) for name in names)


async def test_the_command_takes_its_subscription_over_after_a_kill_and_keeps_it_on_sigterm(ric, cell, command):
    ports = {name: free_port() for name in ("http_port", "rmr_port", "route_port")}
    program = command(ric, **ports)
    submgr = ric.platform.submgr
    with program:
        await eventually(lambda: program.output().count('"subscribed"') == 1, program.output)
        made = list(submgr.subscriptions)
        program.kill()
        program.start()
        await eventually(lambda: program.output().count('"subscribed"') == 2, program.output)
        assert list(submgr.subscriptions) == made

        program.process.terminate()
        await eventually(lambda: program.process.poll() is not None, program.output)
        assert program.process.returncode == 0
        assert (ric.platform.appmgr.xapps, list(submgr.subscriptions)) == ({}, made)


async def test_a_password_in_a_managers_address_is_not_shown(ric):
    address = f"127.0.0.1:{free_port()}"
    async with ric.xapp(submgr_url=f"http://ric:hush@{address}") as xapp:
        await until(lambda: "submgr" in xapp.problems)
        assert address in xapp.problems["submgr"] and "hush" not in xapp.problems["submgr"]
