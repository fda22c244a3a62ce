"""A learned model on a stream of reports. It leaves to SEM whatever it was not trained for."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.learned.history import History, grown
from jamwatch.learned.kernels.shares import follow
from jamwatch.learned.likeness import Likeness
from jamwatch.learned.model import THRESHOLD, LearnedModel
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.sem.live.detector import MAX_UES

SEM_DECIDES = -1
# Keeps a piece's features within a few megabytes, whatever the batch.
_PIECE_VECTORS = 1024
_COUNT = CHANNEL_INDEX["rsrp_count"]
_NAMED_SHARE = 0.2


class Fallback(NamedTuple):
    reason: Literal["missing_channels", "unlike_training"]
    message: str


class ModelRunner:
    """The state of one model's UEs and cells. How reports are split into batches makes no difference."""

    def __init__(self, model: LearnedModel, max_ues: int = MAX_UES) -> None:
        self.model = model
        self._history = History(model.card.channels, model.card.sequence_length, max_ues)
        self._likeness = Likeness.of_any_reports(model.card.training)
        self._clean_likeness = Likeness.of_clean_reports(model.card.training)
        self._reports = np.zeros(0, np.int64)
        self._shares = np.zeros((0, len(self._likeness.faults) + 1))
        self._fallen_back = np.zeros(0, np.bool_)

    def step(
        self,
        time_s: NDArray[np.float64],
        cell: NDArray[np.int32],
        ue: NDArray[np.int64],
        values: NDArray[np.float64],
    ) -> NDArray[np.int8]:
        """A flag for each raw report, or SEM_DECIDES: the `override` of the live detector.

        SEM decides a UE's first report, a zero count, a report that lacks a channel or is unlike the training data,
        one that the model calls clean though no clean training report was like it, and every report of a cell that has
        fallen back.
        """
        if (cells := int(cell.max(initial=0)) + 1) > len(self._reports):
            self._reports, self._shares, self._fallen_back = (
                grown(each, 2 * cells) for each in (self._reports, self._shares, self._fallen_back)
            )
        flags, size = np.empty(len(cell), np.int8), _PIECE_VECTORS // self.model.card.sequence_length
        for start in range(0, len(cell), size):
            rows = slice(start, start + size)
            flags[rows] = self._flags(time_s[rows], cell[rows], ue[rows], values[rows])
        return flags

    def fallback(self, cell_index: int) -> Fallback | None:
        """Why SEM decides for this cell, if it does: most recent reports lack a channel or are unlike the training."""
        if cell_index >= len(self._fallen_back) or not self._fallen_back[cell_index]:
            return None
        shares = self._shares[cell_index, :-1]
        faults = [self._likeness.faults[index] for index in np.flatnonzero(shares >= min(_NAMED_SHARE, shares.max()))]
        reason = faults[0].kind
        texts = "; ".join(fault.text for fault in faults if fault.kind == reason)
        lead = "the model needs more channels" if reason == "missing_channels" else "unlike the training data"
        return Fallback(reason, f"{lead}: {texts}")

    def _flags(
        self,
        time_s: NDArray[np.float64],
        cell: NDArray[np.int32],
        ue: NDArray[np.int64],
        values: NDArray[np.float64],
    ) -> NDArray[np.int8]:
        windows = self._history.push(time_s, cell, ue, values)
        found, outage = self._likeness.test(windows), values[:, _COUNT] == 0
        declined = np.empty(len(cell), np.bool_)
        follow(np.array(cell, np.int32), ~outage, found, self._reports, self._shares, self._fallen_back, declined)

        # One late report says nothing, so the period counts only towards the cell's share.
        outside = found[:, :-1].any(axis=1)
        probabilities = self.model.probabilities(windows)
        declined |= outage | outside | np.isnan(windows.gap_s) | np.isnan(probabilities)
        jammed = probabilities > THRESHOLD
        # A model knows only the jammers that it was shown. Another kind moves channels that it learnt to ignore.
        declined |= ~jammed & self._clean_likeness.out_of_range(windows).any(axis=1)
        return np.where(declined, SEM_DECIDES, jammed).astype(np.int8)
