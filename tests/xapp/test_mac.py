"""Stock OAI is read by its MAC service model, and changing between that and KPM harms and pages nobody."""

import asyncio
import struct
from dataclasses import replace

import pytest

from e2_sim.node.errors import Refused
from e2_sim.node.stacks import STACKS
from jamwatch.oran.e2ap import IndicationIds, encode_indication
from jamwatch.oran.mac import rates, wire
from tests.support.programs import free_port
from tests.support.rmr import soon, until
from tests.support.saving import webhook
from tests.support.xapp import JAMMED_DB, client
from xapp_sem.doctor.walk import walk

TRAFFIC = {"dl_kbps": 5000, "dl_prbs": 7000, "dl_mcs": 27, "dl_bler": 0.01}
NEVER_SPLIT = 1 << 17


@pytest.fixture
def ports():
    return {name: free_port() for name in ("http_port", "rmr_port")}


def functions_subscribed_to(ric):
    return [each.function_id for each in ric.platform.submgr.subscriptions.values()]


async def read_by(model, xapp, cell):
    nodes = xapp.ric.subscriptions.nodes

    def is_read():
        node = nodes.get(cell.name)
        return node and node.state == "subscribed" and node.request.service_model == model

    await until(is_read)
    return nodes[cell.name]


async def decide(cell, xapp, seconds, **channels):
    """Unlike `Cell.report`, it allows for a second subscription, whose reports are dropped."""
    expected = xapp.monitor.reports + 2 * seconds
    for _ in range(seconds):
        await cell.send(**TRAFFIC | {"dl_kbps": 5000 + cell.time_s % 7} | channels)
    await until(lambda: xapp.monitor.reports >= expected)
    assert cell.node.stop_reason is None


async def send_mac(cell, xapp, message):
    [e2_id] = xapp.ric.indications.e2_ids.values()
    received = xapp.intake.received
    await cell.link.send(e2_id, encode_indication(IndicationIds(123, e2_id, 142, 1), wire.HEADER, message))
    await until(lambda: xapp.intake.received > received)


def of_another_struct(ues=2):
    return struct.pack("<I", ues) + bytes(184 * ues + 8)


@pytest.mark.parametrize(
    ("stack", "settings", "model"),
    [
        ("oai", {}, "mac"),
        (replace(STACKS["oai"], names=("DRB.RlcSduDelayDl",)), {}, "mac"),
        (replace(STACKS["oai"], offers_mac=False), {}, "kpm"),
        ("oai", {"service_model": "kpm"}, "kpm"),
        ("oai", {"kpm_names": {"DRB.RlcSduDelayDl": "dl_sinr"}}, "kpm"),
        ("nist", {}, "kpm"),
    ],
)
async def test_the_model_is_chosen_where_kpm_has_no_radio_channel_and_is_shown(ric, stack, settings, model):
    cell = await ric.add_cell(stack)
    async with ric.xapp(period_ms=100, **settings) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 3, **TRAFFIC)
        [node] = (await api.get("/api/v1/nodes")).json()
        texts = {each.hop: each.text for each in await walk(xapp.settings)}
    assert (node["service_model"], functions_subscribed_to(ric)) == (model, [142 if model == "mac" else 2])
    assert (node["channels"] == list(rates.CHANNELS)) == (model == "mac")
    assert all(model.upper() in texts[hop] for hop in ("E2 node", "subscription"))


async def test_nodes_of_both_models_are_told_apart_and_the_slice_does_not_matter_to_mac(ric):
    cells = [await ric.add_cell("oai", own_slice=(2, 7)), await ric.add_cell(), await ric.add_cell("oai")]
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(3))
        for second in range(50):
            for cell in cells:
                await cell.send(JAMMED_DB if second >= 30 and cell is not cells[2] else 30, **TRAFFIC)
        await until(lambda: xapp.monitor.reports == 300)
        assert {incident.cell for incident in xapp.incidents()} == {cells[0].name, cells[1].name}


async def test_a_bad_message_costs_only_itself(ric):
    cell = await ric.add_cell("oai")
    async with ric.xapp() as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await decide(cell, xapp, 20)
        for message in b"", b"\xff" * 200, *[of_another_struct()] * 4:
            await send_mac(cell, xapp, message)
        await decide(cell, xapp, 5)
        [node] = (await api.get("/api/v1/nodes")).json()
        assert (node["service_model"], node["malformed_indications"], xapp.intake.dropped["malformed"]) == ("mac", 6, 6)
        assert not xapp.monitor.flagged_reports


async def test_a_node_with_another_struct_is_read_by_kpm_until_it_reconnects(ric, ports):
    cell = await ric.add_cell("oai")
    async with webhook() as inbox:
        async with ric.xapp(**ports, webhook_url=inbox.url) as xapp:
            await read_by("mac", xapp, cell)
            for ues in 2, 0, 1, 2:
                await send_mac(cell, xapp, of_another_struct(ues))
            await read_by("kpm", xapp, cell)
            await decide(cell, xapp, 10)

        async with ric.xapp(**ports, webhook_url=inbox.url) as xapp:
            node = await read_by("kpm", xapp, cell)
            await decide(cell, xapp, 10)
            assert "have 184 bytes" in node.problem and functions_subscribed_to(ric) == [142, 2]
            cell.link.disconnect()
            await until(lambda: xapp.ric.subscriptions.nodes[cell.name].state == "disconnected")
            await cell.connect()
            await read_by("mac", xapp, cell)
        assert not inbox.attempts


