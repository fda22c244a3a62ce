"""How long the console takes to draw 1,000 cells and an 18-hour timeline, in Chromium, on simulated data."""

import asyncio
import io
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.image import imread
from playwright.async_api import Page, async_playwright

from benchmarks.figures import Figure
from benchmarks.report_batches import batches
from e2_sim.scenarios.catalogue import SCENARIOS, fleet
from e2_sim.scenarios.generator import generate
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.writer import write_log
from jamwatch_cli.embedded.wiring import rapp_for, simulator, xapp_for
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.service import Rapp

CELLS, HOURS, BURST_S, BURST_DB = 1000, 18, 2, 25
BURST_SHARE = 0.617
RUNS = 5

# From opening the address, or loading the page, until the frame after the one in which all of it is there.
DRAWN_S = """async ([address, selector, count]) => {
  const began = address ? performance.now() : 0;
  if (address) location.hash = address;
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelectorAll(selector).length < count) await frame();
  await frame();
  await frame();
  return (performance.now() - began) / 1000;
}"""


def quiet_with_one_burst() -> Log:
    log = generate(replace(SCENARIOS["quiet"], duration_s=HOURS * 3600, noisy_share=0))
    since_s = log.time_s - log.time_s.min() - BURST_SHARE * HOURS * 3600
    log.values[(since_s >= 0) & (since_s < BURST_S), CHANNEL_INDEX["ul_snr"]] -= BURST_DB
    return log


async def drawn_s(page: Page, address: str, selector: str, count: int) -> list[float]:
    times_s = []
    for _ in range(RUNS):
        await page.evaluate(DRAWN_S, ["#/incidents", "select[aria-label=Cell]:has(option[value=''])", 1])
        times_s.append(await page.evaluate(DRAWN_S, [address, selector, count]))
    return times_s


async def burst_depth_px(page: Page) -> float:
    """In a screenshot of the uplink SNR's panel, how far the line at the burst reaches below its usual bottom."""
    panel = await page.locator(".panel-name", has_text="Uplink SNR").bounding_box()
    surface = await page.locator(".surface").bounding_box()
    assert panel and surface
    clip = {"x": surface["x"], "width": surface["width"], "y": panel["y"] + 2, "height": panel["height"] - 4}
    red, _, blue = imread(io.BytesIO(await page.screenshot(clip=clip, full_page=True)))[..., :3].transpose(2, 0, 1)
    is_line = (red < 0.85) & (blue >= red)
    bottom = np.max(is_line * np.arange(len(is_line))[:, None], axis=0)
    at = round(BURST_SHARE * len(bottom))
    return float(bottom[at - 2 : at + 3].max() - np.percentile(bottom, 99))


async def in_browser(rapp: Rapp, folder: Path) -> list[Figure]:
    quiet, recorder = quiet_with_one_burst(), rapp.parts.shards[0].recorder
    for message in batches(quiet, len(quiet) // HOURS):
        recorder.add(message)
        recorder.flush()
    recorded = f"#/labelling?cell={quiet.cell_names[0]}&start_s={quiet.time_s.min()}&end_s={quiet.time_s.max() + 1}"
    for name, log in [("quiet", quiet), ("busy", generate(SCENARIOS["log8"]))]:
        write_log(log, path := folder / f"{name}.parquet")
        rapp.parts.library.uploads.add(path, ReadOptions(), "benchmark")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1920, "height": 1080})
        await page.goto(sign_in_link(rapp.url, rapp.tokens.admin), wait_until="commit")
        first_visit_s = await page.evaluate(DRAWN_S, [None, ".tile", CELLS])
        await page.wait_for_function("() => window.Plotly", timeout=120_000)
        loads_s = []
        for _ in range(RUNS):
            await page.reload(wait_until="commit")
            loads_s.append(await page.evaluate(DRAWN_S, [None, ".tile", CELLS]))
            await page.wait_for_function("() => window.Plotly")
        busy_s = await drawn_s(page, "#/labelling?log=2", ".plot .js-line", 1)
        quiet_s = await drawn_s(page, "#/labelling?log=1", ".plot .js-line", 1)
        recorded_s = await drawn_s(page, recorded, ".plot .js-line", 1)
        depth_px = await burst_depth_px(page)
        await browser.close()
    timeline = f"console: {HOURS}-hour timeline"
    return [
        Figure(f"console: {CELLS:,} cells, from loading the page", statistics.median(loads_s), "s", False, 1),
        Figure(f"console: {CELLS:,} cells, signing in with an empty cache", first_visit_s, "s", False),
        Figure(f"{timeline}, 1 UE, a burst every minute or two", statistics.median(busy_s), "s", False, 1),
        Figure(f"{timeline}, the first that the rApp draws", busy_s[0], "s", False),
        Figure(f"{timeline}, 3 UEs", statistics.median(quiet_s), "s", False, 1),
        Figure(f"{timeline}, 3 UEs, from the recordings", statistics.median(recorded_s), "s", False, 1),
        Figure(f"{timeline}, a {BURST_S} s burst stands out by", depth_px, "pixels", True, 5),
    ]


async def on_a_fleet(folder: Path) -> list[Figure]:
    log = generate(fleet(CELLS, ues_per_cell=4, duration_s=100))
    async with simulator(log) as sim, xapp_for(sim, folder) as xapp, rapp_for(sim, xapp, folder, poll_s=1) as rapp:
        await xapp.subscribed(CELLS)
        sim.player.start_at(time.time() - 100)
        await sim.play()
        return await in_browser(rapp, folder)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(on_a_fleet(Path(folder)))
