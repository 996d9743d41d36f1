import pandas as pd
import pytest
from table_models import GROUPED, PAIRED, advised, program, refusal

import bayeskit as bk

A = pd.DataFrame({"id": [1, 2, 3], "a": [1.5, 2.5, 3.5]})
B = pd.DataFrame({"ID": [3, 2, 1], "b": [35.5, 25.5, 15.5]})
PAIRS = [(1.5, 15.5), (2.5, 25.5), (3.5, 35.5)]


def pairs(data):
    values = PAIRED.check(data).values
    return sorted(zip(values["a"], values["b"], strict=True))


@pytest.mark.parametrize(
    "data",
    [
        bk.Data(A, B),
        bk.Data(B, A),
        bk.Data(A, B, labels="id"),
        bk.Data(A.set_index("id"), B),
        bk.Data(A, B.astype({"ID": str})),
        bk.Data(A.assign(id=[1, 1, 2], t=[1, 2, 1]), B.assign(ID=[2, 1, 1], t=[1, 2, 1])),
        bk.Data(A[["a"]], B[["b"]][::-1].reset_index(drop=True)),
    ],
)
def test_tables_of_the_same_rows_are_joined(data):
    assert pairs(data) == PAIRS


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            (A.assign(id=[4, 5, 6]), B.rename(columns={"ID": "who"}).assign(who=[6, 5, 4])),
            "not paired",
        ),
        ((A.assign(X=[1, 2, 3]), B.assign(X=[1, 2, 3])), "same 'id' differ in 'x'"),
    ],
)
def test_a_doubtful_join_names_the_keys_to_pass(tables, message):
    message = refusal(PAIRED, bk.Data(*tables), message)
    assert pairs(bk.Data(*tables, **advised(message, "keys"))) == PAIRS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (bk.Data(A, B.assign(ID=[3, 2, 7])), "only one of them has '1', '7'"),
        (bk.Data(A[["a"]], B), "not paired by position"),
        (bk.Data(A, B[["b"]], labels="id"), "not paired by position"),
        (bk.Data(A[["a"]], B[["b"]].sort_values("b")), "different orders"),
        (bk.Data(A.assign(id=[1, 1, 2]), B.assign(ID=[2, 1, 1])), "not paired by position"),
        (bk.Data(A, labels="id", b=B["b"].sort_values()), "different orders"),
        (bk.Data(A, keys={"M": "id"}), "no size M"),
        (bk.Data(A, keys={"N": "idd"}), "no column 'idd'"),
    ],
)
def test_rows_are_not_paired_by_position_against_the_evidence(data, message):
    refusal(PAIRED, data, message)


HOMES = pd.DataFrame({"g": [1, 3, 4], "y": 0})
COUNTIES = pd.DataFrame({"county_id": [1, 3, 4, 5], "u": [10, 30, 40, 50]})


@pytest.mark.parametrize("homes", [HOMES, HOMES.to_dict("list")])
def test_groups_with_a_key_of_another_name(homes):
    message = refusal(GROUPED, bk.Data(homes, COUNTIES), "Nothing joins g")
    values = GROUPED.check(bk.Data(homes, COUNTIES, **advised(message, "keys"))).values
    assert values["u"][values["g"] - 1].tolist() == [10, 30, 40]


@pytest.mark.parametrize(
    "data",
    [bk.Data(HOMES, COUNTIES, labels="county_id"), bk.Data(HOMES, COUNTIES.set_index("county_id"))],
)
def test_a_label_column_is_the_key_of_its_groups(data):
    values = GROUPED.check(data).values
    assert values["u"][values["g"] - 1].tolist() == [10, 30, 40]


@pytest.mark.parametrize(
    ("groups", "options"),
    [
        (COUNTIES.assign(county_id=list("wxyz")), {}),
        (COUNTIES.assign(county_id=list("wxyz")), {"labels": "county_id"}),
        (COUNTIES.set_axis(list("wxyz"))[["u"]], {}),
        (COUNTIES[["u"]].sort_values("u", ascending=False), {}),
    ],
)
def test_groups_with_no_join_are_refused(groups, options):
    refusal(GROUPED, bk.Data(HOMES, groups, **options), "Nothing joins g|not among the labels")
    joined = groups.assign(g=groups["u"] // 10)
    values = GROUPED.check(bk.Data(HOMES, joined)).values
    assert values["u"][values["g"] - 1].tolist() == [10, 30, 40]


def test_a_quantity_of_one_of_two_indexes():
    model = program("int N, J; array[N] int<lower=1, upper=J> home, away; vector[J] u;")
    games = pd.DataFrame({"home": list("xyx"), "away": list("yxy"), "u": [1, 2, 1]})
    message = refusal(model, games, "could go with 'home', 'away'")
    assert model.check(bk.Data(games, **advised(message, "keys"))).values["u"].tolist() == [1, 2]


def test_a_bare_list_of_groups_adds_those_with_no_rows():
    data = bk.Data(
        pd.DataFrame({"group": list("aab"), "y": 0}), pd.DataFrame({"group": list("cba")})
    )
    assert bk.Model("grouped_means").check(data).labels["J"] == list("cba")


def test_a_table_is_joined_to_a_dict_and_to_headers():
    named = A.assign(id=list("pqr"))
    assert pairs(bk.Data(named, b={"r": 35.5, "p": 15.5, "q": 25.5})) == PAIRS
    data = bk.Data(A, b={3: 35.5, 1: 15.5, 2: 25.5})
    assert pairs(bk.Data(data, **advised(refusal(PAIRED, data, "not paired"), "keys"))) == PAIRS
    model = program("int N, T; matrix[N, T] y; vector[T] a;")
    wide = pd.DataFrame([[3, 1, 2]], columns=list("rpq"))
    values = model.check(bk.Data(wide, named, y=list(wide))).values
    assert (values["a"] - values["y"][0]).tolist() == [0.5] * 3
