"""ArviZ's functions on our trees. CI runs this file on both ArviZ 0.8 and 1.x."""

import arviz_base
import arviz_plots
import arviz_stats
import numpy as np
import pytest
from scipy import special, stats
from support import ERRORS, PROGRAMS

import bayeskit as bk

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*inplace keyword")

X = np.array([0, -1, 0.5, 1, 2])
ANSWERS = 1.0 * (np.random.default_rng(1).random((8, 5)) < special.expit(X))
GAPS = ANSWERS.copy()
GAPS[2, 3] = GAPS[5, 0] = np.nan
MATRIX, JOINT, REPEATED, FLAT = range(4)


def fit_answers(y, form=MATRIX, x=X):
    data = bk.Data({"form": form, "y": y, "x": x}, allow_nan="y")
    return bk.fit(PROGRAMS / "gaps.stan", data, seed=1)


@pytest.fixture(scope="module")
def gaps():
    return fit_answers(GAPS)


@pytest.fixture(scope="module")
def fit():
    data = bk.Data(bk.example_data("schools"), mu_sd=10, tau_sd=10)
    return bk.fit("schools", data, seed=1, min_ess=400)


@pytest.fixture(scope="module")
def tree(fit):
    tree = fit.to_arviz(checks=True)
    tree["prior"] = fit.prior().to_arviz()["prior"]
    return tree


def function(name):
    module = arviz_plots if name.startswith("plot_") else arviz_stats
    if not hasattr(module, name) and arviz_stats.__version__.startswith("0."):
        pytest.skip("It came with ArviZ 1.")
    return getattr(module, name)


@pytest.mark.parametrize(
    "name",
    "ess eti hdi histogram iqr kde mad mcse mean median mode psense qds rhat std thin var".split(),
)
def test_a_statistic_is_of_each_school(tree, name):
    assert function(name)(tree)["theta"].sizes["n"] == 8


def test_summaries_and_diagnostics(fit, tree):
    table = arviz_stats.summary(tree, "theta", round_to="none")
    np.testing.assert_allclose(table["mean"], fit["theta"].mean(axis=0))
    assert arviz_base.extract(tree)["theta"].sizes == {"n": 8, "sample": len(fit["mu"])}
    assert arviz_stats.bfmi(tree)["energy"].shape == (4,)
    assert arviz_stats.ci_in_rope(tree, (-1, 1))["theta"].shape == (8,)
    assert arviz_stats.ecdf(tree["posterior"].dataset)["theta"].sizes["n"] == 8
    assert len(arviz_stats.psense_summary(tree, var_names=["mu", "tau"])) == 2
    assert arviz_stats.weight_predictions([tree, tree])["observed_data"]["y"].shape == (8,)
    assert "mu" in arviz_stats.bayes_factor(tree, ["mu"])
    assert arviz_stats.residual_r2(tree, pred_mean="theta", summary=False).size == len(fit["mu"])
    assert not function("diagnose")(tree)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_the_loo_family_pairs_each_school_with_itself(fit, tree):
    y, replicates = fit.data["y"], fit["y_rep"]
    weights = special.softmax(-fit["log_lik"], axis=0)
    error = ERRORS * np.sqrt(np.sum(weights**2, axis=0))  # in standard deviations
    expected, _ = arviz_stats.loo_expectations(tree)
    assert expected.dims == ("n",)
    means = np.sum(weights * replicates, axis=0)
    assert np.all(np.abs(expected - means) < error * replicates.std(axis=0))
    pit = arviz_stats.loo_pit(tree)["y"]
    assert np.all(np.abs(pit - np.sum(weights * (replicates <= y), axis=0)) < error / 2)
    rmse = arviz_stats.loo_metrics(tree, kind="rmse", round_to="none").mean
    assert rmse == pytest.approx(np.sqrt(np.mean((y - expected.to_numpy()) ** 2)))
    assert arviz_stats.loo_r2(tree, var_name="y").mean < 1
    assert arviz_stats.loo_score(tree, pointwise=True).pointwise.shape == (8,)
    assert arviz_stats.metrics(tree, kind="rmse").mean > 0
    pointwise = arviz_stats.loo(tree, pointwise=True)
    assert arviz_stats.loo_i(0, tree).elpd == pytest.approx(pointwise.elpd_i[0].item())
    assert arviz_stats.loo_subsample(tree, 4).n_data_points == 8
    arviz_plots.plot_khat(pointwise)
    arviz_plots.plot_compare(arviz_stats.compare({"a": tree, "b": tree}))
    assert function("loo_influence")(tree)[0].sizes == {"n": 8}


def drawn(collection):
    """How many lines, points and patches the figure has."""
    panels = collection.viz["figure"].item().axes
    return sum(len([*panel.lines, *panel.collections, *panel.patches]) for panel in panels)


