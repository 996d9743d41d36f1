"""Empirical Bayes: estimate a prior from all the groups, then update each group with it."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.closed_forms import arguments, mean_prior, rate_prior
from bayeskit.closed_forms.shrinkage import MeanShrinkage, RateShrinkage
from bayeskit.errors import DataError


def empirical_bayes_rates(
    k: ArrayLike,
    n: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    method: Literal["marginal", "ratios"] = "marginal",
    strength: float = 1,
) -> RateShrinkage:
    """Shrink many groups' rates towards a beta prior fitted to them all.

    Parameters
    ----------
    k, n
        Successes and trials in each group; one `n` may serve for all. Series are matched by their
        index. A group with no trials gets the prior.
    labels
        The groups' names. By default a Series' index, or else 1, 2, ...
    method
        ``"marginal"`` maximises the beta-binomial marginal likelihood, which weighs groups by
        their size and keeps ratios of 0 and 1. ``"ratios"`` fits a beta by maximum likelihood to
        the other ratios, as if each were exact.
    strength
        Multiplies both fitted shapes: the same prior mean, and more shrinkage if above 1.

    Returns
    -------
    RateShrinkage
        Standard errors come from the observed information. If the counts vary no more than
        binomial noise, `complete_pooling` is true and every group gets
        Beta(all successes, all failures).

    Raises
    ------
    DataError
        If the counts are not valid, under two groups have trials, or every ratio is 0 or 1.
    OptionError
        If `method` is unknown or `strength` is not above 0.

    Examples
    --------
    >>> bk.empirical_bayes_rates([0, 9, 30], [5, 40, 50]).table()["mean"].round(2).tolist()
    [0.15, 0.23, 0.58]
    """
    fitters = {"marginal": rate_prior.fit_marginal, "ratios": rate_prior.fit_ratios}
    arguments.one_of("method", method, fitters)
    strength = arguments.positive("strength", strength)
    groups = arguments.trials(k, n, labels)
    if not groups.index.is_unique:
        raise DataError(
            f"The label {groups.index[groups.index.duplicated()][0]} names more than one row. "
            "Add up each group's counts first, or pass labels that differ."
        )
    tried = groups[groups["n"] > 0]
    _require_groups(len(tried), "beta_binomial")
    fitted = fitters[method](tried["k"].to_numpy(), tried["n"].to_numpy())
    groups = groups.astype("int64").assign(observed=groups["k"] / groups["n"])
    return RateShrinkage(groups, fitted, strength)


def empirical_bayes_means(
    y: ArrayLike,
    group: ArrayLike,
    *,
    method: Literal["marginal", "values"] = "marginal",
    strength: float = 1,
) -> MeanShrinkage:
    """Shrink many groups' means towards a normal prior fitted to them all.

    Parameters
    ----------
    y, group
        Each observation, and the label of its group. Series are matched by their index.
    method
        ``"marginal"`` maximises the normal-normal marginal likelihood (one-way random effects, ML
        and not REML) over the prior and one noise sd, `sigma`, that all groups share.
        ``"values"`` fits a normal by maximum likelihood to all of `y`, and fixes each group's
        noise at its sample sd, or at the pooled one if its values do not vary. That prior counts
        noise as spread between groups, so it shrinks too little.
    strength
        Multiplies the fitted prior's precision: more shrinkage if above 1.

    Returns
    -------
    MeanShrinkage
        Groups are in order of first appearance. Standard errors come from the observed
        information. If the prior's sd is estimated as 0, `complete_pooling` is true and every
        group gets the grand mean with its standard error.

    Raises
    ------
    DataError
        If a value or label is missing, there is one group, or no group's values vary.
    OptionError
        If `method` is unknown or `strength` is not above 0.

    Examples
    --------
    >>> means = bk.empirical_bayes_means([1, 3, 7, 9], ["a", "a", "b", "b"])
    >>> means.table()["mean"].round(2).tolist()
    [2.33, 7.67]
    """
    fitters = {"marginal": mean_prior.fit_marginal, "values": mean_prior.fit_values}
    arguments.one_of("method", method, fitters)
    strength = arguments.positive("strength", strength)
    checked = {"y": arguments.numbers("y", y), "group": arguments.column("group", group)}
    rows = arguments.side_by_side({"y": y, "group": group}, checked).reset_index(drop=True)
    # Dividing by a power of two is exact, and keeps the squares of any finite values in range.
    unit = np.ldexp(0.5, np.frexp(rows["y"].abs().max())[1])
    grouped = rows.assign(y=rows["y"] / unit).groupby("group", sort=False, observed=True)["y"]
    groups = grouped.agg(n="size", observed="mean")
    groups.index.name = checked["group"].name
    _require_groups(len(groups), "normal_normal")
    n, variances = groups["n"].to_numpy(float), grouped.var().fillna(0).to_numpy()
    within = float(np.sum((n - 1) * variances))
    if within == 0:
        raise DataError(
            "No group has two different values of y, so noise cannot be told from differences "
            "between groups. Pass the single observations, or fit 'schools' to means with known "
            "standard errors."
        )
    fitted = fitters[method](n, groups["observed"].to_numpy(), within)
    if method == "marginal":
        errors = fitted["sigma"] / np.sqrt(n)
    else:
        errors = np.sqrt(np.where(variances > 0, variances, within / np.sum(n - 1)) / n)
    groups = groups.assign(observed=unit * groups["observed"], se=unit * errors)
    return MeanShrinkage(groups, mean_prior.rescaled(fitted, unit, len(rows)), strength)


def _require_groups(count: int, alternative: str) -> None:
    if count < 2:
        raise DataError(
            f"Fitting a prior takes two or more groups with data, not {count}. "
            f"For one group, choose a prior and call {alternative}()."
        )
