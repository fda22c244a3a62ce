"""The constants of the rule, each with its unit and its reason. What a policy may change is in `sem/parameters.py`."""

from typing import NamedTuple


class Rule(NamedTuple):
    """The kernels read these beside a cell's parameters, so a benchmark can vary one without compiling again."""

    # Stage 1: channels.
    # Under this throughput a link carries only signalling and padding. Its MCS, BLER and bits per PRB then say nothing
    # about the radio channel.
    idle_kbps: float = 150.0
    # Link adaptation aims at this error rate. Where the load is unknown, a lower one may only mean an idle link.
    target_bler: float = 0.1
    # The dB of uplink SNR that a UE may lose for each dB of added throughput. A wider grant spreads its power over more
    # PRBs, and an upload widens the grant by more than it raises throughput.
    upload_spreading_ratio: float = 1.5

    # Stage 2: residuals.
    # The time constant of the recent level. A jammer switches on much faster, and a walking UE fades much slower.
    recent_s: float = 5.0
    # A new gauge's sigma, which is that of a UE in a car. It counts for as much as 2 s of reports.
    initial_sigma_db: float = 7.0
    # The smallest sigma of a receiver's measurement, which is a single sample in steps of up to 2 dB.
    quality_floor_db: float = 1.5
    # The smallest sigma of MCS, BLER and bits per PRB, which are means over many slots.
    scheduler_floor_db: float = 0.5
    # Sigma widens by this share of a change of signal power, or of a rise of the level. Both show that the UE moves.
    movement_share: float = 0.65
    # The uncertainty of the normal level. A report counts as at most this far from that level when it is learnt, and a
    # ramp is measured in sigmas of at least this.
    normal_tolerance_db: float = 2.5
    # Over minutes, a gauge drifts by this many times the sigma that it has over seconds.
    drift_ratio: float = 3.0
    # How fast a walking UE can lose quality while a gauge is not reported: 20 dB in under a minute.
    walk_db_per_s: float = 0.4
    # The sudden loss that a body or a wall can cause. Two phones at one signal power can also differ by this much.
    shadowing_db: float = 6.0
    # What is known of a UE goes stale in about a minute. In this time the variance of a held baseline doubles, a value
    # that is missing or unchanged stops being trusted, and an upload has had time to end.
    stale_s: float = 60.0
    # A link that uses this many dB fewer PRBs than usual is carrying a different kind of traffic.
    lighter_traffic_db: float = 3.0
    # A load of this many times the previous report's may come from a mixed-up counter, and is not learnt.
    load_leap_ratio: float = 4.0

    # Stage 3: the detectors.
    # A healthy gauge is often this many sigmas under its baseline, so that much is not evidence.
    ignored_sigmas: float = 0.5
    # Evidence accumulates while the score is above 1. Once the link has fired, this lower score keeps it firing.
    sustain_score: float = 0.65
    # This much clean time ends an excursion. A pulsed jammer pauses for less.
    clean_gap_s: float = 4.0
    # A loss is a step if this share of it came in one report.
    step_share: float = 0.6
    # The score at which one UE's loss is sure enough to page. n UEs with a joint onset need 1 / sqrt(n) of it.
    paging_score: float = 2.6
    # The smallest loss that pages. It costs nearly a fifth of the link's throughput.
    harm_db: float = 4.5
    # SNR and power headroom can fall by about this much before the link loses any throughput.
    link_margin_db: float = 4.0
    # A downlink is poor under this many kbit/s for each PRB that it has in a slot, or for each percent of the PRBs.
    # That is a tenth of what one layer carries, so it holds however the gNB times throughput. An uplink has a quarter
    # of the slots, and so a quarter of this limit.
    poor_kbps_per_prb: float = 100.0
    # A cell is busier than it was if the PRBs in use have risen by this share.
    busier_share: float = 0.1
    # A collapse is a loss of half of link adaptation's range. No ordinary change is so large in one report.
    collapse_db: float = 12.5
    # A healthy UE does not miss this many RSRP samples in a row.
    missed_samples: float = 3.0
    # Traffic that has lasted this long is steady. If it then stops dead, the UE is in doubt for the same time.
    stall_s: float = 10.0
    # At this RSRP thermal noise is 35 dB down, so only interference can bring the SINR under 0 dB.
    strong_rsrp_dbm: float = -85.0

    # Stage 4: the cell.
    # Each clean second takes away this many seconds of evidence. So a pulsed jammer adds up to an incident if it is on
    # for more than this share of the time that it is off.
    evidence_decay_ratio: float = 0.125


RULE = Rule()
