"""Reads the E2AP RIC indication around a KPM header and message."""

from jamwatch.oran.e2ap import HEADER_ID, INDICATION, MESSAGE_ID, REQUEST_ID, SEQUENCE_ID
from jamwatch.oran.kpm.kernels.header import take_stamp
from jamwatch.oran.kpm.kernels.message import take_message
from jamwatch.oran.kpm.kernels.per import enter, finish, leave, portable, require, skip_additions, take, take_aligned
from jamwatch.oran.kpm.kernels.refusals import Refusal
from jamwatch.oran.kpm.kernels.workspace import Workspace


@portable
def take_indication(at: Workspace) -> None:
    require(at, take(at, 16) == INDICATION and take(at, 8) & 0x3F == 0, Refusal.NOT_AN_INDICATION)
    outside = enter(at)
    extended = take(at, 1)
    messages = 0
    for _ in range(take_aligned(at, 16)):
        element = take(at, 24) >> 8
        outside_element = enter(at)
        if element == REQUEST_ID:
            at.instance = take(at, 40) & 0xFFFF
        elif element == SEQUENCE_ID:
            at.sequence = take(at, 16)
        elif element == HEADER_ID:
            enter(at)
            at.stamp_s = take_stamp(at, at.prefers_ntp[at.subscription] != 0)
        elif element == MESSAGE_ID:
            messages += 1
            require(at, messages == 1, Refusal.LEFT_OVER)
            outside_message = enter(at)
            take_message(at)
            leave(at, outside_message)
            finish(at)
        leave(at, outside_element)
    require(at, messages == 1, Refusal.NO_MESSAGE)
    skip_additions(at, extended)
    finish(at)
    leave(at, outside)
    finish(at)
