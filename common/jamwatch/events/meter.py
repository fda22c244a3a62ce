"""Measures one spell from its cell's reports, whole or a piece at a time."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.losses import (
    LEAST_LOSS_DB,
    Baseline,
    Flags,
    Floats,
    Indices,
    Level,
    Loss,
    is_quiet,
    levels_of,
    losses_of,
)
from jamwatch.events.measurements import Burst, Measurement, Throughput, unmeasured
from jamwatch.events.rounds import Rounds, RoundSums
from jamwatch.events.spells import LONGEST_MEASURED_S, Spell
from jamwatch.events.switching import Switching, find_switching, rounded_db, typical
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.logs.log import Log
from jamwatch.sem.results import Direction

MOST_UES_NAMED = 100
MOST_TRACK_POINTS = 40
_TRACK_STEP_S = 5.0
# A spell's first evidence can come this much before the detector notices it.
_UNNOTICED_S = 15.0
# Links have been seen to hold down to about this SNR, so one that broke had lost at least what it had above it.
_LINKS_HOLD_AT_DB = 3.0
# The rise is only a bound if it could be measured in less than this share of the time on.
_LEAST_MEASURED_SHARE = 0.5
# A UE was hit if it was flagged at least twice, and in this share of the reports that it made while others were.
_HIT_SHARE = 0.25
# A jammer on both links costs the downlink at least this share of the uplink's rise.
_COMPARABLE_SHARE = 0.55
_SAME_REPORT_S = 0.02


def measure(spell: Spell, log: Log, jammed: NDArray[Any]) -> Measurement:
    """`log` has the reports of the spell's cell over `spell.window_s`, and `jammed` has the detector's flag for each.

    Rows may be in any order, and those of other cells and times are passed over.
    """
    meter = SpellMeter()
    if spell.cell in log.cell_names:
        rows = np.flatnonzero(log.cell == log.cell_names.index(spell.cell))
        rows = rows[np.argsort(log.time_s[rows], kind="stable")]
        meter.add(spell, log.time_s[rows], log.ue[rows], log.values[rows], jammed[rows] != 0)
    return meter.measurement(spell, log.ue_names)


class SpellMeter:
    """Takes one cell's reports in time order. The first piece must reach to the spell's declaration.

    Each call takes the spell as it stands by then.
    """

    def __init__(self) -> None:
        self._baseline: Baseline | None = None
        self._sums: RoundSums | None = None
        self._report_period_s = 1.0
        # UEs are numbered as they come, and the arrays have a row for each.
        self._numbers: dict[int, int] = {}
        self._latest_levels = np.empty((0, len(Level)))
        self._reports, self._flags = np.zeros((2, 0), np.int64)

    def add(self, spell: Spell, time_s: Floats, ue: NDArray[np.int64], values: NDArray[Any], flagged: Flags) -> None:
        first_s, last_s = spell.window_s
        rows = slice(np.searchsorted(time_s, first_s), np.searchsorted(time_s, last_s, side="right"))
        if rows.start >= rows.stop:
            return
        time_s, number, levels, flagged = time_s[rows], self._numbered(ue[rows]), levels_of(values[rows]), flagged[rows]
        by_ue = np.argsort(number, kind="stable")
        follows = number[by_ue[1:]] == number[by_ue[:-1]]
        later, earlier = by_ue[1:][follows], by_ue[:-1][follows]
        if self._baseline is None or self._sums is None:
            clean = ~flagged & (time_s < spell.start_s)
            clean[clean] = is_quiet(time_s[clean], number[clean], levels[clean])
            is_early = time_s[clean] < spell.start_s - _UNNOTICED_S
            self._baseline = Baseline.of(number[clean], levels[clean], is_early, len(self._numbers))
            steps_s = (time_s[later] - time_s[earlier])[time_s[later] <= spell.declared_s]
            period_s = typical(steps_s[steps_s > _SAME_REPORT_S])
            self._report_period_s = 1.0 if math.isnan(period_s) else period_s
            self._sums = RoundSums(float(time_s[0]), self._report_period_s)

        previous = self._latest_levels[number]
        previous[later] = levels[earlier]
        last_of_ue = by_ue[np.append(~follows, True)]
        self._latest_levels[number[last_of_ue]] = levels[last_of_ue]
        losses = losses_of(self._baseline, number, levels, previous, flagged)
        self._sums.add(time_s, losses, levels[:, Level.UPLINK_KBPS :])

        in_spell = spell.covers(time_s)
        self._reports += np.bincount(number[in_spell], minlength=len(self._numbers))
        self._flags += np.bincount(number[in_spell & flagged], minlength=len(self._numbers))

    def measurement(self, spell: Spell, ue_names: list[str]) -> Measurement:
        """Where the reports show no burst, the times are the detector's."""
        if self._baseline is None or self._sums is None:
            return unmeasured(spell)
        rounds, hit = self._sums.rounds(), self._ues_hit()
        codes = list(self._numbers)
        counted = replace(
            unmeasured(spell, float(rounds.time_s[-1])),
            report_period_s=round(self._report_period_s, 3),
            ues_hit=tuple(ue_names[codes[number]] for number in hit[:MOST_UES_NAMED]),
            ues_hit_count=len(hit),
            ues_seen_count=int(np.count_nonzero(self._reports)),
        )
        switching = find_switching(rounds, spell)
        is_on = switching.is_on
        if not switching.bursts:
            return counted
        is_full = _at_full_power(rounds, switching)
        levels_db, was_down = [typical(column) for column in rounds.losses[is_full].T], _was_down(rounds, is_full)
        link, measured_db = _link(spell, levels_db, was_down), levels_db[Loss.UPLINK_RISE]
        is_bound = was_down and link != "downlink" and self._baseline.rise_basis is not None
        least_db = _least_rise_db(self._baseline, rounds.losses[is_on, Loss.UPLINK_RISE]) if is_bound else math.nan
        rise_db = _loss_db(least_db if was_down else measured_db)
        # Under uplink noise alone, a fall of the CQI is only garbled reports.
        is_garbled = link == "uplink" and levels_db[Loss.DOWNLINK_QUALITY] >= LEAST_LOSS_DB
        uplink, downlink = _throughputs(rounds, is_on, spell, self._baseline)
        return replace(
            counted,
            bursts=_with_unmeasured_rest(switching.bursts, spell),
            peaks=switching.peaks and _with_unmeasured_rest(switching.peaks, spell),
            swing=switching.swing,
            link=link,
            uplink_rise_db=rise_db,
            rise_is_bound=is_bound,
            rise_basis=None if rise_db is None else self._baseline.rise_basis,
            rise_track=() if is_bound else _rise_track(rounds, is_on),
            downlink_loss_db=None if is_garbled else _loss_db(levels_db[Loss.DOWNLINK_QUALITY]),
            uplink_throughput=uplink,
            downlink_throughput=downlink,
        )

    def _numbered(self, ue: NDArray[np.int64]) -> Indices:
        codes, index = np.unique(ue, return_inverse=True)
        numbers = np.array([self._numbers.setdefault(code, len(self._numbers)) for code in codes.tolist()], np.intp)
        if new := len(self._numbers) - len(self._reports):
            self._latest_levels = np.vstack([self._latest_levels, np.full((new, len(Level)), np.nan)])
            self._reports, self._flags = (np.append(each, [0] * new) for each in (self._reports, self._flags))
        return numbers[index]

    def _ues_hit(self) -> list[int]:
        """The most flagged come first."""
        share = self._flags / np.maximum(self._reports, 1)
        is_flagged = self._flags >= 2
        hit = np.flatnonzero(is_flagged & (share >= _HIT_SHARE * share[is_flagged].max(initial=0)))
        return [int(number) for number in hit[np.argsort(-self._flags[hit], kind="stable")]]


