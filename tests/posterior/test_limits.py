"""Chance among thousands of scalars raises no alarm, and one real fault among them does."""

import re

import numpy as np
import pytest
from scipy.signal import lfilter
from support import PROGRAMS, fit_of

import bayeskit as bk

SHAPE = (4, 500)


def chains(ess, entries, seed=0):
    """Simulated stationary normal chains with this effective sample size."""
    time = np.prod(SHAPE) / ess
    correlation = (time - 1) / (time + 1)
    scale = np.sqrt(1 - correlation**2)
    noise = np.random.default_rng(seed).normal(size=(*SHAPE, entries))
    noise[:, 0] /= scale
    return lfilter([scale], [1, -correlation], noise, axis=1)


@pytest.fixture(scope="module")
def many():
    random = np.random.default_rng(0)
    data = {"X": random.normal(size=(300, 8)), "y": random.integers(0, 2, 300), "J": 1, "gap": 0}
    data["rows"] = random.normal(size=(1500, 8))
    return bk.fit(PROGRAMS / "many_scalars.stan", data, seed=1, draws=500)


def test_thousands_of_generated_quantities_cause_no_warning_and_no_rerun(many):
    assert many.diagnose().ok
    assert not any("discarded" in note for note in many.record.notes)


def test_constants_up_to_rounding_print_as_constants(many):
    assert np.ptp(many["correlations"][:, 2, 2]) > 0
    assert np.ptp(many["nothing"]) > 0
    rows = {line.split()[0]: line.split()[1:] for line in str(many).splitlines() if line}
    assert rows["correlations[3,3]"] == ["1.00", "0.00", "0.00", *["1.00"] * 5, "NaN", "NaN"]
    assert rows["nothing"] == [*["0.00"] * 8, "NaN", "NaN"]
    assert max(map(len, str(many).splitlines())) <= 100
    assert many.plot_density("correlations[3,3]").axes[0].get_ylabel() == "Probability"


def test_the_verdict_counts_the_rows_of_the_table_that_miss_by_chance():
    fit = fit_of({"x": chains(800, 1500)})
    table = fit.summary()
    assert fit.diagnose().ok
    assert f"R-hat is at most {table['Rhat'].max():.3f}" in repr(fit.diagnose())
    missed = int(re.search(r"missed by (\d+) of the 1,500 entries of x", repr(fit.diagnose()))[1])
    assert missed >= (table["Rhat"] > 1.01).sum() > 10


def test_a_short_variable_is_held_to_the_limits_as_they_stand():
    values = chains(800, 1500)
    worst = np.argsort(fit_of({"x": values}).summary()["Rhat"].to_numpy())[-10:]
    verdict = fit_of({"x": values, "few": values[..., worst]}).diagnose()
    assert "for few[" in verdict.problems["rhat"]
    assert "x[" not in repr(verdict)


def in_first_chain(change):
    values = chains(2000, 1, seed=1)
    values[0] = change(values[0])
    return values


@pytest.mark.parametrize(
    "faulty",
    [
        chains(150, 1, seed=1),
        in_first_chain(lambda x: x + 0.5),
        in_first_chain(lambda x: x * 1.6),
        in_first_chain(lambda x: np.where(np.arange(500)[:, None] < 40, -4, x)),
        in_first_chain(lambda x: x + 3) > 2.5,
        in_first_chain(lambda x: x * 0),
    ],
    ids=["slow", "shifted", "wider", "stuck in a tail", "indicator", "stuck"],
)
def test_one_fault_among_many_is_named_alone(faulty):
    verdict = fit_of({"x": np.concatenate([faulty, chains(1200, 500)], axis=2)}).diagnose()
    assert set(re.findall(r"x\[\d+\]", repr(verdict))) == {"x[1]"}


def test_a_long_variable_that_mixes_slowly_throughout_fails():
    assert "bulk_ess" in fit_of({"x": chains(300, 200)}).diagnose().problems


def test_one_short_run_of_a_rare_event_raises_no_alarm():
    events = (chains(2000, 200) > 2.8).astype(int)
    events[0, 100:112, 0] = 1
    fit = fit_of({"x": events})
    assert fit.summary().loc["x[1]", "n_eff"] < 400
    assert fit.diagnose().ok
