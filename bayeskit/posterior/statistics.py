"""Moments, quantiles and convergence figures of many scalars at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.limits import usable_cores

Floats = NDArray[np.float64]

_FIGURES = ("mean", "sd", "se_mean", "ess_mean", "ess_bulk", "ess_tail", "rhat")
_BLOCK_VALUES = 200_000  # stays in the shared cache, yet outweighs the cost of a NumPy call
_MAX_THREADS = 8  # each holds a block's working arrays, and all share the interpreter lock
_DIRECT_LAGS = (10, 40)  # most series need few lags, and 40 dot products cost less than an FFT


def describe(draws: NDArray[Any], probs: Sequence[float]) -> dict[str, Floats]:
    """Summarise each scalar of a ``(chain, draw, scalar)`` array.

    R-hat (split, rank-normalised, the larger of bulk and folded) and the effective sample
    sizes are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian
    Analysis 16(2). One chain is judged by its two halves.

    Returns
    -------
    dict
        ``mean``, ``sd``, ``se_mean``, ``ess_mean``, ``ess_bulk``, ``ess_tail`` (at 5% and 95%)
        and ``rhat``, one value a scalar, and ``quantiles``, one row for each of ``probs``.
        R-hat, the ESS and ``se_mean`` are NaN with a draw that is not finite or fewer than four
        draws a chain. A constant has no R-hat or ESS, and its ``se_mean`` is 0.
    """
    chains, length, scalars = draws.shape
    table = {name: np.full(scalars, np.nan) for name in _FIGURES}
    table["quantiles"] = np.full((len(probs), scalars), np.nan)
    if draws.size == 0:
        return table
    width = max(1, _BLOCK_VALUES // (chains * length))
    blocks = [slice(start, start + width) for start in range(0, scalars, width)]
    # Once glibc has freed a large array, it reuses the blocks' pages: a quarter less time.
    np.empty(10 * _BLOCK_VALUES)

    def fill(block: slice) -> None:
        values = np.ascontiguousarray(draws[..., block].transpose(2, 0, 1), dtype=np.float64)
        with np.errstate(all="ignore"):
            for name, figure in _describe_block(values, probs).items():
                table[name][..., block] = figure

    with ThreadPoolExecutor(min(usable_cores(), _MAX_THREADS)) as pool:
        list(pool.map(fill, blocks) if len(blocks) > 1 else map(fill, blocks))
    return table


def _describe_block(values: Floats, probs: Sequence[float]) -> dict[str, Floats]:
    """The figures that exist for a contiguous ``(scalar, chain, draw)`` block."""
    scalars, chains, length = values.shape
    half, pooled = length // 2, values.reshape(scalars, -1)
    split = np.delete(values, half, axis=2).reshape(scalars, -1) if length % 2 else pooled
    order = _flat_argsort(split)
    split_sorted = split.take(order)
    ascending = np.sort(pooled) if length % 2 else split_sorted
    lowest, highest = ascending[:, 0], ascending[:, -1]
    finite, constant = np.isfinite(lowest) & np.isfinite(highest), lowest == highest

    # Dividing by a power of two is exact, and keeps the squares of any finite draws in range.
    unit = np.ldexp(0.5, np.frexp(np.maximum(-lowest, highest))[1])
    mean, sd = unit * _moments(pooled / unit[:, None], constant)
    quantiles = _quantiles(ascending, [*probs, 0.05, 0.95])
    figures = {"mean": mean, "sd": sd, "quantiles": quantiles[:-2]}
    if length < 4:
        return figures

    by_half = (scalars, 2 * chains, half)
    middle = chains * half
    median = split_sorted[:, [middle - 1]] / 2 + split_sorted[:, [middle]] / 2
    folded_rhat = _Halves(_folded_scores(split_sorted - median, order).reshape(by_half)).rhat()
    bulk = _Halves(_normal_scores(split_sorted, order).reshape(by_half))
    tails = ((split <= cut[:, None]).astype(np.float64) for cut in quantiles[-2:])
    convergence = {
        "ess_mean": _Halves(((split - median) / unit[:, None]).reshape(by_half)).ess(),
        "ess_bulk": bulk.ess(),
        "ess_tail": np.minimum(*(_Halves(tail.reshape(by_half)).ess() for tail in tails)),
        # Halves without any spread agree: the entry varies only in the draw that a split drops.
        "rhat": np.where(bulk.total > 0, np.fmax(bulk.rhat(), folded_rhat), 1),
    }
    for name, figure in convergence.items():
        figures[name] = np.where(finite & ~constant, figure, np.nan)
    figures["se_mean"] = np.where(constant, sd, sd / np.sqrt(figures["ess_mean"]))
    return figures


def _moments(rows: Floats, constant: NDArray[np.bool_]) -> Floats:
    """Each row's mean and standard deviation, exact for constants. Centres the rows in place."""
    mean = np.where(constant, rows[:, 0], rows.mean(axis=1))
    rows -= mean[:, None]
    return np.array([mean, np.sqrt(np.vecdot(rows, rows) / (rows.shape[1] - 1))])


