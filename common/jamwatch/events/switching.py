"""When the interference was on, from a cell's rounds.

The detector's flags say which loss to follow, and how large it is. Each round then speaks for on or off by how far that
loss is from half its size, and the likeliest path through the two states is taken, with a cost for each switch. Flags
alone would not do: they outlast a jam while link adaptation climbs back, and they flicker under a weak one.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from jamwatch.events.losses import LEAST_LOSS_DB, Flags, Floats, Loss
from jamwatch.events.measurements import Burst, Swing
from jamwatch.events.rounds import Rounds
from jamwatch.events.spells import Spell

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
_DRIFT_ROUNDS = 4
# A peak lasts while the loss is within the first of these of its highest, and counts if it has a step of the second.
_PEAK_DEPTH_DB, _LEAST_PEAK_STEP_DB = 5.5, 4.0
_MOST_PEAK_DRIFT_DB = 3.2


def typical(values: Floats) -> float:
    """The median of the values that are known, or NaN."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2 if len(known) else math.nan


@dataclass(frozen=True)
class Switching:
    """The fields are a `Measurement`'s, but for `is_on`, which says which rounds are in the bursts."""

    bursts: tuple[Burst, ...]
    peaks: tuple[Burst, ...]
    swing: Swing | None
    is_on: Flags


def find_switching(rounds: Rounds, spell: Spell) -> Switching:
    """Only the bursts that overlap the spell count."""
    in_spell = spell.covers(rounds.time_s)
    flagged = rounds.losses[:, Loss.FLAGGED]
    most_flagged = np.fmax.reduce(flagged[in_spell], initial=0.0)
    is_down = (rounds.losses[:, Loss.BROKEN] > 0.5) | _is_silent(np.isnan(flagged), flagged > 0, in_spell)
    loss_db, level_db = _leading_loss(rounds, in_spell & (flagged > most_flagged / 2), is_down & in_spell)
    loss_db = np.where(is_down, np.nan, loss_db)

    threshold_db = min(level_db / 2, _HIGHEST_THRESHOLD_DB)
    from_loss = np.clip(loss_db / threshold_db - 1, -1, 1)
    from_flags = _FLAG_WEIGHT * (np.minimum(4 * flagged / (most_flagged or 1.0), 2) - 1)
    evidence = np.where(np.isnan(from_loss), from_flags, from_loss + np.maximum(from_flags, 0))
    is_on = _likeliest_path(evidence, is_down, _SWITCH_COST)
    for first, end in _runs(is_on):
        is_on[first:end] = in_spell[first:end].any()
    bursts = tuple(_burst(rounds, loss_db, is_down, *run) for run in _runs(is_on))

    swing = _swing(np.where(is_on, loss_db, np.nan))
    is_peak = _is_peak(loss_db, is_on, is_down, swing, threshold_db)
    peaks = tuple(_burst(rounds, loss_db, is_down, *run) for run in _runs(is_peak)) if (is_peak != is_on).any() else ()
    peaks = tuple(_on_its_ramp(peak, bursts) for peak in peaks)
    return Switching(bursts, peaks if _steps_within(peaks, bursts, rounds.round_s) else (), swing, is_on)


def _runs(flags: Flags) -> list[list[int]]:
    """The first index of each run of true values, and the index after its last."""
    padded = np.concatenate([[False], flags, [False]])
    runs: list[list[int]] = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return runs


def _swing(on_db: Floats) -> Swing | None:
    """Median absolute deviations, so that neither a ramp nor a step or two counts."""
    near_db, far_db = on_db[1:] - on_db[:-1], on_db[_DRIFT_ROUNDS:] - on_db[:-_DRIFT_ROUNDS]
    jitter_db, drift_db = (typical(np.abs(each)) for each in (near_db, far_db))
    samples = int(np.count_nonzero(~np.isnan(far_db)))
    return None if math.isnan(jitter_db + drift_db) else Swing(round(jitter_db, 1), round(drift_db, 1), samples)


def _is_peak(loss_db: Floats, is_on: Flags, is_down: Flags, swing: Swing | None, threshold_db: float) -> Flags:
    # A level that wanders has no two levels to tell apart.
    if swing is None or swing.drift_db > _MOST_PEAK_DRIFT_DB:
        return is_on
    on_db = np.sort(loss_db[is_on & ~np.isnan(loss_db)])
    least_db = on_db[int(0.9 * len(on_db))] - max(_PEAK_DEPTH_DB, 4 * swing.jitter_db)
    if least_db <= threshold_db:
        return is_on
    return _likeliest_path(np.clip((loss_db - least_db) / 2, -1, 1), is_down, 2 * _SWITCH_COST) & is_on


