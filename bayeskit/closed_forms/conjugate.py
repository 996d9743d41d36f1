"""Conjugate updates of one parameter."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.closed_forms import arguments, distributions
from bayeskit.closed_forms.log_densities import log_pooled_binomial
from bayeskit.errors import DataError, OptionError
from bayeskit.settings import tails

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIGITS_OF_A_FLOAT = 16


def describe(distribution: Any) -> str:
    """Write a frozen beta, gamma or normal distribution with Stan's parameters."""
    match distribution.dist.name:
        case "gamma":
            name, values = "Gamma", (*distribution.args, 1 / distribution.kwds["scale"])
        case "beta":
            name, values = "Beta", distribution.args
        case _:
            name, values = "Normal", distribution.args
    return f"{name}({values[0]:.6g}, {values[1]:.6g})"


@dataclass(frozen=True, repr=False)
class ConjugateUpdate:
    """What the data did to a prior. Every distribution is a frozen SciPy one.

    Attributes
    ----------
    parameter
        What was estimated.
    prior, posterior
        Its distribution before and after the data.
    likelihood
        The likelihood, rescaled to integrate to 1.
    predictive
        The posterior predictive distribution of a new observation.
    mle, max_log_likelihood
        The maximum-likelihood estimate, and the log likelihood there with all its constants.

    Examples
    --------
    >>> update = bk.beta_binomial(2, 10)
    >>> print(update.mle, update.posterior.mean())
    0.2 0.25
    """

    parameter: str
    prior: Any
    likelihood: Any
    posterior: Any
    predictive: Any
    mle: float
    max_log_likelihood: float

    def interval(self, prob: float = 0.95) -> tuple[float, float]:
        """The posterior's equal-tailed interval.

        Parameters
        ----------
        prob
            The probability that it holds.

        Returns
        -------
        tuple of float
            Its lower and upper ends.

        Examples
        --------
        >>> lower, upper = bk.beta_binomial(5, 10).interval(0.9)
        >>> round(lower, 2), round(upper, 2)
        (0.27, 0.73)
        """
        lower, upper = self.posterior.ppf(tails(prob))
        return float(lower), float(upper)

    def plot(self, *, prob: float = 0.95) -> "Figure":
        """Draw the prior, the rescaled likelihood and the posterior.

        Parameters
        ----------
        prob
            The probability that the shaded interval holds.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = bk.beta_binomial(5, 10).plot(prob=0.8)
        """
        from bayeskit.closed_forms.plots import plot_update

        return plot_update(self, prob)

    def __repr__(self) -> str:
        lower, upper = self.interval()
        # Enough digits to tell the ends of a narrow interval apart.
        with np.errstate(all="ignore"):
            sharpness = np.log10(1 + abs(upper) / self.posterior.std())
        digits = int(np.fmin(max(3 + sharpness, 4), _DIGITS_OF_A_FLOAT))
        return (
            f"Conjugate update of the {self.parameter}\n"
            f"  prior           {describe(self.prior)}\n"
            f"  posterior       {describe(self.posterior)}\n"
            f"  MLE             {self.mle:.{digits}g}\n"
            f"  posterior mean  {self.posterior.mean():.{digits}g} "
            f"(sd {self.posterior.std():.4g})\n"
            f"  95% interval    {lower:.{digits}g} to {upper:.{digits}g}"
        )


class WaitingTimeUpdate(ConjugateUpdate):
    """A `ConjugateUpdate` of an exponential rate, which also gives the mean waiting time.

    Attributes
    ----------
    mean_time
        The inverse-gamma posterior of 1 / rate.

    Examples
    --------
    >>> update = bk.gamma_exponential([2, 3, 4], prior_shape=2, prior_rate=1)
    >>> print(update.mean_time.mean())
    2.5
    """

    @property
    def mean_time(self) -> Any:
        """The inverse-gamma posterior of 1 / rate. Its mean is not 1 / the mean rate."""
        return distributions.invgamma(*self.posterior.args, scale=1 / self.posterior.kwds["scale"])


