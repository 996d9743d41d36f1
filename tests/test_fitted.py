import re

import arviz_stats
import numpy as np
import pytest
from scipy import stats

import bayeskit as bk

COLUMNS = ["mean", "se_mean", "sd", "2.5%", "25%", "50%", "75%", "97.5%", "n_eff", "Rhat"]


def row(text, name):
    return next(line.split()[1:] for line in text.splitlines() if line.startswith(f"{name} "))


def test_summary_agrees_with_arviz(schools):
    table = schools.summary()
    assert list(table.columns) == COLUMNS
    assert [*table.index[:3], *table.index[-2:]] == ["mu", "tau", "eta[1]", "theta[8]", "lp__"]
    theirs = arviz_stats.summary(schools.to_arviz(), round_to="none")
    pairs = {
        "mean": "mean",
        "se_mean": "mcse_mean",
        "n_eff": "ess_bulk",
        "Rhat": "r_hat",
    }
    assert table.loc["tau", "sd"] == pytest.approx(schools["tau"].std(ddof=1))
    np.testing.assert_allclose(
        table.loc[theirs.index, list(pairs)], theirs[list(pairs.values())].astype(float)
    )


def test_chosen_rows_probabilities_and_chains(schools):
    table = schools.summary(["tau", "theta[2]"], probs=[0, 0.1])
    assert table.loc["theta[2]", "10%"] == pytest.approx(np.quantile(schools["theta"][:, 1], 0.1))
    assert table.loc["tau", "0%"] == schools["tau"].min()
    by_chain = schools.summary("mu", by_chain=True)
    np.testing.assert_allclose(by_chain["mean"], schools.draws("mu").mean(axis=1))


def test_array_and_frame(schools, types):
    array, frame = schools.to_array(), schools.to_frame()
    assert array.shape == (schools.settings.draws, 4, 19)
    assert array[5, 2, -1] == schools.draws("lp__")[2, 5] == frame.loc[(3, 6), "lp__"]
    assert types.to_frame("counts").dtypes.eq(np.int64).all()
    with pytest.raises(ValueError, match="read-only"):
        schools["mu"][0] = 0


def test_rstan_layout(schools):
    text = str(schools)
    assert text.startswith(
        "Inference for Stan model: schools (version 2).\n4 chains, each with iter="
    )
    assert COLUMNS in [line.split() for line in text.splitlines()]
    assert row(text, "mu")[0] == f"{schools['mu'].mean():.2f}"
    assert re.search(r"using NUTS\(d\w+_e\) at .* with seed 1", text)
    assert f"<th>mu</th><td>{row(text, 'mu')[0]}</td>" in schools._repr_html_()


def test_small_and_large_values_keep_their_digits(types):
    assert float(row(str(types), "tiny")[0]) == pytest.approx(types["tiny"].mean(), rel=0.01)
    assert float(row(str(types), "huge")[3]) == pytest.approx(
        np.quantile(types["huge"], 0.025), abs=0.06
    )


def test_a_big_model_is_truncated_and_checks_stay_out(radon):
    text = str(radon)
    assert len(text.splitlines()) < 60
    assert all(name in text for name in ("alpha[COOK]", "y_new[1]", "lp__", "more rows"))
    assert "log_lik" not in text
    assert "y_new[180]" in radon.format()


def test_tables_leave_out_the_checks_unless_they_are_named(radon, schools):
    for fit, observations in ((radon, 180), (schools, 8)):
        names = list(fit.summary().index)
        assert not any(name.startswith(("log_lik", "lprior", "y_rep")) for name in names)
        assert list(fit.to_frame()) == names
        assert fit.to_array().shape[2] == len(names)
        assert len(fit.summary("log_lik")) == fit.to_array("y_rep").shape[2] == observations
        np.testing.assert_array_equal(fit.to_frame("log_lik"), fit["log_lik"])


def test_labels_are_escaped_in_html():
    data = {"k": {"<b>": 1, "$x^$": 5, "c": 3}, "n": [9, 9, 9]}
    fit = bk.fit("grouped_rates", data, seed=1, min_ess=400)
    assert "theta[&lt;b&gt;]" in fit._repr_html_()
    fit.plot_trace("theta").canvas.draw()


def test_jags_layout(types):
    fit = bk.fit("rate", {"k": 5, "n": 10}, chains=2, draws=2000, seed=1)
    text = fit.format("jags")
    assert "n.sims = 4000 iterations saved" in text
    assert "mu.vect sd.vect" in text
    deviance = -2 * stats.binom.logpmf(5, 10, fit["theta"])
    assert row(text, "deviance")[0] == f"{deviance.mean():.3f}"
    assert (
        f"pD = {deviance.var() / 2:.1f} and DIC = {deviance.mean() + deviance.var() / 2:.1f}"
        in text
    )
    assert "dic() says why" in types.format("jags")
    assert "Time-series SE" in types.format("coda")


def test_highest_density_interval_of_a_skewed_posterior():
    fit = bk.fit("rate", {"k": 0, "n": 9}, draws=4000, seed=1)
    narrow, central = (fit.estimates(interval=kind).loc["theta"] for kind in ("hdi", "eti"))
    exact = stats.beta(1, 10)
    assert exact.cdf(narrow[["lower", "upper"]]) == pytest.approx([0, 0.95], abs=0.015)
    assert exact.cdf(central[["lower", "upper"]]) == pytest.approx([0.025, 0.975], abs=0.015)


def test_interval_plot_shows_the_right_numbers(schools):
    axis = schools.plot_intervals("tau").axes[0]
    ends = [lines.get_segments()[0][:, 0] for lines in axis.collections]
    np.testing.assert_allclose(ends, np.quantile(schools["tau"], [[0.025, 0.975], [0.1, 0.9]]))
    assert axis.lines[0].get_xdata()[0] == pytest.approx(schools["tau"].mean())


@pytest.mark.parametrize("kind", ["trace", "density", "histogram", "trace_density", "intervals"])
def test_every_plot_draws_every_type(types, kind):
    figure = getattr(types, f"plot_{kind}")(["z", "counts", "tiny", "huge"])
    figure.canvas.draw()
    assert all(axis.get_xlabel() and axis.has_data() for axis in figure.axes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit["thta"], "Did you mean 'theta'"),
        (lambda fit: fit["theta[0]"], r"no theta\[0\]. It has theta\[1\]"),
        (lambda fit: fit.summary(probs=[95]), "from 0 to 1"),
        (lambda fit: fit.summary("mu", "tau"), "from 0 to 1"),
        (lambda fit: fit.summary(0.9), "no variable '0.9'"),
        (lambda fit: fit.format("bugs"), "must be one of 'stan'"),
        (lambda fit: fit.probability("theta > 0"), "has several elements"),
        (lambda fit: fit.probability("0 < mu < 1"), "Write one comparison"),
        (lambda fit: fit.probability(fit["theta"] > 0), "once for each draw"),
    ],
)
def test_refusals(schools, call, message):
    with pytest.raises(bk.OptionError, match=message):
        call(schools)
