"""A UE's life in Tier 1: it attaches, warms up, learns from clean reports, and may be relearnt."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live import cell_load
from jamwatch.sem.live.detectors import abrupt, baseline, count
from jamwatch.sem.live.gauges import (
    COUNT,
    DOWN,
    EFFICIENCY_GAUGE,
    FIRST_GAUGE,
    GAUGE_COUNT,
    ROLE,
    UP,
    Values,
    is_reported,
)
from jamwatch.sem.live.records import BORROWED, OWN, Cell, Link, Records, Settings, Ue
from jamwatch.sem.live.residuals import learning
from jamwatch.sem.live.residuals.loss import READY_REPORTS

# A UE's first reports show it attaching, and are not learnt.
ATTACHING_REPORTS = 2
WARMUP_REPORTS = ATTACHING_REPORTS + READY_REPORTS


@inlined
def is_borrowing(ue: Ue) -> bool:
    """Whether the UE is still judged on the baselines of another phone."""
    return ue.origin == BORROWED and ue.reports < WARMUP_REPORTS


@inlined
def forget_baselines(ue: Ue, tracks: Records, links: Records) -> None:
    ue.origin, ue.onset_s = OWN, -math.inf
    ue.is_flagged = ue.is_in_step = ue.is_singled_out = False
    count.forget(ue)
    for gauge in range(GAUGE_COUNT):
        learning.forget(tracks[gauge])
    for index in (UP, DOWN):
        baseline.end_spell(links[index])
        links[index].depth_db, links[index].others_prbs = 0, math.nan


@inlined
def start_afresh(ue: Ue, tracks: Records, links: Records, cell: Cell, now_s: float) -> None:
    ue.generation, ue.last_s, ue.changed_s = cell.generation, now_s - cell.period_s, -math.inf
    ue.round = ue.reports = 0
    ue.checksum = ue.uplink_power_db = ue.downlink_power_db = ue.previous_count = ue.older_count = math.nan
    ue.uplink_power_s = ue.downlink_power_s = now_s
    ue.loaded_s = ue.stalled_s = 0
    ue.has_stuck_prbs = False
    for index in (UP, DOWN):
        links[index].previous_kbps = links[index].previous_prbs = 0
    forget_baselines(ue, tracks, links)


@inlined
def skip(tracks: Records, links: Records, away_s: float) -> None:
    """Count time in which the UE sent nothing. A link that left in a spell is taken to return in it."""
    for index in (UP, DOWN):
        if not links[index].has_fired:
            for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
                tracks[gauge].unseen_s += away_s


@inlined
def _learn_link(
    index: int,
    link: Link,
    tracks: Records,
    cell: Cell,
    readings: Records,
    is_relearnt: bool,
    step_s: float,
    settings: Settings,
) -> None:
    # A step that fired may be a jammer, and so may a slope that the cell shares. Any other spell is movement.
    may_be_jammed = (link.has_fired and (baseline.is_sudden(link, settings) or link.alone_s == 0)) or link.is_struck
    if link.sum_s == 0:
        cell_load.learn(link, readings[EFFICIENCY_GAUGE[index]], step_s, settings)
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        if not is_reported(cell, gauge):
            continue
        reading, track, role = readings[gauge], tracks[gauge], ROLE[gauge]
        is_learnable = learning.can_learn(track, reading, settings)
        if link.sum_s == 0 and is_learnable:
            if is_relearnt and reading.z > 0:
                learning.start_from(track, reading)
            learning.learn(track, reading, role, step_s, settings)
        elif link.sum_s == 0:
            track.unseen_s += step_s
        elif may_be_jammed:
            learning.discard_movement(track)
        elif is_learnable and track.reports > 0:
            learning.learn_movement(track, reading, role, step_s, settings)


@inlined
def learn(
    ue: Ue,
    tracks: Records,
    links: Records,
    cell: Cell,
    readings: Records,
    report: Values,
    step_s: float,
    settings: Settings,
) -> None:
    is_attached = ue.reports >= ATTACHING_REPORTS
    for index in (UP, DOWN):
        link = links[index]
        # A spell that ends only because its baseline has gone stale leaves the link at its new level.
        is_relearnt = link.alone_s >= settings.relearn_s or (link.sum_s == 0 and link.held_s > settings.stale_s)
        if link.sum_s == 0 or is_relearnt:
            baseline.end_spell(link)
        if is_relearnt and index == UP:
            count.forget(ue)
        # A jam on one link spoils the other's figures too.
        other = links[DOWN if index == UP else UP]
        if is_attached and (is_relearnt or not (other.is_struck and other.is_firing)):
            _learn_link(index, link, tracks, cell, readings, is_relearnt, step_s, settings)
    for gauge in range(GAUGE_COUNT):
        if not math.isnan(readings[gauge].db):
            abrupt.remember(tracks[gauge], readings[gauge])
    count.learn(ue, report[COUNT], is_attached and links[UP].sum_s == 0, step_s, settings)

    is_clean = links[UP].sum_s == 0 and links[DOWN].sum_s == 0
    if is_clean:
        ue.is_in_step, ue.is_singled_out, ue.onset_s = False, False, -math.inf
    ue.reports = min(ue.reports + (is_clean or not is_attached), WARMUP_REPORTS)
