"""Tier 1: takes each report through the first three stages, and learns from it."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live import cell_load, census, gauges, rounds, ues
from jamwatch.sem.live.detectors.verdict import judge
from jamwatch.sem.live.gauges import DOWN, GAUGE_COUNT, UP, Values
from jamwatch.sem.live.records import LATE, NEW_ROUND, NEW_UE, REPORT, Records, Settings
from jamwatch.sem.live.residuals import learning, memory
from jamwatch.sem.live.ue_table import REFUSED, admit, find_slot, has_expired

# A second report from a UE within this time is a repeat of the first.
_REPEAT_S = 0.02


@inlined
def _trace(readings: Records, settings: Settings, trace: NDArray[np.float32]) -> None:
    for gauge in range(GAUGE_COUNT):
        reading = readings[gauge]
        trace[0, gauge] = math.nan if math.isnan(reading.sigma_db) else reading.baseline_db
        trace[1, gauge] = reading.sigma_db * (settings.ignored_sigmas + settings.z_threshold)


@kernel
def observe(
    time_s: NDArray[np.float64],
    cell_of: NDArray[np.int32],
    key_of: NDArray[np.int64],
    values: Values,
    settings_of: Records,
    cells: Records,
    kept_ues: Records,
    kept_tracks: Records,
    kept_links: Records,
    tables: Records,
    buckets: NDArray[np.int32],
    owners: NDArray[np.int32],
    all_ues: Records,
    all_tracks: Records,
    all_links: Records,
    report: Values,
    readings: Records,
    findings: Records,
    evidence_of: Records,
    trace: NDArray[np.float32],
) -> None:
    """Fill a zeroed evidence record for each row and, if `trace` has rows, each gauge's baseline and margin in dB.

    `report`, `readings` and `findings` are room to work in, and so is the last row of `all_ues` and `all_links`.
    """
    spare = len(owners)
    for row in range(len(time_s)):
        index, evidence = cell_of[row], evidence_of[row]
        cell, settings = cells[index], settings_of[index]
        now_s = rounds.cell_time_s(cell, time_s[row])
        cell.last_s = max(cell.last_s, now_s)
        evidence.time_s, evidence.offset_s, evidence.cell = now_s, cell.offset_s, index

        slot = find_slot(all_ues, owners, buckets, index, key_of[row])
        is_new = slot < 0 or all_ues[slot].generation != cell.generation or has_expired(all_ues[slot], cell, settings)
        if slot < 0:
            slot = admit(tables[0], all_ues, owners, buckets, cells, settings_of, index, key_of[row])
            if slot == REFUSED:
                cell.ues += 1
                continue
        # A late or repeated report gets a verdict of its own, on a copy of its UE, and so changes nothing.
        is_late = not is_new and now_s < all_ues[slot].last_s + _REPEAT_S
        if is_late:
            all_ues[spare] = all_ues[slot]
            all_links[spare, UP], all_links[spare, DOWN] = all_links[slot, UP], all_links[slot, DOWN]
        ue, links, tracks = all_ues[spare if is_late else slot], all_links[spare if is_late else slot], all_tracks[slot]
        if is_new:
            ues.start_afresh(ue, tracks, links, cell, now_s)
        evidence.slot, evidence.kind = slot, LATE if is_late else REPORT + NEW_UE * is_new
        if not is_late and rounds.is_round_over(cell, now_s, ue.round == cell.round):
            evidence.kind |= NEW_ROUND
            cell_load.end_round(cell)
            rounds.start_round(cell, cell.last_s)
        step_s = max(cell.period_s if is_late else min(now_s - ue.last_s, 2 * cell.period_s), _REPEAT_S)
        if now_s - ue.last_s > step_s:
            ues.skip(tracks, links, now_s - ue.last_s - step_s)

        present = gauges.sanitise(values, row, report)
        if gauges.read(ue, report, now_s, settings, readings) and ue.reports > ues.ATTACHING_REPORTS and not is_late:
            for gauge in range(GAUGE_COUNT):
                learning.forget_power(tracks[gauge])
        cell_load.add_to_readings(ue, links, cell, report, settings, readings)
        if not is_late and memory.is_due_to_recall(ue, cell):
            memory.recall(
                ue, tracks, links, readings, cell, kept_ues[index], kept_tracks[index], kept_links[index], settings
            )
        is_flagged = judge(ue, tracks, links, cell, readings, report, step_s, settings, findings, evidence)
        if present == 0 and ue.reports >= ues.WARMUP_REPORTS:
            evidence.detectors |= ensemble.ABRUPT
        if len(trace):
            _trace(readings, settings, trace[row])
        if not is_late:
            cell.channels |= present
            cell_load.count_in(ue, links, cell, report, present, settings)
            census.count_in(ue, links, cell, is_flagged, settings, evidence)
            if not gauges.is_frozen(ue, now_s, settings.stale_s) or ue.is_flagged:
                ues.learn(ue, tracks, links, cell, readings, report, step_s, settings)
            memory.keep(ue, tracks, links, cell, kept_ues[index], kept_tracks[index], kept_links[index])
