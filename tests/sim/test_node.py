import json
import math

import numpy as np
import pytest

from e2_sim.node.errors import NodeStopped, Refused
from e2_sim.node.node import E2Node
from e2_sim.node.stacks import STACKS
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNELS
from jamwatch.oran.kpm import (
    Action,
    Condition,
    FunctionDefinition,
    IndicationDecoder,
    encode_trigger,
    list_reports,
    slice_condition,
)

NOW_S = 1_767_225_600.25
OWN_SLICE = slice_condition(1)
RSRP_CONDITION = Condition("ul_rsrp", "less", 1000)
ALIGNED = ("RSRP.Mean", "RSRP.Count", "RSSI", "RSRQ", "RSRP.Median")


class Bench:
    """A node, and the indications that it sends."""

    def __init__(self, stack, max_bytes=8000):
        self.node = E2Node(1, STACKS[stack], OWN_SLICE, max_bytes)
        self.node.link = self._keep
        self.sent = []

    async def _keep(self, instance_id, pdu):
        self.sent.append(pdu)

    def subscribe(self, *names, style=4, conditions=(OWN_SLICE,), ues=(), instance=1):
        keys = tuple(self.node.ue_keys(np.array(ues, np.int64)).tolist())
        action = Action(style, names, 1000, conditions if style in (3, 4) else (), keys)
        return self.node.subscribe(123, instance, 2, encode_trigger(1000), [(1, action.encode())])

    async def period(self, *rows):
        """Report one row of channels per UE; return the UEs' names and values as a reader sees them."""
        await self.send(*rows)
        return [report for pdu in self.sent for report in list_reports(pdu)]

    async def send(self, *rows):
        values = np.full((len(rows), CHANNEL_COUNT), np.nan)
        for values_of_ue, row in zip(values, rows, strict=True):
            values_of_ue[[CHANNEL_INDEX[name] for name in row]] = list(row.values())
        self.sent.clear()
        await self.node.report(NOW_S, self.node.ue_keys(np.arange(len(rows))), values)


def radio(level_dbm, count=16):
    return {"rsrp_mean": level_dbm, "rsrp_median": level_dbm, "rssi": level_dbm + 20, "rsrp_count": count}


async def test_the_lossless_profile_carries_every_channel_exactly():
    bench = Bench("lossless")
    bench.subscribe(*(channel.kpm_names[0] for channel in CHANNELS))
    row = {channel.name: -index / 7 for index, channel in enumerate(CHANNELS)}
    [(ue, values)] = await bench.period(row)
    assert (ue, list(values.values())) == ("gnb:1", list(row.values()))


async def test_a_large_cell_is_split_into_indications_within_the_limit():
    bench = Bench("lossless", max_bytes=2000)
    bench.subscribe("RSRP.Mean", "PUSCH_SNR")
    reports = await bench.period(*({"ul_snr": ue} for ue in range(300)))
    assert [values["PUSCH_SNR"] for _, values in reports] == list(range(300))
    assert max(map(len, bench.sent)) <= 2000


@pytest.mark.parametrize(
    ("stack", "stamp_s", "ue", "sequence"),
    [
        ("lossless", NOW_S, "gnb:1", 0),
        ("nist", NOW_S, "gnb:1", 0),
        ("oai", math.floor(NOW_S), "gnb:1", 0),
        ("srsran", NOW_S - 1, "du:1", -1),
    ],
)
async def test_each_stack_has_its_own_stamp_and_ids(stack, stamp_s, ue, sequence):
    bench = Bench(stack)
    bench.subscribe("DRB.UEThpDl")
    assert await bench.period({"dl_kbps": 1.5}) == [(ue, {"DRB.UEThpDl": 1.5})]
    decoder = IndicationDecoder({"DRB.UEThpDl": 0}, 1)
    prefers_ntp = FunctionDefinition.decode(bench.node.function_definition).prefers_ntp
    subscription = decoder.subscription(("DRB.UEThpDl",), prefers_ntp=prefers_ntp)
    reports = decoder.decode(bench.sent, np.array([subscription], np.int32))
    assert (reports.stamp_s[0], reports.sequence[0]) == (stamp_s, sequence)


@pytest.mark.parametrize("stack", ["oai", "nist"])
@pytest.mark.parametrize(
    ("names", "request_"),
    [
        (["L1M.DL-SS-SINR"], {}),
        (["DRB.UEThpDl"], {"conditions": (RSRP_CONDITION,)}),
        (["DRB.UEThpDl"], {"conditions": (Condition("s_nssai", "equal", b"\1\2"),)}),
        (["DRB.UEThpDl"], {"style": 1}),
    ],
)
async def test_a_wrong_request_stops_an_oai_gnb(stack, names, request_):
    bench = Bench(stack)
    bench.subscribe("DRB.UEThpUl", instance=9)
    with pytest.raises(NodeStopped):
        bench.subscribe(*names, **request_)
    assert await bench.period({"ul_kbps": 1}) == []


