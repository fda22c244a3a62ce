"""One Tier 1 pass over a log, shared by any number of Tier 2 candidates."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import Log
from jamwatch.sem.live.detector import NO_OVERRIDE
from jamwatch.sem.live.offline import detector_for
from jamwatch.sem.live.records.cell import ALERT
from jamwatch.sem.live.records.settings import SETTINGS, settings_of
from jamwatch.sem.live.records.ue import UE_FLAG
from jamwatch.sem.live.rule import RULE
from jamwatch.sem.live.tier2 import decide
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION

_NO_EVENTS = np.empty(0, ALERT)


class Tier1Pass:
    """What each report of a log shows under the Tier 1 parameters given."""

    def __init__(self, log: Log, parameters: Parameters) -> None:
        self._order = log.time_order()
        ordered = log.take(self._order)
        self._evidence = detector_for(log, parameters).observe(ordered.time_s, ordered.cell, ordered.ue, ordered.values)
        self._cell_count = len(log.cell_names)
        self._slot_count = int(self._evidence["slot"].max(initial=0)) + 1

    def decide(self, parameters: Parameters) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """Each row's flag and the opening time of its incident, under these Tier 2 parameters."""
        settings = np.empty(self._cell_count, SETTINGS)
        settings[:] = settings_of(parameters, RULE)
        decisions = np.empty(len(self._evidence), DECISION)
        ue_flags, alerts = np.zeros(self._slot_count, UE_FLAG), np.zeros(self._cell_count, ALERT)
        decide(self._evidence, NO_OVERRIDE, settings, ue_flags, alerts, decisions, _NO_EVENTS)
        jammed, opened_s = np.empty(len(decisions), np.uint8), np.empty(len(decisions))
        jammed[self._order], opened_s[self._order] = decisions["jammed"], decisions["incident_opened_s"]
        return jammed, opened_s
