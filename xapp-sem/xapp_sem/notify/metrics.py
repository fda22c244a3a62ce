"""The notifier's Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from jamwatch.paging.events import Event

if TYPE_CHECKING:
    from xapp_sem.notify.notifier import Notifier

_KINDS: dict[Event, str] = {"incident.opened": "jamming", "telemetry.lost": "telemetry"}


class NoticeMetrics(Collector):
    def __init__(self, notifier: "Notifier") -> None:
        self._notifier = notifier

    def collect(self) -> Iterator[Metric]:
        alarms = GaugeMetricFamily("jamwatch_xapp_alarms", "Cells that people are being told about.", labels=["kind"])
        raised = CounterMetricFamily("jamwatch_xapp_alarms_raised", "Times that people were told.", labels=["kind"])
        standing = Counter(notice.event for notice in self._notifier.standing())
        for event, kind in _KINDS.items():
            alarms.add_metric([kind], standing[event])
            raised.add_metric([kind], self._notifier.destinations.notice_counts[event])
        labels = ["destination"]
        pending = GaugeMetricFamily("jamwatch_xapp_notices_pending", "Notices not yet acknowledged.", labels=labels)
        dropped = CounterMetricFamily("jamwatch_xapp_notices_dropped", "Notices past the limit.", labels=labels)
        refused = CounterMetricFamily("jamwatch_xapp_notices_refused", "Notices set aside.", labels=labels)
        for outbox in self._notifier.destinations.outboxes:
            pending.add_metric([outbox.destination], len(outbox.backlog.queued_or_refused()))
            dropped.add_metric([outbox.destination], outbox.backlog.dropped)
            refused.add_metric([outbox.destination], outbox.backlog.refusals)
        return iter((alarms, raised, pending, dropped, refused))
