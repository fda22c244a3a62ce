"""What an event looks like: its link, its shape in time, its strength at each cell, and what it cost."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from statistics import fmean, median
from typing import Literal

from jamwatch.events.groups import by_cell_of, link_of
from jamwatch.events.losses import LEAST_LOSS_DB
from jamwatch.events.measurements import Measurement, RiseBasis, Throughput
from jamwatch.events.meter import MOST_UES_NAMED
from jamwatch.events.motion import motion_of
from jamwatch.events.timing import RECOVERY_S, Schedule
from jamwatch.sem.results import Direction

Shape = Literal["constant", "pulsed", "ramping"]

# The times on are read from this many of the clearest cells.
_TIMING_CELLS = 10
# A shorter pause is a dip in the measurement, unless the jammer is pulsed that fast.
_DIP_S, _DIP_SHARE = 4.5, 0.25
# Pulses have one length if at least this many were seen to end, and most are within this of their median.
_LEAST_PULSES, _SAME_LENGTH_S = 3, 2.0
_SAME_END_S = 0.5


@dataclass(frozen=True)
class CellImpact:
    """One cell's part in an event. The fields are those of a `Measurement`, over all of the cell's spells."""

    cell: str
    had_incident: bool
    link: Direction
    on_s: float
    off_s: float
    uplink_rise_db: float | None
    rise_is_bound: bool
    rise_basis: RiseBasis | None
    downlink_loss_db: float | None
    ues_hit: tuple[str, ...]
    ues_hit_count: int
    ues_seen_count: int
    uplink_throughput: Throughput | None
    downlink_throughput: Throughput | None


@dataclass(frozen=True)
class Signature:
    """`cells` has the strongest first. `period_s` and `duty` are medians over the bursts, if there are several.

    `is_regular` says that there are three or more, and that the period holds steady. `is_moving` says that the levels
    at the cells swing apart, as they do when the source moves.
    """

    link: Direction
    shape: Shape
    on_times_s: tuple[tuple[float, float], ...]
    period_s: float | None
    duty: float | None
    is_regular: bool
    is_moving: bool
    cells: tuple[CellImpact, ...]
    ues_hit_count: int
    uplink_throughput: Throughput | None
    downlink_throughput: Throughput | None

    @property
    def on_time_s(self) -> float:
        return sum(off_s - on_s for on_s, off_s in self.on_times_s)

    @property
    def words(self) -> str:
        """As in "uplink, pulsed every 40 s, 38% duty"."""
        link = {"both": "uplink and downlink", "unknown": "link unknown"}.get(self.link, self.link)
        shape: str = self.shape
        if self.period_s is not None:
            shape += f" {'every' if self.is_regular else 'about every'} {self.period_s:.0f} s, {self.duty:.0%} duty"
        return f"{link}, {shape}{', probably moving' * self.is_moving}"


def signature_of(members: Sequence[Measurement]) -> Signature:
    by_cell = by_cell_of(members)
    cells = tuple(sorted(map(_impact, by_cell.values()), key=_strongest_first))
    ranked = [by_cell[each.cell] for each in cells]
    moving = len(ranked) > 1 and motion_of(members).is_moving
    on_times_s = _without_dips(_all_bursts(members).on_spans_s if moving else _on_times_s(ranked))
    on_times_s = on_times_s if moving else _without_recoveries(on_times_s, members)
    # Link adaptation swings by itself, so only levels that a receiver measured show that the source moves.
    has_levels = any(max(each.uplink_rise_db or 0, each.downlink_loss_db or 0) >= LEAST_LOSS_DB for each in cells)
    periods_s = [later[0] - earlier[0] for earlier, later in pairwise(on_times_s)]
    period_s = median(periods_s) if periods_s else None
    duties = [(off_s - on_s) / each_s for (on_s, off_s), each_s in zip(on_times_s, periods_s, strict=False)]
    is_steady = [abs(each_s - (period_s or 0)) <= 2 + each_s / 20 for each_s in periods_s]
    ramps = (
        not moving
        and fmean(
            burst.is_ramp for spells in ranked[:1] + _unbroken(ranked)[:1] for each in spells for burst in each.bursts
        )
        >= 0.5
    )
    return Signature(
        link=link_of(members),
        shape="ramping" if ramps else "pulsed" if periods_s else "constant",
        on_times_s=tuple(on_times_s),
        period_s=None if period_s is None else round(period_s, 1),
        duty=round(median(duties), 2) if duties else None,
        is_regular=len(periods_s) > 1 and sum(is_steady) >= 0.75 * len(periods_s),
        is_moving=moving and has_levels,
        cells=cells,
        ues_hit_count=sum(each.ues_hit_count for each in cells),
        uplink_throughput=_total(each.uplink_throughput for each in cells),
        downlink_throughput=_total(each.downlink_throughput for each in cells),
    )


def _strongest_first(impact: CellImpact) -> tuple[float, bool, str]:
    """By the figure that is shown for the cell: the uplink's rise, unless only the downlink was hit."""
    shown_db = impact.downlink_loss_db if impact.link == "downlink" else impact.uplink_rise_db
    return -(shown_db or 0.0), not impact.had_incident, impact.cell


