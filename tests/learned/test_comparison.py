import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.writer import write_log
from rapp_optimizer.learned.bootstrap import BLOCK_S, f1_difference_interval
from rapp_optimizer.learned.comparison import Cancelled, compare
from rapp_optimizer.learned.report import html_report
from rapp_optimizer.learned.request import ComparisonRequest
from rapp_optimizer.learned.result import ComparisonResult
from tests.support.bursts import burst_log

pytestmark = pytest.mark.usefixtures("ml")

TREES = ComparisonRequest(models=["lightgbm"])


def unlabelled(log, **offsets):
    values = log.values.copy()
    for name, offset in offsets.items():
        values[:, CHANNEL_INDEX[name]] += offset
    return replace(log, values=values, label=np.full(len(log), UNKNOWN, np.int8))


def failed(found):
    assert (found.model is not None) == found.result.verdict.recommended
    return {each.name: f"{each.finding} {each.data_needed}" for each in found.result.verdict.conditions if not each.met}


def test_a_model_that_matches_sem_where_the_cell_now_is_is_recommended(logs):
    shares, request = [], ComparisonRequest(models=["svm", "lightgbm"])
    found = compare(logs, request, present={"now": unlabelled(burst_log(9))}, progress=shares.append)
    result = found.result
    assert failed(found) == {}
    assert result.model_sha256 == hashlib.sha256(found.model).hexdigest()
    assert shares == sorted(shares) and len(shares) > 10 and shares[-1] == 1
    assert ComparisonResult.model_validate_json(result.model_dump_json()) == result
    for validation in (result.single_environment, result.multi_environment):
        assert [fold.log for fold in validation.folds] == list(logs)
        assert {"sem_cold", "sem_tuned", "paper", "ml_by_test"} < set(validation.means)
        for fold in validation.folds:
            assert fold.validation_f1[fold.chosen["ml_by_validation"]] == max(fold.validation_f1.values())
            assert fold.scores["ml_by_test"].f1 == max(fold.scores[kind].f1 for kind in request.models)


@pytest.mark.parametrize(
    ("offsets", "cause"), [({"ul_snr": -12}, "ul_snr is outside"), ({"ul_snr": np.nan}, "ul_snr is not reported")]
)
def test_a_cell_that_has_left_the_training_conditions_is_refused(logs, offsets, cause):
    reasons = failed(compare(logs, TREES, present={"now": unlabelled(burst_log(9), **offsets)}))
    assert list(reasons) == ["coverage"]
    assert "cell north" in reasons["coverage"] and cause in reasons["coverage"]


def test_a_model_that_misses_the_jamming_at_another_site_is_refused(logs):
    # Jammed there, the SNR is what it is when clean here. SEM follows each UE's own level.
    site = burst_log(9)
    site.values[:, CHANNEL_INDEX["ul_snr"]] += 15
    found = compare(logs | {"hilltop": site}, TREES)
    reasons = failed(found)
    assert list(reasons) == ["matches_sem", "recall_floor", "coverage"]
    assert all("hilltop" in reason for reason in reasons.values())
    assert found.result.multi_environment.folds[-1].scores["sem_tuned"].recall > 0.95


def test_false_flags_on_a_log_with_no_jamming_count_against_the_model(logs):
    weak = burst_log(9, drop_db=0)
    weak.values[:, CHANNEL_INDEX["ul_snr"]] -= 15
    found = compare(logs | {"basement": weak}, TREES)
    assert "clean time in conditions like those of basement" in failed(found)["matches_sem"]
    assert list(found.result.single_environment.skipped) == ["basement"]


def test_one_log_is_compared_within_itself_and_earns_no_recommendation(logs):
    found = compare({"only": logs["day0"], "blank": unlabelled(logs["day1"])}, TREES)
    assert list(failed(found)) == ["held_out_logs"]
    assert len(found.result.single_environment.folds) == 1
    assert "only was not tested: there is no other log" in html_report(found.result)
    assert "blank" in found.result.notes[0]


def test_errors_that_come_together_widen_the_interval():
    log = burst_log(bursts=60)
    truth, seconds = log.label == 1, np.arange(len(log))
    together = truth & (seconds > 4 * BLOCK_S)
    apart = truth.copy()
    apart[np.random.default_rng(0).choice(np.flatnonzero(truth), (truth & ~together).sum(), replace=False)] = False
    wide, narrow = (np.ptp(f1_difference_interval([(log, flags, truth)], 0)) for flags in (together, apart))
    assert wide > 3 * narrow > 0


def test_cancelling_stops_it(logs):
    shares = []
    with pytest.raises(Cancelled):
        compare(logs, TREES, progress=shares.append, cancelled=lambda: len(shares) >= 3)
    assert len(shares) == 3


def test_logs_that_cannot_be_learnt_from_are_refused(logs):
    with pytest.raises(InputError, match="no report is labelled jammed"):
        compare({"quiet": burst_log(drop_db=0)})
    with pytest.raises(InputError, match="no channel in common; empty has none"):
        compare(logs | {"empty": replace(logs["day0"], values=logs["day0"].values * np.nan)})
    with pytest.raises(InputError, match="limit of 100"):
        compare({str(index): logs["day0"] for index in range(101)})


def jamwatch(folder, *arguments, without=()):
    script = f"import sys; sys.modules.update(dict.fromkeys({without!r})); from jamwatch_cli.main import main; main()"
    return subprocess.run([sys.executable, "-c", script, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_command_writes_a_report_and_the_model_and_needs_no_networks(logs, tmp_path):
    for name, log in zip(["a", "b", "c", "<img src=x>"], logs.values(), strict=True):
        write_log(log, tmp_path / f"{name}.csv")
    done = jamwatch(tmp_path, "compare", ".", without=("onnxscript",))
    assert done.returncode == 0, done.stderr
    assert "meets every condition" in done.stdout and '".[dl]"' in done.stdout
    out = tmp_path / "comparison"
    result, page = json.loads((out / "comparison.json").read_text()), (out / "comparison.html").read_text()
    assert (out / f"{result['model_sha256']}.onnx").is_file()
    assert "&lt;img src=x&gt;" in page
    assert not any(outside in page for outside in ("<img", "<script", "<link", "http"))

    again = jamwatch(tmp_path, "compare", ".", "--json", "--model", "LightGBM")
    assert json.loads(again.stdout)["model_sha256"] == result["model_sha256"]


def test_the_base_install_names_the_extra(tmp_path):
    extras = ("onnxruntime", "onnx", "sklearn", "scipy", "threadpoolctl", "lightgbm", "xgboost", "torch")
    done = jamwatch(tmp_path, "compare", ".", without=extras)
    assert done.returncode == 2
    assert 'pip install ".[ml]"' in done.stderr
