import math

import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.oran.e2ap import encode_indication
from jamwatch.oran.kpm import IndicationDecoder, IndicationEncoder, Refusal, encode_header, explain, list_reports
from tests.support.e2 import ACTION, COLUMNS, FOREIGN_MESSAGES, IDS, NAMES, TIME_S, indication, real_message, rows


@pytest.fixture
def decoder():
    return IndicationDecoder(COLUMNS, 3)


def test_messages_from_another_encoder_give_their_values():
    def ordered(pairs):
        return sorted((name.split("[")[0], math.inf if x is None or math.isnan(x) else x) for name, x in pairs)

    kinds = set()
    for message in FOREIGN_MESSAGES:
        found = list_reports(bytes.fromhex(message["hex"]), bare=True)
        for (ue, values), (expected_ue, expected) in zip(found, message["rows"], strict=True):
            assert ue == expected_ue
            assert ordered(values.items()) == [(name, pytest.approx(x, rel=1e-15)) for name, x in ordered(expected)]
            kinds.add(ue.split(":")[0])
    assert kinds == {"gnb", "du", "cu-up", "ng-enb", "ng-enb-du", "en-gnb", "enb", "node"}


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (b"", 0.0),
        (b"\x43", -0.0),
        (b"\x41", -math.inf),
        (b"\xc0\x00\x00\x41", -65),
        (b"\x90\xff\x03", 3 / 8),
        (b"\xa0\x02\x03", 3 * 16**2),
        (b"\xec\xff\x05", -5 * 8 / 16),
        (b"\x82\xff\xff\xfe\x01", 0.25),
        (b"\x83\x04\x00\x00\x00\x03\x01", 8),
        (b"\x80\x00\x01" + bytes(11), 2.0**88),
        (b"\x80\x00\x80\x00\x00\x00\x00\x00\x04\x00\x01", float(2**71 + 2**18 + 1)),
        (b"\x81\xfb\xce\x01", 5e-324),
        (b"\x81\x03\xff\x01", 2.0**1023),
        (b"\x82\x7f\xff\xff\x01", math.inf),
        (b"\x01  -42", -42),
        (b"\x02+84,31", 84.31),
        (b"\x02-.5", -0.5),
        (b"\x03-8431.E-2", -84.31),
        (b"\x031.5e+3", 1500),
        (b"\x031.E999", math.inf),
    ],
)
def test_each_form_of_real(content, value):
    np.testing.assert_equal(list_reports(real_message(content), bare=True), [("node", {"[1]": float(value)})])


@pytest.mark.parametrize(
    "content", [b"\x44", b"\x42\0", b"\x80\0", b"\xb0\0\1", b"\3", b"\0031.2.3", b"\0031E", b"\1-+1"]
)
def test_a_malformed_real_is_refused(content):
    with pytest.raises(InputError, match="REAL"):
        list_reports(real_message(content), bare=True)


def test_a_message_cut_anywhere_costs_that_message_only(decoder):
    good = indication()
    reports = decoder.decode([pdu for size in range(len(good)) for pdu in (good[:size], good)])
    assert reports.refused == len(good) and not reports.refusal[1::2].any()
    assert all(explain(code) for code in reports.refusal[::2])
    np.testing.assert_equal(reports.values, np.tile(rows(2)[1], (len(good), 1)))
    np.testing.assert_equal(reports.message, np.arange(1, 2 * len(good), 2).repeat(2))


def test_only_zeros_may_follow_a_message(decoder):
    assert decoder.decode([indication() + b"\0\0", indication() + b"\1"]).refusal.tolist() == [0, Refusal.LEFT_OVER]


@pytest.mark.parametrize("header", [b"", b"\0\1\2", b"\x0020200613", b"\xff" * 30])
def test_a_bad_header_does_not_cost_the_measurements(header):
    decoder = IndicationDecoder({"A": 0}, 1)
    pdu = encode_indication(IDS, header, real_message(b"\x80\0\7"), sequence=65536 + 5)
    reports = decoder.decode([pdu], np.array([decoder.subscription(["A"])]))
    assert reports.values.tolist() == [[7]] and np.isnan(reports.stamp_s[0])
    assert (reports.instance[0], reports.sequence[0]) == (IDS.instance, 5)


