"""The pilot's choices, and its safety on hard posteriors. benchmarks/safety.py does more seeds."""

import numpy as np
import pytest
from scipy import stats
from support import PROGRAMS, assert_mean

import bayeskit as bk
from bayeskit.engine import warmup
from bayeskit.workflow import inference

pytestmark = pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")


def fit(kind, **options):
    return bk.fit(PROGRAMS / "hazards.stan", {"kind": kind}, **{"seed": 1} | options)


def test_a_ridge_gets_a_dense_metric_and_short_trajectories():
    ridge = fit(8)
    assert ridge.settings.metric == "dense_e"
    assert ridge.settings.warmup < 500
    assert ridge.to_arviz().sample_stats["n_steps"].mean() < 12
    assert "Warm-up: a pilot of" in str(ridge)
    assert_mean(ridge.draws("x[1]"), 50)
    assert_mean((ridge.draws("x[1]") - ridge.draws("x[2]") - 70) ** 2, 2e-4)


def test_draws_depend_on_the_seed_and_not_on_the_cores():
    assert np.array_equal(fit(8, parallel_chains=1)["x"], fit(8, parallel_chains=4)["x"])
    assert not np.array_equal(fit(8)["x"], fit(8, seed=2)["x"])


@pytest.mark.parametrize(
    "options",
    [
        {"warmup": 333},
        {"warmup": 0},
        {"metric": "diag_e"},
        {"metric": "dense_e"},
        {"metric": "unit_e"},
        {"adapt_delta": 0.7},
        {"max_treedepth": 2},
    ],
)
def test_a_given_option_wins(options):
    found = fit(4, **options)
    assert {name: getattr(found.settings, name) for name in options} == options
    assert found.to_arviz().sample_stats["tree_depth"].max() <= options.get("max_treedepth", 10)


def test_one_switch_gives_stans_defaults():
    used = bk.fit("schools", bk.example_data("schools"), pilot=False).settings
    assert (used.warmup, used.metric, used.adapt_delta, used.max_treedepth) == (
        1000,
        "diag_e",
        0.8,
        10,
    )


def test_a_failed_pilot_falls_back(monkeypatch):
    def fail(*_, **__):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(warmup, "estimate_metric", fail)
    assert np.array_equal(fit(4)["x"], fit(4, pilot=False)["x"])


def test_a_plan_that_does_not_hold_up_is_redone(monkeypatch):
    monkeypatch.setattr(warmup, "estimate_metric", lambda *_, **__: np.array([1e-8, 1, 1, 1]))
    monkeypatch.setattr(warmup, "_has_settled", lambda *_: True)
    redone = fit(4)
    assert "redone with the standard warm-up" in " ".join(redone.record.notes)
    assert_mean(redone.draws("x[1]") ** 2, 1)


def test_long_steps_are_for_normal_posteriors_only_and_are_taken_back(monkeypatch):
    assert (fit(8).settings.adapt_delta, fit(3).settings.adapt_delta) == (0.62, 0.8)
    monkeypatch.setattr(warmup, "non_normality", lambda *_: 0)
    monkeypatch.setattr(warmup, "_has_settled", lambda *_: True)
    assert "redone with adapt_delta=0.8" in " ".join(fit(2).record.notes)


def test_near_a_funnel_a_failure_stands_and_a_narrow_pass_is_redone():
    fits = [fit(9, seed=seed) for seed in range(20)]
    for own in fits:
        verdict, was_redone = own.diagnose(), len(own.record.notes) > 1
        assert was_redone or not 400 <= verdict.min_ess < 700
    assert any(len(own.record.notes) == 1 and not own.diagnose().ok for own in fits)
    # Stan's defaults warn in two runs of three; 7 or fewer of 20 then has odds of 0.4%.
    assert sum(not own.diagnose().ok for own in fits) >= 8


def test_a_bundled_models_short_warmup_gives_way(monkeypatch):
    data = {"k": 3, "n": 9}
    assert bk.fit("rate", data, seed=1).settings.warmup == 250
    assert bk.fit("rate", data, warmup=40).settings.warmup == 40
    monkeypatch.setattr(inference, "_doubts_warmup", lambda *_: True)
    redone = bk.fit("rate", data, seed=1)
    assert redone.settings.warmup == 1000
    assert sum("redone with the standard warm-up" in note for note in redone.record.notes) == 1


def test_two_modes_are_flagged():
    # Four random starts fall on one side in one run of eight; 7 or more of 20 has odds of 1%.
    fits = [fit(1, seed=seed, draws=200) for seed in range(20)]
    assert sum(own.diagnose().max_rhat > 1.1 for own in fits) >= 14


@pytest.mark.parametrize("kind", [2, 7], ids=["funnel", "improper"])
def test_hopeless_posteriors_are_flagged(kind):
    assert not any(fit(kind, seed=seed).diagnose().ok for seed in range(3))


@pytest.mark.parametrize(
    ("kind", "name", "exact"),
    [
        (3, "x[1]", stats.t(3)),
        (3, "s", stats.halfcauchy()),
        (4, "s", stats.expon()),
        (5, "s", stats.gamma(0.5)),
        (6, "x[1]", stats.norm(1e-4, 1e-6)),
        (6, "x[3]", stats.norm(1e6, 1e4)),
    ],
)
def test_hard_posteriors_come_out_right(kind, name, exact):
    draws = fit(kind).draws(name)
    for prob in (0.025, 0.5, 0.975):
        assert_mean(draws < exact.ppf(prob), prob)
