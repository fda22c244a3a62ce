"""`jamwatch watch` as a lab runs it: one process, from a gNB's metrics to a page, the console, a label and a policy."""

import asyncio
import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from tests.feeds.live.gnbs import CLEAN_DB, JAMMED_DB, UdpGnb, WebSocketGnb, ues
from tests.feeds.texts import udp_report
from tests.support.programs import Program, environment, eventually, free_port
from tests.support.rapp import Api
from tests.support.saving import webhook

JAMWATCH = [sys.executable, "-m", "jamwatch_cli"]


@asynccontextmanager
async def watching(folder, feed):
    """Only the ports and the webhook are set, so the data goes to the usual folders under this home."""
    async with webhook() as inbox:
        env = environment("JAMWATCH_XAPP_", http_port=free_port(), grpc_port=free_port(), webhook_url=inbox.url)
        env |= environment("JAMWATCH_RAPP_", port=free_port(), recording_flush_s=0.2, poll_s=0.2)
        with Program([*JAMWATCH, "watch", feed], folder / "watch.log", env) as watch:
            found = await eventually(
                lambda: re.search(r"Open the console: ((.*)/console/#token=(.*))", watch.output()), watch.output
            )
            watch.link, watch.url, watch.api, watch.inbox = found[1], found[2], Api(found[2], found[3]), inbox
            yield watch
            await watch.api.http.aclose()
            watch.process.send_signal(signal.SIGINT)
            assert await asyncio.to_thread(watch.process.wait) == 0 and "Traceback" not in watch.output()


