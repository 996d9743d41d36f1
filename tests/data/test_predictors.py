import numpy as np
import pandas as pd
import pytest
from support import assert_mean
from table_models import program, refusal

import bayeskit as bk

REGRESSION = bk.Model("regression")
TERMS = ["arm", "age", "arm:age"]
TABLE = pd.DataFrame({"arm": ["b", "a", "c", "b "], "age": [10, 20, 30, 45], "y": [1, 5, 2, 9]})


def test_text_becomes_indicators_and_a_colon_a_product():
    checked = REGRESSION.check(bk.Data(TABLE, X=TERMS))
    assert checked.labels["K"] == ["arm=b", "arm=c", "age", "arm=b:age", "arm=c:age"]
    assert checked.values["X"].tolist() == [
        [1, 0, 10, 10, 0],
        [0, 0, 20, 0, 0],
        [0, 1, 30, 0, 30],
        [1, 0, 45, 45, 0],
    ]
    assert "the reference level of arm is a" in str(checked)


def test_a_categorical_sets_the_reference_level():
    table = TABLE.assign(arm=pd.Categorical([3, 1, 2, 3], [3, 1, 2]))
    assert REGRESSION.check(bk.Data(table, X=["arm"])).labels["K"] == ["arm=1", "arm=2"]


def test_a_header_may_have_a_colon():
    checked = REGRESSION.check(bk.Data(TABLE.assign(**{"c:n": [4, 3, 2, 2]}), X=["c:n", "age:age"]))
    assert checked.values["X"][0].tolist() == [4, 100]


def test_predictors_of_groups():
    model = program("int N, J, K; array[N] int<lower=1, upper=J> g; matrix[J, K] Z;")
    table = pd.DataFrame({"g": list("qpqr"), "region": ["west", "east", "west", "east"]})
    assert model.check(bk.Data(table, Z=["region"])).values["Z"].tolist() == [[0], [1], [0]]


@pytest.mark.parametrize(
    ("changes", "terms", "message"),
    [
        ({"age": ["10", "2O", "30", "45"]}, TERMS, r"column 'age', row 2\) is the text '2O'"),
        ({"age": ["10", "n/a", "30", "45"]}, ["age"], "is the text 'n/a'"),
        ({"age": ["1,5%", "2%", "3%", "4%"]}, ["age"], "is the text '1,5%'"),
        ({"age": [10, None, 30, 45]}, ["arm:age"], r"row 2\) is missing"),
        ({"arm": ["a", None, "b", "b"]}, TERMS, "'arm' is missing in row 2"),
        ({"arm": ["a", "A", "b", "b"]}, TERMS, "look alike"),
        ({"arm": "a"}, TERMS, "has only 'a'"),
        ({"arm": pd.Categorical(list("bcbc"), list("abc"))}, TERMS, "remove_unused_categories"),
        ({"arm": pd.date_range("2020", periods=4)}, TERMS, "Timestamp|date"),
        ({}, ["arm:aeg"], "no column 'aeg'. Did you mean 'age'"),
        ({}, ["age", "age"], "listed twice"),
    ],
)
def test_refusals(changes, terms, message):
    refusal(REGRESSION, bk.Data(TABLE.assign(**changes), X=terms), message)


def test_an_outcome_is_not_turned_into_indicators():
    model = program("int N, T; matrix[N, T] y;", "real m;", "to_vector(y) ~ normal(m, 1);")
    refusal(model, bk.Data(TABLE, y=["arm", "age"]), "is the text 'b'")


def test_a_saved_fit_codes_new_rows_in_the_same_way(tmp_path):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"arm": random.choice(list("abc"), 300), "age": random.normal(size=300)})
    slope = table["arm"].map({"a": 1, "b": 3, "c": -2})
    table["y"] = random.normal(slope * table["age"] + (table["arm"] == "c"), 0.1)
    bk.fit("regression", bk.Data(table, X=TERMS), seed=1, file=tmp_path / "fit.nc")
    fit = bk.load(tmp_path / "fit.nc")
    own = table[table["arm"] == "c"]
    line = fit.draws("intercept") + fit.draws("b[arm=c]")
    line = line + 2 * (fit.draws("b[age]") + fit.draws("b[arm=c:age]"))
    assert_mean(line, np.polyval(np.polyfit(own["age"], own["y"], 1), 2))
    new = pd.DataFrame({"age": [2], "arm": ["c"]})
    for given in (new, {"arm": "c", "age": 2}, {"X": new}, new.astype({"arm": "category"})):
        np.testing.assert_allclose(fit.predict(given).draws("expected")[..., 0], line)
    with pytest.raises(bk.DataError, match="'d', not among the fitted levels: a, b, c"):
        fit.predict(new.assign(arm="d"))
    with pytest.raises(bk.DataError, match="is the text 'old'"):
        fit.predict(new.assign(age="old"))
