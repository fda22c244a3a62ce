"""Indications of OAI's MAC service model. Whatever the bytes, they give possible rates and cost no other message."""

import numpy as np

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, TRAFFIC_CHANNELS
from jamwatch.oran.e2ap import encode_indication
from jamwatch.oran.mac import wire
from jamwatch.oran.rmr import Indications, Message, MessageType
from tests.support.e2 import IDS, TIME_S
from xapp_sem.ric.mac_indications import MacReader

TRAFFIC = [CHANNEL_INDEX[name] for name in TRAFFIC_CHANNELS]


def indication(second, ues=2, sequence=None):
    records = np.zeros(ues, wire.RECORD)
    for name in wire.RECORD.names:
        records[name] = 125 * second if name.endswith(("bytes", "prbs")) else second
    records["rnti"] = 0x4601 + np.arange(ues)
    return encode_indication(IDS, wire.HEADER, wire.encode_message(TIME_S + second, records), sequence)


BEFORE, AFTER, LAST = indication(1), indication(3), indication(4)


def seeds():
    return [indication(2, ues, sequence) for ues, sequence in ((0, None), (1, 7), (2, None), (3, None), (100, None))]


def check(data):
    reader = MacReader()
    reader.start(0)
    messages = [Message(MessageType.RIC_INDICATION, pdu) for pdu in (BEFORE, data, AFTER, LAST)]
    reports = reader.read(Indications.of(messages, TIME_S), np.zeros(4, np.int32))
    assert reports.refusals.keys() <= {1} and not reader.unreadable
    assert not np.isinf(reports.values).any() and not (reports.values[:, TRAFFIC] < 0).any()
    assert ((reports.rnti > 0) & (reports.rnti <= wire.LAST_RNTI)).all()
    # A message that is taken may hold any counters, which the next one's rates start from.
    unharmed = reports.values[reports.message >= (2 if reports.refusals else 3)]
    assert np.allclose(unharmed[:, TRAFFIC], [1, 1, 125, 125])
    if reports.refusals:
        assert 1 not in reports.message
        raise InputError(reports.refusals[1])
