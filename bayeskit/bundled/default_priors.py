"""Default priors that are computed from the data, so as to be weak whatever those are.

Each takes the values declared before it. A prior's scale is a multiple of the largest value that
the data could support, and so follows their units and origin.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.errors import DataError

Values = Mapping[str, Any]

MEAN_WIDTH = 10  # a prior this many times as wide as the data has at most 1% of their precision
SD_WIDTH = 2.5  # for the half-normal prior of a standard deviation


def spread(values: Any) -> float:
    """The standard deviation or, for constants, another scale in the same units."""
    values = np.asarray(values)
    return float((values.std() if np.ptp(values) else np.abs(values).max()) or 1)


def _root_mean_square(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


# regression


def coefficient_sds(values: Values) -> NDArray[np.float64]:
    """No least-squares slope exceeds sd(y) over the sd that the other predictors leave in its own.

    Correlated predictors, such as a year and its square, have large slopes that nearly cancel.
    """
    predictors = values["X"]
    spreads = np.array([spread(column) for column in predictors.T])
    inflation = _variance_inflation(predictors / spreads)
    sds: NDArray[np.float64] = MEAN_WIDTH * spread(values["y"]) * np.sqrt(inflation) / spreads
    return sds


def _variance_inflation(scaled: NDArray[np.float64]) -> Any:
    """Of predictors with an sd of 1. Exact collinearity inflates nothing: no data could undo it."""
    rows, columns = scaled.shape
    centred = (scaled - scaled.mean(axis=0)) / np.sqrt(rows)
    _, widths, directions = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    rounding = 10 * columns * np.finfo(float).eps * np.abs(scaled).max(initial=0)
    is_real = widths > rounding
    return np.maximum(np.sum((directions[is_real].T / widths[is_real]) ** 2, axis=1), 1)


def intercept_sd(values: Values) -> float:
    """So wide that it says nothing of the slopes, however far X is from 0."""
    slopes = np.maximum(coefficient_sds(values), MEAN_WIDTH * values["b_sd"])
    level = [spread(values["y"]), values["y"].mean() - values["intercept_mean"]]
    return MEAN_WIDTH * float(np.linalg.norm([*level, *values["X"].mean(axis=0) * slopes]))


# grouped_means


def group_spread(values: Values) -> float:
    """A small group that is far from the rest adds little to sd(y), but much to tau."""
    _, group, counts = np.unique(values["group"], return_inverse=True, return_counts=True)
    deviations = np.bincount(group, values["y"] - values["mu_mean"]) / counts
    return max(spread(values["y"]), _root_mean_square(deviations))


# grouped_rates


def concentration_median(values: Values) -> float:
    """The rarer the outcome, or the closer the rates, the more trials a population is worth.

    The rates' own scatter, which chance can only add to, shows how close they are.
    """
    k, n = values["k"].astype(float), values["n"].astype(float)
    rate = (k.sum() + 1) / (n.sum() + 2)
    by_rarity = 5 / min(rate, 1 - rate)
    k, n = k[n > 0], n[n > 0]
    if len(n) < 2:
        return float(by_rarity)
    scatter = np.average((k / n - rate) ** 2, weights=n) / (rate * (1 - rate))
    by_scatter = 1 / max(scatter, 1 / n.mean())
    return float(max(by_rarity, by_scatter / 10))  # a tenth is about one prior sd below


# rats


def weights(values: Values) -> Any:
    if not values["observed"].any():
        raise DataError("observed is 0 everywhere, so there are no weights to fit.")
    return values["y"][values["observed"] == 1]


def _by_animal(values: Values) -> tuple[Any, Any]:
    """The days and weights of the animals that were weighed, with the gaps masked."""
    is_weighed = values["observed"].any(axis=1)
    y = np.ma.masked_array(values["y"], values["observed"] == 0)[is_weighed]
    return np.ma.masked_array(np.broadcast_to(values["x"], y.shape), y.mask), y


def slope_spread(values: Values) -> float:
    """Animals that are each weighed in a short spell of their own can be steeper than the whole."""
    overall = spread(weights(values)) / spread(values["x"])
    dx, dy = (own - own.mean(axis=1, keepdims=True) for own in _by_animal(values))
    slopes = ((dx * dy).sum(axis=1) / (dx**2).sum(axis=1)).compressed()
    return max(overall, _root_mean_square(slopes)) if slopes.size else overall


def level_spread(values: Values) -> float:
    """Of the weights on day xbar, which may be far from the days of weighing."""
    slope = slope_spread(values)
    distances = _by_animal(values)[0].mean(axis=1) - values["xbar"]
    shift = weights(values).mean() - values["mu_alpha_mean"]
    reach = slope * _root_mean_square(distances)
    return float(np.linalg.norm([spread(weights(values)), shift, reach]))
