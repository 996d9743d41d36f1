"""A rewritten program has the posterior that the user wrote, whatever its tuning."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from support import PROGRAMS, assert_mean

import bayeskit as bk
from bayeskit.cmdstan.density import visit
from bayeskit.cmdstan.session import Session, open_session
from bayeskit.progress import Progress
from bayeskit.tuning import rewritten
from bayeskit.tuning.packing import Packing

pytestmark = pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")

HIERARCHIES = PROGRAMS / "hierarchies.stan"
SCALES = np.linspace(0, 12, 6001)[1:] - 0.001
STRENGTHS = {"weak": [1] * 12, "strong": [400] * 12, "mixed": [1, 3, 400] * 4}


def simulated(strength="mixed", **changes):
    random, n = np.random.default_rng(1), 2 * np.array(STRENGTHS[strength])
    se = 2 / np.sqrt(n)
    y, k = random.normal(random.normal(1, 0.5, 12), se), random.binomial(n, random.beta(9, 9, 12))
    return {"y": y, "se": se, "k": k, "n": n, "is_squared": 0} | changes


def exact_scales(data):
    """By quadrature: the posterior density of tau and of omega on SCALES."""
    precision = 1 / (SCALES[:, None] ** 2 + data["se"] ** 2)
    total = precision.sum(axis=1) + 1 / 25
    squares = precision @ data["y"] ** 2 - (precision @ data["y"]) ** 2 / total
    tau = (np.log(precision).sum(axis=1) - np.log(total) - squares - SCALES**2 / 4) / 2
    z = np.linspace(-7, 7, 1401)
    chances = special.expit(SCALES[::5, None] * z)
    groups = (
        stats.binom.pmf(k, n, chances) @ stats.norm.pdf(z)
        for k, n in zip(data["k"], data["n"], strict=True)
    )
    omega = np.interp(SCALES, SCALES[::5], sum(np.log(own + 1e-300) for own in groups)) - SCALES
    return {name: special.softmax(own) for name, own in (("tau", tau), ("omega", omega))}


def assert_exact_scales(fit, data):
    for name, weights in exact_scales(data).items():
        for prob in (0.02, 0.25, 0.5, 0.75, 0.98):
            assert_mean(fit.draws(name) < np.interp(prob, weights.cumsum(), SCALES), prob, name)


@pytest.fixture(scope="module")
def mixed():
    return bk.fit(HIERARCHIES, simulated(), seed=1)


@pytest.mark.parametrize("strength", STRENGTHS)
def test_the_scales_match_quadrature_into_their_tails(strength):
    fit = bk.fit(HIERARCHIES, data := simulated(strength), seed=1)
    assert "theta, z, unseen, scaled, root standardised" in str(fit).replace("\n ", "")
    assert_exact_scales(fit, data)


def test_bounds_still_reject_and_tiny_scales_are_reached(mixed):
    assert mixed["a"].min() > 0
    assert mixed["signed"].min() > 0
    for prob in (0.05, 0.5):  # the first is near 1e-12, where an effect less its mean would cancel
        assert_mean(mixed.draws("tiny") < stats.gamma(0.1, scale=10).ppf(prob), prob)


def test_the_user_sees_their_own_program(mixed, tmp_path):
    plain = bk.fit(HIERARCHIES, simulated(), seed=1, rewrite=False, draws=10)
    assert (plain.record.rewritten_code, plain.settings.rewrite) == ("", False)
    assert list(mixed.summary().index) == list(plain.summary().index)
    assert mixed.record.parameter_columns == plain.record.parameter_columns
    assert mixed.record.code == plain.record.code
    np.testing.assert_allclose(mixed["residual"], simulated()["y"] - mixed["theta"], atol=1e-12)
    np.testing.assert_allclose(mixed["first"], mixed["theta"][:, 0] - mixed["mu"], atol=1e-12)
    assert "bk_standardised" in bk.load(mixed.save(tmp_path / "fit.nc")).record.rewritten_code
    assert list(bk.fit(HIERARCHIES, simulated(), parameters="tau").summary().index) == [
        "tau",
        "lp__",
    ]


def test_lp_is_that_of_the_program_as_written(mixed):
    draws = [n for n in range(4000) if mixed["tiny"][n] > 1e-3][::400]
    inits = [{name: mixed[name][n] for name in mixed.model.program.parameters} for n in draws]
    with open_session(mixed.model.program, mixed.data, 1, Progress(False)) as session:
        visits = visit(session, inits)
    np.testing.assert_allclose(visits.rows[:, 0], mixed["lp__"][draws], atol=1e-6)


def test_two_modes_are_flagged_and_inits_choose_one():
    data = simulated(is_squared=1)
    # Four random starts fall on one side in one run of eight; 5 or more of 10 has odds of 0.4%.
    fits = [
        bk.fit(HIERARCHIES, data, seed=seed, draws=100, parameters="root") for seed in range(10)
    ]
    assert sum(own.diagnose().max_rhat > 1.1 for own in fits) >= 6
    chosen = bk.fit(HIERARCHIES, data, seed=1, draws=100, inits={"root": [-1.4]})
    assert chosen.record.rewritten_code
    assert chosen["root"].max() < 0


def test_a_bad_tuning_gives_the_same_posterior(monkeypatch):
    def badly(*arguments):
        tuning = learn(*arguments)
        effects = {
            number: own._replace(
                precision=3 * own.precision, pull=own.pull._replace(coefficients=own.pull.coefficients + 0.3)
            )
            for number, own in tuning.effects.items()
        }  # fmt: skip
        return replace(tuning, effects=effects)

    learn = rewritten.learn
    monkeypatch.setattr(rewritten, "learn", badly)
    fit = bk.fit(HIERARCHIES, data := simulated("weak"), seed=1)
    assert "standardised" in fit.record.notes[0]
    assert_exact_scales(fit, data)


def test_a_wrong_jacobian_is_caught(monkeypatch):
    def wrongly(self, tuning):
        found = data(self, tuning)
        return found | {"bk_tallies": 1.01 * found["bk_tallies"]}

    data = Packing.data
    monkeypatch.setattr(Packing, "data", wrongly)
    fit = bk.fit(HIERARCHIES, simulated(), seed=1, draws=10)
    assert fit.record.notes[0].endswith("differs from the program as written in the Jacobian.")
    assert not fit.record.rewritten_code


def test_a_wrong_density_is_caught(monkeypatch):
    set_data = Session.set_data
    monkeypatch.setattr(
        Session, "set_data", lambda self, v: set_data(self, v | {"se": 1.001 * v["se"]})
    )
    fit = bk.fit(HIERARCHIES, simulated(), seed=1, draws=10)
    assert fit.record.notes[0].endswith("in the log density.")


@pytest.mark.slow
def test_nested_crossed_heavy_tailed_correlated_and_positive_effects():
    random = np.random.default_rng(1)
    parent, b = np.arange(12) % 4 + 1, random.integers(1, 13, 240)
    data = {"a": random.integers(1, 5, 240), "b": b, "parent": parent, "u": random.normal(size=12)}
    data |= {"x": random.normal(1, 1, 240), "y": random.normal(random.normal(size=(13, 4))[b])}
    fit, plain = (
        bk.fit(PROGRAMS / "effects.stan", data, seed=1, rewrite=own) for own in (True, False)
    )
    effects = fit.record.notes[0].partition(": ")[2].partition(" standardised")[0]
    assert len(effects.split(", ")) == 7
    assert fit.diagnose().ok
    ours, theirs = fit.summary().dropna(), plain.summary().dropna()
    assert (
        abs(ours["mean"] - theirs["mean"]) < 5 * np.hypot(ours["se_mean"], theirs["se_mean"])
    ).all()
    assert ours.loc["m[1]", "n_eff"] > 2 * theirs.loc["m[1]", "n_eff"]


@pytest.mark.parametrize(("predictors", "others"), [(2, 3), (0, 0)])
def test_vectorised_loops_give_the_exact_posterior(predictors, others):
    random = np.random.default_rng(1)
    y, count, seen = (
        random.normal(size=90),
        random.integers(10, size=90),
        random.integers(2, size=90),
    )
    data = {"y": y, "count": count, "seen": seen, "X": random.normal(size=(90, predictors))}
    data["never"] = np.ones(others)
    fit = bk.fit(PROGRAMS / "loops.stan", data, seed=1)
    assert "loops vectorised; the likelihood in Stan's faster form" in fit.record.notes[0]
    halves = count // 2  # as Stan divides integers
    assert_mean(fit.draws("b[1]"), halves @ y / (1 + halves @ halves))
    X = np.column_stack([y[:-1], count[1:] / 2])[seen[1:] == 1]
    exact = np.linalg.solve(np.eye(2) + X.T @ X, X.T @ y[1:][seen[1:] == 1])
    assert_mean(fit.draws("b[3]"), exact[0])
    assert_mean(fit.draws("b[4]"), exact[1])
    assert fit["b[8]"].std() < 0.2  # with no predictors, Stan's GLM would leave it at its prior
    np.testing.assert_allclose(fit["walk[2]"], 1.5 * fit["b[2]"])
    assert "rate worked out afterwards" in fit.record.notes[0]
    np.testing.assert_allclose(fit["rate"], np.exp(fit["b"][:, seen] * y / 2))
    alone = bk.fit(PROGRAMS / "loops.stan", data, seed=1, parameters="rate")
    assert {name.partition("[")[0] for name in alone.summary().index} == {"rate", "lp__"}
    np.testing.assert_array_equal(alone["rate"], fit["rate"])
