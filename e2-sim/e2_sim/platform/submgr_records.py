"""What the subscription manager keeps."""

from dataclasses import dataclass, field

from e2_sim.platform.subscription_request import SubscriptionRequest


@dataclass
class Subscription:
    """One E2 subscription. Matching report requests share it; `clients` are RMR addresses."""

    meid: str
    function_id: int
    trigger: bytes
    actions: list[tuple[int, bytes]]
    kind: str
    clients: list[str] = field(default_factory=list, compare=False)
    routed: list[str] = field(default_factory=list, compare=False)


@dataclass
class RestSubscription:
    request: SubscriptionRequest
    instance_ids: list[int] = field(default_factory=list)
    in_progress: bool = False