def gamma_exponential(y: ArrayLike, *, prior_shape: float, prior_rate: float) -> WaitingTimeUpdate:
    """Update a gamma prior on the rate of exponential waiting times.

    Parameters
    ----------
    y
        The waiting times.
    prior_shape, prior_rate
        The gamma prior, worth `prior_shape` events in a time of `prior_rate`.

    Returns
    -------
    WaitingTimeUpdate
        The posterior is Gamma(prior_shape + n, prior_rate + sum(y)); the predictive is Lomax.

    Raises
    ------
    DataError, OptionError
        If a time is negative or missing, all are 0, or the prior is not proper.

    Examples
    --------
    >>> bk.gamma_exponential([2, 3, 4], prior_shape=1, prior_rate=1).posterior.mean()
    np.float64(0.4)
    """
    shape = arguments.positive("prior_shape", prior_shape)
    rate = arguments.positive("prior_rate", prior_rate)
    times = arguments.numbers("y", y)
    arguments.refuse("y", times, times < 0, ". Pass waiting times of 0 or more.")
    n, total = len(times), float(times.sum())
    if total == 0:
        raise DataError("Every y is 0, so the likelihood has no peak. Record the times finer.")
    return WaitingTimeUpdate(
        parameter="rate",
        prior=distributions.gamma(shape, scale=1 / rate),
        likelihood=distributions.gamma(n + 1, scale=1 / total),
        posterior=distributions.gamma(shape + n, scale=1 / (rate + total)),
        predictive=distributions.lomax(shape + n, scale=rate + total),
        mle=n / total,
        max_log_likelihood=float(n * (np.log(n / total) - 1)),
    )


def beta_binomial(
    k: ArrayLike, n: ArrayLike, *, prior_a: float = 1, prior_b: float = 1, new_trials: int = 1
) -> ConjugateUpdate:
    """Update a beta prior on a rate of success.

    Parameters
    ----------
    k, n
        Successes and trials: two numbers, or columns of experiments that share one rate.
    prior_a, prior_b
        The beta prior, uniform by default.
    new_trials
        The size of the new experiment whose successes `predictive` describes.

    Returns
    -------
    ConjugateUpdate
        The posterior is Beta(prior_a + successes, prior_b + failures); the predictive is
        beta-binomial.

    Raises
    ------
    DataError, OptionError
        If a count is not whole, `k` exceeds `n`, there are no trials, or the prior is not proper.

    Examples
    --------
    >>> bk.beta_binomial(5, 10).posterior.args
    (6.0, 6.0)
    """
    a, b = arguments.positive("prior_a", prior_a), arguments.positive("prior_b", prior_b)
    if arguments.positive("new_trials", new_trials) % 1:
        raise OptionError(f"new_trials is {new_trials}. Pass a whole number.")
    table = arguments.trials(k, n)
    successes, total = float(table["k"].sum()), float(table["n"].sum())
    if total == 0:
        raise DataError("Every n is 0, so there is nothing to update on. Pass at least one trial.")
    failures, mle = total - successes, successes / total
    return ConjugateUpdate(
        parameter="rate",
        prior=distributions.beta(a, b),
        likelihood=distributions.beta(successes + 1, failures + 1),
        posterior=distributions.beta(a + successes, b + failures),
        predictive=distributions.betabinom(int(new_trials), a + successes, b + failures),
        mle=mle,
        max_log_likelihood=log_pooled_binomial(table["k"], table["n"]),
    )


def normal_normal(
    y: ArrayLike, *, sigma: float, prior_mean: float, prior_sd: float
) -> ConjugateUpdate:
    """Update a normal prior on the mean of normal observations whose sd is known.

    Parameters
    ----------
    y
        The observations.
    sigma
        The sd of one observation.
    prior_mean, prior_sd
        The normal prior.

    Returns
    -------
    ConjugateUpdate
        The posterior is normal with precision 1 / prior_sd² + n / sigma²; the predictive adds
        sigma² to its variance.

    Raises
    ------
    DataError, OptionError
        If a value is missing, or an sd is not above 0.

    Examples
    --------
    >>> bk.normal_normal([4], sigma=1, prior_mean=0, prior_sd=1).posterior.mean().round(6)
    np.float64(2.0)
    """
    sigma = arguments.positive("sigma", sigma)
    prior = distributions.norm(
        arguments.finite("prior_mean", prior_mean), arguments.positive("prior_sd", prior_sd)
    )
    values = arguments.numbers("y", y)
    mle, error = float(values.mean()), sigma / np.sqrt(len(values))
    posterior = normal_posterior(prior, mle, error)
    mean, sd = posterior.args
    return ConjugateUpdate(
        parameter="mean",
        prior=prior,
        likelihood=distributions.norm(mle, error),
        posterior=posterior,
        predictive=distributions.norm(mean, np.hypot(sd, sigma)),
        mle=mle,
        max_log_likelihood=float(distributions.norm.logpdf(values, mle, sigma).sum()),
    )


def normal_posterior(prior: Any, observed: Any, error: Any) -> Any:
    """Update a normal `prior` on each `observed` mean, given its standard `error`."""
    mean, sd = prior.args
    spread = np.hypot(sd, error)
    return distributions.norm(
        mean * (error / spread) ** 2 + observed * (sd / spread) ** 2,
        np.maximum(sd, error) / spread * np.minimum(sd, error),  # in this order nothing underflows
    )