async def command(watch, *words):
    run = await asyncio.to_thread(subprocess.run, [*JAMWATCH, *words], env=watch.env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


async def assert_one_incident_is_paged_and_shown(watch, page, cell):
    [told] = await eventually(lambda: [body for body in watch.inbox.accepted if body["event"] == "incident.opened"])
    [listed] = await watch.api.until("/incidents", bool)
    assert (told["cell"], told["incident"]["id"]) == (cell, listed["id"]) and f"JAMMED   {cell}" in watch.output()
    await page.goto(watch.link)
    await page.expect(page.locator(".tile", has_text=cell)).to_be_visible()
    await page.goto(told["link"])
    await page.expect(page.locator("main")).to_contain_text(listed["reason"], ignore_case=True)
    await page.expect(page.locator(".js-plotly-plot").first).to_be_visible()


@pytest.mark.parametrize("transport", ["udp", "ws"])
async def test_real_srsran_metrics(shared, tmp_path, page, transport):
    reports = json.loads((shared / "data/formats/srsran-off-then-on.json").read_text())
    async with WebSocketGnb() as server:
        gnb = server if transport == "ws" else UdpGnb(free_port())
        async with watching(tmp_path, f"srsran+{transport}://127.0.0.1:{gnb.port}?name=lab") as watch:
            for report in reports:
                await gnb.send(report)
            await assert_one_incident_is_paged_and_shown(watch, page, "lab-pci-1")


async def test_oais_log_as_it_grows(shared, tmp_path, page):
    async with watching(tmp_path, "oai+file://gnb.log?name=lab") as watch:
        with (tmp_path / "gnb.log").open("wb", buffering=0) as log:
            for line in (shared / "cases/files/oai-mac-statistics.log").read_bytes().splitlines(keepends=True):
                log.write(line)
                await asyncio.sleep(0.001)
        await assert_one_incident_is_paged_and_shown(watch, page, "lab")


async def test_the_usual_commands_find_it_and_a_policy_reaches_its_cell(tmp_path):
    gnb, cell = UdpGnb(free_port()), "srsran-127.0.0.1-pci-4"
    async with watching(tmp_path, f"srsran+udp://:{gnb.port}") as watch:
        await eventually(lambda: "no datagram has come" in watch.output() and "enable_json" in watch.output())

        async def keep_reporting():
            for second in range(100_000):
                await gnb.send(udp_report(second, *ues(second, JAMMED_DB if 40 <= second < 60 else CLEAN_DB)))
                await asyncio.sleep(0.3 * (second > 100))

        reporting = asyncio.create_task(keep_reporting())
        [incident] = await watch.api.until("/incidents", lambda listed: listed and listed[0]["closed_s"])
        assert re.search(rf"ok +feed +srsran\+udp://.*: arriving for {cell}", await command(watch, "doctor"))
        await command(watch, "rapp", "verdict", incident["id"], "confirmed")
        assert [label["cell"] for label in await watch.api.get("/labels")] == [cell]
        rollout = await watch.api.post("/rollouts", {"parameters": {"z_threshold": 4.25}, "cells": [cell]})
        await watch.api.post(f"/rollouts/{rollout['id']}/approve")
        await watch.api.until("/cells", lambda cells: cells[0]["policy_revision"] > 0)
        reporting.cancel()


async def jam(gnb):
    for second in range(50):
        await gnb.send(udp_report(second, *ues(second, JAMMED_DB if second > 35 else CLEAN_DB)))


async def test_a_restart_in_mid_jam_prints_the_open_incident(tmp_path):
    gnb = UdpGnb(free_port())
    async with watching(tmp_path, f"srsran+udp://:{gnb.port}") as watch:
        await jam(gnb)
        await eventually(lambda: "JAMMED" in watch.output())
    (tmp_path / "watch.log").unlink()
    async with watching(tmp_path, f"srsran+udp://:{gnb.port}") as watch:
        await eventually(lambda: "JAMMED" in watch.output())


async def test_it_pages_when_nothing_reads_its_output(tmp_path):
    gnb = UdpGnb(free_port())
    async with webhook() as inbox:
        pipeline = f"{shlex.join(JAMWATCH)} watch srsran+udp://:{gnb.port} | (head -n 2; exec <&-; echo closed)"
        env = environment("JAMWATCH_XAPP_", http_port=0, grpc_port=0, webhook_url=inbox.url)
        with Program(["sh", "-c", pipeline], tmp_path / "watch.log", env | {"JAMWATCH_RAPP_PORT": "0"}) as watch:
            await eventually(lambda: "closed" in watch.output(), watch.output)
            await jam(gnb)
            await eventually(lambda: "incident.opened" in inbox.events(), watch.output)
            for second in range(50, 70):
                await gnb.send(udp_report(second, *ues(second)))
            await eventually(lambda: "incident.closed" in inbox.events(), watch.output)


async def test_ctrl_c_does_not_wait_for_the_kernels(tmp_path):
    env = environment("JAMWATCH_XAPP_", http_port=0, grpc_port=0) | {"JAMWATCH_RAPP_PORT": "0"}
    env["NUMBA_CACHE_DIR"] = str(tmp_path / "empty")
    with Program([*JAMWATCH, "watch", "srsran+udp://:0"], tmp_path / "watch.log", env) as watch:
        await eventually(lambda: "Starting" in watch.output())
        watch.process.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(watch.process.wait) == 0
    assert watch.output().count("\n") == 1


@pytest.mark.parametrize(("feeds", "cause"), [([], "name at least one feed"), (["gnb.log"], "'gnb.log' is not a feed")])
def test_a_mistake_is_one_line(tmp_path, feeds, cause):
    with Program([*JAMWATCH, "watch", *feeds], tmp_path / "watch.log") as watch:
        assert watch.process.wait() == 2
    assert watch.output().startswith(f"jamwatch: {cause}") and watch.output().count("\n") == 1


def test_it_ends_with_an_error_if_a_job_dies(tmp_path):
    broken = "from xapp_sem.feeds.source import *; FeedSource.review = 0; import jamwatch_cli.main as m; m.main()"
    env = environment("JAMWATCH_XAPP_", http_port=0, grpc_port=0) | environment("JAMWATCH_RAPP_", port=0)
    with Program([sys.executable, "-c", broken, "watch", "srsran+udp://:0"], tmp_path / "watch.log", env) as watch:
        assert watch.process.wait() == 2 and "a background job has died" in watch.output()
