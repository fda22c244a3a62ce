"""OAI's MAC service model: its bytes, and the channels that its counters give."""

import doctest
import struct
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.oran.e2ap import MESSAGE_ID, encode_indication, indication_elements
from jamwatch.oran.mac import rates, wire
from jamwatch.oran.mac.rates import Rates
from jamwatch.sem.live import LiveDetector
from tests.support.e2 import FLEXRIC_MAC, IDS, TIME_S

LINK_CHANNELS = [f"{link}_{name}" for link in wire.LINKS for name in ("mcs", "bler", "kbps", "prbs")]


def records(*ues):
    made = np.zeros(len(ues), wire.RECORD)
    for record, fields in zip(made, ues, strict=True):
        for name, value in ({"rnti": 0x4601} | fields).items():
            record[name] = value
    return made


def channels(node, after_s, *names, **fields):
    """One UE's values, by way of the wire."""
    _, values = node.rows(*wire.decode_message(wire.encode_message(TIME_S + after_s, records(fields))))
    return pytest.approx([values[0, CHANNEL_INDEX[name]] for name in names], nan_ok=True)


@pytest.mark.parametrize("module", [wire, rates])
def test_the_examples_run(module):
    assert doctest.testmod(module).failed == 0


def test_flexrics_own_bytes_give_the_values_that_it_was_given():
    first, second = (indication_elements(bytes.fromhex(pdu))[MESSAGE_ID] for pdu in FLEXRIC_MAC["indications"])
    rounds = {f"{link}_round_{n + 1}": scale * (5 - n) for link, scale in (("dl", 100), ("ul", 10)) for n in range(4)}
    assert wire.list_records(first)[1] == (
        "rnti:4602",
        {"dl_bytes": 625_001, "ul_bytes": 125_001, "dl_prbs": 2**32 - 3001, "ul_prbs": 1500}
        | {"pusch_snr_db": 27, "pucch_snr_db": 18.5, "dl_bler": 1 / 32, "ul_bler": 1 / 16, "cqi": 14, "phr_db": -7}
        | {"dl_mcs": 27, "ul_mcs": 24, "dl_retransmitted_prbs": 21, "ul_retransmitted_prbs": 22}
        | {"dl_errors": 100, "ul_errors": 10, **rounds},
    )
    node = Rates()
    node.rows(*wire.decode_message(first))
    rntis, values = node.rows(*wire.decode_message(second))
    assert rntis.tolist() == [0x4601, 0x4602]
    # The downlink's PRBs wrapped between the two, which came a second apart.
    expected = [26.5, 14, 27, 24, 1 / 32, 1 / 16, 5000, 1000, 7000, 1500, -7]
    assert values[0, [CHANNEL_INDEX[name] for name in rates.CHANNELS]] == pytest.approx(expected, rel=0.01)


@given(st.integers(0, 400), st.integers(0, 2**32), st.none() | st.integers(0, 65535))
def test_records_come_back_from_an_indication_of_any_size(count, seed, sequence):
    sent = np.frombuffer(np.random.default_rng(seed).bytes(count * wire.RECORD.itemsize), wire.RECORD)
    pdu = encode_indication(IDS, wire.HEADER, wire.encode_message(TIME_S, sent), sequence)
    stamp_s, received = wire.decode_message(indication_elements(pdu)[MESSAGE_ID])
    assert stamp_s == pytest.approx(TIME_S, abs=1e-6)
    assert all(sent[name].tobytes() == received[name].tobytes() for name in wire.RECORD.names)


def test_every_cut_of_an_indication_is_refused():
    pdu = encode_indication(IDS, wire.HEADER, wire.encode_message(TIME_S, records({}, {})))
    for size in range(len(pdu)):
        with pytest.raises(InputError):
            indication_elements(pdu[:size])


@pytest.mark.parametrize(
    ("count", "size", "reason"),
    [(2, 368, "have 184 bytes"), (1, 352, "have 352 bytes"), (0, 176, "of 0 UEs"), (2**32 - 1, 176, "cannot be")],
)
def test_a_struct_of_another_length_is_refused(count, size, reason):
    with pytest.raises(InputError, match=reason):
        wire.decode_message(struct.pack("<I", count) + bytes(size + 8))


@given(
    st.integers(0, 2**32 - 1),
    st.lists(st.tuples(st.integers(10, 10_000), st.integers(0, 10**8), st.integers(0, 10**7)), min_size=1, max_size=20),
)
def test_rates_are_exact_wherever_the_counters_wrap(prbs, steps):
    node, time_ms, total_bytes = Rates(), 0, 0
    channels(node, 0, ul_prbs=prbs)
    for step_ms, new_bytes, new_prbs in steps:
        time_ms, total_bytes, prbs = time_ms + step_ms, total_bytes + new_bytes, (prbs + new_prbs) % 2**32
        _, [values] = node.rows(TIME_S + time_ms / 1000, records({"ul_bytes": total_bytes, "ul_prbs": prbs}))
        assert values[CHANNEL_INDEX["ul_kbps"]] == pytest.approx(8 * new_bytes / step_ms, rel=1e-4)
        assert values[CHANNEL_INDEX["ul_prbs"]] == pytest.approx(1000 * new_prbs / step_ms, rel=1e-4)


