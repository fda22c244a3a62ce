"""The paper's feature pipeline: 45 features a channel and 2 a related pair, which makes 423 on its nine channels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jamwatch.learned.history import Windows
from jamwatch.learned.kernels.statistics import CHANNEL_FEATURES, PAIR_FEATURES, WINDOW, describe, standardise

Features = NDArray[np.float32]

_PAIRS = (
    ("rsrp_max", "rsrp_min"),
    ("rsrp_q3", "rsrp_q1"),
    ("rsrp_mean", "rsrp_median"),
    ("rsrp_median", "rsrp_min"),
    ("rsrp_max", "rsrp_median"),
    ("rssi", "rsrp_mean"),
    ("ul_snr", "rsrp_mean"),
    ("ul_snr", "rssi"),
    ("ul_snr", "rsrp_count"),
    ("dl_sinr", "rsrp_mean"),
    ("cqi", "dl_mcs"),
    ("ul_snr", "ul_mcs"),
    ("dl_kbps", "dl_prbs"),
    ("ul_kbps", "ul_prbs"),
)
# In standard deviations. One wild value must not swamp a distance or a gradient.
_SCORE_LIMIT = 6.0
_LEAST_SPREAD = 1e-4


class FeatureSet:
    """The features that a choice of channels allows."""

    def __init__(self, channels: Sequence[str]) -> None:
        pairs = [pair for pair in _PAIRS if set(pair) <= set(channels)]
        self.names = [f"{channel}.{name}" for channel in channels for name in CHANNEL_FEATURES]
        self.names += [f"{first}.{second}.{name}" for first, second in pairs for name in PAIR_FEATURES]
        self._pairs = np.array([[channels.index(name) for name in pair] for pair in pairs], np.int64).reshape(-1, 2)

    def of(self, windows: Windows) -> Features:
        """features[report, step, feature], where the last step is the report itself."""
        reports, _, length = windows.levels.shape
        features = np.empty((reports, length - WINDOW + 1, len(self.names)), np.float32)
        describe(windows.levels, self._pairs, features)
        return features


@dataclass(frozen=True)
class Scaling:
    mean: Features
    scale: Features

    @classmethod
    def fitted(cls, training: Features) -> Self:
        known = ~np.isnan(training)
        count = np.maximum(known.sum(axis=0), 1)
        mean = (training.sum(axis=0, where=known, dtype=np.float64) / count).astype(np.float32)
        spread = np.sqrt(np.square(training - mean).sum(axis=0, where=known) / count)
        return cls(mean, np.where(spread > _LEAST_SPREAD, spread, 1).astype(np.float32))

    def apply(self, features: Features) -> Features:
        """Scale a contiguous array in place, and return it."""
        standardise(features.reshape(-1, len(self.mean)), self.mean, self.scale, _SCORE_LIMIT)
        return features
