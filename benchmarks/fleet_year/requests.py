"""Times what users ask of an rApp that holds the year. A request that fails or takes too long counts as infinite."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from benchmarks.fleet_year.history import CELLS, DAY_S, YEAR_S, History
from benchmarks.versions import RunningRapp

PATIENCE_S = 60
HEAVY_CALLS = 40


def seconds(rapp: RunningRapp, path: str, method: str = "GET", json: object = None, **params: object) -> float:
    began_s = time.perf_counter()
    with suppress(httpx.HTTPError):
        with rapp.api.stream(method, path, params=params, json=json, timeout=PATIENCE_S) as answer:
            for _ in answer.raise_for_status().iter_raw():
                pass
        return time.perf_counter() - began_s
    return math.inf


def export(rapp: RunningRapp, history: History) -> dict[str, float]:
    took_s = seconds(rapp, "/reports", start_s=history.dense_start_s, format="parquet")
    return {"export_s": took_s, "export_mib": rapp.peak_mib()}


def views(rapp: RunningRapp, history: History) -> dict[str, float]:
    def timeline_s(span_s: float, cell: str = CELLS[500]) -> float:
        return seconds(rapp, "/timeline", cell=cell, start_s=history.end_s - span_s, end_s=history.end_s)

    timeline_s(10, CELLS[0])  # This loads the detector.
    year = {"start_s": history.end_s - YEAR_S, "end_s": history.end_s}
    return {
        "timeline_minutes_s": timeline_s(180),
        "timeline_days_s": timeline_s(3 * DAY_S),
        "timeline_year_s": timeline_s(YEAR_S),
        "report_s": max(seconds(rapp, "/period-report", format=kind, **year) for kind in ("json", "html")),
    }


def coverage(rapp: RunningRapp, history: History) -> dict[str, float]:
    """Right after a new label, once what was there before has been counted."""
    counts_in_the_background = "still_counting" in rapp.api.get("/openapi.json").text
    while counts_in_the_background and rapp.api.get("/coverage").json()["still_counting"]:
        time.sleep(2)
    label = {"start_s": history.end_s - 20, "end_s": history.end_s - 10, "label": "jammed", "cell": CELLS[1]}
    return {"label_s": seconds(rapp, "/labels", "POST", label), "coverage_s": seconds(rapp, "/coverage")}


def search_after_a_label_on_every_cell(rapp: RunningRapp, history: History) -> dict[str, float]:
    label = {"start_s": history.end_s - 40, "end_s": history.end_s - 30, "label": "clean"}
    rapp.api.post("/labels", json=label).raise_for_status()
    figures, began_s = {"wide_coverage_s": seconds(rapp, "/coverage")}, time.perf_counter()
    job = rapp.api.post("/jobs/search", json={"grid": {"persistence_s": [0, 5]}}).raise_for_status().json()
    while job["state"] in ("queued", "running") and time.perf_counter() - began_s < 3 * PATIENCE_S:
        time.sleep(0.5)
        job = rapp.api.get(f"/jobs/{job['id']}").json()
    rapp.api.post(f"/jobs/{job['id']}/cancel")
    return figures | {"search_s": time.perf_counter() - began_s if job["state"] == "done" else math.inf}


def urgent_beside_heavy(rapp: RunningRapp, history: History) -> dict[str, float]:
    """The slowest of the urgent requests, while forty heavy ones have been made and abandoned or are waiting."""
    heavy = [("/coverage", {}), ("/period-report", {}), ("/reports", {"start_s": history.end_s - 20})]
    heavy += [("/timeline", {"cell": CELLS[9], "start_s": history.end_s - 3 * DAY_S, "end_s": history.end_s})]
    label = {"start_s": history.end_s - 9, "end_s": history.end_s - 5, "label": "jammed", "cell": CELLS[2]}
    rapp.api.post("/rollouts", json={"parameters": {}, "approve": True}).raise_for_status()

    def ask_and_give_up(call: int) -> None:
        path, params = heavy[call % len(heavy)]
        with suppress(httpx.HTTPError):
            rapp.api.get(path, params=params, timeout=5)

    root = rapp.api.base_url.join("/")
    urgent = [(f"{root}readyz",), (f"{root}metrics",), ("/cells",), ("/labels", "POST", label), ("/rollback", "POST")]
    with ThreadPoolExecutor(HEAVY_CALLS + len(urgent)) as pool:
        pool.map(ask_and_give_up, range(HEAVY_CALLS))
        time.sleep(1)
        return {"urgent_s": max(pool.map(lambda call: seconds(rapp, *call), urgent))}
