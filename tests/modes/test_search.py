"""Modes of simulated data, against answers found without Stan."""

import numpy as np
import pytest
from scipy import optimize, special
from support import PROGRAMS

import bayeskit as bk

NORMAL, LOGISTIC, MIXTURE, SHARES, CENTRED, WALL, MEDIAN, COVARIANCE, COUNTS, MANY = range(1, 11)
DIRECTION = 11

RANDOM = np.random.default_rng(1)
X, ONES = RANDOM.normal(size=50), np.ones(50)
Y = 1 + 2 * X + RANDOM.normal(size=50)
WON = 1.0 * (Y + 2 * RANDOM.normal(size=50) > 1)
TWO_CLUSTERS = np.r_[RANDOM.normal(-4, 1, 15), RANDOM.normal(4, 1, 35)]


def mode(shape, predictors, y, **options):
    data = {"shape": shape, "X": np.reshape(predictors, (len(y), -1)), "y": y}
    return bk.optimize(PROGRAMS / "modes.stan", data, **options)


@pytest.mark.parametrize(
    ("x_unit", "y_unit", "origin"),
    [(1, 1, 0), (1e-8, 1, 0), (1e8, 1, 0), (1, 1e-8, 0), (1, 1e8, 0), (1, 1, 1e6)],
)
def test_least_squares_in_any_units(x_unit, y_unit, origin):
    found = mode(NORMAL, np.c_[X * x_unit + origin, ONES], Y * y_unit + origin)
    line = np.polyfit(X, Y, 1)
    assert found["b[1]"] * x_unit / y_unit == pytest.approx(line[0], rel=1e-3)
    assert found["sigma[1]"] / y_unit == pytest.approx(np.std(Y - np.polyval(line, X)), rel=1e-3)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_logistic_regression_in_any_units(unit):
    design = np.c_[X, ONES]
    exact = optimize.root(lambda b: (WON - special.expit(design @ b)) @ design, [0, 0]).x
    found = mode(LOGISTIC, design * [unit, 1], WON)
    assert found["b"] * [unit, 1] == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-8, 1e4])
def test_a_covariance_matrix_in_any_units(unit):
    found = mode(COVARIANCE, np.c_[X, Y] * unit, Y)
    assert found["Sigma"][0] / unit**2 == pytest.approx(np.cov(X, Y, bias=True), rel=0.01)


@pytest.mark.parametrize("unit", [1e-8, 1e3, 1e8])
def test_bundled_models_in_any_units_and_with_any_seed(unit):
    x, y = X[:10], Y[:10] * unit
    slope = np.polyfit(x, y, 1)[0]
    line = bk.optimize("line", {"x": x, "y": y, "sigma": unit})
    assert line["a"] == pytest.approx(slope, rel=1e-3, abs=0)
    one, two = (bk.optimize("regression", {"X": x[:, None], "y": y}, seed=s) for s in (1, 2))
    assert one["b[1]"] == two["b[1]"] == pytest.approx(slope, rel=1e-3, abs=0)


def test_many_parameters_in_many_units():
    random = np.random.default_rng(2)
    sds = 10 ** random.uniform(-6, 6, 400)
    centres = random.normal(0, 10 * sds)
    assert np.abs((mode(MANY, sds, centres)["b"] - centres) / sds).max() < 0.01


def test_modes_at_a_bound():
    rate, shares = bk.optimize("rate", {"k": 0, "n": 10}), mode(SHARES, [], [3, 0, 0, 9])
    assert rate["theta"] == pytest.approx(0, abs=1e-6)
    assert shares["p"][0] == pytest.approx([0.25, 0, 0, 0.75], abs=1e-4)
    assert "theta is at a bound" in repr(rate)
    assert "p is at a bound" in repr(shares)


def test_a_mode_at_a_kink():
    assert mode(MEDIAN, ONES[1:], Y[1:])["b[1]"] == pytest.approx(np.median(Y[1:]), abs=0.01)
    costs = np.r_[0, 0, ONES, ONES]
    equations = np.c_[X, ONES, np.eye(50), -np.eye(50)]
    bounds = [(None, None)] * 2 + [(0, None)] * 100
    exact = optimize.linprog(costs, A_eq=equations, b_eq=Y, bounds=bounds).x[:2]
    assert mode(MEDIAN, np.c_[X, ONES], Y)["b"] == pytest.approx(exact, abs=0.01)


def test_a_unit_vector():
    assert mode(DIRECTION, [], [3, 0, 4])["heading"][0] == pytest.approx([0.6, 0, 0.8], abs=1e-3)


def test_the_highest_mode_unless_inits_choose_another():
    means = np.array([TWO_CLUSTERS[:15].mean(), TWO_CLUSTERS[15:].mean()])
    highest = mode(MIXTURE, np.full((50, 2), 0.3), TWO_CLUSTERS)
    assert highest["b"] == pytest.approx(means, abs=0.01)
    assert "the highest of 2" in repr(highest)
    chosen = mode(MIXTURE, np.full((50, 2), 0.5), TWO_CLUSTERS, inits={"b": [3, -3]})
    assert chosen["b"] == pytest.approx(means[::-1], abs=0.01)


@pytest.mark.parametrize(
    ("shape", "predictors", "y", "message"),
    [
        (NORMAL, np.c_[X, X, ONES], Y, "flat along a change in b"),
        (NORMAL, np.c_[X, 0 * X], Y, "flat along a change in b"),
        (NORMAL, np.c_[X, ONES], 2 * X + 1, "rising as sigma nears its bound"),
        (CENTRED, [], X[:8], "rising as sigma nears its bound"),
        (LOGISTIC, np.c_[X, ONES], 1.0 * (X > 0), "at infinity|without end"),
        (LOGISTIC, np.c_[X, WON * (X > 1), ONES], WON, "at infinity|without end"),
        (COUNTS, ONES, np.tile([4, 5], 25), "at infinity|without limit"),
        (WALL, ONES, Y + 10, "rejects values next to the highest point"),
        (MIXTURE, np.full((50, 2), 0.5), TWO_CLUSTERS, "equally high at different values of b"),
    ],
)
def test_no_mode(shape, predictors, y, message):
    with pytest.raises(bk.SamplingError, match=message) as raised:
        mode(shape, predictors, y)
    assert "ierarchical" not in str(raised.value)


def test_the_schools_have_no_mode():
    with pytest.raises(bk.SamplingError, match=r"No mode was found: .*tau"):
        bk.optimize("schools", bk.example_data("schools"))
