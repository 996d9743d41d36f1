import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from support import assert_mean
from table_models import GROUPED, ORDINAL, PAIRED, program, refusal

import bayeskit as bk

ROWS = pd.DataFrame({"g": ["b", "a", "c", "b"], "y": [1.0, 2, 3, 4]})
GROUPS = pd.DataFrame({"g": ["c", "a", "b"], "u": [30.0, 10, 20]})
CODED, CODED_GROUPS = ROWS.assign(g=[2, 1, 3, 2]), GROUPS.assign(g=[3, 1, 2])
NUMBERS = {"a": 1001, "b": 27, "c": 5}


@pytest.mark.parametrize(
    "data",
    [
        bk.Data(ROWS, GROUPS),
        bk.Data(GROUPS, ROWS, labels="g"),
        bk.Data(ROWS, GROUPS.set_index("g")),
        bk.Data(
            ROWS.rename(columns={"g": "Site Name", "y": " Y"}),
            GROUPS.rename(columns={"g": "site_name"}),
            g="site name",
        ),
        bk.Data(ROWS, u={"c": 30, "b": 20, "a": 10}),
        bk.Data(ROWS.assign(g=ROWS["g"].map(NUMBERS)), GROUPS.assign(g=GROUPS["g"].map(NUMBERS))),
        bk.Data(pl.from_pandas(ROWS), pl.from_pandas(GROUPS)),
        ROWS.merge(GROUPS, how="left"),
        ROWS.merge(GROUPS, how="left").set_index("g"),
        ROWS.merge(GROUPS, how="left").astype({"g": pd.CategoricalDtype(list("czba"))}),
        {"g": ROWS["g"].map(NUMBERS), "y": ROWS["y"], "u": {5: 30, 1001: 10, 27: 20}},
        bk.Data(ROWS, GROUPS.rename(columns={"g": "Team"})),
        bk.Data(CODED.rename(columns={"g": "id"}), CODED_GROUPS, g="id"),
        bk.Data(CODED, CODED_GROUPS.set_index("g").rename_axis("id")),
        bk.Data(CODED, CODED_GROUPS.assign(name=list("CAB")), labels="name"),
        {"g": pd.Categorical(ROWS["g"], ["c", "b", "a"]), "y": ROWS["y"], "u": [30, 20, 10]},
        {"g": [2, 1, 3, 2], "y": ROWS["y"], "u": pd.Series({3: 30, 1: 10, 2: 20})},
        {"g": [2, 1, 3, 2], "y": ROWS["y"], "u": [10, 20, 30]},
    ],
)
def test_each_row_meets_its_own_group(data):
    values = GROUPED.check(data).values
    assert values["u"][values["g"] - 1].tolist() == [20, 10, 30, 20]
    assert (values["N"], values["J"], values["y"].tolist()) == (4, 3, [1, 2, 3, 4])


def test_a_table_of_groups_may_be_the_longer_one():
    values = GROUPED.check(bk.Data(GROUPS, ROWS[:2])).values
    assert (values["J"], values["u"][values["g"] - 1].tolist()) == (3, [20, 10])


def test_three_levels():
    model = bk.Model(
        code="""data { int N, J, S; array[N] int<lower=1, upper=J> g; vector[N] y;
        array[J] int<lower=1, upper=S> state; vector[S] v; }"""
    )
    states = pd.DataFrame({"state": ["Y", "X"], "v": [2, 1]})
    values = model.check(bk.Data(ROWS, GROUPS[["g"]].assign(state=list("XXY")), states)).values
    assert values["v"][values["state"][values["g"] - 1] - 1].tolist() == [2, 1, 1, 2]


def test_codes_from_one_are_never_recoded():
    checked = GROUPED.check(bk.Data(CODED, CODED_GROUPS))
    assert (checked.values["g"].tolist(), checked.labels["J"]) == ([2, 1, 3, 2], ["1", "2", "3"])
    apart = GROUPED.check(bk.Data(CODED[:3], pd.DataFrame({"u": [10, 20, 30]})))
    assert apart.values["u"].tolist() == [10, 20, 30]
    ratings = ORDINAL.check({"y": pd.Categorical([1, 2, 4, 5]), "K": 5})
    assert ratings.values["y"].tolist() == [1, 2, 4, 5]


