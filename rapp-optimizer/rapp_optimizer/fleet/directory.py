"""What operators call each cell, and where it is. The database keeps it, and each xApp gets a copy for its pages."""

import heapq
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from os.path import commonprefix

from sqlalchemy import delete, insert, select

from jamwatch.api.on_call import CellDetails, DatedCellDetails
from jamwatch.errors import InputError
from jamwatch.policy.documents import unknown_name
from jamwatch.wording import some_of
from rapp_optimizer.errors import NotFoundError
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellDetailsRow

MAX_CELLS = 20_000
# An xApp takes a body of 1 MiB, and one cell's neighbours can take 16 KiB.
_CELLS_PER_REQUEST = 50
_NAMES_COMPARED = 200


class CellDirectory:
    """Emptied details keep their row, so that an xApp's older copy does not bring them back."""

    def __init__(self, links: Sequence[XappLink], database: Database) -> None:
        self._links, self._database, self._changing = links, database, threading.RLock()
        with database.reading() as session:
            rows = session.scalars(select(CellDetailsRow))
            self._held = {row.cell: DatedCellDetails.model_validate(row, from_attributes=True) for row in rows}

    def of(self, cell: str) -> DatedCellDetails | None:
        details = self._held.get(cell)
        return None if details is None or details.is_empty else details

    def all(self) -> list[DatedCellDetails]:
        return [details for _, details in sorted(self._held.items()) if not details.is_empty]

    def find(self, texts: Iterable[str], listed: Collection[str]) -> list[str]:
        """The ids of the listed cells that the texts name."""
        lookup, found = _lookup(listed, self._held.values()), []
        for text in texts:
            if (cell := lookup(text)) is None:
                names = [*listed, *(details.name for details in self.all() if details.cell in listed)]
                raise NotFoundError(f"no xApp has a cell {text!r}: {unknown_name(text, _most_like(text, names))}")
            found.append(cell)
        return list(dict.fromkeys(found))

    def id_of(self, text: str) -> str:
        """The id of the cell that has this name, also if it is retired. Any other text is taken for an id."""
        return text if text in self._held else _lookup(self._held, self._held.values())(text) or text

    def set(self, given: Sequence[CellDetails], listed: Collection[str]) -> tuple[list[str], int]:
        """Replace these cells' details, all or none. Returns their ids, and how many changed.

        A cell may be described before it connects. A neighbour has to be listed or described, which catches a slip.
        """
        with self._changing:
            ids = _lookup({*listed, *(details.cell for details in self.all())}, ())
            given = [each.model_copy(update={"cell": ids(each.cell) or each.cell}) for each in given]
            if repeated := [
                cell for cell, times in Counter(each.cell.casefold() for each in given).items() if times > 1
            ]:
                raise InputError(f"more than one row is for {some_of(repeated)}")
            after: dict[str, CellDetails] = {**self._held, **{each.cell: each for each in given}}
            described = {cell for cell, details in after.items() if not details.is_empty}
            if len(described) > MAX_CELLS:
                raise InputError(f"more than the limit of {MAX_CELLS:,} cells would have details")
            lookup = _lookup({*listed, *described}, after.values())
            changed = [dated for each in given if (dated := self._dated_if_new(each, lookup))]
            self._store(changed)
        return [each.cell for each in given], len(changed)

    def exchange(self, link: XappLink) -> None:
        """Give an xApp what it lacks, and take what was set on it directly."""
        if link.problem:
            return
        theirs = {view.cell: view.details for view in link.cells}
        with self._changing:
            self._store([each for cell, each in theirs.items() if each and _is_later(each, self._held.get(cell))])
        lacking = [ours for cell, each in theirs.items() if (ours := self._held.get(cell)) and _is_later(ours, each)]
        for first in range(0, len(lacking), _CELLS_PER_REQUEST):
            link.ask("PUT", "cell-details", [each.model_dump() for each in lacking[first : first + _CELLS_PER_REQUEST]])

    def _dated_if_new(self, given: CellDetails, lookup: Callable[[str], str | None]) -> DatedCellDetails | None:
        held = self._held.get(given.cell)
        found = {text: text if held and text in held.neighbours else lookup(text) for text in given.neighbours}
        if unknown := [text for text, cell in found.items() if cell is None]:
            raise InputError(f"{given.cell}: its neighbour {unknown[0]!r} is not a cell that is listed or described")
        if given.cell in found.values():
            raise InputError(f"{given.cell}: a cell is not its own neighbour")
        fields = given.model_dump() | {"neighbours": tuple(dict.fromkeys(found.values()))}
        if held.model_dump(exclude={"changed_s"}) == fields if held else given.is_empty:
            return None
        return DatedCellDetails(**fields, changed_s=max(time.time(), held.changed_s + 0.001 if held else 0))

    def _store(self, changed: Sequence[DatedCellDetails]) -> None:
        if changed:
            with self._database.writing() as session:
                session.execute(delete(CellDetailsRow).where(CellDetailsRow.cell.in_([each.cell for each in changed])))
                session.execute(insert(CellDetailsRow), [each.model_dump(mode="json") for each in changed])
            # Replaced and not changed in place, since other threads read it.
            self._held = self._held | {each.cell: each for each in changed}


def _is_later(details: DatedCellDetails, other: DatedCellDetails | None) -> bool:
    return other is None or details.changed_s > other.changed_s


def _most_like(text: str, names: Iterable[str]) -> list[str]:
    """A slip leaves the start and the end alike. To compare thousands of like ids in full would take seconds."""

    def shared_characters(name: str) -> int:
        return len(commonprefix([text, name])) + len(commonprefix([text[::-1], name[::-1]]))  # noqa: RUF071

    return heapq.nlargest(_NAMES_COMPARED, names, key=shared_characters)


def _lookup(cells: Collection[str], described: Iterable[CellDetails]) -> Callable[[str], str | None]:
    """Finds one of the cells by its id or its name, in any letter case."""
    ids, meanings = set(cells), defaultdict[str, set[str]](set)
    for cell in ids:
        meanings[cell.casefold()].add(cell)
    for details in described:
        if details.name and details.cell in ids:
            meanings[details.name.casefold()].add(details.cell)

    def find(text: str) -> str | None:
        found = [text] if text in ids else sorted(meanings.get(text.strip().casefold(), ()))
        if len(found) > 1:
            raise InputError(f"{text!r} could be {some_of(found, separator=' or ')}; give the cell's id")
        return found[0] if found else None

    return find
