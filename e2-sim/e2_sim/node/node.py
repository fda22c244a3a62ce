"""An E2 node with one cell. It offers KPM and, as OAI, the MAC service model. It opens no socket and reads no clock."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from e2_sim.node.errors import NodeStopped, Refused
from e2_sim.node.mac import MacSubscription
from e2_sim.node.nist import RsrpState
from e2_sim.node.stacks import Stack
from e2_sim.node.subscription import Subscription, check
from jamwatch.errors import InputError
from jamwatch.oran.e2ap import IndicationIds
from jamwatch.oran.kpm import Action, Condition, FunctionDefinition, ReportStyle, UeKind, decode_trigger, ue_key
from jamwatch.oran.mac import wire as mac

Send = Callable[[int, bytes], Awaitable[None]]


class Function(NamedTuple):
    """A RAN function, as E2 Setup lists it."""

    id: int
    definition: bytes
    revision: int
    oid: str


class E2Node:
    """Whoever attaches the node to a RIC sets `link`, which takes a RIC instance id and a whole E2AP PDU."""

    plmn = bytes.fromhex("00f110")  # 001/01, the test network
    function_id = 2
    function_revision = 1

    def __init__(self, gnb_id: int, stack: Stack, own_slice: Condition, max_indication_bytes: int) -> None:
        self.gnb_id = gnb_id
        self.du_id = 0 if stack.is_du else None
        self.name = f"gnbd_001_001_{gnb_id:06x}_0" if stack.is_du else f"gnb_001_001_{gnb_id:08x}"
        self.function_oid = stack.oid
        styles = tuple(ReportStyle(style, stack.names) for style in stack.styles)
        self.function_definition = FunctionDefinition(styles, oid=stack.oid).encode()
        self.link: Send | None = None
        self.subscriptions: dict[tuple[int, int], list[Subscription | MacSubscription]] = {}
        self.subscribed = asyncio.Event()
        self.stop_reason: str | None = None
        self._stack, self._slice, self._max_bytes = stack, own_slice, max_indication_bytes
        self._rsrp = RsrpState() if stack.keeps_rsrp_state else None

    @property
    def functions(self) -> list[Function]:
        kpm = Function(self.function_id, self.function_definition, self.function_revision, self.function_oid)
        return [kpm, *[Function(mac.FUNCTION_ID, mac.DEFINITION, mac.REVISION, mac.OID)] * self._stack.offers_mac]

    def offers(self, function_id: int) -> bool:
        return any(function.id == function_id for function in self.functions)

    def subscribe(
        self, requestor_id: int, instance_id: int, function_id: int, trigger: bytes, actions: list[tuple[int, bytes]]
    ) -> list[int]:
        """Return the ids of the admitted actions."""
        if not self.offers(function_id):
            raise Refused(f"there is no RAN function {function_id}")
        admitted, reason = {}, "there is no action"
        for action_id, definition in actions:
            try:
                ids = IndicationIds(requestor_id, instance_id, function_id, action_id)
                admitted[action_id] = self._admit(ids, trigger, definition)
            except (InputError, Refused) as error:
                reason = str(error)
                if self._stack.asserts:
                    self._stop(reason)
        if not admitted:
            raise Refused(reason)
        self.subscriptions[requestor_id, instance_id] = list(admitted.values())
        self.subscribed.set()
        return list(admitted)

    def _admit(self, ids: IndicationIds, trigger: bytes, definition: bytes) -> Subscription | MacSubscription:
        if ids.function == mac.FUNCTION_ID:
            if self._stack.ue_kind == UeKind.CU_UP:
                raise Refused("a CU offers the MAC service model, and has no MAC to read")
            return MacSubscription(ids, trigger, self._max_bytes)
        period_ms, action = decode_trigger(trigger), Action.decode(definition)
        check(self._stack, action, period_ms)
        return Subscription(self._stack, ids, action, period_ms, self._slice, self._max_bytes)

    def unsubscribe(self, requestor_id: int, instance_id: int, criticality: str = "reject") -> bool:
        if self._stack.asserts and criticality != "reject":
            self._stop(f"a deletion must have the criticality reject, not {criticality}")
        known = self.subscriptions.pop((requestor_id, instance_id), None) is not None
        if not self.subscriptions:
            self.subscribed.clear()
        return known

    def _stop(self, reason: str) -> NoReturn:
        self.stop_reason = reason
        self.reset()
        raise NodeStopped(reason)

    def reset(self) -> None:
        self.subscriptions.clear()
        self.subscribed.clear()

    def ue_keys(self, ue_index: NDArray[np.int64]) -> NDArray[np.int64]:
        """A log's UEs as this node names them: numbered from 1."""
        return np.asarray(ue_key(self._stack.ue_kind, ue_index + 1))

    async def report(self, time_s: float, ue: NDArray[np.int64], values: NDArray[np.float64]) -> None:
        """End a period with these UE keys and rows of channels, and tell each subscriber."""
        if self._rsrp is not None:
            self._rsrp.add(ue, values)
        for (_, instance_id), actions in list(self.subscriptions.items()):
            for subscription in actions:
                if isinstance(subscription, MacSubscription):
                    pdus = subscription.indications(time_s, ue, values)
                else:
                    pdus = subscription.indications(time_s, ue, values, self._rsrp)
                for pdu in pdus:
                    if self.link is not None:
                        await self.link(instance_id, pdu)
