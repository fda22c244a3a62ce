"""What the detector keeps about each UE from one report to the next."""

from jamwatch.sem.live.records.layout import Bool, Float32, Float64, Int32, Int64, UInt8, layout


class History:
    """What has been learnt of one gauge of one UE. Its two levels are the gauge's baselines."""

    recent_db: Float32  # the mean of the last few clean seconds
    recent_power_db: Float32  # the mean signal power in those seconds
    recent_load_db: Float32  # the mean load in those seconds
    normal_db: Float32  # the same three means for the last clean minutes
    normal_power_db: Float32
    normal_load_db: Float32
    moving_mean_db: Float32  # like `recent_db`, but it also follows an excursion that is taken for movement
    variance_db2: Float32  # of reports about `moving_mean_db`
    pending_variance_db2: Float32  # the same including the present excursion, which is discarded if that is a jam
    power_variance_db2: Float32  # of the signal power about its recent mean
    learnt_s: Float32  # how much clean time these were learnt from
    settled_s: Float32  # the clean time since the UE attached, or since the gauge returned from a long absence
    unseen_s: Float32  # the time since the gauge was last learnt, not counting excursions
    previous_unseen_s: Float32  # what `unseen_s` had reached when the gauge was last learnt
    previous_db: Float32  # the value in the previous report, clean or not
    lowest_db: Float32  # of all reports, clean or not
    highest_db: Float32
    reports: Int32  # how many have been learnt, up to READY_REPORTS


class Link:
    """The CUSUM test of one UE's uplink or downlink. An excursion is a time in which the sum stays above zero."""

    cusum_s: Float32
    held_s: Float32  # the age of the held baseline: since the excursion began, or was last harmful
    isolated_s: Float32  # for how long in this excursion the loss has looked like this UE's own, and not the cell's
    depth_db: Float32  # the mean loss of the last few seconds
    step_db: Float32  # the largest loss in this excursion that came as a step
    previous_kbps: Float32  # in the UE's previous report
    previous_prbs: Float32
    others_prbs: Float32  # the PRBs that the cell's other UEs used before this excursion; NaN until that is learnt
    has_fired: Bool  # at any time in this excursion
    is_firing: Bool
    has_harmful_step: Bool  # in this excursion


class Ue:
    """Tier 1's view of a UE."""

    key: Int64  # its id in the reports
    next: Int32  # the next slot in its chain of the UE table, plus one
    generation: Int32  # what `Cell.generation` was when the UE was first seen
    round: Int64  # the round of its latest report
    onset_s: Float64  # when it was first flagged in this excursion; minus infinity if it has not been
    last_s: Float64  # the time of its latest report
    changed_s: Float64  # when a report last differed from the one before
    checksum: Float64  # of the latest report's values
    uplink_power_db: Float32  # the latest signal power of each link, or NaN
    downlink_power_db: Float32
    uplink_power_s: Float64  # when each of those was reported
    downlink_power_s: Float64
    usual_count: Float32  # the mean number of RSRP samples in a report; 0 until the UE has been heard
    count_spread: Float32  # the count's mean absolute deviation
    count_learnt_s: Float32  # how much clean time those two were learnt from
    previous_count: Float32  # in the previous report
    older_count: Float32  # in the report before that
    missed_samples: Float32  # how many RSRP samples have been due since the last that arrived
    loaded_s: Float32  # for how long it has had traffic without a break
    stalled_s: Float32  # the time since that traffic stopped, if no measurement has changed since
    reports: Int32  # how many it has sent while attaching or clean, up to WARMUP_REPORTS
    memory_index: UInt8  # where the cell's memory has its copy, unless another UE has taken that place
    origin: UInt8  # where its baselines came from; see below
    is_flagged: Bool  # by the baseline detector
    has_stuck_prbs: Bool  # whether its PRBs have not changed since another UE left
    is_singled_out: Bool  # whether it has been flagged for some time while other UEs were clean
    has_joint_onset: Bool  # whether it was first flagged in the same second as several other UEs


# The values of `Ue.origin`.
OWN = 0  # The UE learnt its baselines itself.
PROVISIONAL = 1  # They are from the cell's memory, and chosen at its first report, before it is known who has left.
INHERITED = 2  # They are those of a UE that has left, which may be this same phone under its old id.
BORROWED = 3  # They are those of another phone.


class UeFlag:
    """Tier 2's view of a UE. It notes the weights that the UE adds to its cell's sums, so as to take them out again."""

    start_s: Float64  # of its latest run of reports that the mask flagged
    end_s: Float64
    round: Int64  # the round in which the next two weights were counted
    flag_weight: Float32
    harm_weight: Float32
    collapse_number: Int64  # what `Alert.collapse_number` was when the next weight was counted
    collapse_weight: Float32


class UeTable:
    """The counters of the table that holds all UEs; see `ue_table`."""

    used: Int64  # how many slots have ever been given out
    free: Int64  # the first slot in the chain of freed ones, plus one
    sweep: Int64  # the slot that was last checked for an expired UE
    refused: Int64  # how many reports were not judged because their UE was past a limit
    max_per_cell: Int64


HISTORY, LINK, UE, UE_FLAG, UE_TABLE = map(layout, (History, Link, Ue, UeFlag, UeTable))
