"""SciPy's distributions, with the methods replaced that fail at extreme shapes and scales."""

# SciPy has no type annotations, and exports its distributions but not their classes.
# mypy: disable-error-code="misc, no-any-return"

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from bayeskit.closed_forms.log_densities import log_beta_binomial, log_beta_of_logit, log_poisson

_TERMS_AT_ONCE = 1_000_000  # bounds the memory of a sum of probabilities
# SciPy's tail areas lose digits at huge shapes, where these normal approximations have gained them.
_HUGE_GAMMA_SHAPE = 1e6
_HUGE_BETA_SHAPES = 1e9
_QUANTILE_TOLERANCE = 1e-7  # of the tail area


class _Scaled(stats.rv_continuous):
    def std(self, *args: Any, **options: Any) -> Any:
        """SciPy takes the root of the variance, which is 0 or infinite at a scale like 1e170."""
        shapes, _, scale = self._parse_args(*args, **options)
        return scale * super().std(*shapes)


class _Normal(_Scaled, type(stats.norm)):
    pass


class _Gamma(_Scaled, type(stats.gamma)):
    def _logpdf(self, x: Any, a: Any) -> Any:
        with np.errstate(all="ignore"):
            inside = log_poisson(a, x) + np.log(a) - np.log(x)
        return np.where(np.isfinite(inside), inside, super()._logpdf(x, a))

    def _cdf(self, x: Any, a: Any) -> Any:
        return np.where(a < _HUGE_GAMMA_SHAPE, super()._cdf(x, a), special.ndtr(_score(x, a)))

    def _sf(self, x: Any, a: Any) -> Any:
        return np.where(a < _HUGE_GAMMA_SHAPE, super()._sf(x, a), special.ndtr(-_score(x, a)))

    def _ppf(self, q: Any, a: Any) -> Any:
        return np.where(a < _HUGE_GAMMA_SHAPE, super()._ppf(q, a), _at_score(special.ndtri(q), a))

    def _isf(self, q: Any, a: Any) -> Any:
        return np.where(a < _HUGE_GAMMA_SHAPE, super()._isf(q, a), _at_score(-special.ndtri(q), a))


def _score(x: Any, shape: Any) -> Any:
    """The cube root of a gamma variable is nearly normal (Wilson and Hilferty, 1931)."""
    with np.errstate(all="ignore"):
        return 3 * np.sqrt(shape) * (np.expm1(np.log(x / shape) / 3) + 1 / (9 * shape))


def _at_score(score: Any, shape: Any) -> Any:
    with np.errstate(all="ignore"):
        return shape * (1 - 1 / (9 * shape) + score / (3 * np.sqrt(shape))) ** 3


class _InverseGamma(_Scaled, type(stats.invgamma)):
    def _logpdf(self, x: Any, a: Any) -> Any:
        return log_poisson(a, 1 / x) + np.log(a) - np.log(x)

    def _sf(self, x: Any, a: Any) -> Any:
        return gamma.cdf(1 / x, a)

    def _isf(self, q: Any, a: Any) -> Any:
        return 1 / gamma.ppf(q, a)


class _Lomax(_Scaled, type(stats.lomax)):
    def _pdf(self, x: Any, c: Any) -> Any:
        return np.exp(self._logpdf(x, c))

    def _isf(self, q: Any, c: Any) -> Any:
        return np.expm1(-np.log(q) / c)

    def _stats(self, c: Any) -> Any:
        _, variance, skew, kurtosis = super()._stats(c)
        with np.errstate(divide="ignore"):
            return np.divide(1, np.maximum(c - 1, 0)), variance, skew, kurtosis