@pytest.mark.parametrize("ids", [[3, 1, 4, 2], [2020, 2021, 2022, 2023]])
def test_a_count_bounded_by_a_labelled_size_is_a_number(ids):
    model = bk.Model(code="data { int N; vector[N] y; int<lower=1, upper=N> K; }")
    values = model.check(bk.Data(ROWS.assign(id=ids), labels="id", K=2)).values
    assert (values["K"], values["y"].tolist()) == (2, [1, 2, 3, 4])


def test_labels_on_a_literal_size_are_aligned():
    model = bk.Model(
        code="data { int N, N_new; matrix[N, 2] X; vector[2] s; matrix[N_new, 2] X_new; }"
    )
    X = pd.DataFrame({"a": [1], "b": [2]})
    values = model.check({"X": X, "s": {"b": 20, "a": 10}, "X_new": X[["b", "a"]]}).values
    assert (values["s"].tolist(), values["X_new"].tolist()) == ([10, 20], [[1, 2]])


def test_series_are_aligned_by_label():
    checked = PAIRED.check({"a": pd.Series({"p": 1, "q": 2}), "b": pd.Series({"q": 20, "p": 10})})
    assert (checked.values["b"].tolist(), checked.labels) == ([10, 20], {"N": ["p", "q"]})


def test_matrix_columns_are_labels_and_are_aligned():
    table = pd.DataFrame({"y": [1, 2], "age": [3, 4], "dose": [5, 7]})
    checked = bk.Model("regression").check(
        bk.Data(table, X=["dose", "age"], b_sd={"age": 1, "dose": 2})
    )
    assert checked.labels["K"] == ["dose", "age"]
    assert (checked.values["X"].tolist(), checked.values["b_sd"].tolist()) == (
        [[5, 3], [7, 4]],
        [2, 1],
    )


def test_two_indices_share_one_coding():
    model = bk.Model(code="data { int N, J; array[N] int<lower=1, upper=J> home, away; }")
    checked = model.check({"home": ["x", "z"], "away": ["y", "x"]})
    assert [checked.values[name].tolist() for name in ("home", "away")] == [[1, 3], [2, 1]]


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        (["007", "12", "007"], {}, ["007", "12"]),
        (["NA", "Ölfus", "NA"], {}, ["NA", "Ölfus"]),
        (["310", "9", "310"], {"labels": "group"}, ["9", "310"]),
        (["2", "1", "2"], {}, None),
    ],
)
def test_labels_in_a_file_stay_as_typed(tmp_path, cells, options, labels):
    text = "Group,y\n" + "".join(f"{cell},{n}\n" for n, cell in enumerate(cells))
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert (
        bk.Model("grouped_means").check(bk.Data(tmp_path / "t.csv", **options)).labels.get("J")
        == labels
    )


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (GROUPED, bk.Data(ROWS, u=[1, 2, 3]), "u has no labels"),
        (GROUPED, bk.Data(ROWS, GROUPS.drop(columns="g")), "u has no labels"),
        (GROUPED, ROWS.assign(u=[1, 2, 3, 4]), "varies within b"),
        (GROUPED, CODED.assign(u=[1, 2, 3, 4]), "varies within 2"),
        (
            bk.Model(code="data { int N, J; array[N] int<lower=1, upper=J> g; vector[J] u, w; }"),
            bk.Data(ROWS.merge(GROUPS), w=[1, 2, 3]),
            "w has no labels",
        ),
        (GROUPED, bk.Data(ROWS, GROUPS[:2]), "g has 'b', not among the labels of u"),
        (
            GROUPED,
            bk.Data(ROWS, GROUPS.assign(g=["a", "a", "b"])),
            "has g 'a' more than once, in rows 1, 2",
        ),
        (
            GROUPED,
            bk.Data(ROWS.assign(g=["a", None, "b", "c"]), GROUPS),
            r"g\[2\] \(column 'g', row 2\) is missing",
        ),
        (GROUPED, bk.Data(ROWS, GROUPS.assign(y=1)), "2 tables have a column 'y'"),
        (GROUPED, bk.Data(ROWS, GROUPS, y="yy"), "no column 'yy'. Did you mean 'y'"),
        (GROUPED, bk.Data(ROWS, GROUPS, sigma=1), "The data block has no sigma"),
        (GROUPED, bk.Data(ROWS, GROUPS, labels="name"), "no column 'name'"),
        (
            PAIRED,
            {"a": pd.Series({"p": 1, "q": 2}), "b": pd.Series({"p": 1, "r": 2})},
            "only one of them has 'q', 'r'",
        ),
        (PAIRED, {"a": ROWS["y"], "b": ROWS["y"].sort_values(ascending=False)}, "different orders"),
        (
            PAIRED,
            {"a": ROWS.set_index("g")["y"], "b": ROWS.set_index("g")["y"].sort_index()},
            "different orders",
        ),
        (GROUPED, bk.Data(CODED, CODED_GROUPS.rename(columns={"g": "id"})), "Nothing joins g"),
        (GROUPED, bk.Data(CODED, GROUPS.assign(g=[103, 101, 102])), "not among the labels"),
        (GROUPED, bk.Data(ROWS, GROUPS, J=4), "J = 4 groups, but has 3 labels"),
        (
            GROUPED,
            {"g": [1, 2], "y": [1, 2], "u": pd.Series([1, 2, 3]).rename_axis("t")},
            "could be positions",
        ),
        (PAIRED, {"a": ROWS["y"][:3], "b": ROWS["y"][1:]}, "hold different rows"),
        (bk.Model("regression"), pd.DataFrame({"y": [1], "X": [1], "X1": [2]}), "Say which"),
        (bk.Model("rate"), {"k": 1, "n": 2, "prior_alpha": 3}, "Did you mean 'prior_a'"),
        (bk.Model("regression"), {"y": [], "X": []}, "N is 0"),
        (ORDINAL, {"y": ["low", "high"]}, "depends on the order along K"),
    ],
)
def test_refusals(model, data, message):
    with pytest.raises(bk.DataError, match=message):
        model.check(data)


