"""Cells that were saved in formats 1 to 3 go on with their baselines and their incident.

The samples are of three UEs with radio, downlink and traffic channels: after 200 clean seconds, and 20 s into a jam.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from jamwatch.sem.live import LiveDetector
from tests.support.timeline import DOWNLINK, RADIO, START_S, TRAFFIC, Timeline


@pytest.fixture(params=["v1", "v2", "v3"])
def restored(request):
    def restore(name):
        detector, sample = LiveDetector(), Path(__file__).parents[1] / "samples" / f"cell-{name}-{request.param}.npz"
        detector.restore_cell("n78", dict(np.load(sample)))
        return detector

    return restore


def cell():
    return Timeline(400, 3, RADIO | DOWNLINK | TRAFFIC, seed=1)


def test_clean_reports_are_judged_at_once_and_found_clean(restored):
    decisions = cell().feed(restored("clean"), 200)
    assert decisions["judged"].all() and not decisions["jammed"].any()


@pytest.mark.parametrize("loss", [{"ul_snr": -20}, {"cqi": -7, "dl_mcs": -14}, {"dl_kbps": -30_000}])
@pytest.mark.parametrize("new_ids_from_s", [200, np.inf])
def test_a_jam_that_begins_with_the_first_report_pages(restored, loss, new_ids_from_s):
    detector = restored("clean")
    cell().add(200, 230, **loss).renumber(new_ids_from_s).feed(detector, 200)
    opened, closed = detector.take_incidents()
    assert opened.opened_s - START_S <= 206 and closed.closed_s - START_S == 235


@pytest.mark.parametrize("new_ids_from_s", [220, np.inf])
def test_an_open_incident_keeps_its_id_and_reason_until_the_jam_ends(restored, new_ids_from_s):
    detector = restored("jammed")
    cell().jam(200, 300).renumber(new_ids_from_s).feed(detector, 220)
    [incident] = detector.take_incidents()
    assert (incident.id, incident.closed_s - START_S) == ("n78-1750000204000", 305)
    assert (incident.direction, incident.outcome) == ("uplink", "cleared")
    assert re.fullmatch("uplink SNR 2[34] dB under baseline on 3 of 3 UEs, RSRP steady", incident.reason)
