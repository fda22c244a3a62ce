"""UE keys: one int64 for an id's kind and number. An id names a connection, not a device."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from jamwatch.oran.kpm.kernels.ue_id import NO_UE, NUMBER_BITS, NUMBER_MASK, UeKind

Numbers = TypeVar("Numbers", int, NDArray[np.int64])


def ue_key(kind: UeKind, number: Numbers) -> Numbers:
    return number | kind.value << NUMBER_BITS


def ue_number(key: Numbers) -> Numbers:
    return key & NUMBER_MASK


def ue_name(key: int) -> str:
    """Such as "gnb:8" or "cu-up:3"; "node" for values that belong to no UE."""
    if key == NO_UE:
        return "node"
    return f"{UeKind(key >> NUMBER_BITS).name.lower().replace('_', '-')}:{ue_number(key)}"