def test_labels_reach_every_result(radon):
    names = radon.labels["J"]
    assert names == ["PINE", "AITKIN", "Ölfus", "NA", "LAKE", "COOK"]
    assert radon.summary().loc["alpha[AITKIN]", "mean"] == pytest.approx(
        radon["alpha"][:, 1].mean()
    )
    assert np.array_equal(radon["alpha[Ölfus]"], radon["alpha[3]"])
    assert radon.to_arviz().posterior["alpha"].sel(J="NA").mean() == pytest.approx(
        radon["alpha[NA]"].mean()
    )
    ticks = radon.plot_intervals("alpha").axes[0].get_yticklabels()
    assert [tick.get_text() for tick in ticks] == [f"alpha[{name}]" for name in names]


@pytest.mark.parametrize("twin", ["café ", "\u00a0café", "cafe\u0301"])
@pytest.mark.parametrize("kind", [list, pd.Categorical])
def test_outer_spaces_and_unicode_form_make_no_new_group(twin, kind):
    checked = bk.Model("grouped_means").check({"y": range(3), "group": kind(["café", "bar", twin])})
    assert (checked.labels["J"], checked.values["group"].tolist()) in [
        (["bar", "café"], [2, 1, 2]),
        (["café", "bar"], [1, 2, 1]),
    ]


@pytest.mark.parametrize("twin", ["Le Café", "le café.", "le  café"])
def test_labels_that_look_alike_are_refused_unless_categorical(twin):
    model, groups = bk.Model("grouped_means"), ["le café", "bar", twin, "bar"]
    refusal(model, {"y": range(4), "group": groups}, f"look alike: (?!.*bar).*'{twin}'")
    assert model.check({"y": range(4), "group": pd.Categorical(groups)}).values["J"] == 3


