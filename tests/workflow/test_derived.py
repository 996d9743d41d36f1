import numpy as np
import pytest
from scipy import special, stats
from support import ERRORS, fit_of

import bayeskit as bk
from bayeskit.posterior.point_density import NoEstimateError, log_density_at

LABELS = ["south", "New York, NY", "a]b", "west"]


@pytest.fixture(scope="module")
def fit():
    data = {"k": dict(zip(LABELS, [3, 11, 7, 9], strict=True)), "n": [20, 25, 20, 30]}
    return bk.fit("grouped_rates", data, seed=1, min_ess=400)


@pytest.mark.parametrize(
    ("expression", "exact"),
    [
        ("theta[south] - theta[west]", lambda t, mu: t[:, 0] - t[:, 3]),
        ("theta[New York, NY] / theta[a]b]", lambda t, mu: t[:, 1] / t[:, 2]),
        ('theta["south"] * theta[2]', lambda t, mu: t[:, 0] * t[:, 1]),
        ("theta / (1 - theta) - mu", lambda t, mu: t / (1 - t) - mu[:, None]),
        ("1 / 2 + -mu ^ 2", lambda t, mu: 0.5 - mu**2),
        ("theta - k / n", lambda t, mu: t - np.array([3 / 20, 11 / 25, 7 / 20, 9 / 30])),
        ("logit(max(theta)) - mean(theta[2:3])", lambda t, mu: special.logit(t.max(1)) - t[:, 1:3].mean(1)),
        ("mu > 0.3 && !(theta[1] > mu) ? 1 : mu", lambda t, mu: np.where((mu > 0.3) & (t[:, 0] <= mu), 1, mu)),
        (lambda theta, mu: theta[:, 0] - mu, lambda t, mu: t[:, 0] - mu),
        (lambda d: d["theta[west]"], lambda t, mu: t[:, 3]),
    ],
)  # fmt: skip
def test_a_definition_is_worked_out_for_each_draw(fit, expression, exact):
    np.testing.assert_allclose(fit.derive(new=expression)["new"], exact(fit["theta"], fit["mu"]))


def test_derived_variables_are_like_any_other(fit, tmp_path):
    more = fit.derive(odds="theta / (1 - theta)", high="odds > 1", logs=lambda theta: np.log(theta), some="theta[3:4]")  # fmt: skip
    loaded = bk.load(more.save(tmp_path / "fit.nc"))
    table = loaded.summary()
    assert table.equals(more.summary())
    assert {"odds[west]", "high[south]", "logs[west]", "some[west]"} < set(table.index)
    assert table.loc["odds[west]", "n_eff"] == pytest.approx(table.loc["theta[west]", "n_eff"])
    assert table.loc["high[a]b]", "mean"] == fit.probability("theta[a]b] > 0.5")
    assert "odds = theta / (1 - theta)" in str(loaded)
    assert "odds" not in fit


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("theta[sooth]", r"no theta\[sooth\]. Did you mean 'south'"),
        ("theta[5]", "from 1 to 4"),
        ("theta - theta[1:2]", "the same sizes"),
        ("__import__('os')", "Cannot read"),
        ("mu; target += 1", "Cannot read"),
        ("mu ** 2", r"\^ for a power"),
        ("normal_rng(mu, 1)", "no function normal_rng"),
        ("tau", "no variable 'tau'"),
        (lambda theta: theta[0], "a row for each of the"),
        (3, "must be an expression"),
    ],
)
def test_refusals(fit, definition, message):
    with pytest.raises(bk.OptionError, match=message):
        fit.derive(new=definition)


def test_a_name_in_use_is_not_replaced(fit):
    with pytest.raises(bk.OptionError, match="already has mu"):
        fit.derive(mu="1")


def test_an_event_must_be_true_or_false():
    fit = fit_of({"x": np.array([[1.0, -1, 2, 3]])})
    for event, message in (("log(x) > 0", "NaN draws"), ("x + 1", "is no event")):
        with pytest.raises(bk.OptionError, match=message):
            fit.probability(event)


@pytest.mark.parametrize(("k", "n", "value"), [(9, 12, 0.5), (5, 10, 0.5), (0, 6, 0), (4, 4, 1)])
def test_a_bayes_factor_matches_the_closed_form_also_on_a_bound(k, n, value):
    found = bk.fit("rate", {"k": k, "n": n}, seed=1, draws=4000).bayes_factor("theta", value)
    assert abs(found.bf10 - 1 / stats.beta.pdf(value, k + 1, n - k + 1)) < ERRORS * found.mcse
    assert found.mcse < 0.25 * found.bf10


@pytest.mark.parametrize(("k", "value", "message"), [(40, 0.1, "hardly reach"), (1, 0, "hardly reach|goes to 0")])  # fmt: skip
def test_a_bayes_factor_needs_draws_at_the_value(k, value, message):
    with pytest.raises(bk.SamplingError, match=message):
        bk.fit("rate", {"k": k, "n": 50}, seed=1).bayes_factor("theta", value)


def test_a_flat_prior_has_no_bayes_factor(schools):
    with pytest.raises(bk.ModelError, match="flat prior"):
        schools.bayes_factor("mu", 0)


@pytest.mark.parametrize(
    ("truth", "value"), [(stats.norm(), 2), (stats.cauchy(), 0), (stats.halfnorm(), 0), (stats.gamma(3), 1)]
)  # fmt: skip
def test_the_error_of_a_density_is_its_actual_error(truth, value):
    random = np.random.default_rng(1)
    found = [log_density_at(truth.rvs((4, 1000), random_state=random), value, truth.support()) for _ in range(40)]  # fmt: skip
    scores = [(own.value - truth.logpdf(value)) / own.error for own in found]
    assert 0.4 < np.mean(np.square(scores)) < 2.2  # the 0.1% limits of a chi-square's mean


def test_a_density_that_is_infinite_at_its_bound_is_refused():
    with pytest.raises(NoEstimateError):
        log_density_at(np.random.default_rng(1).gamma(0.5, size=(4, 1000)), 0, (0, np.inf))
