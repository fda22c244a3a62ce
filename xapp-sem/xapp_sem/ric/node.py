"""What the xApp knows of one E2 node and of its subscription to it."""

import time
from dataclasses import dataclass, field

import structlog

from jamwatch.api.views import NodeState
from xapp_sem.ric.request import Request
from xapp_sem.ric.subscription_manager import Outcome

LONGEST_RETRY_S = 30.0

log = structlog.get_logger()


@dataclass
class Node:
    """Times are on the monotonic clock. `claimed_ids` and `refusal` come from notifications, which anyone can send."""

    name: str
    state: NodeState = "disconnected"
    problem: str | None = None
    offered: tuple[str, ...] = ()
    request: Request | None = None
    cell: int | None = None
    rest_id: str | None = None
    e2_id: int | None = None
    claimed_ids: set[int] = field(default_factory=set)
    refusal: str | None = None
    posted_s: float | None = None
    retry_s: float = 0.0
    failures: int = 0

    def fail(self, state: NodeState, problem: str, first_retry_s: float) -> None:
        if problem != self.problem:
            log.warning("no subscription", node=self.name, reason=problem)
        self.state, self.problem, self.posted_s = state, problem, None
        self.retry_s = time.monotonic() + min(first_retry_s * 2 ** min(self.failures, 16), LONGEST_RETRY_S)
        self.failures += 1

    def hear(self, outcome: Outcome) -> None:
        """Note what a notification says. It proves nothing: the subscription manager's own list decides."""
        if outcome.e2_id <= 0:
            self.refusal = f"{outcome.error_source or 'SUBMGR'}: {outcome.error_cause}"[:300]
        else:
            self.claimed_ids.add(outcome.e2_id)
