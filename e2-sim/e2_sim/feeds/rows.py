"""A log's rows as a gNB's scheduler would hold them."""

from collections.abc import Iterator
from math import isnan

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_NAMES

Row = dict[str, float]
"""One UE in one report, by channel name. What is missing is NaN."""

# A log has no counts of transport blocks. This many give its BLER back to three decimals.
BLOCKS_PER_REPORT = 1000
# srsRAN numbers its UEs from the first, and TS 38.321 reserves those after the last.
_FIRST_RNTI, _LAST_RNTI = 0x4601, 0xFFEF


def rntis(ue_index: NDArray[np.int64]) -> NDArray[np.int64]:
    return _FIRST_RNTI + ue_index % (_LAST_RNTI - _FIRST_RNTI + 1)


def rows(rnti: NDArray[np.int64], values: NDArray[np.float64]) -> Iterator[tuple[int, Row]]:
    finite = np.where(np.isfinite(values), values, np.nan)
    for each, row in zip(rnti.tolist(), finite.tolist(), strict=True):
        yield each, dict(zip(CHANNEL_NAMES, row, strict=True))


def transport_blocks(row: Row, link: str) -> tuple[int, int]:
    """How many of a link's blocks got through, and how many failed. A link with no rate sent none, or lost most."""
    mcs, bler, kbps = row[f"{link}_mcs"], row[f"{link}_bler"], row[f"{link}_kbps"]
    if (isnan(mcs) and isnan(bler)) or (kbps == 0 and not bler >= 0.5):
        return 0, 0
    failed = round(BLOCKS_PER_REPORT * min(or_zero(bler), 1))
    return BLOCKS_PER_REPORT - failed, failed


def or_zero(value: float) -> float:
    """For a figure that the gNB always prints, and that cannot be negative."""
    return value if value > 0 else 0.0
