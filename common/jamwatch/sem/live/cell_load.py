"""Follows the PRBs of a cell's UEs, to tell when a fall of bits per PRB comes from load or from a reporting fault.

srsRAN looks up a UE's PRBs by its index, in a list that has no gaps. When a UE leaves, the UEs with higher indices are
therefore given each other's PRBs, until a new UE takes the free index. The last of them get no PRBs or, up to release
25.04, are stuck at the value that the list last held.

OAI keeps each UE's previous counters by its place in a list, so a UE that changes place has one report of nonsense.
"""

from jamwatch.compiled import inlined
from jamwatch.sem.live.detectors.paging import nearly_all_ues_fire
from jamwatch.sem.live.gauges import DOWN, EFFICIENCY_GAUGE, KBPS, PRBS, UP, Values
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link, Ue
from jamwatch.sem.live.residuals.learning import smoothed
from jamwatch.sem.live.residuals.loss import positive

_KBPS_BITS, _PRBS_BITS = (sum(1 << int(channel) for channel in channels) for channels in (KBPS, PRBS))


@inlined
def end_round(cell: Cell) -> None:
    """Decide whether the round that ends showed a mix-up. Call it before `rounds.start_round` resets the counts."""
    cell.has_shrunk = cell.ues < cell.previous_ues
    # A source may simply leave out an idle UE's PRBs. So missing PRBs show a mix-up only if that UE has traffic, or
    # another UE has left.
    has_gap = cell.is_mixed_up or cell.has_shrunk or cell.has_traffic_without_prbs
    cell.is_mixed_up = has_gap and 0 < cell.ues_without_prbs < cell.ues
    cell.previous_uplink_prbs, cell.previous_downlink_prbs = cell.uplink_prbs, cell.downlink_prbs
    cell.had_stuck_prbs = cell.has_stuck_prbs
    cell.uplink_prbs = cell.downlink_prbs = cell.ues_without_prbs = 0
    cell.has_traffic_without_prbs = cell.has_stuck_prbs = False


@inlined
def _has_load_jumped(link: Link, kbps: float, prbs: float, settings: Settings) -> bool:
    """Whether the load has jumped so far that a counter may be wrong. If it is real, the next report shows it too."""
    ratio: float = settings.load_leap_ratio
    return kbps > ratio * (link.previous_kbps + float(settings.idle_kbps)) or prbs > ratio * (link.previous_prbs + 1)


@inlined
def add_to_readings(ue: Ue, links: Records, cell: Cell, report: Values, settings: Settings, readings: Records) -> None:
    """Add the other UEs' PRBs, and any sign of a mix-up, to the readings of bits per PRB."""
    ue.has_stuck_prbs |= cell.has_shrunk
    for index in (UP, DOWN):
        ue.has_stuck_prbs &= positive(report[PRBS[index]]) == links[index].previous_prbs
    # A mix-up gives some UEs more PRBs and others fewer, so it does not explain a loss on all of them.
    is_shared = nearly_all_ues_fire(cell) and cell.previous_firing_ues > 1
    may_be_mixed_up = (cell.is_mixed_up or cell.had_stuck_prbs or ue.has_stuck_prbs) and not is_shared
    for index in (UP, DOWN):
        link, reading = links[index], readings[EFFICIENCY_GAUGE[index]]
        cell_prbs = cell.previous_uplink_prbs if index == UP else cell.previous_downlink_prbs
        reading.others_prbs, reading.may_be_mixed_up = positive(cell_prbs - link.previous_prbs), may_be_mixed_up
        reading.is_coarse |= cell.is_mixed_up
        reading.is_learnable &= not _has_load_jumped(link, report[KBPS[index]], report[PRBS[index]], settings)


@inlined
def count_report(ue: Ue, links: Records, cell: Cell, report: Values, present: int, settings: Settings) -> None:
    """Add a report's PRBs to its round. `present` has a bit for each channel that came, even if its value is stale."""
    up, down = links[UP], links[DOWN]
    up.previous_kbps, up.previous_prbs = positive(report[KBPS[UP]]), positive(report[PRBS[UP]])
    down.previous_kbps, down.previous_prbs = positive(report[KBPS[DOWN]]), positive(report[PRBS[DOWN]])
    cell.uplink_prbs += up.previous_prbs
    cell.downlink_prbs += down.previous_prbs
    kbps = up.previous_kbps + down.previous_kbps
    # An idle UE's PRBs really do stay at 0, so that is no sign. Those of a busy UE would move, even under a jammer.
    cell.has_stuck_prbs |= ue.has_stuck_prbs and (kbps >= settings.idle_kbps or down.previous_prbs > 0)
    if present & _KBPS_BITS and not present & _PRBS_BITS:
        cell.ues_without_prbs += 1
        cell.has_traffic_without_prbs |= kbps > 0


@inlined
def learn(link: Link, reading: Reading, elapsed_s: float, settings: Settings) -> None:
    """Learn the other UEs' usual PRBs. A rise is learnt slowly, so that a load that creeps up still shows."""
    time_constant_s = settings.stale_s if reading.others_prbs > link.others_prbs else settings.recent_s
    link.others_prbs = smoothed(link.others_prbs, reading.others_prbs, min(elapsed_s / time_constant_s, 0.5))
