"""What events cost with 1,000 cells and a year of incidents, and how soon a large one is drawn. All is simulated."""

import asyncio
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from playwright.async_api import async_playwright
from sqlalchemy import insert

from benchmarks.bench_console import drawn_s
from benchmarks.figures import Figure
from e2_sim.scenarios.layouts import wide_area
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.service import Rapp
from rapp_optimizer.store.tables.fleet import IncidentRow
from tests.support.rapp import T0, incident, running_rapp
from tests.support.town import Town

CELLS, INCIDENTS = 1000, 100_000
YEAR_S = 365 * 86_400
# Long enough that the rApp's own steps run once, and then leave the work to be timed.
NO_POLLING_S = 86_400


def cpu_s(work: Callable[[], object]) -> float:
    began_s = time.thread_time()
    work()
    return time.thread_time() - began_s


def add_a_year(rapp: Rapp, count: int, cells: list[str]) -> None:
    """As an earlier release would have left them: each jam hits one to five cells, and no report is kept."""
    rng, rows = np.random.default_rng(0), list[dict[str, object]]()
    while len(rows) < count:
        onset_s, first, length_s = -rng.uniform(0, YEAR_S), rng.integers(len(cells) - 5), rng.uniform(15, 300)
        for cell in cells[first : first + rng.integers(1, 6)]:
            rows.append(
                {"xapp": "xapp", **incident(f"old-{len(rows)}", cell, onset_s, onset_s + length_s).model_dump()}
            )
    with rapp.parts.database.writing() as session:
        session.execute(insert(IncidentRow), rows[:count])


async def with_history(rapp: Rapp, town: Town, count: int) -> list[Figure]:
    places = [(f"far-{index}", *divmod(index, 30)) for index in range(CELLS - len(town.positions))]
    others = [
        {"cell": cell, "latitude_deg": 39.2 + row / 200, "longitude_deg": -77.3 + column / 160}
        for cell, row, column in places
    ]
    await rapp.api.put("/cell-details", {"cells": others})
    await town.place(rapp)
    add_a_year(rapp, count, [*town.positions, *(cell for cell, _, _ in places)])
    tracker = rapp.parts.event_tracker
    backlog_s = cpu_s(tracker.catch_up)
    idle_s = statistics.median(cpu_s(tracker.catch_up) for _ in range(9))
    rapp.parts.incidents.note("xapp", [incident("new", "far-0", 1000, None)])
    new_s = cpu_s(tracker.catch_up)
    list_s = cpu_s(lambda: rapp.parts.events.find(None, None, 0, T0 + YEAR_S, 50))
    title = f"events, with {count:,} incidents"
    return [
        Figure(f"{title}: forming those of an earlier release, for each", 1000 * backlog_s / count, "CPU-ms", False),
        Figure(f"{title}: a step with nothing new", 1000 * idle_s, "CPU-ms", False),
        Figure(f"{title}: a new incident", 1000 * new_s, "CPU-ms", False),
        Figure(f"{title}: a page of the list", 1000 * list_s, "CPU-ms", False),
    ]


async def large_event(rapp: Rapp, town: Town) -> list[Figure]:
    town.tell(rapp)
    town.record(rapp)
    forming_s = cpu_s(rapp.parts.event_tracker.catch_up)
    event = max(
        rapp.parts.events.find(None, None, town.start_s, town.start_s + 600, 50), key=lambda each: each.cell_count
    )
    view_s = statistics.median(cpu_s(lambda: rapp.parts.events.findings(event.id, ZoneInfo("UTC"))) for _ in range(3))
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1920, "height": 1080})
        await page.goto(sign_in_link(rapp.url, rapp.tokens.admin))
        await page.wait_for_function("() => window.Plotly", timeout=120_000)
        times_s = await drawn_s(
            page, f"#/event?id={event.id}", ".plan .region, .switching > span", event.cell_count + 2
        )
        await browser.close()
    title = f"events: one of {event.cell_count} cells, among {CELLS:,}"
    return [
        Figure(f"{title}, measured and formed", forming_s, "CPU-s", False),
        Figure(f"{title}, located and compared", view_s, "CPU-s", False),
        Figure(f"{title}, drawn", statistics.median(times_s), "s", False, 1),
        Figure(f"{title}, the first that the rApp draws", times_s[0], "s", False),
    ]


async def in_an_rapp(folder: Path, count: int) -> list[Figure]:
    town = Town(wide_area())
    async with running_rapp(folder, poll_s=NO_POLLING_S) as rapp:
        return [*await with_history(rapp, town, count), *await large_event(rapp, town)]


def measure(incidents: int = INCIDENTS) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(in_an_rapp(Path(folder), incidents))
