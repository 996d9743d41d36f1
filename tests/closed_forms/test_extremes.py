"""Every closed form at extreme counts and scales, against exact fractions or 60 digits."""

import pickle
from fractions import Fraction
from math import comb, prod

import mpmath as mp
import numpy as np
import pytest

import bayeskit as bk

pytestmark = pytest.mark.filterwarnings("error")
SCALES = [1e-300, 1e-170, 1e170, 1e300]


@pytest.fixture(autouse=True)
def sixty_digits():
    with mp.workdps(60):
        yield


def near(expected, rel=1e-9):
    return pytest.approx(np.array(expected, float), rel=rel, abs=0)


def rising(start, count):
    return prod(start + i for i in range(count))


def area_below(log_density, x, sd):
    steps = [max(0, mp.mpf(x) - mp.mpf(sd) * j) for j in (30, 5, 1, 0)]
    return mp.quad(lambda t: mp.exp(log_density(t)), steps, method="gauss-legendre", maxdegree=4)


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


COUNTS = [(5, 10), (999, 10**9), (5 * 10**12, 10**13), (3, 10**15), (10**13 - 3, 10**13)]
COUNTS += [(10**15, 9 * 10**15)]


@pytest.mark.parametrize(("k", "n"), COUNTS)
def test_predictive_counts_are_the_exact_fractions(k, n):
    a, b = k + 1, n - k + 1
    exact = [
        Fraction(comb(20, j) * rising(a, j) * rising(b, 20 - j), rising(a + b, 20))
        for j in range(21)
    ]
    update = pickle.loads(pickle.dumps(bk.beta_binomial(k, n, new_trials=20)))
    new = update.predictive
    assert new.pmf(range(21)) == near(exact)
    assert new.sf(range(20)) == near([sum(exact[j + 1 :]) for j in range(20)])
    assert new.cdf(range(21)) == near([sum(exact[: j + 1]) for j in range(21)])
    mean = sum(j * p for j, p in enumerate(exact))
    assert new.var() == near(sum((j - mean) ** 2 * p for j, p in enumerate(exact)))
    assert new.median() == next(j for j in range(21) if sum(exact[: j + 1]) >= 0.5)
    peak = (
        mp.log(mp.binomial(n, k)) + k * mp.log(mp.mpf(k) / n) + (n - k) * mp.log1p(-mp.mpf(k) / n)
    )
    assert update.max_log_likelihood == near(peak)


@pytest.mark.parametrize(("k", "n"), [counts for counts in COUNTS if 2 * counts[0] <= counts[1]])
def test_posterior_of_a_rate(k, n):
    a, b = mp.mpf(k + 1), mp.mpf(n - k + 1)
    constant = log_beta(a, b)

    def log_density(x):
        return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - constant

    update = bk.beta_binomial(k, n)
    posterior, ends = update.posterior, update.interval()
    assert [area_below(log_density, x, posterior.std()) for x in ends] == near([0.025, 0.975], 1e-6)
    assert posterior.isf(0.975) == near(ends[0])
    assert posterior.logpdf(ends[0]) == near(log_density(mp.mpf(ends[0])), 1e-7)
    assert posterior.pdf(ends[0]) == near(mp.exp(log_density(mp.mpf(ends[0]))), 1e-6)
    assert "95% interval" in repr(update)
    update.plot().canvas.draw()


@pytest.mark.parametrize("shape", [30, 1e6, 1e9, 1e14])
def test_waiting_times_under_a_very_firm_prior(shape):
    update = bk.gamma_exponential([1, 1], prior_shape=shape - 2, prior_rate=shape - 2)
    a = mp.mpf(shape)
    constant = a * mp.log(a) - mp.loggamma(a)

    def log_density(x):
        return constant + (a - 1) * mp.log(x) - a * x

    posterior, new = update.posterior, update.predictive
    x = posterior.ppf(1e-6)
    assert area_below(log_density, x, posterior.std()) == near(1e-6, 1e-5)
    assert posterior.cdf(x) == near(1e-6, 1e-5)
    assert posterior.pdf(x) == near(mp.exp(log_density(mp.mpf(x))), 1e-6)
    assert update.mean_time.sf(1 / x) == near(1e-6, 1e-5)
    assert update.mean_time.pdf(1 / x) == near(mp.exp(log_density(mp.mpf(x))) * x**2, 1e-6)
    assert new.mean() == near(a / (a - 1))
    assert new.std() == near(a / (a - 1) * mp.sqrt(a / (a - 2)))
    assert new.pdf(2) == near((1 + 2 / a) ** (-a - 1))
    assert new.isf(0.1) == near(a * (10 ** (1 / a) - 1))


