import numpy as np
import pandas as pd
import pytest
from table_models import LONG, advised, program, refusal

import bayeskit as bk

CELLS = pd.MultiIndex.from_product([list("abc"), range(1, 21)], names=["person", "trial"])
TIMES = CELLS.to_frame(index=False).assign(rt=np.arange(60.0))
KEYS = {"P": "person", "T": "trial"}
RIGHT = np.arange(60.0).reshape(3, 20)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TIMES, {"keys": KEYS}),
        (TIMES.set_index(["trial", "person"]), {"keys": KEYS}),
        (TIMES, {"P": 3, "T": 20}),
        (TIMES, {"labels": "person", "keys": {"T": "trial"}}),
        (TIMES.rename(columns={"person": "p", "trial": "t"}), {}),
        (TIMES.astype({"person": pd.CategoricalDtype(list("abcd"))}), {"keys": KEYS}),
    ],
)
def test_a_long_table_fills_a_matrix(table, options):
    checked = LONG.check(bk.Data(table.sample(frac=1, random_state=1), **options))
    assert np.array_equal(checked.values["rt"], RIGHT)
    assert checked.labels == {"P": list("abc"), "T": [str(n) for n in range(1, 21)]}


@pytest.mark.parametrize("beside", ["", "vector[P] age;"])
def test_a_long_table_is_not_taken_for_one_column(beside):
    model = program(f"int P, T; array[P, T] real rt; {beside}")
    table = TIMES.assign(age=np.repeat([30, 40, 55], 20))
    message = refusal(model, table, "does not show which column runs along P, T")
    assert np.array_equal(
        model.check(bk.Data(table, **advised(message, "keys"))).values["rt"], RIGHT
    )


def test_three_sizes_and_what_goes_with_each():
    model = program(
        "int P, T, S, K; array[P, T, S] real rt; vector[P] age; vector[T] day;"
        "array[P, T] vector[K] x; array[P, T] int<lower=1, upper=2> hand;"
    )
    table = TIMES.assign(age=TIMES["rt"] // 20, hand=["left", "right"] * 30, z=-TIMES["rt"])
    table = pd.concat([table.assign(side="x"), table.assign(side="y", rt=table["rt"] + 100)])
    data = bk.Data(table[::-1], keys=KEYS | {"S": "side"}, day="trial", x=["z", "age"])
    values = model.check(data).values
    assert np.array_equal(values["rt"], np.stack([RIGHT, RIGHT + 100], axis=2))
    assert np.array_equal(values["x"], np.stack([-RIGHT, RIGHT // 20], axis=2))
    assert np.array_equal(values["hand"], RIGHT % 2 + 1)
    assert (values["age"].tolist(), values["day"].tolist()) == ([0, 1, 2], list(range(1, 21)))


def test_a_square_matrix_and_literal_sizes():
    table = pd.DataFrame({"from": list("baab"), "to": list("abab"), "d": [3, 2, 1, 4]})
    for size, block in (("J", "int J; matrix[J, J] d;"), ("2", "matrix[2, 2] d;")):
        message = refusal(program(block), table, "does not show")
        checked = program(block).check(bk.Data(table, **advised(message, "keys")))
        assert advised(message, "keys")["keys"] == {size: ["from", "to"]}
        assert checked.values["d"].tolist() == [[1, 2], [3, 4]]


def test_a_table_of_people_is_joined_to_a_long_one():
    model = program("int P, T; array[P, T] real rt; vector[P] age;")
    people = pd.DataFrame({"person": list("cab"), "age": [2, 0, 1]})
    values = model.check(bk.Data(TIMES, people, keys=KEYS)).values
    assert np.array_equal(values["rt"][:, 0] // 20, values["age"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            TIMES.drop(21),
            "lacks 1 of its 3 x 20 cells: there is no row for person 'b' and trial '2'",
        ),
        (
            pd.concat([TIMES, TIMES[21:22]]),
            "person 'b' and trial '2' more than once, in rows 22, 61",
        ),
        (
            TIMES.assign(rt=TIMES["rt"].replace(21, np.nan)),
            r"^rt \(column 'rt', row 22\) is missing",
        ),
        (
            TIMES.assign(trial=TIMES["trial"].replace(2, np.nan)),
            "'trial' is missing in row 2, 22, 42",
        ),
        (
            pd.DataFrame({"person": range(10**5), "trial": range(10**5), "rt": 0}),
            "lacks 9,999,900,000",
        ),
    ],
)
def test_a_missing_or_repeated_cell_is_refused_by_its_keys(table, message):
    refusal(LONG, bk.Data(table, keys=KEYS), message)


def test_an_outcome_is_never_taken_for_one_column():
    model = program("int P, T; matrix[P, T] rt; vector[P] w;", "", "rt[:, 1] ~ normal(w, 1);")
    refusal(model, TIMES.assign(w=TIMES["rt"] / 7), "does not show which column")


def test_one_predictor_is_a_matrix_of_one_column():
    table = pd.DataFrame({"X": [1.5, 2.5, 1.5], "y": [1, 3, 8], "site": list("aab")})
    assert bk.Model("regression").check(table).values["X"].shape == (3, 1)


@pytest.mark.parametrize("numbers", [[1, 2, 3], [2, 5, 6]])
def test_row_numbers_called_x_are_not_the_predictors(numbers):
    table = pd.DataFrame({"X": numbers, "y": [1, 3, 8], "age": [30, 20, 70]})
    message = refusal(bk.Model("regression"), table, "may be row numbers")
    checked = bk.Model("regression").check(bk.Data(table, **advised(message, "X")))
    assert checked.labels["K"] == ["age"]