@given(st.lists(st.lists(st.integers(1, 6), unique=True), max_size=25))
def test_a_ues_rate_is_its_own_whoever_comes_and_goes(reports):
    node, seen = Rates(), set()
    for second, listed in enumerate(reports):
        ues = ({"rnti": rnti, "dl_bytes": 125 * rnti * second} for rnti in listed)
        rntis, values = node.rows(TIME_S + second, records(*ues))
        assert rntis.tolist() == listed
        np.testing.assert_allclose(values[:, CHANNEL_INDEX["dl_kbps"]], [n if n in seen else nan for n in listed])
        seen.update(listed)


@pytest.mark.parametrize(
    ("after_s", "fields"),
    [
        (1, {"dl_bytes": 10, "dl_prbs": 6000}),
        (1, {"dl_bytes": 9000, "dl_prbs": 10}),
        (31, {"dl_bytes": 9000, "dl_prbs": 6000}),
        (0, {"dl_bytes": 9000, "dl_prbs": 6000}),
        (-3600, {"dl_bytes": 9000, "dl_prbs": 6000}),
    ],
    ids=["bytes begin again", "PRBs begin again", "a long gap", "a repeated stamp", "the clock is set back"],
)
def test_a_break_in_the_counters_costs_one_reports_rates(after_s, fields):
    node = Rates()
    channels(node, 0, dl_bytes=5000, dl_prbs=5000)
    broken = channels(node, after_s, "ul_snr", *LINK_CHANNELS, pusch_snr_db=20, dl_round_1=7, **fields)
    assert broken == [20, *[nan] * 8]
    grown = {name: total + 125 for name, total in fields.items()}
    assert channels(node, after_s + 1, "dl_kbps", "dl_prbs", **grown) == [1, 125]


def test_an_idle_link_has_no_mcs_or_bler_and_one_that_only_retransmits_has():
    node, adaptation = Rates(), {"dl_mcs": 20, "dl_bler": 0.25, "ul_mcs": 9, "ul_bler": 0.5}
    assert channels(node, 0, *LINK_CHANNELS, **adaptation) == [nan] * 8
    assert channels(node, 1, *LINK_CHANNELS, **adaptation, ul_round_4=1) == [nan, nan, 0, 0, 9, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("stops_s", "errors", "state"),
    [
        pytest.param((30, 30, 31), 4, "jammed", id="a jammer breaks every link"),
        pytest.param((30, 30, 30), 0, "suspect", id="nothing more is sent, with no failure"),
        pytest.param((30,), 4, "suspect", id="the only phone is switched off"),
        pytest.param((20, 26, 32), 4, "suspect", id="phones are switched off in turn"),
    ],
)
def test_links_that_fail_together_and_are_then_frozen_page(stops_s, errors, state):
    node, detector = Rates(), LiveDetector()
    cell = np.full(len(stops_s), detector.cell_index("oai"), np.int32)
    for second in range(40):
        ues = []
        for number, stop_s in enumerate(stops_s):
            sent = min(second, stop_s)
            link = {"bytes": 125_000 * sent, "prbs": 1700 * sent, "round_1": 90 * sent, "mcs": 28}
            link["errors"] = errors * (second >= stop_s)
            ue = {f"{each}_{name}": value for each in wire.LINKS for name, value in link.items()}
            ues.append(ue | {"rnti": 1 + number, "pusch_snr_db": 25 + sent % 2})
        detector.step(np.full(len(cell), TIME_S + second), cell, *node.rows(TIME_S + second, records(*ues)))
    assert detector.status()[0].state == state


def test_a_zero_is_missing_until_the_ue_has_been_measured():
    node, names = Rates(), ("ul_snr", "cqi", "phr")
    assert channels(node, 0, *names) == [nan] * 3
    assert channels(node, 1, *names, pusch_snr_db=-3.5, phr_db=-4, dl_bytes=1) == [-3.5, nan, -4]
    assert channels(node, 2, *names, cqi=9, dl_bytes=1) == [0, 9, 0]
    assert channels(node, 3, *names, dl_bytes=1) == [0, 0, 0]
    assert channels(node, 4, *names) == [nan] * 3  # Another UE has the RNTI.


def test_records_that_are_no_ues_are_left_out():
    listed = records({"rnti": 7, "cqi": 3}, {"rnti": 0}, {"rnti": 7, "cqi": 4}, {"rnti": 0x10007})
    rntis, values = Rates().rows(TIME_S, listed)
    assert (rntis.tolist(), values[:, CHANNEL_INDEX["cqi"]].tolist()) == ([7], [3])


def test_the_ues_remembered_are_bounded():
    node, crowd = Rates(), np.zeros(rates.MAX_UES + 1, wire.RECORD)
    crowd["rnti"] = np.arange(len(crowd)) + 1
    node.rows(TIME_S, crowd)
    _, values = node.rows(TIME_S + 1, crowd[:2])
    np.testing.assert_array_equal(values[:, CHANNEL_INDEX["dl_kbps"]], [nan, 0])
