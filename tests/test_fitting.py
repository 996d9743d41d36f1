import pickle

import numpy as np
import pytest
from support import PROGRAMS, assert_mean, python

import bayeskit as bk

RATE = {"k": 5, "n": 10}
quiet = pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")


def test_a_recorded_seed_repeats():
    first = bk.fit("rate", RATE, min_ess=400)
    assert np.array_equal(
        first["theta"], bk.fit("rate", RATE, min_ess=400, seed=first.seed)["theta"]
    )
    assert len({chain.tobytes() for chain in first.draws("theta")}) == 4


@quiet
def test_one_chain_thinned_with_chosen_parameters():
    data = bk.example_data("schools")
    options = {"chains": 1, "warmup": 200, "seed": 3}
    thinned = bk.fit("schools", data, draws=50, thin=3, parameters=["theta"], **options)
    whole = bk.fit("schools", data, draws=150, **options)
    assert np.array_equal(thinned["theta"], whole["theta"][::3])
    assert thinned.draws("theta").shape == (1, 50, 8)
    assert "mu" not in thinned


@quiet
@pytest.mark.parametrize(
    ("inits", "signs"),
    [
        ({"x": [5, 0, 0]}, [1, 1]),
        ([{"x": [-5, 0, 0], "s": 1}, {"x": (5, 0, 0)}], [-1, 1]),
        (lambda: {"x": [-5, 0, 0]}, [-1, -1]),
        (lambda chain: {"x": [5 if chain == 1 else -5, 0, 0]}, [1, -1]),
    ],
)
def test_inits_put_each_chain_in_its_mode(inits, signs):
    fit = bk.fit(PROGRAMS / "hazards.stan", {"kind": 1}, chains=2, draws=100, inits=inits, seed=1)
    assert np.sign(fit.draws("x[1]").mean(axis=1)).tolist() == signs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 0}, "chains is 0, but must be a whole number from 1"),
        ({"draws": 1.5}, "draws is 1.5"),
        ({"thin": None}, "thin is None"),
        ({"seed": -1}, "seed is -1"),
        ({"adapt_delta": 1}, "between 0 and 1"),
        ({"metric": "full"}, "must be one of"),
        ({"parameters": ["thetta"]}, "Did you mean 'theta'"),
        ({"inits": {"thetta": 0.5}}, "thetta is not in the parameters block"),
        ({"inits": {"theta": 2}}, "chain 1: theta is 2.*upper bound is 1"),
        ({"inits": [{}]}, "1 entries, but there are 4 chains"),
        ({"inits": 0}, "inits must be a dict"),
        ({"draws": 2 * 10**9, "chains": 100}, r"need about [\d,.]+ GB.*parameters="),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bk.BayeskitError, match=message):
        bk.fit("rate", RATE, **options)


def test_memory_is_checked_where_only_stan_knows_the_size():
    with pytest.raises(bk.SamplingError, match=r"of 200,0\d\d values need about 6,4"):
        bk.fit(PROGRAMS / "types.stan", {"fault": 5}, draws=10**6)


def test_no_data_and_no_parameters():
    fit = bk.fit(PROGRAMS / "no_parameters.stan", seed=1)
    assert fit["die"].dtype.kind == "i"
    assert_mean(fit.draws("die"), 3.5)
    assert fit.diagnose().ok


