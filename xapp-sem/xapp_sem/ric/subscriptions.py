"""Keeps one subscription to each connected node of this shard.

The platform tells nobody when a node or a subscription goes, so every round compares what we hold with the E2
manager's and the subscription manager's lists. A notification only brings the next round forward. Nothing is
deleted when the xApp stops: see `takeover`.
"""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress

import structlog

from jamwatch.errors import InputError
from xapp_sem.problems import Problems
from xapp_sem.ric import e2_manager, subscription_manager
from xapp_sem.ric.cleanups import Cleanups, HeldBackError
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.model_choice import ModelChoice
from xapp_sem.ric.node import Node
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.service_models import service_models_of
from xapp_sem.ric.shard_transfer import ShardTransfer
from xapp_sem.ric.shards import shard_of
from xapp_sem.ric.silences import is_near_limit
from xapp_sem.ric.subscription_list import ListedRequest, SubscriptionList
from xapp_sem.ric.subscription_manager import Notification
from xapp_sem.ric.takeover import Plan, plan_for
from xapp_sem.ric.terminations import Terminations
from xapp_sem.settings import XappSettings
from xapp_sem.state.records import Subscription
from xapp_sem.state.saved import SavedState

# After this, the list stands in for a notification.
ANSWER_WAIT_S = 10.0
# For a request that the subscription manager does not list as ongoing.
_GIVE_UP_S = 30.0
_CALLS_AT_ONCE = 4
_QUIET_PERIODS = 2
_MAX_EARLY_NOTIFICATIONS = 64
_LEAST_ROUND_GAP_S = 0.1

log = structlog.get_logger()


