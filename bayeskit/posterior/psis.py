"""PSIS-LOO (Vehtari, Simpson, Gelman, Yao and Gabry, 2024) for many observations at once.

It needs only each observation's lowest log likelihoods and two sums, so the draws of a large table
are never all in memory. A test holds it equal to ArviZ's, which takes one observation at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

Array = NDArray[np.float64]

_BATCH = 64  # observations; their grid of shapes then fits in the processor's cache
_PRIOR_DRAWS = 10  # the weight of the prior, which pulls k towards 0.5
_FLAT = 1e-13  # a relative range that is only rounding


class Tails(NamedTuple):
    """For each observation's log likelihoods v: `lowest`, in order, as (observation, m);
    log sum exp(v); and log sum exp(-v), with all of `lowest` raised to its last."""

    likelihood: Array
    ratios: Array
    lowest: Array


def tail_length(draws: int, efficiency: float) -> int:
    """With the draw at which the tail is cut."""
    return 1 + int(3 * math.sqrt(draws / efficiency) if draws * efficiency > 225 else draws / 5)


def tails_of(log_lik: Array, length: int) -> Tails:
    """From an array of shape (draw, observation)."""
    parts = []
    for first in range(0, log_lik.shape[1], _BATCH):
        ordered = np.sort(log_lik[:, first : first + _BATCH].T)
        raised = np.maximum(ordered, ordered[:, length - 1 : length])
        sums = (
            np.log(np.exp(own - own.max(1, keepdims=True)).sum(1)) + own.max(1)
            for own in (ordered, -raised)
        )
        parts.append((*sums, ordered[:, :length].copy()))
    return Tails(*map(np.concatenate, zip(*parts, strict=True)))


def leave_one_out(tails: Tails, draws: int) -> tuple[Array, Array]:
    """Each observation's elpd and Pareto k."""
    starts = range(0, len(tails.lowest), _BATCH)
    batches = (Tails(*(own[first : first + _BATCH] for own in tails)) for first in starts)
    with np.errstate(all="ignore"):
        elpd, shapes = zip(*(_of_batch(own, draws) for own in batches), strict=True)
    return np.concatenate(elpd), np.concatenate(shapes)


def _of_batch(tails: Tails, draws: int) -> tuple[Array, Array]:
    least = tails.lowest[:, :1]
    log_ratios = (least - tails.lowest)[:, ::-1]  # rising to 0
    cut, log_tail, count = np.exp(log_ratios[:, :1]), log_ratios[:, 1:], log_ratios.shape[1] - 1
    shape, scale = _pareto(np.exp(log_tail) - cut)
    quantiles = np.expm1(-shape * np.log1p(-np.arange(0.5, count) / count)) / shape
    smoothed = np.minimum(np.log(cut + scale * quantiles), 0)
    is_flat = -log_ratios[:, 0] <= _FLAT * np.maximum(np.abs(least[:, 0]), 1)
    is_fitted = np.isfinite(smoothed).all(axis=1) & ~is_flat
    smoothed = np.where(is_fitted[:, None], smoothed, log_tail)
    others = np.maximum(np.exp(tails.ratios + least[:, 0]) - count * cut[:, 0], 0)
    untouched = np.full_like(least, math.log(draws - count))
    weighted = logsumexp(np.hstack([smoothed - log_tail, untouched]), axis=1)
    elpd = least[:, 0] + weighted - np.log(others + np.exp(smoothed).sum(axis=1))
    # A tail that has ties cannot be fitted. It is bounded, unless it spans too many orders.
    unfitted = np.where(cut[:, 0] > 1e-3, 0, np.inf)
    return elpd, np.where(is_fitted, shape[:, 0], unfitted)


def _pareto(excess: Array) -> tuple[Array, Array]:
    """The generalised Pareto's shape and scale for each sorted row (Zhang and Stephens, 2009)."""
    count = excess.shape[1]
    size = 30 + int(math.sqrt(count))
    steps = 1 - np.sqrt(size / (np.arange(1, size + 1) - 0.5))
    grid = steps / (3 * excess[:, [int(count / 4 + 0.5) - 1]]) + 1 / excess[:, -1:]
    # The log of a product of four spares three logs, which are most of the work.
    factors = 1 - grid[:, :, None] * np.pad(excess, ((0, 0), (0, -count % 4)))[:, None]
    first, second, third, fourth = np.split(factors, 4, axis=2)
    shapes = np.log(first * second * third * fourth).sum(axis=2) / count
    weights = softmax(count * (np.log(-grid / shapes) - shapes - 1), axis=1)
    chosen = (weights * grid).sum(axis=1, keepdims=True)
    shape = np.log1p(-chosen * excess).mean(axis=1, keepdims=True)
    return (count * shape + _PRIOR_DRAWS / 2) / (count + _PRIOR_DRAWS), -shape / chosen
