"""Files that R itself wrote, in files/write.R, give the same values in every format."""

import gzip
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayeskit.errors import DataError
from bayeskit.readers.formats import read_data

FILES = Path(__file__).with_name("files")
GAP = np.nan


@pytest.mark.parametrize("name", ["trial.rds", "trial.rda", "trial.R"])
def test_every_kind_of_column(name):
    expected = {
        "arm": pd.Categorical(["placebo", "drug", None], ["placebo", "drug", "unused"]),
        "grade": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True),
        "site": ["Ölfus", "NA", None],
        "count": [3, GAP, 5],
        "cured": pd.array([True, None, False]),
        "dose": [0.1, GAP, -np.inf],
        "down": [3, 2, 1],
        "day": np.array(["2020-02-11", "NaT", "1600-01-01"], "datetime64[us]"),
        "time": pd.to_datetime(["2020-02-11 12:30", None, "1970-01-01 00:00"], utc=True),
        "wait": pd.to_timedelta([7, GAP, 17.5], unit="D").as_unit("us"),
        "big": [1, GAP, 5e9],
        "open": pd.Categorical(["a", None, "a"]),
        "age": [30, 41, GAP],
        "top": [30, 41, 99],
        "smokes": pd.Categorical(["yes", "no", "yes"], ["no", "yes"]),
        "id": ["7", "8", "9"],
        "z": [-1, 0, 1],
        "X.1": [1, 2, 3],
        "X.2": [4, 5, 6],
    }
    table, expected = read_data(FILES / name), pd.DataFrame(expected)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_exact=True)
    for factor in "arm", "grade", "open", "smokes":
        pd.testing.assert_series_equal(table[factor], expected[factor])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["values.RData", "values.rds", "values.R", "values.txt"])
def test_values_by_name(name):
    values = read_data(FILES / name)
    pd.testing.assert_extension_array_equal(values.pop("g"), pd.Categorical([*"bab"], [*"ba"]))
    expected = {
        "N": 3,
        "none": [],
        "k": [4, 5, 6],
        "z": [[-1], [0], [1]],
        "X": [[1, 0], [1, 1], [1, 0]],
        "cube": [[[1, 7], [3, 9], [5, 11]], [[2, 8], [4, 10], [6, 12]]],
        "gaps": [[1, 3], [GAP, 4]],
        "words": ['say "no"', "back\\slash"],
    }
    np.testing.assert_equal(
        {key: np.asarray(own).tolist() for key, own in values.items()}, expected
    )


def test_an_unknown_class_is_left_out_by_name():
    with pytest.warns(UserWarning, match="angle: it has the R class 'compass'"):
        assert read_data(FILES / "sites.rds").to_dict() == {"y": {"north": 1.5, "south": 2.5}}
    with pytest.warns(UserWarning, match="model: it has the R class"):
        assert read_data(FILES / "fitted.RData") == {"N": 3}


def test_a_data_table_from_dput():
    assert read_data(FILES / "rates.txt").to_dict("list") == {"k": [1, 2, 6], "n": [10] * 3}


def test_a_small_file_of_vast_contents_is_refused_quickly(tmp_path, monkeypatch):
    started = time.process_time()
    with pytest.raises(DataError, match="the most that are read"):
        read_data(FILES / "endless.rds")
    monkeypatch.setattr("bayeskit.readers.r_binary.MOST_BYTES", 1000)
    (tmp_path / "t.rds").write_bytes(gzip.compress(bytes(10**7)) * 1000)
    with pytest.raises(DataError, match="unpacks to over 1,000 bytes"):
        read_data(tmp_path / "t.rds")
    assert time.process_time() - started < 5


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    whole = gzip.decompress((FILES / "trial.rds").read_bytes())
    for length in range(1, len(whole), 37):
        (tmp_path / "t.rds").write_bytes(whole[:length])
        with pytest.raises(DataError, match="damaged"):
            read_data(tmp_path / "t.rds")
