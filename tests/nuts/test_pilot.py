"""The pilot's choices, and its safety on hard posteriors. benchmarks/safety.py does more seeds."""

import numpy as np
import pytest
from scipy import stats
from support import PROGRAMS, assert_mean

import bayeskit as bk
from bayeskit.cmdstan import csv_files
from bayeskit.nuts import pilot, retries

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

    monkeypatch.setattr(pilot, "estimate_metric", fail)
    assert np.array_equal(fit(4)["x"], fit(4, pilot=False)["x"])


def test_a_plan_that_does_not_hold_up_is_redone(monkeypatch):
    monkeypatch.setattr(pilot, "estimate_metric", lambda *_, **__: np.array([1e-8, 1, 1, 1]))
    monkeypatch.setattr(pilot, "_has_settled", lambda *_: True)
    redone = fit(4)
    assert "redone with the standard warm-up" in " ".join(redone.record.notes)
    assert_mean(redone.draws("x[1]") ** 2, 1)


def test_long_steps_are_for_normal_posteriors_only_and_are_taken_back(monkeypatch):
    assert (fit(8).settings.adapt_delta, fit(3).settings.adapt_delta) == (0.62, 0.8)
    monkeypatch.setattr(pilot, "non_normality", lambda *_: 0)
    monkeypatch.setattr(pilot, "_has_settled", lambda *_: True)
    monkeypatch.setattr(retries, "_needs_full_warmup", lambda *_: False)
    alone, together = (fit(2, parallel_chains=at_once) for at_once in (1, 4))
    assert "0.62 until a divergence" in alone.record.notes[0]
    assert alone.settings.adapt_delta == 0.8
    assert np.array_equal(alone["x"], together["x"])  # however far the first try had got
    assert fit(2, adapt_delta=0.62).diagnose().divergences


def test_a_growing_file_is_searched_for_divergences_by_whole_rows(tmp_path):
    path = tmp_path / "output.csv"
    path.write_text("# 1,1,1,1,1,1,1\n-3,1,1,1,1,0,1\n-4,1")
    found, offset = csv_files.divergence_after(path, 0)
    path.write_text(path.read_text() + ",1,1,1,0,1,1,1,1\n")
    assert (found, csv_files.divergence_after(path, offset)[0]) == (False, False)
    path.write_text(path.read_text() + "-5,1,1,1,1,1,1\n")
    assert csv_files.divergence_after(path, offset)[0]


def test_a_chain_lost_among_overflows_starts_afresh():
    fits = [fit(11, seed=seed) for seed in range(6)]
    assert all(own.record.notes[0].startswith("Warm-up: a pilot") for own in fits)
    assert_mean(fits[0].draws("x[1]") ** 2, 0.01)


def test_a_lone_chain_that_is_still_climbing_has_not_settled():
    random = np.random.default_rng(1)
    level, positions = random.normal(size=(1, 30)), random.normal(size=(1, 30, 3))
    climbing = level - 400 * 0.7 ** np.arange(30)
    found = [
        pilot._has_settled(pilot._Round(lp, positions, -positions)) for lp in (level, climbing)
    ]
    assert found == [True, False]


def test_a_unit_vector_keeps_the_diagonal_metric():
    code = "parameters { unit_vector[3] u; } model { target += 5 * sum(u); }"
    assert bk.fit(bk.Model(code=code), seed=1, draws=100).settings.metric == "diag_e"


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
    monkeypatch.setattr(retries, "_needs_full_warmup", lambda *_: True)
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
