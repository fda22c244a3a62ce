"""Trains one model directly. The product trains a model only after a comparison, which takes much longer."""

from rapp_optimizer.learned.corpus import corpus_of, usable_logs
from rapp_optimizer.learned.coverage import described, profile_of
from rapp_optimizer.learned.export import one_thread, trained_on_everything
from rapp_optimizer.learned.request import ComparisonRequest


def train_model(logs, kind, **request):
    corpus = corpus_of(usable_logs(logs, None))
    profiles = {name: profile_of(log, corpus.channels) for name, log in corpus.logs.items()}
    with one_thread():
        return trained_on_everything(corpus, kind, ComparisonRequest(**request), described(profiles, corpus.channels))
