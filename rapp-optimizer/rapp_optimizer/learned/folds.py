"""One fold: every method learns from one side of a split, and is scored on the same rows of the other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from jamwatch.logs.log import Log
from jamwatch.logs.metrics import sample_metrics
from jamwatch.sem.live import detect_log
from jamwatch.sem.paper import detect_paper
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.learned.corpus import Corpus, Mask
from rapp_optimizer.learned.request import FAMILIES, ComparisonRequest, Kind
from rapp_optimizer.learned.result import METRICS, TITLES, FoldResult, Scores, Validation
from rapp_optimizer.learned.splits import Split
from rapp_optimizer.learned.training import Trainer
from rapp_optimizer.tuning.request import SearchRequest
from rapp_optimizer.tuning.search import search


@dataclass(frozen=True)
class Fold:
    """`flags` has each method's decision on each row of `test`."""

    result: FoldResult
    test: Log
    flags: dict[str, Mask]


@dataclass(frozen=True)
class FoldScorer:
    """`advance` is called after each model and each search. Either callback may raise Cancelled."""

    corpus: Corpus
    kinds: list[Kind]
    request: ComparisonRequest
    current: Parameters
    advance: Callable[[], None]
    cancelled: Callable[[], bool] | None

    def fold(self, log_index: int, split: Split) -> Fold:
        name, log = list(self.corpus.logs.items())[log_index]
        rows = split.test - self.corpus.starts[log_index]
        # SEM learns nothing from labels, so it runs over the whole log, as the features do.
        detections = {
            "sem_cold": detect_log(log),
            "sem_tuned": detect_log(log, self._tuned(split)),
            "paper": detect_paper(log),
        }
        flags = {method: each.decisions["jammed"][rows] != 0 for method, each in detections.items()}
        self.advance()

        trainer, fitted = Trainer(self.corpus, split, self.request), {}
        for kind in self.kinds:
            fitted[kind] = trainer.fit(kind)
            self.advance()
        validation_f1 = {
            kind: _merit(trainer.validation.label, its_flags)
            for kind, its_flags in trainer.flags(fitted, trainer.validation_rows).items()
        }
        test, by_model = log.take(rows), trainer.flags(fitted, split.test)
        test_f1 = {kind: _merit(test.label, its_flags) for kind, its_flags in by_model.items()}
        chosen = {
            f"{family}_by_{data}": max(members, key=merits.__getitem__)
            for data, merits in (("validation", validation_f1), ("test", test_f1))
            for family, kinds in FAMILIES.items()
            if (members := [kind for kind in kinds if kind in fitted])
        }
        flags |= {method: by_model[kind] for method, kind in chosen.items()}
        flags |= {str(kind): its_flags for kind, its_flags in by_model.items()}
        result = FoldResult(
            log=name,
            training_rows=len(trainer.training_rows),
            validation_rows=len(trainer.validation_rows),
            test_rows=len(rows),
            scores={method: _scores(test.label, its_flags) for method, its_flags in flags.items()},
            validation_f1=validation_f1,
            chosen=chosen,
        )
        return Fold(result, test, flags)

    def _tuned(self, split: Split) -> Parameters:
        request = SearchRequest(recall_floor=self.request.recall_floor)
        return search(
            tuning_logs(self.corpus, split), self.current, request, cancelled=self.cancelled, workers=1
        ).parameters


def tuning_logs(corpus: Corpus, split: Split) -> dict[str, Log]:
    kept = (split.tuning[corpus.rows_of(index)] for index in range(len(corpus.logs)))
    return {name: log.take(rows) for (name, log), rows in zip(corpus.logs.items(), kept, strict=True) if rows.any()}


def validation_of(folds: list[Fold], skipped: dict[str, str]) -> Validation:
    results = [fold.result for fold in folds]
    means = {
        method: Scores(**{name: _mean(getattr(each.scores[method], name) for each in results) for name in METRICS})
        for method in TITLES
        if results and method in results[0].scores
    }
    return Validation(folds=results, skipped=skipped, means=means)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _scores(label: np.ndarray, flags: Mask) -> Scores:
    """A log with no jamming has no F1 or precision. Flagging none of the jamming that there is scores 0 on both."""
    metrics = sample_metrics(label, flags)
    scores = Scores(**{name: getattr(metrics, name) for name in METRICS})
    no_jamming = metrics.recall is None
    return scores.model_copy(
        update={"f1": None, "precision": None} if no_jamming else {"precision": scores.precision or 0.0}
    )


def _merit(label: np.ndarray, flags: Mask) -> float:
    """F1, or accuracy on rows with no jamming."""
    scores = _scores(label, flags)
    return (scores.accuracy if scores.f1 is None else scores.f1) or 0.0
