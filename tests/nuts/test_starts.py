import pytest
from support import PROGRAMS

import bayeskit as bk


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (1, r"prior density of typical is zero, as at typical = .*line 18:.*declared real in .*line 12"),
        (2, r"likelihood of y is zero in .*line 19:.*y run from 0 to 3"),
        (3, r"likelihood of y is zero, as at i = 2, y\[i\] = 0, in .*line 21"),
        (4, r"undefined \(NaN\) in .*line 23:.*sigma is declared"),
        (5, r"likelihood of y is without a finite gradient.*line 24"),
        (6, r"Scale parameter is -.*line 25.*typical is declared real"),
        (7, r"likelihood of y is zero, as at v = 3, in .*line 4"),
    ],
)  # fmt: skip
def test_a_failed_start_names_the_statement_and_the_variable(fault, message):
    with pytest.raises(bk.SamplingError, match=f"(?s){message}"):
        bk.fit(PROGRAMS / "starts.stan", {"fault": fault, "y": [1, 0, 3]}, seed=1)
