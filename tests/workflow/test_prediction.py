import numpy as np
import pandas as pd
import pytest
from support import ERRORS, assert_mean, radon_tables

import bayeskit as bk


def test_a_users_program_predicts_with_the_fits_coding(radon):
    prediction = radon.predict(
        pd.DataFrame({"County": ["COOK", "PINE"], "x": [2.0, 0], "y": [np.nan] * 2})
    )
    np.testing.assert_allclose(prediction["level"][:, 0], radon["alpha[COOK]"] + 2 * radon["beta"])
    noise = (prediction.draws("y_new") - prediction.draws("level"))[..., 0] / radon.draws("sigma")
    assert_mean(noise**2, 1)
    assert abs(np.corrcoef(noise[0], noise[1])[0, 1]) < 0.16  # chains have noise of their own
    table = prediction.summary(0.8)
    assert list(table.columns) == ["county", "x", "quantity", "mean", "sd", "lower", "upper"]
    assert table[["county", "quantity"]].to_numpy().tolist()[1:3] == [
        ["PINE", "level"],
        ["COOK", "y_new"],
    ]
    assert table["lower"][1] == pytest.approx(np.quantile(radon["alpha[PINE]"], 0.1))


def test_without_new_data_a_fit_predicts_at_its_own(radon):
    assert np.array_equal(radon.data["x_new"], radon.data["x"])


@pytest.mark.parametrize(
    "new",
    [
        pd.DataFrame({"dose": [2], "age": [30]}),
        {"age": 30, "dose": 2},
        {"X": [[30, 2]]},
        {"X_new": pd.DataFrame({"dose": [2], "age": [30]})},
        bk.Data(pd.DataFrame({"age": [30], "dose": [2]}), X=["age", "dose"]),
    ],
)
def test_regression_finds_its_columns(new):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(40, 3)), columns=["age", "dose", "out"])
    fit = bk.fit("regression", bk.Data(table, y="out", X=["age", "dose"]), seed=1)
    expected = fit["intercept"] + 30 * fit["b[age]"] + 2 * fit["b[dose]"]
    np.testing.assert_allclose(fit.predict(new)["expected"][:, 0], expected)


def test_line_and_grouped_models():
    line = bk.fit("line", bk.example_data("line"), seed=1)
    np.testing.assert_allclose(line.predict({"x": 3})["expected"][:, 0], 3 * line["a"] + line["b"])
    means = bk.fit("grouped_means", bk.example_data("grouped_means"), seed=1)
    np.testing.assert_allclose(
        means.predict({"group": "simulated2"})["expected"][:, 0], means["theta[2]"], rtol=1e-15
    )
    table = pd.DataFrame({"who": list("abc"), "hits": [1, 20, 9], "tries": [30, 40, 30]})
    rates = bk.fit(
        "grouped_rates", bk.Data(table, k="hits", n="tries", labels="who"), seed=1, min_ess=400
    )
    counts = rates.predict({"who": ["b"], "tries": [100]}).draws("new_measurement")[..., 0]
    assert counts.dtype.kind == "i"
    assert counts.mean() == pytest.approx(100 * rates["theta[b]"].mean(), abs=1)


def test_rats_predicts_every_animal_and_draws_bands():
    prediction = bk.fit("rats", bk.example_data("rats"), seed=1).predict({"day": range(0, 101, 25)})
    table = prediction.summary().set_index(["quantity", "rat", "day"])
    widths = table["upper"] - table["lower"]
    assert len(table) == 2 * 30 * 5
    assert widths["expected", 1, 25] < widths["new_measurement", 1, 25] < widths["expected", 1, 100]
    assert len(prediction.plot().axes[0].collections) == 2


def test_tuples_and_complex_parameters_reach_generated_quantities(types):
    assert np.allclose(types.predict({"fault": 0})["copy"], types["copy"])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (
            {"county": ["COOKE"], "x": [1]},
            "'COOKE', not among the labels of the fit.*Did you mean 'COOK'",
        ),
        ({"county": ["COOK"]}, "x_new is missing"),
        ({"counti": ["COOK"], "xx": [1]}, "hold nothing that radon takes"),
        ({"u": np.arange(6)}, "would change what the parameters were fitted against"),
    ],
)
def test_refusals(radon, new, message):
    with pytest.raises(bk.DataError, match=message):
        radon.predict(new)


def test_what_is_needed_is_named():
    with pytest.raises(bk.ModelError, match=r"draws of b, which parameters=\[...\] left out"):
        bk.fit("line", bk.example_data("line"), parameters="a", seed=1).predict({"x": 1})


