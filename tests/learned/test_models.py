import numpy as np
import pytest

from e2_sim.scenarios import catalogue, generator
from jamwatch.learned.history import History
from jamwatch.learned.model import LearnedModel
from jamwatch.logs.metrics import sample_metrics
from rapp_optimizer.learned import export, splits
from rapp_optimizer.learned.corpus import corpus_of, usable_logs
from rapp_optimizer.learned.coverage import described, profile_of
from rapp_optimizer.learned.request import FAMILIES, KINDS, ComparisonRequest
from rapp_optimizer.learned.training import Trainer
from tests.support.training import train_model


@pytest.fixture(scope="module")
def corpus():
    logs = {str(seed): generator.generate(catalogue.named("log6"), seed) for seed in range(3)}
    return corpus_of(usable_logs(logs, None))


@pytest.mark.parametrize("kind", KINDS)
def test_each_model_learns_repeats_itself_and_predicts_the_same_from_its_file(kind, corpus, ml, library):
    if kind in FAMILIES["dl"]:
        library("torch"), library("onnxscript")
    split, log = splits.leave_one_log_out(corpus, 0), corpus.logs["0"]
    trainer = Trainer(corpus, split, ComparisonRequest(training_rows=600))
    test = trainer.examples(split.test)
    with export.one_thread():
        model, again = trainer.fit(kind), trainer.fit(kind)
        offline = model.probabilities(test)
        np.testing.assert_array_equal(again.probabilities(test), offline)
    # Flagging everything scores about 0.55.
    assert sample_metrics(test.label, offline > 0.5).f1 > 0.85

    training = described({"1": profile_of(corpus.logs["1"], corpus.channels)}, corpus.channels)
    loaded = LearnedModel(export.model_file(kind, model, trainer.scaling, training))
    history = History(loaded.card.channels, loaded.card.sequence_length)
    batches = map(log.take, np.split(np.arange(len(log)), [1, 4, 300]))
    served = np.concatenate([loaded.probabilities(history.push(b.time_s, b.cell, b.ue, b.values)) for b in batches])
    np.testing.assert_allclose(served[split.test], offline, atol=1e-4)
    np.testing.assert_array_equal(served[split.test] > 0.5, offline > 0.5)


def test_the_seed_alone_decides_a_models_bytes(logs, ml):
    first, again, other = (train_model(logs, "random_forest", seed=s) for s in (1, 1, 2))
    assert first == again != other
