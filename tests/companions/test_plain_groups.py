import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ERRORS, PROGRAMS, assert_mean

import bayeskit as bk

pytestmark = [
    pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning"),
]

ROWS = pd.DataFrame({"group": list("abc") * 6, "u": [0.0, 1, 2] * 6})
ROWS["y"] = np.random.default_rng(1).normal(2 * ROWS["u"], 2)
STUDIES = {"estimate": [1.0, -2, 4], "se": [1.0, 2, 1]}


@pytest.fixture(scope="module")
def fit():
    return bk.fit(PROGRAMS / "plain_groups.stan", bk.Data(ROWS, STUDIES), seed=1, rewrite=False)


def test_a_new_group_is_refused_by_default(fit):
    with pytest.raises(bk.DataError, match=r"'d', not among the labels.*new_groups=True"):
        fit.predict({"group": ["d"]})
    with pytest.raises(bk.DataError, match=r"own entry of theta.*new_groups=True"):
        fit.predict({"se": [1.0]})
    with pytest.raises(bk.DataError, match="A new group needs its own u"):
        fit.predict({"group": ["d"]}, new_groups=True)


def test_a_new_groups_effects_come_from_their_population_once_for_each_group(fit):
    new = pd.DataFrame({"group": ["d", "a", "d", "e"], "u": [5.0, 0, 5, 5]})
    found = fit.predict(new, new_groups=True, seed=1).draws("expected")
    np.testing.assert_allclose(found[..., 0], found[..., 2])
    np.testing.assert_allclose(found[..., 1], fit.predict({"group": "a"}).draws("expected")[..., 0])
    bounded = stats.truncnorm(1, np.inf, -1)
    noise = found - (fit.draws("mu") + 10 + bounded.mean())[..., None]
    assert_mean(noise[..., 0], 0)
    assert_mean(noise[..., 0] ** 2 - fit.draws("tau") ** 2, 1.5**2 + bounded.var() + 3)
    assert_mean(noise[..., 0] * noise[..., 3], 0)


def test_a_new_row_with_an_effect_of_its_own(fit):
    found = fit.predict({"se": [4.0]}, new_groups=True, seed=1)
    assert_mean(found.draws("new_measurement")[..., 0] ** 2, 25)


@pytest.mark.slow
def test_a_row_that_has_its_own_effect_is_left_out_by_its_term(fit):
    found = fit.kfold(3, outcome="estimate", rewrite=False, draws=4000)
    y, se = np.array(STUDIES["estimate"]), np.array(STUDIES["se"])
    exact = stats.norm.logpdf(y, 0, np.hypot(3, se))
    second = stats.norm.pdf(y, 0, np.hypot(3, se / np.sqrt(2))) / (2 * se * np.sqrt(np.pi))
    assert np.all(
        np.abs(found.elpd_i - exact) < ERRORS * np.sqrt(second / np.exp(2 * exact) / 8000)
    )


def test_whole_groups_are_harder_to_predict_and_not_compared_with_rows(fit):
    rows, groups = (fit.kfold(3, by, outcome="y", rewrite=False) for by in (None, "group"))
    assert groups.elpd < rows.elpd
    with pytest.raises(bk.DataError, match="left out different things"):
        bk.compare({"rows": rows, "groups": groups})


def test_checks_and_effects_by_group(fit):
    figure = fit.plot_predictive("y", by="group", stat="mean")
    assert [axis.get_title() for axis in figure.axes] == ["group a", "group b", "group c"]
    assert figure.axes[1].lines[0].get_xdata()[0] == pytest.approx(ROWS["y"][1::3].mean())
    found = fit.effect("group")
    np.testing.assert_allclose(found.draws, fit.predict({"group": list("abc")})["expected"])
    with pytest.raises(bk.OptionError, match=r"by is 'grp'.*Did you mean 'group'"):
        fit.plot_predictive("y", by="grp")
