"""Ends the open incidents of an xApp that is no longer listed, as when it has come back under another address."""

import time
from collections.abc import Sequence

from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.fleet.link import XappLink


class LostIncidents:
    def __init__(self, links: Sequence[XappLink], incidents: Incidents) -> None:
        self._links, self._incidents = links, incidents

    def step(self) -> None:
        """Any listed xApp may have taken such an incident over, so all must have answered without it."""
        if self._links and not any(link.problem for link in self._links):
            shown = {cell.incident.id for link in self._links for cell in link.cells if cell.incident}
            if lost := self._incidents.open_ids_of_others([link.name for link in self._links]) - shown:
                self._incidents.note_lost(lost, time.time())
