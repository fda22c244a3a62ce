"""The plain records that the kernels read and write. All-zero is the state of something never seen.

Each class only declares a layout: `layout` makes a NumPy type of it, whose fields Numba gives as attributes.
Times are on the cell's clock, which is the reports' time plus `Cell.offset_s`.
"""

from typing import Annotated, Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.ensemble import MASK_BITS
from jamwatch.sem.live.rule import Rule
from jamwatch.sem.parameters import Parameters

Records = NDArray[Any]
# One record as Python sees it, where its fields are items.
Stored = Any
Double = Annotated[float, "f8"]
Real = Annotated[float, "f4"]
Long = Annotated[int, "i8"]
Whole = Annotated[int, "i4"]
Bits = Annotated[int, "u4"]
Code = Annotated[int, "u1"]
Truth = Annotated[bool, "?"]


def layout(record: type) -> np.dtype[np.void]:
    """Widest fields first, so that alignment wastes no room."""
    kinds = {name: np.dtype(hint.__metadata__[0]) for name, hint in get_type_hints(record, include_extras=True).items()}
    return np.dtype(sorted(kinds.items(), key=lambda field: -field[1].itemsize), align=True)


# A cell's parameters and the rule's constants, by their own names.
Settings = Any
SETTINGS = np.dtype([(name, "f8") for name in (*Parameters.model_fields, *Rule._fields)])


def settings_of(parameters: Parameters, rule: Rule) -> tuple[float, ...]:
    return *(MASK_BITS[value] if name == "mask" else value for name, value in parameters), *rule


class Reading:
    """One gauge in the report at hand."""

    db: Real  # higher is better; NaN if the report does not show it
    power_db: Real  # the signal power that may explain a change, or NaN
    load_db: Real  # the load that may explain a change, or NaN
    rounding_db: Real  # how much higher the gauge may truly be
    prbs: Real  # for bits per PRB: the UE's, and those of the cell's other UEs in the last round
    others_prbs: Real
    may_be_mixed_up: Truth  # whether they may be another UE's
    is_coarse: Truth  # whether rounding or a mix-up could hide a collapse
    has_power: Truth  # whether `power_db` is sure to fall if the gauge falls with distance
    has_load: Truth  # whether the source reports this link's throughput
    may_be_idle: Truth  # an MCS with no load known, and too few errors to have lowered it
    is_learnable: Truth
    baseline_db: Real  # what the loss is measured from
    loss_db: Real  # that nothing explains
    depth_db: Real  # the same, from the higher of the two levels
    throughput_loss_db: Real  # of a loss of bits per PRB, the part that is lost throughput and not added PRBs
    baseline_prbs: Real  # that went with the baseline
    sigma_db: Real  # how far the gauge usually moves; NaN if it cannot be judged
    z: Real  # the loss in sigmas


class Track:
    """What has been learnt of one gauge of one UE."""

    recent_db: Real  # the level of the last few clean seconds, and the power and load that went with it
    recent_power_db: Real
    recent_load_db: Real
    normal_db: Real  # the same for the last clean minutes
    normal_power_db: Real
    normal_load_db: Real
    following_db: Real  # the level of the last few seconds, even in a spell
    variance_db2: Real  # of reports about that level
    pending_variance_db2: Real  # the same with the spell under way, which may yet prove to be a jam
    power_variance_db2: Real  # of the signal power about its recent level
    learnt_s: Real  # the clean time behind these
    settled_s: Real  # the clean time since the UE attached, or the gauge was last long unseen
    unseen_s: Real  # since the gauge was last learnt, not counting a spell
    interval_s: Real  # what `unseen_s` was when the gauge was last learnt
    previous_db: Real  # in the last report, clean or not
    lowest_db: Real
    highest_db: Real
    reports: Whole  # learnt, counted only until the track is ready


class Finding:
    """What the gauges of one link show together, in the report at hand."""

    is_judged: Truth
    is_coarse: Truth  # whether it is judged only on gauges that could hide a collapse
    has_power: Truth  # known, and steady
    score: Real
    depth_db: Real  # of the loss, however slowly it came
    harm_db: Real  # the part of the loss that is sure and costs throughput
    beyond_upload_db: Real  # the same, less what an upload that the source cannot show would explain
    powered_harm_db: Real  # the same, on gauges whose signal power is known