@pytest.mark.parametrize("nothing", [None, np.nan, pd.NA, "", " ", "#N/A"])
def test_a_missing_label_is_refused_by_row(nothing):
    table = pd.DataFrame({"group": ["a", nothing, "b"], "y": [1, 5, 2], "sigma": 1})
    refusal(bk.Model("grouped_means"), table, r"'group', row 2\) is missing.*give it a label")
    refusal(
        bk.Model("schools"), bk.Data(table, labels="group"), "missing in row 2.*give it a label"
    )
    refusal(bk.Model("schools"), table.set_index("group"), "no label in row 2")


MATCHES = program(
    "int N, J; array[N] int<lower=1, upper=J> home, away;",
    "vector[J] skill;",
    "target += skill[home] - skill[away];",
)
GAMES = pd.DataFrame({"home": [2, 4, 5], "away": [1, 3, 3]})


@pytest.mark.parametrize(
    "data",
    [bk.Data(GAMES, labels="home"), GAMES.astype({"home": "category"}), GAMES.astype("category")],
)
def test_if_one_index_has_numbers_for_labels_then_all_do(data):
    values = MATCHES.check(data).values
    assert (values["J"], values["home"].tolist(), values["away"].tolist()) == (
        5,
        [2, 4, 5],
        [1, 3, 3],
    )


def test_codes_beside_sorted_text_are_refused():
    refusal(MATCHES, GAMES.assign(home=list("xyz")), "away has numbers, where home has the labels")


TWO_FACTORS = program(
    "int N; array[N] int<lower=1, upper=2> sex, arm; vector[N] y; vector[2] prior;",
    "vector[2] a, b, c;",
    "b ~ normal(prior, 1); y ~ normal(a[sex] + c[arm] + b[1] * b[2], 1);",
)
TRIAL = pd.DataFrame({"sex": ["m", "f", "m"], "arm": ["drug", "placebo", "drug"], "y": 0})


def test_a_literal_bound_is_coded_for_each_variable():
    checked = TWO_FACTORS.check(bk.Data(TRIAL, prior=[5, 6]))
    assert (checked.values["sex"].tolist(), checked.values["arm"].tolist()) == (
        [2, 1, 2],
        [1, 2, 1],
    )
    assert checked.labels == {"sex_level": ["f", "m"], "arm_level": ["drug", "placebo"]}


def test_a_subset_is_coded_as_the_whole_or_refused():
    men = TRIAL.assign(sex="m")
    refusal(TWO_FACTORS, bk.Data(men, prior=[5, 6]), "picks from 2 groups.*Categorical")
    men["sex"] = pd.Categorical(men["sex"], ["f", "m"])
    assert TWO_FACTORS.check(bk.Data(men, prior=[5, 6])).values["sex"].tolist() == [2, 2, 2]


def test_indexes_of_one_variable_share_a_literal_size():
    model = program(
        "array[2] int home, away; vector[3] u;",
        "vector[3] skill;",
        "target += skill[home] - skill[away] + u[away];",
    )
    data = {"home": ["x", "z"], "away": ["y", "x"], "u": {"z": 3, "y": 2, "x": 1}}
    values = model.check(data).values
    assert [values["u"][values[name] - 1].tolist() for name in ("home", "away")] == [[1, 3], [2, 1]]


@pytest.mark.parametrize("k", [[3, 1, 2], pd.Categorical([3, 1, 2]), ["3", "1", "2x"]])
def test_a_bound_that_is_no_number_of_groups_is_not_inferred(k):
    model = program("int N, n; array[N] int<lower=1, upper=n> k;", "real p;", "k ~ binomial(n, p);")
    refusal(model, {"k": k}, "n is missing|is the text '2x'")


@pytest.mark.parametrize("kind", [list, pd.Categorical])
def test_an_index_needs_no_bounds(kind):
    model = program("int N, J; array[N] int g;", "vector[J] a;", "target += a[g];")
    checked = model.check({"g": kind(["q", "p", "q"])})
    assert (checked.values["g"].tolist(), checked.labels) == ([2, 1, 2], {"J": ["p", "q"]})
    refusal(model, {"g": [0, 1, 2]}, "Stan counts from 1")