@pytest.mark.parametrize(
    ("groups", "asked", "label"),
    [([0.5, 1, 2], 1.0, "1"), ([0.5, 1, 2], 0.5, "0.5"), (["0", "1", "2+"], 1, "1")],
)
def test_a_number_that_is_a_label_is_not_taken_for_a_position(groups, asked, label):
    table = pd.DataFrame({"group": groups * 20, "y": np.arange(60) % 3 * 10 + np.arange(60) / 30})
    fit = bk.fit("grouped_means", bk.Data(table, labels="group"), seed=1, min_ess=400)
    expected = fit.predict({"group": [asked]})["expected"][:, 0]
    np.testing.assert_allclose(expected, fit[f"theta[{label}]"])


@pytest.fixture(scope="module")
def plain():
    """A program with no `_new` data."""
    code = """data { int N; vector[N] x, y, z; } parameters { real b; } model { b ~ std_normal(); }
        generated quantities { real ratio = exp(b); vector[N] y_rep = b * x + z; }"""
    data = {"x": [1, 2], "y": [0, 0], "z": [10, 20]}
    return bk.fit(bk.Model(code=code), data, seed=1, min_ess=400)


def test_new_rows_never_meet_old_columns(plain):
    with pytest.raises(bk.DataError, match=r"z is missing(.|\n)*declared: zed\."):
        plain.predict(pd.DataFrame({"X": [2, 1], "y": 0, "zed": [20, 10]}))


def test_replicates_of_the_new_rows_are_predictions(plain):
    prediction = plain.predict({"x": [3], "y": [0], "z": [5]})
    np.testing.assert_allclose(prediction["y_rep"][:, 0], 3 * plain["b"] + 5)


def test_new_cases_keep_their_labels(radon):
    new = pd.DataFrame({"home": ["mine", "yours"], "county": "COOK", "x": [0.0, 1]})
    for given in (bk.Data(new, labels="home"), new.set_index("home")):
        assert list(radon.predict(given).summary().index) == ["mine", "yours"] * 2


def test_only_cases_that_are_otherwise_alike_are_joined(plain):
    new = {"x": [1.0, 2], "y": [7, 8]}
    alike, unlike = (plain.predict(new | {"z": z}).plot() for z in ([0, 0], [0, 9]))
    assert [line.get_linestyle() for line in alike.axes[0].lines] == ["-"] * 3
    assert [line.get_linestyle() for line in unlike.axes[0].lines] == ["None"]
    assert "also differ in z" in unlike.get_suptitle()


def test_a_plot_finds_columns_as_a_fit_does(radon):
    homes = radon_tables()[0].rename(columns=str.upper)
    grid = pd.DataFrame({"COUNTY": ["COOK", "COOK", "PINE", "PINE"], "X": [0.0, 1, 0, 1]})
    cook = radon.predict(grid).plot("X", by="COUNTY", observed=homes).axes[0]
    assert cook.get_title() == "county COOK"
    assert list(cook.lines[-1].get_ydata()) == list(homes.query("COUNTY == 'COOK'")["Y"])


def test_each_call_has_noise_of_its_own_unless_a_seed_repeats_it(radon):
    def noise(**options):
        found = radon.predict({"county": ["COOK"], "x": [1.0]}, **options)
        return (found["y_new"] - found["level"])[:, 0] / radon["sigma"]

    assert abs(np.corrcoef(noise(), noise())[0, 1]) < ERRORS / np.sqrt(len(noise()))
    assert np.array_equal(noise(seed=3), noise(seed=3))
    assert not np.array_equal(noise(seed=3), noise(seed=4))


def test_bundled_models_draw_an_unseen_group_from_their_population():
    means = bk.fit("grouped_means", bk.example_data("grouped_means"), seed=1)
    found = means.predict({"group": ["simulated2", "unseen"]}, new_groups=True, seed=1)
    np.testing.assert_allclose(found["expected"][:, 0], means["theta[2]"])
    assert_mean(
        ((found.draws("expected")[..., 1] - means.draws("mu")) / means.draws("tau")) ** 2, 1
    )
    rates = bk.fit("grouped_rates", {"k": [1, 20, 9], "n": [30, 40, 30]}, seed=1, min_ess=400)
    found = rates.predict({"group": 4, "n": 10}, new_groups=True, seed=1)
    assert_mean(found.draws("expected")[..., 0] - rates.draws("mu"), 0)
