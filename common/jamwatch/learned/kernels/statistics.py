"""The features of a window of reports. The names are in the order that the functions write them."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel

Series = NDArray[np.float64]
Features = NDArray[np.float32]

SPANS = (5, 10, 20)
LAGS = (1, 2, 3, 5)
WINDOW = SPANS[-1]
_CYCLES = (1, 2, 4, 10)

_ROLLING = tuple(
    f"{name}_{span}"
    for span in SPANS
    for name in ("mean", "std", "min", "max", "range", "median", "deviation", "slope", "volatility")
)
_CHANGES = (*(f"{name}_{lag}" for lag in LAGS for name in ("lag", "change")), "second_change")
_SHAPE = ("skew", "kurtosis", *(f"amplitude_{cycles}" for cycles in _CYCLES))
CHANNEL_FEATURES = ("missing", "missing_share", "value", *_ROLLING, *_CHANGES, *_SHAPE)
PAIR_FEATURES = ("difference", "correlation")

_ROLLING_AT, _CHANGES_AT, _SHAPE_AT = (CHANNEL_FEATURES.index(names[0]) for names in (_ROLLING, _CHANGES, _SHAPE))
_PER_CHANNEL, _PER_SPAN = len(CHANNEL_FEATURES), len(_ROLLING) // len(SPANS)
_ANGLES = 2 * np.pi * np.outer(_CYCLES, np.arange(WINDOW)) / WINDOW
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)
# A series with less variance than this is flat, and has no shape.
_FLAT = 1e-9


@compiled
def _fill(window: Features, newest: int, series: Series) -> int:
    """Copy a window newest first, carrying values over gaps, and count the gaps."""
    carried, gaps = math.nan, 0
    for age in range(WINDOW):
        if not math.isnan(window[newest - age]):
            carried = window[newest - age]
    for age in range(WINDOW - 1, -1, -1):
        if math.isnan(window[newest - age]):
            gaps += 1
        else:
            carried = window[newest - age]
        series[age] = carried
    return gaps


@compiled
def _rolling(series: Series, ordered: Series, out: Features, at: int) -> None:
    """One pass back in time serves every span. Sums are taken about the newest value, so that they do not cancel."""
    total = squares = by_age = travel = 0.0
    for age in range(WINDOW):
        value, place, count = series[age], age, age + 1
        while place and ordered[place - 1] > value:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = value
        offset = value - series[0]
        total, squares, by_age = total + offset, squares + offset * offset, by_age + age * offset
        travel += abs(value - series[max(age - 1, 0)])
        if count in SPANS:
            mean = total / count
            out[at] = series[0] + mean
            out[at + 1] = math.sqrt(max(squares / count - mean * mean, 0.0))
            out[at + 2], out[at + 3], out[at + 4] = ordered[0], ordered[age], ordered[age] - ordered[0]
            out[at + 5] = (ordered[age // 2] + ordered[count // 2]) / 2
            out[at + 6] = -mean
            out[at + 7] = (total * age / 2 - by_age) * 12 / (count * (count * count - 1))
            out[at + 8] = travel / age
            at += _PER_SPAN


@compiled
def _changes(series: Series, out: Features, at: int) -> None:
    for lag in LAGS:
        out[at], out[at + 1] = series[lag], series[0] - series[lag]
        at += 2
    out[at] = series[0] - 2 * series[1] + series[2]


@compiled
def _shape(series: Series, standard: Series, out: Features, at: int) -> None:
    """Also leaves the series standardised in `standard`, for the correlations."""
    mean = variance = skew = kurtosis = 0.0
    for age in range(WINDOW):
        mean += series[age] / WINDOW
    for age in range(WINDOW):
        variance += (series[age] - mean) ** 2 / WINDOW
    per_spread = 1 / math.sqrt(variance) if variance > _FLAT else 0.0
    for age in range(WINDOW):
        score = standard[age] = (series[age] - mean) * per_spread
        skew, kurtosis = skew + score**3, kurtosis + score**4
    out[at], out[at + 1] = skew / WINDOW, kurtosis / WINDOW
    for index in range(len(_CYCLES)):
        real = imaginary = 0.0
        for age in range(WINDOW):
            real += standard[age] * _COSINES[index, age]
            imaginary += standard[age] * _SINES[index, age]
        out[at + 2 + index] = math.sqrt((real * real + imaginary * imaginary) * variance) / WINDOW


@kernel
def describe(windows: Features, pairs: NDArray[np.int64], features: Features) -> None:
    """Fill features[row, step] from windows[row, :, step : step + WINDOW]. A channel with no value there gives NaN."""
    channels = windows.shape[1]
    series, ordered = np.empty(WINDOW), np.empty(WINDOW)
    standard, latest = np.empty((channels, WINDOW)), np.empty(channels)
    for row in range(len(windows)):
        for step in range(features.shape[1]):
            out, newest = features[row, step], step + WINDOW - 1
            for channel in range(channels):
                at = channel * _PER_CHANNEL
                gaps = _fill(windows[row, channel], newest, series)
                out[at], out[at + 1] = math.isnan(windows[row, channel, newest]), gaps / WINDOW
                out[at + 2] = latest[channel] = series[0]
                _rolling(series, ordered, out, at + _ROLLING_AT)
                _changes(series, out, at + _CHANGES_AT)
                _shape(series, standard[channel], out, at + _SHAPE_AT)
            for pair in range(len(pairs)):
                first, second, at = pairs[pair, 0], pairs[pair, 1], channels * _PER_CHANNEL + 2 * pair
                correlation = 0.0
                for age in range(WINDOW):
                    correlation += standard[first, age] * standard[second, age]
                out[at], out[at + 1] = latest[first] - latest[second], correlation / WINDOW


@kernel
def standardise(features: Features, mean: Features, scale: Features, limit: float) -> None:
    """In place. What is missing becomes the training mean."""
    for row in range(len(features)):
        for column in range(len(mean)):
            score = (features[row, column] - mean[column]) / scale[column]
            features[row, column] = 0.0 if math.isnan(score) else min(max(score, -limit), limit)
