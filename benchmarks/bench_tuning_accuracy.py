"""What tuning gains on logs that it did not see, and whether it recovers from a bad policy."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from e2_sim.scenarios import catalogue, generator
from jamwatch.logs.log import Log
from jamwatch.logs.metrics import sample_metrics
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.search import search

DATA = Path(__file__).parents[2] / "shared" / "data"
LEAST_F1 = 0.95
# Far too strict, and far too loose, in every parameter at once.
EXTREMES = {
    "z_threshold": (30, 0.3),
    "noise_floor_scale": (10, 0.1),
    "abrupt_fraction": (1, 0.01),
    "window_s": (5, 3600),
    "ue_share": (1, 0.01),
    "relearn_s": (5, 86400),
    "ue_expiry_s": (5, 3600),
    "mask": ("weighted", "union"),
    "theta": (1, 0.01),
    "count_threshold": (1000, 0),
    "gap_s": (0, 30),
    "persistence_s": (15, 0),
    "incident_open_s": (120, 0),
    "incident_close_s": (0, 600),
}
STARTS = {"cold start": Parameters()} | {
    start: Parameters.model_validate({name: values[side] for name, values in EXTREMES.items()})
    for side, start in enumerate(("far too strict", "far too loose"))
}


def _f1(log: Log, parameters: Parameters) -> float:
    return sample_metrics(log.label, detect_log(log, parameters).decisions["jammed"]).f1 or 0.0


def _real_logs() -> Iterator[Figure]:
    quiet = read_log(DATA / "quiet" / "oai-indoor" / "01.csv")
    weak = {path.stem: read_log(path) for path in sorted((DATA / "interference" / "uplink-weak").glob("*.csv"))}
    for seen, other in (tuple(weak), tuple(reversed(weak))):
        cold_f1 = _f1(weak[other], Parameters())
        yield Figure(f"uplink-weak/{other}, untuned", cold_f1, "F1", True)
        for name, start in STARTS.items():
            result = search({seen: weak[seen], "quiet": quiet}, start)
            work = f"uplink-weak/{other}, tuned on {seen} and oai-indoor from {name} ({result.outcome})"
            yield Figure(work, _f1(weak[other], result.parameters), "F1", True, max(LEAST_F1, cold_f1))


def _simulated_logs() -> Iterator[Figure]:
    result = search({name: generator.generate(catalogue.named(name)) for name in catalogue.PAPER})
    assert result.overall
    yield Figure("eight simulated logs, untuned", result.overall.default.f1 or 0.0, "F1", True)
    work = f"eight simulated logs, leaving one out ({result.outcome})"
    yield Figure(work, result.overall.unseen.f1 or 0.0, "F1", True, 0.98)


def measure() -> list[Figure]:
    return [*(_real_logs() if DATA.is_dir() else ()), *_simulated_logs()]
