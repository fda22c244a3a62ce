"""One pass of the paper's three detectors over a log, shared by any number of ways to fuse and smooth them."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel
from jamwatch.logs.log import Log
from jamwatch.sem import ensemble
from jamwatch.sem.paper import PaperParameters, detect_paper, keep_persistent, merge_gaps

# The parameters that the detectors read. The others only combine their three flags.
DETECTOR_FIELDS = ("window", "z_threshold", "abrupt_fraction", "count_threshold", "outage_samples")


class DetectorPass:
    """`label` and the flags that `decide` returns are by UE, and then by time."""

    def __init__(self, log: Log, parameters: PaperParameters) -> None:
        order = np.lexsort((log.time_s, log.ue, log.cell))
        next_series = (np.diff(log.cell[order]) != 0) | (np.diff(log.ue[order]) != 0)
        self._edges = np.concatenate([[0], np.flatnonzero(next_series) + 1, [len(log)]])
        self._detectors = detect_paper(log, parameters).decisions["detectors"][order].astype(np.uint8)
        self.label = log.label[order]

    def decide(self, parameters: PaperParameters) -> NDArray[np.bool_]:
        return _fuse(self._edges, self._detectors, parameters, ensemble.MASK_BITS[parameters.mask])


@kernel
def _fuse(
    edges: NDArray[np.intp], detectors: NDArray[np.uint8], p: PaperParameters, mask_bit: int
) -> NDArray[np.bool_]:
    flags_on = np.zeros(8, np.bool_)
    for fired in range(8):
        vote = ensemble.vote(fired, p.weight_baseline, p.weight_count, p.weight_abrupt)
        flags_on[fired] = ensemble.masks(fired, vote, p.theta) & mask_bit != 0
    flags = flags_on[detectors]
    for index in range(len(edges) - 1):
        rows = slice(edges[index], edges[index + 1])
        flags[rows] = keep_persistent(merge_gaps(flags[rows], p.gap_samples), p.persistence_samples)
    return flags