def _flat_argsort(rows: Floats, *, stable: bool = False) -> NDArray[np.intp]:
    """Each row's order as indices into the flattened array, which are the fastest to apply."""
    order = np.argsort(rows, stable=stable)
    order += rows.shape[1] * np.arange(len(rows))[:, None]
    return order


def _quantiles(ascending: Floats, probs: Sequence[float]) -> Floats:
    """Linear quantiles of sorted rows: type 7 of Hyndman and Fan (1996)."""
    position = (ascending.shape[1] - 1) * np.asarray(probs)
    below, above, nearest = (
        ascending[:, rounded(position).astype(np.intp)] for rounded in (np.floor, np.ceil, np.rint)
    )
    between = nearest + (above - below) * (position - np.rint(position))
    quantiles = np.where(np.isinf(below) | np.isinf(above), below + above, between)
    return np.where(np.isnan(ascending[:, -1]), np.nan, quantiles.T)


@lru_cache(maxsize=4)
def _score_table(count: int) -> Floats:
    """Blom's (1958) normal scores of the ranks 1, 1.5, 2, ..., ``count``."""
    chances = (np.arange(2, count + 1) / 2 - 3 / 8) / (count + 1 / 4)
    lower = np.array(list(map(NormalDist().inv_cdf, chances.tolist())))
    return np.concatenate([lower, [0.0], -lower[::-1]])


def _normal_scores(ascending: Floats, order: NDArray[np.intp]) -> Floats:
    """The scores of sorted rows, placed back at ``order``. Ties share their average rank."""
    count = ascending.shape[1]
    table = _score_table(count)
    scores = np.empty(ascending.size)
    scores[order] = table[::2]
    tied = np.pad(ascending[:, :-1] == ascending[:, 1:], [(0, 0), (0, 1)]).ravel()
    first, last = np.flatnonzero(np.diff(tied, prepend=False)).reshape(-1, 2).T
    shared = table[first % count + last % count]
    scores[order.ravel()[tied]] = np.repeat(shared, last - first)
    scores[order.take(last)] = shared
    return scores


def _folded_scores(ascending: Floats, order: NDArray[np.intp]) -> Floats:
    """The normal scores of the absolute values of sorted rows, placed back at ``order``."""
    distances = np.abs(ascending)
    fold = _flat_argsort(distances, stable=True)  # a stable sort just merges the two sorted runs
    return _normal_scores(distances.take(fold), order.take(fold))


class _Halves:
    """The variances of a ``(scalar, half chain, draw)`` array, which is centred in place."""

    def __init__(self, series: Floats) -> None:
        _, self.count, self.length = series.shape
        means = series.mean(axis=2)
        series -= means[..., None]
        self.centred = series
        spread = np.vecdot(series, series).mean(axis=1)
        self.within: Floats = spread / (self.length - 1)
        self.total: Floats = spread / self.length + means.var(axis=1, ddof=1)

    def rhat(self) -> Floats:
        """Gelman and Rubin's (1992) scale reduction; NaN where nothing varies."""
        return np.sqrt(self.total / self.within)

    def ess(self) -> Floats:
        """Geyer's (1992) initial monotone sequence estimate; every draw where nothing varies."""
        size = self.count * self.length
        all_lags = 2 * max(1, (self.length - 1) // 2)
        time = np.ones(len(self.total))
        pending = np.flatnonzero(self.total > 0)
        for lags in [*(lags for lags in _DIRECT_LAGS if lags < all_lags), all_lags]:
            if not pending.size:
                break
            centred = self.centred if len(pending) == len(time) else self.centred[pending]
            covariance = _lagged_products(centred, lags) / size
            rho = 1 - (self.within[pending, None] - covariance) / self.total[pending, None]
            rho[:, 0] = 1
            pairs = rho[:, ::2] + rho[:, 1::2]
            initial = np.logical_and.accumulate(pairs > 0, axis=1)
            monotone = np.minimum.accumulate(pairs, axis=1)[:, :-1].sum(1, where=initial[:, :-1])
            # Half of the pair that ends the sum still counts, which steadies antithetic chains.
            end = np.arange(len(pending)), initial[:, :-1].sum(axis=1)
            even = rho[:, ::2][end]
            time[pending] = 2 * monotone - 1 + np.where(pairs[end] < 0, even.clip(0), even)
            pending = pending[initial[:, -1]]
        shortest = np.where(self.total > 0, 1 / np.log10(size), 1)
        return np.asarray(size / np.maximum(time, shortest))


def _lagged_products(centred: Floats, lags: int) -> Floats:
    """Products of draws ``0, ..., lags - 1`` steps apart, summed over all the half chains."""
    length = centred.shape[2]
    if lags > _DIRECT_LAGS[-1]:
        padded_length = 1 << (2 * length - 1).bit_length()
        spectrum = np.fft.rfft(centred, padded_length)
        return np.fft.irfft((spectrum * spectrum.conj()).real.sum(axis=1))[:, :lags]
    products = [np.vecdot(centred[..., lag:], centred[..., : length - lag]) for lag in range(lags)]
    return np.transpose(np.sum(products, axis=2))