@pytest.mark.parametrize(
    ("header", "prefers_ntp", "time_s"),
    [
        (encode_header(TIME_S, "ntp", "gnb"), False, TIME_S),
        (encode_header(1_750_000_000, "ntp"), True, 1_750_000_000),
        (encode_header(2_200_000_000.5, "ntp"), True, 2_200_000_000.5),
        (encode_header(3200.000001, "microseconds"), False, 3200.000001),
        (encode_header(TIME_S, "seconds", "ngran_gNB"), True, 1_750_000_000),
        (b"\0" + (1_700_000_000).to_bytes(4), True, 1_700_000_000),
        (b"\x12" + encode_header(TIME_S, "ntp")[1:] + b"\0\x02A", True, TIME_S),
    ],
)
def test_stamps(decoder, header, prefers_ntp, time_s):
    subscription = np.array([decoder.subscription(["A"], prefers_ntp=prefers_ntp)])
    assert decoder.decode([encode_indication(IDS, header, real_message(b""))], subscription).stamp_s[0] == time_s


def test_names_fall_back_on_the_subscriptions(decoder):
    named, unnamed = indication(), indication(with_names=False)
    backwards, short = decoder.subscription(NAMES[::-1]), decoder.subscription(NAMES[:2])
    reports = decoder.decode([named, unnamed, named, unnamed, unnamed], np.array([backwards] * 3 + [short, 0]))
    values = rows(2)[1]
    np.testing.assert_equal(reports.values, np.vstack([values, values[:, ::-1], values]))
    assert reports.refusal.tolist() == [0, 0, 0, Refusal.VALUE_COUNT, Refusal.NO_NAMES]
    assert decoder.subscription(list(NAMES[::-1])) == backwards


@pytest.mark.parametrize("options", [{}, {"with_names": False}, {"message_format": 2, "conditions": ACTION.conditions}])
@pytest.mark.parametrize("names", [("best", "worse", "#9"), ("#9", "worse", "best")])
def test_the_better_of_two_names_takes_the_column(names, options):
    decoder = IndicationDecoder({"absent": 0, "best": 0, "worse": 0, "#9": 2}, 3)
    values = np.array([[{"best": 1.0, "worse": 2.0, "#9": 3.0}[name] for name in names]] * 2)
    pdus = IndicationEncoder(names, **options).encode(IDS, TIME_S, np.array([4, 5]), values)
    reports = decoder.decode(pdus, np.array([decoder.subscription(names)]))
    np.testing.assert_equal(reports.values, [[1, np.nan, 3]] * 2)


def test_lists_that_differ_in_one_letter_are_not_mixed_up():
    decoder = IndicationDecoder({"Dl": 0, "Ul": 1}, 2)
    down, up = (IndicationEncoder([name]).encode(IDS, TIME_S, np.array([1]), np.ones((1, 1))) for name in ("Dl", "Ul"))
    assert np.isnan(decoder.decode(down + up + up + down).values).argmin(axis=1).tolist() == [0, 1, 1, 0]


def test_of_several_labels_the_value_without_one_takes_the_name():
    # Values 1 and 2, for the name "A" with the label "average" and then with no label.
    message = bytes.fromhex("08 0000 00 02 0001 0002 0000 0000 41 02 000002 200000")
    assert list_reports(message, bare=True) == [("node", {"A": 2, "A[2]": 1})]
    assert IndicationDecoder({"A": 0}, 1, bare=True).decode([message]).values.tolist() == [[2]]


def many_records(count):
    """Format 1 with `count` records of the integer 7, named "A", at a granularity of 250 ms."""
    return b"\x0c" + (count - 1).to_bytes(2) + b"\0\1\0\7" * count + bytes.fromhex("0000 0000 41 01200000 00f9")


def test_several_rows_of_a_ue_are_aged_by_the_granularity():
    reports = IndicationDecoder({"A": 0}, 1, bare=True).decode([many_records(3), many_records(900), many_records(1)])
    assert reports.age_s[:4].tolist() == [0.5, 0.25, 0, 899 / 4]
    assert np.bincount(reports.message).tolist() == [3, 900, 1] and (reports.values == 7).all()


def test_input_past_the_limits_is_refused(decoder):
    reports = IndicationDecoder({}, 0, bare=True).decode([bytes(2 << 20)] + [many_records(65535)] * 17)
    assert reports.refusal.tolist() == [Refusal.TOO_LARGE] + [0] * 16 + [Refusal.BATCH_FULL]
    assert decoder.decode_spans(b"abc", np.array([-1, 2, 0]), np.array([2, 1, 9])).refused == 3
    with pytest.raises(InputError, match="limit"):
        decoder.subscription(["A"] * 257)