class _Beta(type(stats.beta)):
    def _logpdf(self, x: Any, a: Any, b: Any) -> Any:
        with np.errstate(all="ignore"):
            inside = log_beta_of_logit(a, b, x, 1 - x) - np.log(x) - np.log1p(-x)
        return np.where(np.isfinite(inside), inside, super()._logpdf(x, a, b))

    def _cdf(self, x: Any, a: Any, b: Any) -> Any:
        return _beta_tail(x, a, b, special.betainc, side=1)

    def _sf(self, x: Any, a: Any, b: Any) -> Any:
        return _beta_tail(x, a, b, special.betaincc, side=-1)

    def _ppf(self, q: Any, a: Any, b: Any) -> Any:
        return _checked_quantile(special.betaincinv, self._cdf, q, a, b, side=1)

    def _isf(self, q: Any, a: Any, b: Any) -> Any:
        return _checked_quantile(special.betainccinv, self._sf, q, a, b, side=-1)


def _beta_tail(x: Any, a: Any, b: Any, exact: Callable[..., Any], side: int) -> Any:
    """The area below `x` (`side` 1) or above it (-1); at huge shapes, by Cornish and Fisher."""
    x, a, b = np.broadcast_arrays(x, a, b)
    huge = np.minimum(a, b) >= _HUGE_BETA_SHAPES
    area = exact(a, b, x, where=~huge, out=np.empty(x.shape))
    x, size = x[huge], a[huge] + b[huge]
    p, q = a[huge] / size, b[huge] / size
    z = np.clip((x - p) / np.sqrt(p * q / (size + 1)), -50, 50)  # beyond, the area is 0 or 1
    skew = 2 * (q - p) / np.sqrt(p * q * size)
    area[huge] = special.ndtr(side * (z - skew * (z**2 - 1) / 6))
    return area


def _checked_quantile(
    inverse: Callable[..., Any], tail: Callable[..., Any], q: Any, a: Any, b: Any, side: int
) -> Any:
    """SciPy's quantile, or bisection where that is wrong, as it is for Beta(1000, 1e9)."""
    q, a, b = np.broadcast_arrays(q, a, b)
    x = inverse(a, b, q, where=np.minimum(a, b) < _HUGE_BETA_SHAPES, out=np.zeros(q.shape))
    wrong = ~(np.abs(tail(x, a, b) - q) <= _QUANTILE_TOLERANCE * np.minimum(q, 1 - q))
    q, a, b = q[wrong], a[wrong], b[wrong]
    # Positive floats are ordered as their bits are, so halving those ends at two neighbours.
    low, high = np.zeros(len(q)).view(np.int64), np.ones(len(q)).view(np.int64)
    while np.any(high - low > 1):
        middle = (low + high) // 2
        is_short = side * tail(middle.view(float), a, b) < side * q
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    x[wrong] = high.view(float)
    return x


class _BetaBinomial(type(stats.betabinom)):
    def _logpmf(self, x: Any, n: Any, a: Any, b: Any) -> Any:
        return log_beta_binomial(x, n - x, a, b)

    def _cdf(self, x: Any, n: Any, a: Any, b: Any) -> Any:
        return np.vectorize(_at_most)(np.floor(x), n, a, b)

    def _sf(self, x: Any, n: Any, a: Any, b: Any) -> Any:
        """The failures' lower tail: 1 - cdf would lose a small probability."""
        return self._cdf(n - np.floor(x) - 1, n, b, a)

    def _stats(self, n: Any, a: Any, b: Any, moments: str = "mv") -> Any:
        mean, _, skew, kurtosis = super()._stats(n, a, b, moments)
        size = a + b
        return mean, n * (a / size) * (b / size) * (size + n) / (size + 1), skew, kurtosis


def _at_most(most: float, n: float, a: float, b: float) -> float:
    total = 0.0
    for first in range(0, int(most) + 1, _TERMS_AT_ONCE):
        k = np.arange(first, min(first + _TERMS_AT_ONCE, most + 1))
        total += np.exp(log_beta_binomial(k, n - k, a, b)).sum()
    return min(total, 1.0)


norm = _Normal(name="norm")
gamma = _Gamma(a=0.0, name="gamma")
invgamma = _InverseGamma(a=0.0, name="invgamma")
lomax = _Lomax(a=0.0, name="lomax")
beta = _Beta(a=0.0, b=1.0, name="beta")
betabinom = _BetaBinomial(name="betabinom")