class Link:
    """The sequential test of one UE's uplink or downlink. A spell lasts while its sum is above zero."""

    sum_s: Real  # the CUSUM
    held_s: Real  # how long the baseline has been held, since the spell began or was last harmful
    alone_s: Real  # the time in this spell for which it could be this UE's own doing
    depth_db: Real  # the loss of the last few seconds
    step_db: Real  # the largest loss in this spell that came as a step
    previous_kbps: Real  # in the UE's last report
    previous_prbs: Real
    others_prbs: Real  # that the cell's other UEs used before this spell; NaN until it is learnt
    has_fired: Truth  # in this spell
    is_firing: Truth
    is_struck: Truth  # whether a step in this spell was harmful


class Ue:
    key: Long
    next: Whole  # the next slot in the UE table's chain
    generation: Whole  # the cell's, when the UE was first seen
    round: Long  # of the last report
    onset_s: Double  # when it was first flagged in this spell; minus infinity if it has not been
    last_s: Double
    changed_s: Double  # when a report last differed from the one before
    checksum: Double  # of the last report's values
    uplink_power_db: Real  # the latest, or NaN
    downlink_power_db: Real
    uplink_power_s: Double  # when each was reported
    downlink_power_s: Double
    usual_count: Real  # of RSRP samples in a report; 0 until the UE has been heard
    count_spread: Real
    count_learnt_s: Real
    previous_count: Real
    older_count: Real
    missed_samples: Real  # that were due since the last one
    loaded_s: Real  # for how long it has had traffic without a break
    stalled_s: Real  # since that traffic stopped, if no measurement has changed since
    reports: Whole  # clean ones, counted only until it has warmed up
    place: Code  # its place in the cell's memory, if that still holds its key
    origin: Code  # of its baselines; see below
    is_flagged: Truth
    has_stuck_prbs: Truth  # whether its PRBs have not changed since another UE left
    is_singled_out: Truth  # whether it has been flagged for some time while other UEs were clean
    is_in_step: Truth  # whether its flag rose together with those of several other UEs


# A UE's baselines are its own, or from the cell's memory. Its first report cannot show who has left, so what it is
# given then is provisional. It inherits from a UE that has left, which it may be, and borrows from any other.
OWN, PROVISIONAL, INHERITED, BORROWED = range(4)


class Cell:
    """Tier 1's view of a cell. Counts of UEs are of the round under way; `last_` ones of the round before."""

    offset_s: Double  # undoes steps of the clock
    last_s: Double  # the latest report
    ticked_s: Double  # the latest time told with no report
    late_s: Double  # the latest report time that was far in the past
    late_run: Whole  # how many such times came running
    period_s: Double
    step_s: Double  # between the last two rounds
    round: Long
    round_start_s: Double
    onset_s: Double  # the first of the latest flags that rose together
    onsets: Whole  # how many those are
    step_from_s: Double  # the last span in which they were enough
    step_until_s: Double
    judged_s: Double  # when a UE was last judged on values that change
    covered_s: Double  # when a round last had most of its UEs judged so
    warming_s: Double  # until when a UE is warming up
    channels: Bits  # that its reports have carried
    slots: Whole  # in the UE table
    generation: Whole  # rises when an operator accepts the level
    is_known_poor: Truth  # whether an operator has accepted a level that is too poor for the signal power
    ues: Whole
    last_ues: Whole
    voters: Whole  # that could be judged
    last_voters: Whole
    live: Whole  # voters whose values change
    firing: Whole  # with a link that fires, even if that is taken for movement
    last_firing: Whole
    witnesses: Whole  # voters that have warmed up and do not fire
    last_witnesses: Whole
    in_step: Whole  # of those that fire
    last_in_step: Whole
    loaded: Whole  # with steady traffic
    last_loaded: Whole
    weight: Real  # of flagged UEs; 1 speaks for the cell
    last_weight: Real
    uplink_prbs: Real  # of all its UEs
    last_uplink_prbs: Real
    downlink_prbs: Real
    last_downlink_prbs: Real
    ues_without_prbs: Whole  # that have a throughput
    has_traffic_without_prbs: Truth  # whether one of those is not idle
    has_stuck_prbs: Truth  # whether a UE that is not idle has
    had_stuck_prbs: Truth  # in the last round
    has_shrunk: Truth  # whether the last round had fewer UEs than the one before
    is_mixed_up: Truth  # whether it showed that UEs have each other's PRBs