@pytest.mark.parametrize("other", [slice_condition(2), slice_condition(1, 0xABCDEF)])
async def test_a_wrong_slice_is_admitted_and_gives_silence(other):
    bench = Bench("oai")
    assert bench.subscribe("DRB.UEThpDl", conditions=(other,)) == [1]
    assert await bench.period({"dl_kbps": 1}) == []


async def test_srsran_refuses_unknown_names_and_applies_no_condition():
    bench = Bench("srsran")
    with pytest.raises(Refused, match="PUSCH_SNR"):
        bench.subscribe("PUSCH_SNR")
    bench.subscribe("DRB.UEThpDl", "RRU.PrbUsedDl", conditions=(RSRP_CONDITION,))
    [(_, values)] = await bench.period({"dl_kbps": 0.1, "dl_prbs": 2.6})
    assert values == {"DRB.UEThpDl": float(np.float32(0.1)), "RRU.PrbUsedDl": 2}


async def test_srsrans_rsrp_is_the_first_ues_snr_and_breaks_when_negative():
    bench = Bench("srsran")
    assert "RSRP" not in FunctionDefinition.decode(bench.node.function_definition).names(4)
    bench.subscribe("RSRP")
    reports = await bench.period({"ul_snr": 31.9, "rsrp_mean": -80}, {"ul_snr": 5, "rsrp_mean": -90})
    assert [values["RSRP"] for _, values in reports] == [31, 31]
    await bench.send({"ul_snr": -4})
    assert IndicationDecoder({"RSRP": 0}, 1).decode(bench.sent).refused == 1


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"style": 1}, [7]),
        ({"style": 2, "ues": [1]}, [2]),
        ({"style": 2, "ues": [3]}, []),
        ({"style": 3}, [1, 2, 4, None]),
        ({"style": 5, "ues": [0, 2, 50]}, [1, 4]),
    ],
)
async def test_srsran_serves_every_style(request_, expected):
    bench = Bench("srsran")
    bench.subscribe("DRB.UEThpDl", **request_)
    reports = await bench.period({"dl_kbps": 1}, {"dl_kbps": 2}, {"dl_kbps": 4}, {})
    np.testing.assert_array_equal(
        np.array([values["DRB.UEThpDl"] for _, values in reports], float), np.array(expected, float)
    )


async def test_nists_first_report_covers_the_time_before_it():
    bench = Bench("nist")
    bench.subscribe(*ALIGNED)
    [(_, first)], [(_, second)] = await bench.period(radio(-80)), await bench.period(radio(-70, 15))
    assert first["RSRP.Count"] > 16
    assert [second[name] for name in ALIGNED if name != "RSRQ"] == [-70, 15, -50, -70]


async def test_nists_order_statistics_lag_when_read_before_the_reset():
    bench = Bench("nist")
    bench.subscribe("RSRP.Mean", "RSRP.Median", "RSRQ", "RSRP.Count")
    await bench.period(radio(-80))
    [(_, values)] = await bench.period(radio(-70))
    assert (values["RSRP.Mean"], values["RSRP.Median"], values["RSRP.Count"]) == (-70, -80, 0)


async def test_without_rsrq_nists_count_climbs_and_wraps_to_a_false_zero():
    bench = Bench("nist")
    bench.subscribe("RSRP.Count", "RSRP.Median")
    reports = [(await bench.period(radio(-80)))[0][1] for _ in range(16)]
    assert sorted(report["RSRP.Count"] for report in reports) == list(range(0, 256, 16))
    assert np.isnan(np.array([report["RSRP.Median"] for report in reports], float)).all()


async def test_a_second_subscriber_to_nist_finds_the_samples_taken():
    bench = Bench("nist")
    bench.subscribe(*ALIGNED)
    bench.subscribe(*ALIGNED, instance=2)
    await bench.period(radio(-80))
    assert [values["RSRP.Count"] for _, values in await bench.period(radio(-80))] == [16, 0]


async def test_reports_end_with_the_subscription():
    bench = Bench("lossless")
    bench.subscribe("PUSCH_SNR")
    assert bench.node.unsubscribe(123, 1)
    assert not bench.node.unsubscribe(123, 1)
    assert not bench.node.subscribed.is_set()
    assert await bench.period({"ul_snr": 1}) == []


@pytest.mark.parametrize(
    ("function_id", "trigger", "actions"),
    [(3, encode_trigger(1000), []), (2, encode_trigger(1000), []), (2, b"", [(1, b"\xff")])],
)
def test_a_malformed_request_is_refused(function_id, trigger, actions):
    with pytest.raises(Refused):
        Bench("lossless").node.subscribe(123, 1, function_id, trigger, actions)


def test_nist_advertises_what_the_real_encoder_does(shared):
    vectors = {each["id"]: each for each in json.loads((shared / "vectors/generated-flexric.json").read_text())}
    assert Bench("nist").node.function_definition.hex() == vectors["flexric-kpm3.00-function-nist-v142-names"]["hex"]
