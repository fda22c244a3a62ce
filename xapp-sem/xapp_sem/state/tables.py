"""Records in memory."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from xapp_sem.state.records import CellRecord, Record, SharedRecord

Kind = TypeVar("Kind", bound=Record)
CellKind = TypeVar("CellKind", bound=CellRecord)
SharedKind = TypeVar("SharedKind", bound=SharedRecord)


class Table(Mapping[str, Kind], Generic[Kind]):
    """Memory is the truth and the store follows, so a change never waits and never fails.

    `on_change` gets the group and the name. `changed_ns` is the time of the last change, and only rises.
    """

    def __init__(self, kind: type[Kind], on_change: Callable[[str, str], None]) -> None:
        self.kind = kind
        self.changed_ns = 0
        self._records: dict[str, Kind] = {}
        self._on_change = on_change

    def __getitem__(self, name: str) -> Kind:
        return self._records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def put(self, name: str, record: Kind) -> None:
        self._records[name] = record
        self._changed(name)

    def update(self, name: str, **fields: Any) -> Kind:
        """Change some fields of a record, and return it. Nothing is saved if it stays the same."""
        changed = self[name].model_copy(update=fields)
        if changed != self[name]:
            self.put(name, changed)
        return self[name]

    def remove(self, name: str) -> None:
        if self._records.pop(name, None) is not None:
            self._changed(name)

    def remove_where(self, condition: Callable[[Kind], bool]) -> None:
        for name in [name for name, record in self._records.items() if condition(record)]:
            self.remove(name)

    def _changed(self, name: str) -> None:
        self.changed_ns = max(time.time_ns(), self.changed_ns + 1)
        self._on_change(self.kind.group, name)


class CellTable(Table[CellKind]):
    """A table of which each shard holds the part for its own cells."""

    def load(self, saved: Mapping[str, CellKind], age: Callable[[CellKind], float]) -> None:
        """Take in what an earlier run saved, and put the table in order, oldest first."""
        self._records = dict(sorted({**saved, **self._records}.items(), key=lambda item: age(item[1])))


class SharedTable(Table[SharedKind]):
    """A table that every shard reads and writes. Any shard that holds the latest copy repairs the store with it."""

    def put(self, name: str, record: SharedKind) -> None:
        # Later than the copy that it replaces, even if this clock is behind or has been set back.
        changed_ns = max(time.time_ns(), self[name].changed_ns + 1 if name in self else 0)
        super().put(name, record.model_copy(update={"changed_ns": changed_ns}))

    def merge(self, saved: Mapping[str, SharedKind]) -> dict[str, SharedKind]:
        """Keep the newer copy of each record, ours or the store's. Return the store's copies that were newer."""
        newer = {
            name: theirs
            for name, theirs in saved.items()
            if name not in self or (theirs != self[name] and _rank(theirs) > _rank(self[name]))
        }
        self._records |= newer
        return newer

    def lacking_in(self, saved: Mapping[str, SharedKind]) -> list[str]:
        return [name for name, ours in self._records.items() if saved.get(name) != ours]


def _rank(record: SharedRecord) -> tuple[int, str]:
    return record.changed_ns, record.model_dump_json()
