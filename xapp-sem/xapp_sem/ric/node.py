"""What the xApp knows of one E2 node and of its subscription to it."""

import time
from dataclasses import dataclass, field

import structlog

from jamwatch.api.views import NodeState
from xapp_sem.ric.request import Request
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
    offered: tuple[str, ...] = ()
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

    @property
    def request(self) -> Request | None:
        return self.plan.request if self.plan else None

    @property
    def rest_id(self) -> str | None:
        return self.posted.rest_id if self.posted else None

    def caveat(self, e2_ids: set[int], is_near_limit: bool = False) -> str | None:
        """What is amiss with a subscription that works, given the E2 ids of all that the node has."""
        assert self.plan is not None
        request = self.plan.request
        if is_near_limit:
            return (
                f"its reports of {len(request.names)} names are near the E2 termination's size limit, and a few more "
                "UEs will silence it; if fewer names will do, it is asked for those when it next connects to the RIC"
            )
        if self.plan.is_outdated:
            return (
                f"it keeps an earlier request, of {len(request.names)} names every {request.period_ms} ms, until it "
                "reconnects to the RIC: a deletion would abort an OAI gNB's E2 agent"
            )
        if request.resets_samples and e2_ids - self.plan.other_slices - {self.e2_id}:
            return "it has another subscriber; one that also reads RSRP takes samples away and causes zero counts"
        return None

    def fail(self, state: NodeState, problem: str, first_retry_s: float) -> None:
        if problem != self.problem:
            log.warning("no subscription", node=self.name, reason=problem)
        self.state, self.problem, self.posted_s = state, problem, None
        self.retry_s = time.monotonic() + min(first_retry_s * 2 ** min(self.failures, 16), LONGEST_RETRY_S)
        self.failures += 1

    def wait(self, reason: str, retry_s: float) -> None:
        if reason != self.problem:
            log.info("waiting to subscribe", node=self.name, reason=reason)
        self.state, self.problem, self.retry_s = "subscribing", reason, time.monotonic() + retry_s

    def hear(self, outcome: Outcome) -> None:
        """Note what a notification says. It proves nothing: the subscription manager's own list decides."""
        if outcome.e2_id <= 0:
            self.refusal = f"{outcome.error_source or 'SUBMGR'}: {outcome.error_cause}"[:300]
        else:
            self.claimed_ids.add(outcome.e2_id)
