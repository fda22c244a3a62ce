"""Random forest, XGBoost and LightGBM."""

from typing import Any

import numpy as np
from onnx import ModelProto

from jamwatch.learned.card import INPUT_NAME
from rapp_optimizer.learned.models.contract import Examples, Probabilities
from rapp_optimizer.learned.request import Kind

_TREES = 60
# The newest that the boosters' converter writes.
_OPSET = 15
# Neighbouring features say much the same, so a few bins of a few of them lose little and save most of the time.
_BOOSTING: dict[str, Any] = {"n_estimators": _TREES, "learning_rate": 0.15, "max_bin": 63, "colsample_bytree": 0.2}


class Trees:
    def __init__(self, kind: Kind, training: Examples, seed: int) -> None:
        self._kind, self._feature_count = kind, training.vectors.shape[1]
        self._trees = _untrained(kind, seed).fit(training.latest, training.label, sample_weight=training.weights)

    def probabilities(self, examples: Examples) -> Probabilities:
        return np.asarray(self._trees.predict_proba(examples.latest)[:, 1])

    def graph(self) -> ModelProto:
        import onnxmltools
        import skl2onnx
        from onnxmltools.convert.common import data_types

        types = skl2onnx.common.data_types if self._kind == "random_forest" else data_types
        inputs = [(INPUT_NAME, types.FloatTensorType([None, self._feature_count]))]
        given = {"name": self._kind, "initial_types": inputs, "target_opset": _OPSET}
        graph: ModelProto
        if self._kind == "random_forest":
            graph = skl2onnx.convert_sklearn(self._trees, options={"zipmap": False}, **given)
        elif self._kind == "lightgbm":
            graph = onnxmltools.convert_lightgbm(self._trees, zipmap=False, **given)
        else:
            graph = onnxmltools.convert_xgboost(self._trees, **given)
        return graph


def _untrained(kind: Kind, seed: int) -> Any:
    if kind == "random_forest":
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(_TREES, max_depth=12, min_samples_leaf=2, max_samples=0.5, random_state=seed)
    if kind == "lightgbm":
        from lightgbm import LGBMClassifier

        steady = {"deterministic": True, "force_col_wise": True}
        return LGBMClassifier(num_leaves=15, n_jobs=1, random_state=seed, verbose=-1, **steady, **_BOOSTING)
    from xgboost import XGBClassifier

    return XGBClassifier(max_depth=4, base_score=0.5, n_jobs=1, random_state=seed, **_BOOSTING)
