"""Converts a cell that was saved in an earlier format: its clock, its baselines and its open incident."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, DOWNLINK, UPLINK, Channel, Role
from jamwatch.sem.live import former_names
from jamwatch.sem.live.cell import machine
from jamwatch.sem.live.gauges import GAUGES, KBPS, LINKS, SINR_DB_PER_RATE_DB
from jamwatch.sem.live.records.cell import ALERT, CELL
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.ue import HISTORY, LINK, UE, UE_FLAG
from jamwatch.sem.live.residuals.loss import READY_REPORTS
from jamwatch.sem.live.residuals.memory import REMEMBERED_UES
from jamwatch.sem.live.rule import RULE
from jamwatch.sem.live.ues import WARMUP_REPORTS

Snapshot = Mapping[str, NDArray[Any]]

FORMAT_VERSION = 4
_LAYOUTS = {
    "cells": CELL,
    "alerts": ALERT,
    "ue_flags": UE_FLAG,
    **dict.fromkeys(("ues", "remembered_ues"), UE),
    **dict.fromkeys(("histories", "remembered_histories"), HISTORY),
    **dict.fromkeys(("links", "remembered_links"), LINK),
}

# Format 1 has a baseline for each of these, in the channel's unit. Throughput is in dB per PRB, and PRBs are in dB.
_TRACKED = (
    "rsrp_mean", "rsrp_count", "ul_snr", "ul_mcs", "ul_bler", "dl_sinr", "rsrq", "cqi", "dl_mcs", "dl_bler",
    "dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs",
)  # fmt: skip
_READY_REPORTS = 5
_SIGMA_PER_SPREAD = math.sqrt(math.pi / 2)


def _db_per_unit(channel: Channel) -> float:
    return SINR_DB_PER_RATE_DB if channel.role == Role.THROUGHPUT else channel.db_per_unit


def _with_shared_fields(old: Records, array_name: str) -> Records:
    """Records in the present layout of this array, with each field that the old ones have too, and otherwise zero."""
    if not old.dtype.names:
        raise TypeError(f"{array_name} holds no records")
    new = np.zeros(old.shape, _LAYOUTS[array_name])
    for old_name in old.dtype.names:
        name = former_names.FIELDS[array_name].get(old_name, old_name)
        if name in (new.dtype.names or ()):
            new[name] = old[old_name]
    return new


def _level(old_histories: Records, name: str) -> NDArray[np.float32]:
    history = old_histories[:, _TRACKED.index(name)]
    return np.where(history["reports"] >= _READY_REPORTS, history["level"], np.nan)


def _load_db(old_histories: Records, gauge: Channel) -> NDArray[np.float32] | float:
    if gauge.role == Role.THROUGHPUT:
        return SINR_DB_PER_RATE_DB * _level(old_histories, gauge.name.replace("kbps", "prbs"))
    if gauge.link == UPLINK:
        return RULE.upload_spreading_ratio * (_level(old_histories, "ul_kbps") + _level(old_histories, "ul_prbs"))
    return math.nan


def _histories(old_histories: Records, channels: int) -> Records:
    histories = np.zeros((len(old_histories), len(GAUGES)), HISTORY)
    histories["previous_db"] = histories["lowest_db"] = histories["highest_db"] = np.nan
    for index, gauge in enumerate(GAUGES):
        if gauge.name not in _TRACKED:
            continue
        old, history = old_histories[:, _TRACKED.index(gauge.name)], histories[:, index]
        level = _level(old_histories, gauge.name)
        if gauge.role == Role.ERRORS and not channels >> int(KBPS[LINKS.index(gauge.link)]) & 1:
            level = np.maximum(level, RULE.target_bler)
        history["reports"] = READY_REPORTS * ~np.isnan(level)
        history["recent_db"] = history["normal_db"] = history["moving_mean_db"] = level * _db_per_unit(gauge)
        history["recent_power_db"] = history["normal_power_db"] = _level(old_histories, "rsrp_mean")
        history["recent_load_db"] = history["normal_load_db"] = _load_db(old_histories, gauge)
        sigma_db = _SIGMA_PER_SPREAD * old["spread"] * _db_per_unit(gauge)
        history["variance_db2"] = history["pending_variance_db2"] = sigma_db**2
        history["learnt_s"] = history["settled_s"] = old["learnt_s"]
        history["previous_db"] = old["previous"] * _db_per_unit(gauge)
    return histories


def _fill_ues(ues: Records, old_histories: Records) -> None:
    count = old_histories[:, _TRACKED.index("rsrp_count")]
    ues["usual_count"] = np.nan_to_num(_level(old_histories, "rsrp_count"))
    ues["count_spread"], ues["count_learnt_s"] = count["spread"], count["learnt_s"]
    ues["previous_count"], ues["older_count"] = count["previous"], count["older"]
    ues["downlink_power_db"], ues["uplink_power_db"] = _level(old_histories, "rsrp_mean"), np.nan
    ues["downlink_power_s"] = ues["last_s"]
    ues["changed_s"], ues["onset_s"], ues["checksum"] = ues["last_s"], -np.inf, np.nan


def _links(is_jammed: NDArray[np.bool_]) -> Records:
    """Format 1 does not say which link of a UE fired. The next clean reports end the excursion of the other."""
    links = np.zeros((len(is_jammed), len(LINKS)), LINK)
    links["has_fired"] = links["is_firing"] = links["has_harmful_step"] = is_jammed[:, None]
    links["cusum_s"] = is_jammed[:, None] * RULE.sustain_score * RULE.clean_gap_s
    return links


def _alerts(old: Records) -> Records:
    alerts = _with_shared_fields(old, "alerts")
    alerts["state"] = np.where(old["open"], machine.JAMMED, machine.CALM)
    alerts["cause"] = np.where(old["vanished"], machine.VANISHING, machine.HARM)
    alerts["last_evidence_s"], alerts["power_change_db"] = old["judged_s"], old["rsrp_change"]
    alerts["harm_s"] = alerts["concern_s"] = np.maximum(old["heat_s"], 0)
    alerts["uplink_votes"], alerts["downlink_votes"] = old["links"] & UPLINK, old["links"] & DOWNLINK
    main_channel = CHANNEL_INDEX[_TRACKED[old["lead"][0]]]
    db_per_unit = next((_db_per_unit(each) for each in GAUGES if each.id == main_channel), 1)
    alerts["main_channel"], alerts["main_channel_fall"] = main_channel, -old["lead_change"] * db_per_unit
    return alerts


def _from_format_1(old: Snapshot) -> dict[str, NDArray[Any]]:
    cells = _with_shared_fields(old["cells"], "cells")
    channels, is_open = int(cells["channels"][0]), bool(old["watches"]["open"][0])
    cells["covered_s"], cells["onset_s"], cells["flag_weight"] = cells["judged_s"], -np.inf, is_open

    ues = _with_shared_fields(old["ues"], "ues")
    _fill_ues(ues, old["tracks"])
    ues["reports"], ues["is_flagged"] = old["ues"]["learnt_reports"], old["ues"]["firing"]

    # The cell's references, which summed up its UEs by their RSRP, become the UEs that it remembers.
    references = old["references"][0, :REMEMBERED_UES]
    remembered = np.zeros(len(references), UE)
    remembered["key"], remembered["generation"], remembered["last_s"] = -1, cells["generation"], cells["last_s"]
    _fill_ues(remembered, references)
    remembered["reports"] = WARMUP_REPORTS * (references["reports"] >= _READY_REPORTS).any(axis=1)
    return {
        "cells": cells,
        "alerts": _alerts(old["watches"]),
        "remembered_ues": remembered[None],
        "remembered_histories": _histories(references, channels)[None],
        "remembered_links": _links(np.full(len(remembered), is_open))[None],
        "ues": ues,
        "histories": _histories(old["tracks"], channels),
        "links": _links(ues["is_flagged"]),
        "ue_flags": np.zeros(len(ues), UE_FLAG),
    }


def _from_format_2_or_3(old: Snapshot) -> dict[str, NDArray[Any]]:
    renamed = {former_names.ARRAYS.get(name, name): array for name, array in old.items()}
    return {name: _with_shared_fields(renamed[name], name) for name in _LAYOUTS}


def upgraded(snapshot: Snapshot) -> Snapshot:
    """A snapshot of an earlier format in the present one, and any other as it is. The caller checks the result."""
    version = snapshot["format_version"].tolist() if "format_version" in snapshot else None
    if version not in ([1], [2], [3]):
        return snapshot
    try:
        with np.errstate(all="ignore"):
            arrays = _from_format_1(snapshot) if version == [1] else _from_format_2_or_3(snapshot)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"the saved detector state of format {version[0]} is damaged: {error!r:.100}") from None
    if version != [3]:
        # Format 3 added what `cell_load` keeps, which is learnt again within a few reports.
        arrays["links"]["others_prbs"] = arrays["remembered_links"]["others_prbs"] = np.nan
    return arrays | {"format_version": np.array([FORMAT_VERSION], np.int64)}
