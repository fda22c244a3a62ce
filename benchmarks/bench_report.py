"""A year's report in each format, and the history of the cells' states, on a simulated fleet."""

import asyncio
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.fleet_history import YEAR_S, write_history
from tests.support.postgresql import find_programs, postgresql_server
from tests.support.rapp import running_rapp

CELLS, INCIDENTS, VERDICTS = [f"gnb_001_001_{number:08}" for number in range(1000)], 100_000, 10_000
# With the incidents, and the clear time after each, that makes a million spans.
SPELLS = 400_000


async def on(database: str, folder: Path, url: str | None) -> list[Figure]:
    end_s, figures = time.time(), []
    year, hour = ({"start_s": end_s - length_s, "end_s": end_s} for length_s in (YEAR_S, 3600))
    requests = {
        "a year's report as JSON": ("/period-report", year, 2),
        "a year's report as HTML": ("/period-report", {**year, "format": "html"}, 2),
        "a year's cells as CSV": ("/period-report", {**year, "format": "csv"}, 2),
        "a year's incidents as CSV": ("/period-report", {**year, "format": "csv", "table": "incidents"}, 2),
        "an hour's unwatched time": ("/unwatched", {**hour, "cell": CELLS[:12]}, None),
        "an hour's suspect spells": ("/cells/history", {**hour, "state": "suspect"}, None),
        "a year's states of one cell": ("/cells/history", {"cell": CELLS[500]}, None),
    }
    async with running_rapp(folder, database_url=url, poll_s=1, recording_flush_s=60) as rapp:
        write_history(rapp.parts.database, CELLS, end_s, INCIDENTS, VERDICTS, SPELLS)
        for work, (path, query, target_s) in requests.items():
            began_s = time.perf_counter()
            (await rapp.api.http.get(path, params=query)).raise_for_status()
            figures.append(Figure(f"{database}: {work}", time.perf_counter() - began_s, "s", False, target_s))
    return figures


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(on("SQLite", Path(folder, "sqlite"), None))
        if programs := find_programs():
            with postgresql_server(programs) as url:
                figures += asyncio.run(on("PostgreSQL", Path(folder, "postgresql"), f"{url}/postgres"))
    return figures
