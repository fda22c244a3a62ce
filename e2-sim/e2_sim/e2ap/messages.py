"""The E2AP messages that a node writes and reads, through pycrate. Indications are `jamwatch.oran.e2ap`'s.

pycrate keeps a value inside its shared type object, so only one thread may use this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from pycrate_asn1dir.E2AP import E2AP_PDU_Descriptions
from pycrate_asn1rt.asnobj import ASN1Obj

from e2_sim.node.node import E2Node
from jamwatch.errors import InputError

_PDU = E2AP_PDU_Descriptions.E2AP_PDU
# Otherwise pycrate prints a line for each element that it does not know.
ASN1Obj._SILENT = True

REQUEST, SUCCESS, FAILURE = "initiatingMessage", "successfulOutcome", "unsuccessfulOutcome"
Cause = tuple[str, str]


class Procedure(IntEnum):
    SETUP = 1
    ERROR = 2
    RESET = 3
    SUBSCRIBE = 8
    DELETE = 9


_ELEMENT_IDS = {
    "Cause": 1,
    "GlobalE2node-ID": 3,
    "RANfunctionID": 5,
    "RANfunction-Item": 8,
    "RANfunctions-List": 10,
    "RICaction-Admitted-Item": 14,
    "RICaction-NotAdmitted-Item": 16,
    "RICaction-Admitted-List": 17,
    "RICaction-NotAdmitted-List": 18,
    "RICrequestID": 29,
    "TransactionID": 49,
    "E2nodeComponentConfigAddition-List": 50,
    "E2nodeComponentConfigAddition-Item": 51,
}
# The standard's messages for a real AMF would go here. Like srsRAN, we send placeholders, which a RIC only stores.
_NG_INTERFACE = {
    "e2nodeComponentInterfaceType": "ng",
    "e2nodeComponentID": ("e2nodeComponentInterfaceTypeNG", {"amf-name": "nginterf"}),
    "e2nodeComponentConfiguration": {
        "e2nodeComponentRequestPart": b"reqpart",
        "e2nodeComponentResponsePart": b"respart",
    },
}


@dataclass(frozen=True)
class Message:
    """`elements` are pycrate's values, by their type's name. `must_answer` is any criticality but "ignore"."""

    kind: str
    procedure: int
    must_answer: bool
    elements: dict[str, Any]


def decode(pdu: bytes) -> Message:
    try:
        _PDU.from_aper(pdu)
        kind, message = _PDU.get_val()
        content = message["value"][1]
        elements = dict(element["value"] for element in content["protocolIEs"]) if isinstance(content, dict) else {}
        return Message(kind, message["procedureCode"], message["criticality"] != "ignore", elements)
    except Exception as error:  # pycrate has no one exception for bad bytes.
        raise InputError(f"cannot decode the E2AP message: {error}") from error


def setup_request(node: E2Node) -> bytes:
    # OSC's RIC names a node by the whole bytes of its id, so these widths give the names that the stand-in shows.
    bits = next(bits for bits in ((28, 32) if node.du_id is None else (24, 32)) if node.gnb_id < 1 << bits)
    gnb: dict[str, Any] = {"global-gNB-ID": {"plmn-id": node.plmn, "gnb-id": ("gnb-ID", (node.gnb_id, bits))}}
    if node.du_id is not None:
        gnb["gNB-DU-ID"] = node.du_id
    fields = ("ranFunctionID", "ranFunctionDefinition", "ranFunctionRevision", "ranFunctionOID")
    functions = [dict(zip(fields, function, strict=True)) for function in node.functions]
    elements = [
        _element("TransactionID", 0),
        _element("GlobalE2node-ID", ("gNB", gnb)),
        _element("RANfunctions-List", [_element("RANfunction-Item", each, "ignore") for each in functions]),
        _element("E2nodeComponentConfigAddition-List", [_element("E2nodeComponentConfigAddition-Item", _NG_INTERFACE)]),
    ]
    return _encode(REQUEST, Procedure.SETUP, "E2setupRequest", elements)


def subscription_response(request: Message, admitted: Sequence[int], refused: Sequence[int], cause: Cause) -> bytes:
    items = [_element("RICaction-Admitted-Item", {"ricActionID": action}, "ignore") for action in admitted]
    elements = [*_ids_of(request), _element("RICaction-Admitted-List", items)]
    if refused:
        items = [
            _element("RICaction-NotAdmitted-Item", {"ricActionID": action, "cause": cause}, "ignore")
            for action in refused
        ]
        elements.append(_element("RICaction-NotAdmitted-List", items))
    return _encode(SUCCESS, Procedure.SUBSCRIBE, "RICsubscriptionResponse", elements)


def subscription_failure(request: Message, cause: Cause) -> bytes:
    elements = [*_ids_of(request), _element("Cause", cause)]
    return _encode(FAILURE, Procedure.SUBSCRIBE, "RICsubscriptionFailure", elements)


def delete_response(request: Message) -> bytes:
    return _encode(SUCCESS, Procedure.DELETE, "RICsubscriptionDeleteResponse", _ids_of(request))


def delete_failure(request: Message, cause: Cause) -> bytes:
    elements = [*_ids_of(request), _element("Cause", cause, "ignore")]
    return _encode(FAILURE, Procedure.DELETE, "RICsubscriptionDeleteFailure", elements)


def reset_response(request: Message) -> bytes:
    elements = [_element("TransactionID", request.elements["TransactionID"])]
    return _encode(SUCCESS, Procedure.RESET, "ResetResponse", elements)


def error_indication(cause: Cause) -> bytes:
    return _encode(REQUEST, Procedure.ERROR, "ErrorIndication", [_element("Cause", cause, "ignore")], "ignore")


def _ids_of(request: Message) -> list[dict[str, Any]]:
    asked = request.elements["RICrequestID"]
    request_id = {field: asked[field] for field in ("ricRequestorID", "ricInstanceID")}
    return [_element("RICrequestID", request_id), _element("RANfunctionID", request.elements["RANfunctionID"])]


def _element(name: str, value: Any, criticality: str = "reject") -> dict[str, Any]:
    return {"id": _ELEMENT_IDS[name], "criticality": criticality, "value": (name, value)}


def _encode(kind: str, procedure: int, name: str, elements: list[dict[str, Any]], criticality: str = "reject") -> bytes:
    message = {"procedureCode": int(procedure), "criticality": criticality, "value": (name, {"protocolIEs": elements})}
    _PDU.set_val((kind, message))
    return bytes(_PDU.to_aper())
