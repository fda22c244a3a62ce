import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import decode_frame, encode_frame
from tests.support.rmr import contents, indication, numbers, read_stream

names = st.text("abcdefgh_.:0123456789", max_size=31)
int32 = st.integers(-(2**31), 2**31 - 1)
messages = st.builds(
    Message,
    st.just(MessageType.RIC_INDICATION) | int32,
    st.binary(max_size=300),
    int32,
    names,
    st.binary(min_size=32, max_size=32),
    names,
    names,
    st.integers(0, 255),
    st.booleans(),
)


def expected_contents(sent):
    indications = [(m.payload, m.sub_id, m.meid) for m in sent if m.message_type == MessageType.RIC_INDICATION]
    return indications, [m for m in sent if m.message_type != MessageType.RIC_INDICATION]


@pytest.fixture(scope="module")
def vectors(shared):
    files = [shared / "vectors" / name for name in ("rmr_frames.json", "platform_frames.json")]
    found = [vector for file in files for vector in json.loads(file.read_text())["vectors"]]
    assert len(found) >= 21
    return [(bytes.fromhex(vector["frame_hex"]), vector["expect"]) for vector in found]


def stated(expect):
    return Message(
        expect["mtype"],
        bytes.fromhex(expect["payload_hex"]),
        expect["sub_id"],
        expect["meid"],
        bytes.fromhex(expect["xid_hex"]),
        expect["src"],
        expect["srcip"],
        expect["call_id"],
        expect["flags"] == 4,
    )


def test_captured_frames_decode_to_their_stated_values(vectors):
    for frame, expect in vectors:
        assert decode_frame(frame) == stated(expect)


@pytest.mark.parametrize("step", [1, 333, 1 << 20])
def test_captured_frames_survive_any_split(vectors, step):
    found = read_stream(b"".join(frame for frame, _ in vectors), step)
    assert contents(found) == expected_contents([stated(expect) for _, expect in vectors])


def test_our_frames_match_captured_ones_in_every_number(vectors):
    for frame, expect in vectors:
        ours = encode_frame(stated(expect), expect["len1"])
        for part in slice(0, 9), slice(50, 94), slice(242, 266), slice(expect["payload_offset"], None):
            assert ours[part] == frame[part]


@given(st.lists(messages, max_size=8), st.integers(0, 200), st.integers(1, 2000))
def test_any_messages_survive_any_split(sent, trace_bytes, step):
    frames = [encode_frame(message, trace_bytes) for message in sent]
    assert [decode_frame(frame) for frame in frames] == sent
    assert contents(read_stream(b"".join(frames), step)) == expected_contents(sent)


def test_the_largest_frame_passes_and_one_byte_more_does_not():
    largest = Message(300, bytes((1 << 20) - 334))
    assert contents(read_stream(encode_frame(largest) * 6, 1 << 30))[1] == [largest] * 6
    with pytest.raises(InputError, match="over the limit"):
        encode_frame(replace(largest, payload=largest.payload + b"x"))


def patched(at, value, order="big"):
    frame = bytearray(encode_frame(indication("node", 7)))
    frame[at : at + 4] = value.to_bytes(4, order, signed=True)
    return bytes(frame)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (patched(0, 0, "little"), "under the 330 bytes"),
        (patched(0, 329, "little"), "under the 330 bytes"),
        (patched(0, (1 << 20) + 1, "little"), "over the limit"),
        (patched(0, -1, "little"), "over the limit"),
        (patched(54, 9), "add up to more"),
        (patched(54, -1), "negative"),
        (patched(246, 279), "header of under 280"),
        (patched(250, -4), "negative"),
        (patched(254, 2**31 - 1), "add up to more"),
        (patched(258, 1), "add up to more"),
    ],
    ids=range(10),
)
def test_a_malformed_frame_is_refused_and_earlier_ones_are_kept(frame, reason):
    with pytest.raises(InputError, match=reason):
        decode_frame(frame)
    [received] = read_stream(encode_frame(indication("node", 1)) + frame, 1 << 20)
    assert reason in received.fault
    assert numbers(received.indications) == [("node", 1)]


def test_a_frame_must_be_whole_and_alone():
    frame = encode_frame(Message(300, b"abc"))
    for cut in 0, 3, 100, len(frame) - 1:
        with pytest.raises(InputError, match="cut short"):
            decode_frame(frame[:cut])
    with pytest.raises(InputError, match="after the frame"):
        decode_frame(frame * 2)


def test_the_first_length_is_trusted_and_junk_after_a_nul_is_ignored():
    frame = bytearray(patched(4, 1))
    frame[8:50] = b"\xff" * 42
    frame[195:222] = b"\xff" * 27
    assert decode_frame(bytes(frame)) == indication("node", 7)
    assert numbers(read_stream(frame, 1000)[0].indications) == [("node", 7)]
