"""The A1-P interface of OSC's mediator, which the xApp's own endpoint copies."""

from collections.abc import Callable, Sequence
from functools import partial

from jamwatch.policy import policy_type
from rapp_optimizer.errors import PeerError
from rapp_optimizer.peers import Peers
from rapp_optimizer.store.tables.row import Document


class Mediator:
    def __init__(
        self, url: str, peers: Peers, headers: Callable[[], dict[str, str]] = dict, part: str = "the A1 mediator"
    ) -> None:
        self._types_url = f"{url.rstrip('/')}/A1-P/v2/policytypes"
        self._ask = partial(peers.ask, part)
        self._headers = headers

    def create_type(self, type_id: int) -> None:
        """This runs before each push, since a mediator that has lost its types answers a push with a plain 503."""
        url = f"{self._types_url}/{type_id}"
        if not self._has(url):
            self._ask("PUT", url, json=policy_type(type_id), headers=self._headers())

    def put(self, type_id: int, instance_id: str, policy: Document) -> None:
        self.create_type(type_id)
        self._ask("PUT", self._instance_url(type_id, instance_id), json=policy, headers=self._headers())

    def delete(self, type_id: int, instance_id: str) -> None:
        """Check the status first: the mediator answers 503 to the deletion of a missing policy, as in an outage."""
        url = self._instance_url(type_id, instance_id)
        if self._has(f"{self._types_url}/{type_id}") and self._has(f"{url}/status"):
            self._ask("DELETE", url, tolerate=(404,), headers=self._headers())

    def _has(self, url: str) -> bool:
        return self._ask("GET", url, tolerate=(404,), headers=self._headers()).status_code != 404

    def _instance_url(self, type_id: int, instance_id: str) -> str:
        return f"{self._types_url}/{type_id}/policies/{instance_id}"


class XappEndpoints:
    """For a RIC with no mediator. A shard that is down does not keep a policy from the others."""

    def __init__(self, urls: Sequence[str], peers: Peers) -> None:
        self._shards = [Mediator(url, peers, peers.xapp_authorization, "the xApp") for url in urls]

    def put(self, type_id: int, instance_id: str, policy: Document) -> None:
        self._on_each(lambda shard: shard.put(type_id, instance_id, policy))

    def delete(self, type_id: int, instance_id: str) -> None:
        self._on_each(lambda shard: shard.delete(type_id, instance_id))

    def _on_each(self, action: Callable[[Mediator], None]) -> None:
        problems = []
        for shard in self._shards:
            try:
                action(shard)
            except PeerError as error:
                problems.append(str(error))
        if problems:
            raise PeerError("; ".join(problems))
