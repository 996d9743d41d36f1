"""Approximations of simulated data: near the exact posterior in any units, or refused."""

import numpy as np
import pytest
from support import PROGRAMS

import bayeskit as bk

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=60)
Y = 1 + 2 * X + RANDOM.normal(size=60)


def assert_near(draws, mean, sd):
    """The limits that the manual gives."""
    assert abs(draws.mean() - mean) < sd / 2
    assert abs(np.log2(draws.std() / sd)) < 0.5


@pytest.mark.parametrize("unit", [1e-8, 1e4, 1e8])
@pytest.mark.parametrize("method", ["pathfinder", "laplace", "advi"])
def test_a_line_in_any_units(method, unit):
    fit = bk.approximate("line", {"x": X, "y": Y * unit, "sigma": unit}, method=method, seed=1)
    assert_near(fit["a"] / unit, np.polyfit(X, Y, 1)[0], 1 / np.sqrt(60 * X.var()))


@pytest.mark.parametrize("method", ["pathfinder", "advi"])
def test_a_method_that_fails_gives_way_to_laplace_and_says_so(method):
    data = {"shape": 1, "X": np.c_[X + 1e6, np.ones(60)], "y": Y}
    fit = bk.approximate(PROGRAMS / "modes.stan", data, method=method, draws=400, seed=1)
    line, covariance = np.polyfit(X, Y, 1, cov=True)
    assert fit["b"].shape == (400, 2)
    assert_near(fit["b[1]"], line[0], np.sqrt(covariance[0, 0]))
    assert fit.record.algorithm == "Laplace"
    assert f"the {method} approximation failed" in str(fit).lower()


def test_laplace_with_a_wrong_curvature_is_refused():
    data = {"shape": 2, "X": np.c_[X * 1e8, np.ones(60)], "y": 1.0 * (Y > 1)}
    with pytest.raises(bk.SamplingError, match="measured the curvature at the mode wrongly"):
        bk.approximate(PROGRAMS / "modes.stan", data, method="laplace", seed=1)


def test_laplace_needs_a_mode_and_advi_does_not():
    data = {"shape": 5, "X": np.zeros((8, 0)), "y": X[:8]}
    with pytest.raises(bk.SamplingError, match="Laplace needs one"):
        bk.approximate(PROGRAMS / "modes.stan", data, method="laplace", seed=1)
    assert bk.approximate(PROGRAMS / "modes.stan", data, method="advi", seed=1)["b"].shape[1] == 8


def test_one_wrong_sd_among_many_is_seen():
    def advi(scales):
        data = {"shape": 10, "X": scales[:, None], "y": np.zeros(250)}
        return bk.approximate(PROGRAMS / "modes.stan", data, method="advi", seed=1)

    assert advi(np.ones(250)).record.algorithm == "ADVI"
    with pytest.raises(bk.SamplingError, match=r"ADVI approximation failed: the (sd|mean) of b"):
        advi(np.r_[1e-9, np.ones(249)])
