"""The default priors, on simulated data that would make a careless default a strong one."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_mean

import bayeskit as bk

UNITS = {
    "exponential": (["y"], ["y"], "mean_time"),
    "schools": (["y", "sigma"], ["y", "sigma"], "tau"),
    "rats": (["x", "y"], ["y"], "sigma_beta"),
    "regression": (["X", "y"], ["y"], "b[1]"),
    "line": (["x", "y", "sigma"], ["y", "sigma"], "a"),
    "grouped_means": (["y", "group"], ["y"], "tau"),
}


@pytest.mark.parametrize("name", UNITS)
def test_units_and_origin_change_nothing(name):
    given, scaled, quantity = UNITS[name]
    data = {key: np.array(bk.example_data(name)[key]) for key in given}
    changes = [(factor, {key: data[key] * factor for key in scaled}) for factor in (1e-8, 1e8)]
    if name != "exponential":
        changes.append((1, {key: data[key] + 1e7 for key in data.keys() & {"x", "X", "y"}}))
    one = bk.fit(name, data, seed=0, min_ess=400).summary(quantity).iloc[0]
    for seed, (factor, changed) in enumerate(changes, 1):
        two = bk.fit(name, data | changed, seed=seed, min_ess=400).summary(quantity).iloc[0]
        error = np.hypot(one["se_mean"], two["se_mean"] / factor)
        assert abs(one["mean"] - two["mean"] / factor) < ERRORS * error, factor


def least_squares(X, y):
    """The fitted values, and their sds under flat priors on the coefficients and sigma."""
    centred = X - X.mean(axis=0)
    design = np.c_[np.ones(len(y)), centred / np.maximum(centred.std(axis=0), 1e-300)]
    left, widths, _ = np.linalg.svd(design, full_matrices=False)
    basis = left[:, widths > 1e-11 * widths[0]]
    fitted = basis @ (basis.T @ y)
    variance = np.sum((y - fitted) ** 2) / (len(y) - basis.shape[1] - 3)
    return fitted, np.sqrt(variance * np.sum(basis**2, axis=1))


PREDICTORS = {
    "a year and its square": lambda year, z: np.c_[year, year**2],
    "and its cube": lambda year, z: np.c_[year, year**2, year**3],
    "an interaction": lambda year, z: np.c_[year, z + 500, year * (z + 500)],
    "nearly collinear": lambda year, z: np.c_[year, year + 1e-4 * z],
    "exactly collinear": lambda year, z: np.c_[year, z, year + z],
    "a constant": lambda year, z: np.c_[year, z, np.ones_like(z)],
    "far from zero": lambda year, z: np.c_[year, 1e-4 + 1e-6 * z],
}


@pytest.mark.parametrize(
    ("kind", "noise"), [*((kind, 0.5) for kind in PREDICTORS), ("a year and its square", 1e-4)]
)
def test_regression_agrees_with_least_squares(kind, noise):
    random = np.random.default_rng(1)
    year, z = np.arange(1990.0, 2021), random.normal(size=31)
    X = PREDICTORS[kind](year, z)
    truth = 5 + 0.05 * (year - 2005) ** 2 + 3 * z + z * (year - 2005) / 5
    y = least_squares(X, truth)[0] + random.normal(0, noise, 31)
    fit = bk.fit("regression", {"X": X, "y": y}, seed=1)
    fitted, sds = least_squares(X, y)
    expected = fit.predict({"X": X}).draws("expected")
    for row in (0, 15, 30):
        assert_mean(expected[..., row], fitted[row])
        assert_mean((expected[..., row] - fitted[row]) ** 2, sds[row] ** 2)


def test_a_given_slope_prior_means_the_same_at_any_origin():
    random = np.random.default_rng(2)
    x = random.normal(size=40)
    y = x + random.normal(size=40)
    near, far = (
        bk.fit("regression", {"X": own[:, None], "y": y, "b_sd": 0.2}, seed=seed)
        for seed, own in enumerate([x, x + 2000])
    )
    assert "b ~ normal(0, [0.2])" in str(far)
    one, two = (fit.summary("b").iloc[0] for fit in (near, far))
    assert abs(one["mean"] - two["mean"]) < ERRORS * np.hypot(one["se_mean"], two["se_mean"])
    assert one["mean"] < np.polyfit(x, y, 1)[0] - one["sd"]


def test_the_prior_of_correlated_predictors_is_the_one_that_is_named():
    year = np.arange(1990.0, 2021)
    prior = bk.sample_prior("regression", {"X": np.c_[year, year**2], "y": np.sin(year)}, seed=1)
    assert_mean(prior.draws("b")[..., 1] ** 2, prior.data["b_sd"][1] ** 2)
    deviations = prior.draws("intercept") - prior.data["intercept_mean"]
    assert_mean(deviations**2, prior.data["intercept_sd"] ** 2)


def test_more_predictors_than_rows_keep_a_proper_prior():
    random = np.random.default_rng(3)
    X, y = random.normal(size=(5, 9)), random.normal(size=5)
    sds = bk.Model("regression").check({"X": X, "y": y}).values["b_sd"]
    shortest = np.linalg.pinv(X - X.mean(axis=0)) @ y
    assert np.isfinite(sds).all()
    assert np.all(sds > 10 * np.abs(shortest))


def flat_prior_median(means):
    """Of the sd of exactly known group means, under flat priors."""
    return np.sqrt(np.sum((means - means.mean()) ** 2) / stats.chi2.median(len(means) - 2))


@pytest.mark.parametrize("options", [{}, {"mu_mean": -1e6}])
def test_one_small_group_far_away(options):
    random = np.random.default_rng(4)
    group = np.r_[np.repeat(np.arange(1, 12), 500), 12]
    means = np.r_[random.normal(size=11), 1e4]
    data = {"y": random.normal(means[group - 1]), "group": group, **options}
    fit = bk.fit("grouped_means", data, seed=1)
    assert np.median(fit["tau"]) == pytest.approx(flat_prior_median(means), rel=0.05)


def test_precise_estimates_far_apart():
    y = np.array([1e4, 8, -3, 7, -1, 1, 18, 12])
    fit = bk.fit("schools", {"y": y, "sigma": np.ones(8)}, seed=1, min_ess=400)
    assert_mean(fit.draws("tau") < flat_prior_median(y), 0.5)


def test_rates_that_barely_differ():
    rates = np.random.default_rng(5).normal(0.3, 1e-3, 12)
    fit = bk.fit("grouped_rates", {"k": np.round(rates * 1e8), "n": [1e8] * 12}, seed=1)
    between = np.sqrt(fit["mu"] * (1 - fit["mu"]) / (fit["concentration"] + 1))
    assert np.median(between) == pytest.approx(flat_prior_median(rates), rel=0.1)


def test_one_huge_waiting_time():
    y = np.r_[np.ones(9), 1e9]
    assert_mean(bk.fit("exponential", {"y": y}, seed=1).draws("rate"), 1 / y.mean())


def test_rats_weighed_far_from_xbar():
    random = np.random.default_rng(6)
    x = np.arange(2000.0, 2005)
    alpha, beta = random.normal(0, 300, 30), random.normal(1, 0.01, 30)
    alpha -= alpha.mean()
    y = alpha[:, None] + beta[:, None] * x + random.normal(0, 1e-4, (30, 5))
    fit = bk.fit("rats", {"x": x, "y": y, "xbar": -1e5}, seed=1)
    at_xbar = alpha - 1e5 * beta
    assert np.median(fit["sigma_alpha"]) == pytest.approx(flat_prior_median(at_xbar), rel=0.05)
    assert_mean(fit.draws("mu_beta"), np.polyfit(x, y.mean(axis=0), 1)[0])


def test_half_an_inverse_gamma_prior_is_refused():
    data = bk.example_data("rats")
    del data["variance_shape"]
    with pytest.raises(bk.DataError, match="both variance_shape and variance_scale"):
        bk.fit("rats", data)
