"""E2 messages for tests: from our encoder, from pycrate, and put together by hand."""

import json
from pathlib import Path

import numpy as np
from pycrate_asn1dir.E2AP import E2AP_PDU_Descriptions

from e2_sim.node.node import E2Node
from e2_sim.node.stacks import STACKS
from jamwatch.oran.e2ap import IndicationIds, with_length
from jamwatch.oran.kpm import Action, IndicationEncoder, encode_trigger, slice_condition

IDS = IndicationIds(requestor=123, instance=7, function=2, action=1)
NAMES = ("RSRP.Mean", "RSRP.Count", "PUSCH_SNR")
COLUMNS = {name: column for column, name in enumerate(NAMES)}
TIME_S = 1_750_000_000.25
ACTION = Action(4, NAMES, 1000, (slice_condition(1),))

# Random values that pycrate encoded, with the rows that they mean. Between them they use each kind of UE id, each
# optional field, label and condition, decimal REALs, and additions that no version of KPM has yet.
FLEXRIC_MAC = json.loads((Path(__file__).parents[1] / "samples" / "flexric-mac.json").read_text())
FOREIGN_MESSAGES = json.loads((Path(__file__).parents[1] / "samples" / "kpm-messages.json").read_text())


def rows(count):
    return np.arange(1, count + 1), np.arange(count * 3).reshape(count, 3) * [-0.37, 1, 0.5]


def indication(ues=2, **options):
    (pdu,) = IndicationEncoder(NAMES, integers=NAMES[1:2], max_bytes=1 << 20, **options).encode(IDS, TIME_S, *rows(ues))
    return pdu


def real_message(content):
    """A format 1 message of one REAL with these content bytes, and no names."""
    return bytes.fromhex("000000000120") + with_length(content)


def vectors(shared):
    """The entries of the captured and generated vectors, and the KPM parts inside them, by id."""
    found = {}
    for name in ("captured", "generated-flexric", "generated-ocudu"):
        for entry in json.loads((shared / "vectors" / f"{name}.json").read_text()):
            found[entry["id"]] = entry
            found |= {f"{entry['id']}/{part['type']}": part for part in entry.get("kpm_payloads", [])}
    return found


def new_node(stack="lossless", gnb_id=411):
    return E2Node(gnb_id, STACKS[stack], slice_condition(1), 8000)


def _from_ric(kind, procedure, name, *elements):
    fields = [{"id": number, "criticality": "reject", "value": (what, value)} for number, what, value in elements]
    pdu = E2AP_PDU_Descriptions.E2AP_PDU
    return pdu.to_aper(
        (kind, {"procedureCode": procedure, "criticality": "reject", "value": (name, {"protocolIEs": fields})})
    )


def _ids(instance, function):
    return (29, "RICrequestID", {"ricRequestorID": 123, "ricInstanceID": instance}), (5, "RANfunctionID", function)


def setup_response(rejects_function=False):
    rejected = {"ranFunctionID": 2, "cause": ("ricService", "ran-function-not-supported")}
    item = {"id": 7, "criticality": "ignore", "value": ("RANfunctionIDcause-Item", rejected)}
    ric = (4, "GlobalRIC-ID", {"pLMN-Identity": b"\0\xf1\x10", "ric-ID": (1, 20)})
    rejections = [(13, "RANfunctionsIDcause-List", [item])] * rejects_function
    return _from_ric("successfulOutcome", 1, "E2setupResponse", (49, "TransactionID", 0), ric, *rejections)


def setup_failure(wait):
    elements = (49, "TransactionID", 0), (1, "Cause", ("misc", "om-intervention")), (31, "TimeToWait", wait)
    return _from_ric("unsuccessfulOutcome", 1, "E2setupFailure", *elements)


def subscription_request(*actions, instance=7, function=2):
    items = [
        {"ricActionID": number, "ricActionType": "report", "ricActionDefinition": action.encode()}
        for number, action in enumerate(actions or [ACTION], 1)
    ]
    listed = [{"id": 19, "criticality": "ignore", "value": ("RICaction-ToBeSetup-Item", item)} for item in items]
    details = {"ricEventTriggerDefinition": encode_trigger(1000), "ricAction-ToBeSetup-List": listed}
    elements = *_ids(instance, function), (30, "RICsubscriptionDetails", details)
    return _from_ric("initiatingMessage", 8, "RICsubscriptionRequest", *elements)


def delete_request(instance=7, function=2):
    return _from_ric("initiatingMessage", 9, "RICsubscriptionDeleteRequest", *_ids(instance, function))


def reset_request(transaction=9):
    elements = (49, "TransactionID", transaction), (1, "Cause", ("misc", "om-intervention"))
    return _from_ric("initiatingMessage", 3, "ResetRequest", *elements)
