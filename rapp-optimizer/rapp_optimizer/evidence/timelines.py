"""Finds the reports for a timeline, and what the detector was working with at the time."""

import threading
import time
from dataclasses import replace
from datetime import datetime, tzinfo

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from jamwatch.errors import InputError
from jamwatch.keeping import LEAD_IN_S
from jamwatch.policy import POLICY_TYPE_ID, Policy, choose
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.data.library import Library
from rapp_optimizer.evidence.drawing import draw
from rapp_optimizer.evidence.models import MAX_REPORTS, Evidence, Frame, Timeline
from rapp_optimizer.evidence.replay import replay
from rapp_optimizer.recording.segments import DECISION_COLUMNS, log_of
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import RevisionRow

# Of a longer incident, the evidence shows the beginning.
_LONGEST_INCIDENT_SHOWN_S = 6 * 3600.0
_FURTHEST_LEAD_IN_S = 86_400.0
_MAX_INCIDENTS = 1000
_SHORTEST_S = 0.001
_LEAST_AGREEMENT = 0.95
_one_in_memory = threading.Lock()


class Timelines:
    def __init__(self, database: Database, library: Library, incidents: Incidents, rollouts: Rollouts) -> None:
        self._database = database
        self._library = library
        self._incidents = incidents
        self._rollouts = rollouts

    def of(self, log_id: int | None, frame: Frame) -> Timeline:
        if frame.end_s - frame.start_s < _SHORTEST_S:
            raise InputError("a timeline must end after it starts")
        with _one_in_memory:
            if log_id is None:
                return self._of_recordings(frame)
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
        recorded_s = [segment.end_s + 1 for segment in self._library.archive.segments(start_s, end_s)]
        end_s = min(end_s, max([*recorded_s, incident.closed_s or incident.opened_s]))
        overlapping = self._incidents.find(None, incident.onset_s, until_s, None, _MAX_INCIDENTS)
        times_s = {"onset": incident.onset_s, "closed": incident.closed_s, "drawn_from": start_s, "drawn_to": end_s}
        return Evidence(
            incident=incident,
            timeline=self.of(None, Frame(incident.cell, start_s, end_s, columns, ue, (incident.onset_s, until_s))),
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
        """Flags and votes are the xApp's own, as recorded. Baselines are replayed, each row under its revision."""
        cell, start_s, end_s = frame.cell, frame.start_s, frame.end_s
        since_s = self._lead_in_s(cell, start_s)
        table = self._library.archive.table(since_s, end_s, [cell], max_rows=MAX_REPORTS)
        log = self._library.with_labels(log_of(table), None, start_s, end_s)
        revisions = table["policy_revision"].to_numpy()
        changes = {row: int(revisions[row]) for row in np.flatnonzero(np.diff(revisions, prepend=-1)).tolist()}
        known = self._parameters_by_revision(cell, set(changes.values()))
        ended = self._incidents.find(cell, since_s, end_s, False, _MAX_INCIDENTS)
        accepted_s = [each.closed_s for each in ended if each.outcome == "accepted" and each.closed_s]
        replayed = replay(log, {row: known.get(revision, known[0]) for row, revision in changes.items()}, accepted_s)

        recorded = np.zeros_like(replayed.decisions)
        for name in DECISION_COLUMNS:
            recorded[name] = table[name].to_numpy()
        rows = _from(log.time_s, start_s)
        timeline = draw(replace(replayed, decisions=recorded).take(rows), frame)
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


def _from(time_s: NDArray[np.float64], start_s: float) -> slice:
    return slice(int(np.searchsorted(time_s, start_s)), None)


def _date(time_s: float | None, zone: tzinfo) -> str | None:
    return None if time_s is None else datetime.fromtimestamp(time_s, zone).isoformat(timespec="seconds")
