"""Whether reports are like a model's training data."""

from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jamwatch.learned.card import Range, TrainingData
from jamwatch.learned.history import Windows
from jamwatch.learned.kernels.statistics import WINDOW
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, TRAFFIC_CHANNELS, Role

Flags = NDArray[np.bool_]

# Whatever way SEM reads these, a jammer adds power, and makes the same traffic take more PRBs.
# The power that the gNB receives from a UE stays under a jammer, or rises with power control.
_RAISED_BY_JAMMING = ("rssi", "dl_prbs", "ul_prbs", "ul_rsrp")
# A jammer garbles single samples, which scatters the RSRP statistics, so only the steadiest is judged.
_RSRP_STEADIEST_FIRST = ("rsrp_q3", "rsrp_median", "rsrp_mean", "rsrp_max")


class Fault(NamedTuple):
    kind: Literal["missing_channels", "unlike_training"]
    text: str


class Likeness:
    """Tests each report for every one of `faults`: a channel missing, a channel out of range, and last the period."""

    def __init__(self, training: TrainingData, ranges: dict[str, Range]) -> None:
        self._always_reported = np.array([each.always_reported for each in training.channels.values()])
        self._lowest, self._highest = np.array(list(ranges.values())).T
        self._shortest_s, self._longest_s = training.period_s
        self.faults = [
            *(Fault("missing_channels", f"{name} is not reported") for name in ranges),
            *(Fault("unlike_training", _outside(name, *each)) for name, each in ranges.items()),
            Fault("unlike_training", f"reports are not {self._shortest_s:.3g} to {self._longest_s:.3g} s apart"),
        ]

    @classmethod
    def of_clean_reports(cls, training: TrainingData) -> Self:
        """For reports that are known to be clean."""
        return cls(training, {name: each.clean for name, each in training.channels.items()})

    @classmethod
    def of_any_reports(cls, training: TrainingData) -> Self:
        """For reports that may be jammed, however hard: a channel may go any distance in the way that jamming moves it.

        Jamming leaves RSRP where it is, so a weaker site still shows as unlike.
        """
        steady = next((name for name in _RSRP_STEADIEST_FIRST if name in training.channels), None)
        ranges = {name: each.clean_or_jammed for name, each in training.channels.items()}
        return cls(training, {name: each if name == steady else _open(name, *each) for name, each in ranges.items()})

    def test(self, windows: Windows) -> Flags:
        """found[report, fault]. A channel is missing once a UE's whole window lacks it."""
        absent = absent_in(windows)
        missing = absent & (self._always_reported | absent.all(axis=1, keepdims=True))
        off_period = (windows.gap_s < self._shortest_s) | (windows.gap_s > self._longest_s)
        return np.column_stack([missing, self.out_of_range(windows), off_period])

    def out_of_range(self, windows: Windows) -> Flags:
        """found[report, channel]"""
        latest = windows.levels[:, :, -1]
        return np.asarray((latest < self._lowest) | (latest > self._highest))


def absent_in(windows: Windows) -> Flags:
    absent = np.isnan(windows.levels[:, :, -1])
    absent[absent] = np.isnan(windows.levels[absent][:, -WINDOW:]).all(axis=1)
    return absent


def _open(name: str, lowest: float, highest: float) -> Range:
    if name.startswith("rsrp_") and name != "rsrp_count":
        return -np.inf, np.inf
    rises = name in _RAISED_BY_JAMMING or CHANNELS[CHANNEL_INDEX[name]].role == Role.ERRORS
    return (lowest, np.inf) if rises else (-np.inf, highest)


def _outside(name: str, lowest: float, highest: float) -> str:
    low, high = (f"{10 ** (end / 10):,.1f}" if name in TRAFFIC_CHANNELS else f"{end:.4g}" for end in (lowest, highest))
    where = (
        f"above {high}" if lowest == -np.inf else f"below {low}" if highest == np.inf else f"outside {low} to {high}"
    )
    return f"{name} is {where} {CHANNELS[CHANNEL_INDEX[name]].unit}".rstrip()