@pytest.mark.parametrize(
    "name",
    """autocorr bf convergence_dist dgof dgof_dist dist ess ess_evolution forest mcse pair parallel
    prior_posterior psense_dist psense_quantities rank rank_dist ridge trace trace_dist""".split(),
)
def test_plots_of_parameters(tree, name):
    names = ["mu"] if name == "bf" else ["mu", "tau"]
    few = tree.isel(draw=slice(30))  # ArviZ 0.8 simulates at length for each draw's rank
    assert drawn(function(f"plot_{name}")(few, var_names=names))


@pytest.mark.parametrize(
    "name",
    "energy lm loo_interval loo_pit ppc_dist ppc_dist_pit ppc_interval ppc_pit ppc_tstat".split(),
)
def test_plots_of_the_whole_fit(tree, name):
    assert drawn(function(f"plot_{name}")(tree))


@pytest.mark.parametrize("name", ["loo_pava", "loo_pit", "ppc_pava", "ppc_rootogram"])
def test_plots_of_counts_with_gaps(gaps, name):
    assert drawn(function(f"plot_{name}")(gaps.to_arviz(checks=True)))


def test_a_flat_prior_has_no_sensitivity():
    tree = bk.fit("schools", bk.example_data("schools"), seed=1, min_ess=400).to_arviz(checks=True)
    assert arviz_stats.psense(tree, group="prior")["mu"] < 1e-4


def exact_loo(y):
    """By quadrature, row by row."""
    b = np.linspace(-5, 5, 2001)[:, None]
    seen = ~np.isnan(y)
    terms = stats.bernoulli.logpmf(y[seen], special.expit(b * np.broadcast_to(X, y.shape)[seen]))
    joint = stats.norm.logpdf(b) + terms.sum(axis=1, keepdims=True)
    return special.logsumexp(joint) - special.logsumexp(joint - terms, axis=0)


@pytest.mark.parametrize("y", [ANSWERS, GAPS], ids=["whole", "gaps"])
def test_loo_takes_constant_entries_and_leaves_out_missing_ones(y):
    fit, seen = fit_answers(y), ~np.isnan(y)
    tree = fit.to_arviz(checks=True)
    groups = [tree[group]["y"] for group in ("log_likelihood", "posterior_predictive")]
    assert groups[0].dims[2:] == groups[1].dims[2:] == tree["observed_data"]["y"].dims
    np.testing.assert_array_equal(np.ravel(tree["observed_data"]["y"]), y[seen])
    np.testing.assert_array_equal(np.ravel(groups[1]), fit["y_rep"][:, seen].ravel())
    ratios = np.exp(-fit["log_lik"][:, seen])
    error = ratios.std(axis=0) / ratios.mean(axis=0) / np.sqrt(fit.diagnose().min_ess)
    for estimate in (fit.loo(), arviz_stats.loo(tree, pointwise=True)):
        assert estimate.n_data_points == seen.sum()
        assert estimate.pareto_k.max() < 0.7
        assert np.all(np.abs(np.ravel(estimate.elpd_i) - exact_loo(y)) < ERRORS * error + 1e-12)
    assert arviz_stats.loo_pit(tree)["y"].shape == tree["observed_data"]["y"].shape


def test_the_other_checks_take_gaps_and_a_file_keeps_what_the_tree_leaves_out(gaps, tmp_path):
    assert "3,4" not in gaps.to_arviz()["observed_data"]["y_dim_0"]
    assert gaps.sensitivity().loc["b", "likelihood"] > 0
    table = bk.compare({"flat": fit_answers(GAPS, x=0 * X), "sloped": gaps})
    assert table.loc["flat", "elpd"] == pytest.approx(38 * np.log(0.5))
    deviance = -2 * np.nansum(gaps.draws("log_lik"), axis=(2, 3))
    penalty = np.mean([np.var(chain, ddof=1) / 2 for chain in deviance])  # as in R2jags
    assert gaps.dic() == pytest.approx((deviance.mean(), penalty, deviance.mean() + penalty))
    back = bk.load(gaps.save(tmp_path / "fit.nc"))
    for name in gaps:
        np.testing.assert_array_equal(back[name], gaps[name])


def test_a_flattened_matrix_is_scored_but_not_paired_by_a_guess(gaps):
    fit = fit_answers(GAPS, FLAT)
    assert list(fit.to_arviz()["log_likelihood"]) == ["log_lik"]
    assert fit.loo().elpd == pytest.approx(gaps.loo().elpd)


@pytest.mark.parametrize("form", [JOINT, REPEATED])
def test_a_joint_density_is_refused(form):
    with pytest.raises(bk.ModelError, match="not pointwise"):
        fit_answers(ANSWERS, form).loo()
