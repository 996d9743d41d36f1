"""Log densities that keep their digits at huge counts, where log gamma functions would cancel.

They rest on the saddle-point form of Loader (2000), "Fast and accurate computation of binomial
probabilities". Each takes arrays, and counts need not be whole.
"""

from typing import Any

import numpy as np
from scipy import special

_STIRLING_FROM = 15  # from here, five terms of Stirling's series are exact to rounding
_STIRLING_TERMS = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


def log_poisson(count: Any, mean: Any) -> Any:
    count = np.asarray(count, float)
    large = np.maximum(count, _STIRLING_FROM)
    remainder = np.polyval(_STIRLING_TERMS, large**-2) / large
    deviance = special.rel_entr(large, mean) - (large - mean)
    saddle_point = -deviance - remainder - np.log(2 * np.pi * large) / 2
    direct = special.xlogy(count, mean) - mean - special.gammaln(count + 1)
    return np.where(count < _STIRLING_FROM, direct, saddle_point)


def log_binomial(successes: Any, failures: Any, p: Any, q: Any) -> Any:
    """`q` is 1 - p, given apart because that difference loses a small q."""
    n = successes + failures
    return log_poisson(successes, n * p) + log_poisson(failures, n * q) - log_poisson(n, n)


def log_beta_of_logit(a: Any, b: Any, p: Any, q: Any) -> Any:
    """The density of a beta variable's logit: the beta density at `p`, times p q."""
    return log_binomial(a, b, p, q) + np.log(a) + np.log(b) - np.log(a + b)


def log_beta_binomial(successes: Any, failures: Any, a: Any, b: Any) -> Any:
    """Likelihood times prior over posterior, which is the same at any rate, at the likeliest."""
    new_a, new_b = a + successes, b + failures
    p, q = new_a / (new_a + new_b), new_b / (new_a + new_b)
    joint = log_binomial(successes, failures, p, q) + log_beta_of_logit(a, b, p, q)
    return joint - log_beta_of_logit(new_a, new_b, p, q)


def log_pooled_binomial(k: Any, n: Any) -> float:
    """The log likelihood of groups of counts at their common rate."""
    failures = n - k
    return float(log_binomial(k, failures, k.sum() / n.sum(), failures.sum() / n.sum()).sum())
