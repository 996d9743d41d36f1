import numpy as np
import pandas as pd
import pytest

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
        (pd.concat([LONG, LONG[:1]]), "Row 6 weighs rat b on Day 8 a second time"),
        (LONG.assign(weight=[1, np.nan, 3, 4, 5]), r"column 'weight', row 2\) is missing"),
        (WIDE.assign(day8=[1, np.nan]), r"column 'day8', row 2\) is missing"),
        (LONG.assign(id=range(5)).rename(columns={"rat": "pig"}), "no animal is weighed twice"),
        (WIDE.assign(cage2=[1, 2]), "takes a wide table"),
    ],
)
def test_refusals(table, message):
    with pytest.raises(bk.DataError, match=message):
        bk.Model("rats").check(table)
