"""Each bundled model, through CmdStan, against an answer found without a sampler."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ERRORS, EXACT, PROGRAMS, assert_matches, assert_mean, outside_file

import bayeskit as bk
from bayeskit.bundled.entries import ENTRIES, FOLDER

EXAMPLES = {
    "exponential_conjugate": ("exponential", {}),
    "exponential_uniform": ("exponential_uniform", {}),
    "regression": ("regression", {}),
    "eight_schools": ("schools", {}),
    "rats": ("rats", {}),
    "rate_1": ("rate", {}),
    "rate_2": ("rate_difference", {}),
    "rate_3": ("common_rate", {}),
    "line": ("line", {}),
    "line_positive_slope": ("line", {"slope_min": 0}),
}


@cache
def fitted(example):
    model, extra = EXAMPLES[example]
    return bk.fit(model, bk.example_data(model) | extra, draws=4000, seed=1, min_ess=400)


def deviance(fit):
    return -2 * fit.draws("log_lik").sum(axis=2)


def test_every_file_has_an_entry_and_a_version():
    assert {path.stem for path in FOLDER.glob("*.stan")} == set(ENTRIES)
    assert bk.models()["version"].str.isdigit().all()


@pytest.mark.parametrize("name", ENTRIES)
def test_example_passes_its_checks_with_default_settings(name):
    fit = bk.fit(name, bk.example_data(name), seed=1)
    assert fit.diagnose().ok
    assert "Priors: " in str(fit)
    assert not fit.summary().index.str.contains("log_lik|lprior|_rep").any()


@pytest.mark.parametrize("example", EXAMPLES)
def test_posterior_is_the_exact_one(example):
    fit = fitted(example)
    for name, exact in EXACT.loc[example].iterrows():
        assert_matches(deviance(fit) if name == "deviance" else fit.draws(name), exact, name)


@pytest.mark.parametrize(
    "example", ["exponential_conjugate", "exponential_uniform", "rate_1", "rate_2", "rate_3"]
)
def test_kernel_mode_is_near_the_exact_mode(example):
    # A kernel peak converges as n ** (-2/7): its error here is about a tenth of an sd.
    for name, exact in EXACT.loc[example].dropna(subset="mode").iterrows():
        found = fitted(example).estimates(name)["mode"].item()
        assert abs(found - exact["mode"]) < 0.4 * exact["sd"]


def test_schools_log_density_has_its_constants():
    fit = fitted("eight_schools")
    assert_mean(fit.draws("lp__"), -39.54994)
    constants = -16 * np.log(2 * np.pi) / 2 - np.log(fit.data["sigma"]).sum()
    assert_mean(fit.draws("lp__") - constants, -4.877732)


@pytest.mark.parametrize(
    ("example", "pd", "dic", "plug_in_pd", "plug_in_dic"),
    [
        ("rate_1", 0.751921, 4.423943, 0.8679366, 4.539959),
        ("rate_2", 1.527787, 8.722373, 1.697298, 8.891884),
        ("rate_3", 0.8666779, 8.084414, 0.9242573, 8.141993),
    ],
)
def test_dic(example, pd, dic, plug_in_pd, plug_in_dic):
    from arviz_stats.base import array_stats

    fit = fitted(example)
    deviances = deviance(fit)
    halved = (deviances - deviances.mean()) ** 2 / 2
    of_pd, of_dic, of_mean = (
        ERRORS * array_stats.mcse(terms, method="mean")
        for terms in (halved, deviances + halved, deviances)
    )
    assert fit.dic().pd == pytest.approx(pd, abs=of_pd)
    assert fit.dic().dic == pytest.approx(dic, abs=of_dic)
    assert fit.dic(plug_in=True).pd == pytest.approx(plug_in_pd, abs=of_mean)
    assert fit.dic(plug_in=True).dic == pytest.approx(plug_in_dic, abs=2 * of_mean)


def test_probabilities_and_correlation():
    rates, line = fitted("rate_2"), fitted("line")
    assert_mean(rates.draws("delta") < 0, 0.8065015)
    assert rates.probability("delta < 0") == np.mean(rates["delta"] < 0)
    assert rates.probability("theta1 < theta2") == rates.probability(rates["delta"] < 0)
    assert_mean(line.draws("a") > 0, 0.4467208)
    a, b = (
        (line.draws(n) - EXACT.loc["line", n]["mean"]) / EXACT.loc["line", n]["sd"] for n in "ab"
    )
    assert_mean(a * b, -0.8429272)


def test_tutorial_settings_give_its_naive_standard_error():
    random = np.random.default_rng(1)
    fit = bk.fit(
        "exponential_uniform",
        bk.example_data("exponential_uniform"),
        chains=3,
        warmup=5000,
        thin=10,
        inits=lambda: {"mean_time": random.uniform(4, 6)},
        parameters="mean_time",
        seed=1,
    )
    text = fit.format("coda")
    assert "Iterations = 5001:14991\nThinning interval = 10\nNumber of chains = 3" in text
    naive = next(line for line in text.splitlines() if line.startswith("mean_time")).split()[3]
    assert float(naive) == pytest.approx(0.0272265, rel=ERRORS / np.sqrt(2 * 3000))


def test_rats_predictions():
    prediction = fitted("rats").predict({"rat": [1, 1, 1, 2, 2, 2], "x": [0, 50, 100] * 2})
    for key, exact in EXACT.loc["rats_predictions"].iterrows():
        quantity, rat, day = key.split()
        case = 3 * (int(rat) - 1) + int(day) // 50
        assert_matches(prediction.draws(quantity)[..., case], exact, key)


def test_vowels_with_unknown_noise():
    vowels = bk.read_data(outside_file("icelandic_vowels.csv"))
    data = bk.Data(
        vowels.query("speaker == 'tt01'"), y="vowel.dur", prior_mean=86.68495, prior_sd=24.92794
    )
    fit = bk.fit(PROGRAMS / "mean.stan", data, seed=1)
    for name, exact in EXACT.loc["vowels"].iterrows():
        assert_matches(fit.draws(name), exact, name)


def test_grouped_rates_against_quadrature():
    fit = bk.fit("grouped_rates", bk.example_data("grouped_rates"), seed=1)
    k, n = fit.data["k"], fit.data["n"]
    mu, log_size = np.meshgrid(np.linspace(0.03, 0.45, 150), np.linspace(-1, 5, 150))
    a, b = mu * np.exp(log_size), (1 - mu) * np.exp(log_size)
    log = stats.betabinom.logpmf(k, n, a[..., None], b[..., None]).sum(axis=-1)
    log += stats.norm.logpdf(log_size, np.log(fit.data["concentration_median"]), 2)
    weights = np.exp(log - log.max())
    assert_mean(fit.draws("mu"), np.average(mu, weights=weights))
    assert_mean(fit.draws("concentration"), np.average(a + b, weights=weights))
    for j in range(len(k)):
        assert_mean(
            fit.draws("theta")[..., j], np.average((a + k[j]) / (a + b + n[j]), weights=weights)
        )


def test_grouped_means_against_quadrature():
    random = np.random.default_rng(3)
    group = np.repeat(np.arange(6), [1, 2, 3, 5, 8, 13])
    y = random.normal(random.normal(10, 2, 6)[group], 1.5)
    fit = bk.fit("grouped_means", {"y": y, "group": group + 1}, seed=1, min_ess=400)
    prior, same = fit.data, group[:, None] == group
    rows = []
    for tau in np.linspace(0.05, 14.95, 150):
        for sigma in np.linspace(0.7, 3.2, 40):
            covariance = prior["mu_sd"] ** 2 + tau**2 * same + sigma**2 * np.eye(len(y))
            solved = np.linalg.solve(covariance, y - prior["mu_mean"])
            log = -(solved @ (y - prior["mu_mean"]) + np.linalg.slogdet(covariance)[1]) / 2
            log -= ((tau / prior["tau_sd"]) ** 2 + (sigma / prior["sigma_sd"]) ** 2) / 2
            mu = prior["mu_mean"] + prior["mu_sd"] ** 2 * solved.sum()
            rows.append((np.exp(log), tau, sigma, mu, mu + tau**2 * solved[0]))
    weights, *columns = np.transpose(rows)
    for name, column in zip(["tau", "sigma", "mu", "theta[1]"], columns, strict=True):
        assert_mean(fit.draws(name), np.average(column, weights=weights), name)


def test_rats_with_gaps_has_the_likelihood_of_the_rows_that_remain():
    weights = np.array(bk.example_data("rats")["y"], float)
    wide = pd.DataFrame(weights, columns=[8, 15, 22, 29, 36]).rename_axis("rat")
    long = (
        wide.reset_index()
        .melt("rat", var_name="day", value_name="weight")
        .sample(110, random_state=1)
    )
    fit = bk.fit("rats", long, seed=1)
    rat = [fit.labels["N"].index(str(label)) for label in long["rat"]]
    line = fit.draws("alpha")[..., rat] + fit.draws("beta")[..., rat] * (
        long["day"].to_numpy(float) - 22
    )
    residuals = long["weight"].to_numpy() - line
    log_lik = stats.norm.logpdf(residuals, 0, fit.draws("sigma_y")[..., None]).sum(axis=2)
    np.testing.assert_allclose(fit.draws("log_lik").sum(axis=2), log_lik)
    # The score of mu_alpha's level, and of log sigma_y, averages 0 under the right posterior.
    variance = fit.draws("sigmasq_y")
    assert_mean(residuals.sum(axis=2) / variance, 0)
    assert_mean((residuals**2).sum(axis=2) / variance - 110 + 1, 0)


def test_bounds_of_a_uniform_prior_are_required():
    with pytest.raises(bk.DataError, match=r"(?s)mean_min is missing.*mean_max is missing"):
        bk.fit("exponential_uniform", {"y": [1.0, 2.0]})
