"""The whole workflow on a program with no generated quantities for it, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ERRORS, PROGRAMS, assert_mean

import bayeskit as bk

LINE = PROGRAMS / "plain_line.stan"
RANDOM = np.random.default_rng(1)
TABLE = pd.DataFrame({"x": RANDOM.uniform(10, 20, 24), "site": list("abc") * 8})
TABLE["y"] = RANDOM.normal(0.3 * TABLE["x"], 0.5)


def predictive(fitted, x):
    """The exact mean and sd of the line at x, given these rows and their centring."""

    def design(values):
        return np.column_stack(
            [np.ones(len(values)), (values - fitted["x"].mean()) / fitted["x"].std()]
        )

    own = design(fitted["x"])
    covariance = np.linalg.inv(own.T @ own / 0.25 + np.diag([1 / 9, 1 / 4]))
    mean = covariance @ (own.T @ fitted["y"] / 0.25 + [1 / 9, 0])
    new = design(np.asarray(x))
    return new @ mean, np.sqrt(np.sum(new @ covariance * new, axis=1))


def exact_scores(table, rows):
    mean, sd = predictive(table.drop(index=rows), table["x"][rows])
    return stats.norm.logpdf(table["y"][rows], mean, np.hypot(sd, 0.5))


def score_errors(fit):
    ratios = np.exp(-fit["log_lik"])
    return ERRORS * ratios.std(axis=0) / ratios.mean(axis=0) / np.sqrt(fit.diagnose().min_ess)


@pytest.fixture(scope="module")
def fit():
    return bk.fit(LINE, TABLE, seed=1, min_ess=400)


def test_loo_and_kfold_are_exact_leave_one_out(fit):
    exact = np.concatenate([exact_scores(TABLE, [row]) for row in range(24)])
    assert np.all(np.abs(fit.loo().elpd_i - exact) < score_errors(fit))
    assert np.all(np.abs(fit.kfold(24).elpd_i - exact) < score_errors(fit))


def test_an_outlier_is_scored_by_a_refit():
    table = TABLE.copy()
    table.loc[3, ["x", "y"]] = 60, 13
    fit = bk.fit(LINE, table, seed=1, min_ess=400)
    with pytest.warns(bk.SamplingWarning, match=r"y\[4\] .*refit=True"):
        fit.loo()
    refitted = fit.loo(refit=True, draws=10_000)
    mean, sd = predictive(table.drop(index=3), [60])
    # The relative error of a mean of normal densities, from the exact second moment.
    second = stats.norm.pdf(13, mean, np.hypot(sd, 0.5 / np.sqrt(2))) / np.sqrt(np.pi)
    [exact] = exact_scores(table, [3])
    assert abs(refitted.elpd_i[3].item() - exact) < ERRORS * np.sqrt(
        second / np.exp(2 * exact) / 20_000
    )
    assert not refitted.warning


def test_compare_takes_fits_and_estimates_of_any_origin(fit):
    bundled = bk.fit("regression", bk.Data(TABLE, X=["x"]), seed=1)
    folds = fit.kfold(3)
    table = bk.compare({"own": fit, "bundled": bundled.kfold(3), "folds": folds})
    assert table.loc["folds", "elpd"] == folds.elpd
    with pytest.raises(bk.DataError, match="different observations"):
        bk.compare({"own": fit, "other": bk.fit(LINE, TABLE[::-1], seed=1)})


@pytest.mark.slow
def test_folds_scale_the_outcome_by_their_own_rows_and_a_bound_shapes_the_prior():
    code = """data { int N; vector[N] y; } transformed data { vector[N] z = y / sd(y); }
        parameters { real a, m; real<lower=0> above; }
        model { a ~ std_normal(); z ~ normal(a, 1); m ~ std_normal(); above ~ normal(m, 1); }"""
    y = np.array([-0.3, 0.4, 0.1, 2, -1])
    fit = bk.fit(bk.Model(code=code), {"y": y}, seed=1, min_ess=400)
    others = np.array([np.delete(y, n) for n in range(5)])
    unit = others.std(axis=1, ddof=1)
    z, mean = y / unit, others.sum(axis=1) / unit / 5
    exact = stats.norm.logpdf(z, mean, np.sqrt(1.2))
    second = stats.norm.pdf(z, mean, np.sqrt(0.7)) / (2 * np.sqrt(np.pi))
    errors = ERRORS * np.sqrt((second / np.exp(2 * exact) - 1) / 2000)
    assert np.all(np.abs(fit.kfold(5, min_ess=2000).elpd_i - (exact - np.log(unit))) < errors)
    # With no T[0, ], the bound tilts m to a skew normal. Drawing m first would give a mean of 0.
    assert_mean(fit.prior().draws("m"), stats.skewnorm.mean(1))


def test_a_column_that_the_program_does_not_read_can_group_the_rows(fit):
    figure = fit.plot_predictive(by=TABLE["site"], stat="max")
    assert figure.axes[2].get_title() == "site c"
    assert figure.axes[2].lines[0].get_xdata()[0] == TABLE["y"][2::3].max()


def test_a_prediction_far_outside_keeps_the_fits_centring(fit):
    found = fit.predict(pd.DataFrame({"x": [100.0, 101], "y": [np.nan, 1]}), seed=1)
    mean, sd = predictive(TABLE, [100, 101])
    assert_mean(found.draws("expected")[..., 0], mean[0])
    assert_mean((found.draws("new_measurement")[..., 1] - mean[1]) ** 2, sd[1] ** 2 + 0.25)
    np.testing.assert_allclose(found["slope_part"], found["expected"] - fit["a"][:, None])
    assert list(found.summary().columns[:2]) == ["x", "quantity"]


def test_an_effect_is_the_line(fit):
    found = fit.effect("x", [10, 30])
    np.testing.assert_allclose(found.draws, fit.predict({"x": [10, 30]})["expected"])
    [row] = found.differences().to_dict("records")
    assert row["mean"] == pytest.approx(20 * fit["b"].mean() / TABLE["x"].std())
    assert found.plot().axes[0].get_ylabel() == "y"


def test_the_prior_has_its_moments_and_is_marked(fit, tmp_path):
    prior = bk.load(fit.prior().save(tmp_path / "prior.nc"))
    assert_mean(prior.draws("a"), 1)
    assert_mean(prior.draws("b") ** 2, 4)
    assert prior.model.code == fit.model.code
    assert prior.plot_predictive(stat="sd").get_suptitle().startswith("Prior")
    exact = stats.norm.logpdf(fit["a"], 1, 3) + stats.norm.logpdf(fit["b"], 0, 2)
    np.testing.assert_allclose(fit["lprior"], exact)
    assert fit.plot_prior_posterior().axes[1].has_data()
    assert set(fit.sensitivity()["diagnosis"]) == {"fine"}


def test_calibration_needs_no_edit():
    assert bk.calibrate(LINE, TABLE, simulations=30, seed=1, draws=200).ok


def test_arviz_gets_the_derived_groups(fit):
    import arviz_stats

    tree = fit.to_arviz(checks=True)
    assert arviz_stats.loo_pit(tree)["y"].shape == (24,)
    assert fit.dic().mean_deviance == pytest.approx(
        -2 * tree["log_likelihood"]["y"].sum("N").mean()
    )
    assert list(fit.model.statements()["role"]) == ["prior", "prior", "likelihood"]


def test_many_rows_are_summed_up_in_stan_to_the_same_numbers():
    import arviz_stats

    random = np.random.default_rng(1)
    table = pd.DataFrame({"x": random.standard_t(2, 1100), "y": random.normal(0, 0.5, 1100)})
    fit = bk.fit(LINE, table, seed=1, parameters=["a", "b"])
    ours, theirs = fit.loo(), arviz_stats.loo(fit.to_arviz(checks=True), pointwise=True)
    # The two take the length of the tail from different estimates of the efficiency.
    np.testing.assert_allclose(ours.elpd_i, theirs.elpd_i, atol=2e-3)
    found = fit.predict(table)
    summary = found.summary(0.9).query("quantity == 'new_measurement'")
    np.testing.assert_allclose(
        summary["upper"], np.quantile(found["new_measurement"], 0.95, axis=0)
    )
    np.testing.assert_allclose(
        summary["lower"], np.quantile(found["new_measurement"], 0.05, axis=0)
    )
    np.testing.assert_allclose(summary["sd"], found["new_measurement"].std(axis=0, ddof=1))
