"""Throughput and PRBs as unpatched nodes give them: rounded down, mixed up between UEs, or timed by bursts."""

import numpy as np
import pytest

from benchmarks.stock_kpm import JAMMED, NODES, QUIET, figures, oai, old_srsran, srsran
from e2_sim.scenarios.generator import generate
from jamwatch.sem.live import LiveDetector, detect_log
from tests.support.timeline import RADIO, START_S, Timeline


def state_after(cell):
    cell.feed(detector := LiveDetector())
    return detector.status()[0].state


def stream(prbs, seconds=200, ues=2, **more):
    return Timeline(seconds, ues, {"dl_kbps": (600 * (prbs + 0.5), 5), "dl_prbs": (prbs, 0), **more})


@pytest.mark.parametrize(("prbs", "state"), [(0, "blind"), (1, "blind"), (2, "blind"), (3, "clear"), (40, "clear")])
def test_a_cell_is_blind_while_rounding_could_hide_a_collapse(prbs, state):
    assert state_after(stream(prbs)) == state
    detection = detect_log(stream(prbs).log())
    assert detection.decisions["judged"].any() == (not detection.blind_cells) == (state == "clear")


def test_a_light_load_is_clear_on_a_node_that_measures_the_radio():
    assert state_after(stream(1, **RADIO)) == "clear"


@pytest.mark.parametrize("prbs", [0, 1])
def test_a_jam_that_shows_through_the_rounding_still_pages_and_clears(prbs):
    cell = stream(prbs, 400).put(200, 300, dl_prbs=50).scale(200, 300, dl_kbps=0.5)
    assert cell.spans() == [(204, 305)] and cell.detection.incidents[0].outcome == "cleared"


def bursty(ues):
    """Each UE's bursts go at 80 Mb/s, and take 5% of the PRBs."""
    return Timeline(
        900, ues, {"dl_kbps": (80_000, 1500), "dl_prbs": (5, 0), "ul_kbps": (15_000, 300), "ul_prbs": (4, 0)}
    )


@pytest.mark.parametrize("rise_s", [0, 10, 120])
@pytest.mark.parametrize(("ues", "busy"), [(1, [0]), (4, [0]), (4, range(4))])
def test_more_load_on_a_node_that_times_bursts_pages_nobody(ues, busy, rise_s):
    cell = bursty(ues)
    factor = 1 + (16 / len(busy) - 1) * ((cell.time_s - 300 + 1) / (rise_s + 1)).clip(0, 1) * np.isin(cell.ue, busy)
    others_percent = 5 * (np.repeat(factor.reshape(-1, ues).sum(axis=1), ues) - factor)
    left = (100 - others_percent) / (100 - 5 * (ues - 1))
    cell.scale(0, 900, dl_prbs=factor, ul_prbs=factor, dl_kbps=left, ul_kbps=left)
    assert cell.put(0, 900, dl_prbs=np.floor(5 * factor), ul_prbs=np.floor(4 * factor)).spans() == []


@pytest.mark.parametrize("ues", [1, 4])
def test_a_jam_on_a_node_that_times_bursts_pages(ues):
    cell = bursty(ues).scale(300, 400, dl_kbps=0.1 / ues**2, dl_prbs=20 / ues)
    assert cell.spans() == [(304, 405)]


def test_more_prbs_for_the_same_throughput_page_once_the_link_is_poor():
    assert stream(5, 400).put(200, 300, dl_prbs=50).spans() == [(204, 305)]


def unequal(seconds=900):
    """Four UEs with the same bits per PRB, each with thrice the load of the one before. PRBs are counted."""
    cell = Timeline(seconds, 4, {"dl_kbps": (2000, 20), "dl_prbs": (2500, 40), "ul_kbps": (12, 1), "ul_prbs": (130, 3)})
    return cell.scale(0, seconds, dl_kbps=3.0**cell.ue, dl_prbs=3.0**cell.ue)


@pytest.mark.parametrize("node", [srsran, old_srsran, oai])
@pytest.mark.parametrize("leaving", [[0], [1], [0, 1], [0, 2]])
def test_ues_that_leave_and_return_page_nobody(node, leaving):
    cell = unequal().remove(200, 600, leaving).renumber(600, leaving)
    # The last UE's traffic thins out while its PRBs are not its own.
    cell.scale(400, 500, [3], dl_kbps=0.1, dl_prbs=0.1)
    assert detect_log(node(cell.log())).incidents == []


@pytest.mark.parametrize("node", [srsran, old_srsran, oai])
def test_a_jam_on_every_ue_pages_though_one_has_left(node):
    cell = unequal().remove(200, 900, [0]).scale(600, 700, dl_kbps=0.05)
    [incident] = detect_log(node(cell.log())).incidents
    assert 600 < incident.opened_s - START_S < 620


def test_a_cell_is_blind_while_its_ues_are_known_to_be_mixed_up():
    def cell(seconds):
        return stream(20, seconds, 5).remove(100, 200, [0]).put(100, 200, [4], dl_prbs=np.nan)

    assert [state_after(cell(seconds)) for seconds in (100, 200, 300)] == ["clear", "blind", "clear"]


def test_a_source_that_leaves_out_an_idle_ues_prbs_is_not_mixed_up():
    cell = stream(20, 400).put(0, 400, [1], dl_kbps=0, dl_prbs=np.nan).scale(200, 300, dl_kbps=0.2)
    assert cell.spans() == [(204, 305)]


@pytest.mark.parametrize("node", NODES)
def test_simulated_churn_pages_nobody_and_its_bursts_are_noticed(node):
    assert figures([generate(QUIET["churn"])], NODES[node])["false"] == 0
    jammed = figures([generate(JAMMED["churn"])], NODES[node])
    assert jammed["false"] == 0 and jammed["noticed"] >= 0.9


def test_traffic_that_began_on_stuck_prbs_pages_nobody_when_its_own_come_back():
    cell = (
        unequal().remove(200, 900, [0]).remove(0, 600, [2]).remove(0, 900, [3]).put(0, 900, [2], dl_kbps=0, dl_prbs=10)
    )
    cell.put(0, 300, [1], dl_kbps=0, dl_prbs=10).scale(300, 580, [1], dl_kbps=4, dl_prbs=4)
    assert detect_log(old_srsran(cell.log())).incidents == []
