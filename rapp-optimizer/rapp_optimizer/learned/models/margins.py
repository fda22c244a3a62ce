"""Logistic regression and the SVM. Both are a few matrix products, here and in their graphs."""

import math
from typing import Any

import numpy as np
from onnx import ModelProto, numpy_helper, parser
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from jamwatch.learned.card import INPUT_NAME, OUTPUT_NAME
from rapp_optimizer.learned.models.contract import Examples, Probabilities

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
    """An RBF kernel in which each feature counts by how far apart it holds the classes.

    With equal weights, a new site's levels put every report far from all the support vectors, and all get one answer.
    """

    def __init__(self, training: Examples) -> None:
        vectors, label = training.latest, training.label
        apart = np.square(vectors[label == 1].mean(axis=0) - vectors[label == 0].mean(axis=0))
        self._relevance = apart / max(np.sqrt(2 * apart @ apart), np.float32(1e-6))
        kept = np.argsort(label, kind="stable")[:: math.ceil(len(label) / _MOST_SVM_ROWS)]
        points = vectors[kept] * self._relevance
        # BLAS computes the kernel many times faster than libsvm does.
        fitted = SVC(C=3, kernel="precomputed")
        fitted.fit(_likeness(points, points), label[kept], sample_weight=training.weights[kept])
        self._support, self._weights, self._bias = points[fitted.support_], fitted.dual_coef_.T, fitted.intercept_

    def probabilities(self, examples: Examples) -> Probabilities:
        """The margin through a sigmoid: not calibrated, but a half is the SVM's own boundary."""
        likeness = _likeness(examples.latest * self._relevance, self._support)
        return np.asarray(expit(likeness @ self._weights + self._bias)[:, 0])

    def graph(self) -> ModelProto:
        steps = f"""
            points = Mul({INPUT_NAME}, relevance)
            own_squares = ReduceSumSquare<axes = [1]>(points)
            products = Gemm<alpha = 2.0, beta = -1.0, transB = 1>(points, support, squares)
            exponents = Sub(products, own_squares)
            likeness = Exp(exponents)
            margin = Gemm(likeness, weights, bias)
        """
        kernel = {"relevance": self._relevance, "support": self._support, "squares": _squares(self._support)}
        return _graph(len(self._relevance), steps, weights=self._weights, bias=self._bias, **kernel)


def _likeness(points: np.ndarray, support: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(2 * points @ support.T - _squares(support) - _squares(points)[:, None]))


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
