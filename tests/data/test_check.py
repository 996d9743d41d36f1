import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk


def check(block, data):
    return bk.Model(code=f"data {{ {block} }}").check(data).values


INTS, REALS = "int N; array[N] int v;", "int N; vector[N] v;"


@pytest.mark.parametrize(
    ("block", "value", "expected"),
    [
        (INTS, [3.0, 4.0], [3, 4]),
        (INTS, [True, False], [1, 0]),
        (INTS, range(2), [0, 1]),
        (INTS, (5, 6), [5, 6]),
        (INTS, [7], [7]),
        (INTS, [], []),
        (INTS, pd.Series([1, 2], dtype="Int64"), [1, 2]),
        (INTS, pd.array([True, False], dtype="boolean"), [1, 0]),
        (INTS, np.array([2**31 - 1], np.uint64), [2**31 - 1]),
        (INTS, np.ma.array([1, 2]), [1, 2]),
        (REALS, [Decimal("1.5"), 2], [1.5, 2.0]),
        (REALS, np.array([0.1], np.float32), [float(np.float32(0.1))]),
        (REALS, [np.inf, 10**20], [np.inf, 1e20]),
        ("int N; complex_vector[N] v;", [[1, 2], [3, 4]], [1 + 2j, 3 + 4j]),
    ],
)
def test_lossless_conversions(block, value, expected):
    values = check(block, {"v": value, "undeclared": "text"})
    assert list(map(repr, values["v"].tolist())) == list(map(repr, expected))
    assert values.keys() == {"N", "v"}
    assert values["N"] == len(expected)


@pytest.mark.parametrize(
    ("block", "data", "message"),
    [
        (INTS, {"v": [1, 2.5]}, r"v\[2\] is 2.5, but it is declared array\[N\] int v. Pass whole"),
        (INTS, {"v": [2**31]}, r"v\[1\] is 2147483648.*integers end"),
        (INTS, {"v": [np.inf]}, r"v\[1\] is inf"),
        (INTS, {"v": [10**400]}, "too large"),
        (INTS, {"v": [1, np.nan]}, r"v\[2\] is missing"),
        (INTS, {"v": pd.array([True, None], dtype="boolean")}, r"v\[2\] is missing"),
        (INTS, {"v": ["a", "b"]}, "declare bounds like <lower=1, upper=J>"),
        (REALS, {"v": [None, 1, pd.NA]}, r"v\[1\] is missing, v\[3\] is missing.*allow_nan"),
        (REALS, {"v": np.ma.array([1, 2], mask=[0, 1])}, r"v\[2\] is missing"),
        (REALS, {"v": [1, "2"]}, r"v\[2\] is the text '2'"),
        (REALS, {"v": ["1", "about 2"]}, r"^v\[2\] is the text 'about 2'"),
        (REALS, {"v": pd.to_datetime(["2020-01-01"])}, "a date"),
        (REALS, {"v": [datetime.date(2020, 1, 1)]}, "a date"),
        (REALS, {"v": [1j]}, "Pass real numbers"),
        (REALS, {"v": 3}, "v is one number"),
        (REALS, {"v": {1, 2}}, "v is a set"),
        (REALS, {"v": [[1], [2]]}, r"shape \(2, 1\)"),
        (REALS, {"v": [[1], [2, 3]]}, "differ in length"),
        (REALS, {"N": 3, "v": [1, 2]}, r"shape \(2\).*shape \(3\) with N = 3"),
        (REALS, pd.DataFrame({"v": [1, None]}), r"v\[2\] \(column 'v', row 2\) is missing"),
        (REALS, [1, 2], "The data are a list"),
        ("real v;", {"v": [1.0]}, "which is one number"),
        (
            "int N, T; matrix[N, T] y; vector[T] x;",
            {"x": [1, 2, 3], "y": np.ones((3, 2))},
            r"T = 3 \(from x\). Is it transposed",
        ),
        ("int n; int<upper=n> k;", {"n": 3, "k": 4}, "k is 4.*upper bound is 3"),
        (
            "array[2] int n; array[2] int<upper=n> k;",
            {"n": [5, 1], "k": [2, 2]},
            r"k\[2\] is 2.*there is 1",
        ),
        ("int N, J; array[N] int<lower=1, upper=J> g;", {"g": [0, 1, 2]}, "codes that start at 0"),
        ("int N, J; array[N] int<lower=1, upper=J> g;", {"g": [1, 308]}, "only 2 of them occur"),
        ("tuple(int, real) t;", {"t": (1.5, 2)}, r"t\.1 is 1.5"),
        ("tuple(int, real) t;", {"t": (1,)}, "must have 2 parts"),
    ],
)
def test_refusals(block, data, message):
    with pytest.raises(bk.DataError, match=message):
        check(block, data)


def test_all_faults_come_at_once_with_near_names():
    with pytest.raises(bk.DataError) as raised:
        check(
            "int N; vector[N] sigma; real a; int k; real<lower=0> s;",
            {"sigam": [1], "k": 0.5, "s": -1},
        )
    lines = str(raised.value).splitlines()
    assert lines[0] == "The data have 4 faults:"
    assert "sigma is missing; it is declared vector[N] sigma. Is it 'sigam'?" in lines[1]
    assert "N is missing" not in str(raised.value)


def test_nan_can_be_meant():
    assert np.isnan(check(REALS, bk.Data({"v": [np.nan]}, allow_nan="v"))["v"]).all()


def test_types_are_per_declaration_not_per_table():
    values = check("int N; array[N] int k; vector[N] x;", pd.DataFrame({"k": [1.0], "x": [2]}))
    assert (values["k"].dtype.kind, values["x"].dtype.kind) == ("i", "f")


def test_what_cannot_be_followed_is_left_to_stan():
    values = check(
        "int N; vector<lower=exp(N)>[choose(N, 1)] v; matrix[N - 1, 2] m;",
        {"v": [1], "m": np.ones((3, 2))},
    )
    assert (values["N"], values["v"].tolist()) == (4, [1])


def test_the_fit_keeps_its_own_copy():
    mine = np.ones(2)
    values = check(REALS, {"v": mine})
    mine[0] = 5
    assert values["v"].tolist() == [1, 1]