async def test_with_nothing_to_fall_back_on_another_struct_fails_the_doctor(ric):
    cell = await ric.add_cell(replace(STACKS["oai"], names=("DRB.RlcSduDelayDl",)))
    async with ric.xapp(period_ms=100) as xapp:
        await soon(xapp.subscribed(1))
        walking = asyncio.create_task(walk(xapp.settings))
        while not walking.done():
            await send_mac(cell, xapp, of_another_struct())
        assert any(each.verdict == "failed" and "cannot be decoded" in each.text for each in walking.result())


async def test_a_node_that_refuses_the_model_is_read_by_kpm(ric, monkeypatch):
    cell = await ric.add_cell("oai")
    subscribe = cell.node.subscribe

    def only_kpm(*request):
        if request[2] == wire.FUNCTION_ID:
            raise Refused("not today")
        return subscribe(*request)

    monkeypatch.setattr(cell.node, "subscribe", only_kpm)
    async with ric.xapp() as xapp:
        await read_by("kpm", xapp, cell)
        await decide(cell, xapp, 3)


@pytest.mark.parametrize(("earlier", "later"), [("kpm", "mac"), ("mac", "kpm")])
async def test_a_change_of_model_deletes_nothing_and_is_not_taken_for_a_jam(ric, ports, earlier, later):
    cell, setting = await ric.add_cell("oai"), {"kpm": "kpm", "mac": "auto"}
    async with ric.xapp(**ports, service_model=setting[earlier]) as xapp:
        await read_by(earlier, xapp, cell)
        await decide(cell, xapp, 40)
        xapp.state.save_cell_now(cell.name)
    async with ric.xapp(**ports, service_model=setting[later]) as xapp:
        node = await read_by(later, xapp, cell)
        # The same load, in a unit that makes it look far more costly.
        await decide(cell, xapp, 40, dl_prbs=140_000)
        assert not (xapp.monitor.flagged_reports or xapp.monitor.suspect_spells or node.problem)
        assert xapp.monitor.detector.status()[0].state == "clear"
    assert len(cell.node.subscriptions) == 2


async def test_a_restart_keeps_the_subscription_and_the_baselines(ric, ports):
    cell = await ric.add_cell("oai")
    async with ric.xapp(**ports) as xapp:
        await read_by("mac", xapp, cell)
        await decide(cell, xapp, 40)
        xapp.state.save_cell_now(cell.name)
    made = list(cell.node.subscriptions)
    async with ric.xapp(**ports, period_ms=500) as xapp:
        node = await read_by("mac", xapp, cell)
        await decide(cell, xapp, 15, snr_db=JAMMED_DB)
        assert len(xapp.incidents()) == 1 and "MAC statistics every 1000 ms, until it reconnects" in node.problem
    assert list(cell.node.subscriptions) == made


async def test_an_upgrade_in_mid_jam_stays_with_kpm_until_the_incident_ends(ric, ports):
    cell, jammed = await ric.add_cell("oai"), {"dl_prbs": 70_000, "snr_db": JAMMED_DB}
    async with ric.xapp(**ports, service_model="kpm") as xapp:
        await read_by("kpm", xapp, cell)
        await decide(cell, xapp, 40)
        await decide(cell, xapp, 15, **jammed)
        [opened] = xapp.incidents()
    async with ric.xapp(**ports) as xapp:
        node = await read_by("kpm", xapp, cell)
        await decide(cell, xapp, 40, **jammed)
        assert xapp.incidents()[0].closed_s is None and "when its incident ends" in node.problem
        while xapp.incidents()[0].closed_s is None:
            await decide(cell, xapp, 1)
        await read_by("mac", xapp, cell)
        assert [(each.id, each.outcome) for each in xapp.incidents()] == [(opened.id, "cleared")]


async def test_the_most_ues_that_a_node_can_have_and_what_the_doctor_says_past_them(ric):
    cell = await ric.add_cell("oai", split_at_bytes=NEVER_SPLIT)
    async with ric.xapp(period_ms=100) as xapp:
        node = await read_by("mac", xapp, cell)
        await cell.report(xapp, 10, ues=46, **TRAFFIC)
        await until(lambda: "near the E2 termination's size limit" in (node.problem or ""))
        await cell.send(ues=47, **TRAFFIC)
        await until(lambda: cell.name in xapp.state.outages)
        [failure] = [each for each in await walk(xapp.settings) if each.verdict == "failed"]
        assert "size limit" in failure.text and "SERVICE_MODEL=kpm" in failure.remedy
        assert ric.platform.e2term.dropped == 1 and not xapp.incidents()
