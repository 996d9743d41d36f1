"""Each check, on simulated draws with one known fault."""

import numpy as np
import pytest

from bayeskit import Model
from bayeskit.data.check import StanData
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import NUTS, Record, Result
from bayeskit.settings import Settings


def verdict(spoil, draws=1000):
    random = np.random.default_rng(1)
    arrays = {
        "x": random.normal(size=(4, draws, 2)),
        "one": np.ones((4, draws)),
        "log0": np.full((4, draws), -np.inf),
    }
    sampler = {
        "divergent__": np.zeros((4, draws), bool),
        "treedepth__": np.full((4, draws), 3),
        "accept_stat__": np.full((4, draws), 0.9),
        "energy__": random.normal(size=(4, draws)),
    }
    spoil(arrays | sampler)
    record = Record(model="m", algorithm=NUTS, date="")
    return diagnose(
        Result(Model(code="").program, Draws(arrays), sampler, StanData(), Settings(), record)
    )


def put(name, index, value):
    def spoil(arrays):
        arrays[name][index] = value(arrays[name][index]) if callable(value) else value

    return spoil


def test_constants_raise_no_alarm():
    assert verdict(lambda arrays: None).ok


@pytest.mark.parametrize(
    ("spoil", "check", "words"),
    [
        (put("divergent__", (0, slice(3)), True), "divergences", "3 of 4,000"),
        (put("treedepth__", (1, 5), 10), "treedepth", "max_treedepth=12"),
        (put("energy__", 2, np.cumsum), "bfmi", "in chain 3"),
        (put("x", (0, ..., 1), lambda x: x + 1), "rhat", "for x[2] (1."),
        (put("x", (0, ..., 1), lambda x: x * 3), "rhat", "for x[2] (1."),
        (put("x", (..., 0), lambda x: x[:, :40].repeat(25, axis=1)), "bulk_ess", "for x[1]"),
        (put("x", (slice(None), slice(100, 150), 0), -9), "tail_ess", "for x[1]"),
        (put("x", 3, 0.5), "stuck", "Chain 4 never moved"),
        (put("x", ..., 0.5), "stuck", "Chain 1, 2, 3, 4"),
        (put("x", (0, 0, 0), np.nan), "nan", "draws of x are NaN"),
        (put("x", (0, 0, 0), np.inf), "nan", "draws of x are NaN, infinite"),
    ],
)
def test_each_fault_is_named(spoil, check, words):
    found = verdict(spoil)
    assert not found.ok
    assert words in found.problems[check]


def test_a_check_that_cannot_run_is_not_a_pass():
    assert "too few to check" in repr(verdict(lambda arrays: None, draws=3))
