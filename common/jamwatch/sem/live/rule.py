"""The constants of the rule, each with its unit and its reason. What a policy may change is in `sem/parameters.py`."""

from typing import NamedTuple


class Rule(NamedTuple):
    """The kernels read these beside a cell's parameters, so a benchmark can vary one without compiling again."""

    # Stage 1: channels.
    # Under this a link carries signalling and padding, and its MCS, BLER and bits per PRB say nothing of the air.
    idle_kbps: float = 150.0
    # Link adaptation aims at this error rate. Where the load is unknown, a lower one may only mean an idle link.
    target_bler: float = 0.1
    # dB of uplink SNR per dB of throughput. An upload widens the grant by more than it raises throughput.
    spreading: float = 1.5

    # Stage 2: residuals.
    # The recent level follows within this time: slow beside a switch, and fast beside walking.
    recent_s: float = 5.0
    # Until a link has shown otherwise it is taken to move by this much, as a driving UE can. It weighs as 2 s.
    prior_db: float = 7.0
    # The least sigma of a receiver's measurement, which is a single sample in steps of up to 2 dB.
    quality_floor_db: float = 1.5
    # The least sigma of MCS, errors and bits per PRB, which are means over many slots.
    scheduler_floor_db: float = 0.5
    # dB of sigma per dB that the signal power moves, or that the level has climbed: both show a UE that moves.
    movement_share: float = 0.65
    # The normal level is known to within this: it is the most that a report pulls it, and the least sigma about it.
    pull_db: float = 2.5
    # A link drifts this many times further in minutes than it moves in seconds.
    drift_ratio: float = 3.0
    # What a walker can lose while a gauge is not seen: 20 dB in under a minute.
    walk_db_per_s: float = 0.4
    # What a body or a wall can take at once, and how far two phones differ at one signal power.
    shadow_db: float = 6.0
    # What is known of a UE goes stale in about a minute: a held baseline's variance doubles, a value that has not been
    # reported or has not changed is no longer trusted, and an upload has had time to end.
    stale_s: float = 60.0
    # With this many dB fewer PRBs than usual, a link carries other traffic.
    lighter_db: float = 3.0
    # A load of this many times the last report's may be a counter that was mixed up, and is not learnt.
    load_leap_ratio: float = 4.0

    # Stage 3: the detectors.
    # A gauge is often this far out, so that much is no evidence.
    ignored_sigmas: float = 0.5
    # Evidence accumulates above a score of 1. Once it has raised a flag, this lower score keeps it up.
    staying_score: float = 0.65
    # A clean lull of this length ends a spell. A pulsed jammer spares a link for less.
    lull_s: float = 4.0
    # A loss is a step if this share of it came in one report.
    step_share: float = 0.6
    # The score at which one UE alone is sure enough to page. n UEs in step need 1 / sqrt(n) of it.
    paging_score: float = 2.6
    # The least loss that pages: nearly a fifth of the link's throughput.
    harm_db: float = 4.5
    # SNR and headroom have about this much to spare before the link loses any throughput.
    spare_db: float = 4.0
    # kbit/s per PRB a slot, or per percent: a tenth of what one layer carries. Under this a downlink is poor, however
    # its node times throughput. An uplink has a quarter of the slots.
    poor_kbps_per_prb: float = 100.0
    # With this share more PRBs in use, a cell is busier than it was.
    busier_share: float = 0.1
    # Half of the link's span. No ordinary change is this large in one report.
    collapse_db: float = 12.5
    # A healthy UE does not miss this many RSRP samples running.
    missed_samples: float = 3.0
    # Traffic that has lasted this long is steady. After it stops dead, the doubt lasts as long.
    stall_s: float = 10.0
    # At this RSRP thermal noise is 35 dB down, so only interference can bring the SINR under 0 dB.
    strong_rsrp_dbm: float = -85.0

    # Stage 4: the cell.
    # Evidence is forgotten at this many seconds per clean second, so a jammer that is on for more of the time adds up.
    least_duty: float = 0.125


RULE = Rule()