@pytest.mark.parametrize("unit", SCALES)
def test_conjugate_updates_do_not_depend_on_units(unit):
    def updates(u):
        y = [u, 2 * u, 4 * u]
        waits = bk.gamma_exponential(y, prior_shape=2, prior_rate=3 * u)
        return bk.normal_normal(y, sigma=u, prior_mean=u, prior_sd=3 * u), waits

    for plain, scaled, factor in zip(updates(1), updates(unit), (unit, 1 / unit), strict=True):
        assert scaled.interval() == near(factor * np.array(plain.interval()))
        assert scaled.posterior.std() == near(factor * plain.posterior.std())
        assert scaled.predictive.std() == near(unit * plain.predictive.std())
        assert scaled.max_log_likelihood == near(plain.max_log_likelihood - 3 * np.log(unit))
        assert f"(sd {factor * plain.posterior.std():.4g})" in repr(scaled)


@pytest.mark.parametrize(("sigma", "prior_sd"), [(1e-170, 1), (1, 1e-170), (1e170, 1e-170)])
def test_one_sd_far_below_the_other(sigma, prior_sd):
    update = bk.normal_normal([4], sigma=sigma, prior_mean=2, prior_sd=prior_sd)
    assert update.posterior.mean() == (4 if sigma < prior_sd else 2)
    assert "(sd 1e-170)" in repr(update)
    with pytest.raises(bk.OptionError, match="too narrow to draw"):
        update.plot()


def test_counts_that_a_float_cannot_hold_are_refused():
    with pytest.raises(bk.DataError, match="counted exactly"):
        bk.beta_binomial(10**17 - 1, 10**17)


@pytest.mark.parametrize("method", ["marginal", "values"])
@pytest.mark.parametrize("unit", SCALES)
def test_shrunken_means_do_not_depend_on_units(method, unit):
    y, group = np.array([1, 3, 7, 9, 4, 5]), list("aabbcc")
    plain, scaled = (bk.empirical_bayes_means(u * y, group, method=method) for u in (1, unit))
    columns = ["observed", "se", "mean", "sd", "lower", "upper"]
    assert scaled.table()[columns].to_numpy() == near(unit * plain.table()[columns], 1e-6)
    assert scaled.estimates.to_numpy() == near(unit * plain.estimates, 1e-6)
    assert scaled.log_likelihood == near(plain.log_likelihood - 6 * np.log(unit))


@pytest.mark.parametrize(
    ("trials", "size"), [(10**14, 8), (10**14, 1e13), (10**6, 3e5), (10**8, 1e7)]
)
def test_shrunken_rates_are_at_the_peak_of_the_exact_likelihood(trials, size):
    random = np.random.default_rng(0)
    k = random.binomial(trials, random.beta(0.3 * size, 0.7 * size, 12))
    result = bk.empirical_bayes_rates(k, trials)

    def likelihood(a, b):
        terms = (log_beta(a + j, b + trials - j) - log_beta(a, b) for j in k.tolist())
        return mp.fsum(terms) + mp.fsum(mp.log(mp.binomial(trials, j)) for j in k.tolist())

    found = [mp.mpf(shape) for shape in result.prior.args]
    assert result.log_likelihood == near(likelihood(*found))
    slope = mp.matrix([mp.diff(likelihood, found, order) for order in ((1, 0), (0, 1))])
    orders = [[(2, 0), (1, 1)], [(1, 1), (0, 2)]]
    covariance = -(
        mp.matrix([[mp.diff(likelihood, found, o) for o in row] for row in orders]) ** -1
    )
    assert (slope.T * covariance * slope)[0] < 1e-5  # the squared distance, in standard errors
    errors = [mp.sqrt(covariance[i, i]) for i in (0, 1)]
    assert result.estimates["se"].iloc[:2].to_numpy() == near(errors, 2e-3)
