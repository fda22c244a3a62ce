"""Feeds that stop, return, stumble and overflow."""

import socket
import sys

import pytest
from websockets.asyncio.server import serve

from jamwatch.errors import InputError
from tests.feeds.live.gnbs import (
    CLEAN_DB,
    JAMMED_DB,
    WebSocketGnb,
    as_bytes,
    decided,
    states,
    udp_gnb,
    ues,
    xapp_on,
)
from tests.feeds.texts import oai_frame, oai_ue, udp_report, websocket_report
from tests.support.programs import eventually
from tests.support.saving import webhook
from tests.support.xapp import client, metric_values
from xapp_sem.doctor.walk import walk
from xapp_sem.feeds import udp


async def play(gnb, seconds, snr_db=CLEAN_DB, layout=udp_report, **cell):
    for second in seconds:
        await gnb.send(layout(second, *ues(second, snr_db, **cell)))


async def diagnosis(xapp):
    findings = await walk(xapp.settings.model_copy(update={"period_ms": 10, "profile": "osc"}))
    return [(each.hop, each.verdict, f"{each.text} {each.remedy}") for each in findings]


async def test_a_gnb_that_stops_in_mid_jam_is_lost_telemetry_and_its_incident_waits_for_it(tmp_path, impatient):
    gnb = WebSocketGnb()
    async with webhook() as inbox, xapp_on(tmp_path, gnb.feed, webhook_url=inbox.url, telemetry_grace_s=0) as xapp:
        async with gnb:
            await play(gnb, range(30), layout=websocket_report, count=4)
            await play(gnb, range(30, 45), JAMMED_DB, websocket_report, count=4)
            await decided(xapp, 180)
        await eventually(lambda: "telemetry.lost" in inbox.events())
        assert xapp.feeds[0].view().state == "lost"
        async with gnb:
            await play(gnb, range(1000, 1010), JAMMED_DB, websocket_report, count=4)
            await play(gnb, range(1010, 1030), layout=websocket_report, count=4)
            await eventually(lambda: {"incident.closed", "telemetry.restored"} <= set(inbox.events()))
    assert [(each.cell, each.outcome) for each in xapp.incidents()] == [("lab-pci-4", "cleared")]


async def test_a_gnb_that_stops_is_silent_and_one_whose_ues_leave_is_idle(tmp_path, impatient):
    async with xapp_on(tmp_path, "srsran+udp://:0") as xapp:
        stopping, emptying = udp_gnb(xapp, "127.0.0.2"), udp_gnb(xapp)
        await play(stopping, range(30), count=5)
        await play(emptying, range(30))
        seconds = iter(range(30, 10_000))

        async def has_settled():
            await emptying.send(udp_report(next(seconds)))
            return states(xapp) == {"srsran-127.0.0.2-pci-4": "silent", "srsran-127.0.0.1-pci-4": "idle"}

        await eventually(has_settled, lambda: states(xapp))
        assert (xapp.incidents(), xapp.monitor.suspect_spells) == ([], 0)
        assert ("feed", "failed") in [found[:2] for found in await diagnosis(xapp)]


async def test_a_collapse_that_empties_the_cell_pages(tmp_path):
    async with xapp_on(tmp_path, "srsran+udp://:0") as xapp:
        await play(udp_gnb(xapp), range(30))
        await play(udp_gnb(xapp), range(30, 33), -5)
        await play(udp_gnb(xapp), range(33, 45), count=0)
        await eventually(xapp.incidents)


@pytest.mark.parametrize(("cells", "strays"), [(1, 1), (1, 4), (2, 1)])
async def test_stray_datagrams_do_not_hide_a_collapse(tmp_path, cells, strays):
    async with xapp_on(tmp_path, "srsran+udp://:0") as xapp:
        gnb = udp_gnb(xapp)
        await play(gnb, [0] * (cells - 1), pci=9)
        await play(gnb, range(30))
        await play(gnb, range(30, 33), -5)
        for second in range(33, 45):
            await play(gnb, [second], count=0)
            if second < 33 + strays:
                await gnb.send(b"hello")
        await eventually(xapp.incidents)


async def test_a_cell_whose_reports_cannot_be_read_has_not_lost_its_ues(tmp_path):
    async with xapp_on(tmp_path, "srsran+udp://:0?name=du") as xapp:
        gnb = udp_gnb(xapp)
        await play(gnb, [0], pci=9)
        await play(gnb, range(30), count=5)
        for second in range(30, 45):
            await gnb.send(as_bytes(udp_report(second, *ues(second, count=5)))[:-9])
            await play(gnb, [second], count=0)
        await eventually(lambda: states(xapp)["du-pci-4"] != "clear")
        assert xapp.monitor.suspect_spells == 0


