"""What several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import bayeskit as bk
from bayeskit.data.check import StanData
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import FIXED, Record, Result
from bayeskit.settings import Settings

PROGRAMS = Path(__file__).parent / "programs"
EXACT = pd.read_csv(Path(__file__).with_name("exact_posteriors.csv"), comment="#", index_col=[0, 1])
EXACT = EXACT.sort_index()

# Five standard errors, not four: the suite makes about a thousand such comparisons.
ERRORS = 5


def outside_file(name):
    path = Path(__file__).parents[2] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} may not be redistributed and is not beside this checkout")
    return path


def assert_mean(draws, expected, what=""):
    draws = np.asarray(draws, float)
    error = array_stats.mcse(draws, method="mean")
    assert abs(draws.mean() - expected) < ERRORS * error, f"{what}: {draws.mean()} vs {expected}"


def assert_matches(draws, exact, what=""):
    """Compare (chain, draw) values with exact figures, within ArviZ's Monte Carlo error."""
    assert_mean(draws, exact["mean"], f"mean of {what}")
    assert_mean((draws - exact["mean"]) ** 2, exact["sd"] ** 2, f"variance of {what}")
    for key, quantile in exact.dropna().filter(regex="^q").items():
        assert_mean(draws <= quantile, float(key[1:]) / 100, f"{key} of {what}")


def radon_tables():
    """Simulated homes in six counties, and the counties in an order of their own."""
    random = np.random.default_rng(0)
    names = ["PINE", "AITKIN", "Ölfus", "NA", "LAKE", "COOK"]
    counties = pd.DataFrame({"county": names, "u": np.arange(6.0) - 2.5})
    which, x = random.integers(0, 6, 180), random.normal(size=180)
    level = 1 + counties["u"].to_numpy() + random.normal(0, 0.6, 6)
    y = level[which] - 0.7 * x + random.normal(0, 0.5, 180)
    return pd.DataFrame({"county": np.array(names)[which], "x": x, "y": y}), counties


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def fit_of(arrays, code="", data=None):
    """A fit that holds simulated (chain, draw, ...) arrays, with no sampler behind them."""
    program = bk.Model(code=code).program
    record = Record(model="m", algorithm=FIXED, date="", for_checks=program.for_checks)
    return bk.Fit(Result(program, Draws(arrays), {}, StanData(data or {}), Settings(), record))
