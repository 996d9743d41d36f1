import numpy as np
import pandas as pd
import pytest

from bayeskit.errors import DataError
from bayeskit.readers.formats import read_data

CLEAN = "site,k,y\nÖlfus,1,1.5\nNA,20,-0.25\n"
TABLE = {"site": ["Ölfus", "NA"], "k": [1, 20], "y": [1.5, -0.25]}


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_data(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";") + ";;\n",
        "Trial report\n" + CLEAN,
        "Trial report,,\n,,\n" + CLEAN,
        "# exported, today\n# by hand\n\n" + CLEAN,
        "site,k,y\nÖlfus,1,1.5,\nNA,20,-0.25,\n",
        'site, k, y\n "Ölfus", "1", 1.5\n"NA", 20, "-0.25"\n',
        '"","site","k","y"\n"1","Ölfus",1,1.5\n"2","NA",20,-0.25\n',
        '"site" "k" "y"\n"1" "Ölfus" 1 1.5\n"2" "NA" 20 -0.25\n',
        ",site,k,y\n0,Ölfus,1,1.5\n1,NA,20,-0.25\n",
    ],
)
def test_layouts_give_the_clean_table(read, text):
    pd.testing.assert_frame_equal(read(text, "t.txt"), pd.DataFrame(TABLE))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("y\n1.5\n2\n\n", {}, {"y": [1.5, 2]}),
        ("y\n1,5\n2,25\n", {}, {"y": [1.5, 2.25]}),
        ("Trial 4, May\nby site\n\ny\n1,5\n2\n", {}, {"y": [1.5, 2]}),
        ("y\nlost\n1\n", {}, {"y": ["lost", "1"]}),
        ("# note\ny\n1\n", {}, {"y": [1]}),
        ('"y"\t\n1\t\n', {}, {"y": [1]}),
        ('"y"\n"1"\t1.5\n"2"\t3\n', {}, {"y": [1.5, 3]}),
        ("city\nNew York\nLos Angeles\n", {}, {"city": ["New York", "Los Angeles"]}),
        ("g,y\na;b,1\nc;d,2\n", {}, {"g": ["a;b", "c;d"], "y": [1, 2]}),
        ('"g\nh",y\n"a\nb",1\n#c,2\n', {}, {"g\nh": ["a\nb", "#c"], "y": [1, 2]}),
        ("y\n1 151\n2 203\n3 412\n", {}, {"y": [151, 203, 412]}),
        ("y\n1 1.5\n2 NA\n3 2\n", {}, {"y": pytest.approx([1.5, np.nan, 2], nan_ok=True)}),
        ("# in grams\ny \n1 151 \n2  203\n", {}, {"y": [151, 203]}),
        ("y\n4 1.5\n9 2\n", {}, {"y": [1.5, 2]}),
        ("y\n1 151\n1 203\n", {}, {"y": [1151, 1203]}),
        ("y\n2 151\n5 203\n", {"decimal": ","}, {"y": [2151, 5203]}),
        ("g\ty\n1\ta\t3\n2\tb\t4\n", {}, {"g": ["a", "b"], "y": [3, 4]}),
        ("3,1\n2,4\n5,0\n", {}, {"V1": [3, 2, 5], "V2": [1, 4, 0]}),
        ("# note\n2.5\n1.5\n3\n", {}, {"V1": [2.5, 1.5, 3]}),
        ("#REF!,1\n2,3\n", {"header": False}, {"V1": ["#REF!", "2"], "V2": [1, 3]}),
        ("a,1\nb,2\n", {"header": False}, {"V1": ["a", "b"], "V2": [1, 2]}),
        ("rat,8,15\n1,151,199\n", {}, {"rat": [1], "8": [151], "15": [199]}),
        ("rat,8\nA,151\n", {"header": 1}, {"rat": ["A"], "8": [151]}),
        ("by,me\n\nx,y\n1,2\n", {"header": 3}, {"x": [1], "y": [2]}),
        ("g,y\nA,1\nB,2\nTotal,7\n", {}, {"g": ["A", "B", "Total"], "y": [1, 2, 7]}),
    ],
)
def test_look_alikes_are_told_apart(read, text, options, expected):
    assert read(text, **options).to_dict("list") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"","g","y"\n"1","a",1\n"2",NA,2\n"3","NA",3\n', ["a", None, "NA"]),
        ('"y","h","g"\n1,"x,""\ny","a"\n2,"z",NA\n3,"NA","NA"\n', ["a", None, "NA"]),
        ('"y" "g"\n"1" 1 "a b"\n"2" 2 NA\n', ["a b", None]),
        ('"g"\n"a"\nNA\n', ["a", None]),
        ("g,y\na,NA\nNA,2\n", ["a", None]),
        (",g,y\n1,a,1\n2,NA,2\n", ["a", None]),
        ("g,y\nEU,1\nNA,2\n", ["EU", "NA"]),
        ("g,y\na,1\n#N/A,2\n,3\n", ["a", None, None]),
    ],
)
def test_a_missing_label_is_told_from_the_label_na(read, text, expected):
    labels = read(text, "t.txt")["g"]
    assert [None if pd.isna(label) else label for label in labels] == expected


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3\n4 5 6\n",
        "  1   2  3\n  4   5  6 \n\n",
        "V1 V2 V3\n1 1 2 3\n2 4 5 6\n",
        "V[,1]\tV[,2] V3[]\n1 2\t3\n4 5 6\nEND\n",
    ],
)
def test_dat_files(read, text):
    assert read(text, "t.dat").to_dict("list") == {"V1": [1, 4], "V2": [2, 5], "V3": [3, 6]}


