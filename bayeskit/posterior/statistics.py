"""Moments, quantiles and convergence figures of many scalars at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.limits import usable_cores

Floats = NDArray[np.float64]

_FIGURES = ("mean", "sd", "se_mean", "ess_mean", "ess_bulk", "ess_tail", "rhat")
_TAILS = (0.05, 0.95)
_BLOCK_VALUES = 200_000  # stays in the shared cache, yet outweighs the cost of a NumPy call
_MAX_THREADS = 8  # each holds a block's working arrays, and all share the interpreter lock
_DIRECT_LAGS = (10, 40)  # most series need few lags, and 40 dot products cost less than an FFT
ROUNDING = 64 * np.finfo(float).eps  # the relative error of a sum of a few thousand terms
_RESIDUES = (1e-20, 1e-10)  # what is left when such terms, of ordinary sizes, cancel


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
        draws a chain. A constant, even one that rounding makes waver, has no R-hat or ESS, and
        its ``sd`` and ``se_mean`` are 0.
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
            for name, figure in _describe_block(without_rounding(values), probs).items():
                table[name][..., block] = figure

    with ThreadPoolExecutor(min(usable_cores(), _MAX_THREADS)) as pool:
        list(pool.map(fill, blocks) if len(blocks) > 1 else map(fill, blocks))
    return table


def without_rounding(values: NDArray[Any]) -> NDArray[Any]:
    """Give one value to each scalar of a ``(..., chain, draw)`` array that varies only by rounding.

    The diagonal of a correlation matrix is an example, and so is a sum that cancels.
    """
    if values.dtype != np.float64:
        return values
    draws = (-2, -1)
    lowest, highest = values.min(draws, keepdims=True), values.max(draws, keepdims=True)
    size = np.maximum(-lowest, highest)
    with np.errstate(all="ignore"):
        varies = (lowest < highest) & np.isfinite(size)
        wavers = varies & (highest - lowest <= ROUNDING * size)
        if wavers.any():
            middle = np.quantile(values, 0.5, draws, method="lower", keepdims=True)
            values = np.where(wavers, middle, values)
        cancels = (size > _RESIDUES[0]) & (size < _RESIDUES[1]) & (lowest <= 0) & (highest >= 0)
        if cancels.any():
            # What cancellation leaves has few binary digits. A quantity in tiny units has all 53.
            digits = np.frexp(values)[0]
            cancels &= np.all(digits == digits.astype(np.float32), draws, keepdims=True)
            values = np.where(cancels, 0.0, values)
    return values


class HalfChains(NamedTuple):
    """Figures of one series made from the draws, such as their ranks, for each scalar."""

    ess: Floats
    ess_within: Floats  # from the autocorrelation alone, as if the halves' means agreed
    ess_between: Floats  # from the spread of the halves' means alone


def compare_halves(draws: NDArray[Any]) -> dict[str, HalfChains]:
    """What lies behind the R-hat and ESS of each scalar of a ``(chain, draw, scalar)`` array.

    The series are ``bulk``, ``folded``, and the ``lower`` and ``upper`` tails.
    """
    values = np.ascontiguousarray(draws.transpose(2, 0, 1), dtype=np.float64)
    split = _Split(values)
    cuts = _quantiles(split.ascending, _TAILS)
    series = {"bulk": split.bulk(), "folded": split.folded()}
    series |= {"lower": split.below(cuts[0]), "upper": split.below(cuts[1])}
    with np.errstate(all="ignore"):
        return {
            name: HalfChains(own.ess(), own.ess(within=True), own.ess_between())
            for name, own in series.items()
        }


class _Split:
    """A contiguous ``(scalar, chain, draw)`` block, cut into half chains and sorted."""

    def __init__(self, values: Floats) -> None:
        scalars, chains, length = values.shape
        half = length // 2
        self.by_half = (scalars, 2 * chains, half)
        self.pooled = values.reshape(scalars, -1)
        self.kept = self.pooled
        if length % 2:  # the middle draw belongs to neither half
            self.kept = np.delete(values, half, axis=2).reshape(scalars, -1)
        self.order = _flat_argsort(self.kept)
        self.kept_ascending = self.kept.take(self.order)
        self.ascending = np.sort(self.pooled) if length % 2 else self.kept_ascending

    def median(self) -> Floats:
        middle = self.kept.shape[1] // 2
        return self.kept_ascending[:, [middle - 1]] / 2 + self.kept_ascending[:, [middle]] / 2

    def plain(self, unit: Floats) -> "_Halves":
        return _Halves(((self.kept - self.median()) / unit[:, None]).reshape(self.by_half))

    def bulk(self) -> "_Halves":
        return _Halves(_normal_scores(self.kept_ascending, self.order).reshape(self.by_half))

    def folded(self) -> "_Halves":
        scores = _folded_scores(self.kept_ascending - self.median(), self.order)
        return _Halves(scores.reshape(self.by_half))

    def below(self, cut: Floats) -> "_Halves":
        return _Halves((self.kept <= cut[:, None]).astype(np.float64).reshape(self.by_half))


def _describe_block(values: Floats, probs: Sequence[float]) -> dict[str, Floats]:
    """The figures that exist for a contiguous ``(scalar, chain, draw)`` block."""
    split = _Split(values)
    ascending = split.ascending
    lowest, highest = ascending[:, 0], ascending[:, -1]
    finite, constant = np.isfinite(lowest) & np.isfinite(highest), lowest == highest

    # Dividing by a power of two is exact, and keeps the squares of any finite draws in range.
    unit = np.ldexp(0.5, np.frexp(np.maximum(-lowest, highest))[1])
    mean, sd = unit * _moments(split.pooled / unit[:, None], constant)
    quantiles = _quantiles(ascending, [*probs, *_TAILS])
    figures = {"mean": mean, "sd": sd, "quantiles": quantiles[:-2]}
    if values.shape[2] < 4:
        return figures

    folded_rhat = split.folded().rhat()
    bulk = split.bulk()
    convergence = {
        "ess_mean": split.plain(unit).ess(),
        "ess_bulk": bulk.ess(),
        "ess_tail": np.minimum(*(split.below(cut).ess() for cut in quantiles[-2:])),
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
        self.between: Floats = means.var(axis=1, ddof=1)
        self.total: Floats = spread / self.length + self.between

    def rhat(self) -> Floats:
        """Gelman and Rubin's (1992) scale reduction; NaN where nothing varies."""
        return np.sqrt(self.total / self.within)

    def ess_between(self) -> Floats:
        """The number of independent draws that would spread the halves' means this widely."""
        return np.asarray(self.count * self.within / self.between)

    def ess(self, *, within: bool = False) -> Floats:
        """Geyer's (1992) initial monotone sequence estimate; every draw where nothing varies."""
        total = self.total - self.between if within else self.total
        size = self.count * self.length
        all_lags = 2 * max(1, (self.length - 1) // 2)
        time = np.ones(len(total))
        pending = np.flatnonzero(total > 0)
        for lags in [*(lags for lags in _DIRECT_LAGS if lags < all_lags), all_lags]:
            if not pending.size:
                break
            centred = self.centred if len(pending) == len(time) else self.centred[pending]
            covariance = _lagged_products(centred, lags) / size
            rho = 1 - (self.within[pending, None] - covariance) / total[pending, None]
            rho[:, 0] = 1
            pairs = rho[:, ::2] + rho[:, 1::2]
            initial = np.logical_and.accumulate(pairs > 0, axis=1)
            monotone = np.minimum.accumulate(pairs, axis=1)[:, :-1].sum(1, where=initial[:, :-1])
            # Half of the pair that ends the sum still counts, which steadies antithetic chains.
            end = np.arange(len(pending)), initial[:, :-1].sum(axis=1)
            even = rho[:, ::2][end]
            time[pending] = 2 * monotone - 1 + np.where(pairs[end] < 0, even.clip(0), even)
            pending = pending[initial[:, -1]]
        shortest = np.where(total > 0, 1 / np.log10(size), 1)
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
