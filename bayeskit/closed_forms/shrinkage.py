"""The result of empirical Bayes: every group, drawn towards one fitted prior."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bayeskit.closed_forms import arguments, distributions
from bayeskit.closed_forms.conjugate import describe, normal_posterior
from bayeskit.closed_forms.fitted_prior import FittedPrior
from bayeskit.errors import OptionError, UnknownNameError, listing, suggestion
from bayeskit.settings import tails

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.figure import Figure

_PRINTED_GROUPS = 40


@dataclass(frozen=True, repr=False, eq=False)
class Shrinkage(ABC):
    """A prior fitted to all the groups, and each group's posterior under it.

    Attributes
    ----------
    groups
        Each group's data: its size `n`, its `observed` ratio or mean, and `k` or `se`.
    strength
        The multiplier on the fitted prior's weight.
    prior, posterior
        Frozen SciPy distributions. The posterior has an entry for each group.
    estimates, log_likelihood, groups_used
        The prior's fitted parameters with standard errors, the maximum that they reach, and the
        number of groups behind them.
    complete_pooling
        Whether the groups vary no more than noise alone would make them.
    quantity, size_label
        What is estimated and what a group's size counts, as tables and figures word them.

    Examples
    --------
    >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
    >>> rates.groups_used, rates.complete_pooling
    (3, False)
    """

    quantity: ClassVar[str]
    size_label: ClassVar[str]

    groups: pd.DataFrame
    _fitted: FittedPrior
    strength: float

    @property
    @abstractmethod
    def prior(self) -> Any:
        """The fitted prior at this `strength`, as a frozen SciPy distribution.

        Under complete pooling it is the distribution of the one value that all groups share.
        """

    @abstractmethod
    def _update(self, groups: pd.DataFrame) -> Any:
        """The conjugate posteriors of some rows of `groups`."""

    @property
    def estimates(self) -> pd.DataFrame:
        """The fitted parameters and their standard errors, before `strength` is applied."""
        return self._fitted.to_frame()

    @property
    def log_likelihood(self) -> float:
        """The maximum of the likelihood that the method uses, with all its constants."""
        return self._fitted.log_likelihood

    @property
    def groups_used(self) -> int:
        """How many groups the prior was fitted to. All groups are updated."""
        return self._fitted.groups_used

    @property
    def complete_pooling(self) -> bool:
        """Whether the groups vary no more than noise alone would make them."""
        return self._fitted.complete_pooling

    @property
    def posterior(self) -> Any:
        """All posteriors as one frozen SciPy distribution, with an entry for each group."""
        return self._posterior(self.groups)

    def _posterior(self, groups: pd.DataFrame) -> Any:
        if not self.complete_pooling:
            return self._update(groups)
        common = self.prior
        return common.dist(*(np.full(len(groups), value) for value in common.args))

    def posterior_of(self, label: Hashable) -> Any:
        """One group's posterior.

        Parameters
        ----------
        label
            The group's label.

        Returns
        -------
        scipy.stats frozen distribution

        Examples
        --------
        >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
        >>> print(rates.posterior_of("a").mean().round(2))
        0.15
        """
        index = self.groups.index
        (position,) = index.get_indexer(pd.Index([label], tupleize_cols=False))
        if position < 0:
            known = f"The groups are {listing(index)}.{suggestion(label, index[:1000])}"
            raise UnknownNameError(f"There is no group {label!r}. {known}")
        posterior = self._posterior(self.groups.iloc[[int(position)]])
        return posterior.dist(*(float(values[0]) for values in posterior.args))

    def with_strength(self, strength: float) -> Self:
        """The same groups under a stronger or weaker prior, without a refit.

        Parameters
        ----------
        strength
            Multiplies the weight of the prior as it was fitted: more shrinkage if above 1.

        Returns
        -------
        Shrinkage
            A new result of the same kind.

        Examples
        --------
        >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
        >>> rates.with_strength(10).strength
        10.0
        """
        return replace(self, strength=arguments.positive("strength", strength))

    def table(self, prob: float = 0.95) -> pd.DataFrame:
        """Each group's data and posterior.

        Parameters
        ----------
        prob
            The probability that the equal-tailed interval holds.

        Returns
        -------
        pandas.DataFrame
            A row for each group: its data, `mean`, `sd`, `lower` and `upper`. The interval treats
            the fitted prior as known, so it is too narrow when there are few groups.

        Examples
        --------
        >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
        >>> rates.table()["mean"].round(2).to_dict()
        {'a': 0.15, 'b': 0.23, 'c': 0.58}
        """
        return self._table(self.groups, prob)

    def _table(self, groups: pd.DataFrame, prob: float) -> pd.DataFrame:
        low, high = tails(prob)
        posterior = self._posterior(groups)
        # Quantiles are the slow step, and among many groups the same posterior recurs.
        codes, distinct = pd.factorize(posterior.args[0] + 1j * posterior.args[1])
        each = posterior.dist(distinct.real, distinct.imag)
        columns = {
            "mean": each.mean(),
            "sd": each.std(),
            "lower": each.ppf(low),
            "upper": each.ppf(high),
        }
        return groups.assign(**{name: values[codes] for name, values in columns.items()})

    def plot(self) -> "Figure":
        """Draw each posterior mean against the observed value, labelled and coloured by size.

        With over 40 groups only the 10 that move most are labelled. With over 5,000 none is, and
        the colour shows how many groups fall in each cell.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
        >>> figure = rates.plot()
        """
        from bayeskit.closed_forms.plots import plot_shrinkage

        return plot_shrinkage(self)

    def animate(
        self, strengths: Iterable[float] = (1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 40)
    ) -> "FuncAnimation":
        """Animate `plot` as the prior grows stronger.

        Parameters
        ----------
        strengths
            The strength in each frame, as for `with_strength`.

        Returns
        -------
        matplotlib.animation.FuncAnimation
            It plays in a notebook.

        Examples
        --------
        >>> rates = bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50], labels=["a", "b", "c"])
        >>> rates.animate([1, 10]).save("shrinkage.gif", writer="pillow")
        """
        from bayeskit.closed_forms.plots import animate_shrinkage

        frames = [self.with_strength(strength) for strength in strengths]
        if not frames:
            raise OptionError("strengths is empty. Pass a multiplier for each frame.")
        return animate_shrinkage(frames)

    def __repr__(self) -> str:
        if self.complete_pooling:
            verdict = (
                "The groups vary no more than noise alone would make them, so they are pooled\n"
                f"completely: each gets the common {self.quantity} and its interval."
            )
        else:
            times = "" if self.strength == 1 else f" at {self.strength:g} times its fitted strength"
            verdict = f"Prior{times}: {describe(self.prior)}"
        count = len(self.groups)
        shown = self.groups if count <= _PRINTED_GROUPS else self.groups.head(10)
        rest = f"\n... and {count - len(shown):,} more in .table()" if len(shown) < count else ""
        number = "{:.6g}".format
        return (
            f"Empirical Bayes for {count:,} {self.quantity}s\n"
            f"Fitted to {self.groups_used:,} groups by {self._fitted.estimator}:\n"
            f"{self.estimates.to_string(float_format=number, na_rep='-')}\n{verdict}\n\n"
            "Posteriors under this prior, with 95% intervals that take it as known:\n"
            f"{self._table(shown, 0.95).to_string(float_format=number, na_rep='-')}{rest}"
        )


class RateShrinkage(Shrinkage):
    """A `Shrinkage` of rates. Its table also holds each beta posterior's `shape1` and `shape2`.

    Examples
    --------
    >>> bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50]).prior.dist.name
    'beta'
    """

    quantity = "rate"
    size_label = "Trials"

    @property
    def prior(self) -> Any:
        if self.complete_pooling:
            k, n = self.groups["k"].sum(), self.groups["n"].sum()
            return distributions.beta(float(k), float(n - k))
        return distributions.beta(
            *(self.strength * self._fitted[name] for name in ("shape1", "shape2"))
        )

    def _update(self, groups: pd.DataFrame) -> Any:
        a, b = self.prior.args
        k, n = groups["k"].to_numpy(), groups["n"].to_numpy()
        return distributions.beta(a + k, b + (n - k))

    def _table(self, groups: pd.DataFrame, prob: float) -> pd.DataFrame:
        shape1, shape2 = self._posterior(groups).args
        return super()._table(groups.assign(shape1=shape1, shape2=shape2), prob)


class MeanShrinkage(Shrinkage):
    """A `Shrinkage` of means, whose prior and posteriors are normal.

    Examples
    --------
    >>> print(bk.empirical_bayes_means([1, 3, 7, 9], ["a", "a", "b", "b"]).prior.mean())
    5.0
    """

    quantity = "mean"
    size_label = "Observations"

    @property
    def prior(self) -> Any:
        if self.complete_pooling:
            return distributions.norm(*self._fitted.parameters["mean"])
        return distributions.norm(self._fitted["mean"], self._fitted["sd"] / np.sqrt(self.strength))

    def _update(self, groups: pd.DataFrame) -> Any:
        return normal_posterior(self.prior, groups["observed"].to_numpy(), groups["se"].to_numpy())
