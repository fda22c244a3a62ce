import json

import pytest

from e2_sim.platform import PlatformSettings
from e2_sim.platform.dns import ClusterDns
from tests.support.ric import KPM, PlainNode, manual_xapp, platform
from tests.support.rmr import endpoint, until


def claimed(ric):
    return [policy_type for policy_type in (20100, 20101) if ric.a1.rmr.routes.targets(20010, policy_type)]


async def test_registration_brings_the_routes_of_an_xapp(ric, xapp, link):
    await xapp.register()
    routes = xapp.rmr.routes
    assert routes.targets(20012) == ["service-ricplt-a1mediator-rmr.ricplt:4562"]
    assert routes.targets(12010) == ["service-ricplt-submgr-rmr.ricplt:4560"]
    assert routes.targets(12040, meid=link.node.name) == ["service-ricplt-e2term-rmr-alpha.ricplt:38000"]
    assert claimed(ric) == [20100]


async def test_bad_registrations_get_400(ric, xapp):
    for changes in [
        {"config": xapp.descriptor()},
        {"config": "{"},
        {"httpEndpoint": f"http://127.0.0.1:{xapp.http_port}"},
        {"rmrEndpoint": "no-port"},
        {"appName": None},
    ]:
        assert (await xapp.post_registration(**changes)).status_code == 400, changes
    assert (await xapp.deregister()).status_code == 400


async def test_a_fetched_descriptor_must_be_a_string(xapp):
    xapp.served_config = xapp.descriptor()
    assert (await xapp.post_registration(config="")).status_code == 400
    xapp.served_config = json.dumps(xapp.descriptor())
    await xapp.register(config="")


async def test_the_policy_list_changes_only_after_deregistering(ric, xapp):
    changed = json.dumps(xapp.descriptor([20101]))
    await xapp.register()
    await xapp.register(config=changed)
    assert claimed(ric) == [20100]
    assert (await xapp.deregister()).status_code == 204
    assert claimed(ric) == []
    await xapp.register(config=changed)
    assert claimed(ric) == [20101]


async def test_an_rmr_object_hides_the_messaging_section(ric, xapp):
    await xapp.register(config=json.dumps(xapp.descriptor() | {"rmr": {"policies": [20101]}}))
    assert claimed(ric) == []


async def test_only_one_xapp_gets_a_policy_type(ric, xapp):
    async with manual_xapp(ric, "second") as second:
        await xapp.register()
        await second.register()
        assert ric.a1.rmr.routes.targets(20010, 20100) == [second.rmr.address]


async def test_a_table_of_several_messages_arrives_whole(ric, xapp):
    for number in range(4500):
        await ric.connect(PlainNode(f"gnb_{number}"), [KPM])
    await xapp.register()
    await until(lambda: xapp.rmr.routes.targets(12040, meid="gnb_4499"))


async def test_a_registered_xapp_may_ask_for_a_table():
    async with platform(time_scale=0.005) as ric, manual_xapp(ric) as xapp:
        names = {"src_id": xapp.host("rmr"), "hosts": ric.hosts}
        async with endpoint(rtg_svc=ric.rtmgr.rmr_address, ctl_port=0, rtreq_freq=1, **names) as asker:
            # Pushes go to the other endpoint's control port, so only an answer can bring this one a table.
            await xapp.register(rmrEndpoint=asker.address)
            await until(lambda: asker.routes.has_full_table)


def test_a_platform_on_loopback_resolves_to_loopback_or_not_at_all():
    dns = ClusterDns(PlatformSettings.on_free_ports(hosts={"rapp": "127.0.0.2"}))
    assert dns.resolve("service-ricxapp-jam-http.ricxapp:81") == ("127.0.0.1", 81)
    assert dns.resolve("rapp:82") == ("127.0.0.2", 82)
    for address in "peer.invalid:80", "192.0.2.1:80", "127.0.0.1:4561", "10.0.2.20:4560":
        with pytest.raises(ConnectionRefusedError):
            dns.resolve(address)
    assert ClusterDns(PlatformSettings(host="0.0.0.0")).resolve("xapp:4561") == ("xapp", 4561)