def test_labels_of_a_literal_size_reach_only_what_is_indexed(tmp_path):
    model = program(
        "array[4] int district; vector[4] y;",
        "vector[2] a, b;",
        "a ~ normal(0, 100); b ~ std_normal(); y ~ normal(a[district], 1);",
    )
    model = bk.Model(code=model.code + "generated quantities { vector[4] level = a[district]; }")
    table = pd.DataFrame({"district": ["west", "east"] * 2, "y": [20, 0, 20, 0]})
    bk.fit(model, table, seed=1, file=tmp_path / "fit.nc")
    fit = bk.load(tmp_path / "fit.nc")
    assert list(fit.summary(["a", "b"]).index) == ["a[east]", "a[west]", "b[1]", "b[2]"]
    assert_mean(fit.draws("a[west]"), 20)
    level = fit.predict({"district": ["west"] * 4})["level"]
    np.testing.assert_allclose(level[:, 1], fit["a[west]"])


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"group": ["b", "a"], "y": pl.Series([1, 2], dtype=pl.Int128)}),
        pl.DataFrame({"group": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"])), "y": [1, 2]}),
        ARROW := pa.table({"group": pa.array(["b", "a"]).dictionary_encode(), "y": [1, 2]}),
        ARROW.to_pandas(types_mapper=pd.ArrowDtype),
        dict(ARROW.to_pandas(types_mapper=pd.ArrowDtype)),
        {"group": ARROW["group"], "y": pl.Series([1, 2], dtype=pl.Int128)},
    ],
)
def test_the_column_types_of_polars_and_arrow(table):
    checked = bk.Model("grouped_means").check(table)
    groups = [checked.labels["J"][code - 1] for code in checked.values["group"]]
    assert (groups, checked.values["y"].tolist()) == (["b", "a"], [1, 2])


def test_an_element_that_moved_is_named_by_its_label():
    model = program("int N, J; array[N] int<lower=1, upper=J> g; vector<lower=15>[J] u;")
    refusal(model, ROWS.merge(GROUPS), r"u\[a\] is 10")


def test_checked_data_print_where_each_variable_came_from():
    data = bk.Data(ROWS.rename(columns={"y": "out"}).assign(note=""), GROUPS, y="out")
    assert str(GROUPED.check(data)).splitlines() == [
        "N: 4, from g",
        "J: 3, from u; labelled c, a, b (as given)",
        "g: 4 values, from the column 'g' of table 1; coded c = 1, a = 2, b = 3",
        "y: 4 values, from the column 'out' of table 1",
        "u: 3 values, from the column 'u' of table 2, by 'g'",
        "Not used: note",
    ]


def test_a_later_value_replaces_an_earlier_column():
    mapped = bk.Data(ROWS, a="y", b="y")
    for later in ({"a": [0] * 4}, bk.Data(a=[0] * 4)):
        assert PAIRED.check(bk.Data(mapped, later)).values["a"].tolist() == [0] * 4


def test_an_ordered_outcome_keeps_its_order_beside_other_labels():
    model = bk.Model(code=ORDINAL.code.replace("y; }", "y; vector[K] counts; }"))
    y = pd.Series(pd.Categorical(["high", "low", "high"], ["low", "high"], ordered=True))
    values = model.check({"y": y, "counts": y.value_counts()}).values
    assert (values["y"].tolist(), values["counts"].tolist()) == ([2, 1, 2], [1, 2])


def test_labels_are_aligned_beyond_two_dimensions():
    model = bk.Model(code="data { int T, J, K; vector[J] u; array[T] matrix[J, K] z; }")
    table, u = pd.DataFrame({"k": [2, 1]}, ["b", "a"]), {"a": 1, "b": 2}
    for z in ([table], xr.DataArray([table], {"j": ["b", "a"]}, ("t", "j", "k"))):
        assert model.check({"u": u, "z": z}).values["z"].ravel().tolist() == [1, 2]
    with pytest.raises(bk.DataError, match="different orders"):
        model.check({"u": u, "z": [table, table[::-1]]})


def test_midnight_is_spelt_alike_alone_and_among_other_times():
    times = pd.to_datetime(["2020-01-01 00:00", "2020-01-01 12:00"])
    alone, among = (
        PAIRED.check(pd.DataFrame({"a": 0, "b": 0}, t)).labels for t in (times[:1], times)
    )
    assert alone["N"][0] == among["N"][0]
