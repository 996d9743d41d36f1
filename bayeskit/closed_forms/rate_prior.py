"""Fit a beta prior to groups of successes and trials."""

import numpy as np
from scipy import optimize, special, stats

from bayeskit.closed_forms.arguments import Floats
from bayeskit.closed_forms.fitted_prior import LEAST_WEIGHT, FittedPrior, best_spread
from bayeskit.errors import DataError


class _Tally:
    """Sums of log Γ(shape + count) - log Γ(shape) and its derivatives, over distinct counts."""

    def __init__(self, counts: Floats) -> None:
        self.counts, repeats = np.unique(counts[counts > 0], return_counts=True)
        self.repeats = repeats.astype(float)
        self.total = float(counts.sum())

    def excess(self, shape: float) -> float:
        """The sum less its binomial limit, total * log(shape)."""
        x = self.counts
        if shape < 1e3:
            terms = special.gammaln(shape + x) - special.gammaln(shape) - x * np.log(shape)
        else:  # Stirling's series: the difference of two huge log gammas would be all rounding
            terms = (shape + x - 0.5) * np.log1p(x / shape) - x - x / (12 * shape * (shape + x))
        return float(np.sum(self.repeats * terms))

    def slope(self, shape: float) -> float:
        terms = special.digamma(shape + self.counts) - special.digamma(shape)
        return float(np.sum(self.repeats * terms))

    def information(self, shape: float) -> float:
        terms = special.polygamma(1, shape) - special.polygamma(1, shape + self.counts)
        return float(np.sum(self.repeats * terms))


def fit_marginal(k: Floats, n: Floats) -> FittedPrior:
    """Maximise the beta-binomial likelihood, in which each group's rate is integrated out."""
    if np.all((k == 0) | (k == n)):
        raise DataError(
            "Every ratio k/n is 0 or 1, so the counts do not say how widely rates spread and no "
            "beta prior fits best. Use beta_binomial(k, n) for one common rate, or fit "
            "'grouped_rates', which has a prior on the spread."
        )
    estimator = "beta-binomial marginal likelihood"
    successes, failures, trials = _Tally(k), _Tally(n - k), _Tally(n)
    pooled = successes.total / trials.total

    def shapes(spread: float) -> tuple[float, float]:
        """The best shapes that add up to 1 / spread; the likelihood is concave along that line."""

        def split(logit: float) -> tuple[float, float]:
            return special.expit(logit) / spread, special.expit(-logit) / spread

        def score(logit: float) -> float:
            a, b = split(logit)
            # In logs the score is nearly straight, which saves most of the iterations.
            return float(np.log(successes.slope(a) / failures.slope(b)))

        # Each slope lies between (groups with a count) / shape and total / shape.
        low = np.log(successes.repeats.sum() / failures.total) - 1
        high = np.log(successes.total / failures.repeats.sum()) + 1
        return split(optimize.brentq(score, low, high, xtol=1e-10))

    def gain(spread: float) -> float:
        """The profile log likelihood, less that of complete pooling."""
        if spread == 0:
            return 0.0
        a, b = shapes(spread)
        return float(
            successes.total * np.log(a * spread / pooled)
            + failures.total * np.log(b * spread / (1 - pooled))
            + successes.excess(a)
            + failures.excess(b)
            - trials.excess(a + b)
        )

    # One mixed group among all-or-nothing ones puts the shapes' sum near 1 / (groups * log n).
    spread = best_spread(gain, LEAST_WEIGHT / n.max(), 100 * len(n))
    if spread == 0:
        return _complete_pooling(k, n, estimator)
    a, b = shapes(spread)
    information = np.diag([successes.information(a), failures.information(b)])
    return FittedPrior(
        _with_errors(a, b, information - trials.information(a + b)),
        float(stats.binom.logpmf(k, n, pooled).sum() + gain(spread)),
        len(k),
        estimator,
    )


def fit_ratios(k: Floats, n: Floats) -> FittedPrior:
    """Fit a beta by maximum likelihood to the ratios k / n that are neither 0 nor 1."""
    estimator = "maximum likelihood on the ratios other than 0 and 1"
    ratios = (k / n)[(k > 0) & (k < n)]
    advice = "Use method='marginal', which works on the counts."
    if len(ratios) == len(k) and np.ptp(ratios) == 0:
        return _complete_pooling(k, n, estimator)
    if len(ratios) < 2 or np.ptp(ratios) == 0:
        raise DataError(f"method='ratios' needs two different ratios other than 0 and 1. {advice}")
    try:
        a, b, _, _ = stats.beta.fit(ratios, floc=0, fscale=1)
    except stats.FitError as error:
        raise DataError(f"No beta could be fitted to these ratios. {advice}") from error
    information = np.diag(special.polygamma(1, [a, b])) - special.polygamma(1, a + b)
    return FittedPrior(
        _with_errors(a, b, len(ratios) * information),
        float(stats.beta.logpdf(ratios, a, b).sum()),
        len(ratios),
        estimator,
    )


def _with_errors(a: float, b: float, information: Floats) -> dict[str, tuple[float, float]]:
    """Standard errors from the observed information; the mean's by the delta method."""
    covariance = np.linalg.inv(information)
    gradient = np.array([b, -a]) / (a + b) ** 2
    return {
        "shape1": (a, np.sqrt(covariance[0, 0])),
        "shape2": (b, np.sqrt(covariance[1, 1])),
        "mean": (a / (a + b), np.sqrt(gradient @ covariance @ gradient)),
    }


def _complete_pooling(k: Floats, n: Floats, estimator: str) -> FittedPrior:
    rate = k.sum() / n.sum()
    return FittedPrior(
        {
            "shape1": (np.inf, np.nan),
            "shape2": (np.inf, np.nan),
            "mean": (rate, np.sqrt(rate * (1 - rate) / n.sum())),
        },
        float(stats.binom.logpmf(k, n, rate).sum()),
        len(k),
        estimator,
        complete_pooling=True,
    )
