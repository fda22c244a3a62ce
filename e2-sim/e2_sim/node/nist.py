"""The RSRP state that NIST's v1.4.2 patch keeps for each UE, and what reading it does.

Samples add up until someone reads `RSRQ`. That takes a snapshot for the order statistics and starts again. Names are
read in the order requested, and the state is the UE's, so every subscriber takes from the same samples.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, RSRP_STATISTICS

_MEAN, _COUNT, _RSSI = (CHANNEL_INDEX[name] for name in ("rsrp_mean", "rsrp_count", "rssi"))
_ORDER_COLUMNS = [CHANNEL_INDEX[name] for name in RSRP_STATISTICS if name != "rsrp_mean"]
_ORDER_STATISTICS = {CHANNELS[column].kpm_names[0]: rank for rank, column in enumerate(_ORDER_COLUMNS)}
_NO_STATISTICS = (math.nan,) * len(_ORDER_STATISTICS)
_COUNT_WRAPS_AT = 256
_LEAST_GRANT_DB = 10 * math.log10(12 * 5)
# The UEs of a log's first report attached some time before anyone subscribed.
PERIODS_BEFORE_THE_LOG = 20


@dataclass
class _Ue:
    total_dbm: float = 0.0
    samples: float = 0.0
    counted: bool = True
    grant_db: float = _LEAST_GRANT_DB
    unread: Sequence[float] = _NO_STATISTICS
    snapshot: Sequence[float] = _NO_STATISTICS

    def read(self, name: str) -> float:
        count = self.samples % _COUNT_WRAPS_AT
        mean_dbm = self.total_dbm / self.samples if count else math.nan
        match name:
            case "RSRP.Mean":
                return mean_dbm
            case "RSRP.Count":
                return count if self.counted else math.nan
            case "RSSI":
                return mean_dbm + self.grant_db
            case "N_PRB":
                return 10 ** (self.grant_db / 10) / 12
            case "RSRQ":
                self.snapshot, self.unread, self.total_dbm, self.samples = self.unread, _NO_STATISTICS, 0.0, 0.0
                return 10 ** (self.grant_db / 10) / 12 * mean_dbm / ((mean_dbm + self.grant_db) or math.nan)
            case _:
                return self.snapshot[_ORDER_STATISTICS[name]]


@dataclass
class RsrpState:
    NAMES = frozenset({"RSRP.Mean", "RSRP.Count", "RSSI", "N_PRB", "RSRQ", *_ORDER_STATISTICS})

    _ues: dict[int, _Ue] = field(default_factory=dict)

    def add(self, ue: NDArray[np.int64], values: NDArray[np.float64]) -> None:
        """Take in one period of a log. A log has no single samples, so the order statistics are the latest period's."""
        periods = 1 if self._ues else PERIODS_BEFORE_THE_LOG
        for key, row in zip(ue.tolist(), values.tolist(), strict=True):
            state = self._ues.setdefault(key, _Ue())
            state.counted = math.isfinite(row[_COUNT])
            samples = periods * (row[_COUNT] if state.counted else 1)
            if samples > 0:
                state.samples += samples
                state.total_dbm += samples * row[_MEAN]
                state.unread = [row[column] for column in _ORDER_COLUMNS]
            if 0 < row[_RSSI] - row[_MEAN] < 40:
                state.grant_db = row[_RSSI] - row[_MEAN]

    def read(self, ue: NDArray[np.int64], names: Sequence[str]) -> list[list[float]]:
        return [[self._ues[key].read(name) for name in names] for key in ue.tolist()]
