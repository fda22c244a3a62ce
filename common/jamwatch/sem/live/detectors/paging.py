"""Whether a firing link counts towards a page: its loss must be harmful, sure, and either sudden or shared."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.report import COLLAPSED, HARMFUL, Finding
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link, Ue
from jamwatch.sem.live.rounds import MIN_GROUP_UES


@inlined
def nearly_all_ues_fire(cell: Cell) -> bool:
    """Whether at least four in five of the cell's judged UEs fire, or it has only one."""
    return 4 * cell.previous_clean_ues < cell.previous_firing_ues or cell.previous_judged_ues <= 1


@inlined
def a_whole_group_fires(cell: Cell) -> bool:
    """Whether nearly all of the cell's judged UEs fire, and they are too many to be walking together."""
    return nearly_all_ues_fire(cell) and cell.previous_firing_ues >= MIN_GROUP_UES


@inlined
def _min_harm_db(settings: Settings) -> float:
    return float(settings.harm_db * settings.noise_floor_scale)


@inlined
def _min_score(ue: Ue, cell: Cell, min_joint_ues: int, settings: Settings) -> float:
    """The score that is sure enough. It falls with the number of UEs in a joint onset, since people move one by one."""
    return float(settings.paging_score) / math.sqrt(
        max(cell.previous_joint_onset_ues * ue.has_joint_onset, min_joint_ues)
    )


@inlined
def is_harmful_if_shared(ue: Ue, finding: Finding, cell: Cell, settings: Settings) -> bool:
    """Whether the loss would page if one more UE shared its onset. At the step itself, that is not yet known."""
    return finding.harm_db >= _min_harm_db(settings) and finding.score >= _min_score(ue, cell, 2, settings)


@inlined
def _may_be_uploading(ue: Ue, now_s: float, settings: Settings) -> bool:
    """Whether an upload could explain the loss. Uploads do not begin on several UEs at once, and seldom last long."""
    return not (ue.has_joint_onset or -math.inf < ue.onset_s < now_s - float(settings.stale_s))


@inlined
def severity(ue: Ue, link: Link, finding: Finding, cell: Cell, now_s: float, settings: Settings) -> int:
    """Return those of the bits HARMFUL and COLLAPSED that hold for a firing link."""
    min_db, min_score = _min_harm_db(settings), _min_score(ue, cell, 1, settings)
    harm_db = finding.harm_beyond_upload_db if _may_be_uploading(ue, now_s, settings) else finding.harm_db
    if link.has_harmful_step and harm_db >= min_db and finding.score >= min_score:
        return HARMFUL | COLLAPSED * (harm_db >= settings.collapse_db and finding.score >= 2 * min_score)

    # A ramp could be movement, unless the signal power is steady or nearly all UEs have it.
    is_shared = a_whole_group_fires(cell) or (
        finding.has_power and nearly_all_ues_fire(cell) and cell.previous_firing_ues > 1
    )
    if is_shared and finding.harm_db > 0 and finding.depth_db >= settings.collapse_db * settings.noise_floor_scale:
        return HARMFUL
    return HARMFUL * (finding.harm_at_steady_power_db >= min_db and finding.score >= min_score)
