"""Finds the reports for a timeline, and what the detector was working with at the time."""

import math
import threading
import time
from dataclasses import replace
from datetime import datetime, tzinfo

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import func, select

from jamwatch.errors import InputError
from jamwatch.keeping import LEAD_IN_S
from jamwatch.policy import POLICY_TYPE_ID, Policy, choose
from jamwatch.sem.parameters import Parameters
from jamwatch.summaries import MINUTE_S, Summaries
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.data.labels import interval_of, labels_on
from rapp_optimizer.data.library import Library
from rapp_optimizer.evidence.drawing import draw
from rapp_optimizer.evidence.effort import effort_s
from rapp_optimizer.evidence.models import MAX_REPORTS, Evidence, Frame, SummaryReason, Timeline
from rapp_optimizer.evidence.replay import replay
from rapp_optimizer.evidence.summary_drawing import draw_summaries, minutes_as_spans
from rapp_optimizer.recording.segments import DECISION_COLUMNS, log_of
from rapp_optimizer.recording.summarising import any_unsummarised
from rapp_optimizer.reporting.stretches import Stretch, outside
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.store.tables.rollouts import RevisionRow
from rapp_optimizer.summaries.store import SummaryStore

# Of a longer incident, the evidence shows the beginning.
_LONGEST_INCIDENT_SHOWN_S = 6 * 3600.0
_FURTHEST_LEAD_IN_S = 86_400.0
_MAX_INCIDENTS = 1000
_SHORTEST_S = 0.001
_LEAST_AGREEMENT = 0.95
# However slow the reports are to read, zooming in must come to them in the end.
_ALWAYS_IN_DETAIL_S = 300.0
# Whoever judges an incident needs its reports more than a quick answer.
_PATIENCE_FOR_EVIDENCE_S = 3.0
# Half a minute before an incident's onset, and enough after it for the incident to open.
_CLEAN_START_S = 120.0
_one_in_memory = threading.Lock()


