"""What the rApp knows of one xApp shard from its REST API: its cells, and the policies that it has applied."""

import time
from urllib.parse import quote

import httpx
import structlog
from pydantic import TypeAdapter, ValidationError

from jamwatch.api.views import CellView, IncidentView, PolicyView
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.errors import PeerError
from rapp_optimizer.peers import Peers

log = structlog.get_logger()

_NOT_ASKED = "not asked yet"
_CELLS = TypeAdapter(list[CellView])
_POLICIES = TypeAdapter(list[PolicyView])


class XappLink:
    """`cells` and `policies` are the last answer, and are out of date while there is a `problem`."""

    def __init__(self, url: str, grpc_address: str, peers: Peers, incidents: Incidents) -> None:
        self._url = url.rstrip("/")
        self.shown_url = str(httpx.URL(self._url).copy_with(userinfo=b""))
        self.name = grpc_address
        self.cells: list[CellView] = []
        self.policies: list[PolicyView] = []
        self.problem: str | None = _NOT_ASKED
        self.last_answer_s: float | None = None
        self.asked_at = -float("inf")  # on the monotonic clock, when the last answer was asked for
        self._peers = peers
        self._incidents = incidents
        self._noted: dict[str, IncidentView] = {}
        self._unseen: set[str] = set()

    @property
    def was_asked(self) -> bool:
        return self.problem != _NOT_ASKED

    def poll(self) -> None:
        asked_at = time.monotonic()
        try:
            # Policies first: once a revision counts as confirmed, the cells must show it too.
            policies, cells = _POLICIES.validate_json(self._get("policies")), _CELLS.validate_json(self._get("cells"))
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

    def accept_level(self, cell: str) -> None:
        url = f"{self._url}/api/v1/cells/{quote(cell, safe='')}/accept-level"
        answer = self._peers.ask("POST", url, headers=self._peers.xapp_authorization())
        accepted = CellView.model_validate_json(answer.content)
        self.cells = [accepted if known.cell == cell else known for known in self.cells]

    def _get(self, resource: str) -> bytes:
        return self._peers.ask(
            "GET", f"{self._url}/api/v1/{resource}", headers=self._peers.xapp_authorization()
        ).content

    def _note_open_incidents(self) -> None:
        """The stream tells of openings and ends. This follows what changes between, and ends that it never told."""
        shown = {cell.incident.id: cell.incident for cell in self.cells if cell.incident}
        if changed := [incident for incident in shown.values() if self._noted.get(incident.id) != incident]:
            self._incidents.note(self.name, changed)
        # One that the stream brought since this poll's answer is not lost, so it takes two polls to decide.
        unseen = self._incidents.open_ids(self.name) - shown.keys()
        if lost := unseen & self._unseen:
            self._incidents.note_lost(lost, time.time())
        self._noted, self._unseen = shown, unseen