def _on_its_ramp(peak: Burst, bursts: tuple[Burst, ...]) -> Burst:
    """Noise can make a small step of the point at which a ramp nears its top."""
    burst = bursts[bisect_right(bursts, peak.on_s, key=lambda each: each.on_s) - 1]
    is_gradual = burst.is_ramp and (peak.on_step_db or 0) < 2 * _LEAST_PEAK_STEP_DB
    return replace(peak, on_step_db=0.0, climb_db=burst.climb_db) if is_gradual else peak


def _steps_within(peaks: tuple[Burst, ...], bursts: tuple[Burst, ...], round_s: float) -> bool:
    """Whether there are weaker bursts between the peaks, or a peak has a step away from the edges of the bursts."""
    if 0 < len(peaks) < len(bursts):
        return True
    edges_s = np.array([(burst.on_s, burst.off_s) for burst in bursts]).ravel()
    return any(
        (step_db or 0) >= _LEAST_PEAK_STEP_DB and np.abs(edges_s - at_s).min() > 2.5 * round_s
        for peak in peaks
        for at_s, step_db in ((peak.on_s, peak.on_step_db), (peak.off_s, peak.off_step_db))
    )


def _leading_loss(rounds: Rounds, is_flagged: Flags, is_down: Flags) -> tuple[Floats, float]:
    """The loss to follow and its size. What a receiver measures comes first, since it follows a switch at once."""
    losses = rounds.losses
    if is_down.sum() > (is_flagged & ~is_down).sum() and not np.isnan(losses[:, Loss.UPLINK_RISE]).all():
        # The links were mostly down, so the other flags are those of link adaptation climbing back.
        return losses[:, Loss.UPLINK_RISE], _BROKEN_DB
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
    for first, end in _runs(is_empty):
        is_caused = is_flagged[first - 1] or not is_flagged[begins:end].any()
        is_silent[first:end] = is_caused and end - first > _LOST_ROUNDS
    return is_silent & in_spell


def _likeliest_path(evidence: Floats, is_down: Flags, cost: float) -> Flags:
    """Viterbi's algorithm. With two states, all that it needs is how far the best path to on leads that to off."""
    lead, leads = -cost, []
    for each in np.where(is_down, 1.0, np.where(np.isnan(evidence), 0.0, evidence)).tolist():
        lead = each + (cost if lead > cost else -cost if lead < -cost else lead)
        leads.append(lead)
    is_on, path = lead > 0, []
    for lead in reversed(leads):
        is_on = lead > cost or (is_on and lead >= -cost)
        path.append(is_on)
    return np.array(path[::-1], bool)


def _burst(rounds: Rounds, loss_db: Floats, is_down: Flags, first: int, end: int) -> Burst:
    """An edge is put halfway between the two rounds that it divides."""

    def level_db(start: int, stop: int) -> float:
        rows = slice(max(start, 0), max(stop, 0))
        return typical(np.where(is_down[rows], _BROKEN_DB, loss_db[rows]))

    before_db = level_db(first - _EDGE_ROUNDS, first)
    # On a ramp the loss was already growing, and that much of the change is no step.
    slope_db = max(0.0, before_db - level_db(first - 2 * _EDGE_ROUNDS, first - _EDGE_ROUNDS))
    on_step_db = level_db(first, min(first + _EDGE_ROUNDS, end)) - before_db - slope_db
    off_step_db = level_db(max(end - _EDGE_ROUNDS, first), end) - level_db(end, end + _EDGE_ROUNDS)
    last = slice(max(end - 2 * _EDGE_ROUNDS, first), end)
    climb_db = level_db((first + end) // 2, end) - level_db(first, min(first + 2 * _EDGE_ROUNDS, end))
    return Burst(
        on_s=round(float(rounds.time_s[first]) - rounds.round_s / 2, 3),
        off_s=round(float(rounds.time_s[end - 1]) + rounds.round_s / 2, 3),
        on_step_db=rounded_db(on_step_db),
        off_step_db=rounded_db(off_step_db),
        ends_broken=bool((rounds.losses[last, Loss.BROKEN] > 0).any() or is_down[last].any()),
        climb_db=rounded_db(climb_db) or 0.0,
    )


def rounded_db(value_db: float) -> float | None:
    return None if math.isnan(value_db) else round(value_db, 1) + 0.0
