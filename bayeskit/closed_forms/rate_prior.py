"""Fit a beta prior to groups of successes and trials."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special, stats

from bayeskit.closed_forms import distributions
from bayeskit.closed_forms.arguments import Floats
from bayeskit.closed_forms.fitted_prior import LEAST_WEIGHT, FittedPrior, best_spread
from bayeskit.closed_forms.log_densities import log_beta_binomial, log_pooled_binomial
from bayeskit.errors import DataError

# The sums of _Tally are fast, but cancel to noise once groups have far more trials than this.
_MOST_TRIALS_TALLIED = 1e6
_LARGEST_EXACT_SIZE = 1e6  # of a prior, for its information matrix, which cancels in the same way
_STEP = 0.01  # of a numerical derivative, in units of what one group can tell apart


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
    pooled, pooled_likelihood = successes.total / trials.total, log_pooled_binomial(k, n)
    is_huge = n.max() > _MOST_TRIALS_TALLIED
    baseline = 0 if is_huge else pooled_likelihood

    def likelihood(a: float, b: float) -> float:
        return float(log_beta_binomial(k, n - k, a, b).sum())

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
        """The profile log likelihood, less the baseline."""
        if spread == 0:
            return pooled_likelihood - baseline
        a, b = shapes(spread)
        if is_huge:
            return likelihood(a, b)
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
        _with_errors(a, b, information - trials.information(a + b), likelihood),
        baseline + gain(spread),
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

    def likelihood(a: float, b: float) -> float:
        return float(distributions.beta.logpdf(ratios, a, b).sum())

    information = np.diag(special.polygamma(1, [a, b])) - special.polygamma(1, a + b)
    return FittedPrior(
        _with_errors(a, b, len(ratios) * information, likelihood),
        likelihood(a, b),
        len(ratios),
        estimator,
    )


def _with_errors(
    a: float, b: float, information: Floats, likelihood: Callable[[float, float], float]
) -> dict[str, tuple[float, float]]:
    """Standard errors from the observed information on the shapes, by the delta method."""
    mean, rest = a / (a + b), b / (a + b)
    # How the two shapes and the mean change with each coordinate of the information.
    if a + b <= _LARGEST_EXACT_SIZE:
        slopes = np.array([[1, 0], [0, 1], [rest / (a + b), -mean / (a + b)]])
    else:
        information = _information_on_logit_and_size(a, b, likelihood)
        slopes = np.array([[a * rest, a], [-b * mean, b], [mean * rest, 0]])
    errors = np.sqrt(np.diag(slopes @ np.linalg.inv(information) @ slopes.T))
    return {"shape1": (a, errors[0]), "shape2": (b, errors[1]), "mean": (mean, errors[2])}


def _information_on_logit_and_size(
    a: float, b: float, likelihood: Callable[[float, float], float]
) -> Floats:
    """Central differences in log(a / b) and log(a + b)."""
    steps = _STEP * np.array([min(np.sqrt(1 / a + 1 / b), 1), 1])

    def height(move: Floats) -> float:
        logit, size = np.log(a / b) + move[0], (a + b) * np.exp(move[1])
        return likelihood(size * special.expit(logit), size * special.expit(-logit))

    moves = np.diag(steps)
    differences = [
        [height(u - v) + height(v - u) - height(u + v) - height(-u - v) for v in moves]
        for u in moves
    ]
    return np.asarray(np.array(differences) / np.outer(2 * steps, 2 * steps))


def _complete_pooling(k: Floats, n: Floats, estimator: str) -> FittedPrior:
    rate = k.sum() / n.sum()
    return FittedPrior(
        {
            "shape1": (np.inf, np.nan),
            "shape2": (np.inf, np.nan),
            "mean": (rate, np.sqrt(rate * (n - k).sum()) / n.sum()),
        },
        log_pooled_binomial(k, n),
        len(k),
        estimator,
        complete_pooling=True,
    )
