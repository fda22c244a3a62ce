"""The ten models. Each library is imported only when its model is asked for."""

from rapp_optimizer.learned.models.contract import Examples, Model
from rapp_optimizer.learned.request import FAMILIES, Kind


def fit(kind: Kind, training: Examples, validation: Examples, seed: int) -> Model:
    if kind in FAMILIES["dl"]:
        from rapp_optimizer.learned.models.networks import Network

        return Network(kind, training, validation, seed)
    if kind in ("logistic_regression", "svm"):
        from rapp_optimizer.learned.models.margins import Logistic, SupportVectors

        return SupportVectors(training) if kind == "svm" else Logistic(training)
    from rapp_optimizer.learned.models.trees import Trees

    return Trees(kind, training, seed)
