"""Tier 1: takes each report through the first three stages, and learns from it."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live import cell_load, gauges, rounds, ue_counts, ues
from jamwatch.sem.live.detectors.verdict import judge
from jamwatch.sem.live.gauges import DOWN, GAUGE_COUNT, UP, Values
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import LATE, NEW_ROUND, NEW_UE, REPORT
from jamwatch.sem.live.records.settings import Settings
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
    remembered_ues: Records,
    remembered_histories: Records,
    remembered_links: Records,
    tables: Records,
    buckets: NDArray[np.int32],
    owners: NDArray[np.int32],
    all_ues: Records,
    all_histories: Records,
    all_links: Records,
    report: Values,
    readings: Records,
    findings: Records,
    evidence_of: Records,
    trace: NDArray[np.float32],
) -> None:
    """Fill in each row's zeroed evidence and, if `trace` has rows, each gauge's baseline and margin in dB.

    `report`, `readings` and `findings` are scratch space, and so is the last row of `all_ues` and `all_links`.
    """
    spare_slot = len(owners)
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
        # A late or repeated report is judged on a copy of its UE, so it gets a decision and changes nothing.
        is_late = not is_new and now_s < all_ues[slot].last_s + _REPEAT_S
        if is_late:
            all_ues[spare_slot] = all_ues[slot]
            all_links[spare_slot, UP], all_links[spare_slot, DOWN] = all_links[slot, UP], all_links[slot, DOWN]
        working_slot = spare_slot if is_late else slot
        ue, links, histories = all_ues[working_slot], all_links[working_slot], all_histories[slot]
        if is_new:
            ues.start_afresh(ue, histories, links, cell, now_s)
        evidence.slot, evidence.facts = slot, LATE if is_late else REPORT + NEW_UE * is_new
        if not is_late and rounds.is_round_over(cell, now_s, ue.round == cell.round):
            evidence.facts |= NEW_ROUND
            cell_load.end_round(cell)
            rounds.start_round(cell, cell.last_s)
        # A report stands for the time since the last one, up to two periods. The rest of a longer gap is an absence.
        elapsed_s = max(cell.period_s if is_late else min(now_s - ue.last_s, 2 * cell.period_s), _REPEAT_S)
        if now_s - ue.last_s > elapsed_s:
            ues.add_absence(histories, links, now_s - ue.last_s - elapsed_s)

        present = gauges.sanitise(values, row, report)
        has_new_power_channel = gauges.read(ue, report, now_s, settings, readings)
        if has_new_power_channel and ue.reports > ues.ATTACHING_REPORTS and not is_late:
            for gauge in range(GAUGE_COUNT):
                learning.forget_power(histories[gauge])
        cell_load.add_to_readings(ue, links, cell, report, settings, readings)
        if not is_late and memory.needs_remembered_baselines(ue, cell):
            memory.recall(
                ue,
                histories,
                links,
                readings,
                cell,
                remembered_ues[index],
                remembered_histories[index],
                remembered_links[index],
                settings,
            )
        is_flagged = judge(ue, histories, links, cell, readings, report, elapsed_s, settings, findings, evidence)
        # The paper counts a gap in the measurements as an abrupt change.
        if present == 0 and ue.reports >= ues.WARMUP_REPORTS:
            evidence.detectors |= ensemble.ABRUPT
        if len(trace):
            _trace(readings, settings, trace[row])
        if not is_late:
            cell.channels |= present
            cell_load.count_report(ue, links, cell, report, present, settings)
            ue_counts.count_report(ue, links, cell, is_flagged, settings, evidence)
            if not gauges.is_frozen(ue, now_s, settings.stale_s) or ue.is_flagged:
                ues.learn(ue, histories, links, cell, readings, report, elapsed_s, settings)
            memory.remember(
                ue, histories, links, cell, remembered_ues[index], remembered_histories[index], remembered_links[index]
            )
