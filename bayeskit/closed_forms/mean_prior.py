"""Fit a normal prior to groups, each given as its size `n` and its `observed` mean.

`within` is the sum of squared deviations of all values from their own group's mean.
"""

from dataclasses import replace

import numpy as np

from bayeskit.closed_forms.arguments import Floats
from bayeskit.closed_forms.fitted_prior import LEAST_WEIGHT, FittedPrior, best_spread


def fit_marginal(n: Floats, observed: Floats, within: float) -> FittedPrior:
    """Maximise the one-way random-effects likelihood over the prior and a common noise sd."""
    total = n.sum()
    # Searching in standard units makes the answer independent of the user's.
    centre, unit = np.average(observed, weights=n), np.sqrt(within / total)
    means = (observed - centre) / unit

    def best_given(ratio: float) -> tuple[float, float]:
        """The prior mean and noise variance, given the ratio of prior to noise variance."""
        weights = n / (1 + n * ratio)
        mean = np.average(means, weights=weights)
        return float(mean), float(1 + np.sum(weights * (means - mean) ** 2) / total)

    def profile(ratio: float) -> float:
        return float(-(total * np.log(best_given(ratio)[1]) + np.log1p(n * ratio).sum()) / 2)

    ratio = best_spread(profile, LEAST_WEIGHT / n.max(), 1 + np.ptp(means) ** 2)
    mean, variance = best_given(ratio)
    sigma = unit * np.sqrt(variance)
    if ratio == 0:
        errors = sigma * np.array([1 / np.sqrt(total), np.nan, 1 / np.sqrt(2 * total)])
    else:
        residuals = (means - mean) / np.sqrt(variance)
        errors = sigma * _standard_errors(n, residuals, ratio, total / variance)
    return FittedPrior(
        {
            "mean": (centre + unit * mean, errors[0]),
            "sd": (sigma * np.sqrt(ratio), errors[1]),
            "sigma": (sigma, errors[2]),
        },
        float(profile(ratio) - total * (np.log(2 * np.pi * unit**2) + 1) / 2),
        len(n),
        "normal-normal marginal likelihood",
        complete_pooling=ratio == 0,
    )


def _standard_errors(n: Floats, residuals: Floats, ratio: float, within: float) -> Floats:
    """Errors of the prior mean, prior sd and noise sd; all is in units of the noise sd."""
    variance = ratio + 1 / n
    # How each group mean's variance moves with the prior variance and with the noise variance.
    moves = np.stack([np.ones_like(n), 1 / n])
    information = np.empty((3, 3))
    information[0, 0] = np.sum(1 / variance)
    information[0, 1:] = information[1:, 0] = moves @ (residuals / variance**2)
    information[1:, 1:] = moves * ((residuals**2 / variance - 0.5) / variance**2) @ moves.T
    information[2, 2] += within - (n.sum() - len(n)) / 2
    errors: Floats = np.sqrt(np.diag(np.linalg.inv(information)))
    errors[1:] /= 2 * np.sqrt([ratio, 1])  # from variances to sds
    return errors


def fit_values(n: Floats, observed: Floats, within: float) -> FittedPrior:
    """Fit a normal by maximum likelihood to all the values, whatever their group."""
    total, mean = n.sum(), float(np.average(observed, weights=n))
    sd = np.sqrt((within + np.sum(n * (observed - mean) ** 2)) / total)
    return FittedPrior(
        {"mean": (mean, sd / np.sqrt(total)), "sd": (sd, sd / np.sqrt(2 * total))},
        float(-total * (np.log(2 * np.pi * sd**2) + 1) / 2),
        len(n),
        "maximum likelihood on all the values",
    )


def rescaled(fitted: FittedPrior, unit: float, count: int) -> FittedPrior:
    """Undo the division of `count` values by `unit`."""
    parameters = {name: (unit * own[0], unit * own[1]) for name, own in fitted.parameters.items()}
    log_likelihood = float(fitted.log_likelihood - count * np.log(unit))
    return replace(fitted, parameters=parameters, log_likelihood=log_likelihood)
