"""Each part stops alone, returns on its old ports, and has lost what the real one loses."""

import json

import httpx
import pytest

from e2_sim.platform import Platform, PlatformSettings
from jamwatch.errors import InputError
from tests.support.ric import KPM, PlainNode
from tests.support.rmr import soon, until


async def delivers(link, xapp, e2_id):
    await link.send_lossless(e2_id, b"report")
    return (await soon(xapp.rmr.receive_indications())).sub_id.tolist() == [e2_id]


async def test_indications_flow_while_any_other_part_is_down(ric, xapp, http, link):
    await xapp.register()
    xapp.served_config = json.dumps(xapp.descriptor())
    e2_id = await xapp.subscribed()
    for part in (part for part in ric.parts.values() if part is not ric.e2term):
        ports = part.http_port, part.rmr_port
        await part.stop()
        if part.http_port:
            with pytest.raises(httpx.ConnectError):
                await http.get(part.url)
        assert await delivers(link, xapp, e2_id)
        await part.start()
        await until(lambda: ric.appmgr.xapps)
        assert (part.http_port, part.rmr_port) == ports
        assert await delivers(link, xapp, e2_id)


async def test_the_termination_takes_its_nodes_and_their_subscriptions_with_it(ric, xapp, link):
    await xapp.register()
    assert await delivers(link, xapp, await xapp.subscribed())
    await ric.e2term.stop()
    await until(lambda: xapp.rmr.lost_senders == 1)
    assert (link.connected, link.node.subscriptions, await xapp.listed()) == (False, set(), [])
    with pytest.raises(ConnectionError):
        await ric.connect(link.node, [KPM])
    await ric.e2term.start()
    link = await ric.connect(link.node, [KPM])
    assert await delivers(link, xapp, await xapp.subscribed())


async def test_no_node_can_set_up_without_the_e2_manager(ric, http, link):
    await ric.e2mgr.stop()
    with pytest.raises(ConnectionError):
        await ric.connect(PlainNode("late"), [KPM])
    await ric.e2mgr.start()
    assert len((await http.get(f"{ric.e2mgr.url}/v1/nodeb/states")).json()) == 1


async def test_the_subscription_manager_gives_a_new_rest_id_for_the_same_e2_id(ric, xapp, link):
    await xapp.register()
    old_rest_id, old = await xapp.subscribe()
    await ric.submgr.restart()
    new_rest_id, new = await xapp.subscribe()
    assert (new, len(link.node.requests)) == (old, 1)
    assert new_rest_id != old_rest_id


async def test_the_application_manager_relists_only_xapps_that_serve_their_descriptor(ric, xapp, http):
    await xapp.register()
    await ric.appmgr.restart()
    assert (await http.get(f"{ric.appmgr.url}/ric/v1/xapps")).json() == []
    xapp.served_config = json.dumps(xapp.descriptor())
    await ric.appmgr.restart()
    await until(lambda: "jam" in ric.appmgr.xapps)


async def test_without_the_routing_manager_nothing_new_is_routed(ric, xapp, link):
    await ric.rtmgr.stop()
    await xapp.post_registration()
    _, instance = await xapp.subscribe()
    assert (instance["ErrorSource"], instance["TimeoutType"], xapp.rmr.routes.revision) == ("RTMGR", "RTMGR-Timeout", 0)
    await ric.rtmgr.start()
    await until(lambda: xapp.rmr.routes.has_full_table)
    assert await delivers(link, xapp, await xapp.subscribed())


async def test_the_mediator_keeps_its_policies_and_gets_its_routes_back(ric, xapp, http, policies):
    for operation in b"CREATE", b"UPDATE":
        await http.put(f"{policies}/p1", json={})
        assert operation in (await soon(xapp.rmr.receive_message())).payload
        await ric.a1.restart()


async def test_a_port_in_use_is_named_and_nothing_is_left_running(ric):
    second = Platform(PlatformSettings.on_free_ports(a1_port=ric.a1.http_port))
    with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{ric.a1.http_port}"):
        await second.__aenter__()
    assert not any(part.running for part in second.parts.values())
