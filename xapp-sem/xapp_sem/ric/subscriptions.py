"""Keeps one subscription to each connected node of this shard.

The platform tells nobody when a node or a subscription goes, so every round compares what we hold with the E2
manager's and the subscription manager's lists. A notification only brings the next round forward.
"""

import asyncio
import math
import time
from collections import deque
from contextlib import suppress

import structlog

from jamwatch.errors import InputError
from xapp_sem.detection.intake import Intake
from xapp_sem.problems import Problems
from xapp_sem.ric import e2_manager, subscription_manager
from xapp_sem.ric.node import Node
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.request import kpm_offer, request_for
from xapp_sem.ric.shards import shard_of
from xapp_sem.ric.subscription_manager import Notification
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState

# Longer than the subscription manager's own three tries of 2 s, during which it already lists the subscription.
ANSWER_WAIT_S = 10.0
STOP_WAIT_S = 10.0
# Those tries, and then its wait of 5 s before it cleans up after a node that answered and was gone.
_CUT_OFF_WAIT_S = 12.0
_CALLS_AT_ONCE = 4
_MAX_EARLY_NOTIFICATIONS = 64
_LEAST_ROUND_GAP_S = 0.1

log = structlog.get_logger()


class Subscriptions:
    """`verified_s` is when, on the monotonic clock, both managers last vouched for every subscription that we hold."""

    def __init__(
        self, settings: XappSettings, e2mgr: Peer, submgr: Peer, intake: Intake, state: SavedState, problems: Problems
    ) -> None:
        self.nodes: dict[str, Node] = {}
        self.verified_s = -math.inf
        self._settings, self._e2mgr, self._submgr = settings, e2mgr, submgr
        self._intake, self._saved, self._problems = intake, state.subscriptions, problems
        self._awaiting: dict[str, Node] = {}  # by REST id
        self._cut_off: dict[str, float] = {}  # by REST id: when an unanswered request to a lost node must be over
        self._early: deque[Notification] = deque(maxlen=_MAX_EARLY_NOTIFICATIONS)  # They can overtake the POST.
        self._attempts: dict[str, asyncio.Task[None]] = {}  # by node
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._wake = asyncio.Event()
        self._stopping = False

    async def keep(self) -> None:
        poll_s = self._settings.poll_s
        while True:
            self._wake.clear()
            await self._round()
            await asyncio.sleep(min(poll_s, _LEAST_ROUND_GAP_S))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), poll_s - _LEAST_ROUND_GAP_S)

    def retry_now(self) -> None:
        """Something has changed that may have been the cause of failures."""
        for node in self.nodes.values():
            node.retry_s, node.failures = 0.0, 0
        self._wake.set()

    def notified(self, notification: Notification) -> None:
        self._cut_off.pop(notification.subscription_id, None)
        if node := self._awaiting.get(notification.subscription_id):
            for outcome in notification.subscription_instances or ():
                node.hear(outcome)
            self._wake.set()
        elif self._attempts:
            self._early.append(notification)

    async def end_all(self) -> None:
        """Unsubscribe from everything, once `keep` has stopped. A POST under way is let finish, to learn its id."""
        self._stopping = True
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_WAIT_S):
                await asyncio.gather(*self._attempts.values(), return_exceptions=True)
                await asyncio.gather(*map(self._end, self.nodes.values()))
        if left := sum(node.rest_id is not None for node in self.nodes.values()):
            log.warning("some subscriptions were not deleted; the next start takes them over", count=left)

    async def _round(self) -> None:
        started_s = time.monotonic()
        connected = await self._e2mgr.watch(e2_manager.connected_nodes(self._e2mgr))
        if connected is not None:
            self._take_connections(connected)
        if self._may_be_cleaning_up(connected):
            return
        listed = await self._submgr.watch(subscription_manager.listed(self._submgr, self._settings))
        if listed is not None:
            await asyncio.sleep(0)  # Parsing a long list was turn enough; reports go first.
            for node in self.nodes.values():
                if node.state == "subscribed":
                    self._check(node, listed.get(node.name, {}))
                elif node.posted_s is not None and node.posted_s < started_s:
                    self._confirm(node, listed.get(node.name, {}))
            self._intake.release_held()
        if connected is not None and listed is not None:
            self.verified_s = started_s
            for node in self.nodes.values():
                is_due = node.state != "subscribed" and node.posted_s is None and node.retry_s <= started_s
                if is_due and node.name in connected and node.name not in self._attempts:
                    self._attempts[node.name] = asyncio.create_task(self._attempt(node))

    def _may_be_cleaning_up(self, connected: set[str] | None) -> bool:
        """OSC's subscription manager hangs for good if its list is read while it cleans up a lost node's request."""
        self._cut_off = {rest_id: over_s for rest_id, over_s in self._cut_off.items() if over_s > time.monotonic()}
        return bool(self._cut_off) or (connected is not None and not self._attempts.keys() <= connected)

    def _take_connections(self, connected: set[str]) -> None:
        settings = self._settings
        for node in [self.nodes[name] for name in self.nodes.keys() - connected]:
            if node.state != "disconnected":
                log.warning("node disconnected", node=node.name)
                if node.rest_id and node.posted_s is not None and not (node.claimed_ids or node.refusal):
                    self._cut_off[node.rest_id] = node.posted_s + _CUT_OFF_WAIT_S
                self._let_go(node)
                node.state, node.problem = "disconnected", "it is not connected to the E2 manager"
                node.retry_s, node.failures = 0.0, 0
            if node.cell is None and node.name not in self._attempts:
                del self.nodes[node.name]
        new = sorted(
            name
            for name in connected - self.nodes.keys()
            if shard_of(name, settings.shard_count) == settings.shard_index
        )
        room = settings.max_nodes - len(self.nodes)
        self.nodes.update((name, Node(name, "subscribing")) for name in new[:room])
        past_limit = (
            f"{len(new) - room} nodes are not watched: raise max_nodes above {settings.max_nodes} or add shards"
        )
        self._problems.report("nodes", past_limit if len(new) > room else None)

    def _check(self, node: Node, listed: dict[int, bool]) -> None:
        if node.e2_id is None or not listed.get(node.e2_id):
            self._let_go(node)
            node.fail("failed", "the platform deleted the subscription", 0.0)
        elif len(listed) > 1 and node.request and node.request.resets_samples:
            node.problem = (
                "it has another subscriber; one that also reads RSRP takes samples away and causes zero counts"
            )
        else:
            node.problem = None

    def _confirm(self, node: Node, listed: dict[int, bool]) -> None:
        assert node.posted_s is not None and node.cell is not None and node.request is not None
        overdue = time.monotonic() - node.posted_s > ANSWER_WAIT_S
        ours = {e2_id for e2_id, is_ours in listed.items() if is_ours}
        # Without a notification the list is enough, unless an earlier run with other settings left a subscription.
        proven = ours if overdue and len(ours) == 1 else ours & node.claimed_ids
        if proven:
            self._awaiting.pop(node.rest_id or "", None)
            node.state, node.e2_id, node.posted_s, node.problem, node.failures = (
                "subscribed",
                min(proven),
                None,
                None,
                0,
            )
            self._intake.attach(node.cell, min(proven), node.request)
            log.info("subscribed", node=node.name, id=node.e2_id, names=node.request.names)
        elif overdue or (node.refusal and not ours):
            self._let_go(node)
            silence = "the subscription manager sent no notification; check that it can reach `callback_host`"
            node.fail("failed", node.refusal or silence, self._settings.poll_s)

    def _let_go(self, node: Node) -> None:
        self._awaiting.pop(node.rest_id or "", None)
        if node.cell is not None:
            self._intake.detach(node.cell)
        node.e2_id = node.posted_s = None

    async def _attempt(self, node: Node) -> None:
        try:
            async with self._calls:
                if not self._stopping:
                    await self._subscribe(node)
        except PeerError as error:
            self._let_go(node)
            node.fail("failed", str(error), self._settings.poll_s)
        except InputError as error:
            node.fail("unusable", str(error), self._settings.poll_s)
        finally:
            del self._attempts[node.name]

    async def _subscribe(self, node: Node) -> None:
        # The node may have come back with other software, so its offer is read anew each time.
        offer = kpm_offer(await e2_manager.ran_functions(self._e2mgr, node.name))
        node.offered = offer.names
        request = request_for(offer, self._settings)
        node.request, node.cell = request, self._intake.expect(node.name, request)
        earlier = self._saved.get(node.name)
        made = await subscription_manager.subscribe(self._submgr, self._settings, node.name, request, earlier)
        self._saved.put(node.name, made)
        node.rest_id = made.rest_id
        node.state, node.posted_s, node.refusal, node.claimed_ids = "subscribing", time.monotonic(), None, set()
        self._awaiting[node.rest_id] = node
        for early in [each for each in self._early if each.subscription_id == node.rest_id]:
            self._early.remove(early)
            self.notified(early)

    async def _end(self, node: Node) -> None:
        while node.rest_id:
            try:
                async with self._calls:
                    await subscription_manager.unsubscribe(self._submgr, node.rest_id)
                node.rest_id = None
                self._saved.remove(node.name)
            except PeerError as error:
                if error.status != 400:  # 400 means that it is still being set up.
                    return
                await asyncio.sleep(0.2)
