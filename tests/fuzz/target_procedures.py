"""What a RIC may send to the simulator's node, before and after E2 Setup. Any answer must be valid E2AP."""

from contextlib import suppress

from structlog.testing import capture_logs

from e2_sim.e2ap import messages
from e2_sim.e2ap.procedures import Procedures, SetupRefused
from jamwatch.errors import InputError
from tests.support import e2

NODE, SETUP_RESPONSE = e2.new_node(), e2.setup_response()


def seeds():
    requests = e2.subscription_request(), e2.delete_request(), e2.reset_request()
    return [SETUP_RESPONSE, e2.setup_failure("v5s"), messages.error_indication(("misc", "unspecified")), *requests]


def check(data):
    NODE.reset()
    procedures = Procedures(NODE)
    with capture_logs(), suppress(SetupRefused):
        for pdu in (data, SETUP_RESPONSE, data):
            if answer := procedures.receive(pdu):
                try:
                    messages.decode(answer)
                except InputError as error:
                    raise AssertionError("the node's answer is malformed") from error
