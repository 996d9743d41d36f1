import numpy as np
import pandas as pd
import pytest
from table_models import advised, refusal

import bayeskit as bk

WIDE = pd.DataFrame({"Rat": ["b", "a"], "day8": [1, 2], "Day 15": [3, 4], "day_22": [5, 6]})
LONG = pd.DataFrame(
    {"rat": ["b", "a", "b", "a", "b"], "Day": [8, 8, 15, 22, 22], "weight": [1, 2, 3, 6, 5]}
)


def test_wide_table():
    checked = bk.Model("rats").check(WIDE)
    assert checked.values["x"].tolist() == [8, 15, 22]
    assert checked.values["y"].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert checked.labels["N"] == ["b", "a"]


@pytest.mark.parametrize(
    "data", [LONG, bk.Data(LONG.set_axis(["who", "t", "g"], axis=1), labels="who", x="t", y="g")]
)
def test_long_table_with_a_gap(data):
    checked = bk.Model("rats").check(data)
    assert checked.values["observed"].tolist() == [[1, 1, 1], [1, 0, 1]]
    assert (checked.values["y"] * checked.values["observed"]).tolist() == [[1, 3, 5], [2, 0, 6]]
    assert checked.labels["N"] == ["b", "a"]


@pytest.mark.parametrize(
    ("headers", "days"),
    [
        ([-7, 0, 7], [-7, 0, 7]),
        (["day-7", "day0", "day7"], [-7, 0, 7]),
        (["d-1", "d-2", "d-3"], [1, 2, 3]),
    ],
)
def test_a_minus_and_a_hyphen(headers, days):
    assert (
        bk.Model("rats").check(WIDE.set_axis(["rat", *headers], axis=1)).values["x"].tolist()
        == days
    )


def test_a_long_tables_other_columns_and_its_headers_are_kept():
    table = LONG.set_axis(["pig", "week", "kg"], axis=1).assign(observed=[1, 1, 0, 1, 1], mid=9)
    checked = bk.Model("rats").check(bk.Data(table, labels="pig", x="week", y="kg", xbar="mid"))
    assert checked.values["observed"].tolist() == [[1, 0, 1], [1, 0, 1]]
    assert (checked.values["xbar"], checked.columns["x"], checked.columns["y"]) == (9, "week", "kg")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([LONG, LONG[:1]]), "rat 'b' and Day '8' more than once, in rows 1, 6"),
        (LONG.assign(weight=[1, np.nan, 3, 4, 5]), r"column 'weight', row 2\) is missing"),
        (WIDE.assign(day8=[1, np.nan]), r"column 'day8', row 2\) is missing"),
        (LONG.assign(id=range(5)).rename(columns={"rat": "pig"}), "no animal is weighed twice"),
        (WIDE.assign(cage2=[1, 2]), "takes a wide table"),
        (WIDE.rename(columns={"day_22": "day22 (g)"}), "differ only in their number"),
        (WIDE.assign(**{"day 8": [1, 2]}), "differ only in their number"),
        (LONG.assign(rat=["b", "a", "B", "a", "b"]), "look alike"),
        (LONG.assign(rat=["b", "a", " ", "a", "b"]), "missing in row 3"),
        (
            pd.concat([WIDE, pd.DataFrame([["All", 3, 7, 11]], columns=WIDE.columns)]),
            "Row 3 .* total",
        ),
    ],
)
def test_refusals(table, message):
    with pytest.raises(bk.DataError, match=message):
        bk.Model("rats").check(table)


def test_a_unit_in_every_header_is_passed_over():
    table = WIDE.set_axis(["rat", "day8 (g)", "day15 (g)", "day22 (g)"], axis=1)
    assert bk.Model("rats").check(table).values["x"].tolist() == [8, 15, 22]


@pytest.mark.parametrize("x", [[8, 15, 22], [1, 2, 3]])
def test_days_are_not_paired_with_columns_in_another_order(x):
    data = bk.Data(WIDE[["Rat", "Day 15", "day_22", "day8"]], x=x)
    message = refusal(bk.Model("rats"), data, "not in the order of the columns")
    values = bk.Model("rats").check(bk.Data(data, **advised(message, "y"))).values
    assert (values["x"].tolist(), values["y"][0].tolist()) == (x, [1, 3, 5])


@pytest.mark.parametrize("is_wide", [False, True])
def test_new_days_are_not_read_as_weeks(is_wide):
    wide = pd.DataFrame(bk.example_data("rats")["y"], columns=range(1, 6))
    long = wide.reset_index(names="rat").melt("rat", var_name="week", value_name="y")
    data = wide.add_prefix("week") if is_wide else bk.Data(long, x="week")
    fit, new = bk.fit("rats", data, seed=1, min_ess=400), pd.DataFrame({"day": [3]})
    with pytest.raises(bk.DataError, match="took x from 'week', and the new data have 'day'"):
        fit.predict(new)
    for given in ({"week": [3]}, bk.Data(new, x="day")):
        np.testing.assert_allclose(fit.predict(given)["expected"], fit["alpha"])
