"""A year of a simulated fleet, on SQLite and on PostgreSQL, beside the released version.

The released version stores the year. This version then opens a copy, so the migration is measured too.
"""

import math
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psycopg
from sqlalchemy import delete

from benchmarks import bench_detect, bench_recording, bench_retention
from benchmarks.figures import Figure
from benchmarks.fleet_year import requests
from benchmarks.fleet_year.history import CELLS, History
from benchmarks.summary_year import write_year
from benchmarks.versions import CURRENT, Version, released
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.summaries import SummaryPartRow
from rapp_optimizer.summaries.store import SummaryStore
from tests.support.postgresql import find_programs, postgresql_server

# By the key of its measurement: the work, its unit and its target.
WORK = {
    "upgrade_s": ("upgrade, until the API answers", "s", None),
    "catch_up_s": ("upgrade, until all is summarised and merged", "s", None),
    "housekeeping_s": ("housekeeping after a label, 10,000 verdicts", "s", 2),
    "label_s": ("a new label", "s", None),
    "coverage_s": ("coverage after it, 10,000 labels", "s", 0.3),
    "wide_coverage_s": ("coverage after a label on every cell", "s", 0.3),
    "search_s": ("a search after that label", "s", None),
    "timeline_minutes_s": ("timeline, 3 minutes at 50,000 reports a second", "s", 1),
    "timeline_days_s": ("timeline, 3 days", "s", 1),
    "timeline_year_s": ("timeline, a year", "s", 1),
    "report_s": ("a year's report", "s", 2),
    "export_s": ("export of 10 million reports", "s", None),
    "export_mib": ("the rApp's peak memory in it", "MiB", 500),
    "urgent_s": ("health, metrics, cells, label and rollback beside 40 heavy calls", "s", None),
}
Settings = dict[str, object]


def through_the_api(version: Version, history: History, settings: Settings, *arguments: str) -> dict[str, float]:
    """Each group of requests gets a new process, since the released version goes on with those that were given up."""
    groups = (requests.coverage, requests.export, requests.views)
    figures: dict[str, float] = {}
    for group in (*groups, requests.search_after_a_label_on_every_cell, requests.urgent_beside_heavy):
        with version.rapp(*arguments, auto_search_labels=0, **settings) as rapp:
            figures |= group(rapp, history)
    return figures


def housekeeping_s(version: Version, *arguments: str, **options: object) -> float:
    """The figure comes last, after any lines of the log."""
    return float(version.run("housekeep.py", *arguments, **options).split()[-1])


def of_the_released_version(history: History, settings: Settings) -> dict[str, float]:
    # Its housekeeping would take all the time that the requests need.
    figures = through_the_api(released(), history, settings, "--no-housekeeping") | {"housekeeping_s": math.inf}
    with suppress(subprocess.TimeoutExpired):
        figures["housekeeping_s"] = housekeeping_s(released(), timeout_s=requests.PATIENCE_S, **settings)
    return figures


def fill_in_the_summaries(history: History, root: Path, database_url: str | None) -> None:
    """The released version kept none, so the upgrade could summarise only the judged incidents of most of the year."""
    with closing(Database(root, database_url)) as database:
        with database.writing() as session:
            session.execute(delete(SummaryPartRow))
        shutil.rmtree(root / "summaries")
        write_year(SummaryStore(database, DataFolder(root, 0)), CELLS, history.end_s)


def of_this_version(history: History, settings: Settings) -> dict[str, float]:
    began_s = time.perf_counter()
    with CURRENT.rapp("--no-housekeeping", auto_search_labels=0, **settings):
        figures = {"upgrade_s": time.perf_counter() - began_s}
    figures["catch_up_s"] = housekeeping_s(CURRENT, "--catch-up", **settings)
    fill_in_the_summaries(history, Path(str(settings["data_dir"])), settings.get("database_url"))
    figures["housekeeping_s"] = housekeeping_s(CURRENT, **settings)
    # Putting a year's old incidents into events is done once, and would add 20 minutes to this benchmark.
    return figures | through_the_api(CURRENT, history, settings, "--no-events")


def year_on(name: str, new_database: Callable[[str, str | None], Settings]) -> list[Figure]:
    """`new_database` makes one of a given name, as a copy of another or empty, and gives the settings for it."""
    history = History(float(int(time.time())))
    with tempfile.TemporaryDirectory() as scratch:
        old = {"data_dir": Path(scratch, "old"), **new_database("old", None)}
        released().run("write_year.py", history.end_s, **old)
        new = {"data_dir": shutil.copytree(Path(scratch, "old"), Path(scratch, "new")), **new_database("new", "old")}
        ours, theirs = of_this_version(history, new), of_the_released_version(history, old)
    return [
        Figure(f"{name}: {work}", ours[key], unit, False, None, "released", theirs.get(key), limit=target)
        for key, (work, unit, target) in WORK.items()
    ]


def on_sqlite() -> list[Figure]:
    return year_on("SQLite", lambda *_: {})


def on_postgresql() -> list[Figure]:
    with (
        postgresql_server(find_programs()) as server,
        psycopg.connect(f"{server}/postgres", autocommit=True) as connection,
    ):

        def new_database(name: str, template: str | None) -> Settings:
            connection.execute(f'CREATE DATABASE "{name}" TEMPLATE "{template or "template1"}"')
            return {"database_url": f"{server}/{name}"}

        return year_on("PostgreSQL", new_database)


def measure() -> list[Figure]:
    storage = [*bench_recording.measure(), *bench_retention.measure()]
    return [*storage, *on_sqlite(), *on_postgresql(), *bench_detect.large_log_figures()]