def test_row_names_become_the_index(read):
    assert read('"","y"\n"Choate",8\n"007",3\n')["y"].to_dict() == {"Choate": 8, "007": 3}


def test_quoted_gap_in_one_column_is_missing(read):
    assert read('y\n1\n""\n3\n""\n')["y"].isna().tolist() == [False, True, False, True]


@pytest.mark.parametrize("gap", ["", " \n"])
def test_long_file_keeps_every_row(read, gap):
    text = "Title\n\nx,y\n" + "".join(f"{i},{i}.5\n" for i in range(3000)) + gap + "3000,0\n"
    assert read(text)["x"].tolist() == list(range(3001))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n3\n4,5\n", "header has 2 columns, but line 4 has 1"),
        ("x,y,z\n1,2,3\n3,4,5,6\n", "header has 3 columns, but line 3 has 4"),
        ('g,y\n"a",1,5\n"b",2,5\n', "header has 2 columns, but line 2 has 3"),
        ("x,y\n" + "1,2\n" * 2000 + "3\n", "line 2002 has 1"),
        ("1,2\n3,4\n", r"line 1 \(1, 2\) may be data.*header=1"),
        ("1.5\n2.5\n", "line 1 .* may be data"),
        ("8,15,22\n151,199,246\n145,199,249\n", "may be data.*header=False"),
        ("0,1\n0.3,1.2\n-0.5,0.4\n", "may be data"),
        ("1,2,3\n2,1,5\n1,4,2\n", "may be data"),
        ("y\n2 151\n5 203\n", "'2 151' under 'y' may be one number, or a row's name"),
        ("A,1.5,late\nB,2.5,\n", "line 1 .* may be data"),
        ("g,\na,b\nc,d\n", "line 2 .* may be data"),
        ("x,y, x\n1,2,3\n", "two columns named 'x'"),
        ("x,,z\n1,2,3\n", "column 2 has a value on line 2 but no name"),
        ('x,g\n1,"a\n2,b\n3,c\n', "line 2 has a stray or unclosed quote"),
        ("y\n1\n\n2\n", "line 3 is empty, which in a single column may be a missing"),
        ("x,y\n", "no rows below the header"),
        (";;\n;;\n", "is empty"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)
