import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from bayeskit.errors import DataError, OptionError
from bayeskit.readers.cells import as_typed
from bayeskit.readers.formats import read_data


def workbook(path, *, at=(0, 0), **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(at[0] + i, at[1], row)
    return path


@pytest.mark.parametrize("at", [(0, 0), (2, 1)])
def test_excel(tmp_path, at):
    rows = [["Trial"], [], [" id ", "y", "ok", "g"], ["007", 1.234, True, "1,234"], []]
    rows += [[12, None, False, "2"]]
    table = read_data(workbook(tmp_path / "t.XLSX", at=at, empty=[], data=rows), decimal=".")
    expected = {"id": [7, 12], "y": [1.234, np.nan], "ok": [True, False], "g": [1234, 2]}
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    assert as_typed(table, "id").tolist() == ["007", "12"]


@pytest.mark.parametrize("texts", [["1,200.25", " 3 "], ["1.200,25", "3"], ["1 200,25", "3,0"]])
def test_numbers_stored_as_text(tmp_path, texts):
    path = workbook(tmp_path / "t.xlsx", data=[["y"], [texts[0]], [1.234], [texts[1]]])
    assert read_data(path)["y"].tolist() == [1200.25, 1.234, 3]


def test_ambiguous_text_in_a_workbook_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"1,234 under 'y'.*decimal="):
        read_data(workbook(tmp_path / "t.xlsx", data=[["y"], ["1,234"], [2.5]]))


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    notes = [["About"], ["y", "weight in grams"], ["Made in", 2020], ["By", "us"]]
    path = workbook(tmp_path / "t.xlsx", **{"Read me": notes, "data": [["y"], [1]]})
    assert read_data(path).to_dict("list") == {"y": [1]}


def test_excel_error_cells_keep_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1])
        sheet.write_formula(2, 0, "=NA()", None, "#N/A")
    assert read_data(tmp_path / "t.xlsx")["y"].isna().tolist() == [False, True]


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", a=[["y"], [1]], b=[["y"], [2]])
    assert read_data(path, sheet="b")["y"].tolist() == [2]
    with pytest.raises(DataError, match=r"sheets a, b all hold data\. Pass sheet="):
        read_data(path)
    with pytest.raises(DataError, match="no sheet is named 'c'"):
        read_data(path, sheet="c")


def test_parquet_keeps_its_types(tmp_path):
    pd.DataFrame({" id": ["007"], "y": [1.5]}).to_parquet(tmp_path / "t.parquet")
    assert read_data(tmp_path / "t.parquet").to_dict("list") == {"id": ["007"], "y": [1.5]}


def test_stan_json(tmp_path):
    (tmp_path / "t.json").write_text(
        '\ufeff{"inf": [[NaN, -Inf], ["+inf", Infinity]], "a": "-Infinity",'
        ' "t": {"1": 2, "2": ["NaN"]}, "g": ["Nan", "an Inf"]}',
        encoding="utf-8",
    )
    expected = {"inf": [[np.nan, -np.inf], [np.inf, np.inf]], "a": -np.inf}
    expected |= {"t": {"1": 2, "2": [np.nan]}, "g": ["Nan", "an Inf"]}
    assert repr(read_data(tmp_path / "t.json")) == repr(expected)


@pytest.mark.parametrize("name", ["t.R", "t.data.R", "t.r", "t.rdump", "t.dat", "t.txt", "t.Rdata"])
def test_r_dump_suffixes(tmp_path, name):
    (tmp_path / name).write_text("N <- 3")
    assert read_data(tmp_path / name) == {"N": 3}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding(tmp_path, encoding):
    path = tmp_path / "t.csv"
    path.write_text("g\nÖlfus\n", encoding=encoding)
    assert read_data(path, encoding=encoding)["g"].tolist() == ["Ölfus"]
    with pytest.raises(DataError, match=r"not utf-8 text.*encoding="):
        read_data(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.json", b" \n", "is empty"),
        ("t.csv", "y\n1\n".encode("utf-16-le"), "not utf-8 text"),
        ("t.doc", b"y", r"unknown format.*\.csv"),
        ("t.sav", b"y", r"damaged, or not a \.sav file"),
        ("t.dta", b"y" * 999, r"damaged, or not a \.dta file"),
        ("t.rds", b"y\n1\n", r"damaged, not a \.rds file"),
        ("t.rda", b"\x1f\x8b\x08", "damaged"),
        ("t.xlsx", b"y\n1\n", r"damaged, or not a \.xlsx file"),
        ("t.xls", b"y\n1\n", r"damaged, or not a \.xls file"),
        ("t.parquet", b"y\n1\n", r"damaged, or not a \.parquet file"),
        ("t.json", b'{"N": 1,\n"y": [1,', "line 2 is not valid JSON"),
        ("t.json", b'{"N": 1, "N": 2}', "'N' is given more than once"),
        ("t.json", b"[1, 2]", "one object of named values"),
    ],
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=f"{name}: .*{message}"):
        read_data(tmp_path / name)


@pytest.mark.parametrize(("name", "message"), [("t.csv", "cannot be read"), (".", "is a folder")])
def test_not_a_file(tmp_path, name, message):
    with pytest.raises(DataError, match=message):
        read_data(tmp_path / name)


@pytest.mark.parametrize(
    ("option", "value"), [("decimal", ";"), ("header", 0), ("encoding", "x"), ("fill", "x")]
)
def test_bad_options(tmp_path, option, value):
    (tmp_path / "t.csv").write_text("y\n1\n")
    with pytest.raises(OptionError, match=f"{option} is {value!r}"):
        read_data(tmp_path / "t.csv", **{option: value})
