"""Runs the live detector with the current parameters and with a candidate's, and fills in their scorecard."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.metrics import EventMetrics, EventScorer, SampleMetrics, sample_metrics
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.kernels.codes import CLEAN
from rapp_optimizer.tuning.labelled import LabelledLog
from rapp_optimizer.tuning.scorecard import Figures, Scorecard, Stretch, is_clearly_worse, regressions

MAX_LOST_BURSTS_LISTED = 10

# One set for every cell, or each cell's by its name.
CellParameters = Parameters | Callable[[str], Parameters]


def scorecard(logs: Iterable[LabelledLog], current: CellParameters, candidate: CellParameters) -> Scorecard | None:
    """None if there is no log. Only one log is held at a time."""
    now, then = _Totals(current), _Totals(candidate)
    lost: list[Stretch] = []
    for each in logs:
        scorer = EventScorer(each.log)
        for burst in np.setdiff1d(now.add(each, scorer), then.add(each, scorer)):
            start_s, end_s = each.burst_spans_s[burst]
            cell = each.log.cell_names[each.log.cell[scorer.order[scorer.first[burst]]]]
            lost.append(Stretch(log=each.name, cell=cell, start_s=start_s, end_s=end_s))
    if not now.events:
        return None

    before, after = now.figures(), then.figures()
    worse = list(regressions(before, after))
    # Bursts that are gained must not hide those that are lost.
    if len(lost) > max(before.bursts_in_incident - after.bursts_in_incident, 0):
        worse.append(f"{len(lost):,} of the bursts that are in an incident now would not be")
    clean_hours = sum(each.clean_cell_hours for each in now.events)
    return Scorecard(
        bursts=sum(each.bursts for each in now.events),
        clean_hours=clean_hours,
        current=before,
        candidate=after,
        worse=worse,
        lost_bursts=lost[:MAX_LOST_BURSTS_LISTED],
        clearly_worse=is_clearly_worse(before, after, clean_hours),
    )


@dataclass
class _Totals:
    """What one side has done on the logs so far. `samples` is of the logs with jamming."""

    parameters: CellParameters
    samples: list[SampleMetrics] = field(default_factory=list)
    events: list[EventMetrics] = field(default_factory=list)
    settled_reports: int = 0
    false_alarms: int = 0

    def add(self, labelled: LabelledLog, scorer: EventScorer) -> NDArray[np.int32]:
        """Returns the numbers of the bursts that were in an incident."""
        log = labelled.log
        decisions = detect_log(log, self.parameters).decisions
        flagged, opened_s = decisions["jammed"] != 0, decisions["incident_opened_s"]
        in_incident, settled = ~np.isnan(opened_s), labelled.truth == CLEAN
        if labelled.bursts:
            self.samples.append(sample_metrics(log.label, flagged))
        self.events.append(scorer.score(flagged, opened_s))
        self.settled_reports += int(np.count_nonzero(settled))
        self.false_alarms += int(np.count_nonzero(settled & (flagged | in_incident)))
        return np.unique(labelled.burst[in_incident & (log.label == 1)])

    def figures(self) -> Figures:
        recalls = [each.recall or 0.0 for each in self.samples]
        to_incident_s = [delay_s for each in self.events for delay_s in each.incident_delays_s]
        to_clear_s = [delay_s for each in self.events for delay_s in each.clear_delays_s]
        return Figures(
            bursts_in_incident=len(to_incident_s),
            false_incidents=sum(each.false_incidents for each in self.events),
            median_time_to_incident_s=median(to_incident_s) if to_incident_s else None,
            median_time_to_clear_s=median(to_clear_s) if to_clear_s else None,
            f1=fmean(each.f1 or 0.0 for each in self.samples) if recalls else None,
            recall=fmean(recalls) if recalls else None,
            worst_recall=min(recalls, default=None),
            false_alarm_share=self.false_alarms / self.settled_reports if self.settled_reports else None,
        )