def _link(spell: Spell, levels_db: list[float], was_down: bool) -> Direction:
    """What the receivers measured, where that is clear. Otherwise the detector's word stands."""
    rise_db, quality_db = levels_db[Loss.UPLINK_RISE], levels_db[Loss.DOWNLINK_QUALITY]
    if rise_db >= LEAST_LOSS_DB:
        if math.isnan(quality_db):
            return "both" if spell.direction in ("both", "downlink") else "uplink"
        # CQI reports travel on the uplink, so strong noise there garbles them. That costs far less than the rise.
        is_comparable = quality_db >= max(LEAST_LOSS_DB, _COMPARABLE_SHARE * min(rise_db, LINK_SPAN_DB))
        return "both" if is_comparable else "uplink"
    if was_down:
        # A break of either link stops both, and the few reports that come through are of the better moments.
        return "unknown" if spell.direction == "downlink" and not quality_db >= LEAST_LOSS_DB else spell.direction
    uplink_db = np.nansum([levels_db[Loss.UPLINK_MCS], levels_db[Loss.UPLINK_ERRORS]])
    downlink_db = np.fmax(quality_db, np.nansum([levels_db[Loss.DOWNLINK_MCS], levels_db[Loss.DOWNLINK_ERRORS]]))
    is_downlink = rise_db < LEAST_LOSS_DB / 2 and downlink_db >= max(LEAST_LOSS_DB, 2 * uplink_db)
    return "downlink" if is_downlink else spell.direction


