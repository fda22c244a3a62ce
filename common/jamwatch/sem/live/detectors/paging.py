"""Whether a firing link would page: its loss is harmful, unexplained, and sudden or shared."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.records import COLLAPSED, HARMFUL, Cell, Finding, Link, Settings, Ue
from jamwatch.sem.live.rounds import LEAST_CROWD


@inlined
def is_on_everyone(cell: Cell) -> bool:
    """Whether at least four in five of the cell's judged UEs fire, or it has only one."""
    return 4 * cell.last_witnesses < cell.last_firing or cell.last_voters <= 1


@inlined
def is_on_a_crowd(cell: Cell) -> bool:
    return is_on_everyone(cell) and cell.last_firing >= LEAST_CROWD


@inlined
def _least_harm_db(settings: Settings) -> float:
    return float(settings.harm_db * settings.noise_floor_scale)


@inlined
def _least_score(ue: Ue, cell: Cell, least_in_step: int, settings: Settings) -> float:
    """People move one by one, so the more UEs were hit in the same second, the less each has to show."""
    return float(settings.paging_score) / math.sqrt(max(cell.last_in_step * ue.is_in_step, least_in_step))


@inlined
def is_hard(ue: Ue, finding: Finding, cell: Cell, settings: Settings) -> bool:
    """Whether the loss would page if another UE proved to be in step, which is not yet known at the step itself."""
    return finding.harm_db >= _least_harm_db(settings) and finding.score >= _least_score(ue, cell, 2, settings)


@inlined
def _may_be_uploading(ue: Ue, now_s: float, settings: Settings) -> bool:
    """An upload is one UE's doing, and it ends."""
    return not (ue.is_in_step or -math.inf < ue.onset_s < now_s - float(settings.stale_s))


@inlined
def gravity(ue: Ue, link: Link, finding: Finding, cell: Cell, now_s: float, settings: Settings) -> int:
    """The bits HARMFUL and COLLAPSED."""
    least_db, least_score = _least_harm_db(settings), _least_score(ue, cell, 1, settings)
    harm_db = finding.beyond_upload_db if _may_be_uploading(ue, now_s, settings) else finding.harm_db
    if link.is_struck and harm_db >= least_db and finding.score >= least_score:
        return HARMFUL | COLLAPSED * (harm_db >= settings.collapse_db and finding.score >= 2 * least_score)

    # A slope is told from movement by a steady signal power, or by hitting everyone alike.
    is_shared = is_on_a_crowd(cell) or (finding.has_power and is_on_everyone(cell) and cell.last_firing > 1)
    if is_shared and finding.harm_db > 0 and finding.depth_db >= settings.collapse_db * settings.noise_floor_scale:
        return HARMFUL
    return HARMFUL * (finding.powered_harm_db >= least_db and finding.score >= least_score)
