"""Draws reduced to what the report's charts can show: a byte for each point or bar."""

from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from bayeskit.posterior.diagnostics import energy_fraction
from bayeskit.posterior.statistics import without_rounding

Floats = NDArray[np.float64]

MAX_CHAINS = 8  # as many as there are colours
_TOP, _UNDEFINED = 254, 255
_DENSITY_BINS, _RANK_BINS, _LAGS = 48, 20, 24
_GOLDEN = (5**0.5 - 1) / 2


class Sketch(NamedTuple):
    """One scalar, as report.js unpacks it. The strings are bytes in base 64."""

    undefined: int  # how many draws are NaN or infinite
    low: float = 0  # a draw is low + step * its byte
    step: float = 0
    draws: str = ""
    discrete: bool = False
    density: str = ""
    start: float = 0  # the density's ends, as bytes
    stop: float = _TOP
    outside: int = 0  # how many draws lie beyond those
    ranks: str = ""
    autocorrelation: str = ""
    logs: tuple[float, float, str] | None = None  # for a scale: low, step and draws of its log10


def draw_order(divergent: NDArray[np.bool_], most_divergent: int) -> NDArray[np.intp]:
    """The pooled draws in an order whose every beginning is an even thinning.

    Divergent draws come first. Two scalars cut at different lengths still share the shorter.
    """
    key = np.arange(divergent.size) * _GOLDEN % 1
    flagged = np.flatnonzero(divergent)
    key[flagged[np.argsort(key[flagged])[:most_divergent]]] = -1
    return np.argsort(key, stable=True)


def sketch(draws: NDArray[Any], kept: NDArray[np.intp], *, is_logged: bool = False) -> Sketch:
    """Reduce a (chain, draw) array. Only the pooled draws at `kept` survive one by one."""
    values = without_rounding(draws.astype(np.float64))
    finite = np.isfinite(values)
    undefined = int(np.sum(~finite))
    if undefined == values.size:
        return Sketch(undefined)
    defined = values[finite]
    low, high = float(defined.min()), float(defined.max())
    whole = high - low <= _TOP and bool(np.all(defined == np.round(defined)))
    step = 1 if whole else (high / 2 - low / 2) / (_TOP / 2) or 1  # halved against overflow
    levels = np.where(finite, (values / 2 - low / 2) / step * 2, _UNDEFINED)
    found = Sketch(undefined, low, step, _encode(levels.ravel()[kept]))
    if low == high or (whole and high - low < 2 * _DENSITY_BINS):
        counts = np.bincount(levels[finite].astype(int))
        found = found._replace(discrete=True, density=_heights(counts))
    else:
        found = _with_density(found, levels[finite], least_width=0.6 * whole)
    if is_logged:
        logs = np.log10(values.ravel())
        unit = float(np.ptp(logs)) / _TOP or 1
        found = found._replace(logs=(logs.min(), unit, _encode((logs[kept] - logs.min()) / unit)))
    if undefined or low == high or values.shape[1] < 4:
        return found
    return found._replace(ranks=_ranks(values), autocorrelation=_autocorrelation(levels))


def _with_density(found: Sketch, levels: Floats, least_width: float) -> Sketch:
    """A binned kernel estimate with Silverman's bandwidth, reflected at the ends."""
    lower, upper = np.sort(levels)[[len(levels) // 4, 3 * len(levels) // 4]]
    middle = upper - lower if upper - lower > 1e-200 else np.inf
    # Far outliers would leave the bulk a single bin.
    start, stop = max(0, lower - 5 * middle), min(levels.max(), upper + 5 * middle)
    inside = levels[(levels >= start) & (levels <= stop)]
    bins = ((inside - start) / (stop - start) * _DENSITY_BINS).astype(int)
    counts = np.bincount(np.minimum(bins, _DENSITY_BINS - 1), minlength=_DENSITY_BINS)
    width = max(0.9 * min(levels.std(), middle / 1.34) * len(levels) ** -0.2, least_width)
    smooth = gaussian_filter1d(counts * 1.0, max(width / (stop - start) * _DENSITY_BINS, 0.1))
    start, stop = (round(float(end), 3 - int(np.log10(stop - start))) for end in (start, stop))
    outside = len(levels) - len(inside)
    return found._replace(density=_heights(smooth), start=start, stop=stop, outside=outside)


def _ranks(values: Floats) -> str:
    """Each chain's histogram of pooled ranks (Vehtari and others, 2021)."""
    chains, draws = values.shape
    bins = min(_RANK_BINS, draws)
    shuffled = np.random.default_rng(0).permutation(values.size)  # ties must not favour a chain
    chain = shuffled[np.argsort(values.ravel()[shuffled])] // draws
    cells = chain * bins + np.arange(values.size) * bins // values.size
    return _heights(np.bincount(cells, minlength=chains * bins)[: MAX_CHAINS * bins])


def _autocorrelation(levels: Floats) -> str:
    """The mean over chains from lag 0, with -1 to 1 as bytes. A chain that never moves has 1."""
    draws = levels.shape[1]
    centred = levels - levels.mean(axis=1, keepdims=True)
    lags = range(min(_LAGS + 1, draws))
    products = np.array([np.vecdot(centred[:, lag:], centred[:, : draws - lag]) for lag in lags])
    moves = (np.ptp(levels, axis=1) > 0) & (products[0] > 0)
    each = np.divide(products, products[0], out=np.ones_like(products), where=moves)
    return _encode((each.mean(axis=1) + 1) * _TOP / 2)


def energy(energies: Floats) -> dict[str, Any] | None:
    """Densities of the centred energy and of its changes, and E-BFMI (Betancourt, 2016)."""
    if energies.shape[1] < 4 or not np.isfinite(energies).all() or not np.ptp(energies, 1).any():
        return None
    centred, changes = energies - energies.mean(axis=1, keepdims=True), np.diff(energies)
    edges = np.histogram_bin_edges(np.hstack([centred, changes]), _DENSITY_BINS)
    return {
        "edges": edges.tolist(),
        "densities": [np.histogram(x, edges, density=True)[0].tolist() for x in (centred, changes)],
        "bfmi": [f"{value:.2f}" for value in energy_fraction(energies)],
    }


def _heights(counts: NDArray[Any]) -> str:
    return _encode(counts / counts.max() * _TOP)


def _encode(levels: Floats) -> str:
    return b64encode(np.rint(levels).astype(np.uint8).tobytes()).decode()
