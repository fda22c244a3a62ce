"""One RMR message, and the message types that the project uses."""

from dataclasses import dataclass, replace
from enum import IntEnum

NO_SUBSCRIPTION = -1
HEALTHY = b"OK\n"


class MessageType(IntEnum):
    ROUTE_TABLE_DATA = 20
    ROUTE_TABLE_REQUEST = 21
    ROUTE_TABLE_STATE = 22
    HEALTH_CHECK_REQ = 100
    HEALTH_CHECK_RESP = 101
    RIC_INDICATION = 12050
    ALARM_UPDATE = 13111
    A1_POLICY_REQ = 20010
    A1_POLICY_RESP = 20011
    A1_POLICY_QUERY = 20012


@dataclass(frozen=True, slots=True)
class Message:
    """`meid` names an E2 node. `src` and `src_ip` name the sender's listener, and are filled in on sending."""

    message_type: int
    payload: bytes = b""
    sub_id: int = NO_SUBSCRIPTION
    meid: str = ""
    xid: bytes = bytes(32)
    src: str = ""
    src_ip: str = ""
    call_id: int = 0
    awaits_reply: bool = False

    def answer(self, message_type: int, payload: bytes) -> "Message":
        """The reply. A caller recognises it by the call id, the xid and the cleared flag together."""
        return replace(self, message_type=message_type, payload=payload, awaits_reply=False)
