"""RMR frames: a stream gives the same messages however it is split, and each can be encoded again."""

from jamwatch.oran.rmr import Message
from jamwatch.oran.rmr.frames import decode_frame, encode_frame
from tests.support.rmr import contents, indication, read_stream


def seeds():
    call = Message(20, b"newrt|start\n", 0, src="rtmgr:4560", src_ip="127.0.0.1:4560", call_id=2, awaits_reply=True)
    frames = [encode_frame(indication("gnb_1", 7, size=48), 200), encode_frame(call), encode_frame(Message(100))]
    return [*frames, b"".join(frames), frames[0] * 3]


def check(data):
    whole, pieces = read_stream(data, 1 << 30), read_stream(data, 97 + len(data) // 8)
    assert contents(whole) == contents(pieces)
    assert [each.fault for each in whole if each.fault] == [each.fault for each in pieces if each.fault]
    for received in whole:
        batch = received.indications
        assert len(batch.select(batch.sub_id % 2 == 0).data) <= len(batch.data) <= len(data)
        for message in received.messages:
            assert decode_frame(encode_frame(message.answer(101, message.payload))).payload == message.payload
    decode_frame(data)
