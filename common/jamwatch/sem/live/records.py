"""The plain records that the kernels read and write. All-zero is the state of something never seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.ensemble import MASK_BITS
from jamwatch.sem.parameters import Parameters

# Numba gives a record's fields as attributes, which NumPy's annotations cannot describe.
Record = Any
Records = NDArray[Any]


def _record(**names_by_type: str) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for kind, names in names_by_type.items() for name in names.split()], align=True)


SETTINGS = _record(f8=" ".join(Parameters.model_fields))


def settings_of(parameters: Parameters) -> tuple[float, ...]:
    return tuple(MASK_BITS[value] if name == "mask" else value for name, value in parameters)


# What one UE, or a cell's reference, has learnt of one signal.
TRACK = _record(f4="level spread drift recent jitter better_s learnt_s previous older lowest highest", i4="reports")

# Tier 1. Times are on the cell's clock: the reports' time plus `offset_s`, which undoes steps backwards.
UE = _record(
    f8="last_s fired_s sure_s uplink_hit_s heard_s",
    i8="key round",
    f4="shifted_s sure_for_s score",
    i4="next generation learnt_reports",
    u1="borrowed firing",
)
CELL = _record(
    f8="offset_s last_s ticked_s late_s period_s step_s round_start_s peak_s firing_s wary_until_s judged_s warming_s",
    i8="round",
    i4="slots generation late_run ues voters firing suspects last_ues last_voters last_suspects"
    " peak_ues older_peak_ues band",
    u4="channels moved",
)
TABLE = _record(i8="used free sweep refused most_per_cell")

# What Tier 1 tells Tier 2 about one report. `lead` is the signal that moved most, by `lead_change`.
EVIDENCE = _record(
    f8="time_s offset_s",
    f4="period_s score count_step lead_change rsrp_change",
    i4="slot cell ues quorum",
    u4="signs",
    u1="kind detectors lead links",
)
# Bits of `kind`. A row of neither REPORT nor LATE only tells the time. A CARRIED one fires only because
# earlier ones did.
REPORT, LATE, NEW_UE, NEW_ROUND, JUDGED, CARRIED, ACCEPTED = 1, 2, 4, 8, 16, 32, 64

# Tier 2. A watch is a cell's incident, open or building up; an event is a copy of one as it opens or ends.
FLAG = _record(f8="run_start_s run_end_s", i8="flagged_round")
WATCH = _record(
    f8="onset_s opened_s closed_s paused_s last_s offset_s period_s judged_s heat_s calm_s pause_s longest_pause_s",
    i8="round",
    f4="lead_votes lead_change rsrp_change",
    i4="cell affected total ues flagged still_flagged pauses hit_run",
    u4="signs",
    u1="lead links vanished outcome open hit judged excused lost",
)
OPENED, CLEARED, UNCONFIRMED, ACCEPTED_LEVEL = range(4)
