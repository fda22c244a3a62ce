"""What the rApp remembers, shows and tells while an xApp is away."""

from contextlib import asynccontextmanager

from jamwatch.api.views import IncidentView
from rapp_optimizer.on_call import watchdog
from tests.support.network import JAM_S, Network
from tests.support.programs import eventually, free_port
from tests.support.rapp import T0, running_rapp
from tests.support.saving import webhook


@asynccontextmanager
async def with_a_dead_xapp(folder, port, **settings):
    addresses = {"xapp_urls": [f"http://127.0.0.1:{port}"], "xapp_grpc": [f"127.0.0.1:{port}"]}
    async with running_rapp(folder / "rapp", **addresses | settings) as rapp:
        yield rapp


async def test_a_restart_while_an_xapp_is_down_keeps_its_cells_and_counts_their_silence(tmp_path):
    async with Network(tmp_path) as network:
        await network.api.until("/cells/history", lambda spans: len({span["cell"] for span in spans}) == 2)
    for _ in range(2):
        async with with_a_dead_xapp(tmp_path, free_port()) as rapp:
            cells = await rapp.api.until("/cells", bool)
            assert [(c["cell"], c["state"], c["stale"]) for c in cells] == [(c, "silent", True) for c in network.cells]
            await rapp.api.until(
                "/cells/history", lambda spans: spans[-1]["ongoing"] and spans[-1]["state"] == "silent"
            )
            await rapp.api.until("/period-report", lambda report: report["total"]["silent_s"] > 0)
            await rapp.api.post("/cells/accept-level", {"cell": network.cells[0]}, status=409)
    async with Network(tmp_path, cells=1) as smaller:
        assert [cell["stale"] for cell in await smaller.api.get("/cells")] == [False]


async def test_an_incident_ends_if_its_xapp_returns_without_state_under_another_address(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        await network.play(JAM_S[1] - 2)
        (incident,) = await network.api.until("/incidents", bool)
    async with Network(tmp_path, cells=1) as network:
        await network.api.until(f"/incidents/{incident['id']}", lambda found: found["outcome"] == "lost")


async def test_an_incident_that_is_rebuilt_from_its_alarm_keeps_its_evidence_and_can_be_ended(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        await network.play(JAM_S[1] - 2)
        (incident,) = await network.api.until("/incidents", bool)
        await eventually(lambda: network.ric.alarms.active)
        await network.stop_xapp(0)
        await network.start_xapp(0)
        await network.api.until("/cells", lambda cells: "lost its saved state" in str(cells))
        await network.api.post("/cells/accept-level", {"cell": incident["cell"]})
        ended = await network.api.until(f"/incidents/{incident['id']}", lambda found: found["outcome"] == "accepted")
    assert (ended["onset_s"], ended["total_ues"]) == (incident["onset_s"], 1) and "SNR" in ended["reason"]


async def test_an_incident_stays_open_while_an_xapp_that_may_have_it_is_down(tmp_path):
    fields = {"onset_s": T0, "opened_s": T0, "affected_ues": 1, "total_ues": 1, "closed_s": None, "outcome": None}
    incident = IncidentView(id="a-1", cell="a", direction="uplink", reason="", channels=(), **fields)
    async with with_a_dead_xapp(tmp_path, free_port()) as rapp:
        rapp.parts.incidents.note("an-earlier-address:1", [incident])
        for _ in range(3):
            rapp.parts.lost_incidents.step()
        assert (await rapp.api.get("/incidents/a-1"))["outcome"] is None


async def test_the_webhook_hears_of_a_lost_xapp_and_of_its_return(tmp_path):
    async with webhook() as inbox, Network(tmp_path, webhook_url=inbox.url, xapp_grace_s=2) as network:
        await network.stop_xapp(0)
        assert await eventually(inbox.events) == ["xapp.lost"] and inbox.accepted[0]["cells"] == network.cells
        await network.start_xapp(0)
        await eventually(lambda: inbox.events() == ["xapp.lost", "xapp.restored"])


async def test_a_loss_is_retried_told_once_and_ended_across_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "RETRY_S", 0.1)
    port = free_port()
    async with webhook() as inbox:
        settings = {"webhook_url": inbox.url, "webhook_token": "shared secret", "xapp_grace_s": 0.2}
        inbox.status_for = lambda _: 503
        async with with_a_dead_xapp(tmp_path, port, **settings) as rapp:
            status = await rapp.api.until("/status", lambda status: "webhook: it answered 503" in str(status))
            assert "secret-path" not in str(status)
        inbox.status_for = lambda _: 200
        async with with_a_dead_xapp(tmp_path, port, **settings):
            await eventually(inbox.events)
        async with running_rapp(tmp_path / "rapp", **settings):
            await eventually(lambda: inbox.events() == ["xapp.lost", "xapp.retired"])
    assert inbox.accepted[0] == inbox.attempts[0] and inbox.headers["authorization"] == "Bearer shared secret"
