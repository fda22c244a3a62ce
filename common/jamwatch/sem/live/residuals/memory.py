"""The cell's memory: copies of a few of its UEs, kept after they leave, from which a newcomer may start.

A jammed UE drops and returns under a new id, and must not learn the jammer as its normal. So unless most UEs vouch
for the cell, a newcomer takes over the baselines, and any spell, of the remembered UE that it most resembles.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem.live import rounds, ues
from jamwatch.sem.live.gauges import GAUGE_COUNT, is_frozen, is_reported
from jamwatch.sem.live.records import BORROWED, INHERITED, PROVISIONAL, Cell, Records, Settings, Ue

PLACES = 8


@inlined
def _is_in_use(kept: Ue, cell: Cell) -> bool:
    return kept.reports > 0 and kept.generation == cell.generation


@inlined
def _has_missed_its_turn(kept: Ue, cell: Cell) -> bool:
    return cell.last_s - kept.last_s > rounds.OVERDUE_PERIODS * cell.period_s


@inlined
def _has_left(kept: Ue, cell: Cell, settings: Settings) -> bool:
    return _has_missed_its_turn(kept, cell) or is_frozen(kept, cell.last_s, settings.recent_s)


@inlined
def _copy(source: Records, target: Records) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _distance_db(ue: Ue, readings: Records, kept: Ue, kept_tracks: Records) -> float:
    """Signal power says where a UE is even under a jammer. Without it, the last reports are the best guide."""
    for power_db in (ue.downlink_power_db - kept.downlink_power_db, ue.uplink_power_db - kept.uplink_power_db):
        if not math.isnan(power_db):
            return abs(power_db)
    total_db, gauges = 0.0, 0
    for gauge in range(GAUGE_COUNT):
        difference_db = abs(readings[gauge].db - kept_tracks[gauge].previous_db)
        if not math.isnan(difference_db):
            total_db, gauges = total_db + difference_db, gauges + 1
    return total_db / max(gauges, 1)


@inlined
def _likeliest_place(
    ue: Ue, readings: Records, cell: Cell, kept_ues: Records, kept_tracks: Records, settings: Settings
) -> int:
    """The place of the UE that this one most likely is, or else most resembles; -1 if the cell remembers none."""
    best, least_db = -1, math.inf
    for place in range(PLACES):
        kept = kept_ues[place]
        if _is_in_use(kept, cell):
            # One that has only just left is far likelier than one that left long ago, or is still here.
            away_s = cell.last_s - kept.last_s if _has_left(kept, cell, settings) else math.inf
            distance_db = _distance_db(ue, readings, kept, kept_tracks[place])
            distance_db += min(settings.walk_db_per_s * away_s, LINK_SPAN_DB)
            if distance_db < least_db:
                best, least_db = place, distance_db
    return best


@inlined
def _has_baselines(ue: Ue) -> bool:
    return ue.reports >= ues.WARMUP_REPORTS or ue.origin >= INHERITED


@inlined
def is_due_to_recall(ue: Ue, cell: Cell) -> bool:
    if _has_baselines(ue):
        return False
    return ue.origin == PROVISIONAL or 2 * cell.last_witnesses <= cell.last_ues or rounds.is_hit(cell)


@inlined
def recall(
    ue: Ue,
    tracks: Records,
    links: Records,
    readings: Records,
    cell: Cell,
    kept_ues: Records,
    kept_tracks: Records,
    kept_links: Records,
    settings: Settings,
) -> None:
    """Give a newcomer what the cell remembers of a UE like it."""
    place = _likeliest_place(ue, readings, cell, kept_ues, kept_tracks, settings)
    if place < 0:
        return
    kept, is_first_report = kept_ues[place], ue.reports == 0
    has_left = _has_left(kept, cell, settings)
    if not (has_left or is_first_report or rounds.is_hit(cell)):
        # Nobody has left and nothing is amiss, so this is simply one more UE.
        if ue.origin == PROVISIONAL:
            ues.forget_baselines(ue, tracks, links)
        return

    _copy(kept_tracks[place], tracks)
    _copy(kept_links[place], links)
    for gauge in range(GAUGE_COUNT):
        tracks[gauge].settled_s = 0
    ue.is_flagged, ue.is_in_step, ue.onset_s = kept.is_flagged, kept.is_in_step, kept.onset_s
    is_the_same = has_left and not ues.is_borrowing(kept)
    ue.origin, ue.place = PROVISIONAL if is_first_report else INHERITED if is_the_same else BORROWED, place
    away_s = max(cell.last_s - kept.last_s - cell.period_s * (ue.reports + 1), 0.0)
    if has_left:
        ues.skip(tracks, links, away_s)
        if not is_first_report:
            kept.key, kept.last_s = ue.key, cell.last_s
    elif not is_first_report:
        # It is another phone than the one remembered, and may be anywhere unless its signal power says where.
        for gauge in range(GAUGE_COUNT):
            tracks[gauge].unseen_s += LINK_SPAN_DB / settings.walk_db_per_s
    # Another phone, much later, may have been told to send its samples at another rate.
    if kept.is_flagged or away_s < settings.ue_expiry_s:
        ue.usual_count, ue.count_spread = kept.usual_count, kept.count_spread


@inlined
def _place_for(ue: Ue, cell: Cell, kept_ues: Records) -> int:
    """The UE's own place, else an empty one, else that of the UE that left longest ago; else -1."""
    if kept_ues[ue.place].key == ue.key and _is_in_use(kept_ues[ue.place], cell):
        return ue.place
    best, oldest_s = -1, math.inf
    for place in range(PLACES):
        kept = kept_ues[place]
        if not _is_in_use(kept, cell):
            return place
        if kept.last_s < oldest_s and _has_missed_its_turn(kept, cell):
            best, oldest_s = place, kept.last_s
    return best


@inlined
def keep(
    ue: Ue, tracks: Records, links: Records, cell: Cell, kept_ues: Records, kept_tracks: Records, kept_links: Records
) -> None:
    """Copy a UE that has baselines to the cell's memory, since any report may be its last."""
    place = _place_for(ue, cell, kept_ues) if _has_baselines(ue) else -1
    if place >= 0:
        ue.place = place
        kept_ues[place] = ue
        for gauge in range(GAUGE_COUNT):
            if is_reported(cell, gauge):
                kept_tracks[place, gauge] = tracks[gauge]
        _copy(links, kept_links[place])