def test_every_type_keeps_its_values_and_places(types):
    assert types["places"][0].tolist() == [[11, 12, 13], [21, 22, 23]]
    assert types.summary("places")["mean"].to_dict()["places[2,1]"] == 21
    assert types["turns"][0].tolist() == [1 + 2j, 3 + 4j]
    assert types["z"].mean() == pytest.approx(3 - 5j, abs=0.2)
    first, second = types["pair"]
    assert first.mean(axis=0) == pytest.approx([10, 20], abs=0.2)
    np.testing.assert_allclose(second.mean(axis=0), [[101, 102], [201, 202]], atol=0.05)
    assert np.array_equal(types["copy"], second[:, 1, 0] + types["z"].imag)
    assert types["counts"].dtype.kind == "i"
    assert types["counts[2]"][0] == 2_000_000_001
    assert types["nothing"].shape == (4000, 0)
    assert np.ptp(types["from_data"]) == 0  # chains agree on random transformed data
    assert types.diagnose().ok  # for all its constants


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (1, bk.DataError, r"Stan refused the data: fault is one \(in .*types.stan, line 8\)"),
        (
            2,
            bk.SamplingError,
            r"Chain \d found no valid starting point.*must be positive.*types.stan, line 24",
        ),
        (3, bk.SamplingError, r"Chain \d failed.*index 3 out of range.*types.stan, line 25"),
    ],
)
def test_stans_errors_name_the_line_once(fault, error, message):
    with pytest.raises(error, match=message) as raised:
        bk.fit(PROGRAMS / "types.stan", {"fault": fault})
    assert str(raised.value).count(message.rpartition(".*")[2].rstrip("\\)")) == 1


def test_a_rejection_in_generated_quantities_warns():
    with pytest.warns(bk.SamplingWarning, match=r"places.* are NaN.*mu is large \(in .*line 37\)"):
        bk.fit(PROGRAMS / "types.stan", {"fault": 4})


@quiet
def test_progress_is_short_in_logs_shows_prints_and_can_be_silenced(capsys, types):
    bk.fit(PROGRAMS / "types.stan", {"fault": 6}, draws=100, progress=True)
    out, err = capsys.readouterr()
    assert "Sampling 4 chains 100%" in err
    assert err.count("mu is ") == 20
    assert (out, len(err.splitlines()) < 30) == ("", True)
    bk.fit(PROGRAMS / "types.stan", {"fault": 6}, draws=100, progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_bad_fit_warns_and_says_so():
    with pytest.warns(bk.SamplingWarning, match=r"\d+ of 4,000 draws ended in a divergence"):
        fit = bk.fit("schools", bk.example_data("schools"), adapt_delta=0.2, seed=1)
    assert "Do not rely on these draws" in str(fit)


def test_min_ess_reruns_and_reports():
    fit = bk.fit("rate", RATE, min_ess=5000, seed=1)
    assert fit.diagnose().min_ess >= 5000
    assert fit.draws("theta").shape == (4, fit.settings.draws)
    assert "Run 1 was discarded" in str(fit)


def test_min_ess_has_a_bound():
    with pytest.warns(bk.SamplingWarning, match="did not bring it to min_ess=1000000"):
        assert bk.fit("rate", RATE, draws=100, min_ess=10**6).settings.draws == 2000


def test_a_pickled_fit_prints_and_plots_in_a_new_process(schools, tmp_path):
    (tmp_path / "fit").write_bytes(pickle.dumps(schools))
    code = "import pickle; fit = pickle.load(open('fit', 'rb')); fit.plot_trace(); print(fit)"
    run = python(code, cwd=tmp_path, env={"BAYESKIT_HOME": "none", "MPLCONFIGDIR": "."})
    assert run.stdout.strip() == str(schools)


def test_import_is_light():
    run = python(
        "import sys, bayeskit, bayeskit.cli; print({'numpy', 'pandas'} & set(sys.modules))"
    )
    assert run.stdout.strip() == "set()"


def test_variables_for_checks_are_there_when_asked_for():
    assert "log_lik" in bk.fit("rate", RATE, parameters=["log_lik"], seed=1)
    fit = bk.fit("rate", RATE, seed=1)
    assert fit.probability("k_rep[1] > 3") == np.mean(fit["k_rep"] > 3)


def test_regression_with_no_predictor_and_with_one_prior_for_all():
    y = np.arange(20.0)
    assert_mean(bk.fit("regression", {"y": y, "X": []}, seed=1).draws("intercept"), y.mean())
    assert bk.Model("regression").check({"y": y, "X": np.ones((20, 2)), "b_sd": 3}).values[
        "b_sd"
    ].tolist() == [3, 3]
