"""Whole indications. Whatever the bytes, their neighbours in a batch neither change their result nor suffer."""

import numpy as np

from jamwatch.errors import InputError
from jamwatch.oran.e2ap import encode_indication
from jamwatch.oran.kpm import IndicationDecoder, Refusal, encode_header, explain
from tests.support.e2 import COLUMNS, FOREIGN_MESSAGES, IDS, NAMES, TIME_S, indication, rows


class Batches:
    def __init__(self, good, bare):
        self.good, self.decoder = good, IndicationDecoder(COLUMNS | {"#1": 0, "A": 1}, 3, bare=bare)
        self.subscriptions = np.full(3, self.decoder.subscription(NAMES), np.int32)

    def check(self, data):
        # A read past the end would see what the message before left behind: ones in one batch, zeros in the other.
        first, second = (
            self.decoder.decode([filler * (len(data) + 64), data, self.good], self.subscriptions)
            for filler in (b"\xff", b"\0")
        )
        assert first.refusal[0] and not first.refusal[2] and Refusal.DECODER_FAULT not in first.refusal
        assert str(first.envelopes[1:].tolist()) == str(second.envelopes[1:].tolist())
        assert first.ue.tobytes() == second.ue.tobytes() and first.values.tobytes() == second.values.tobytes()
        assert (first.values[first.message == 2] == rows(2)[1]).all()
        assert (1 in first.message) == (first.refusal[1] == 0) and (first.age_s >= 0).all()
        if first.refusal[1]:
            raise InputError(explain(first.refusal[1]))


def seeds():
    headers = [
        encode_header(TIME_S, stamp, name) for stamp in ("microseconds", "seconds", "ntp") for name in (None, "a")
    ]
    foreign = [
        encode_indication(IDS, headers[index % len(headers)], bytes.fromhex(message["hex"]), index or None)
        for index, message in enumerate(FOREIGN_MESSAGES[:6])
    ]
    return [*foreign, indication(1), indication(3, with_names=False), indication(200, granularity_ms=100)]


check = Batches(indication(), bare=False).check
