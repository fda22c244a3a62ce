"""What the PRBs of a cell's other UEs say about one UE's bits per PRB: whether the cell is busier, or mixes UEs up.

srsRAN picks a UE's PRBs by its index from a list with no gaps. So from when a UE leaves until another takes its index,
those above it get the PRBs of others. The last get none or, up to release 25.04, are stuck at what the list last held.
OAI keeps its last counters by their place in its list, so a UE that changes place has one report of nonsense.
"""

from jamwatch.compiled import inlined
from jamwatch.sem.live.detectors.paging import is_on_everyone
from jamwatch.sem.live.gauges import DOWN, EFFICIENCY_GAUGE, KBPS, PRBS, UP, Values
from jamwatch.sem.live.records import Cell, Link, Reading, Records, Settings, Ue
from jamwatch.sem.live.residuals.learning import towards
from jamwatch.sem.live.residuals.loss import positive

_KBPS_BITS, _PRBS_BITS = (sum(1 << int(channel) for channel in channels) for channels in (KBPS, PRBS))


@inlined
def end_round(cell: Cell) -> None:
    """Call it before the round's counts of UEs are reset."""
    cell.has_shrunk = cell.ues < cell.last_ues
    # A source may simply leave out the PRBs of an idle UE, so those count only from when another UE leaves.
    has_gap = cell.is_mixed_up or cell.has_shrunk or cell.has_traffic_without_prbs
    cell.is_mixed_up = has_gap and 0 < cell.ues_without_prbs < cell.ues
    cell.last_uplink_prbs, cell.last_downlink_prbs = cell.uplink_prbs, cell.downlink_prbs
    cell.had_stuck_prbs = cell.has_stuck_prbs
    cell.uplink_prbs = cell.downlink_prbs = cell.ues_without_prbs = 0
    cell.has_traffic_without_prbs = cell.has_stuck_prbs = False


@inlined
def _has_leapt(link: Link, kbps: float, prbs: float, settings: Settings) -> bool:
    """Traffic that has really begun is still there in the next report, and can be learnt from that."""
    ratio: float = settings.load_leap_ratio
    return kbps > ratio * (link.previous_kbps + float(settings.idle_kbps)) or prbs > ratio * (link.previous_prbs + 1)


@inlined
def add_to_readings(ue: Ue, links: Records, cell: Cell, report: Values, settings: Settings, readings: Records) -> None:
    ue.has_stuck_prbs |= cell.has_shrunk
    for index in (UP, DOWN):
        ue.has_stuck_prbs &= positive(report[PRBS[index]]) == links[index].previous_prbs
    # A mix-up gives some UEs more PRBs and others fewer, so it does not explain a loss on all of them.
    is_shared = is_on_everyone(cell) and cell.last_firing > 1
    may_be_mixed_up = (cell.is_mixed_up or cell.had_stuck_prbs or ue.has_stuck_prbs) and not is_shared
    for index in (UP, DOWN):
        link, reading = links[index], readings[EFFICIENCY_GAUGE[index]]
        cell_prbs = cell.last_uplink_prbs if index == UP else cell.last_downlink_prbs
        reading.others_prbs, reading.may_be_mixed_up = positive(cell_prbs - link.previous_prbs), may_be_mixed_up
        reading.is_coarse |= cell.is_mixed_up
        reading.is_learnable &= not _has_leapt(link, report[KBPS[index]], report[PRBS[index]], settings)


@inlined
def count_in(ue: Ue, links: Records, cell: Cell, report: Values, present: int, settings: Settings) -> None:
    """`present` has a bit for each channel that came, even if the report is no longer trusted."""
    up, down = links[UP], links[DOWN]
    up.previous_kbps, up.previous_prbs = positive(report[KBPS[UP]]), positive(report[PRBS[UP]])
    down.previous_kbps, down.previous_prbs = positive(report[KBPS[DOWN]]), positive(report[PRBS[DOWN]])
    cell.uplink_prbs += up.previous_prbs
    cell.downlink_prbs += down.previous_prbs
    kbps = up.previous_kbps + down.previous_kbps
    # An idle UE's PRBs truly stay at none. A jammer would move those of any other.
    cell.has_stuck_prbs |= ue.has_stuck_prbs and (kbps >= settings.idle_kbps or down.previous_prbs > 0)
    if present & _KBPS_BITS and not present & _PRBS_BITS:
        cell.ues_without_prbs += 1
        cell.has_traffic_without_prbs |= kbps > 0


@inlined
def learn(link: Link, reading: Reading, step_s: float, settings: Settings) -> None:
    """The level of the others' PRBs rises slowly, so that a load that creeps up still shows as a rise."""
    following_s = settings.stale_s if reading.others_prbs > link.others_prbs else settings.recent_s
    link.others_prbs = towards(link.others_prbs, reading.others_prbs, min(step_s / following_s, 0.5))