def _unbroken(ranked: list[list[Measurement]]) -> list[list[Measurement]]:
    return [spells for spells in ranked if not any(burst.ends_broken for each in spells for burst in each.bursts)]


def _on_times_s(ranked: list[list[Measurement]]) -> list[tuple[float, float]]:
    """The times of the clear cell that saw the most pauses, since a second source at a cell would fill them in.

    A burst that it missed is taken from the strongest cell, and so is the start of a ramp.
    """
    clear = [spells for spells in _unbroken(ranked) if any(each.spell.is_incident for each in spells)] or ranked
    schedules = [Schedule(spells) for spells in clear[:_TIMING_CELLS]] if len(ranked) > 1 else [_all_bursts(ranked[0])]
    best = max(schedules, key=lambda each: len(_without_dips(each.on_spans_s)))
    for burst in (burst for each in clear[0] for burst in each.bursts):
        is_missed = not best.on_time_s(burst.on_s, burst.off_s) and not any(each.peaks for each in clear[0])
        if is_missed or (burst.is_ramp and len(best.spans_between(burst.on_s, burst.off_s)) == 1):
            best.add_span(burst.on_s, burst.off_s)
    return best.on_spans_s


def _all_bursts(spells: Iterable[Measurement]) -> Schedule:
    schedule = Schedule()
    schedule.extend((), ((burst.on_s, burst.off_s) for each in spells for burst in each.bursts))
    return schedule


def _without_dips(spans_s: list[tuple[float, float]]) -> list[tuple[float, float]]:
    pauses_s = [later[0] - earlier[1] for earlier, later in pairwise(spans_s)]
    longest_s = max(off_s - on_s for on_s, off_s in spans_s)
    is_fast = len(pauses_s) >= 3 and longest_s <= 2 * median(off_s - on_s for on_s, off_s in spans_s)
    joined = spans_s[:1]
    for pause_s, (on_s, off_s) in zip(pauses_s, spans_s[1:], strict=True):
        if pause_s <= min(_DIP_S, _DIP_SHARE * (median(pauses_s) if is_fast else longest_s)):
            joined[-1] = (joined[-1][0], off_s)
        else:
            joined.append((on_s, off_s))
    return joined


def _without_recoveries(
    spans_s: list[tuple[float, float]], members: Sequence[Measurement]
) -> list[tuple[float, float]]:
    """A link that is down reports nothing, so it hides the end of a pulse. Pulses of one length tell where that was."""
    seen_s = sorted(burst.off_s for each in members for burst in each.bursts if not burst.ends_broken)
    is_seen = [
        bisect_left(seen_s, off_s - _SAME_END_S) < bisect_left(seen_s, off_s + _SAME_END_S) for _, off_s in spans_s
    ]
    lengths_s = [off_s - on_s for on_s, off_s in compress(spans_s, is_seen)]
    if len(lengths_s) < _LEAST_PULSES:
        return spans_s
    usual_s = median(lengths_s)
    if fmean(abs(each_s - usual_s) <= _SAME_LENGTH_S for each_s in lengths_s) < 0.75:
        return spans_s
    return [
        (on_s, on_s + usual_s if not seen and 0 < off_s - on_s - usual_s <= RECOVERY_S else off_s)
        for (on_s, off_s), seen in zip(spans_s, is_seen, strict=True)
    ]


def _impact(spells: list[Measurement]) -> CellImpact:
    with_rise = [each for each in spells if each.uplink_rise_db is not None]
    exact = [each for each in with_rise if not each.rise_is_bound]
    # A cell whose links broke in most bursts was hit harder than the bursts that could be measured say.
    counted = exact if 2 * len(exact) >= len(with_rise) else [each for each in with_rise if each.rise_is_bound]
    names = tuple(dict.fromkeys(name for each in spells for name in each.ues_hit))
    hit_count = max(len(names), *(each.ues_hit_count for each in spells))
    return CellImpact(
        cell=spells[0].cell,
        had_incident=any(each.spell.is_incident for each in spells),
        link=link_of(spells),
        on_s=min(each.on_s for each in spells),
        off_s=max(each.off_s for each in spells),
        uplink_rise_db=_middle_db(each.uplink_rise_db for each in counted),
        rise_is_bound=any(each.rise_is_bound for each in counted),
        rise_basis=counted[0].rise_basis if counted else None,
        downlink_loss_db=_middle_db(each.downlink_loss_db for each in spells),
        ues_hit=names[:MOST_UES_NAMED],
        ues_hit_count=hit_count,
        ues_seen_count=max(hit_count, *(each.ues_seen_count for each in spells)),
        uplink_throughput=_total(each.uplink_throughput for each in spells),
        downlink_throughput=_total(each.downlink_throughput for each in spells),
    )


def _middle_db(values_db: Iterable[float | None]) -> float | None:
    known_db = [each for each in values_db if each is not None]
    return round(median(known_db), 1) if known_db else None


def _total(parts: Iterable[Throughput | None]) -> Throughput | None:
    known = [each for each in parts if each is not None]
    expected_mbit, lost_mbit = sum(each.expected_mbit for each in known), sum(each.lost_mbit for each in known)
    return Throughput(round(expected_mbit, 3), round(lost_mbit, 3)) if known else None
