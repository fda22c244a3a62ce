"""What formats 1 to 3 of the saved state call the arrays and fields that have other names in format 4."""

ARRAYS = {
    "watches": "alerts",
    "runs": "ue_flags",
    "tracks": "histories",
    "kept_ues": "remembered_ues",
    "kept_tracks": "remembered_histories",
    "kept_links": "remembered_links",
}

_UE = {"place": "memory_index", "is_in_step": "has_joint_onset"}
_HISTORY = {"following_db": "moving_mean_db", "interval_s": "previous_unseen_s"}
_LINK = {"sum_s": "cusum_s", "alone_s": "isolated_s", "is_struck": "has_harmful_step"}

# For each array, by its present name: its fields' former and present names.
FIELDS = {
    "cells": {
        "late_run": "late_times",
        "step_s": "round_interval_s",
        "step_from_s": "joint_onset_from_s",
        "step_until_s": "joint_onset_until_s",
        "last_ues": "previous_ues",
        "voters": "judged_ues",
        "last_voters": "previous_judged_ues",
        "live": "covered_ues",
        "firing": "firing_ues",
        "last_firing": "previous_firing_ues",
        "witnesses": "clean_ues",
        "last_witnesses": "previous_clean_ues",
        "in_step": "joint_onset_ues",
        "last_in_step": "previous_joint_onset_ues",
        "loaded": "loaded_ues",
        "last_loaded": "previous_loaded_ues",
        "weight": "flag_weight",
        "last_weight": "previous_flag_weight",
        "last_uplink_prbs": "previous_uplink_prbs",
        "last_downlink_prbs": "previous_downlink_prbs",
    },
    "alerts": {
        "witnessed_s": "last_evidence_s",
        "is_excused": "is_silence_excused",
        "is_lost": "is_telemetry_lost",
        "last_level": "previous_level",
        "active": "active_ues",
        "flagged": "flagged_ues",
        "standing_flagged": "standing_flagged_ues",
        "doubted": "doubted_ues",
        "collapse": "collapse_number",
        "affected": "affected_ues",
        "total": "total_ues",
        "signs": "degraded_channels",
        "lead": "main_channel",
        "lead_votes": "main_channel_votes",
        "lead_fall": "main_channel_fall",
    },
    "ue_flags": {"collapse": "collapse_number"},
    "ues": _UE,
    "remembered_ues": _UE,
    "histories": _HISTORY,
    "remembered_histories": _HISTORY,
    "links": _LINK,
    "remembered_links": _LINK,
}
