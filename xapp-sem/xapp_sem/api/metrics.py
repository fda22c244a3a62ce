"""Prometheus metrics. Each label has a fixed set of values, so their number does not grow with cells or UEs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from jamwatch.api.views import FeedState, NodeState
from jamwatch.policy import POLICY_TYPE_ID
from xapp_sem.api.cell_states import cells_by_state
from xapp_sem.api.running_xapp import RunningXapp
from xapp_sem.detection.intake import LATENCY_BOUNDS_S
from xapp_sem.ric.source import RicSource

_PREFIX = "jamwatch_xapp_"


class Metrics(Collector):
    """Reads the xApp's own counters when scraped, so that the hot path keeps no second set."""

    def __init__(self, xapp: RunningXapp) -> None:
        self._xapp = xapp

    def collect(self) -> Iterator[Metric]:
        yield from self._reports()
        yield from self._cells()
        yield from self._policies()
        yield from self._models()
        yield from self._streams()
        yield _state_gauge("feeds", "Feeds", (feed.state for feed in self._xapp.feeds), get_args(FeedState))
        if self._xapp.ric:
            yield from self._ric(self._xapp.ric)

    def _reports(self) -> Iterator[Metric]:
        monitor, intake = self._xapp.monitor, self._xapp.intake
        yield _counter("indications", "Indications, and reports of feeds, received.", intake.received)
        yield _counter("dropped_indications", "Those that were not decided.", intake.dropped, "reason")
        yield _counter("reports", "UE reports decided.", monitor.reports)
        yield _counter("flagged_reports", "UE reports flagged as jammed.", monitor.flagged_reports)
        yield _counter("refused_reports", "Reports of UEs past the limits.", monitor.detector.refused_reports)
        steps = sum(source.clock_steps for source in self._xapp.sources.values())
        yield _counter("clock_steps", "Steps of the system's clock or a gNB's.", steps)
        bounds = [*map(str, LATENCY_BOUNDS_S.tolist()), "+Inf"]
        yield HistogramMetricFamily(
            f"{_PREFIX}decision_latency_seconds",
            "From reading an indication to deciding its reports.",
            buckets=list(zip(bounds, intake.latency_counts.cumsum().tolist(), strict=True)),
            sum_value=intake.latency_sum_s,
        )

    def _cells(self) -> Iterator[Metric]:
        monitor = self._xapp.monitor
        summary = monitor.detector.summary()
        states = cells_by_state(self._xapp)
        yield _gauge("cells", "Cells in each state.", states, "state")
        yield _gauge("ues", "UEs that are reporting.", int(summary.ues.sum()))
        yield _gauge("open_incidents", "Incidents that are open.", states["jammed"])
        yield _counter("incidents", "Incidents opened.", monitor.incidents_opened)
        yield _counter("suspect_spells", "Times that a cell became suspect.", monitor.suspect_spells)

    def _policies(self) -> Iterator[Metric]:
        book, shadow = self._xapp.policies, self._xapp.monitor.shadow
        deciding = [each for key, each in book.held.items() if key.type_id == POLICY_TYPE_ID and not each.shadow]
        highest = max((policy.revision for policy in deciding), default=0)
        yield _gauge("policy_revision", "The highest revision among the deciding policies.", highest)
        yield _counter("policy_updates", "Changes of policy.", book.updates, "result")
        agreement = {"true": shadow.agreed, "false": shadow.disagreed}
        yield _counter("shadow_reports", "Reports that a shadow policy also decided.", agreement, "agreed")

    def _models(self) -> Iterator[Metric]:
        text = "Cells with a learned model, by its state. In any but running, SEM's flags count."
        cells = GaugeMetricFamily(f"{_PREFIX}model_cells", text, labels=["mode", "state"])
        for labels, count in self._xapp.model_health.counts.items():
            cells.add_metric(labels, count)
        text = "Reports of cells with a learned model, by how its flag compares with SEM's."
        reports = CounterMetricFamily(f"{_PREFIX}model_reports", text, labels=["mode", "result"])
        for mode, assignments in self._xapp.models.assignments.items():
            for result, count in assignments.tally().items():
                reports.add_metric([mode, result], count)
        yield from (cells, reports)
        text = "Cells where the deciding model has lately called clean what SEM took for jamming."
        yield _gauge("model_overruled_cells", text, len(self._xapp.model_health.overruled_cells))

    def _ric(self, ric: RicSource) -> Iterator[Metric]:
        yield _counter("refused_frames", "RMR frames that closed their connection.", ric.rmr.refused_frames)
        states = (node.state for node in ric.subscriptions.nodes.values())
        yield _state_gauge("nodes", "E2 nodes", states, get_args(NodeState))
        yield _gauge("registered", "1 while the application manager lists us.", ric.registration.registered)
        parts = {name: name not in self._xapp.problems for name in ric.attachment.parts}
        yield _gauge("part_up", "0 while a part of the platform fails to answer.", parts, "part")

    def _streams(self) -> Iterator[Metric]:
        streams = self._xapp.streams
        yield _gauge("stream_readers", "Open gRPC streams.", streams.readers)
        yield _counter("stream_dropped_reports", "Reports that slow gRPC readers lost.", streams.dropped_reports)


def _counter(name: str, description: str, value: int | Mapping[str, int], label: str = "") -> Metric:
    return _filled(CounterMetricFamily(_PREFIX + name, description, labels=[label] if label else []), value)


def _gauge(name: str, description: str, value: int | Mapping[str, int], label: str = "") -> Metric:
    return _filled(GaugeMetricFamily(_PREFIX + name, description, labels=[label] if label else []), value)


def _state_gauge(name: str, things: str, states: Iterable[str], every_state: Iterable[str]) -> Metric:
    counts = Counter(states)
    return _gauge(name, f"{things} in each state.", {each: counts[each] for each in every_state}, "state")


def _filled(family: CounterMetricFamily | GaugeMetricFamily, value: int | Mapping[str, int]) -> Metric:
    if isinstance(value, Mapping):
        for label_value, each in value.items():
            family.add_metric([label_value], each)
    else:
        family.add_metric([], value)
    return family
