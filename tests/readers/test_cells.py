import pickle

import numpy as np
import pandas as pd
import pytest

from bayeskit.errors import DataError
from bayeskit.readers.cells import as_typed
from bayeskit.readers.formats import read_data


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_data(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "-2"], pd.Series([7, -2])),
        (["9007199254740993", "1"], pd.Series([9007199254740993, 1])),
        (["1", "", "NA", "NaN", "#N/A"], pd.Series([1] + [np.nan] * 4)),
        (["1E3", "+.5", "-Inf", "\u22122"], pd.Series([1000, 0.5, -np.inf, -2])),
        (["1,234.5", "1,000"], pd.Series([1234.5, 1000])),
        (["1.234,5", "1\u00a0000"], pd.Series([1234.5, 1000])),
        (["0,125", "1,234"], pd.Series([0.125, 1.234])),
        (["TRUE", "false"], pd.Series([True, False])),
        (["TRUE", "NA"], pd.Series([True, None], dtype="boolean")),
        ([" NA ", "007", "Ölfus", ""], pd.Series(["NA", "007", "Ölfus", None])),
        (["1.5", "2,5"], pd.Series(["1.5", "2,5"])),
        (["0x1F", "2"], pd.Series(["0x1F", "2"])),
        (["1"] * 200 + ["a"], pd.Series(["1"] * 200 + ["a"])),
    ],
)
def test_column_types(read, cells, expected):
    table = read("i;v\n" + "".join(f"1;{cell}\n" for cell in cells))
    pd.testing.assert_series_equal(table["v"], expected, check_names=False, check_exact=True)


def test_floats_are_exact(read):
    values = np.random.default_rng(1).lognormal(sigma=30, size=500).tolist()
    assert read("y\n" + "\n".join(map(repr, values)))["y"].tolist() == values


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("x,y\n1,1.234\n", None, 1.234),
        ("x;y\n0,5;1,234\n", None, 1.234),
        ("x;y\n0.5;1.234\n", None, 1.234),
        ("x;y\n1;1.234\n", ",", 1234),
        ("x;y\n1;1.234\n", ".", 1.234),
        ("x;y\n1;1,234\n", ".", 1234),
    ],
)
def test_three_digits_after_a_mark(read, text, decimal, expected):
    assert read(text, decimal=decimal)["y"].tolist() == [expected]


@pytest.mark.parametrize(
    "text",
    ["x;y\n1;2\n1;1.234\n", "x;y\n1;2\n1;1,234\n", "x\ty\n0,5\t2\n1\t1.234\n", "y\n2\n1,234\n"],
)
def test_ambiguous_numbers_are_refused(read, text):
    with pytest.raises(DataError, match=r"line 3 has 1[.,]234 under 'y'.*decimal="):
        read(text)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda t: t, ["007", "1.10", "missing", "1.1"]),
        (lambda t: pickle.loads(pickle.dumps(t)), ["007", "1.10", "missing", "1.1"]),
        (lambda t: t.sort_values("y"), ["1.1", "missing", "1.10", "007"]),
        (lambda t: t[t.y < 4].assign(z=0), ["1.10", "missing", "1.1"]),
        (lambda t: t.assign(id=[8, 7, 7, np.nan]), ["8", "007", "007", "missing"]),
        (lambda t: t.assign(id=list("abcd")), list("abcd")),
    ],
)
def test_labels_follow_their_rows(read, change, expected):
    table = change(read("id,y\n007,4\n1.10,3\nNA,2\n1.1,1\n"))
    labels = as_typed(table, "id")
    assert labels.fillna("missing").tolist() == expected
    assert labels.index.equals(table.index)


def test_labels_survive_renumbering(read):
    table = read("id,y\n007,2\n010,1\n").sort_values("y", ignore_index=True)
    assert as_typed(table, "id").tolist() == ["010", "007"]


def test_labels_that_cannot_be_told_apart_are_refused(read):
    table = read("id,y\n1.1,2\n1.10,1\n").sort_values("y", ignore_index=True)
    with pytest.raises(DataError, match=r"labels 1\.1 and 1\.10"):
        as_typed(table, "id")


def test_other_frames_are_left_alone(read, tmp_path):
    read("id\n007\n").to_parquet(tmp_path / "t.parquet")
    for table in pd.DataFrame({"id": [7]}), read_data(tmp_path / "t.parquet"):
        assert as_typed(table, "id").tolist() == [7]