class Table:
    """The UE table's own counts."""

    used: Long
    free: Long
    sweep: Long
    refused: Long
    most_per_cell: Long


class Evidence:
    """What Tier 1 tells Tier 2 about one report."""

    time_s: Double
    offset_s: Double
    period_s: Real
    round_s: Real  # the time that this round stands for
    cell: Whole
    slot: Whole
    ues: Whole  # in the cell
    weight: Real  # the share of a quorum that this UE is
    score: Real
    count_step: Real  # a fall of the RSRP count, for Tier 2's threshold
    lead_fall: Real  # under its baseline: in dB, or in reports for the count
    power_change_db: Real  # since the baseline, or NaN
    signs: Bits  # a bit for each channel that moved the harmful way
    kind: Bits  # of the bits below
    detectors: Code
    lead: Code  # the channel that tells most
    hit_links: Code
    spared_links: Code


# A row that is neither a REPORT nor LATE only tells the time.
REPORT, LATE, NEW_UE, NEW_ROUND, ACCEPTED = 1, 2, 4, 8, 16
# The report could be judged; shows a loss that would page; shows one that breaks a link.
JUDGED, HARMFUL, COLLAPSED = 32, 64, 128
# Steady traffic has stopped dead; quality is too poor for the signal power; the UE is known to have no traffic.
STALLED, IMPLAUSIBLE, IDLE = 256, 512, 1024
# The report was JUDGED, but so coarsely that it cannot show that the UE is clear.
COARSE = 2048


class Run:
    """One UE in Tier 2."""

    start_s: Double  # of its latest run of evidence
    end_s: Double
    round: Long  # in which its flag and harm were last counted
    flag_weight: Real
    harm_weight: Real
    collapse: Long  # the cell's `collapse` when its own weight was last counted
    collapse_weight: Real


class Watch:
    """Tier 2's view of a cell. An event is a copy of one, made as a state begins or ends."""

    state: Code
    cause: Code  # the trigger by which the state began
    cell: Whole  # in an event
    ending: Code  # in an event: the trigger that ends the state, or NONE as it begins
    onset_s: Double  # of the evidence. This time and the next two are on the reports' own clock.
    opened_s: Double  # when the state began
    closed_s: Double
    last_s: Double  # the latest report
    offset_s: Double
    period_s: Double
    witnessed_s: Double  # the last round that was judged or gave cause for concern
    concern_s: Double  # the time that counts towards suspicion
    harm_s: Double  # the time that counts towards an incident
    calm_s: Double  # the time that counts towards recovery
    pause_s: Double  # clean time since the cell was last hit
    longest_pause_s: Double  # between the latest hits, if they came close enough to be one pulsed jammer's
    is_excused: Truth  # whether a silence now would be our own doing, or has been dealt with
    is_lost: Truth  # whether the node or its subscription is gone

    # The round under way. A UE's last verdict stands until its next report, in the `standing_` sums.
    round: Long
    level: Code  # the gravest that the round has shown
    last_level: Code
    is_judged: Truth
    ues: Whole
    active: Whole  # UEs that are not known to be idle
    flagged: Whole
    standing_flagged: Whole
    flag_weight: Real
    standing_flag_weight: Real
    harm_weight: Real
    standing_harm_weight: Real
    doubted: Whole
    doubt_weight: Real

    # UEs whose last judged report showed a collapse.
    collapse: Long  # rises as each collapse is dealt with
    collapse_weight: Real
    collapsed_s: Double

    # What to tell people.
    affected: Whole
    total: Whole
    signs: Bits
    doubts: Bits  # STALLED and IMPLAUSIBLE
    lead: Code
    lead_votes: Real
    lead_fall: Real
    power_change_db: Real
    uplink_votes: Whole  # reports that show it hit, less those that show it spared
    downlink_votes: Whole


READING, TRACK, FINDING, LINK, UE, CELL, TABLE = map(layout, (Reading, Track, Finding, Link, Ue, Cell, Table))
EVIDENCE, RUN, WATCH = map(layout, (Evidence, Run, Watch))
