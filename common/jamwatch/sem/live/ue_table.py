"""Finds a UE's slot in the detector's arrays, with a chained hash table. Slots are reused once their UEs expire.

`buckets` and `Ue.next` hold a slot plus one, and `owners` holds each slot's cell index plus one. So 0 means none, and
zeroed memory is an empty table.
"""

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Ue, UeTable
from jamwatch.sem.live.rounds import silence_s

Indices = NDArray[np.int32]

REFUSED = -1
# Each new UE checks this many slots for expired UEs. That keeps the table at most a seventh larger than it must be.
_SLOTS_SWEPT = 8


@inlined
def _bucket(cell: int, key: int, buckets: int) -> int:
    mixed = (key ^ (key >> 32) ^ (cell << 20)) * 0x2545F4914F6CDD1D
    return (mixed >> 32) & (buckets - 1)


@inlined
def _free(table: UeTable, ues: Records, owners: Indices, buckets: Indices, cells: Records, slot: int) -> None:
    ue, cell = ues[slot], owners[slot] - 1
    bucket = _bucket(cell, ue.key, len(buckets))
    if buckets[bucket] == slot + 1:
        buckets[bucket] = ue.next
    else:
        before = ues[buckets[bucket] - 1]
        while before.next != slot + 1:
            before = ues[before.next - 1]
        before.next = ue.next
    owners[slot], ue.next = 0, table.free
    table.free = slot + 1
    cells[cell].slots -= 1


@inlined
def _take(table: UeTable, ues: Records, owners: Indices, buckets: Indices, cells: Records, cell: int, key: int) -> int:
    slot: int = table.free - 1
    if slot >= 0:
        table.free = ues[slot].next
    else:
        slot = table.used
        table.used += 1
    bucket = _bucket(cell, key, len(buckets))
    owners[slot], ues[slot].key, ues[slot].next = cell + 1, key, buckets[bucket]
    buckets[bucket] = slot + 1
    cells[cell].slots += 1
    return slot


@inlined
def has_expired(ue: Ue, cell: Cell, settings: Settings) -> bool:
    # With slow reports, a UE is not forgotten between two of them.
    expiry_s: float = max(settings.ue_expiry_s, silence_s(cell.period_s))
    return max(cell.last_s, cell.ticked_s) - ue.last_s > expiry_s


@inlined
def find_slot(ues: Records, owners: Indices, buckets: Indices, cell: int, key: int) -> int:
    slot: int = buckets[_bucket(cell, key, len(buckets))] - 1
    while slot >= 0 and (ues[slot].key != key or owners[slot] != cell + 1):
        slot = ues[slot].next - 1
    return slot


@inlined
def admit(
    table: UeTable,
    ues: Records,
    owners: Indices,
    buckets: Indices,
    cells: Records,
    settings: Records,
    cell: int,
    key: int,
) -> int:
    """A slot for a UE that has none, or REFUSED past the limits."""
    for _ in range(min(_SLOTS_SWEPT, table.used)):
        table.sweep = (table.sweep + 1) % table.used
        owner = owners[table.sweep] - 1
        if owner >= 0 and has_expired(ues[table.sweep], cells[owner], settings[owner]):
            _free(table, ues, owners, buckets, cells, table.sweep)
    if cells[cell].slots >= table.max_per_cell or (table.free == 0 and table.used == len(owners)):
        table.refused += 1
        return REFUSED
    return _take(table, ues, owners, buckets, cells, cell, key)


@kernel
def replace_cell_ues(
    tables: Records,
    ues: Records,
    owners: Indices,
    buckets: Indices,
    cells: Records,
    cell: int,
    old_slots: NDArray[np.intp],
    new_ues: Records,
    new_slots: NDArray[np.intp],
) -> None:
    """Replace a cell's UEs with saved ones, and fill `new_slots`. The caller has made sure that there is room.

    The saved `Ue.next` values belong to another table, and are overwritten.
    """
    for slot in old_slots:
        _free(tables[0], ues, owners, buckets, cells, slot)
    for index in range(len(new_ues)):
        slot = new_slots[index] = _take(tables[0], ues, owners, buckets, cells, cell, new_ues[index].key)
        new_ues[index].next = ues[slot].next
        ues[slot] = new_ues[index]
