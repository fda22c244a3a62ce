"""Carries a cell that was saved in format 1 or 2 to the present records: its clock, baselines and open incident."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, DOWNLINK, UPLINK, Channel, Role
from jamwatch.sem.live import records
from jamwatch.sem.live.cell import machine
from jamwatch.sem.live.gauges import GAUGES, KBPS, LINKS, SINR_DB_PER_RATE_DB
from jamwatch.sem.live.records import Records
from jamwatch.sem.live.residuals.loss import READY_REPORTS
from jamwatch.sem.live.residuals.memory import PLACES
from jamwatch.sem.live.rule import RULE
from jamwatch.sem.live.ues import WARMUP_REPORTS

Snapshot = Mapping[str, NDArray[Any]]

FORMAT_VERSION = 3
_WIDER_IN_FORMAT_3 = {
    "cells": records.CELL,
    **dict.fromkeys(("ues", "kept_ues"), records.UE),
    **dict.fromkeys(("links", "kept_links"), records.LINK),
}

# Format 1 has a track for each of these, in the channel's unit. Throughput is in dB per PRB, and PRBs are in dB.
_TRACKED = (
    "rsrp_mean", "rsrp_count", "ul_snr", "ul_mcs", "ul_bler", "dl_sinr", "rsrq", "cqi", "dl_mcs", "dl_bler",
    "dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs",
)  # fmt: skip
_READY_REPORTS = 5
_SIGMA_PER_SPREAD = math.sqrt(math.pi / 2)


def _db_per_unit(channel: Channel) -> float:
    return SINR_DB_PER_RATE_DB if channel.role == Role.THROUGHPUT else channel.db_per_unit


def _with_shared_fields(old: Records, layout: np.dtype[np.void]) -> Records:
    new = np.zeros(old.shape, layout)
    for name in set(old.dtype.names or ()) & set(layout.names or ()):
        new[name] = old[name]
    return new


def _level(old_tracks: Records, name: str) -> NDArray[np.float32]:
    track = old_tracks[:, _TRACKED.index(name)]
    return np.where(track["reports"] >= _READY_REPORTS, track["level"], np.nan)


def _load_db(old_tracks: Records, gauge: Channel) -> NDArray[np.float32] | float:
    if gauge.role == Role.THROUGHPUT:
        return SINR_DB_PER_RATE_DB * _level(old_tracks, gauge.name.replace("kbps", "prbs"))
    if gauge.link == UPLINK:
        return RULE.spreading * (_level(old_tracks, "ul_kbps") + _level(old_tracks, "ul_prbs"))
    return math.nan


def _tracks(old_tracks: Records, channels: int) -> Records:
    tracks = np.zeros((len(old_tracks), len(GAUGES)), records.TRACK)
    tracks["previous_db"] = tracks["lowest_db"] = tracks["highest_db"] = np.nan
    for index, gauge in enumerate(GAUGES):
        if gauge.name not in _TRACKED:
            continue
        old, track, level = old_tracks[:, _TRACKED.index(gauge.name)], tracks[:, index], _level(old_tracks, gauge.name)
        if gauge.role == Role.ERRORS and not channels >> int(KBPS[LINKS.index(gauge.link)]) & 1:
            level = np.maximum(level, RULE.target_bler)
        track["reports"] = READY_REPORTS * ~np.isnan(level)
        track["recent_db"] = track["normal_db"] = track["following_db"] = level * _db_per_unit(gauge)
        track["recent_power_db"] = track["normal_power_db"] = _level(old_tracks, "rsrp_mean")
        track["recent_load_db"] = track["normal_load_db"] = _load_db(old_tracks, gauge)
        sigma_db = _SIGMA_PER_SPREAD * old["spread"] * _db_per_unit(gauge)
        track["variance_db2"] = track["pending_variance_db2"] = sigma_db**2
        track["learnt_s"] = track["settled_s"] = old["learnt_s"]
        track["previous_db"] = old["previous"] * _db_per_unit(gauge)
    return tracks


def _fill_ues(ues: Records, old_tracks: Records) -> None:
    count = old_tracks[:, _TRACKED.index("rsrp_count")]
    ues["usual_count"] = np.nan_to_num(_level(old_tracks, "rsrp_count"))
    ues["count_spread"], ues["count_learnt_s"] = count["spread"], count["learnt_s"]
    ues["previous_count"], ues["older_count"] = count["previous"], count["older"]
    ues["downlink_power_db"], ues["uplink_power_db"] = _level(old_tracks, "rsrp_mean"), np.nan
    ues["downlink_power_s"] = ues["last_s"]
    ues["changed_s"], ues["onset_s"], ues["checksum"] = ues["last_s"], -np.inf, np.nan


def _links(is_jammed: NDArray[np.bool_]) -> Records:
    """Format 1 does not say which link of a UE fired. The next clean reports end the spell of the other."""
    links = np.zeros((len(is_jammed), len(LINKS)), records.LINK)
    links["has_fired"] = links["is_firing"] = links["is_struck"] = is_jammed[:, None]
    links["sum_s"] = is_jammed[:, None] * RULE.staying_score * RULE.lull_s
    return links


def _watches(old: Records) -> Records:
    watches = _with_shared_fields(old, records.WATCH)
    watches["state"] = np.where(old["open"], machine.JAMMED, machine.CALM)
    watches["cause"] = np.where(old["vanished"], machine.VANISHING, machine.HARM)
    watches["witnessed_s"], watches["power_change_db"] = old["judged_s"], old["rsrp_change"]
    watches["harm_s"] = watches["concern_s"] = np.maximum(old["heat_s"], 0)
    watches["uplink_votes"], watches["downlink_votes"] = old["links"] & UPLINK, old["links"] & DOWNLINK
    lead = CHANNEL_INDEX[_TRACKED[old["lead"][0]]]
    watches["lead"] = lead
    watches["lead_fall"] = -old["lead_change"] * next((_db_per_unit(each) for each in GAUGES if each.id == lead), 1)
    return watches


def _from_format_1(old: Snapshot) -> dict[str, NDArray[Any]]:
    cells = _with_shared_fields(old["cells"], records.CELL)
    channels, is_open = int(cells["channels"][0]), bool(old["watches"]["open"][0])
    cells["covered_s"], cells["onset_s"], cells["weight"] = cells["judged_s"], -np.inf, is_open

    ues = _with_shared_fields(old["ues"], records.UE)
    _fill_ues(ues, old["tracks"])
    ues["reports"], ues["is_flagged"] = old["ues"]["learnt_reports"], old["ues"]["firing"]

    # The cell's references, which summed up its UEs by their RSRP, become the UEs that it remembers.
    references = old["references"][0, :PLACES]
    kept = np.zeros(len(references), records.UE)
    kept["key"], kept["generation"], kept["last_s"] = -1, cells["generation"], cells["last_s"]
    _fill_ues(kept, references)
    kept["reports"] = WARMUP_REPORTS * (references["reports"] >= _READY_REPORTS).any(axis=1)
    return {
        "cells": cells,
        "watches": _watches(old["watches"]),
        "kept_ues": kept[None],
        "kept_tracks": _tracks(references, channels)[None],
        "kept_links": _links(np.full(len(kept), is_open))[None],
        "ues": ues,
        "tracks": _tracks(old["tracks"], channels),
        "links": _links(ues["is_flagged"]),
        "runs": np.zeros(len(ues), records.RUN),
    }


def _from_format_2(old: Snapshot) -> dict[str, NDArray[Any]]:
    """Format 3 adds what `cell_load` keeps, which is learnt again within a few reports."""
    new = dict(old)
    for name, layout in _WIDER_IN_FORMAT_3.items():
        if not old[name].dtype.names:
            raise TypeError(f"{name} holds no records")
        new[name] = _with_shared_fields(old[name], layout)
    new["links"]["others_prbs"] = new["kept_links"]["others_prbs"] = np.nan
    return new


def upgraded(snapshot: Snapshot) -> Snapshot:
    """A snapshot of an earlier format in the present one, and any other as it is. The caller checks the result."""
    version = snapshot["format_version"].tolist() if "format_version" in snapshot else None
    if version not in ([1], [2]):
        return snapshot
    try:
        with np.errstate(all="ignore"):
            arrays = _from_format_2(_from_format_1(snapshot) if version == [1] else snapshot)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"the saved detector state of format {version[0]} is damaged: {error!r:.100}") from None
    return arrays | {"format_version": np.array([FORMAT_VERSION], np.int64)}
