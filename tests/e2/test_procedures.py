from dataclasses import replace

import pytest

from e2_sim.e2ap.messages import FAILURE, SUCCESS, Procedure, decode, error_indication, setup_request
from e2_sim.e2ap.procedures import Procedures, SetupRefused
from e2_sim.node.errors import NodeStopped
from e2_sim.node.node import E2Node
from e2_sim.node.stacks import STACKS
from jamwatch.oran.kpm import slice_condition
from tests.support import e2

UNOFFERED = replace(e2.ACTION, names=("Unknown",))


def set_up(node):
    procedures = Procedures(node)
    procedures.start()
    assert procedures.receive(e2.setup_response()) is None and procedures.is_set_up
    return procedures


def test_the_node_writes_the_bytes_that_srsran_did(shared):
    captured = {key: bytes.fromhex(entry["hex"]) for key, entry in e2.vectors(shared).items()}
    node = E2Node(411, replace(STACKS["oai"], offers_mac=False), slice_condition(1), 8000)
    node.function_definition = captured["srsran-e2setup-request/E2SM-KPM-RANfunction-Description"]
    node.function_revision = 0
    node.subscribe = lambda *_: [1]  # The captured action is KPM 2.00's, which our node would refuse.
    procedures = Procedures(node)
    assert procedures.start() == captured["srsran-e2setup-request"]
    assert procedures.receive(captured["osc-e2setup-response"]) is None
    assert procedures.receive(captured["osc-subscription-request-style3"]) == captured["srsran-subscription-response"]
    assert decode(procedures.receive(captured["ocudu-test-subscription-delete-request"])).kind == FAILURE
    assert procedures.receive(captured["submgr-test-subscription-delete-required"]) is None


def test_the_node_admits_ocudus_subscriptions_of_each_style(shared):
    entries, node = e2.vectors(shared), e2.new_node("srsran")
    procedures = set_up(node)
    for style in range(1, 6):
        assert (
            decode(procedures.receive(bytes.fromhex(entries[f"ocudu-subscription-style{style}"]["hex"]))).kind
            == SUCCESS
        )
    assert [actions[0].action.style for actions in node.subscriptions.values()] == [1, 2, 3, 4, 5]


def test_a_du_says_which_it_is():
    _, gnb = decode(setup_request(e2.new_node("srsran"))).elements["GlobalE2node-ID"]
    assert gnb["gNB-DU-ID"] == 0 and gnb["global-gNB-ID"]["gnb-id"] == ("gnb-ID", (411, 24))


def test_the_deletion_that_oscs_subscription_manager_sends_aborts_oai_only():
    captured = bytes.fromhex("00094012000002001d000500007b0001000500020002")
    assert decode(set_up(e2.new_node("srsran")).receive(captured)).kind == FAILURE
    with pytest.raises(NodeStopped, match="criticality"):
        set_up(e2.new_node("oai")).receive(captured)


def test_subscription_deletion_and_reset():
    node = e2.new_node()
    procedures = set_up(node)
    for instance in (7, 8):
        answer = decode(procedures.receive(e2.subscription_request(instance=instance)))
        assert answer.kind == SUCCESS and answer.elements["RICrequestID"]["ricInstanceID"] == instance
    assert decode(procedures.receive(e2.delete_request(7))).kind == SUCCESS
    assert list(node.subscriptions) == [(123, 8)]
    assert decode(procedures.receive(e2.delete_request(7))).elements["Cause"][1] == "request-id-unknown"
    answer = decode(procedures.receive(e2.reset_request(9)))
    assert (answer.kind, answer.elements, node.subscriptions) == (SUCCESS, {"TransactionID": 9}, {})


def test_what_the_node_cannot_serve_is_turned_down():
    procedures = set_up(e2.new_node())
    assert (
        decode(procedures.receive(e2.subscription_request(function=3))).elements["Cause"][1]
        == "ran-function-id-invalid"
    )
    assert decode(procedures.receive(e2.subscription_request(UNOFFERED))).kind == FAILURE
    answer = decode(procedures.receive(e2.subscription_request(UNOFFERED, e2.ACTION))).elements
    listed = [answer[f"RICaction-{fate}-List"][0]["value"][1]["ricActionID"] for fate in ("NotAdmitted", "Admitted")]
    assert listed == [1, 2]
    with pytest.raises(NodeStopped):
        set_up(e2.new_node("oai")).receive(e2.subscription_request(UNOFFERED))


def test_bad_or_early_messages_get_an_error_but_an_error_gets_nothing():
    node = e2.new_node()
    procedures = Procedures(node)
    for pdu in (b"\xff\xff", e2.subscription_request(), setup_request(node)):
        assert decode(procedures.receive(pdu)).procedure == Procedure.ERROR
    assert procedures.receive(error_indication(("misc", "unspecified"))) is None
    assert not node.subscriptions and not procedures.is_set_up


def test_a_refused_setup_says_why_and_how_long_to_wait():
    with pytest.raises(SetupRefused, match="om-intervention") as refusal:
        Procedures(e2.new_node()).receive(e2.setup_failure("v60s"))
    assert refusal.value.wait_s == 60
    with pytest.raises(SetupRefused, match="KPM function"):
        Procedures(e2.new_node()).receive(e2.setup_response(rejects_function=True))
