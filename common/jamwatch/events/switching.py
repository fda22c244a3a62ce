"""When the interference was on, from a cell's rounds.

The detector's flags say which loss to follow, and how large it is. Each round then speaks for on or off by how far that
loss is from half its size, and the likeliest path through the two states is taken, with a cost for each switch. Flags
alone would not do: they outlast a jam while link adaptation climbs back, and they flicker under a weak one.
"""

import math

import numpy as np

from jamwatch.events.losses import Flags, Floats, Loss
from jamwatch.events.measurements import Burst
from jamwatch.events.rounds import Rounds
from jamwatch.events.spells import Spell

# A smaller loss is within what links do by themselves.
LEAST_LOSS_DB = 2.5
# A ramp or a passing jammer counts as on from this loss, however strong it becomes.
_HIGHEST_THRESHOLD_DB = 5.0
# One round's evidence is at most 1, so it takes two clear rounds to pay for a switch and the switch back.
_SWITCH_COST = 0.8
_FLAG_WEIGHT = 0.35
# What links that are down count as at an edge, and what a flag on every UE does where no loss can be measured.
_BROKEN_DB, _FLAGGED_DB = 25.0, 6.0
# More rounds than this with no report are a silence, and not a lost report.
_LOST_ROUNDS = 2
_EDGE_ROUNDS = 3


def typical(values: Floats) -> float:
    """The median of the values that are known, or NaN."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2 if len(known) else math.nan


def find_bursts(rounds: Rounds, spell: Spell) -> tuple[list[Burst], Flags]:
    """The bursts that overlap the spell, and which rounds are in them."""
    in_spell = (rounds.time_s >= spell.start_s) & (rounds.time_s <= (math.inf if spell.end_s is None else spell.end_s))
    flagged = rounds.losses[:, Loss.FLAGGED]
    most_flagged = np.fmax.reduce(flagged[in_spell], initial=0.0)
    loss_db, level_db = _leading_loss(rounds, in_spell & (flagged > most_flagged / 2))
    is_down = (rounds.losses[:, Loss.BROKEN] > 0.5) | _is_silent(np.isnan(flagged), flagged > 0, in_spell)

    threshold_db = min(level_db / 2, _HIGHEST_THRESHOLD_DB)
    evidence = np.clip(loss_db / threshold_db - 1, -1, 1)
    from_flags = np.minimum(2 * flagged / (most_flagged or 1.0), 1) * 2 - 1
    evidence = np.where(
        np.isnan(evidence), from_flags * _FLAG_WEIGHT, evidence + np.maximum(from_flags, 0) * _FLAG_WEIGHT
    )
    evidence[np.isnan(evidence)] = 0
    evidence[is_down] = 1
    is_on = _likeliest_path(evidence)

    loss_db = np.where(is_down, _BROKEN_DB, loss_db)
    bursts = []
    for first, end in np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2).tolist():
        if in_spell[first:end].any():
            bursts.append(_burst(rounds, loss_db, is_down, first, end))
        else:
            is_on[first:end] = False
    return bursts, is_on


def _leading_loss(rounds: Rounds, is_flagged: Flags) -> tuple[Floats, float]:
    """The loss to follow and its size. What a receiver measures comes first, since it follows a switch at once."""
    losses = rounds.losses
    errors_db = np.fmax(losses[:, [Loss.UPLINK_ERRORS, Loss.DOWNLINK_ERRORS]], 0)
    for loss_db in (
        losses[:, Loss.UPLINK_RISE],
        losses[:, Loss.DOWNLINK_QUALITY],
        losses[:, Loss.UPLINK_MCS] + errors_db[:, 0],
        losses[:, Loss.DOWNLINK_MCS] + errors_db[:, 1],
    ):
        if (level_db := typical(loss_db[is_flagged])) >= LEAST_LOSS_DB:
            return loss_db, level_db
    loss_db = _FLAGGED_DB * losses[:, Loss.FLAGGED]
    return loss_db, float(np.fmax(typical(loss_db[is_flagged]), 1.0))


def _is_silent(is_empty: Flags, is_flagged: Flags, in_spell: Flags) -> Flags:
    """The silences that a jammer may have caused: those that follow a flag, or in which the spell begins."""
    is_silent = np.zeros_like(is_empty)
    begins = int(np.argmax(in_spell))
    for first, end in np.flatnonzero(np.diff(is_empty, prepend=False, append=False)).reshape(-1, 2).tolist():
        is_silent[first:end] = end - first > _LOST_ROUNDS and (
            is_flagged[first - 1] or not is_flagged[begins:end].any()
        )
    return is_silent & in_spell


def _likeliest_path(evidence: Floats) -> Flags:
    """Viterbi's algorithm. With two states, all that it needs is how far the best path to on leads that to off."""
    lead, leads = -_SWITCH_COST, []
    for each in evidence.tolist():
        lead = each + (_SWITCH_COST if lead > _SWITCH_COST else -_SWITCH_COST if lead < -_SWITCH_COST else lead)
        leads.append(lead)
    is_on, path = lead > 0, []
    for lead in reversed(leads):
        is_on = lead > _SWITCH_COST or (is_on and lead >= -_SWITCH_COST)
        path.append(is_on)
    return np.array(path[::-1], bool)


def _burst(rounds: Rounds, loss_db: Floats, is_down: Flags, first: int, end: int) -> Burst:
    """An edge is put halfway between the two rounds that it divides."""
    within_db = loss_db[first:end]
    on_step_db = typical(within_db[:_EDGE_ROUNDS]) - typical(loss_db[max(first - _EDGE_ROUNDS, 0) : first])
    off_step_db = typical(within_db[-_EDGE_ROUNDS:]) - typical(loss_db[end : end + _EDGE_ROUNDS])
    measured_db = within_db[~is_down[first:end] & ~np.isnan(within_db)]
    climb_db = typical(measured_db[len(measured_db) // 2 :]) - typical(measured_db[: 2 * _EDGE_ROUNDS])
    return Burst(
        on_s=round(float(rounds.time_s[first]) - rounds.round_s / 2, 3),
        off_s=round(float(rounds.time_s[end - 1]) + rounds.round_s / 2, 3),
        on_step_db=rounded_db(on_step_db),
        off_step_db=rounded_db(off_step_db),
        ends_broken=bool((rounds.losses[max(end - 2, first) : end, Loss.BROKEN] > 0).any() or is_down[end - 1]),
        climb_db=rounded_db(climb_db) or 0.0,
        swing_db=round(float(measured_db[len(measured_db) // 3 :].std()), 1) if len(measured_db) else 0.0,
    )


def rounded_db(value_db: float) -> float | None:
    return None if math.isnan(value_db) else round(value_db, 1) + 0.0
