"""Derived scores and replicates, for each way to write a likelihood, against SciPy's."""

import numpy as np
import pytest
from scipy import special, stats
from support import PROGRAMS, assert_mean

import bayeskit as bk

pytestmark = [
    pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning"),
]

RANDOM = np.random.default_rng(1)
DATA = {
    "cut": np.array([0.6, 1, 2.5]),
    "time": np.array([0.3, 2, 1, 4]),
    "is_censored": np.array([0, 1, 0, 1]),
    "mixed": np.array([-3.0, 2, 4]),
    "inflated": np.array([0, 2, 0, 1]),
    "hurdled": np.array([0, 3, 1]),
    "income": np.array([0.2, 3, 40]),
    "X": np.array([[1.0, 0], [0, 1], [2, 1]]),
    "counted": np.array([2, 0, 1]),
    "paired": RANDOM.normal(size=(3, 2)),
    "joint": RANDOM.normal(size=4),
    "series": np.array([4.0, 1, 0.2, -1, 0.5]),
    "own": np.array([0.5, 1]),
    "undrawn": np.array([0.2, 2]),
    "sliced": np.array([1, 0, 1]),
    "dose": np.array([1.0, -1, 3]),
    "tallied": np.array([0, 1, 2, 5]),
    "times": np.array([2, 3, 1, 0]),
    "seen": np.array([-1.0, 0.5]),
    "lost": 2,
    "far": np.array([0.5, 2]),
    "residual": np.array([1.0, -2]),
    "shaken": np.array([0.0, 1]),
    "weighed": np.array([0, 1]),
    "weight": np.array([0.5, 1.5]),
}


@pytest.fixture(scope="module")
def fit():
    return bk.fit(PROGRAMS / "observations.stan", DATA, seed=1, rewrite=False)


def conditionals(y, m):
    covariance = 0.6 + 0.4 * np.eye(4)
    whole = stats.multivariate_normal.logpdf(y - m, cov=covariance)
    others = (np.delete(y - m, n, axis=1) for n in range(4))
    return np.column_stack(
        [whole - stats.multivariate_normal.logpdf(own, cov=covariance[1:, 1:]) for own in others]
    )


SCORES = {
    "cut": lambda y, m, **_: stats.truncnorm.logpdf(y, 0.5 - m, np.inf, m),
    "time": lambda y, m, rate, **_: np.where(
        DATA["is_censored"], stats.gumbel_r.logsf(y, m, rate), stats.gumbel_r.logpdf(y, m, rate)
    ),
    "mixed": lambda y, m, rate, p, **_: np.log(p * stats.norm.pdf(y, m - 3) + (1 - p) * stats.norm.pdf(y, 3, rate)),
    "inflated": lambda y, rate, p, **_: np.log(p * (y == 0) + (1 - p) * stats.poisson.pmf(y, rate)),
    "hurdled": lambda y, rate, p, **_: np.log(np.where(y, (1 - p) * stats.poisson.pmf(y, rate) / -np.expm1(-rate), p)),
    "income": lambda y, m, **_: stats.t.logpdf(np.log(y), 5, np.log(y).mean() + 2 * m, 2) - np.log(y),
    "counted": lambda y, m, b, **_: stats.poisson.logpmf(y, np.exp(m + b * (DATA["X"] @ [1, -1]))),
    "paired": lambda y, m, b, **_: stats.multivariate_normal.logpdf(y - np.dstack([m, b]), cov=[[1, 0.5], [0.5, 1]]),
    "joint": lambda y, m, **_: conditionals(y, m),
    "series": lambda y, b, **_: stats.norm.logpdf(y[1:], b * y[:-1]),
    "own": lambda y, rate, **_: stats.expon.logpdf(y, scale=1 / rate),
    "undrawn": lambda y, rate, **_: stats.expon.logpdf(y, scale=1 / rate),
    "sliced": lambda y, b, **_: stats.bernoulli.logpmf(y, special.expit(b * DATA["dose"])),
    "tallied": lambda y, rate, **_: stats.poisson.logpmf(np.repeat(y, DATA["times"]), rate),
    "seen": lambda y, m, **_: np.hstack([stats.logistic.logpdf(y, m), stats.logistic.logsf([2, 2], m)]),
    "far": lambda y, m, **_: stats.norm.logsf(np.log(y), m),
    "residual": lambda y, m, **_: stats.laplace.logpdf(y, m),
}  # fmt: skip


@pytest.mark.parametrize("outcome", SCORES)
def test_each_score_is_a_density_of_one_observation_with_its_constants(fit, outcome):
    from arviz_stats.base import array_stats

    exact = SCORES[outcome](DATA[outcome], **{n: fit[n][:, None] for n in ("m", "b", "rate", "p")})
    found = fit.loo(outcome)
    in_sample = special.logsumexp(exact, axis=0) - np.log(len(exact))
    assert found.elpd + found.p == pytest.approx(in_sample.sum(), abs=1e-6)
    weights, _ = array_stats.psislw(exact.T)
    np.testing.assert_allclose(
        found.elpd_i, special.logsumexp(weights + exact.T, axis=1), atol=0.01
    )


def test_a_weight_that_is_no_count_is_refused_by_line(fit):
    with pytest.raises(bk.ModelError, match=r"(?s)line \d+:.*weight\[n\] \* bern.*not a count"):
        fit.loo()


