"""RMR route tables: the text that a route manager pushes, and the look-up of a message's targets."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from jamwatch.errors import InputError
from jamwatch.oran.rmr.message import NO_SUBSCRIPTION
from jamwatch.oran.rmr.settings import split_address

BY_MEID = "%meid"
MAX_ENTRIES = 500_000  # A RIC holds at most 65,534 subscriptions, each with up to seven routes.
_COMMENT = re.compile(r"(?:^|\s)#")
_NUMBER = re.compile(r"-?[0-9]{1,10}")
_NO_ID = "<id-missing>"
_BLOCKS = ("newrt", "updatert", "meid_map")

Key = tuple[int, int]  # Message type and sub_id.
K = TypeVar("K")
V = TypeVar("V")


class Outcome(NamedTuple):
    """What became of one block; `error` is None if it was taken."""

    table_id: str = _NO_ID
    error: str | None = None

    def payload(self) -> bytes:
        return f"{'ERR' if self.error else 'OK'} {self.table_id} {self.error or ''}\n\0".encode()


@dataclass(slots=True)
class _Route:
    """Each group gets a copy; its members take turns."""

    groups: list[list[str]]
    turn: int = -1


@dataclass
class _Block:
    """Changes that wait for the block's end. None removes an entry."""

    kind: str
    table_id: str
    records: int = 0
    routes: dict[Key, _Route | None] = field(default_factory=dict)
    owners: dict[str, str | None] = field(default_factory=dict)


class RouteTable:
    """The routes of the process that is known by `own_addresses`. A block takes effect whole, at its end."""

    def __init__(self, own_addresses: Collection[str] = ()) -> None:
        self.own_addresses = own_addresses
        self.revision = 0
        self.has_full_table = False
        self.skipped_records = 0
        self._routes: dict[Key, _Route] = {}
        self._owners: dict[str, str] = {}
        self._open: dict[bool, _Block] = {}  # A node map and a route block may be open together.

    def apply(self, text: str, *, seed: bool = False) -> list[Outcome]:
        """Take whole lines, and return an outcome for each block that they end. A block may span several calls."""
        outcomes = []
        for line in text.splitlines():
            kind, *fields = (part.strip() for part in _COMMENT.split(line, maxsplit=1)[0].split("|"))
            try:
                if kind in _BLOCKS:
                    outcomes += self._delimit(kind, fields, seed)
                elif kind:
                    self._record(kind, fields)
            except InputError:
                self.skipped_records += 1  # Real tables hold such lines, and the rest of them is good.
        return outcomes

    def targets(self, message_type: int, sub_id: int = NO_SUBSCRIPTION, meid: str = "") -> list[str]:
        """The addresses that each get a copy of the next such message."""
        route = self._find(message_type, sub_id)
        if route is None:
            return []
        route.turn += 1
        targets = [group[route.turn % len(group)] for group in route.groups]
        if BY_MEID in targets:
            return [self._owners[meid]] if meid in self._owners else []
        return targets

    def text(self) -> str:
        """The table as a route file."""
        routes = [
            f"mse|{message_type}|{sub_id}|{';'.join(map(','.join, route.groups))}"
            for (message_type, sub_id), route in self._routes.items()
        ]
        owners = [f"mme_ar|{owner}|{meid}" for meid, owner in self._owners.items()]
        return "\n".join(["newrt|start", *routes, "newrt|end", "meid_map|start", *owners, "meid_map|end", ""])

    def _find(self, message_type: int, sub_id: int) -> _Route | None:
        return self._routes.get((message_type, sub_id)) or self._routes.get((message_type, NO_SUBSCRIPTION))

    def _delimit(self, kind: str, fields: list[str], seed: bool) -> list[Outcome]:
        edge, argument, *_ = *fields, "", ""
        is_map = kind == "meid_map"
        if edge in ("start", "begin"):
            self._open[is_map] = _Block(kind, argument[:64] or _NO_ID)
            return []
        if edge != "end":
            raise InputError("a block neither starts nor ends")
        block = self._open.pop(is_map, None)
        if block is None or block.kind != kind:
            return [Outcome(_NO_ID, f"{kind} ends, but did not start")]
        if argument and not (_NUMBER.fullmatch(argument) and int(argument) == block.records):
            return [Outcome(block.table_id, f"missing table records: expected {argument[:16]} got {block.records}")]
        return [Outcome(block.table_id, self._commit(block, seed))]

    def _commit(self, block: _Block, seed: bool) -> str | None:
        if block.kind == "updatert" and not self.has_full_table:
            return "an update came before a full table"
        routes = {} if block.kind == "newrt" else self._routes
        added = len(block.routes) + len(block.owners)
        if len(routes) + len(self._owners) + added > MAX_ENTRIES:
            return f"the table would pass the limit of {MAX_ENTRIES} entries"
        _change(routes, block.routes)
        _change(self._owners, block.owners)
        self._routes = routes
        self.has_full_table |= block.kind == "newrt" and not seed
        self.revision += 1
        return None

    def _record(self, kind: str, fields: list[str]) -> None:
        block = self._open.get(kind.startswith("mme_"))
        if block is None or len(block.routes) + len(block.owners) > MAX_ENTRIES:
            raise InputError("a record is outside any block, or past the limit")
        if kind in ("mse", "rte", "del", "mme_ar", "mme_del"):
            block.records += 1
        match kind, fields:
            case ("mse", [sent, sub_id, targets, *_]) | ("rte", [sent, targets, sub_id, *_]):
                self._add_route(block, sent, sub_id, targets)
            case "rte", [sent, targets]:
                self._add_route(block, sent, str(NO_SUBSCRIPTION), targets)
            case "del", [message_type, sub_id, *_]:
                block.routes[_number(message_type), _number(sub_id)] = None
            case "mme_ar", [owner, meids, *_]:
                split_address(owner)
                block.owners.update(dict.fromkeys(meids.split(), owner))
            case "mme_del", [meids, *_]:
                block.owners.update(dict.fromkeys(meids.split()))
            case _:
                raise InputError("an unknown or incomplete record")

    def _add_route(self, block: _Block, sent: str, sub_id: str, targets: str) -> None:
        message_type, *senders = (part.strip() for part in sent.split(","))
        key = _number(message_type), _number(sub_id)
        if senders and not any(sender in self.own_addresses for sender in senders):
            return
        groups = [[item for item in _items(group, ",") if self._is_peer(item)] for group in _items(targets, ";")]
        block.routes[key] = _Route([group for group in groups if group]) if any(groups) else None

    def _is_peer(self, target: str) -> bool:
        if target != BY_MEID:
            split_address(target)
        return target not in self.own_addresses


def _items(text: str, separator: str) -> list[str]:
    return [item for part in text.split(separator) if (item := part.strip())]


def _number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise InputError("not a number")
    return int(text)


def _change(entries: dict[K, V], changes: dict[K, V | None]) -> None:
    for key, value in changes.items():
        if value is None:
            entries.pop(key, None)
        else:
            entries[key] = value
