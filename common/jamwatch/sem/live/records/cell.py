"""What the detector keeps about each cell. A round is one report from each of its UEs."""

from jamwatch.sem.live.records.layout import Bool, Float32, Float64, Int32, Int64, UInt8, UInt32, layout


class Cell:
    """Tier 1's view of a cell."""

    # The clock and the rounds.
    offset_s: Float64  # is added to the reports' times, to undo steps of their clock
    last_s: Float64  # the time of the latest report
    ticked_s: Float64  # the latest time that was given with no report
    late_s: Float64  # the latest report time that was far in the past
    late_times: Int32  # how many such times have come in a row
    period_s: Float64  # the mean time between rounds
    round_interval_s: Float64  # the time between the last two rounds
    round: Int64  # the number of the present round, from 1
    round_start_s: Float64

    # UEs that are first flagged within the same second. If they are enough, they have a joint onset.
    onset_s: Float64  # when the first UE of the latest such group was flagged
    onsets: Int32  # how many UEs that group has
    joint_onset_from_s: Float64  # the first and last onset of the latest group that was large enough
    joint_onset_until_s: Float64

    judged_s: Float64  # when a UE was last judged on values that change
    covered_s: Float64  # when a round last had most of its UEs judged on such values
    warming_s: Float64  # until when some UE is known to be warming up
    channels: UInt32  # a bit for each channel that its reports have carried
    slots: Int32  # how many slots of the UE table its UEs hold
    generation: Int32  # rises when an operator accepts the level, so that all its UEs are learnt anew
    is_known_poor: Bool  # whether an operator has accepted a quality that is too poor for the signal power

    # Counts of UEs in the present round so far, and in the whole of the previous one.
    ues: Int32
    previous_ues: Int32
    judged_ues: Int32  # that could be compared with a baseline
    previous_judged_ues: Int32
    covered_ues: Int32  # that were judged on values that change, and precisely enough to show a jam
    firing_ues: Int32  # with a link that fires, even if that is taken for movement
    previous_firing_ues: Int32
    clean_ues: Int32  # that were judged, have warmed up and show no loss
    previous_clean_ues: Int32
    joint_onset_ues: Int32  # that fire and have a joint onset
    previous_joint_onset_ues: Int32
    loaded_ues: Int32  # with steady traffic
    previous_loaded_ues: Int32
    flag_weight: Float32  # the flagged UEs as a share of a quorum
    previous_flag_weight: Float32

    # PRBs, and signs that the gNB reports them for the wrong UEs; see `cell_load`.
    uplink_prbs: Float32  # of all its UEs together
    previous_uplink_prbs: Float32
    downlink_prbs: Float32
    previous_downlink_prbs: Float32
    ues_without_prbs: Int32  # whose report has a throughput and no PRBs
    has_traffic_without_prbs: Bool  # whether one of those UEs is not idle
    has_stuck_prbs: Bool  # whether a UE that is not idle has stuck PRBs
    had_stuck_prbs: Bool  # the same in the previous round
    has_shrunk: Bool  # whether the previous round had fewer UEs than the one before it
    is_mixed_up: Bool  # whether the previous round showed that UEs are given each other's PRBs


class Alert:
    """Tier 2's view of a cell: whether it is calm, suspect or jammed, and why.

    An event is a copy of this record, made as a suspect spell or an incident begins or ends.
    """

    state: UInt8  # one of the states in `cell.machine`
    cause: UInt8  # the trigger by which the state began
    cell: Int32  # only in an event: the cell's index
    ending: UInt8  # only in an event: the trigger that ends the state, or NONE as the state begins
    onset_s: Float64  # when the evidence began. This time and the next two are on the reports' own clock.
    opened_s: Float64  # when the state began
    closed_s: Float64  # when it ended
    last_s: Float64  # the time of the latest report
    offset_s: Float64  # copies of the same fields of `Cell`
    period_s: Float64
    last_evidence_s: Float64  # when a round last showed anything, for or against; infinity while telemetry is lost
    concern_s: Float64  # the time that counts towards a suspect spell
    harm_s: Float64  # the time that counts towards an incident
    calm_s: Float64  # the time that counts towards recovery
    pause_s: Float64  # the clean time since a quorum was last flagged
    longest_pause_s: Float64  # the longest of the latest pauses, if all were short enough to be one pulsed jammer's
    is_silence_excused: Bool  # whether a silence now would be our own doing, or has already been dealt with
    is_telemetry_lost: Bool  # whether the node or its subscription is gone

    # The present round. The `standing_` sums are of UEs that were flagged in the previous one and are yet to report.
    round: Int64
    level: UInt8  # the most severe of the levels in `cell.tally` that the round has reached
    previous_level: UInt8
    is_judged: Bool  # whether any of its reports was
    ues: Int32
    active_ues: Int32  # that are not known to be idle
    flagged_ues: Int32
    standing_flagged_ues: Int32
    flag_weight: Float32  # the flagged UEs as a share of a quorum
    standing_flag_weight: Float32
    harm_weight: Float32  # the same for UEs whose loss is harmful
    standing_harm_weight: Float32
    doubted_ues: Int32  # that are flagged or in doubt
    doubt_weight: Float32

    # UEs whose last judged report showed a collapse.
    collapse_number: Int64  # rises as each collapse is dealt with
    collapse_weight: Float32  # those UEs as a share of a quorum
    collapsed_s: Float64  # the time of the latest such report

    # What the reason of an incident or a suspect spell is made from.
    affected_ues: Int32
    total_ues: Int32
    degraded_channels: UInt32  # a bit for each channel that got worse
    doubts: UInt32  # the bits STALLED and IMPLAUSIBLE
    main_channel: UInt8  # the channel that shows the loss best in most reports
    main_channel_votes: Float32  # its lead in a running majority vote
    main_channel_fall: Float32  # this and the next are from its latest `Evidence`
    power_change_db: Float32
    uplink_votes: Int32  # the reports that show the uplink hit, less those that show it spared
    downlink_votes: Int32


CELL, ALERT = map(layout, (Cell, Alert))
