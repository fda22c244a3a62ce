"""Turns a report's name list into slots: for each value of a record, its name and its column."""

from jamwatch.oran.kpm.kernels.measurement import (
    LONGEST_NAME,
    NAME_SIZE_BITS,
    NAME_SIZE_MASK,
    take_label_item,
    take_measurement,
)
from jamwatch.oran.kpm.kernels.per import align, portable, require, skip_additions, take, take_count, take_length
from jamwatch.oran.kpm.kernels.refusals import MAX_RECORD_VALUES, Refusal
from jamwatch.oran.kpm.kernels.workspace import MAX_SUBSCRIBED_NAMES, REMEMBERED_LIST_BYTES, UNMAPPED, Workspace


@portable
def take_name_list(at: Workspace) -> None:
    """Nodes repeat one list for every UE of every report, so the last one read is remembered."""
    align(at)
    if _repeats_last_list(at):
        at.position += at.list_bits
        return
    start = at.position
    clear_slots(at)
    for _ in range(take_count(at)):
        extended = take(at, 1)
        name = take_measurement(at)
        entry = find_entry(at, name)
        labels = take_length(at)
        require(at, labels > 0, Refusal.OUT_OF_RANGE)
        for _ in range(labels):
            narrowed = take_label_item(at)
            _claim_column(at, add_slot(at, name, narrowed), entry, narrowed)
        skip_additions(at, extended)
    size = (at.position - start + 7) >> 3
    if size <= REMEMBERED_LIST_BYTES:
        for index in range(size):
            at.list_bytes[index] = at.data[(start >> 3) + index]
        at.list_bits = at.position - start


@portable
def use_subscribed_names(at: Workspace, record_size: int) -> None:
    count = record_size if at.by_position else at.subscribed_count[at.subscription]
    require(at, count > 0, Refusal.NO_NAMES)
    clear_slots(at)
    for slot in range(count):
        add_slot(at, 0, False)
        if not at.by_position:
            at.slot_column[slot] = at.subscribed_column[at.subscription * MAX_SUBSCRIBED_NAMES + slot]


@portable
def clear_slots(at: Workspace) -> None:
    at.slot_count = at.list_bits = 0
    for entry in range(at.mapped_count):
        at.best_slot[at.mapped_column[entry]] = UNMAPPED


@portable
def add_slot(at: Workspace, name: int, narrowed: bool) -> int:
    slot: int = at.slot_count
    require(at, slot < MAX_RECORD_VALUES, Refusal.TOO_LARGE)
    at.slot_name[slot] = name
    at.slot_narrowed[slot] = narrowed
    at.slot_column[slot] = UNMAPPED
    at.slot_ue[slot] = 0
    at.slot_count += 1
    return slot


@portable
def find_entry(at: Workspace, name: int) -> int:
    """The name's place in the caller's map."""
    start, size = name >> NAME_SIZE_BITS, name if name < 0 else name & NAME_SIZE_MASK
    for entry in range(at.mapped_count):
        if at.mapped_size[entry] == size:
            same = 0
            while same < size and at.data[start + same] == at.mapped_text[entry * LONGEST_NAME + same]:
                same += 1
            if same >= size:
                return entry
    return UNMAPPED


@portable
def _claim_column(at: Workspace, slot: int, entry: int, narrowed: bool) -> None:
    """A column takes one value: of the best name, then without a label, then the first."""
    if entry == UNMAPPED:
        return
    column, rank = at.mapped_column[entry], 2 * entry + narrowed
    rival = at.best_slot[column]
    if rival != UNMAPPED:
        if at.best_rank[column] <= rank:
            return
        at.slot_column[rival] = UNMAPPED
    at.slot_column[slot], at.best_slot[column], at.best_rank[column] = column, slot, rank


@portable
def _repeats_last_list(at: Workspace) -> bool:
    if at.list_bits == 0 or at.position + at.list_bits > at.end:
        return False
    whole, start = at.list_bits >> 3, at.position >> 3
    here, remembered = at.data[start:], at.list_bytes
    difference = 0
    for index in range(whole):
        difference |= here[index] ^ remembered[index]
    if at.list_bits & 7:
        difference |= (here[whole] ^ remembered[whole]) >> (8 - (at.list_bits & 7))
    return difference == 0
