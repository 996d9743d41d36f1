import numpy as np
import pandas as pd
import pytest
from table_models import ORDINAL, WALK, advised, program, refusal, with_advised_order

import bayeskit as bk

DATES = pd.date_range("2020-11-02", periods=12, freq="7D")
SHUFFLED = np.random.default_rng(1).permutation(12)
SERIES = program("int T; vector[T] y;", "real r;", "y[2:T] ~ normal(r * y[1:T - 1], 1);")


@pytest.mark.parametrize(
    "weeks",
    [
        DATES,
        DATES.date,
        DATES.to_period("W"),
        DATES.tz_localize("Europe/Oslo"),
        *(DATES.strftime(form) for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")),
        *(DATES.strftime(form) for form in ("%d %b %Y", "%B %d, %Y", "%d-%b-%Y", "%d%b%Y")),
        pd.date_range("2020-06", periods=12, freq="MS").strftime("%b %Y"),
        [f"week{n}" for n in range(1, 13)],
        [str(n) for n in range(-2, 10)],
        pd.Categorical([f"week {n}" for n in range(1, 13)]),
        pd.Categorical(range(5, 17), range(16, 4, -1)),
        pd.Categorical(list("qwertyuiopas"), list("qwertyuiopas"), ordered=True),
    ],
)
def test_time_runs_in_its_own_order(weeks):
    table = pd.DataFrame({"week": weeks, "y": np.arange(1, 13)}).iloc[SHUFFLED]
    values = WALK.check(table).values
    assert values["week"].tolist() == values["y"].tolist()
    series = SERIES.check(bk.Data(table, keys={"T": "week"}))
    assert series.values["y"].tolist() == list(range(1, 13))


@pytest.mark.parametrize(
    "weeks",
    [
        ["Jan", "Feb", "Mar"],
        pd.Categorical(["Jan", "Feb", "Mar"]),
        ["01/02/2020", "02/01/2020", "03/01/2020"],
        ["day-7", "day-3", "day-1"],
        ["pre1", "post1", "post2"],
    ],
)
def test_the_alphabet_is_no_order(weeks):
    table = pd.DataFrame({"week": weeks, "y": [1, 2, 3]})
    message = refusal(WALK, table, "depends on the order along T")
    assert WALK.check(with_advised_order(message, table)).values["week"].tolist() == [1, 2, 3]
    refusal(SERIES, table.groupby("week", observed=True).mean(), "depends on the order along T")


@pytest.mark.parametrize(
    "use",
    [
        "vector[T] b = cumulative_sum(a); target += b[week];",
        "tail(a, T - 1) ~ normal(head(a, T - 1), 1); target += a[week];",
        "a[2:] ~ normal(a[:T - 1], 1); target += a[week];",
        "target += a[week] + a[1] * to_vector(week);",
        "for (t in 1:T) a[t] ~ normal(t, 1); target += a[week];",
    ],
)
@pytest.mark.parametrize("size", ["T", "3"])
def test_other_ways_for_order_to_matter(use, size):
    model = program(
        "int N, T; array[N] int week;" if size == "T" else "int N; array[N] int week;",
        f"vector[{size}] a;",
        use.replace("T", size),
    )
    refusal(model, {"week": ["low", "mid", "high"]}, "depends on the order")


def test_text_is_not_turned_into_a_dose_by_the_alphabet():
    model = program(
        "int N; array[N] int<lower=1, upper=3> dose;", "real b;", "target += b * dose[1];"
    )
    refusal(model, {"dose": ["low", "mid", "high"]}, "depends on the order")


def test_an_ordered_outcome():
    table = pd.DataFrame({"y": ["poor", "fair", "good", "poor"]})
    ordered = with_advised_order(refusal(ORDINAL, table, "order along K"), table)
    assert ORDINAL.check(ordered).values["y"].tolist() == [1, 2, 3, 1]


def test_rows_are_not_sorted_by_what_may_be_serial_numbers():
    data = bk.Data(pd.DataFrame({"id": [30, 10, 20], "y": [3, 1, 2]}), labels="id")
    message = refusal(SERIES, data, "not in order")
    assert SERIES.check(bk.Data(data, **advised(message, "keys"))).values["y"].tolist() == [1, 2, 3]


def test_a_plain_list_cannot_follow_rows_that_were_sorted():
    model = bk.Model(code=SERIES.code.replace("] y;", "] y, x;"))
    y = pd.Series([2, 1], DATES[[1, 0]])
    refusal(model, {"y": y, "x": [5, 6]}, "x has no labels")
    assert model.check({"y": y, "x": y + 4}).values["x"].tolist() == [5, 6]


def test_an_order_that_was_given_serves_for_slices():
    model = program(
        "int N, K; matrix[N, K] X;",
        "vector[K] b;",
        "b[1] ~ std_normal(); target += X[:, 2:K] * b[2:K];",
    )
    table = pd.DataFrame({"x2": [1], "age": [2], "x1": [3]})
    for data in ({"X": table}, bk.Data(table, X=list(table))):
        assert model.check(data).labels["K"] == list(table)


@pytest.mark.parametrize("headers", [["week1", "week10", "week2"], ["Feb", "Jan", "Mar"]])
def test_columns_that_a_pivot_has_sorted(headers):
    model = program(
        "int N, T; matrix[N, T] y;", "", "for (t in 2:T) y[:, t] ~ normal(y[:, t - 1], 1);"
    )
    wide = pd.DataFrame([[1, 2, 3]], columns=headers)
    for data in ({"y": wide}, bk.Data(wide, y=headers)):
        refusal(model, data, "columns of y may be out of order")
    assert model.check({"y": wide.to_numpy()}).values["T"] == 3


def test_cut_points_ask_no_order_of_another_variable_of_their_size():
    model = program(
        "int N; array[N] int<lower=1, upper=3> y, site; array[N] int<lower=1, upper=2> sex;",
        "ordered[2] c; vector[3] a; vector[2] b;",
        "y ~ ordered_logistic(a[site] + b[sex], c);",
    )
    values = model.check({"y": [1, 2, 3], "site": list("rqp"), "sex": list("mfm")}).values
    assert (values["site"].tolist(), values["sex"].tolist()) == ([3, 2, 1], [2, 1, 2])
