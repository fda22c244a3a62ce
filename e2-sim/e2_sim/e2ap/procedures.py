"""E2 Setup, subscription, deletion and reset, for one connection. Bytes go in and bytes come out."""

import structlog

from e2_sim.e2ap import messages
from e2_sim.e2ap.messages import FAILURE, REQUEST, SUCCESS, Message, Procedure
from e2_sim.node.errors import Refused
from e2_sim.node.node import E2Node
from jamwatch.errors import InputError

logger = structlog.get_logger()

_NEEDED_ELEMENTS: dict[int, set[str]] = {
    Procedure.SUBSCRIBE: {"RICrequestID", "RANfunctionID", "RICsubscriptionDetails"},
    Procedure.DELETE: {"RICrequestID", "RANfunctionID"},
    Procedure.RESET: {"TransactionID"},
}
_UNSUPPORTED_ACTION = ("ricRequest", "action-not-supported")
_UNKNOWN_FUNCTION = ("ricRequest", "ran-function-id-invalid")


class SetupRefused(Exception):
    """The RIC turned the node away, and may have said how long to stay away."""

    def __init__(self, reason: str, wait_s: float = 0) -> None:
        super().__init__(reason)
        self.wait_s = wait_s


class Procedures:
    """Send `start()`, then the answer of `receive` to each PDU. Each connection takes a new one."""

    def __init__(self, node: E2Node) -> None:
        self._node = node
        self.is_set_up = False

    def start(self) -> bytes:
        """Subscriptions do not outlive a connection."""
        self._node.reset()
        return messages.setup_request(self._node)

    def receive(self, pdu: bytes) -> bytes | None:
        """Raises SetupRefused, or the node's NodeStopped; either ends the connection."""
        try:
            message = messages.decode(pdu)
        except InputError as error:
            return self._protocol_error("transfer-syntax-error", str(error))
        if message.procedure == Procedure.ERROR:
            logger.warning("the RIC reports an error", node=self._node.name, cause=_cause_of(message))
            return None
        if message.procedure == Procedure.SETUP and message.kind in (SUCCESS, FAILURE) and not self.is_set_up:
            self._finish_setup(message)
            return None
        if message.kind != REQUEST or message.procedure not in _NEEDED_ELEMENTS:
            reason = f"procedure {message.procedure} is not supported"
            return self._protocol_error("abstract-syntax-error-reject", reason) if message.must_answer else None
        if not self.is_set_up:
            return self._protocol_error("message-not-compatible-with-receiver-state", "E2 Setup has not finished")
        if lacking := _NEEDED_ELEMENTS[message.procedure] - message.elements.keys():
            return self._protocol_error("abstract-syntax-error-reject", f"it lacks {', '.join(sorted(lacking))}")
        if message.procedure == Procedure.SUBSCRIBE:
            return self._subscribe(message)
        if message.procedure == Procedure.DELETE:
            return self._delete(message)
        self._node.reset()
        return messages.reset_response(message)

    def _finish_setup(self, answer: Message) -> None:
        if answer.kind == FAILURE:
            # The waits are named "v1s" to "v60s".
            wait = answer.elements.get("TimeToWait", "v0s").removeprefix("v").removesuffix("s")
            raise SetupRefused(f"the RIC refused E2 Setup: {_cause_of(answer)}", int(wait) if wait.isdecimal() else 0)
        if "RANfunctionsIDcause-List" in answer.elements:
            raise SetupRefused("the RIC rejected the node's KPM function")
        self.is_set_up = True

    def _subscribe(self, request: Message) -> bytes:
        function, details = request.elements["RANfunctionID"], request.elements["RICsubscriptionDetails"]
        if not self._node.offers(function):
            return messages.subscription_failure(request, _UNKNOWN_FUNCTION)
        items = [item["value"] for item in details["ricAction-ToBeSetup-List"]]
        actions = [action for name, action in items if name == "RICaction-ToBeSetup-Item"]
        reports = [
            (action["ricActionID"], action.get("ricActionDefinition", b""))
            for action in actions
            if action["ricActionType"] == "report"
        ]
        try:
            admitted = self._node.subscribe(*_key_of(request), function, details["ricEventTriggerDefinition"], reports)
        except Refused as refusal:
            logger.warning("refused a subscription", node=self._node.name, reason=str(refusal))
            return messages.subscription_failure(request, _UNSUPPORTED_ACTION)
        refused = [action["ricActionID"] for action in actions if action["ricActionID"] not in admitted]
        return messages.subscription_response(request, admitted, refused, _UNSUPPORTED_ACTION)

    def _delete(self, request: Message) -> bytes:
        if not self._node.offers(request.elements["RANfunctionID"]):
            return messages.delete_failure(request, _UNKNOWN_FUNCTION)
        if not self._node.unsubscribe(*_key_of(request), "reject" if request.must_answer else "ignore"):
            return messages.delete_failure(request, ("ricRequest", "request-id-unknown"))
        return messages.delete_response(request)

    def _protocol_error(self, cause: str, reason: str) -> bytes:
        logger.warning("cannot act on a message from the RIC", node=self._node.name, reason=reason)
        return messages.error_indication(("protocol", cause))


def _key_of(request: Message) -> tuple[int, int]:
    request_id = request.elements["RICrequestID"]
    return request_id["ricRequestorID"], request_id["ricInstanceID"]


def _cause_of(message: Message) -> str:
    return "/".join(map(str, message.elements.get("Cause", ["no cause given"])))
