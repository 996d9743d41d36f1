"""The density of some draws at one value, with its Monte Carlo error.

It is Loader's (1996) local likelihood with a quadratic log density, which is exact for a normal and
has no bias at a bound. The kernel is narrowed until that changes no more than chance would.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from bayeskit.posterior.statistics import describe

Array = NDArray[np.float64]

_WIDTHS = (0.7, 0.35, 0.175, 0.0875)  # of the kernel, in robust sds
_NEAR, _FEWEST_NEAR = 0.25, 20  # so many draws must lie within so many sds
_AGREEMENT = 3  # Monte Carlo errors
_NEAREST = 150  # draws that show how the density behaves at a bound
_MAX_LOG_POWER = 0.4


class NoEstimateError(Exception):
    """Its message completes the sentence "The draws ..."."""


class LogDensity(NamedTuple):
    value: float
    error: float


def log_density_at(draws: Array, value: float, bounds: tuple[float, float]) -> LogDensity:
    """`draws` is (chain, draw). A bound that is not known is infinite."""
    spread = np.ptp(np.quantile(draws, [0.25, 0.75])) / 1.35
    if not np.isfinite(draws).all() or not spread or len(np.unique(draws)) < draws.size / 20:
        raise NoEstimateError("are not those of a continuous quantity")
    units = (draws - value) / spread
    is_inside = value in bounds or draws.min() < value < draws.max()
    if np.sum(np.abs(units) < _NEAR) < _FEWEST_NEAR or not is_inside:
        raise NoEstimateError("hardly reach that value")
    if value in bounds:
        nearest = np.sort(np.abs(units).ravel())[:_NEAREST]
        # Hill's estimate of the power by which the probability grows from the bound.
        if not abs(np.log(np.mean(np.log(nearest[-1] / nearest[:-1])))) < _MAX_LOG_POWER:
            raise NoEstimateError("have a density that goes to 0 or to infinity at that bound")
    support = min(units.min(), 0), max(units.max(), 0)
    estimates = (_local(units / width, np.divide(support, width), width) for width in _WIDTHS)
    for (wide, wide_parts), (narrow, parts) in pairwise(estimates):
        if abs(wide - narrow) < _AGREEMENT * _error(wide_parts - parts):
            return LogDensity(narrow - np.log(spread), _error(parts))
    raise NoEstimateError("have a density that changes too sharply there")


def _local(units: Array, support: Array, width: float) -> tuple[float, Array]:
    """The log density at 0, and each draw's influence on it."""
    start, stop = np.clip(support, -8, 8)
    step = (stop - start) / 800
    grid = start + step * (np.arange(800) + 0.5)
    powers = grid[:, None] ** np.arange(3)
    clipped = np.clip(units, -9, 9)[..., None]
    seen = clipped ** np.arange(3) * np.exp(-(clipped**2) / 2)
    moments = seen.mean(axis=(0, 1))

    def mass(terms: Array) -> Array:
        return np.asarray(step * np.exp(powers @ terms - grid**2 / 2))

    def curvature(terms: Array) -> Array:
        return np.asarray(powers.T * mass(terms) @ powers)

    found = minimize(
        lambda terms: mass(terms).sum() / moments[0] - moments @ terms / moments[0],
        np.array([np.log(moments[0] / 2), 0, 0]),
        jac=lambda terms: (mass(terms) @ powers - moments) / moments[0],
        hess=lambda terms: curvature(terms) / moments[0],
        method="trust-exact",
    )
    return found.x[0] - np.log(width), seen @ np.linalg.inv(curvature(found.x))[0]


def _error(influences: Array) -> float:
    return float(describe(influences[..., None], ())["se_mean"][0])
