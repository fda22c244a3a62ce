"""What the `srsran` and `oai` stacks make of a log's throughput and PRBs."""

from dataclasses import replace

import numpy as np
import pytest

from e2_sim.node.stock import KBPS, PRBS
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.oran.kpm import Action, encode_trigger, list_reports, slice_condition
from jamwatch_cli.embedded.wiring import simulator
from tests.support.timeline import Timeline

NAMES = ("DRB.UEThpDl", "RRU.PrbTotDl", "RRU.PrbTotUl")
PER_SLOT = ("DRB.UEThpDl", "RRU.PrbUsedDl")


async def reports(log, stack, names, style=4, **settings):
    """Each report, as the values of each UE by its number in the log."""
    sim, sent = simulator(log, stack=stack, **{"rlc_metrics": True} | settings), []

    async def keep(_, pdu):
        listed = {int(ue.partition(":")[2]) - 1: values.values() for ue, values in list_reports(pdu)}
        sent.append({ue: tuple(None if np.isnan(each) else each for each in values) for ue, values in listed.items()})

    [node] = sim.nodes
    node.link = keep
    ues = tuple(node.ue_keys(np.arange(2)).tolist()) if style == 5 else ()
    action = Action(style, names, 1000, (slice_condition(1),) if style == 4 else (), ues)
    node.subscribe(123, 1, node.function_id, encode_trigger(1000), [(1, action.encode())])
    await sim.player.play(0)
    return sent


def counted(ues, seconds=1):
    """The first UE uses 14.9 of the 106 PRBs in a downlink slot, and 0.9 in an uplink one."""
    cell = Timeline(seconds, ues, {"dl_kbps": (8000, 0), "dl_prbs": (14.9 * 1400, 0), "ul_prbs": (0.9 * 400, 0)})
    cell.values[:, KBPS + PRBS] *= cell.ue[:, None] + 1
    return cell


@pytest.mark.parametrize(
    ("stack", "names", "expected"),
    [("srsran", PER_SLOT, (8000, 14)), ("srsran", NAMES, (8000, 13, 0)), ("oai", NAMES, (8000, 14, 0))],
)
async def test_counted_prbs_are_rounded_down_in_the_stacks_unit(stack, names, expected):
    assert await reports(counted(1).log(), stack, names) == [{0: expected}]


async def test_a_log_that_is_per_slot_already_keeps_its_unit():
    log = Timeline(1, 1, {"dl_kbps": (57_000, 0), "dl_prbs": (49.6, 0)}).log()
    assert await reports(log, "srsran", PER_SLOT) == [{0: (57_000, 49)}]


async def test_a_scenario_with_no_traffic_has_no_prbs():
    sent = await reports(generate(replace(SCENARIOS["log6"], duration_s=5)), "oai", NAMES)
    assert sent == [{0: (0, 0, 0)}] * 5


async def test_srsran_gives_the_next_ues_prbs_until_a_newcomer_takes_the_free_index():
    log = counted(5, 4).remove(1, 4, [1]).remove(0, 3, [4]).log()
    before, mixed, still_mixed, filled = await reports(log, "srsran", PER_SLOT)
    assert before == {0: (8000, 14), 1: (16_000, 29), 2: (24_000, 44), 3: (32_000, 59)}
    assert mixed == still_mixed == {0: (8000, 14), 2: (24_000, 59), 3: (32_000, None)}
    assert filled == {0: (8000, 14), 2: (24_000, 44), 3: (32_000, 59), 4: (40_000, 74)}


async def test_oai_compares_a_ue_that_moved_up_with_another_ues_counters_once():
    _, before, moved, after = await reports(counted(2, 4).remove(2, 4, [0]).log(), "oai", NAMES[:2])
    assert before[1] == after[1] == (16_000, 28)
    assert moved == {1: (3 * 16_000 - 2 * 8000, 56)}


async def test_oais_counters_wrap_for_a_newcomer_in_a_used_place():
    *_, arrived, after = await reports(counted(1, 5).renumber(3).log(), "oai", NAMES[:1])
    assert arrived[100][0] == pytest.approx(2**32 * 8 / 1000 - 2 * 8000) and after == {100: (8000,)}


async def test_a_default_srsran_lists_no_ue_and_knows_no_throughput():
    log = counted(2).log()
    assert not simulator(log, stack="srsran").settings.rlc_metrics
    assert await reports(log, "srsran", PER_SLOT, rlc_metrics=False) == []
    assert await reports(log, "srsran", PER_SLOT, style=5, rlc_metrics=False) == [{0: (None, 14), 1: (None, 29)}]
