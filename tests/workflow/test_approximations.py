import numpy as np
import pytest
from support import EXACT, PROGRAMS, radon_tables

import bayeskit as bk


def test_the_mode_says_which_it_is():
    data = {"k": 2, "n": 10}
    plain, adjusted = (bk.optimize("rate", data, jacobian=jacobian) for jacobian in (False, True))
    assert plain["theta"] == pytest.approx(2 / 10, abs=1e-4)
    assert adjusted.estimates["theta"] == pytest.approx(3 / 12, abs=1e-4)
    assert "maximum likelihood" in repr(plain)
    assert "with the Jacobian" in repr(adjusted)


def test_the_most_probable_slope_is_the_bound():
    data = bk.example_data("line")
    assert bk.optimize("line", data)["a"] == pytest.approx(-0.02212121, abs=1e-3)
    assert bk.optimize("line", data | {"slope_min": 0})["a"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "title"), [("laplace", "Laplace"), ("pathfinder", "Pathfinder"), ("advi", "ADVI")]
)
def test_an_approximation_is_close_and_marked(method, title, tmp_path):
    fit = bk.approximate("line", bk.example_data("line"), method=method, seed=1)
    exact = EXACT.loc["line", "a"]
    assert fit["a"].shape == (1000,)
    assert fit["a"].mean() == pytest.approx(exact["mean"], abs=exact["sd"] / 4)
    for text in (str(fit), fit._repr_html_(), str(bk.load(fit.save(tmp_path / "x.nc")))):
        assert "APPROXIMATE" in text
        assert "Rhat" not in text
    assert "Rhat" not in fit.summary()
    assert title in fit.plot_density().get_suptitle()
    assert title in repr(fit.predict({"x": 1}))
    assert not fit.diagnose().ok


def test_labels_are_kept(radon):
    data = bk.Data(*radon_tables())
    fit, mode = bk.approximate(radon.model, data, seed=1), bk.optimize(radon.model, data, seed=1)
    centre, spread = np.mean(radon["alpha[NA]"]), np.std(radon["alpha[NA]"])
    assert fit["alpha[NA]"].mean() == pytest.approx(centre, abs=spread / 2)
    assert mode.estimates["alpha[NA]"] == pytest.approx(centre, abs=spread / 2)


def test_refusals():
    with pytest.raises(bk.ModelError, match="no parameters"):
        bk.optimize(PROGRAMS / "no_parameters.stan")
    with pytest.raises(bk.OptionError, match="laplace, pathfinder, advi"):
        bk.approximate("rate", {"k": 1, "n": 2}, method="vi")


def test_checks_that_are_asked_for_are_kept():
    fit = bk.approximate("rate", {"k": 1, "n": 4}, method="laplace", parameters="log_lik", seed=1)
    assert list(fit) == ["log_lik"]


def test_the_mode_of_a_tuple():
    code = "parameters { tuple(real, real) p; } model { p.1 ~ normal(1, 1); p.2 ~ normal(2, 1); }"
    assert bk.optimize(bk.Model(code=code))["p"] == pytest.approx((1, 2), abs=1e-3)


def test_a_random_quantity_is_not_called_a_mode():
    mode = bk.optimize("grouped_rates", {"k": [3, 11, 7], "n": [20, 25, 20]})
    assert list(mode.estimates.index) == ["mu", "concentration", "shape1", "shape2"]
    assert "Left out, as drawn at random: theta" in repr(mode)
    with pytest.raises(KeyError, match="theta is drawn at random"):
        mode["theta[1]"]


def test_what_rests_on_a_random_quantity_is_left_out_and_the_rest_stays():
    mode = bk.optimize(PROGRAMS / "modes.stan", {"shape": 1, "X": [[1], [1]], "y": [1, 3]})
    assert list(mode.estimates.index) == ["b[1]", "sigma[1]", "total"]
    assert mode["total"] == pytest.approx(2, abs=1e-3)
