import numpy as np
import pytest
from scipy import stats
from support import assert_mean

import bayeskit as bk

PROPER = {
    "schools": {"mu_sd": 20, "tau_sd": 10},
    "line": {"a_sd": 1, "b_sd": 5},
    "rats": {"variance_shape": 0, "variance_scale": 0},
}


@pytest.mark.parametrize("name", bk.models().index)
def test_every_check_works_for_every_bundled_model(name):
    fit = bk.fit(name, bk.example_data(name) | PROPER.get(name, {}), seed=1, min_ess=400)
    assert "draws of the PRIOR" in str(fit.prior())
    for figure, kind in (
        (fit.plot_predictive(), "Posterior"),
        (fit.prior().plot_predictive(), "Prior"),
    ):
        figure.canvas.draw()
        assert figure.get_suptitle().startswith(kind)
    assert fit.plot_prior_posterior().axes[0].has_data()
    assert np.isfinite(fit.sensitivity()[["prior", "likelihood"]]).all(axis=None)


def test_prior_and_prior_predictive_are_the_exact_ones():
    prior = bk.sample_prior("rate", {"k": 0, "n": 10, "prior_a": 5, "prior_b": 2}, seed=1)
    assert_mean(prior.draws("theta"), 5 / 7)
    assert_mean(prior.draws("k_rep")[..., 0] <= 5, stats.betabinom.cdf(5, 10, 5, 2))


def test_curves_of_a_single_parameter_are_exact():
    fit = bk.fit("rate", {"k": 2, "n": 10, "prior_a": 5, "prior_b": 2}, seed=1)
    lines = fit.plot_prior_posterior().axes[0].lines
    for line, shapes in zip(lines, [(5, 2), (3, 9), (7, 10)], strict=True):
        ratio = line.get_ydata() / stats.beta.pdf(line.get_xdata(), *shapes)
        np.testing.assert_allclose(ratio, ratio[0])


def test_a_users_program_gets_the_checks(radon):
    assert_mean(radon.prior().draws("beta") ** 2, 9)
    assert radon.plot_predictive().axes[0].get_xlabel() == "y"
    assert radon.sensitivity().loc["alpha[COOK]", "diagnosis"] == "fine"


def test_sensitivity_sees_a_conflict():
    fit = bk.fit("rate", {"k": 2, "n": 40, "prior_a": 30, "prior_b": 10}, seed=1)
    assert "conflict" in fit.sensitivity().loc["theta", "diagnosis"]


@pytest.mark.parametrize("name", PROPER)
def test_a_flat_prior_cannot_be_sampled(name):
    with pytest.raises(bk.ModelError, match="flat prior cannot be sampled"):
        bk.sample_prior(name, bk.example_data(name))


def test_a_users_flat_prior_is_noticed():
    code = "data { int prior_only; } parameters { real mu; } model { if (!prior_only) mu ~ std_normal(); }"
    with pytest.raises(bk.ModelError, match="flat prior cannot be sampled"):
        bk.sample_prior(bk.Model(code=code), seed=1)


def test_prior_draws_are_marked_however_they_were_made(tmp_path):
    fit = bk.fit("common_rate", {"k": [2], "n": [10], "prior_only": 1}, seed=1)
    assert "draws of the PRIOR" in str(bk.load(fit.save(tmp_path / "prior.nc")))
    assert fit.plot_density().get_suptitle().lower() == "prior"
    groups = set(fit.to_arviz(checks=True))
    assert {"prior", "prior_predictive", "observed_data"} < groups
    assert "posterior" not in groups


def test_a_switch_that_the_program_lacks_is_not_ignored():
    with pytest.raises(bk.DataError, match="Call sample_prior"):
        bk.fit("rate", {"k": 2, "n": 10, "prior_only": 1})
