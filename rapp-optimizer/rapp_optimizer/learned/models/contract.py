"""What a model is given, and what it must do."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from onnx import ModelProto

Probabilities = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Examples:
    """Scaled feature vectors. Each example is a row of `steps`: indices into them, ending in its own."""

    vectors: NDArray[np.float32]
    steps: NDArray[np.intp]
    label: NDArray[np.int8]

    @cached_property
    def latest(self) -> NDArray[np.float32]:
        return self.vectors[self.steps[:, -1]]

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """Each class weighs the same in all, and the mean is 1."""
        counts = np.bincount(self.label)
        return np.asarray(len(self.label) / (np.count_nonzero(counts) * counts[self.label]), np.float32)


class Model(Protocol):
    def probabilities(self, examples: Examples) -> Probabilities:
        """How likely each example is jammed."""

    def graph(self) -> "ModelProto":
        """The same function in ONNX. The last column of its output is that probability."""
