import contextlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import bayeskit as bk

VALUES = {"N": 3, "K": 2}


@pytest.mark.parametrize(
    ("text", "base", "shape"),
    [
        ("array[N, 2] vector<lower=-1, upper=(N > 2 ? 1 : 2)>[K] v;", "real", (3, 2, 2)),
        ("int a, v;", "int", ()),
        ("cov_matrix[K] v;", "real", (2, 2)),
        ("cholesky_factor_cov[N, K] v;", "real", (3, 2)),
        ("sum_to_zero_vector[N * K - 1] v;", "real", (5,)),
        ("positive_ordered[N] v;", "real", (3,)),
        ("complex_row_vector[max(N, K)] v;", "complex", (3,)),
        ("array[K] tuple(real<lower=0, upper=1>, array[N] int) v;", "tuple", (2,)),
        ("matrix[own_function(N), K] v;", "real", (None, 2)),
        ("array[2] int w = {1, 2}, v = {3, 4};", "int", (2,)),
    ],
)
def test_types_and_sizes(text, base, shape):
    variable = bk.Model(code=f"generated  quantities {{ {text} }}").program.outputs["v"]
    assert (variable.base, variable.shape(VALUES)) == (base, shape)


def test_local_variables_are_not_outputs():
    code = "generated quantities { real a; { real b; } for (i in 1:2) { real c; } a = 1; int d; }"
    assert list(bk.Model(code=code).program.outputs) == ["a", "d"]


WORDS = "array int real vector matrix tuple cov_matrix lower upper N y max 0 1 2.5 1e999 [ ] ( ) < > = , ; + - * / % ? : { }"


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join))
@example("vector[" + "- " * 3000 + "N] y;")
@example("array[] real y;")
@example("vector[N / 0] y;")
@example("vector[N * N] y;")
@example("tuple() y;")
@example("real<lower=> y;")
@example("vector<lower=y[9]>[max()] y;")
def test_any_text_gives_a_result_or_our_own_error(text):
    from bayeskit.data.check import check_data

    program = bk.Model(code=f"data {{ int N; {text} }}").program
    with contextlib.suppress(bk.DataError, bk.ModelError):
        assert "N" in check_data(program, bk.Data({"N": 2, "y": [1, 2]}), {}).values
