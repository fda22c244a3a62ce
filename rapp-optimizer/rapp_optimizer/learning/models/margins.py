"""Logistic regression and the SVM. Both are a few matrix products, here and in their graphs."""

from typing import Any

import numpy as np
from onnx import ModelProto, numpy_helper, parser
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from jamwatch.learned.card import INPUT_NAME, OUTPUT_NAME
from rapp_optimizer.learning.models.contract import Examples, Probabilities

# The kernel matrix grows with the square of the rows.
_MOST_SVM_ROWS = 5000


class Logistic:
    def __init__(self, training: Examples) -> None:
        self._fitted = LogisticRegression(C=0.05, tol=1e-3, max_iter=1000)
        self._fitted.fit(training.latest, training.label, sample_weight=training.weights)

    def probabilities(self, examples: Examples) -> Probabilities:
        return np.asarray(self._fitted.predict_proba(examples.latest)[:, 1])

    def graph(self) -> ModelProto:
        steps = f"margin = Gemm({INPUT_NAME}, weights, bias)"
        return _graph(self._fitted.n_features_in_, steps, weights=self._fitted.coef_.T, bias=self._fitted.intercept_)


class SupportVectors:
    """An RBF kernel as wide as the scaled features are many. A narrower one sees no neighbour in a new log."""

    def __init__(self, training: Examples) -> None:
        count = len(training.label)
        kept = np.argsort(training.label, kind="stable")[:: -(-count // _MOST_SVM_ROWS)]
        vectors, self._gamma = training.latest[kept], 0.5 / training.latest.shape[1]
        # BLAS computes the kernel many times faster than libsvm does.
        fitted = SVC(C=3, kernel="precomputed")
        fitted.fit(rbf_kernel(vectors, gamma=self._gamma), training.label[kept], sample_weight=training.weights[kept])
        self._support, self._weights, self._bias = vectors[fitted.support_], fitted.dual_coef_.T, fitted.intercept_

    def probabilities(self, examples: Examples) -> Probabilities:
        """The margin through a sigmoid: not calibrated, but a half is the SVM's own boundary."""
        vectors, support = examples.latest, self._support
        distances = _squares(vectors)[:, None] - 2 * vectors @ support.T + _squares(support)
        return np.asarray(expit(np.exp(-self._gamma * distances) @ self._weights + self._bias)[:, 0])

    def graph(self) -> ModelProto:
        steps = f"""
            own_squares = ReduceSumSquare<axes = [1]>({INPUT_NAME})
            but_own = Gemm<alpha = -2.0, transB = 1>({INPUT_NAME}, support, squares)
            distances = Add(but_own, own_squares)
            exponents = Mul(distances, minus_gamma)
            likeness = Exp(exponents)
            margin = Gemm(likeness, weights, bias)
        """
        kernel = {"support": self._support, "squares": _squares(self._support), "minus_gamma": -self._gamma}
        return _graph(self._support.shape[1], steps, weights=self._weights, bias=self._bias, **kernel)


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors))


def _graph(feature_count: int, steps_to_margin: str, **constants: Any) -> ModelProto:
    model = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 15]>
        margins (float[reports, {feature_count}] {INPUT_NAME}) => (float[reports, 1] {OUTPUT_NAME}) {{
            {steps_to_margin}
            {OUTPUT_NAME} = Sigmoid(margin)
        }}
    """)
    tensors = (numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in constants.items())
    model.graph.initializer.extend(tensors)
    return model