async def test_a_du_with_two_cells_is_two_cells(tmp_path):
    async with xapp_on(tmp_path, "srsran+udp://:0?name=du") as xapp:
        for second in range(50):
            await play(udp_gnb(xapp), [second], pci=1)
            await play(udp_gnb(xapp), [second], JAMMED_DB if second > 30 else CLEAN_DB, pci=2)
        await decided(xapp, 200)
        assert states(xapp) == {"du-pci-1": "clear", "du-pci-2": "jammed"}


async def test_empty_reports_do_not_bring_back_a_cell_that_has_gone(tmp_path, impatient):
    async with xapp_on(tmp_path, "srsran+udp://:0?name=du") as xapp:
        gnb, seconds = udp_gnb(xapp), iter(range(10_000))

        async def report_until(condition, **cell):
            async def holds():
                await play(gnb, [next(seconds)], **cell)
                return condition()

            await eventually(holds, lambda: states(xapp))

        await report_until(lambda: states(xapp).get("du-pci-1") == "clear", pci=1)
        await report_until(lambda: states(xapp) == {"du-pci-1": "silent", "du-pci-2": "clear"}, pci=2)
        last_row = len(xapp.rows) + 20
        await report_until(lambda: len(xapp.rows) > last_row, pci=2)
        await report_until(lambda: states(xapp)["du-pci-2"] == "idle", count=0)
        assert states(xapp)["du-pci-1"] == "silent"
        await report_until(lambda: states(xapp)["du-pci-1"] != "silent", pci=1)


async def test_a_restart_keeps_the_baselines_and_finds_the_cells_of_an_empty_gnb(tmp_path):
    async with xapp_on(tmp_path, "srsran+udp://:0?name=lab") as xapp:
        await play(udp_gnb(xapp), range(30))
        await decided(xapp, 60)
    async with xapp_on(tmp_path, "srsran+udp://:0?name=lab") as xapp:
        assert states(xapp) == {"lab-pci-4": "silent"}
        await play(udp_gnb(xapp), [30], count=0)
        await eventually(lambda: states(xapp) != {"lab-pci-4": "silent"})
        await play(udp_gnb(xapp), range(31, 50), JAMMED_DB)
        await eventually(xapp.incidents)


@pytest.mark.parametrize("kind", ["udp", "websocket"])
async def test_a_bad_message_costs_only_itself_and_is_counted(tmp_path, kind):
    bad = [
        b"\xff\xfe\0",
        b'{"timestamp": 1, "ue_list": [{"ue_container": {"rnti": "x"}}]}',
        b'{"ue_list": [',
        b"[" * 9999,
    ]
    async with WebSocketGnb() as gnb, xapp_on(tmp_path, "srsran+udp://:0" if kind == "udp" else gnb.feed) as xapp:
        sender = udp_gnb(xapp) if kind == "udp" else gnb
        for second, message in enumerate(bad):
            await sender.send(message)
            await play(sender, [second])
        await decided(xapp, 8)
        async with client(xapp) as api:
            [view] = (await api.get("/api/v1/feeds")).json()
            metrics = metric_values((await api.get("/metrics")).text)
    assert (view["state"], view["reports"], view["malformed_messages"]) == ("receiving", 8, 4)
    assert metrics["dropped_indications_total{malformed}"] == 4 and metrics["feeds{receiving}"] == 1
    assert len(gnb.commands) == (kind == "websocket")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how many datagrams it has dropped")
async def test_datagrams_that_overflow_are_counted_and_their_gap_is_no_evidence(tmp_path, monkeypatch):
    monkeypatch.setattr(udp, "_BUFFER_BYTES", 50_000)
    async with xapp_on(tmp_path, "srsran+udp://:0") as xapp:
        gnb, [feed] = udp_gnb(xapp), xapp.feeds
        await play(gnb, range(30), count=5)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            for second in range(30, 230):
                sender.sendto(as_bytes(udp_report(second, *ues(second, count=5))), ("127.0.0.1", gnb.port))
        await eventually(lambda: len(xapp.rows) > 150)
        await play(gnb, range(230, 240), count=5)
        await eventually(lambda: len(xapp.rows) / 5 + feed.shed == 240, lambda: (len(xapp.rows), feed.shed))
        assert xapp.intake.dropped["overload"] == feed.shed > 0
        assert (xapp.incidents(), xapp.monitor.suspect_spells) == ([], 0)


