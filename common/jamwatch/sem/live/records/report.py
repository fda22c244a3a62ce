"""What the detector works out from one report. None of it is saved."""

from jamwatch.sem.live.records.layout import Bool, Float32, Float64, Int32, UInt8, UInt32, layout


class Reading:
    """One gauge in the report. `gauges` and `cell_load` fill in the first part, and `loss.measure` the second."""

    db: Float32  # the gauge's value, where higher is better; NaN if the report does not show it
    power_db: Float32  # the signal power that may explain a change, or NaN
    load_db: Float32  # the load that may explain a change, or NaN
    rounding_db: Float32  # how much higher the true value may be, because PRBs are reported in whole numbers
    prbs: Float32  # for bits per PRB: the PRBs that this UE used
    others_prbs: Float32  # for bits per PRB: the PRBs that the cell's other UEs used in the previous round
    may_be_mixed_up: Bool  # whether the gNB may have reported another UE's PRBs for this one
    is_coarse: Bool  # whether rounding or such a mix-up could hide a collapse of the link
    has_power: Bool  # whether `power_db` would surely fall too if the UE moved away
    has_load: Bool  # whether the source reports this link's throughput
    may_be_idle: Bool  # for MCS: whether the load is unknown, and errors are too few to have lowered the MCS
    is_learnable: Bool  # whether the value may go into the baseline

    baseline_db: Float32  # the level from which the loss is measured: the recent or the normal one
    loss_db: Float32  # the fall from that level that neither signal power nor load explains
    depth_db: Float32  # the larger of the unexplained falls from the two levels
    throughput_loss_db: Float32  # for bits per PRB: the part of the loss that is lost throughput, and not added PRBs
    baseline_prbs: Float32  # for bits per PRB: the PRBs that the UE used at the baseline
    sigma_db: Float32  # how far the gauge usually moves; NaN if it cannot be judged
    z: Float32  # the loss in sigmas


class Finding:
    """What the gauges of one link show together in the report."""

    is_judged: Bool  # whether any gauge could be compared with a baseline
    is_coarse: Bool  # whether all such gauges could hide a collapse
    has_power: Bool  # whether the signal power is known and steady
    score: Float32  # the gauges' z added up; see `detectors.baseline`
    depth_db: Float32  # the size of the loss, however slowly it came
    harm_db: Float32  # the part of the loss that is sure and costs throughput
    harm_beyond_upload_db: Float32  # the harm that is left if the UE has begun an upload that the source cannot show
    harm_at_steady_power_db: Float32  # the harm on gauges whose signal power is known and steady


class Evidence:
    """What Tier 1 tells Tier 2 about the report."""

    time_s: Float64
    offset_s: Float64  # the cell's clock minus the reports' time
    period_s: Float32  # the cell's reporting period
    round_s: Float32  # the time that this round stands for
    cell: Int32
    slot: Int32  # the UE's index in the UE table
    ues: Int32  # how many the cell has
    weight: Float32  # 1 / the number of UEs that make a quorum
    score: Float32  # the higher of the two links' scores
    count_step: Float32  # how far the RSRP count has just fallen, which Tier 2 compares with its threshold
    main_channel_fall: Float32  # how far `main_channel` is under its baseline: in dB, or in samples for the RSRP count
    power_change_db: Float32  # of the signal power since the baseline, or NaN
    degraded_channels: UInt32  # a bit for each channel that got worse
    facts: UInt32  # the bits below
    detectors: UInt8  # a bit for each detector that fired
    main_channel: UInt8  # the channel that shows the loss best
    hit_links: UInt8  # the bits UPLINK and DOWNLINK, for links that have the loss
    spared_links: UInt8  # the same for links that were judged and do not have it


# The bits of `Evidence.facts`. Evidence with neither REPORT nor LATE only tells Tier 2 the time.
REPORT = 1  # The report came in order.
LATE = 2  # The report is late or repeated. It gets a decision, and changes nothing.
NEW_UE = 4  # It is the UE's first.
NEW_ROUND = 8  # It begins a round.
ACCEPTED = 16  # An operator has accepted the cell's present level as normal.
JUDGED = 32  # The report could be compared with a baseline.
HARMFUL = 64  # It shows a loss that counts towards an incident.
COLLAPSED = 128  # It shows a loss that is deep enough to break the link.
STALLED = 256  # The UE's steady traffic has stopped dead.
IMPLAUSIBLE = 512  # The UE's quality is too poor for its signal power.
IDLE = 1024  # The UE is known to have no traffic.
COARSE = 2048  # The report was JUDGED, but too coarsely to show that the UE is clear.

READING, FINDING, EVIDENCE = map(layout, (Reading, Finding, Evidence))
