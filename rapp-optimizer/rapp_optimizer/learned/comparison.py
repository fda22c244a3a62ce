"""The comparison: validate every method in both ways, reach a verdict, and train the model if it is recommended."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from jamwatch.learned.model import LearnedModel
from jamwatch.logs.log import Log
from jamwatch.sem.live.detector import COLD_START
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.learned import export, splits
from rapp_optimizer.learned.corpus import Corpus, channels_of, corpus_of, usable_logs
from rapp_optimizer.learned.coverage import described, profile_of
from rapp_optimizer.learned.folds import Fold, FoldScorer, validation_of
from rapp_optimizer.learned.installed import kinds_for
from rapp_optimizer.learned.request import FAMILIES, KINDS, ComparisonRequest, Kind
from rapp_optimizer.learned.result import ComparisonResult
from rapp_optimizer.learned.verdict import verdict_on
from rapp_optimizer.tuning.evaluation import Cancelled, WorkCounter

__all__ = ["Cancelled", "Comparison", "compare"]

# A held-out log's fold trains on more rows than a single log's, and takes about this much longer.
_SINGLE_WORK, _MULTI_WORK = 1, 3
_DEFAULT_REQUEST = ComparisonRequest()


@dataclass(frozen=True)
class Comparison:
    """`model` is the ONNX file, if the verdict recommends one."""

    result: ComparisonResult
    model: bytes | None


def compare(
    logs: Mapping[str, Log],
    request: ComparisonRequest = _DEFAULT_REQUEST,
    *,
    present: Mapping[str, Log] | None = None,
    current: Parameters = COLD_START,
    progress: Callable[[float], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Comparison:
    """Compare on the labelled rows of `logs`, given by name. Blocks until done, or raises Cancelled.

    `present` holds the latest reports of the cells that a model would serve, and needs no labels. Tuning starts from
    `current`. `progress` is told the share done. `cancelled` is asked after each model and each of SEM's candidates.
    """
    kinds = kinds_for(request)
    corpus = corpus_of(usable_logs(logs, request.cells))
    work_counter = WorkCounter(progress, cancelled)
    work_counter.expect(len(corpus.logs) * (len(kinds) + 1) * (_SINGLE_WORK + _MULTI_WORK) + _MULTI_WORK)
    with export.one_thread():
        scorer = FoldScorer(corpus, kinds, request, current, lambda: work_counter.advance(_SINGLE_WORK), cancelled)
        single = validation_of(*_folds(scorer, splits.single_environment))
        scorer = FoldScorer(corpus, kinds, request, current, lambda: work_counter.advance(_MULTI_WORK), cancelled)
        held_out, skipped = _folds(scorer, splits.leave_one_log_out)

        profiles = {name: profile_of(log, corpus.channels) for name, log in corpus.logs.items()}
        verdict, model = verdict_on(scorer, held_out, skipped, profiles, present), None
        if verdict.recommended and verdict.model:
            model = export.trained_on_everything(corpus, verdict.model, request, described(profiles, corpus.channels))

    family = "ml" if kinds[0] in FAMILIES["ml"] else "dl"
    hardest = min(single.folds, key=lambda fold: fold.scores[f"{family}_by_test"].f1 or 0.0, default=None)
    result = ComparisonResult(
        request=request,
        channels=corpus.channels,
        feature_count=corpus.features.shape[1],
        notes=_notes(logs, corpus, request, kinds),
        single_environment=single,
        multi_environment=validation_of(held_out, skipped),
        hardest_log=hardest.log if hardest else None,
        verdict=verdict,
        # Loading it here finds a bad export before an xApp does.
        model_sha256=LearnedModel(model).sha256 if model else None,
    )
    if progress:
        progress(1.0)
    return Comparison(result, model)


def _folds(scorer: FoldScorer, split_of: Callable[[Corpus, int], splits.Split]) -> tuple[list[Fold], dict[str, str]]:
    folds, skipped = [], {}
    for index, name in enumerate(scorer.corpus.logs):
        try:
            folds.append(scorer.fold(index, split_of(scorer.corpus, index)))
        except splits.Unsplittable as error:
            skipped[name] = str(error)
            for _ in range(len(scorer.kinds) + 1):
                scorer.advance()
    return folds, skipped


def _notes(logs: Mapping[str, Log], corpus: Corpus, request: ComparisonRequest, kinds: list[Kind]) -> list[str]:
    notes = []
    used = {name for names in corpus.parts.values() for name in names}
    if joined := [name for name, names in corpus.parts.items() if len(names) > 1]:
        notes.append(f"Logs of different cells that hold the same event count as one: {'; '.join(joined)}.")
    if unlabelled := [name for name in logs if name not in used]:
        notes.append(
            f"Left out for want of labels{' in the chosen cells' * bool(request.cells)}: {', '.join(unlabelled)}."
        )
    if partial := sorted({name for log in corpus.logs.values() for name in channels_of(log)} - set(corpus.channels)):
        notes.append(f"The models do not use {', '.join(partial)}, which some logs lack. SEM does.")
    if request.models is None and len(kinds) < len(KINDS):
        notes.append('The five networks were left out. They need the extra "dl": pip install ".[dl]".')
    return notes
