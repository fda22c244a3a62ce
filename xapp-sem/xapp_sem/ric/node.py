"""What the xApp knows of one E2 node and of its subscription to it."""

import time
from dataclasses import dataclass, field

import structlog

from jamwatch.api.views import NodeState
from xapp_sem.backoff import retry_wait_s
from xapp_sem.ric.request import Request
from xapp_sem.ric.service_models import ServiceModels
from xapp_sem.ric.subscription_manager import Outcome
from xapp_sem.ric.takeover import Plan
from xapp_sem.state.records import Subscription

LONGEST_RETRY_S = 30.0

log = structlog.get_logger()


@dataclass
class Node:
    """Times are on the monotonic clock. `claimed_ids` and `refusal` come from notifications, which anyone can send."""

    name: str
    state: NodeState = "disconnected"
    problem: str | None = None
    models: ServiceModels | None = None
    termination: str = ""  # The RMR address of its E2 termination.
    plan: Plan | None = None
    cell: int | None = None
    posted: Subscription | None = None
    e2_id: int | None = None
    claimed_ids: set[int] = field(default_factory=set)
    refusal: str | None = None
    posted_s: float | None = None
    retry_s: float = 0.0
    failures: int = 0
    probed_s: float = 0.0
    is_crowded: bool = False  # Its reports have been near the size limit, so it is asked for the fewest names.
    can_fall_back: bool = False  # Its KPM could show jamming.
    mac_fault: str | None = None  # Why its MAC service model has been given up, until it reconnects.
    waits_for_calm: bool = False  # It keeps the service model that it had until its incident ends.

    @property
    def offered(self) -> tuple[str, ...]:
        return self.models.kpm.names if self.models and self.models.kpm else ()

    @property
    def request(self) -> Request | None:
        return self.plan.request if self.plan else None

    @property
    def rest_id(self) -> str | None:
        return self.posted.rest_id if self.posted else None

    @property
    def why_unheard(self) -> str:
        """The usual causes, for a node that has sent nothing."""
        if self.request and self.request.service_model == "mac":
            return "it has no UEs"
        if self.models and self.models.stack == "srsran":
            return "it has no UEs, or its RLC metrics are off, as they are by default"
        return "it has no UEs, or none on the slice that `slice_sst` and `slice_sd` name"

    def caveat(self, e2_ids: set[int], is_near_limit: bool = False) -> str | None:
        """A warning about a subscription that works, given the E2 ids of all the node's subscriptions."""
        assert self.plan is not None
        request = self.plan.request
        if is_near_limit and request.service_model == "mac":
            return "its MAC reports are near the E2 termination's size limit, and a few more UEs will silence it"
        if is_near_limit:
            return (
                f"its reports of {len(request.names)} names are near the E2 termination's size limit, and a few more "
                "UEs will silence it; if fewer names will do, it is asked for those when it next connects to the RIC"
            )
        if self.mac_fault:
            return f"its MAC service model cannot be used, so it has no radio channel: {self.mac_fault}"
        if self.waits_for_calm:
            return "it changes to another service model when its incident ends"
        if self.plan.is_outdated:
            content = f"{len(request.names)} names" if request.names else "MAC statistics"
            return (
                f"it keeps an earlier request, of {content} every {request.period_ms} ms, until it "
                "reconnects to the RIC: a deletion would abort an OAI gNB's E2 agent"
            )
        if request.resets_samples and e2_ids - self.plan.unused - {self.e2_id}:
            return "it has another subscriber; one that also reads RSRP takes samples away and causes zero counts"
        return None

    def fail(self, state: NodeState, problem: str, first_retry_s: float) -> None:
        if problem != self.problem:
            log.warning("no subscription", node=self.name, reason=problem)
        self.state, self.problem, self.posted_s = state, problem, None
        self.retry_s = time.monotonic() + retry_wait_s(self.failures, first_retry_s, LONGEST_RETRY_S)
        self.failures += 1

    def wait(self, reason: str, retry_s: float) -> None:
        if reason != self.problem:
            log.info("waiting to subscribe", node=self.name, reason=reason)
        self.state, self.problem, self.retry_s = "subscribing", reason, time.monotonic() + retry_s

    def disconnect(self) -> None:
        self.state, self.problem = "disconnected", "it is not connected to the E2 manager"
        self.retry_s, self.failures, self.mac_fault = 0.0, 0, None

    def leave_unwatched(self) -> None:
        """Do not subscribe to the node, but check it again now and then, since it may restart with other software."""
        if self.state != "no_radio":
            log.info("the node has no radio to watch", node=self.name)
        self.state, self.problem, self.plan = "no_radio", None, None
        self.retry_s = time.monotonic() + LONGEST_RETRY_S

    def hear(self, outcome: Outcome) -> None:
        """Note what a notification says. It proves nothing: the subscription manager's own list decides."""
        if outcome.e2_id <= 0:
            self.refusal = f"{outcome.error_source or 'SUBMGR'}: {outcome.error_cause}"[:300]
            if "RICSubscriptionFailure" in self.refusal and self.request and self.request.service_model == "mac":
                self.mac_fault = self.refusal
        else:
            self.claimed_ids.add(outcome.e2_id)
