"""Once a policy is acknowledged, the next decision uses it."""

import asyncio

import httpx
import pytest

from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import encode_frame
from jamwatch.policy import POLICY_TYPE_ID, policy_type
from tests.support.programs import Redis
from tests.support.rmr import connected, soon, until
from tests.support.xapp import JAMMED_DB, client, running_ric
from xapp_sem.policies import book

POLICIES = f"/A1-P/v2/policytypes/{POLICY_TYPE_ID}/policies"
DEAF = {"z_threshold": 100, "noise_floor_scale": 100}


def policy(revision, cells=None, shadow=False, **parameters):
    return {"revision": revision, "shadow": shadow, "parameters": parameters} | (
        {"scope": {"cells": cells}} if cells else {}
    )


class Mediator:
    """Changes policies at the stand-in mediator, and returns the xApp's answer."""

    def __init__(self, a1, http):
        self.a1, self.http = a1, http

    async def put(self, policy_id, body):
        return await self._answered(self.http.put(f"{POLICIES}/{policy_id}", json=body))

    async def delete(self, policy_id):
        return await self._answered(self.http.delete(f"{POLICIES}/{policy_id}"))

    async def _answered(self, call):
        await until(lambda: self.a1.rmr.routes.targets(MessageType.A1_POLICY_REQ, POLICY_TYPE_ID))
        self.a1.responses.clear()
        assert (await call).status_code == 202
        await until(lambda: self.a1.responses)
        return self.a1.responses[0]["status"]


@pytest.fixture
async def mediator(ric):
    async with httpx.AsyncClient(base_url=ric.platform.a1.url, trust_env=False, timeout=60) as http:
        await http.put(f"/A1-P/v2/policytypes/{POLICY_TYPE_ID}", json=policy_type(POLICY_TYPE_ID))
        yield Mediator(ric.platform.a1, http)
    assert ric.platform.a1.crash is None


async def flags_a_jammer(cell, xapp):
    before = xapp.monitor.flagged_reports
    await cell.report(xapp, 1, JAMMED_DB)
    return xapp.monitor.flagged_reports > before


async def revisions(api):
    return [view["policy_revision"] for view in (await api.get("/api/v1/cells")).json()]


async def test_the_next_decision_uses_an_acknowledged_policy_and_a_bad_one_changes_nothing(cell, xapp, api, mediator):
    await cell.report(xapp, 20)
    assert await flags_a_jammer(cell, xapp)
    await cell.report(xapp, 20)

    assert await mediator.put("p", policy(1, **DEAF)) == "OK"
    assert not await flags_a_jammer(cell, xapp)

    assert await mediator.put("p", policy(2, weight_baseline=0.9)) == "ERROR"
    assert await revisions(api) == [1]
    await cell.report(xapp, 20)

    assert await mediator.delete("p") == "DELETED"
    assert await flags_a_jammer(cell, xapp)


async def test_baselines_and_an_open_incident_outlast_a_change(cell, xapp, mediator):
    await cell.report(xapp, 20)
    await cell.report(xapp, 10, JAMMED_DB)
    before = xapp.incidents()

    assert await mediator.put("p", policy(1, z_threshold=4)) == "OK"

    assert await flags_a_jammer(cell, xapp)
    assert xapp.incidents() == before
    assert [incident.closed_s for incident in before] == [None]


async def test_a_deleted_policy_falls_back_to_the_wider_scope_then_to_cold_start(ric, cell, xapp, api, mediator):
    await mediator.put("narrow", policy(3, [cell.name]))
    await mediator.put("wide", policy(7))
    await ric.add_cell()
    await soon(xapp.subscribed(2))
    assert await revisions(api) == [3, 7]
    await mediator.delete("narrow")
    assert await revisions(api) == [7, 7]
    await mediator.delete("wide")
    assert await revisions(api) == [0, 0]


async def test_a_restart_catches_up_on_what_changed_meanwhile(ric, mediator):
    async with ric.xapp() as xapp:
        await mediator.put("updated", policy(1))
        await mediator.put("deleted", policy(2))
    await mediator.http.put(f"{POLICIES}/updated", json=policy(3))
    await mediator.http.put(f"{POLICIES}/created", json=policy(4))
    await mediator.http.delete(f"{POLICIES}/deleted")

    async with ric.xapp() as xapp:
        held = xapp.policies.held
        await until(lambda: {key.policy_id: held[key].revision for key in held} == {"updated": 3, "created": 4})


