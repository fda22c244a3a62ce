"""Reads a KPM indication message of format 1, 2 or 3 into the workspace's rows and values."""

import math

from jamwatch.oran.kpm.kernels.measurement import take_condition, take_condition_count, take_measurement
from jamwatch.oran.kpm.kernels.names import add_slot, clear_slots, find_entry, take_name_list, use_subscribed_names
from jamwatch.oran.kpm.kernels.per import (
    enter,
    finish,
    leave,
    portable,
    require,
    skip_additions,
    skip_open,
    take,
    take_count,
    take_enumerated,
    take_length,
    take_wide,
)
from jamwatch.oran.kpm.kernels.real import take_real
from jamwatch.oran.kpm.kernels.refusals import MAX_FORMAT_2_UES, MAX_ROWS, MAX_VALUES, Refusal
from jamwatch.oran.kpm.kernels.ue_id import NO_UE, take_ue
from jamwatch.oran.kpm.kernels.workspace import UNMAPPED, Workspace

INTEGER_VALUE, REAL_VALUE, NO_VALUE = range(3)


@portable
def take_message(at: Workspace) -> None:
    extended = take(at, 1)
    message_format = take_enumerated(at, 1, 2) + 1
    require(at, message_format <= 3, Refusal.UNKNOWN_FORMAT)
    if message_format == 1:
        _take_format_1(at, NO_UE)
    elif message_format == 2:
        _take_format_2(at)
    else:
        outside = enter(at)
        _take_format_3(at)
        finish(at)
        leave(at, outside)
    skip_additions(at, extended)
    finish(at)


@portable
def _take_format_1(at: Workspace, ue: int) -> None:
    extended, has_names, has_period = take(at, 1), take(at, 1), take(at, 1)
    records, record_size = _take_data(at)
    if has_names:
        take_name_list(at)
    else:
        use_subscribed_names(at, record_size)
    at.matched_ue[0] = ue
    _place_values(at, records, record_size, 1, has_period)
    skip_additions(at, extended)


@portable
def _take_format_2(at: Workspace) -> None:
    """A record holds, for each measurement, a value for each UE that matched it."""
    extended, has_period = take(at, 1), take(at, 1)
    records, record_size = _take_data(at)
    clear_slots(at)
    ues = 0
    for _ in range(take_count(at)):
        item_extended, has_ues = take(at, 1), take(at, 1)
        name = take_measurement(at)
        entry = find_entry(at, name)
        for _ in range(take_condition_count(at)):
            take_condition(at)
        require(at, has_ues != 0 or item_extended == 0, Refusal.UES_PER_PERIOD)
        for _ in range(take_count(at) if has_ues else 1):
            ue = NO_UE
            if has_ues:
                ue_extended = take(at, 1)
                ue = take_ue(at)
                skip_additions(at, ue_extended)
            index = 0
            while index < ues and at.matched_ue[index] != ue:
                index += 1
            require(at, index < MAX_FORMAT_2_UES, Refusal.TOO_LARGE)
            at.matched_ue[index] = ue
            ues = max(ues, index + 1)
            slot = add_slot(at, name, False)
            at.slot_ue[slot] = index
            if entry != UNMAPPED and _claims_column(at, entry):
                at.slot_column[slot] = at.mapped_column[entry]
        skip_additions(at, item_extended)
    _place_values(at, records, record_size, ues, has_period)
    skip_additions(at, extended)


@portable
def _claims_column(at: Workspace, entry: int) -> bool:
    """In format 2 a later value overwrites an earlier one, so a name may follow only a worse one into a column."""
    column = at.mapped_column[entry]
    if at.best_slot[column] != UNMAPPED and at.best_rank[column] < entry:
        return False
    at.best_slot[column], at.best_rank[column] = 0, entry
    return True


@portable
def _take_format_3(at: Workspace) -> None:
    extended = take(at, 1)
    for _ in range(take_count(at)):
        item_extended = take(at, 1)
        _take_format_1(at, take_ue(at))
        skip_additions(at, item_extended)
    skip_additions(at, extended)


@portable
def _take_data(at: Workspace) -> tuple[int, int]:
    """Append the values, whose names come later. Returns the number of records and the size of each."""
    records, record_size = take_count(at), 0
    for record in range(records):
        extended, has_incomplete_flag = take(at, 1), take(at, 1)
        size = take_length(at)
        require(at, size > 0 and (record == 0 or size == record_size), Refusal.VALUE_COUNT)
        require(at, at.value_count + size <= MAX_VALUES, Refusal.TOO_LARGE)
        record_size = size
        for index in range(at.value_count, at.value_count + size):
            at.value[index] = _take_value(at)
        at.value_count += size
        if has_incomplete_flag:
            take_enumerated(at, 0, 1)
        skip_additions(at, extended)
    return records, record_size


@portable
def _take_value(at: Workspace) -> float:
    choice = take_enumerated(at, 2, 3)
    if choice == INTEGER_VALUE:
        return float(take_wide(at, 4))
    if choice == REAL_VALUE:
        return take_real(at)
    if choice != NO_VALUE:
        # Such as "not satisfied" of KPM 4.00. OCUDU leaves out its length, and the next value must not pass for one.
        before = at.position
        skip_open(at)
        require(at, at.position - before >= 16, Refusal.OUT_OF_RANGE)
    return math.nan


@portable
def _place_values(at: Workspace, records: int, record_size: int, ues: int, has_period: int) -> None:
    """Read the granularity, and give each matched UE a row for each record, oldest first."""
    period_s = (take_wide(at, 4) + 1) / 1000 if has_period else 0.0
    require(at, record_size == at.slot_count, Refusal.VALUE_COUNT)
    require(at, at.row_count + ues * records <= MAX_ROWS, Refusal.TOO_LARGE)
    index = at.value_count - records * record_size
    for record in range(records):
        for ue in range(ues):
            row = at.row_count + ue * records + record
            at.row_ue[row] = at.matched_ue[ue]
            at.row_age_s[row] = (records - 1 - record) * period_s
        for slot in range(record_size):
            at.value_row[index] = at.row_count + at.slot_ue[slot] * records + record
            at.value_column[index] = at.slot_column[slot]
            at.value_name[index] = at.slot_name[slot]
            at.value_narrowed[index] = at.slot_narrowed[slot]
            index += 1
    at.row_count += ues * records
