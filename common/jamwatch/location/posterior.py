"""How probable each position of the jammer is, given the sites' levels.

    level at a site = power - 10 x exponent x log10(distance) + shadowing

The power, the exponent and the spread of the shadowing are unknown, and are summed over. A measured level counts with
the density of the shadowing that it needs, and a bound with the probability of all the shadowing that meets it.

For a position and an exponent, each site's level implies a power. The likelihood depends only on how far those are
from the true power. So they are counted into a histogram, and one matrix product gives the likelihood of every power
and spread at once.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jamwatch.location.frame import Floats
from jamwatch.location.sites import AT_LEAST, AT_MOST, MEASURED, Sites, distances_m

# The values that are summed over, with their prior weights. They span open country to a dense city.
EXPONENTS = {2.2: 0.10, 2.8: 0.25, 3.4: 0.30, 4.0: 0.25, 4.6: 0.10}
SHADOWING_DB = {4.0: 0.15, 6.0: 0.30, 8.5: 0.35, 12.0: 0.20}
# A few sites fit no model: they are indoors, on another band, or have only a sector that faces away.
OUTLIER_SHARE, OUTLIER_SPREAD_DB = 0.03, 25.0
# Antennas are above the ground, so no path is shorter than this.
HEIGHT_M = 20.0

# Every power in dB is as likely as any other. These are tried around the mean of the powers that the sites imply.
_POWERS_DB = 10 * np.sinh(np.linspace(-2.1, 2.1, 33))
_BIN_DB, _BINS = 3.0, 55
_LOWEST_BIN_DB = -_BIN_DB * (_BINS - 1) / 2


def log_density(sites: Sites, points_m: Floats) -> Floats:
    """The logarithm of the posterior density at each point, but for a constant."""
    distance_m = distances_m(points_m.astype(np.float32), sites.points_m.astype(np.float32))
    loss_db = 5 * np.log10(distance_m**2 + HEIGHT_M**2)
    by_exponent = [
        math.log(weight) + _log_likelihood(sites, sites.level_db.astype(np.float32) + exponent * loss_db)
        for exponent, weight in EXPONENTS.items()
    ]
    return _log_sum(np.column_stack(by_exponent)) + _log_prior(distance_m.min(axis=1) / sites.spacing_m)


def _log_prior(spacings_from_a_site: Floats) -> Floats:
    """Among the sites, a jammer may be anywhere. Further out it needs more power to be heard, and that is rarer."""
    return -1.5 * np.log1p(spacings_from_a_site.astype(np.float64) ** 2)


def _log_likelihood(sites: Sites, implied_db: Floats) -> Floats:
    """`implied_db` is the power that each site's level implies, per point and site."""
    points, columns = len(implied_db), 3 * _BINS
    centred_db = implied_db - implied_db[:, sites.heard].mean(axis=1, keepdims=True)
    position = ((centred_db - _LOWEST_BIN_DB) / _BIN_DB).clip(0, _BINS - 1.001)
    lower = np.floor(position)
    bins = (lower.astype(np.intp) + _BINS * sites.kind + columns * np.arange(points)[:, None]).ravel()
    # Each site is shared between its two nearest bins, which keeps the result smooth.
    upper_share = np.bincount(bins, (position - lower).ravel(), points * columns).astype(np.float32)
    histogram = np.bincount(bins, minlength=points * columns).astype(np.float32) - upper_share
    histogram[1:] += upper_share[:-1]
    log_terms, log_weights = _tables()
    return _log_sum(histogram.reshape(points, columns) @ log_terms + log_weights)


@cache
def _tables() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """One site's log likelihood, per kind and bin, and per spread and power. Then the log prior of each column."""
    shadowing_db = (_LOWEST_BIN_DB + _BIN_DB * np.arange(_BINS))[:, None, None] - _POWERS_DB
    spreads_db = np.array(list(SHADOWING_DB))[:, None]
    terms = np.zeros((3, _BINS, len(spreads_db), len(_POWERS_DB)))
    erfc = np.vectorize(math.erfc)
    for share, spread_db in ((1 - OUTLIER_SHARE, spreads_db), (OUTLIER_SHARE, np.array(OUTLIER_SPREAD_DB))):
        scaled = shadowing_db / (math.sqrt(2) * spread_db)
        terms[MEASURED] += share * np.exp(-(scaled**2)) / (math.sqrt(2 * math.pi) * spread_db)
        terms[AT_LEAST] += share * erfc(scaled) / 2
        terms[AT_MOST] += share * erfc(-scaled) / 2
    weights = np.outer(list(SHADOWING_DB.values()), np.gradient(_POWERS_DB))
    return np.log(terms).reshape(3 * _BINS, -1).astype(np.float32), np.log(weights).ravel().astype(np.float32)


def _log_sum(logs: Floats) -> Floats:
    """The logarithm of each row's sum of exponentials."""
    largest = logs.max(axis=1, keepdims=True)
    # Terms so small that they would be subnormal numbers add nothing, and are very slow.
    total: Floats = largest[:, 0] + np.log(np.exp(np.maximum(logs - largest, -60)).sum(axis=1))
    return total