async def test_an_update_that_never_arrived_is_asked_for_and_nothing_else_is(ric, xapp, mediator):
    await mediator.put("rejected", policy(1, weight_baseline=0.9))
    await mediator.put("kept", policy(2, z_threshold=4.0))
    await mediator.put("updated", policy(3))
    await asyncio.sleep(10 * xapp.settings.poll_s)
    settled = dict(xapp.policies.updates)
    await asyncio.sleep(10 * xapp.settings.poll_s)
    assert xapp.policies.updates == settled

    ric.platform.a1.policies[POLICY_TYPE_ID, "updated"] = policy(4)
    await until(lambda: sorted(each.revision for each in xapp.policies.held.values()) == [2, 4])


async def test_an_unreadable_request_and_an_unknown_type_leave_both_sides_running(ric, xapp, mediator):
    async with connected(xapp.rmr_port) as (_, writer):
        writer.write(encode_frame(Message(MessageType.A1_POLICY_REQ, b'{"operation": 7')))
        await writer.drain()
    await ric.platform.a1.rmr.send_to(
        f"127.0.0.1:{xapp.rmr_port}",
        Message(MessageType.A1_POLICY_REQ, b'{"operation":"CREATE","policy_instance_id":"x","policy_type_id":"5"}'),
    )
    await until(lambda: [each["status"] for each in mediator.a1.responses] == ["ERROR"])
    assert await mediator.put("p", policy(1)) == "OK"


async def test_the_endpoint_takes_policies_where_there_is_no_mediator_and_they_survive_a_restart(tmp_path):
    async with running_ric(tmp_path, profile="srsran") as ric:
        await ric.add_cell()
        async with ric.xapp() as xapp, client(xapp) as api:
            assert (await api.put(f"{POLICIES}/p", json=policy(5))).status_code == 202
            refusal = await api.put(f"{POLICIES}/p", json=policy(6, z_treshold=4))
            assert (refusal.status_code, "z_threshold" in refusal.text) == (400, True)
            assert (await api.put("/A1-P/v2/policytypes/7/policies/p", json={})).status_code == 404

        async with ric.xapp() as xapp, client(xapp) as api:
            await soon(xapp.subscribed(1))
            assert await revisions(api) == [5]
            assert (await api.get(POLICIES)).json() == ["p"]
            assert (await api.get(f"{POLICIES}/p/status")).json() == {"enforceStatus": "ENFORCED"}
            assert [(await api.delete(f"{POLICIES}/p")).status_code for _ in range(2)] == [202, 404]
            assert await revisions(api) == [0]


async def test_a_shadow_policy_is_compared_from_its_first_report_and_pages_nobody(ric, cell, xapp, api):
    await cell.report(xapp, 20)
    await api.put(f"{POLICIES}/deciding", json=policy(1, **DEAF))
    await api.put(f"{POLICIES}/trial", json=policy(2, shadow=True))

    await cell.report(xapp, 10, JAMMED_DB)
    await cell.report(xapp, 5)

    [view] = (await api.get("/api/v1/cells")).json()
    counts = {"reports": 30, "agreed": 10, "only_shadow_flagged": 20, "only_deciding_flagged": 0, "incidents": 1}
    assert (view["policy_revision"], view["shadow"]) == (1, {"revision": 2, **counts})
    assert not (xapp.incidents() or xapp.monitor.flagged_reports or ric.platform.alarms.history)


async def test_policies_past_the_limit_are_refused(api, monkeypatch):
    monkeypatch.setattr(book, "MAX_POLICIES", 2)
    answers = [await api.put(f"{POLICIES}/{name}", json=policy(1)) for name in "abca"]
    assert [answer.status_code for answer in answers] == [202, 202, 400, 202]


async def test_a_second_shard_gets_the_mediators_policies_through_redis(ric, mediator, program, tmp_path):
    with Redis(program("redis-server"), tmp_path) as redis:
        shared = {"shard_count": 2, "redis_host": "127.0.0.1", "redis_ports": str(redis.port)}
        first, second = (
            ric.xapp(shard_index=index, callback_host=f"service-ricxapp-jamwatch-{index}-http.ricxapp", **shared)
            for index in range(2)
        )
        async with first, second:
            await mediator.put("p", policy(9))
            await until(lambda: [each.revision for each in second.policies.held.values()] == [9])
            await mediator.delete("p")
            await until(lambda: not second.policies.held)
