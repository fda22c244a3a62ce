"""A feed and its file give the same decisions, at whatever pace the reports come."""

import asyncio
import json
import os
import time

import numpy as np
import pytest

from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from tests.feeds.live.gnbs import CLEAN_DB, JAMMED_DB, WebSocketGnb, decided, udp_gnb, ues, xapp_on
from tests.feeds.texts import START_S, json_lines, oai_frame, oai_ue, udp_report, websocket_report
from tests.support.programs import eventually


def snr_db(second):
    return (JAMMED_DB if 40 <= second < 60 else CLEAN_DB) + second % 3 / 2


async def assert_as_its_file(xapp, path):
    log = read_log(path)
    expected, live = detect_log(log), await decided(xapp, len(log))
    for name in set(live.dtype.names) - {"incident_opened_s"}:
        np.testing.assert_allclose(live[name], expected.decisions[name], rtol=1e-4, err_msg=name)
    lead_s = xapp.rows[0][0] - log.time_s[0]
    np.testing.assert_allclose([time_s - lead_s for time_s, *_ in xapp.rows], log.time_s, atol=1e-5, rtol=0)
    np.testing.assert_allclose(
        live["incident_opened_s"] - lead_s, expected.decisions["incident_opened_s"], atol=1e-5, rtol=0
    )
    assert [each.reason for each in xapp.incidents()] == [each.reason for each in expected.incidents]
    return expected.incidents


async def test_real_srsran_reports_over_udp(shared, tmp_path):
    path = shared / "data/formats/srsran-off-then-on.json"
    async with xapp_on(tmp_path, "srsran+udp://:0") as xapp:
        for report in json.loads(path.read_text()):
            await udp_gnb(xapp).send(report)
        assert len(await assert_as_its_file(xapp, path)) == 1


@pytest.mark.parametrize("layout", [udp_report, websocket_report])
async def test_srsran_over_websocket_with_seconds_that_have_no_ue(tmp_path, layout):
    reports = [layout(second, *ues(second, snr_db(second), 0 if 80 < second < 95 else 3)) for second in range(120)]
    (path := tmp_path / "metrics.json").write_text(json_lines(reports))
    async with WebSocketGnb() as gnb, xapp_on(tmp_path, gnb.feed) as xapp:
        for report in reports:
            await gnb.send(report)
        [incident] = await assert_as_its_file(xapp, path)
    assert (incident.outcome, gnb.commands) == ("cleared", [{"cmd": "metrics_subscribe"}])


@pytest.mark.parametrize(
    ("name", "incidents"), [("data/formats/oai-gnb.log", 0), ("cases/files/oai-mac-statistics.log", 1)]
)
async def test_a_real_oai_log_as_it_grows(shared, tmp_path, name, incidents):
    path, growing = shared / name, tmp_path / "gnb.log"
    async with xapp_on(tmp_path, f"oai+file://{growing}") as xapp:
        with path.open("rb") as source, growing.open("wb", buffering=0) as target:
            while piece := source.read(9001):
                target.write(piece)
                await asyncio.sleep(0.005)
            target.write(b"\n\n")
        assert len(await assert_as_its_file(xapp, path)) == incidents


async def test_snapshots_that_overwrite_each_other(tmp_path):
    (path := tmp_path / "nrMAC_stats.log").write_text(oai_ue(999, "dead") + "\n")
    snapshots = [oai_ue(second + 1, snr_db=snr_db(second)) + "\n" for second in range(75)]
    (joined := tmp_path / "joined.txt").write_text("".join(snapshots))
    first_s = int(time.time())
    async with xapp_on(tmp_path, f"oai+file://{path}") as xapp:
        for second, text in enumerate(snapshots):
            (next_path := tmp_path / "next").write_text(text)
            os.utime(next_path, (first_s + second,) * 2)
            next_path.replace(path)
            await decided(xapp, second + 1)
        assert len(await assert_as_its_file(xapp, joined)) == 1


async def test_reports_are_dated_by_our_clock_unless_the_stamps_are_asked_for(tmp_path):
    for clock, expected_s in ("arrival", time.time()), ("header", START_S):
        async with xapp_on(tmp_path / clock, "srsran+udp://:0", clock=clock) as xapp:
            await udp_gnb(xapp).send(udp_report(0, *ues(0)))
            await decided(xapp, 2)
            assert xapp.rows[0][0] == pytest.approx(expected_s, abs=300)


def frames(first, last):
    return "".join(oai_frame(n, oai_ue(n + 1, snr_db=snr_db(n))) for n in range(first, last))


async def test_a_log_is_followed_from_its_end_and_through_rotation_and_truncation(tmp_path):
    (path := tmp_path / "gnb.log").write_text(frames(0, 70))
    async with xapp_on(tmp_path, f"oai+file://{path}?name=lab") as xapp:
        with path.open("a") as file:
            file.write(frames(0, 10))
        path.rename(tmp_path / "gnb.log.1")
        path.write_text(frames(10, 30))
        await decided(xapp, 30)
        path.write_text(frames(30, 35))
        await decided(xapp, 35)
        assert (xapp.monitor.cell_names, xapp.incidents(), xapp.intake.dropped.total()) == (["lab"], [], 0)


@pytest.mark.parametrize("way", ["becomes readable", "is moved here"])
async def test_a_jam_that_is_over_does_not_page_when_its_log_is_opened_late(tmp_path, way):
    path, old = tmp_path / "gnb.log", tmp_path / "old.log"
    old.write_text(frames(0, 70))
    if way == "becomes readable":
        path.symlink_to(path)  # Not even root can open this.
    else:
        os.utime(old, (START_S, START_S))
    async with xapp_on(tmp_path, f"oai+file://{path}") as xapp:
        await eventually(lambda: xapp.feeds[0].failure)
        old.replace(path)
        await eventually(lambda: not xapp.feeds[0].failure)
        with path.open("a") as file:
            file.write(frames(70, 75))
        await decided(xapp, 5)


async def test_a_log_that_is_replaced_by_a_longer_copy_is_read_once(tmp_path):
    (path := tmp_path / "gnb.log").write_text(frames(0, 70))
    async with xapp_on(tmp_path, f"oai+file://{path}") as xapp:
        for last in 72, 75:
            (copy := tmp_path / "copy").write_text(frames(0, last))
            copy.replace(path)
            await decided(xapp, last - 70)


async def test_a_pipe_is_read_like_a_log(tmp_path):
    os.mkfifo(path := tmp_path / "gnb.pipe")
    async with xapp_on(tmp_path, f"oai+file://{path}") as xapp:
        for period in range(3):
            path.write_text(oai_frame(period, oai_ue(period + 1)))
            await decided(xapp, period + 1)
