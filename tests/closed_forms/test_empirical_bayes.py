"""Empirical Bayes on simulated data, against likelihoods written directly in SciPy."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from bayeskit.closed_forms.empirical_bayes import empirical_bayes_means as means
from bayeskit.closed_forms.empirical_bayes import empirical_bayes_rates as rates
from bayeskit.errors import DataError, OptionError

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
N = RNG.integers(1, 60, 40)
K = RNG.binomial(N, RNG.beta(1, 3, 40))
GROUP = np.repeat(np.arange(8), [1, 1, 2, 3, 5, 8, 13, 21])
Y = RNG.normal(50, 6, 8)[GROUP] + RNG.normal(0, 4, len(GROUP))


def random_effects(mean, sd, sigma):
    covariance = sd**2 * (GROUP[:, None] == GROUP) + sigma**2 * np.eye(len(Y))
    return stats.multivariate_normal.logpdf(Y - mean, cov=covariance)


@pytest.mark.parametrize(
    ("result", "size", "log_likelihood"),
    [
        (rates(K, N), 2, lambda a, b: stats.betabinom.logpmf(K, N, a, b).sum()),
        (
            rates(K, N, method="ratios"),
            2,
            lambda a, b: stats.beta.logpdf((K / N)[K % N > 0], a, b).sum(),
        ),
        (means(Y, GROUP), 3, random_effects),
        (means(Y, GROUP, method="values"), 2, lambda m, s: stats.norm.logpdf(Y, m, s).sum()),
    ],
)
def test_estimates_are_the_maximum_and_errors_its_curvature(result, size, log_likelihood):
    best, errors = result.estimates.to_numpy()[:size].T
    steps = np.diag(errors) * 1e-3

    def at(step):
        return log_likelihood(*(best + step))

    assert result.log_likelihood == approx(at(0), rel=1e-10)
    assert [(at(step) - at(-step)) / 2e-3 for step in steps] == approx([0] * size, abs=1e-5)
    bend = [[at(i - j) + at(j - i) - at(i + j) - at(-i - j) for i in steps] for j in steps]
    assert np.diag(np.linalg.inv(np.array(bend) / 4e-6)) == approx(1, rel=1e-4)


def test_rate_table_is_the_conjugate_update_at_any_strength():
    a, b = rates(K, N).prior.args
    expected = stats.beta(10 * a + K, 10 * b + N - K)
    table = rates(K, N, strength=10).table(0.8)
    assert table.index.tolist() == list(range(1, 41))
    assert table[["shape1", "shape2"]].to_numpy() == approx(np.column_stack(expected.args))
    columns = [expected.mean(), expected.std(), *expected.interval(0.8)]
    assert table[["mean", "sd", "lower", "upper"]].to_numpy() == approx(np.column_stack(columns))


def test_mean_table_weighs_by_precision():
    result = means(Y, GROUP).with_strength(4)
    mean, sd, sigma = result.estimates["estimate"]
    precision = 4 / sd**2 + np.bincount(GROUP) / sigma**2
    centre = (4 * mean / sd**2 + np.bincount(GROUP, Y) / sigma**2) / precision
    assert result.table()["mean"].to_numpy() == approx(centre)
    assert result.table()["sd"].to_numpy() == approx(precision**-0.5)
    assert "at 4 times its fitted strength" in repr(result)


def test_a_group_with_no_sample_sd_borrows_the_pooled_one():
    table = means([1, 3, 0, 4, 9], list("aabbc"), method="values").table()
    assert table["se"].tolist() == approx([1, 2, 5**0.5])


@pytest.mark.parametrize("method", ["marginal", "values"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_means_do_not_depend_on_units(method, scale, shift):
    plain = means(Y, GROUP, method=method)
    other = means(Y * scale + shift, GROUP, method=method)
    assert (other.posterior.mean() - shift) / scale == approx(plain.posterior.mean(), rel=1e-6)
    assert other.posterior.std() / scale == approx(plain.posterior.std(), rel=1e-6)


@pytest.mark.parametrize(
    ("k", "n", "method"),
    [
        ([3, 3, 3], 10, "marginal"),
        ([3, 6, 9], [10, 20, 30], "ratios"),
        ([29, 30, 31], 100, "marginal"),
        ([3 * 10**9 - 5, 3 * 10**9 + 5], 10**10, "marginal"),
    ],
)
def test_rates_with_no_overdispersion_pool_completely(k, n, method):
    result = rates(k, n, method=method)
    table = result.table()
    assert result.complete_pooling
    assert table["mean"].to_numpy() == approx(0.3)
    assert table["sd"].to_numpy() == approx(np.sqrt(0.21 / (table["n"].sum() + 1)))
    assert "pooled\ncompletely" in repr(result)


def test_means_with_no_overdispersion_pool_completely():
    y = np.array([1, 9, 2, 9, 0, 9])
    result = means(y, list("aabbcc"))
    assert result.complete_pooling
    assert result.posterior_of("b").args == approx((5, y.std() / 6**0.5))


@pytest.mark.parametrize(
    ("k", "n"),
    [
        ([5000, 5000, 0, 20, 1, 19], [10000, 10000, 20, 20, 20, 20]),  # pooling is a local peak
        ([0] * 500 + [9] * 500 + [4], [9] * 1001),
        ([0, 2, 30, 9, 1], [10**7] * 5),
        ([49700, 50000, 50300], [10**5] * 3),
    ],
)
def test_awkward_counts_reach_the_highest_peak(k, n):
    result = rates(k, n)
    a, b = result.prior.args
    assert not result.complete_pooling
    assert result.log_likelihood == approx(stats.betabinom.logpmf(k, n, a, b).sum(), abs=1e-5)
    for times in (1e-3, 0.1, 0.9, 1.1, 10):
        assert stats.betabinom.logpmf(k, n, a * times, b * times).sum() < result.log_likelihood
    assert (result.estimates["se"] > 0).all()


def test_a_group_with_no_trials_gets_the_prior():
    result = rates([*K, 0], [*N, 0])
    assert result.posterior_of(41).args == rates(K, N).prior.args
    assert result.groups_used == 40


def test_a_million_groups_recover_the_truth():
    rng = np.random.default_rng(0)
    n = rng.integers(1, 100, 10**6)
    result = rates(rng.binomial(n, rng.beta(2, 6, len(n))), n)
    estimate, se = result.estimates.to_numpy().T
    assert np.all(np.abs(estimate - [2, 6, 0.25]) < 4 * se)
    assert len(result.table()) == 10**6
    assert "999,990 more" in repr(result)


def test_series_are_matched_by_index():
    names = [f"g{i}" for i in range(40)]
    k, n = pd.Series(K, names), pd.Series(N, names)
    pd.testing.assert_frame_equal(rates(k, n[::-1]).table(), rates(K, N, labels=names).table())
    shuffled = means(pd.Series(Y), pd.Series(GROUP)[::-1])
    pd.testing.assert_frame_equal(shuffled.table(), means(Y, GROUP).table())


def test_labels_may_be_pairs_or_categories():
    pairs = pd.MultiIndex.from_product([["x", "y"], range(20)])
    assert rates(pd.Series(K, pairs), N).posterior_of(("y", 0)).args == (
        rates(K, N).posterior_of(21).args
    )
    assert len(means(Y, pd.Categorical(GROUP, categories=range(12))).table()) == 8


AB, BA, AC = (pd.Series([1, 2], list(index)) for index in ("ab", "ba", "ac"))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rates([0, 0], 5), DataError, "Every ratio k/n is 0 or 1"),
        (lambda: rates([0, 1, 1], 1), DataError, "Every ratio k/n is 0 or 1"),
        (lambda: rates([0, 2, 5], 5, method="ratios"), DataError, "two different ratios"),
        (lambda: rates([2, 0], [5, 0]), DataError, "not 1. For one group"),
        (lambda: rates([1, 2], [5, 5, 5]), DataError, "k has 2, n has 3"),
        (lambda: rates([1, -2], 5), DataError, r"k\[2\] is -2"),
        (lambda: rates(AB.where(AB < 2), 5), DataError, r"k\[2\] \(index b\) is missing"),
        (lambda: rates(AB.rename("hits"), 1), DataError, r"k\[2\] \(column 'hits', index b\) is 2"),
        (lambda: rates(pd.array([1, None, None]), 5), DataError, r"k\[2\] is miss.*Also at: 3"),
        (lambda: rates(AB, AC), DataError, "do not hold the same labels"),
        (lambda: rates(AB, BA, labels=["x", "y"]), DataError, "could follow either"),
        (lambda: rates([1, 2], 5, labels=["x", "x"]), DataError, "x names more than one row"),
        (lambda: rates(K, N, method="ratio"), OptionError, "Did you mean 'ratios'"),
        (lambda: rates(K, N, strength=0), OptionError, "strength is 0"),
        (lambda: rates(AB, 5).posterior_of("z"), OptionError, "no group 'z'. The groups are a, b"),
        (lambda: rates(K, N).animate([]), OptionError, "strengths is empty"),
        (lambda: means([1, 2], ["a", "a"]), DataError, "call normal_normal"),
        (lambda: means([1, 2], ["a", "b"]), DataError, "No group has two different values"),
        (lambda: means([1, 2], ["a", None]), DataError, r"group\[2\] is missing"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