class Subscriptions:
    """`verified_s` is when, on the monotonic clock, both managers last vouched for every subscription that we hold."""

    def __init__(
        self,
        settings: XappSettings,
        e2mgr: Peer,
        submgr: Peer,
        is_routable: Callable[[], bool],
        indications: IndicationReader,
        state: SavedState,
        problems: Problems,
    ) -> None:
        self.nodes: dict[str, Node] = {}
        self.terminations = Terminations(settings.instance_name, self.nodes)
        self.verified_s = -math.inf
        self._settings, self._e2mgr, self._submgr = settings, e2mgr, submgr
        self._indications, self._saved, self._problems = indications, state.subscriptions, problems
        self._choice = ModelChoice(settings, indications, state)
        self._awaiting: dict[str, Node] = {}  # by REST id
        self._list = SubscriptionList(submgr, settings.submgr_status_port)
        self._listed: dict[str, dict[str, ListedRequest]] = {}  # by node and REST id
        self._cleanups = Cleanups(self._list)
        self._transfer = ShardTransfer(settings, submgr, self._list, self._cleanups, is_routable)
        self._early: deque[Notification] = deque(maxlen=_MAX_EARLY_NOTIFICATIONS)  # They can overtake the POST.
        self._attempts: dict[str, asyncio.Task[None]] = {}  # by node
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._wake = asyncio.Event()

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
        self._cleanups.answered(notification.subscription_id)
        if node := self._awaiting.get(notification.subscription_id):
            for outcome in notification.subscription_instances or ():
                node.hear(outcome)
            self._wake.set()
        elif self._attempts:
            self._early.append(notification)

    async def stop(self) -> None:
        """Call it once `keep` has stopped."""
        attempts = list(self._attempts.values())
        for attempt in attempts:
            attempt.cancel()
        await asyncio.gather(*attempts, return_exceptions=True)

    async def _round(self) -> None:
        started_s = time.monotonic()
        connected = await self._e2mgr.watch(e2_manager.connected_nodes(self._e2mgr))
        if connected is not None:
            self._take_connections(connected)
        requests = await self._submgr.watch(self._list.requests())
        if requests is None:
            return
        await asyncio.sleep(0)  # A long list takes a while to parse, so let waiting reports go first.
        self._take_requests(requests, started_s)
        await self._probe_quiet_nodes()
        if connected is None:
            return
        self.verified_s = started_s
        self._cleanups.update(requests, connected)
        for node in self.nodes.values():
            is_due = node.state != "subscribed" and node.posted_s is None and node.retry_s <= started_s
            if is_due and node.name in connected and node.name not in self._attempts:
                self._attempts[node.name] = asyncio.create_task(self._attempt(node))
        with suppress(PeerError):
            await self._cleanups.keep_up()

    def _take_requests(self, requests: dict[str, ListedRequest], read_s: float) -> None:
        self._listed = defaultdict(dict)
        for rest_id, request in requests.items():
            self._listed[request["Meid"]][rest_id] = request
        for node in self.nodes.values():
            if node.state == "subscribed":
                self._check(node)
            elif node.posted_s is not None and node.posted_s < read_s:
                self._confirm(node, requests.get(node.rest_id or ""))
        self._indications.release_held()

    async def _probe_quiet_nodes(self) -> None:
        """When a node has its subscription deleted, the request stays listed. Only its details show the loss."""
        now_s, heard_s = time.monotonic(), self._indications.heard_s
        quiet = [
            node
            for node in self.nodes.values()
            if node.state == "subscribed" and node.request and node.cell is not None
            if now_s - heard_s[node.cell] > _QUIET_PERIODS * node.request.period_ms / 1000
        ]
        await asyncio.gather(*map(self._probe, sorted(quiet, key=lambda node: node.probed_s)[:_CALLS_AT_ONCE]))

    async def _probe(self, node: Node) -> None:
        node.probed_s = time.monotonic()
        with suppress(PeerError):
            if self._settings.rmr_address not in await self._list.subscribers(node.rest_id or "", node.e2_id):
                self._lose(node)

    def _take_connections(self, connected: set[str]) -> None:
        settings = self._settings
        for node in [self.nodes[name] for name in self.nodes.keys() - connected]:
            if node.state != "disconnected":
                log.warning("node disconnected", node=node.name)
                if node.rest_id and node.posted_s is not None and not (node.claimed_ids or node.refusal):
                    self._cleanups.expect(node.rest_id)
                self._let_go(node)
                node.disconnect()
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

    def _check(self, node: Node) -> None:
        e2_ids = {rest_id: each["InstanceIds"] or () for rest_id, each in self._listed[node.name].items()}
        if node.e2_id not in e2_ids.pop(node.rest_id or "", ()):
            self._lose(node)
        elif self._choice.is_due_to_change(node):
            self._let_go(node)
            node.wait("it is changing to another service model", 0.0)
        else:
            assert node.cell is not None
            is_near = is_near_limit(
                int(self._indications.indication_bytes[node.cell]), self._settings.max_indication_bytes
            )
            node.is_crowded |= is_near
            node.problem = node.caveat({e2_id for others in e2_ids.values() for e2_id in others}, is_near)

    def _lose(self, node: Node) -> None:
        self._let_go(node)
        node.fail("failed", "the platform deleted the subscription", 0.0)

    def _confirm(self, node: Node, listed: ListedRequest | None) -> None:
        assert node.posted_s is not None and node.cell is not None and node.plan and node.posted
        waited_s = time.monotonic() - node.posted_s
        e2_ids = (listed["InstanceIds"] if listed else None) or []
        # Without a notification, the list is enough.
        is_enough = waited_s > ANSWER_WAIT_S and not node.refusal
        proven = [each for each in e2_ids if each in node.claimed_ids or is_enough]
        if proven:
            self._awaiting.pop(node.posted.rest_id, None)
            node.state, node.e2_id, node.posted_s, node.failures = "subscribed", proven[-1], None, 0
            node.problem = node.caveat(set())
            self._choice.settle(node)
            self._indications.attach(node.cell, proven[-1], node.plan.request)
            request = node.plan.request
            log.info("subscribed", node=node.name, id=node.e2_id, model=request.service_model, names=request.names)
            if node.problem:
                log.warning("the node is not read as the settings say", node=node.name, reason=node.problem)
        elif not self._is_ongoing(node) and (waited_s > _GIVE_UP_S or (node.refusal and not e2_ids)):
            self._let_go(node)
            silence = "the subscription manager sent no notification; check that it can reach `callback_host`"
            node.fail("failed", node.refusal or silence, self._settings.poll_s)

    def _is_ongoing(self, node: Node) -> bool:
        """The manager goes on repeating our last request, even if the node has reconnected since."""
        listed = self._listed[node.name].get(node.rest_id or "")
        return listed is not None and listed["SubReqOngoing"]

    def _let_go(self, node: Node) -> None:
        self._awaiting.pop(node.rest_id or "", None)
        if node.cell is not None:
            self._indications.detach(node.cell)
        node.e2_id = node.posted_s = None

    async def _attempt(self, node: Node) -> None:
        try:
            async with self._calls:
                plan, predecessors = await self._plan(node)
                if plan is None:
                    return node.leave_unwatched()
                if not predecessors:
                    await self._subscribe(node, plan)
            if predecessors and plan.held:
                # Transfers are slow, so they wait in a queue of their own.
                posted = await self._transfer.take(node.name, plan.request, plan.held, predecessors)
                self._await_proof(node, posted, {plan.held.e2_id})
        except HeldBackError as reason:
            node.wait(str(reason), self._settings.poll_s)
        except PeerError as error:
            self._let_go(node)
            node.fail("failed", str(error), self._settings.poll_s)
        except InputError as error:
            node.fail("unusable", str(error), self._settings.poll_s)
        finally:
            del self._attempts[node.name]

    async def _plan(self, node: Node) -> tuple[Plan | None, list[str]]:
        """A CU needs none. Also returns the requests by which other shards hold the subscription that we want."""
        # The node may have come back with other software, so its offer is read anew each time.
        info = await e2_manager.node_info(self._e2mgr, node.name)
        node.models, node.termination = service_models_of(node.name, info), info.termination
        answered = [rest_id for rest_id, each in self._listed[node.name].items() if each["InstanceIds"]]
        standing = [each for rest_id in answered for each in await self._list.e2_subscriptions(rest_id)]
        if (wanted := self._choice.wanted(node, standing)) is None:
            return None, []
        saved_id = saved.rest_id if (saved := self._saved.get(node.name)) else None
        plan = plan_for(node.models, wanted, standing, saved_id, self._settings)
        node.plan, node.cell = plan, self._indications.expect(node.name, plan.request)
        for rest_id in plan.delete_first:
            await subscription_manager.unsubscribe(self._submgr, rest_id)
            await self._transfer.settled(node.name, rest_id)
        return plan, await self._transfer.predecessors(node.name, plan.held, saved_id) if plan.held else []

    async def _subscribe(self, node: Node, plan: Plan) -> None:
        held = plan.held
        if held and held.endpoints == (self._settings.rmr_address,):
            # We already hold this subscription. Do not post it again, since any request can hang the manager.
            self._await_proof(node, Subscription(cell=node.name, rest_id=held.rest_id), {held.e2_id})
            return
        if self._is_ongoing(node):
            raise HeldBackError("the subscription manager is still repeating an earlier request")
        await self.terminations.check_now(node.termination)
        async with self._cleanups.turn_to_post():
            if node.termination in self.terminations.stalled():
                raise HeldBackError("its E2 termination does not answer, and a request that timed out would be deleted")
            posted = await subscription_manager.subscribe(self._submgr, self._settings, node.name, plan.request)
            self._await_proof(node, posted, set())
            if held:
                # Any request that comes while the manager adds us to another xApp's subscription hangs it.
                await self._transfer.settled(node.name, posted.rest_id)

    def _await_proof(self, node: Node, posted: Subscription, e2_ids: set[int]) -> None:
        """A later round confirms the subscription from the list."""
        node.state, node.posted, node.posted_s = "subscribing", posted, time.monotonic()
        node.refusal, node.claimed_ids = None, e2_ids
        self._awaiting[posted.rest_id] = node
        for early in [each for each in self._early if each.subscription_id == posted.rest_id]:
            self._early.remove(early)
            self.notified(early)
        if e2_ids:
            self._wake.set()