class Timelines:
    def __init__(
        self, database: Database, library: Library, summaries: SummaryStore, incidents: Incidents, rollouts: Rollouts
    ) -> None:
        self._summaries = summaries
        self._database = database
        self._library = library
        self._incidents = incidents
        self._rollouts = rollouts

    def of(self, log_id: int | None, frame: Frame) -> Timeline:
        if frame.end_s - frame.start_s < _SHORTEST_S:
            raise InputError("a timeline must end after it starts")
        if log_id is None:
            return self._of_recordings(frame)
        if frame.source == "summaries":
            raise InputError("only the recordings have summaries, and not an upload")
        with _one_in_memory:
            return self._of_upload(log_id, frame)

    def evidence(
        self, incident_id: str, margin_s: float, columns: int, ue: str | None, zone: tzinfo | None = None
    ) -> Evidence:
        incident = self._incidents.get(incident_id)
        until_s = max(time.time(), incident.opened_s) if incident.closed_s is None else incident.closed_s
        bounds_s = [incident.onset_s, until_s]
        if incident.label:
            bounds_s += [incident.label.start_s, incident.label.end_s]
        start_s = min(bounds_s) - margin_s
        end_s = min(max(bounds_s), incident.onset_s + _LONGEST_INCIDENT_SHOWN_S) + margin_s
        # The margin after it is not drawn before it has been recorded.
        with self._database.reading() as session:
            recorded_s = session.scalar(select(func.max(SegmentRow.end_s)).where(SegmentRow.start_s < end_s))
        if recorded_s is not None and recorded_s >= start_s:
            end_s = min(end_s, max(recorded_s + 1, incident.closed_s or incident.opened_s))
        overlapping = self._incidents.find(None, incident.onset_s, until_s, None, _MAX_INCIDENTS)
        times_s = {"onset": incident.onset_s, "closed": incident.closed_s, "drawn_from": start_s, "drawn_to": end_s}
        during = incident.onset_s, until_s
        frame = Frame(incident.cell, start_s, end_s, columns, ue, during, patience_s=_PATIENCE_FOR_EVIDENCE_S)
        return Evidence(
            incident=incident,
            timeline=self.of(None, frame),
            elsewhere=[other for other in overlapping if other.cell != incident.cell],
            dates={name: _date(time_s, zone) for name, time_s in times_s.items()} if zone else {},
        )

    def _of_upload(self, log_id: int, frame: Frame) -> Timeline:
        """From the log's first report, under the policy that is in force now."""
        cell = frame.cell
        if cell not in self._library.uploads.get(log_id).cells:
            raise InputError(f"log {log_id} has no cell {cell!r}")
        log = self._library.load(log_id, end_s=frame.end_s, cells=[cell])
        if np.count_nonzero(log.time_s >= frame.start_s) > MAX_REPORTS:
            raise InputError(f"that is more than the limit of {MAX_REPORTS:,} reports; take less time")
        log = log.take(log.time_order()).take(slice(-MAX_REPORTS, None))
        policy = choose(self._in_force(), cell)
        replayed = replay(log, {0: policy.parameters} if policy else {})
        timeline = draw(replayed.take(_from(log.time_s, frame.start_s)), frame)
        timeline.policy_revisions = [policy.revision if policy else 0]
        return timeline

    def _of_recordings(self, frame: Frame) -> Timeline:
        """From the reports if they are kept and quick to read, and otherwise from the summaries."""
        start_s, end_s = frame.start_s, frame.end_s
        minutes, damaged = self._summaries.read_noting_damage(start_s - LEAD_IN_S, end_s, [frame.cell])
        reports = int(minutes.reports.sum())
        minutes = minutes.take(slice(np.searchsorted(minutes.minute, start_s // MINUTE_S), None))
        if frame.source == "summaries":
            return self._of_summaries(frame, minutes, damaged, "asked_for")
        if frame.source is None:
            is_slow = end_s - start_s > _ALWAYS_IN_DETAIL_S and self._is_slow(frame, start_s - LEAD_IN_S, reports)
            if is_slow or reports > MAX_REPORTS:
                return self._of_summaries(frame, minutes, damaged, "too_many_reports")
        with _one_in_memory:
            timeline = self._of_kept_reports(frame, minutes)
        return timeline or self._of_summaries(frame, minutes, damaged, "reports_not_kept")

    def _of_kept_reports(self, frame: Frame, minutes: Summaries) -> Timeline | None:
        start_s, end_s = frame.start_s, frame.end_s
        # Reading to the end of the last minute tells whether that minute is kept.
        table = self._library.archive.table(
            start_s - LEAD_IN_S, math.ceil(end_s / MINUTE_S) * MINUTE_S, [frame.cell], max_rows=MAX_REPORTS
        )
        time_s = table["time"].to_numpy()
        is_kept = np.isin(minutes.minute, (time_s // MINUTE_S).astype(np.int64))
        if frame.source is None and not _enough_is_kept(minutes, is_kept, frame):
            return None
        timeline = self._of_reports(frame, table.slice(0, np.searchsorted(time_s, end_s)))
        timeline.not_kept = minutes_as_spans(minutes.minute[~is_kept], frame)
        timeline.unrecorded = [gap for silence in timeline.unrecorded for gap in outside(timeline.not_kept, *silence)]
        return timeline

    def _of_summaries(self, frame: Frame, minutes: Summaries, damaged: list[str], reason: SummaryReason) -> Timeline:
        with self._database.reading() as session:
            labels = labels_on(session, None, frame.start_s, frame.end_s, [frame.cell])
            intervals = [interval_of(label) for label in labels]
            is_incomplete = any_unsummarised(session, frame.start_s, frame.end_s)
        timeline = draw_summaries(minutes, intervals, frame, reason)
        if damaged:
            timeline.warnings.append("Some summaries are damaged, so their time is drawn as if it had no reports.")
        if is_incomplete:
            timeline.warnings.append("Older recordings are still being summarised, so some of this time is missing.")
        return timeline

    def _of_reports(self, frame: Frame, table: pa.Table) -> Timeline:
        """Flags and votes are the xApp's own, as recorded. Baselines are replayed, each row under its revision."""
        cell, start_s, end_s = frame.cell, frame.start_s, frame.end_s
        since_s = self._lead_in_s(cell, start_s)
        table, skipped = self._with_clean_start(frame, table, since_s)
        log = self._library.with_labels(log_of(table), None, start_s, end_s)
        revisions = table["policy_revision"].to_numpy()
        changes = {row: int(revisions[row]) for row in np.flatnonzero(np.diff(revisions, prepend=-1)).tolist()}
        known = self._parameters_by_revision(cell, set(changes.values()))
        ended = self._incidents.find(cell, since_s, end_s, False, _MAX_INCIDENTS)
        accepted_s = np.array([each.closed_s for each in ended if each.outcome == "accepted" and each.closed_s])
        replayed = replay(
            replace(log, time_s=_closed_up(log.time_s, skipped)),
            {row: known.get(revision, known[0]) for row, revision in changes.items()},
            _closed_up(accepted_s, skipped).tolist(),
        )

        recorded = np.zeros_like(replayed.decisions)
        for name in DECISION_COLUMNS:
            recorded[name] = table[name].to_numpy()
        rows = _from(log.time_s, start_s)
        timeline = draw(replace(replayed, log=log, decisions=recorded).take(rows), frame)
        timeline.policy_revisions = revisions[rows][np.diff(revisions[rows], prepend=-1) != 0].tolist()
        timeline.warnings = [
            f"Revision {revision} came from elsewhere and is gone, so the thresholds are drawn as the cold start's."
            for revision in sorted(set(timeline.policy_revisions) - known.keys())
        ]
        agreed = recorded["sem_jammed"][rows] == replayed.decisions["sem_jammed"][rows]
        if len(agreed) and agreed.mean() < _LEAST_AGREEMENT:
            timeline.warnings.append(
                f"The baselines are replayed from the recording, and account for only {agreed.mean():.0%} of the "
                "xApp's decisions here: it had learnt from reports before these. Flags and votes are its own."
            )
        return timeline

    def _with_clean_start(self, frame: Frame, table: pa.Table, since_s: float) -> tuple[pa.Table, Stretch]:
        """Put the reports from `since_s` on before the usual lead-in. Also returns the time between that is skipped.

        Baselines stand still during an incident, so the middle of a long one can be left out if it is slow to read.
        """
        usual_s = frame.start_s - LEAD_IN_S
        if since_s >= usual_s:
            return table, (usual_s, usual_s)
        until_s, reports = usual_s, round(len(table) * (frame.end_s - since_s) / (frame.end_s - usual_s))
        if self._is_slow(frame, since_s, reports):
            until_s = min(since_s + _CLEAN_START_S, usual_s)
        earlier = self._library.archive.table(since_s, until_s, [frame.cell], max_rows=MAX_REPORTS)
        return pa.concat_tables([earlier, table]), (until_s, usual_s)

    def _is_slow(self, frame: Frame, since_s: float, reports: int) -> bool:
        with self._database.reading() as session:
            return effort_s(session, since_s, frame.end_s, reports) > frame.patience_s

    def _in_force(self) -> list[Policy]:
        return [policy for policy in self._rollouts.deciding(POLICY_TYPE_ID) if isinstance(policy, Policy)]

    def _parameters_by_revision(self, cell: str, revisions: set[int]) -> dict[int, Parameters]:
        """Those that this rApp ever pushed, and those that the xApps still hold from someone else."""
        ours = RevisionRow.revision.in_(revisions) & (RevisionRow.policy_type_id == POLICY_TYPE_ID)
        with self._database.reading() as session:
            pushed = [
                Policy.model_validate(sent) for sent in session.scalars(select(RevisionRow.policy).where(ours)) if sent
            ]
        covering = (policy for policy in [*pushed, *self._in_force()] if policy.scope.covers(cell))
        return {0: Parameters()} | {policy.revision: policy.parameters for policy in covering}

    def _lead_in_s(self, cell: str, start_s: float) -> float:
        """A replay must not begin in a jam, which it would learn as normal."""
        since_s = start_s - LEAD_IN_S
        for incident in self._incidents.find(cell, start_s - _FURTHEST_LEAD_IN_S, start_s, None, _MAX_INCIDENTS):
            if incident.onset_s - LEAD_IN_S / 10 < since_s <= (incident.closed_s or start_s):
                since_s = incident.onset_s - LEAD_IN_S / 10
        return max(since_s, start_s - _FURTHEST_LEAD_IN_S)


def _enough_is_kept(minutes: Summaries, is_kept: NDArray[np.bool_], frame: Frame) -> bool:
    """Whether the reports cover half of the time that is asked about, and every minute of trouble in it."""
    asked = (minutes.minute >= np.floor(frame.during[0] / MINUTE_S)) & (minutes.minute <= frame.during[1] / MINUTE_S)
    troubled = (minutes.in_incident > 0) | (minutes.suspect > 0)
    return bool(is_kept[asked & troubled].all() and 2 * is_kept[asked].sum() >= asked.sum())


def _closed_up(time_s: NDArray[np.float64], skipped: Stretch) -> NDArray[np.float64]:
    """Moves the times before a skipped stretch up to its end, so that the detector sees no outage."""
    return time_s + (skipped[1] - np.clip(time_s, *skipped))


def _from(time_s: NDArray[np.float64], start_s: float) -> slice:
    return slice(int(np.searchsorted(time_s, start_s)), None)


def _date(time_s: float | None, zone: tzinfo) -> str | None:
    return None if time_s is None else datetime.fromtimestamp(time_s, zone).isoformat(timespec="seconds")