async def test_cells_past_the_limit_are_named_as_a_problem(tmp_path):
    async with xapp_on(tmp_path, "srsran+udp://:0", max_nodes=2) as xapp:
        for pci in range(3):
            await play(udp_gnb(xapp), [0], pci=pci)
        await decided(xapp, 4)
        assert "max_nodes" in await eventually(lambda: xapp.problems.get("feeds"))


async def test_shards_split_the_cells_of_a_feed(tmp_path):
    async with (
        WebSocketGnb() as gnb,
        xapp_on(tmp_path / "0", gnb.feed, shard_count=2) as first,
        xapp_on(tmp_path / "1", gnb.feed, shard_count=2, shard_index=1) as second,
    ):
        await eventually(lambda: len(gnb.subscribers) == 2)
        for pci in range(12):
            await play(gnb, [0], pci=pci)
        await eventually(lambda: len(first.rows) + len(second.rows) == 24)
        assert states(first) and states(second) and states(first).keys().isdisjoint(states(second))


async def test_a_server_that_redirects_to_nowhere_is_a_failure_of_its_feed_alone(tmp_path):
    def redirect(connection, _):
        response = connection.respond(302, "")
        response.headers["Location"] = "ws://127.0.0.1:no-port/"
        return response

    async with (
        serve(None, "127.0.0.1", 0, process_request=redirect) as server,
        xapp_on(tmp_path, f"srsran+ws://127.0.0.1:{server.sockets[0].getsockname()[1]}") as xapp,
    ):
        await eventually(lambda: xapp.feeds[0].failure or xapp.has_lost_a_job)
        assert not xapp.has_lost_a_job


async def test_a_port_that_is_taken_is_refused_at_the_start(tmp_path):
    async with xapp_on(tmp_path / "first", "srsran+udp://:0") as first:
        with pytest.raises(InputError, match="cannot listen on srsran"):
            async with xapp_on(tmp_path / "second", str(first.feeds[0].address)):
                pass


async def test_the_doctor_has_a_hop_for_each_feed_and_none_for_a_ric(tmp_path):
    (log := tmp_path / "gnb.log").touch()
    feeds = ["srsran+udp://:0", f"oai+file://{log}", f"oai+file://{tmp_path}/nrMAC_stats.log?name=absent"]
    async with (
        WebSocketGnb(error="Unknown command type") as refusing,
        xapp_on(tmp_path, *feeds, refusing.feed, WebSocketGnb().feed.replace("lab", "down")) as xapp,
    ):
        log.write_text("[GNB_APP] starting\n")
        await eventually(lambda: all(feed.failure for feed in xapp.feeds[2:]) and "written" in xapp.feeds[1].problem)
        found = await diagnosis(xapp)
    assert [(hop, verdict) for hop, verdict, _ in found] == [
        ("xApp", "ok"),
        *[("feed", "failed")] * 5,
        ("state, alarms", "ok"),
    ]
    causes = ["enable_json", "no MAC statistics", "No such file", "Unknown command type", "cannot connect"]
    assert all(cause in text for cause, (_, _, text) in zip(causes, found[1:6], strict=True))


async def test_the_doctor_says_when_oai_has_stopped_logging_for_too_many_ues(tmp_path):
    async with xapp_on(tmp_path, f"oai+file://{tmp_path}/gnb.log") as xapp:
        with (tmp_path / "gnb.log").open("w", buffering=1) as log:
            log.write(oai_frame(0, oai_ue(1)) + "[NR_MAC] W periodical UE stats deactivated after reaching 8 UEs\n")
            await decided(xapp, 1)
            [text] = [text for hop, verdict, text in await diagnosis(xapp) if (hop, verdict) == ("feed", "failed")]
            assert "more UEs than its stats_max_ue" in text
            log.write(oai_frame(1, oai_ue(2)))
            await eventually(lambda: not xapp.feeds[0].failure)


async def test_the_doctor_names_a_destination_that_fails(tmp_path):
    async with webhook() as inbox, xapp_on(tmp_path, "srsran+udp://:0", alertmanager_urls=[inbox.url]) as xapp:
        inbox.status_for = lambda _: 503
        await play(udp_gnb(xapp), range(30))
        await play(udp_gnb(xapp), range(30, 40), JAMMED_DB)
        await eventually(lambda: xapp.notifier.problems)
        verdicts = {hop: verdict for hop, verdict, _ in await diagnosis(xapp)}
    assert verdicts["alertmanager"] == "failed" and "state, alarms" not in verdicts
