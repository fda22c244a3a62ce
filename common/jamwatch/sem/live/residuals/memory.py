"""The cell's memory: copies of a few of its UEs, kept after they leave, from which a new UE may start.

A jammed UE drops and returns under a new id, and must not learn the jammer as its normal level. So unless most of the
cell's UEs are clean, a new UE takes over the baselines, and any excursion, of the remembered UE that it most resembles.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live import rounds, ues
from jamwatch.sem.live.gauges import GAUGE_COUNT, is_frozen, is_reported
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import BORROWED, INHERITED, PROVISIONAL, Ue

REMEMBERED_UES = 8


@inlined
def _is_in_use(remembered: Ue, cell: Cell) -> bool:
    return remembered.reports > 0 and remembered.generation == cell.generation


@inlined
def _has_missed_its_turn(remembered: Ue, cell: Cell) -> bool:
    return cell.last_s - remembered.last_s > rounds.OVERDUE_PERIODS * cell.period_s


@inlined
def _has_left(remembered: Ue, cell: Cell, settings: Settings) -> bool:
    return _has_missed_its_turn(remembered, cell) or is_frozen(remembered, cell.last_s, settings.recent_s)


@inlined
def _copy(source: Records, target: Records) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _distance_db(ue: Ue, readings: Records, remembered: Ue, remembered_histories: Records) -> float:
    """How unlike two UEs are: by signal power, which a jammer does not change, or else by their latest readings."""
    for power_db in (
        ue.downlink_power_db - remembered.downlink_power_db,
        ue.uplink_power_db - remembered.uplink_power_db,
    ):
        if not math.isnan(power_db):
            return abs(power_db)
    total_db, gauges = 0.0, 0
    for gauge in range(GAUGE_COUNT):
        difference_db = abs(readings[gauge].db - remembered_histories[gauge].previous_db)
        if not math.isnan(difference_db):
            total_db, gauges = total_db + difference_db, gauges + 1
    return total_db / max(gauges, 1)


@inlined
def _best_match(
    ue: Ue, readings: Records, cell: Cell, remembered_ues: Records, remembered_histories: Records, settings: Settings
) -> int:
    """The index of the remembered UE that this one most likely is, or else most resembles; -1 if there is none."""
    best, min_db = -1, math.inf
    for memory_index in range(REMEMBERED_UES):
        remembered = remembered_ues[memory_index]
        if _is_in_use(remembered, cell):
            # A UE that has only just left is a far likelier match than one that left long ago, or is still here.
            away_s = cell.last_s - remembered.last_s if _has_left(remembered, cell, settings) else math.inf
            distance_db = _distance_db(ue, readings, remembered, remembered_histories[memory_index])
            distance_db += min(settings.walk_db_per_s * away_s, LINK_SPAN_DB)
            if distance_db < min_db:
                best, min_db = memory_index, distance_db
    return best


@inlined
def _has_baselines(ue: Ue) -> bool:
    return ue.reports >= ues.WARMUP_REPORTS or ue.origin >= INHERITED


@inlined
def needs_remembered_baselines(ue: Ue, cell: Cell) -> bool:
    """Whether the UE has no baselines yet, and the cell is not known to be clean enough for it to learn its own."""
    if _has_baselines(ue):
        return False
    are_most_clean = 2 * cell.previous_clean_ues > cell.previous_ues
    return ue.origin == PROVISIONAL or not are_most_clean or rounds.is_quorum_flagged(cell)


@inlined
def recall(
    ue: Ue,
    histories: Records,
    links: Records,
    readings: Records,
    cell: Cell,
    remembered_ues: Records,
    remembered_histories: Records,
    remembered_links: Records,
    settings: Settings,
) -> None:
    """Give a new UE what the cell remembers of a UE like it."""
    memory_index = _best_match(ue, readings, cell, remembered_ues, remembered_histories, settings)
    if memory_index < 0:
        return
    remembered, is_first_report = remembered_ues[memory_index], ue.reports == 0
    has_left = _has_left(remembered, cell, settings)
    if not (has_left or is_first_report or rounds.is_quorum_flagged(cell)):
        # No UE has left and the cell is not flagged, so this is simply one more UE.
        if ue.origin == PROVISIONAL:
            ues.forget_baselines(ue, histories, links)
        return

    _copy(remembered_histories[memory_index], histories)
    _copy(remembered_links[memory_index], links)
    for gauge in range(GAUGE_COUNT):
        histories[gauge].settled_s = 0
    ue.is_flagged = remembered.is_flagged
    ue.has_joint_onset, ue.onset_s = remembered.has_joint_onset, remembered.onset_s
    may_be_same_phone = has_left and not ues.is_borrowing(remembered)
    ue.origin = PROVISIONAL if is_first_report else INHERITED if may_be_same_phone else BORROWED
    ue.memory_index = memory_index
    away_s = max(cell.last_s - remembered.last_s - cell.period_s * (ue.reports + 1), 0.0)
    if has_left:
        ues.add_absence(histories, links, away_s)
        if not is_first_report:
            remembered.key, remembered.last_s = ue.key, cell.last_s
    elif not is_first_report:
        # The remembered UE is still here, so this is another phone and may be anywhere. Marking its gauges as long
        # unseen gives them the widest allowance.
        for gauge in range(GAUGE_COUNT):
            histories[gauge].unseen_s += LINK_SPAN_DB / settings.walk_db_per_s
    # The RSRP count is not taken from a clean UE that left long ago, since this one may send at another rate.
    if remembered.is_flagged or away_s < settings.ue_expiry_s:
        ue.usual_count, ue.count_spread = remembered.usual_count, remembered.count_spread


@inlined
def _memory_index_for(ue: Ue, cell: Cell, remembered_ues: Records) -> int:
    """Where to keep the UE's copy: its own index, an empty one, or that of the UE that left longest ago; else -1."""
    if remembered_ues[ue.memory_index].key == ue.key and _is_in_use(remembered_ues[ue.memory_index], cell):
        return ue.memory_index
    best, oldest_s = -1, math.inf
    for memory_index in range(REMEMBERED_UES):
        remembered = remembered_ues[memory_index]
        if not _is_in_use(remembered, cell):
            return memory_index
        if remembered.last_s < oldest_s and _has_missed_its_turn(remembered, cell):
            best, oldest_s = memory_index, remembered.last_s
    return best


@inlined
def remember(
    ue: Ue,
    histories: Records,
    links: Records,
    cell: Cell,
    remembered_ues: Records,
    remembered_histories: Records,
    remembered_links: Records,
) -> None:
    """Copy a UE that has baselines to the cell's memory, since any report may be its last."""
    memory_index = _memory_index_for(ue, cell, remembered_ues) if _has_baselines(ue) else -1
    if memory_index >= 0:
        ue.memory_index = memory_index
        remembered_ues[memory_index] = ue
        for gauge in range(GAUGE_COUNT):
            if is_reported(cell, gauge):
                remembered_histories[memory_index, gauge] = histories[gauge]
        _copy(links, remembered_links[memory_index])
