"""KPM messages and definitions. The first byte picks the reader."""

from contextlib import suppress

from e2_sim.e2ap.messages import decode
from jamwatch.errors import InputError
from jamwatch.oran.kpm import (
    Action,
    Cell,
    Condition,
    FunctionDefinition,
    ReportStyle,
    decode_trigger,
    encode_trigger,
    list_reports,
)
from tests.fuzz.target_envelope import Batches
from tests.support.e2 import ACTION, FOREIGN_MESSAGES, NAMES, indication, real_message


def _message(*ues, **options):
    return decode(indication(*ues, **options)).elements["RICindicationMessage"]


def _list(data):
    assert list_reports(data, bare=True)


def _definition(kind, data):
    definition = kind.decode(data)
    with suppress(InputError):
        assert str(kind.decode(definition.encode())) == str(definition)


def _trigger(data):
    assert 1 <= decode_trigger(data) <= 1 << 32


READERS = (
    Batches(_message(), bare=True).check,
    _list,
    lambda data: _definition(Action, data),
    lambda data: _definition(FunctionDefinition, data),
    _trigger,
)


def seeds():
    messages = [bytes.fromhex(message["hex"]) for message in FOREIGN_MESSAGES]
    messages += [_message(), _message(1, with_names=False), _message(200)]
    messages += [_message(3, message_format=2, conditions=ACTION.conditions)]
    reals = [real_message(content) for content in (b"\3 -12,50E+2", b"\xa7\2\0\1\3", b"\x81\3\xff" + b"\xff" * 9)]
    conditions = tuple(Condition("rsrp", "less", value) for value in (-3, 0.1, True, "a", b"\1", None))
    actions = (
        ACTION,
        Action(1, ("#4", "A"), 10, cell=Cell(b"abc", 5)),
        Action(2, NAMES, 1000, ues=(5,)),
        Action(3, NAMES[:1], 1000, conditions),
        Action(5, NAMES, 1000, ues=(5, 1 << 40)),
    )
    return [
        *(b"\0" + message for message in messages),
        *(b"\1" + message for message in messages[:2] + reals),
        *(b"\2" + action.encode() for action in actions),
        b"\3" + FunctionDefinition((ReportStyle(1, NAMES), ReportStyle(4, NAMES))).encode(),
        b"\4" + encode_trigger(1000),
    ]


def check(data):
    READERS[sum(data[:1]) % len(READERS)](data[1:])
