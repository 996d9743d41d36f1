"""From a file with several tables, or with labelled numbers, to a model's data."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import bayeskit as bk
from bayeskit.cli import main

FILES = Path(__file__).parents[1] / "readers" / "files"
CODEBOOK = [["variable", "lowest", "highest"], ["k", 0, 10], ["n", 10, 10]]
COUNTS = [["k", "n"], [1, 10], [2, 10], [7, 10]]


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def check(declarations, data):
    return bk.Model(code=f"data {{ {declarations} }}").check(data)


def test_the_sheet_with_the_models_columns_is_taken(tmp_path, capsys):
    path = workbook(tmp_path / "t.xlsx", {"Read me": CODEBOOK, "data": COUNTS})
    assert bk.Model("grouped_rates").check(path).values["k"].tolist() == [1, 2, 7]
    mapped = check("int N, K; matrix[N, K] X;", bk.Data(path, X=["n", "k"]))
    assert mapped.values["X"][0].tolist() == [10, 1]
    main(["check", "grouped_rates", str(path)])
    assert "The data suit" in capsys.readouterr().out


def test_two_sheets_with_the_models_columns_are_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", {"2020": COUNTS, "2021": COUNTS})
    with pytest.raises(bk.DataError, match="sheets 2020, 2021 all hold data"):
        bk.Model("grouped_rates").check(path)


def test_a_workspace_gives_its_values_and_the_data_frame_that_is_needed():
    values = check("int N; array[N] int k;", FILES / "workspace.RData").values
    assert values["k"].tolist() == [1, 2, 6]
    with pytest.raises(bk.DataError, match="objects rates, scores all hold"):
        check("int N, M; array[N] int k; vector[M] score;", FILES / "workspace.RData")


@pytest.mark.parametrize("name", ["values.RData", "values.R"])
def test_a_factor_is_an_index_with_its_levels(name):
    declarations = (
        "int N, J, K; array[N] int<lower=1, upper=J> g; matrix[N, K] X; array[0] int none;"
    )
    checked = check(declarations, FILES / name)
    assert (checked.values["g"].tolist(), checked.labels["J"]) == ([1, 2, 1], ["b", "a"])


def test_labelled_numbers_are_labels_for_an_index_and_numbers_otherwise(tmp_path):
    labels = {"y": {0: "no", 1: "yes"}, "x": {10: "low", 50: "high"}, "g": {3: "b", 7: "a"}}
    table = pd.DataFrame({"y": [1, 0, 1], "x": [50, 10, 10], "g": [7, 3, 7]})
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
    declarations = """int N, J; array[N] int<lower=0, upper=1> y; vector[N] x;
        array[N] int<lower=1, upper=J> g;"""
    checked = check(declarations, tmp_path / "t.sav")
    assert [checked.values[name].tolist() for name in "yxg"] == [[1, 0, 1], [50, 10, 10], [2, 1, 2]]
    assert checked.labels["J"] == ["b", "a"]


def test_a_matrix_with_no_header(tmp_path):
    (tmp_path / "y.dat").write_text("1 2 3\n4 5 6\n")
    checked = check("int N, T; matrix[N, T] y;", bk.Data(y=bk.read_data(tmp_path / "y.dat")))
    assert checked.values["y"].tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("rows", ['"a",1\nNA,2\n"b",3', "1,1\nNA,2\n2,3", "a,1\n#N/A,2\nb,3"])
def test_a_missing_group_is_refused_by_its_row(tmp_path, rows):
    (tmp_path / "t.csv").write_text(f'"group","y"\n{rows}\n')
    with pytest.raises(bk.DataError, match=r"(?s)(?=.*(\[2\]|row 2)).*missing"):
        bk.Model("grouped_means").check(bk.Data(tmp_path / "t.csv", labels="group"))
