"""Fits models on one split, and applies them to rows of the corpus."""

import numpy as np

from jamwatch.learned.features import Scaling
from jamwatch.learned.model import THRESHOLD
from rapp_optimizer.learned import models
from rapp_optimizer.learned.corpus import Corpus, Mask, Rows
from rapp_optimizer.learned.models.contract import Examples, Model
from rapp_optimizer.learned.request import ComparisonRequest, Kind
from rapp_optimizer.learned.splits import Split, sampled

_PIECE_ROWS = 4096


class Trainer:
    """Every model of a split gets the same rows, scaled by the training rows alone."""

    def __init__(self, corpus: Corpus, split: Split, request: ComparisonRequest) -> None:
        self._corpus, self._seed = corpus, request.seed
        self.training_rows = sampled(corpus, split.training, request.training_rows, request.seed)
        # Validation rows keep the natural share of jamming, so that their F1 can be compared with the test's.
        most = min(len(split.validation), request.training_rows)
        self.validation_rows = np.sort(np.random.default_rng(request.seed).choice(split.validation, most, False))
        self.scaling = Scaling.fitted(corpus.features[corpus.feature_row[self.training_rows]])
        self.training, self.validation = self.examples(self.training_rows), self.examples(self.validation_rows)

    def examples(self, rows: Rows) -> Examples:
        vectors, steps = self._corpus.sequences(rows)
        return Examples(self.scaling.apply(vectors), steps, self._corpus.label[rows])

    def fit(self, kind: Kind) -> Model:
        return models.fit(kind, self.training, self.validation, self._seed)

    def flags(self, fitted: dict[Kind, Model], rows: Rows) -> dict[Kind, Mask]:
        flags = {kind: np.empty(len(rows), bool) for kind in fitted}
        for start in range(0, len(rows), _PIECE_ROWS):
            examples = self.examples(rows[start : start + _PIECE_ROWS])
            for kind, model in fitted.items():
                flags[kind][start : start + _PIECE_ROWS] = model.probabilities(examples) > THRESHOLD
        return flags
