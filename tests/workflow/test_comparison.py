import numpy as np
import pytest
from scipy import stats
from support import ERRORS, radon_tables

import bayeskit as bk

TIMES = np.random.default_rng(1).exponential(3, 40)


def test_loo_is_exact_leave_one_out_of_a_conjugate_model():
    fit = bk.fit("exponential", {"y": TIMES, "prior_shape": 2, "prior_rate": 5}, draws=4000, seed=1)
    exact = stats.lomax.logpdf(TIMES, 2 + len(TIMES) - 1, scale=5 + TIMES.sum() - TIMES)
    ratios = np.exp(-fit["log_lik"])
    error = ratios.std(axis=0) / ratios.mean(axis=0) / np.sqrt(fit.diagnose().min_ess)
    assert np.all(np.abs(fit.loo().elpd_i.to_numpy() - exact) < ERRORS * error)


def test_an_outlier_gets_advice():
    fit = bk.fit("exponential", {"y": [*TIMES[:10], 500]}, seed=1)
    with pytest.warns(
        bk.SamplingWarning, match=r"1 of 11 observations: log_lik\[11\].*heavier tails"
    ):
        fit.loo()


def test_compare_ranks_with_unrounded_values(radon):
    pooled = bk.fit("regression", bk.Data(radon_tables()[0], X=["x"]), seed=1)
    table = bk.compare({"pooled": pooled, "grouped": radon})
    assert list(table.index) == ["grouped", "pooled"]
    assert table.loc["pooled", "elpd"] == pytest.approx(pooled.loo().elpd, rel=1e-12)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TIMES[1:], "40 observations and b to 39"),
        (TIMES[::-1], "different observations"),
        (TIMES * 2, "different observations"),
    ],
)
def test_compare_refuses_other_observations(other, message):
    a, b = (bk.fit("exponential", {"y": y}, seed=1) for y in (TIMES, other))
    with pytest.raises(bk.DataError, match=message):
        bk.compare({"a": a, "b": b})


def test_other_censoring_is_refused_and_other_predictors_are_not():
    model = bk.Model(
        code="""data { int N; vector[N] y; array[N] int event, x; } parameters { real<lower=0> r; }
        model { r ~ gamma(sum(event), sum(y)); }
        generated quantities { vector[N] log_lik; for (i in 1:N) { real own = r + x[i];
            if (event[i]) log_lik[i] = exponential_lpdf(y[i] | own);
            else log_lik[i] = exponential_lccdf(y[i] | own); } }"""
    )
    a, b, c = (
        bk.fit(model, {"y": TIMES, "event": event * 20, "x": [x] * 40}, seed=1, min_ess=400)
        for event, x in (([1, 0], 0), ([1, 0], 1), ([0, 1], 0))
    )
    assert list(bk.compare({"b": b, "a": a}).index) == ["a", "b"]
    with pytest.raises(bk.DataError, match="different observations"):
        bk.compare({"a": a, "c": c})


def test_other_trials_and_prior_draws_are_refused():
    a, b = (bk.fit("common_rate", {"k": [3, 4, 5], "n": [n] * 3}, seed=1) for n in (10, 99))
    with pytest.raises(bk.DataError, match="different observations"):
        bk.compare({"a": a, "b": b})
    with pytest.raises(bk.ModelError, match="these are of the prior"):
        bk.compare({"a": a, "prior": a.prior()})


def test_another_scale_is_refused_and_a_shift_or_a_jacobian_is_not():
    def fitted(term):
        code = f"""data {{ int N; vector[N] y; }} parameters {{ real m; }}
            model {{ m ~ normal(0.5, 0.01); }}
            generated quantities {{ vector[N] log_lik; for (i in 1:N) log_lik[i] = {term}; }}"""
        return bk.fit(bk.Model(code=code), {"y": TIMES}, seed=1, min_ess=400)

    plain = bk.fit("exponential", {"y": TIMES}, seed=1)
    logged = fitted("normal_lpdf(log(y[i]) - m | 0, 1)")
    with pytest.raises(bk.DataError, match="log_lik of logged is not a density of y itself"):
        bk.compare({"plain": plain, "logged": logged})
    adjusted = fitted("normal_lpdf(log(y[i]) - m | 0, 1) - log(y[i])")
    table = bk.compare({"plain": plain, "adjusted": adjusted})
    exact = stats.lognorm.logpdf(TIMES, 1, scale=np.exp(0.5)).sum()
    assert table.loc["adjusted", "elpd"] == pytest.approx(exact, abs=0.1)
