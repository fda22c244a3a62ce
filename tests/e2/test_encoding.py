import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from e2_sim.e2ap.messages import decode
from jamwatch.errors import InputError
from jamwatch.oran import kpm
from jamwatch.oran.kpm import Action, Cell, Condition, IndicationDecoder, IndicationEncoder, UeKind
from tests.support.e2 import ACTION, COLUMNS, IDS, NAMES, TIME_S, indication, rows

OPTIONS = st.fixed_dictionaries(
    {
        "integers": st.sets(st.sampled_from(NAMES)),
        "missing": st.sampled_from(["nan", "no_value"]),
        "granularity_ms": st.none() | st.integers(1, 2**32 - 1),
        "ran_ue_id": st.booleans(),
        "with_names": st.booleans(),
        "message_format": st.sampled_from([2, 3, 3]),
        "max_bytes": st.integers(300, 2000),
    }
)


@given(
    values=arrays(float, st.tuples(st.integers(0, 20), st.just(3)), elements=st.floats() | st.integers(-5, 2**33)),
    kind=st.sampled_from([UeKind.GNB, UeKind.DU, UeKind.CU_UP]),
    first=st.integers(0, 2**32 - 21),
    microseconds=st.integers(0, 4 * 10**15),
    options=OPTIONS,
)
def test_any_rows_come_back_exactly(values, kind, first, microseconds, options):
    ue = kpm.ue_key(kind, first + np.arange(len(values)))
    encoder = IndicationEncoder(NAMES, conditions=ACTION.conditions, **options)
    pdus = encoder.encode(IDS, microseconds / 1e6, ue, values, sequence=65535)
    decoder = IndicationDecoder(COLUMNS, 3)
    reports = decoder.decode(pdus, np.full(len(pdus), decoder.subscription(NAMES)))
    np.testing.assert_array_equal(reports.values, values)
    assert reports.ue.tolist() == ue.tolist() and (reports.stamp_s == microseconds / 1e6).all()
    assert reports.sequence.tolist() == [(65535 + index) % 65536 for index in range(len(pdus))]
    assert all(len(pdu) <= options["max_bytes"] for pdu in pdus)


def test_many_ues_are_split_into_nearly_full_indications_under_8_kib():
    sizes = [len(pdu) for pdu in IndicationEncoder(NAMES).encode(IDS, TIME_S, *rows(1000))]
    assert max(sizes) <= 8000 and min(sizes[:-1]) > 7800


@pytest.mark.parametrize("ues", [190, 200, 800, 2500])
def test_fragments_are_joined_by_us_and_by_pycrate(ues):
    pdu = indication(ues)
    message = decode(pdu).elements["RICindicationMessage"]
    for data, bare in ((pdu, False), (message, True)):
        np.testing.assert_equal(IndicationDecoder(COLUMNS, 3, bare=bare).decode([data]).values, rows(ues)[1])


def test_32_bit_reals_leave_integers_whole():
    encoder = IndicationEncoder(["A", "B"], integers=["B"], real_bits=32, message_format=1)
    (pdu,) = encoder.encode(IDS, TIME_S, np.array([1]), np.array([[1.7, 2**32 - 1]]))
    assert kpm.list_reports(pdu) == [("node", {"A": float(np.float32(1.7)), "B": 2**32 - 1})]


def test_what_cannot_be_written_is_refused():
    encoder, values = IndicationEncoder(NAMES), rows(1)[1]
    with pytest.raises(InputError, match="UE key"):
        encoder.encode(IDS, TIME_S, np.array([kpm.ue_key(UeKind.DU, 2**32)]), values)
    with pytest.raises(InputError, match="time stamp"):
        encoder.encode(IDS, -1.0, np.array([1]), values)


TESTS = tuple(Condition("cqi", "less", value) for value in (-129, 128, 0.1, False, "text", b"\1\2", None))


@pytest.mark.parametrize(
    "action",
    [
        ACTION,
        Action(1, ("#65536", "N_PRB"), 1, cell=Cell(b"\0\xf1\x10", 2**36 - 1)),
        Action(2, NAMES, 2**32 - 1, ues=(2**40 - 1,), cell=Cell(b"abc", 7, nr=False)),
        Action(3, NAMES, 100, (*TESTS, Condition("gbr"))),
        Action(4, NAMES, 100, (*TESTS, kpm.slice_condition(1, 0))),
        Action(5, NAMES, 100, ues=(kpm.ue_key(UeKind.DU, 0), kpm.ue_key(UeKind.CU_UP, 70_000))),
    ],
)
def test_an_action_comes_back_and_is_refused_when_cut(action):
    data = action.encode()
    assert Action.decode(data) == action
    for size in range(len(data)):
        with pytest.raises(InputError, match="cannot read"):
            Action.decode(data[:size])


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (Action(6, NAMES, 1), "styles 1 to 5"),
        (Action(1, (), 1), "at least one"),
        (Action(4, NAMES, 1), "need a condition"),
        (Action(5, NAMES, 1, ues=(1,)), "two or more"),
        (Action(1, NAMES, 0), "period"),
        (Action(1, ("µs",), 1), "ASCII"),
    ],
)
def test_an_action_that_a_node_could_not_read_is_not_written(action, reason):
    with pytest.raises(InputError, match=reason):
        action.encode()


def test_a_function_definition_comes_back_but_ns_o_rans_is_refused():
    definition = kpm.FunctionDefinition((kpm.ReportStyle(4, NAMES),), oid=kpm.OID_V2)
    assert kpm.FunctionDefinition.decode(definition.encode()) == definition
    assert (definition.names(4), definition.names(1), definition.prefers_ntp) == (NAMES, (), True)
    with pytest.raises(InputError, match="ns-O-RAN"):
        kpm.FunctionDefinition.decode(kpm.FunctionDefinition((), "OID123", "ORAN-WG3-KPM").encode())
