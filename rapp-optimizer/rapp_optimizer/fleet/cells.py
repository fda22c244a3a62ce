"""Every shard's cells as one list, and the history of their states."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import structlog
from pydantic import Field
from sqlalchemy import delete, select, update

from jamwatch.api.views import CellView
from jamwatch.sem.results import CellState
from rapp_optimizer.data.incidents import JudgedIncident
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.fields import View
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow

log = structlog.get_logger()

_TROUBLE_FIRST = {state: rank for rank, state in enumerate(get_args(CellState))}
_HEARTBEAT_S = 30.0
# Long enough to report on a whole year.
KEEP_STATES_S = 400 * 86_400
_REMEMBERED: dict[str, Any] = {
    "state": "silent",
    "stale": True,
    "channels": (),
    **dict.fromkeys(("ues", "flagged_ues", "policy_revision"), 0),
    **dict.fromkeys(("last_report_s", "period_s", "incident", "policy_id", "shadow")),
}


class Cell(CellView):
    xapp: str
    stale: bool = Field(description="Its xApp does not answer, so the cell is silent and the rest is old.")
    silenced_until_s: float | None = Field(None, description="The end of the silence that covers it now.")


class CellSpan(View):
    cell: str
    state: CellState
    start_s: float
    end_s: float = Field(description="While it is ongoing, this is up to 30 seconds behind.")
    ongoing: bool


class FleetCells:
    def __init__(self, links: Sequence[XappLink], directory: CellDirectory, database: Database) -> None:
        self._links, self._directory = links, directory
        self._database = database
        self._stored_states: dict[str, CellState] | None = None
        self._heartbeat_s = 0.0
        with database.reading() as session:
            self._of_last_run = set(session.scalars(select(CellSpanRow.cell).where(CellSpanRow.ongoing)))

    def all(self) -> list[Cell]:
        """Trouble first. Lost sight of a cell never reads as clear."""
        owners = self._owners()
        found: list[dict[str, Any]] = [
            vars(view) | {"state": _state(link, view), "xapp": link.name, "stale": bool(link.problem)}
            for link, view in owners.values()
        ]
        # The history does not say which shard had a cell.
        unheard = ", ".join(link.name for link in self._links if link.last_answer_s is None)
        found += [{"cell": cell, "xapp": unheard, **_REMEMBERED} for cell in self._remembered() - owners.keys()]
        silenced = self._silenced_until_s([each["cell"] for each in found])
        cells = [
            Cell(**each | {"details": self._directory.of(each["cell"]), "silenced_until_s": silenced.get(each["cell"])})
            for each in found
        ]
        return sorted(cells, key=lambda cell: (_TROUBLE_FIRST[cell.state], cell.cell))

    def names(self) -> set[str]:
        return self._remembered() | set(self._owners())

    def find(self, texts: Iterable[str]) -> list[str]:
        """The ids of the cells that have these ids or names. Raises NotFoundError for any other."""
        return self._directory.find(texts, self.names())

    def accept_level(self, text: str, author: str) -> Cell:
        link, view = self._owner(text)
        link.accept_level(view.cell)
        log.info("level accepted", cell=view.cell, author=author)
        return next(known for known in self.all() if known.cell == view.cell)

    def retire(self, text: str, author: str) -> None:
        self._owner(text)[0].poll()  # It may have come back since it was last listed.
        link, view = self._owner(text)
        if view.incident:
            raise ConflictError(f"{view.cell!r} has an open incident; end that first, by accepting its level")
        if view.state != "silent":
            raise ConflictError(f"{view.cell!r} is still connected; only a cell whose node is gone can be retired")
        link.retire(view.cell)
        log.info("cell retired", cell=view.cell, author=author)

    def acknowledge(self, incident: JudgedIncident, author: str) -> None:
        """A page goes by its first incident, which may end before the page's other cells do."""
        open_pages = {view.page_id for link in self._links for view in link.cells}
        if incident.closed_s is not None and incident.id not in open_pages:
            raise ConflictError("the incident has ended, so nobody is reminded of it")
        self._owner(incident.cell)[0].acknowledge(incident.id, author)

    def store_states(self) -> None:
        """Write each change of state, and now and then that the rest still hold."""
        if not all(link.was_asked for link in self._links):
            return
        states: dict[str, CellState] = dict.fromkeys(self._remembered(), "silent")
        states |= {cell: _state_in_history(link, view) for cell, (link, view) in self._owners().items()}
        now_s, stored = time.time(), self._stored_states
        is_heartbeat = abs(now_s - self._heartbeat_s) >= _HEARTBEAT_S
        if states == stored and not is_heartbeat:
            return
        ongoing = update(CellSpanRow).where(CellSpanRow.ongoing)
        with self._database.writing() as session:
            if stored is None:
                # Spans from before a restart end at their last heartbeat: nobody watched in between.
                session.execute(ongoing.values(ongoing=False))
                stored = {}
            if is_heartbeat and states:
                session.execute(ongoing.values(end_s=now_s))
                session.execute(delete(CellSpanRow).where(CellSpanRow.end_s < now_s - KEEP_STATES_S))
            ended = [cell for cell, state in stored.items() if states.get(cell) != state]
            session.execute(ongoing.where(CellSpanRow.cell.in_(ended)).values(end_s=now_s, ongoing=False))
            begun = {cell: state for cell, state in states.items() if stored.get(cell) != state}
            session.add_all(
                CellSpanRow(cell=cell, state=state, start_s=now_s, end_s=now_s, ongoing=True)
                for cell, state in begun.items()
            )
        self._stored_states, self._heartbeat_s = states, now_s if is_heartbeat else self._heartbeat_s

    def history(
        self,
        cell: str | None,
        start_s: float,
        end_s: float,
        limit: int,
        offset: int = 0,
        state: CellState | None = None,
    ) -> list[CellSpan]:
        query = select(CellSpanRow).where(CellSpanRow.end_s >= start_s, CellSpanRow.start_s < end_s)
        if cell is not None:
            query = query.where(CellSpanRow.cell == cell)
        if state is not None:
            query = query.where(CellSpanRow.state == state)
        with self._database.reading() as session:
            rows = session.scalars(query.order_by(CellSpanRow.id).limit(limit).offset(offset))
            return [CellSpan.model_validate(row) for row in rows]

    def _owner(self, text: str) -> tuple[XappLink, CellView]:
        (cell,) = self.find([text])
        owner = self._owners().get(cell)
        if owner is None or owner[0].problem:
            raise ConflictError(f"the xApp that has {cell!r} does not answer")
        return owner

    def _silenced_until_s(self, cells: Sequence[str]) -> dict[str, float]:
        now_s = time.time()
        running = [each for link in self._links for each in link.silences if each.start_s <= now_s < each.end_s]
        return {
            cell: each.end_s for each in sorted(running, key=lambda each: each.end_s) for cell in each.cells or cells
        }

    def _remembered(self) -> set[str]:
        """The cells from before a restart, for as long as an xApp that may have them has failed to answer."""
        is_missing = any(link.was_asked and link.last_answer_s is None for link in self._links)
        return self._of_last_run if is_missing else set()

    def _owners(self) -> dict[str, tuple[XappLink, CellView]]:
        """A cell that has moved between shards belongs to the one that answers, and has heard from it last.

        A retired cell is left out until its node returns.
        """
        claims = [(link, view) for link in self._links for view in link.cells]
        claims.sort(key=lambda claim: (claim[0].problem is None, claim[1].last_report_s or 0))
        owners = {view.cell: (link, view) for link, view in claims}
        return {cell: owner for cell, owner in owners.items() if owner[1].incident or not owner[1].retired}


def _state(link: XappLink, view: CellView) -> CellState:
    return "silent" if link.problem else view.state


def _state_in_history(link: XappLink, view: CellView) -> CellState:
    """An incident stays open through an outage, but nobody knows that the cell was jammed in that time."""
    return "silent" if view.incident and view.telemetry_lost else _state(link, view)
