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
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import BORROWED, OWN, Link, Ue
from jamwatch.sem.live.residuals import learning
from jamwatch.sem.live.residuals.loss import READY_REPORTS

# A UE's first reports are disturbed by its attaching, and are not learnt.
ATTACHING_REPORTS = 2
WARMUP_REPORTS = ATTACHING_REPORTS + READY_REPORTS


@inlined
def is_borrowing(ue: Ue) -> bool:
    """Whether the UE is still judged on the baselines of another phone."""
    return ue.origin == BORROWED and ue.reports < WARMUP_REPORTS


@inlined
def forget_baselines(ue: Ue, histories: Records, links: Records) -> None:
    ue.origin, ue.onset_s = OWN, -math.inf
    ue.is_flagged = ue.has_joint_onset = ue.is_singled_out = False
    count.forget(ue)
    for gauge in range(GAUGE_COUNT):
        learning.forget(histories[gauge])
    for index in (UP, DOWN):
        baseline.end_excursion(links[index])
        links[index].depth_db, links[index].others_prbs = 0, math.nan


@inlined
def start_afresh(ue: Ue, histories: Records, links: Records, cell: Cell, now_s: float) -> None:
    """Reset a slot for a UE that is new, has expired, or must be learnt anew."""
    ue.generation, ue.last_s, ue.changed_s = cell.generation, now_s - cell.period_s, -math.inf
    ue.round = ue.reports = 0
    ue.checksum = ue.uplink_power_db = ue.downlink_power_db = ue.previous_count = ue.older_count = math.nan
    ue.uplink_power_s = ue.downlink_power_s = now_s
    ue.loaded_s = ue.stalled_s = 0
    ue.has_stuck_prbs = False
    for index in (UP, DOWN):
        links[index].previous_kbps = links[index].previous_prbs = 0
    forget_baselines(ue, histories, links)


@inlined
def add_absence(histories: Records, links: Records, away_s: float) -> None:
    """Count time in which the UE sent nothing. A link that had fired is taken to return with the same loss."""
    for index in (UP, DOWN):
        if not links[index].has_fired:
            for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
                histories[gauge].unseen_s += away_s


@inlined
def _learn_link(
    index: int,
    link: Link,
    histories: Records,
    cell: Cell,
    readings: Records,
    is_relearnt: bool,
    elapsed_s: float,
    settings: Settings,
) -> None:
    # A jammer must not widen the gauges' sigmas. It may be behind a step, or behind a ramp that other UEs share. Any
    # other excursion is taken for movement, and does widen them.
    is_sudden_or_shared = baseline.is_sudden(link, settings) or link.isolated_s == 0
    may_be_jammed = (link.has_fired and is_sudden_or_shared) or link.has_harmful_step
    if link.cusum_s == 0:
        cell_load.learn(link, readings[EFFICIENCY_GAUGE[index]], elapsed_s, settings)
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        if not is_reported(cell, gauge):
            continue
        reading, history, role = readings[gauge], histories[gauge], ROLE[gauge]
        is_learnable = learning.can_learn(history, reading, settings)
        if link.cusum_s == 0 and is_learnable:
            if is_relearnt and reading.z > 0:
                learning.start_from(history, reading)
            learning.learn(history, reading, role, elapsed_s, settings)
        elif link.cusum_s == 0:
            history.unseen_s += elapsed_s
        elif may_be_jammed:
            learning.discard_movement(history)
        elif is_learnable and history.reports > 0:
            learning.learn_movement(history, reading, role, elapsed_s, settings)


@inlined
def learn(
    ue: Ue,
    histories: Records,
    links: Records,
    cell: Cell,
    readings: Records,
    report: Values,
    elapsed_s: float,
    settings: Settings,
) -> None:
    """Learn the baselines of each link that is clean, or whose loss has lasted long enough to be its new level."""
    is_attached = ue.reports >= ATTACHING_REPORTS
    for index in (UP, DOWN):
        link = links[index]
        # A link takes its present level as the baseline if it has long been the only one with a loss, or if its
        # excursion ended only because the held baseline went stale.
        is_relearnt = link.isolated_s >= settings.relearn_s or (link.cusum_s == 0 and link.held_s > settings.stale_s)
        if link.cusum_s == 0 or is_relearnt:
            baseline.end_excursion(link)
        if is_relearnt and index == UP:
            count.forget(ue)
        # A jam on one link spoils the other's figures too, so neither is learnt.
        other = links[DOWN if index == UP else UP]
        if is_attached and (is_relearnt or not (other.has_harmful_step and other.is_firing)):
            _learn_link(index, link, histories, cell, readings, is_relearnt, elapsed_s, settings)
    for gauge in range(GAUGE_COUNT):
        if not math.isnan(readings[gauge].db):
            abrupt.remember(histories[gauge], readings[gauge])
    count.learn(ue, report[COUNT], is_attached and links[UP].cusum_s == 0, elapsed_s, settings)

    is_clean = links[UP].cusum_s == 0 and links[DOWN].cusum_s == 0
    if is_clean:
        ue.has_joint_onset, ue.is_singled_out, ue.onset_s = False, False, -math.inf
    ue.reports = min(ue.reports + (is_clean or not is_attached), WARMUP_REPORTS)
