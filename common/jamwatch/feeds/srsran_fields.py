"""What srsRAN's figures mean, in its JSON, on its console and in tables made from either."""

from math import nan
from typing import Any

# It clamps the received power to these ends: nothing was received, or the receiver was overloaded.
UL_RSRP_ENDS_DB = (-99.9, 0.0)
# It holds 32-bit numbers, so its -99.9 may be written as -99.9000015.
FLOAT32_ERROR = 1e-5
# An RNTI that comes back after this long is a new connection.
CONNECTION_GAP_S = 10.0
_NO_SAMPLE = ("n/a", "ovl", "", "null", "none")


def number(value: Any) -> float:
    if value is None:
        return nan
    try:
        return float(value)
    except ValueError:
        if value.strip().lower() in _NO_SAMPLE:
            return nan
        raise


def identifier(value: Any) -> int:
    """A PCI or an RNTI."""
    whole = int(value, 0) if isinstance(value, str) else int(value)
    if not 0 <= whole <= 0xFFFF:
        raise ValueError("a PCI or RNTI is not from 0 to 65535")
    return whole


def received_power_db(written_db: float) -> float:
    lowest_db, highest_db = UL_RSRP_ENDS_DB
    return written_db if lowest_db + FLOAT32_ERROR < written_db < highest_db else nan


def counted_link(mcs: float, good: float, failed: float) -> tuple[float, float]:
    """A link's MCS and BLER from its counts of transport blocks. With none sent, the MCS is written as 0."""
    return (nan, nan) if good + failed == 0 else (mcs, failed / (good + failed))


def uncounted_link(mcs: float, bler_percent: float, rate: float) -> tuple[float, float]:
    """The same for srsRAN 4G, which gives no counts. A link with no rate and no errors sent nothing."""
    return (nan, nan) if rate == 0 and bler_percent == 0 else (mcs, bler_percent / 100)
