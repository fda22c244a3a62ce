import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.learned.card import CARD_KEY, VERSION_KEY
from jamwatch.learned.model import MAX_MODEL_BYTES, LearnedModel
from jamwatch.learned.runner import SEM_DECIDES, ModelRunner
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN
from rapp_optimizer.learned.coverage import gaps_in_coverage
from tests.support.bursts import burst_log
from tests.support.suspect import suspect_log

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v1.onnx"


@pytest.fixture(scope="module")
def model(library):
    library("onnxruntime")
    return LearnedModel(SAMPLE.read_bytes())


def run(model, log, cuts=()):
    runner, batches = ModelRunner(model), map(log.take, np.split(np.arange(len(log)), sorted(cuts)))
    return runner, np.concatenate([runner.step(b.time_s, b.cell, b.ue, b.values) for b in batches])


def shifted(log, rows, **offsets):
    values = log.values.copy()
    for name, offset in offsets.items():
        values[rows, CHANNEL_INDEX[name]] += offset
    return replace(log, values=values)


def test_the_stored_model_opens_and_decides_all_but_a_ues_first_report(model):
    log = burst_log(seed=50)
    runner, flags = run(model, log)
    assert model.card.channels == ["rsrp_mean", "rsrp_count", "ul_snr"]
    assert flags[0] == SEM_DECIDES
    np.testing.assert_array_equal(flags[1:], log.label[1:])
    assert runner.fallback(0) is None


def test_channels_that_the_stored_model_never_saw_change_none_of_its_flags(model):
    log = burst_log(seed=50)
    _, before = run(model, log)
    for name in ("ul_rsrp", "phr"):
        log.values[:, CHANNEL_INDEX[name]] = np.random.default_rng(0).uniform(-30, 30, len(log))
    np.testing.assert_array_equal(run(model, log)[1], before)


def test_a_suspect_cells_unlabelled_reports_do_not_vouch_for_a_model(model):
    log = suspect_log(poor_s=100)
    log.label[:] = UNKNOWN
    assert "clean reports to judge by" in gaps_in_coverage(model.card.training, log)["north"]


def test_a_far_stronger_jammer_that_stays_on_is_not_unlike(model):
    runner, flags = run(model, shifted(burst_log(drop_db=0), slice(50, None), ul_snr=-45, rsrp_count=-6))
    assert (flags[50:] == 1).all()
    assert runner.fallback(0) is None


def test_a_jammer_of_a_kind_that_the_model_never_saw_is_left_to_sem(model):
    """The sample learnt a fall of the SNR. This jammer takes the count down instead."""
    log = burst_log(seed=50, drop_db=0)
    _, flags = run(model, shifted(log, slice(50, 100), rsrp_count=-7))
    assert (flags[50:100] == SEM_DECIDES).all()
    assert (flags[1:50] == 0).all() and (flags[100:] == 0).all()


@pytest.mark.parametrize(
    ("offsets", "reason", "message"),
    [
        ({"rsrp_mean": -20, "ul_snr": -15}, "unlike_training", "rsrp_mean is outside"),
        ({"ul_snr": 30}, "unlike_training", "ul_snr is above"),
        ({"ul_snr": np.nan}, "missing_channels", "ul_snr is not reported"),
    ],
)
def test_a_cell_that_the_model_does_not_know_falls_back_alone_and_says_why(model, offsets, reason, message):
    log = burst_log(cells=("home", "away"))
    runner, flags = run(model, shifted(log, log.cell == 1, **offsets))
    assert (flags[log.cell == 1] == SEM_DECIDES).all()
    np.testing.assert_array_equal(flags[log.cell == 0][1:], log.label[log.cell == 0][1:])
    assert runner.fallback(0) is None
    assert runner.fallback(1).reason == reason
    assert message in runner.fallback(1).message


def test_another_report_period_is_unlike(model):
    log = burst_log()
    runner, _ = run(model, replace(log, time_s=log.time_s / 10))
    assert "reports are not 0.5 to 2 s apart" in runner.fallback(0).message


def test_the_model_resumes_once_the_cell_is_like_its_training_again(model):
    log = burst_log()
    runner, flags = run(model, shifted(log, slice(100), rsrp_mean=-20))
    assert (flags[:120] == SEM_DECIDES).all()
    np.testing.assert_array_equal(flags[200:], log.label[200:])
    assert runner.fallback(0) is None


def test_an_outage_is_left_to_sem_and_is_no_missing_channel(model):
    log = burst_log(drop_db=0)
    log.values[50:] = np.nan
    log.values[50:, CHANNEL_INDEX["rsrp_count"]] = 0
    runner, flags = run(model, log)
    assert (flags[50:] == SEM_DECIDES).all()
    assert runner.fallback(0) is None


@given(st.lists(st.integers(0, 1200), max_size=10))
def test_batches_make_no_difference(model, cuts):
    log = shifted(burst_log(cells=("a", "b", "c")), slice(300, 600), rsrp_mean=-20)
    np.testing.assert_array_equal(run(model, log, cuts)[1], run(model, log)[1])


def edited(onnx, version="1", **card):
    graph = onnx.load_from_string(SAMPLE.read_bytes())
    whole = json.loads(next(each.value for each in graph.metadata_props if each.key == CARD_KEY)) | card
    onnx.helper.set_model_props(graph, {VERSION_KEY: version, CARD_KEY: json.dumps(whole)} if version else {})
    return graph.SerializeToString()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"version": ""}, "not a Jamwatch model"),
        ({"version": "2"}, "format version 2"),
        ({"channels": ["ul_snr", "smell"]}, "channels are not known"),
        ({"feature_mean": [0.0]}, "scaling does not fit"),
        ({"sequence_length": 10}, "failed to run"),
        ({"sequence_length": 10**9}, "card is damaged"),
    ],
)
def test_a_bad_card_is_refused_with_its_cause(model, library, edit, message):
    with pytest.raises(InputError, match=message):
        LearnedModel(edited(library("onnx"), **edit))


def test_bytes_that_are_no_model_are_refused(model):
    for content in (b"", b"\x80\x04K\x01.", SAMPLE.read_bytes()[:2000]):
        with pytest.raises(InputError, match="not an ONNX file"):
            LearnedModel(content)
    with pytest.raises(InputError, match="larger than the limit"):
        LearnedModel(bytes(MAX_MODEL_BYTES + 1))


def test_serving_needs_onnxruntime_alone(model):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["onnx", "sklearn", "lightgbm", "xgboost", "torch", "rapp_optimizer"]))
from jamwatch.learned.runner import LearnedModel
print(LearnedModel(open({str(SAMPLE)!r}, "rb").read()).sha256)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == model.sha256


def test_without_onnxruntime_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r'pip install ".\[serve\]"'):
        LearnedModel(SAMPLE.read_bytes())
