"""Each cell as operators see it. One with an unverified incident is jammed, whatever its new baselines say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jamwatch.api.views import CellView, IncidentView, SuspicionView
from jamwatch.sem.live.status import CELL_STATES
from jamwatch.sem.results import CellStatus
from xapp_sem.api.running_xapp import RunningXapp


def cells_by_state(xapp: RunningXapp) -> dict[str, int]:
    detector, unverified = xapp.monitor.detector, xapp.notifier.unverified
    states = detector.summary().state.copy()
    if unverified:
        states[[name in unverified for name in detector.cell_names]] = CELL_STATES.index("jammed")
    return dict(zip(CELL_STATES, np.bincount(states, minlength=len(CELL_STATES)).tolist(), strict=True))


def cell_views(xapp: RunningXapp, indices: Sequence[int]) -> list[CellView]:
    return [_view(xapp, *cell) for cell in zip(indices, xapp.monitor.detector.status(indices), strict=True)]


def _view(xapp: RunningXapp, index: int, status: CellStatus) -> CellView:
    monitor, state = xapp.monitor, xapp.state
    if unverified := xapp.notifier.unverified.get(status.cell):
        status = replace(status, state="jammed", incident=unverified, suspicion=None)
    record = state.incidents.get(status.incident.id) if status.incident else None
    saved, outage = state.details.get(status.cell), state.outages.get(status.cell)
    return CellView(
        **vars(status)
        | {
            "incident": status.incident and IncidentView.of(status.incident),
            "suspicion": status.suspicion and SuspicionView.of(status.suspicion),
        },
        policy_revision=int(monitor.revisions[index]),
        policy_id=monitor.policy_ids[index],
        shadow=monitor.shadow.view(index),
        model=xapp.models.view("deciding", index),
        shadow_model=xapp.models.view("shadow", index),
        details=saved and saved.details,
        acknowledgement=record and record.acknowledgement,
        page_id=record and record.page_id,
        retired=bool(outage and outage.retired),
        telemetry_lost=outage is not None,
    )
