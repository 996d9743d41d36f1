"""Estimate NUTS's inverse metric from a pilot's positions and gradients.

The estimate minimises the Fisher divergence from a standard normal (Seyboldt, Carlson and
Carpenter, 2026). For a normal posterior it is exact as soon as there are more points than
parameters, wherever they lie, so a few dozen iterations do the work of Stan's several hundred.
"""

import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[np.float64]

_MAX_DENSE = 400
_NEAR_NORMAL = 1.5  # a variance over its Fisher estimate, which is 1 for a normal
_blas_lock = threading.Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def count_numbers(data: Mapping[str, Any]) -> int:
    """The size of the data, as a rough guide to the cost of a gradient."""
    return sum(value.size for value in data.values() if isinstance(value, np.ndarray))


def estimate_metric(
    positions: Array, gradients: Array, data_size: int, kind: str | None, *, settled: bool, raw: int
) -> Array:
    """Take (chain, iteration, parameter) arrays; return a vector or, where it pays, a matrix.

    The first `raw` parameters were standardised by a rewrite.
    """
    size = positions.shape[-1]
    x, g = _centred(positions), _centred(gradients)
    with np.errstate(all="ignore"):
        fisher = _or_one(x.std(axis=0) / g.std(axis=0))
        widest = _or_one(np.fmax.reduce(positions.std(axis=1) / gradients.std(axis=1)))
    # Stan's own diagonal, the variances, serves slow hyperparameters better, but only settled
    # chains can measure it. Until then, a chain in a funnel's neck must not hold the others back.
    diagonal = _or_one(x.var(axis=0)) if settled else widest
    if settled:  # where those are close to normal, the Fisher estimate has far less noise
        diagonal[:raw] = np.where(diagonal < _NEAR_NORMAL * fisher, fisher, diagonal)[:raw]
    if kind == "diag_e" or (kind is None and not 1 < size <= _MAX_DENSE):
        return diagonal
    scale = np.sqrt(fisher)
    # One thread, or the last digits, and so all draws, would depend on the number of cores.
    with _blas_lock, _blas().limit(limits=1):
        spread, stiffness = (a.T @ a / len(a) for a in (x / scale, g * scale))
        scarcity = size / len(x)  # with few points, lean towards the diagonal
        ridge = scarcity * min(4 * scarcity, 1) ** 3 * np.eye(size)
        try:
            dense = _geometric_mean(spread + ridge, stiffness + ridge)
        except np.linalg.LinAlgError:  # a chain far out swamps the others; it may yet come in
            return diagonal
        gain = _steps(np.eye(size), spread, stiffness) / _steps(dense, spread, stiffness)
    # A dense metric shortens trajectories. A parameter that is slow through curvature, which no
    # metric mends, then gets fewer effective draws, so there the gain must be large.
    is_curved = np.max(np.diag(spread) / np.diag(dense)) > 2
    if kind is None and gain < (5 if is_curved and settled else 1) * _dense_cost(size, data_size):
        return diagonal
    dense *= np.outer(scale, scale)
    return (dense + dense.T) / 2


def non_normality(positions: Array, gradients: Array) -> float:
    """The largest share of a gradient's variance that is not linear in the position."""
    x, g = _centred(positions), _centred(gradients)
    freedom = len(x) - x.shape[1] - len(positions)
    if freedom < len(x) / 2:
        return 1.0
    with _blas_lock, _blas().limit(limits=1):
        basis = np.linalg.qr(x)[0]
        residuals = g - basis @ (basis.T @ g)
    return float(np.max(np.sum(residuals**2, axis=0) / freedom / g.var(axis=0)))


def _centred(values: Array) -> Array:
    """Each chain about its own mean, so the distance between two modes is not taken for a width."""
    centred: Array = values - values.mean(axis=1, keepdims=True)
    return centred.reshape(-1, values.shape[-1])


def _or_one(variances: Array) -> Array:
    return np.where(np.isfinite(variances) & (variances > 0), variances, 1.0)


def _geometric_mean(spread: Array, stiffness: Array) -> Array:
    """The positive definite S for which S @ stiffness @ S is `spread`."""
    root = np.linalg.cholesky(stiffness)
    _, roots, directions = np.linalg.svd(np.linalg.cholesky(spread).T @ root)
    half = np.linalg.solve(root.T, directions.T * np.sqrt(roots))
    return half @ half.T


def _steps(metric: Array, spread: Array, stiffness: Array) -> float:
    """Steps for the slowest parameter to cross its range, up to a constant.

    The step size that keeps the energy error in check falls with the fourth root of the sum of
    the squared frequencies.
    """
    frequencies = metric @ stiffness
    widest = np.max(np.sum(spread * np.linalg.solve(metric, spread), axis=0) / np.diag(spread))
    return float(np.sqrt(widest) * np.sum(frequencies * frequencies.T) ** 0.25)


def _dense_cost(size: int, data_size: int) -> float:
    """A step with a dense metric against one without, from rough nanoseconds."""
    gradient = 2000 + 100 * size + 15 * data_size
    return 1 + (size**2 / 3 + size**3 / 300) / gradient