@pytest.mark.parametrize(
    ("outcome", "entry", "limit", "chance"),
    [
        ("cut", 0, 1, lambda m, **_: stats.truncnorm.cdf(1, 0.5 - m, np.inf, m)),
        ("time", 1, 2, lambda m, rate, **_: stats.gumbel_r.cdf(2, m, rate)),
        ("mixed", 0, 2, lambda m, rate, p, **_: p * stats.norm.cdf(5 - m) + (1 - p) * stats.norm.cdf(2, 3, rate)),
        ("inflated", 1, 0, lambda rate, p, **_: p + (1 - p) * np.exp(-rate)),
        ("inflated", 0, 2, lambda rate, p, **_: p + (1 - p) * stats.poisson.cdf(2, rate)),
        ("hurdled", 1, 0, lambda p, **_: p),
        ("hurdled", 0, 1, lambda rate, p, **_: p + (1 - p) * rate / np.expm1(rate)),
        ("counted", 2, 1, lambda m, b, **_: stats.poisson.cdf(1, np.exp(m + b))),
        ("own", 0, 1, lambda rate, **_: -np.expm1(-rate)),
        ("sliced", 2, 0, lambda b, **_: special.expit(-3 * b)),
        ("tallied", 4, 1, lambda rate, **_: stats.poisson.cdf(1, rate)),
        ("residual", 1, 0.5, lambda m, **_: stats.laplace.cdf(0.5, m)),
        ("weighed", 0, 0, lambda p, **_: 1 - p),
        # From the first value alone, and not from the one before it.
        ("series", 1, 1, lambda b, **_: stats.norm.cdf(1, 4 * b**2, np.hypot(1, b))),
    ],
)  # fmt: skip
def test_replicates_have_the_distribution_that_was_written(fit, outcome, entry, limit, chance):
    exact = chance(**{name: fit.draws(name) for name in ("m", "b", "rate", "p")})
    assert_mean((fit.draws(f"{outcome}_rep")[..., entry] <= limit) - exact, 0)


def test_rows_of_a_multivariate_outcome_are_drawn_together(fit):
    noise = fit.draws("paired_rep")[:, :, 0] - np.stack([fit.draws("m"), fit.draws("b")], axis=-1)
    assert_mean(noise.prod(axis=-1), 0.5)


def test_a_missing_generator_blocks_only_the_draws_of_its_outcome(fit):
    with pytest.raises(bk.ModelError, match=r"(?s)bare_lpdf\(undrawn.*Define bare_rng"):
        fit.plot_predictive("undrawn")
    assert "censoring" in fit.plot_predictive("time").legends[0].get_texts()[1].get_text()


@pytest.mark.parametrize(
    ("outcome", "new", "mean"),
    [
        ("cut", {"A": 1}, lambda m, **_: m + stats.norm.pdf(0.5 - m) / stats.norm.sf(0.5 - m)),
        ("time", {"B": 1}, lambda m, rate, **_: stats.gumbel_r.mean(m, rate)),
        ("mixed", {"C": 1}, lambda m, p, **_: p * (m - 3) + (1 - p) * 3),
        ("inflated", {"D": 1}, lambda rate, p, **_: (1 - p) * rate),
        ("hurdled", {"E": 1}, lambda rate, p, **_: (1 - p) * rate / -np.expm1(-rate)),
        ("counted", {"X": [[3, 1]]}, lambda m, b, **_: np.exp(m + 2 * b)),
        ("sliced", {"dose": [9]}, lambda b, **_: special.expit(9 * b)),
    ],
)
def test_the_expected_outcome_is_its_mean(fit, outcome, new, mean):
    found = fit.predict(new, outcome=outcome, seed=1)
    exact = mean(**{name: fit[name] for name in ("m", "b", "rate", "p")})
    np.testing.assert_allclose(found["expected"][:, 0], exact, rtol=1e-6)
    assert_mean(found.draws("new_measurement")[..., 0] - found.draws("expected")[..., 0], 0)


@pytest.mark.parametrize(("outcome", "call"), [("series", "kfold"), ("joint", "kfold"), ("series", "predict"), ("joint", "predict")])  # fmt: skip
def test_observations_that_rest_on_each_other_are_not_taken_apart(fit, outcome, call):
    arguments = [{}] if call == "predict" else []
    with pytest.raises(bk.ModelError, match=f"cannot be derived from .*\n *{outcome}"):
        getattr(fit, call)(*arguments, outcome=outcome)


def test_a_far_tail_keeps_its_probability(fit):
    from bayeskit.workflow.evaluation import Evaluator, checks_of
    from bayeskit.workflow.scores import derived_scores
    from bayeskit.workflow.terms import TermTable

    result = fit._result
    evaluator = Evaluator.of(result, checks_of(result.program, ""), "")
    evaluator.values.update(far=np.exp([9.0, 12]))
    try:
        found = derived_scores(result, TermTable.of(evaluator), "", "far").values()
    finally:
        evaluator.values.update(far=DATA["far"])
    np.testing.assert_allclose(found, stats.norm.logsf([9, 12], fit["m"][:, None]), rtol=1e-5)


def test_random_data_are_the_fits_own_and_each_prediction_has_new_noise(fit):
    one, other = (fit.predict({"V": 1}, outcome="shaken") for _ in range(2))
    np.testing.assert_allclose(one["expected"][:, 0], fit["m"] + fit["shown"])
    noise = [own.draws("new_measurement") - own.draws("expected") for own in (one, other)]
    assert_mean((noise[0] * noise[1])[..., 0], 0)
