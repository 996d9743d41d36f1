"""How far approximate draws are from the posterior, in measures that have no units."""

from typing import NamedTuple

import numpy as np

from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.density import Array, Density, Located
from bayeskit.modes.curvature import bend
from bayeskit.modes.newton import Summit

MAX_JUDGED = 1000  # draws
_MIN_JUDGED = 200
_DRAWS_PER_PARAMETER = 5  # for a regression on all of them
_STANDARD_ERRORS = 5  # of Monte Carlo error, to allow for thousands of comparisons
_MEDIAN_SQUARE = 0.455  # of a standard normal
_LAPLACE_DRAWS = 20


class Error(NamedTuple):
    """The worst error in a mean or an sd. 1 is a mean that is one sd off, or an sd off twofold."""

    size: float
    description: str


def error_of(density: Density, values: Array) -> Error:
    """Judge draws of the parameters by the gradients there, which point to the posterior.

    For a normal posterior the gradient is -precision * (point - mean). Fitted to the draws, that
    gives the mean and sds that they should have. Any other posterior's own draws pass too, as
    their gradients have the mean 0, and the covariance -1 with the points (Stein's identity).
    """
    if not np.isfinite(values).all():
        return Error(np.inf, "some draws are not finite")
    needed = _DRAWS_PER_PARAMETER * values.shape[1]
    is_joint = needed <= MAX_JUDGED
    count = max(needed, _MIN_JUDGED) if is_joint else _MIN_JUDGED
    chosen = values[np.linspace(0, len(values) - 1, count).astype(int)]
    seen = density.locate(density.as_starts(chosen))
    shifts, ratios = (_jointly if is_joint else _one_by_one)(seen)
    shifts, doublings = (
        np.nan_to_num(np.abs(own), nan=np.inf, posinf=np.inf) for own in (shifts, np.log2(ratios))
    )
    worst = np.maximum(shifts, doublings).argmax()
    name = variable_of(seen.point_columns[worst])
    if np.isinf(doublings[worst]):
        return Error(np.inf, "the draws do not lie about a peak of the density")
    if shifts[worst] > doublings[worst]:
        return Error(shifts[worst], f"the mean of {name} is off by about {shifts[worst]:.2g} sds")
    description = f"the sd of {name} is about {ratios[worst]:.2g} times what it should be"
    return Error(doublings[worst], description)


def _standardised(seen: Located) -> tuple[Array, Array]:
    sds = seen.points.std(axis=0)
    return (seen.points - seen.points.mean(axis=0)) / sds, seen.gradients * sds


def _jointly(seen: Located) -> tuple[Array, Array]:
    """Each mean's error in sds, and the ratio of each sd to the right one."""
    points, gradients = _standardised(seen)
    count, size = points.shape
    undefined = np.full(size, np.nan)
    if not np.isfinite(points).all() or np.linalg.matrix_rank(points) < size:
        return undefined, undefined
    # Work on uncorrelated axes, or a long ridge would lose its digits.
    white, root = np.linalg.qr(points)
    slopes = gradients @ root.T / np.sqrt(count)
    precision = -white.T @ slopes / np.sqrt(count)
    precisions, directions = np.linalg.eigh((precision + precision.T) / 2)
    if not precisions[0] > 0:
        return undefined, undefined
    axes = root.T @ directions / np.sqrt(count * precisions)
    sds = np.linalg.norm(axes, axis=1)
    return axes @ (slopes.mean(axis=0) @ directions / np.sqrt(precisions)) / sds, 1 / sds


def _one_by_one(seen: Located) -> tuple[Array, Array]:
    """As `_jointly`, but given the other parameters, and less the Monte Carlo error."""
    points, gradients = _standardised(seen)
    noise = _STANDARD_ERRORS / np.sqrt(len(points))
    products = -points * (gradients - gradients.mean(axis=0))
    precisions = products.mean(axis=0)
    margins = noise * products.std(axis=0)
    shifts = np.abs(gradients.mean(axis=0)) / gradients.std(axis=0)
    nearest = np.clip(1, precisions - margins, precisions + margins)
    # Draws far out in a heavy tail have gradients too erratic for a mean, but not for a median.
    low, middle, high = np.quantile(-points * gradients, [0.25, 0.5, 0.75], axis=0)
    at_least = (middle - noise * (high - low)) / _MEDIAN_SQUARE
    return np.maximum(shifts - noise, 0), np.sqrt(np.maximum(nearest, at_least))


def laplace_error(density: Density, mode: Summit, values: Array, log_q: Array) -> Error:
    """Compare the curvature that CmdStan drew with, by steps of a fixed size, with the mode's.

    `log_q` is minus half the squared distance of each draw from the mode, in sds.
    """
    if np.isfinite(values).all():
        moves = density.locate(density.as_starts(values[:_LAPLACE_DRAWS])).points - mode.point
        squares = np.sum(moves * bend(density, mode.point, moves)[1], axis=1)
        claimed = -2 * log_q[:_LAPLACE_DRAWS]
        # A tenth more variance in one direction, or a hundredth in all, is rounding.
        if np.mean(np.abs(squares - claimed)) < 0.1 + 0.01 * claimed.mean():
            return Error(0, "")
    return Error(np.inf, "Stan measured the curvature at the mode wrongly")
