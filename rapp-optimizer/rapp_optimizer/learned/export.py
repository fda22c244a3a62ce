"""Trains a model on all the logs and writes its file: one ONNX graph, with its card in the metadata."""

from collections.abc import Iterator
from contextlib import contextmanager

from jamwatch.errors import InputError
from jamwatch.learned.card import CARD_KEY, FORMAT_VERSION, VERSION_KEY, ModelCard, TrainingData
from jamwatch.learned.features import Scaling
from rapp_optimizer.learned.corpus import SEQUENCE_LENGTH, Corpus
from rapp_optimizer.learned.models.contract import Model
from rapp_optimizer.learned.request import FAMILIES, ComparisonRequest, Kind
from rapp_optimizer.learned.splits import Unsplittable, everything
from rapp_optimizer.learned.training import Trainer


@contextmanager
def one_thread() -> Iterator[None]:
    """The models are too small to gain from more, and their sums then come out the same on every run."""
    # Only loaded libraries can be limited, and this import loads SciPy's BLAS and OpenMP.
    import sklearn.svm  # noqa: F401
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    with threadpool_limits(1):
        yield


def trained_on_everything(corpus: Corpus, kind: Kind, request: ComparisonRequest, training: TrainingData) -> bytes:
    try:
        trainer = Trainer(corpus, everything(corpus), request)
    except Unsplittable as error:
        raise InputError(f"cannot train a model: {error}") from None
    return model_file(kind, trainer.fit(kind), trainer.scaling, training)


def model_file(kind: Kind, model: Model, scaling: Scaling, training: TrainingData) -> bytes:
    card = ModelCard(
        kind=kind,
        channels=list(training.channels),
        sequence_length=SEQUENCE_LENGTH if kind in FAMILIES["dl"] else 1,
        feature_mean=scaling.mean.tolist(),
        feature_scale=scaling.scale.tolist(),
        training=training,
    )
    graph = model.graph()
    # The converters list these in no fixed order, which would change the file's hash from run to run.
    graph.opset_import.sort(key=lambda opset: opset.domain)
    graph.metadata_props.add(key=VERSION_KEY, value=str(FORMAT_VERSION))
    graph.metadata_props.add(key=CARD_KEY, value=card.model_dump_json())
    return bytes(graph.SerializeToString())
