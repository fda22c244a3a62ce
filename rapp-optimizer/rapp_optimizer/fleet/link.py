"""What the rApp knows of one xApp shard from its REST API: its cells, its policies and its silences."""

import threading
import time
from typing import Any
from urllib.parse import quote

import httpx
import structlog
from pydantic import TypeAdapter, ValidationError

from jamwatch.api.on_call import Acknowledgement, SilenceView
from jamwatch.api.views import CellView, IncidentView, PolicyView
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.errors import PeerError
from rapp_optimizer.peers import Peers

log = structlog.get_logger()

_NOT_ASKED = "not asked yet"
_CELLS = TypeAdapter(list[CellView])
_POLICIES = TypeAdapter(list[PolicyView])
_SILENCES = TypeAdapter(list[SilenceView])


class XappLink:
    """`cells`, `policies` and `silences` are the last answer, and are out of date while there is a `problem`."""

    def __init__(self, url: str, grpc_address: str, peers: Peers, incidents: Incidents) -> None:
        self._url = url.rstrip("/")
        self.shown_url = str(httpx.URL(self._url).copy_with(userinfo=b""))
        self.name = grpc_address
        self.cells: list[CellView] = []
        self.policies: list[PolicyView] = []
        self.silences: list[SilenceView] = []
        self.problem: str | None = _NOT_ASKED
        self.last_answer_s: float | None = None
        self.asked_at = -float("inf")  # on the monotonic clock, when the last answer was asked for
        self._peers = peers
        self._incidents = incidents
        self._noted: dict[str, IncidentView] = {}
        self._unseen: set[str] = set()
        self._acknowledged: set[str] = set()
        # An answer that was on its way during a change must not be shown after that change.
        self._asking = threading.Lock()

    @property
    def was_asked(self) -> bool:
        return self.problem != _NOT_ASKED

    def poll(self) -> None:
        with self._asking:
            self._poll()

    def ask(self, method: str, resource: str, body: Any = None, **options: Any) -> bytes:
        url, headers = f"{self._url}/api/v1/{resource}", self._peers.xapp_authorization()
        return self._peers.ask("the xApp", method, url, json=body, headers=headers, **options).content

    def accept_level(self, cell: str) -> None:
        with self._asking:
            accepted = CellView.model_validate_json(self.ask("POST", f"cells/{quote(cell, safe='')}/accept-level"))
            self.cells = [accepted if known.cell == cell else known for known in self.cells]

    def retire(self, cell: str) -> None:
        self.ask("DELETE", f"outages/{quote(cell, safe='')}")
        self.poll()

    def acknowledge(self, incident_id: str, author: str) -> None:
        answer = self.ask("POST", f"incidents/{quote(incident_id, safe='')}/acknowledge", {"author": author})
        self._incidents.note_acknowledged(incident_id, Acknowledgement.model_validate_json(answer))
        self.poll()

    def put_silence(self, silence: SilenceView) -> SilenceView:
        with self._asking:
            kept = SilenceView.model_validate_json(self.ask("PUT", "silences", silence.model_dump()))
            self.silences = [*(each for each in self.silences if each.id != kept.id), kept]
        return kept

    def _poll(self) -> None:
        asked_at = time.monotonic()
        try:
            # Policies first: once a revision counts as confirmed, the cells must show it too.
            policies = _POLICIES.validate_json(self.ask("GET", "policies"))
            cells = _CELLS.validate_json(self.ask("GET", "cells"))
            self.silences = _SILENCES.validate_json(self.ask("GET", "silences"))
        except (PeerError, ValidationError) as error:
            problem = (
                str(error) if isinstance(error, PeerError) else f"{self.shown_url} does not answer as an xApp does"
            )
            if problem != self.problem:
                log.warning("an xApp does not answer", xapp=self.name, cause=problem)
            self.problem = problem
            return
        self.cells, self.policies, self.problem, self.last_answer_s = cells, policies, None, time.time()
        self.asked_at = asked_at
        self._note_open_incidents()

    def _note_open_incidents(self) -> None:
        """The stream tells of openings and ends. This follows what changes between, and ends that it never told."""
        shown = {cell.incident.id: cell.incident for cell in self.cells if cell.incident}
        if changed := [incident for incident in shown.values() if self._noted.get(incident.id) != incident]:
            self._incidents.note(self.name, changed)
        taken = {
            cell.incident.id: cell.acknowledgement for cell in self.cells if cell.incident and cell.acknowledgement
        }
        for incident_id in taken.keys() - self._acknowledged:
            self._incidents.note_acknowledged(incident_id, taken[incident_id])
        if newly_untaken := shown.keys() - taken.keys() - (self._noted.keys() - self._acknowledged):
            self._incidents.note_unacknowledged(newly_untaken)
        self._acknowledged = set(taken)
        # One that the stream brought since this poll's answer is not lost, so it takes two polls to decide.
        unseen = self._incidents.open_ids(self.name) - shown.keys()
        if lost := unseen & self._unseen:
            self._incidents.note_lost(lost, time.time())
        self._noted, self._unseen = shown, unseen
