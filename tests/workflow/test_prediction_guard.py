import numpy as np
import pytest
from support import ERRORS, PROGRAMS, assert_mean

import bayeskit as bk

YEARS = np.arange(2000.0, 2021)
SITES = np.array([0, 0.7, 3, 3.5])


@pytest.fixture(scope="module")
def fit():
    data = dict.fromkeys(["year", "summed", "ranked", "hidden", "centred_new"], YEARS)
    data |= {"dist": [10, 50, 90], "spread": [1, 2, 3], "site": SITES}
    data["X"] = np.random.default_rng(1).normal(size=(8, 2))
    return bk.fit(PROGRAMS / "rows.stan", data, seed=1, min_ess=400)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"year": [2030, 2031]}, r"(?s)New values of year would change.*year\[1\].*year_new"),
        ({"summed": [2030, 2031]}, "New values of summed would change"),
        ({"ranked": [2030]}, "New values of ranked would change"),
        ({"X": [[1, 2], [3, 5], [0, 1]]}, "(?s)New values of X would change.*qr_thin_Q"),
        ({"hidden": [2005, 2006]}, r"(?s)New values of hidden would change.*min\(hidden\)"),
        ({"site": SITES[::-1]}, "Each fitted row has its own entry of eta"),
        ({"centred_new": [2030, 2031]}, r"(?s)depends on the other cases.*mean\(centred_new\)"),
    ],
)
def test_new_rows_may_not_change_what_was_fitted(fit, new, message):
    with pytest.raises(bk.DataError, match=message):
        fit.predict(new)


def test_transformed_data_that_go_row_by_row_are_harmless(fit):
    found = fit.predict({"dist": [200], "spread": [0]})
    jitter = fit["level"][:, 0] - fit["a"] - 0.1 * fit["b"]
    np.testing.assert_allclose(found["level"][:, 0], fit["a"] + 2 * fit["b"] + jitter)
    assert_mean(found.draws("count")[..., 0] / np.exp(2 * fit.draws("b")), 1)


def test_noise_is_independent_though_random_data_keep_the_seed(fit):
    one, other = (fit.predict({"dist": [1], "spread": [0]})["noise"][:, 0] for _ in range(2))
    assert abs(np.corrcoef(one, other)[0, 1]) < ERRORS / np.sqrt(len(one))
