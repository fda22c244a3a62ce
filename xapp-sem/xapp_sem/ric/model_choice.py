"""Chooses the service model that each node is read by, and says when that should change.

The models name UEs differently and count PRBs in other units, so what a cell learnt by one would look like a jam by
the other. Its baselines are therefore learnt anew, and the change waits for the end of any incident, since the
jammer would be learnt as normal.
"""

from collections.abc import Sequence

import structlog

from jamwatch.api.views import ServiceModel
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.node import Node
from xapp_sem.ric.request import Request
from xapp_sem.ric.service_models import best_of
from xapp_sem.ric.subscription_list import E2Subscription
from xapp_sem.ric.takeover import serves
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()


class ModelChoice:
    def __init__(self, settings: XappSettings, indications: IndicationReader, state: SavedState) -> None:
        self._settings, self._indications, self._state = settings, indications, state

    def wanted(self, node: Node, standing: Sequence[E2Subscription]) -> Request | None:
        """None for a node with no radio. Raises InputError for another that offers nothing usable."""
        assert node.models is not None
        fewest = node.models.requests(self._settings, is_crowded=True).get("kpm")
        # An earlier run may have found the node crowded, and more names could silence it at once.
        node.is_crowded |= fewest is not None and any(serves(each, fewest) for each in standing)
        requests = node.models.requests(self._settings, node.is_crowded)
        if not requests:
            return None
        saved = self._state.subscriptions.get(node.name)
        # While that subscription stands, it is the same gNB, and trying again would only cost the cell its baselines.
        if saved and saved.mac_fault and any(each.rest_id == saved.rest_id for each in standing):
            node.mac_fault = saved.mac_fault
        node.can_fall_back = "kpm" in requests
        best = requests["kpm"] if node.mac_fault and node.can_fall_back else best_of(requests, self._settings)
        learnt_by = self._learnt_by(node)
        is_readable = learnt_by in requests and not (learnt_by == "mac" and node.mac_fault)
        node.waits_for_calm = is_readable and best is not requests[learnt_by] and self._is_jammed(node)
        return requests[learnt_by] if node.waits_for_calm else best

    def is_due_to_change(self, node: Node) -> bool:
        """For a node that is subscribed to."""
        assert node.cell is not None
        if node.can_fall_back and (fault := self._indications.mac.unreadable.get(node.cell)):
            log.warning("falling back to KPM", node=node.name, reason=fault)
            node.mac_fault = fault
            return True
        return node.waits_for_calm and not self._is_jammed(node)

    def settle(self, node: Node) -> None:
        """Call it when the node's subscription is confirmed, before its reports are decided."""
        assert node.cell is not None and node.request and node.posted
        model = node.request.service_model
        if model != self._learnt_by(node) and not self._is_jammed(node):
            self._indications.relearn(node.cell)
            self._state.save_cell_now(node.name)
        if model == "mac":
            node.mac_fault = None
        how = {"service_model": model, "mac_fault": node.mac_fault}
        self._state.subscriptions.put(node.name, node.posted.model_copy(update=how))

    def _is_jammed(self, node: Node) -> bool:
        return node.name in self._state.open_incidents()

    def _learnt_by(self, node: Node) -> ServiceModel:
        saved = self._state.subscriptions.get(node.name)
        return saved.service_model if saved else "kpm"