def _was_down(rounds: Rounds, is_on: Flags) -> bool:
    """Whether the links were broken, or the cell silent, for most of the time on."""
    return bool(np.mean(rounds.losses[is_on, Loss.BROKEN] < 1) < _LEAST_MEASURED_SHARE)


def _at_full_power(rounds: Rounds, switching: Switching) -> Flags:
    """The rounds that give the strength. Cells hear a ramp from different times on, so only its end compares them."""
    is_full = np.zeros_like(switching.is_on)
    for burst in switching.peaks or switching.bursts:
        from_s = burst.off_s - (burst.off_s - burst.on_s) / 4 if burst.is_ramp else burst.on_s
        is_full |= (rounds.time_s >= from_s) & (rounds.time_s <= burst.off_s)
    return is_full if is_full.any() else switching.is_on


def _least_rise_db(baseline: Baseline, rises_db: Floats) -> float:
    """For links that broke: the SNR that the weakest had to spare, or the last rise measured if that is more."""
    # The first report of a jam is the likeliest to be garbled, so one alone does not count.
    known_db = rises_db[~np.isnan(rises_db)]
    measured_db = typical(known_db[-5:]) if len(known_db) > 2 else math.nan
    return float(np.fmax(measured_db, np.fmin.reduce(baseline.levels[:, Level.SNR]) - _LINKS_HOLD_AT_DB))


def _loss_db(level_db: float) -> float | None:
    return rounded_db(float(np.maximum(level_db, 0)))


def _rise_track(rounds: Rounds, is_on: Flags) -> tuple[tuple[float, float], ...]:
    """Steps begin at whole multiples of their length, so that the tracks of different cells line up."""
    known = is_on & ~np.isnan(rounds.losses[:, Loss.UPLINK_RISE])
    if not known.any():
        return ()
    time_s, rise_db = rounds.time_s[known], rounds.losses[known, Loss.UPLINK_RISE]
    step_s = _TRACK_STEP_S
    while len(starts := np.flatnonzero(np.diff(time_s // step_s, prepend=-math.inf))) > MOST_TRACK_POINTS:
        step_s *= 2
    points = np.add.reduceat(np.column_stack([time_s, rise_db]), starts) / np.diff(starts, append=len(time_s))[:, None]
    return tuple((at_s, level_db) for at_s, level_db in points.round(1).tolist())


def _throughputs(rounds: Rounds, is_on: Flags, spell: Spell, baseline: Baseline) -> list[Throughput | None]:
    """The uplink's and the downlink's, against the cell's mean rate in the clean rounds before the spell."""
    before = ~is_on & (rounds.time_s < spell.start_s) & ~np.isnan(rounds.losses[:, Loss.FLAGGED])
    if not before.any():
        return [None, None]
    expected_mbit = rounds.kbit[before].mean(axis=0) * np.count_nonzero(is_on) / 1000
    lost_mbit = np.maximum(expected_mbit - rounds.kbit[is_on].sum(axis=0) / 1000, 0)
    return [
        None if math.isnan(rate) else Throughput(round(expected, 3), round(lost, 3))
        for rate, expected, lost in zip(
            baseline.levels[-1, Level.UPLINK_KBPS :], expected_mbit.tolist(), lost_mbit.tolist(), strict=True
        )
    ]


def _with_unmeasured_rest(bursts: tuple[Burst, ...], spell: Spell) -> tuple[Burst, ...]:
    """Past the time that is measured, the jammer is taken to be on until the detector's end."""
    measured_until_s = spell.declared_s + LONGEST_MEASURED_S
    rest = unmeasured(spell).bursts[0]
    if rest.off_s <= measured_until_s:
        return bursts
    return (*bursts[:-1], replace(bursts[-1], off_s=rest.off_s, off_step_db=rest.off_step_db, ends_broken=False))
