from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayeskit.readers.formats import read_data

FILES = Path(__file__).with_name("files")


@pytest.mark.parametrize("name", ["survey.dta", "survey.sav"])
def test_labels_missing_codes_and_dates(name):
    expected = {
        "grade": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=False),
        "count": [3, np.nan, 5],
        "age": [30, 41, np.nan],
        "top": [30, 41, 99],
        "smokes": pd.Categorical(["yes", "no", "yes"], ["no", "yes"]),
        "site": ["Ölfus", "NA", None],
    }
    table = read_data(FILES / name)
    assert table.pop("day").iloc[0] == pd.Timestamp("2020-02-11")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
