import numpy as np
import pytest

import bayeskit as bk
from bayeskit.language.expressions import evaluate, solve

VALUES = {"N": np.asarray(7), "x": np.asarray(2.5), "n": np.array([4, 5, 6])}


def size_of(text):
    return bk.Model(code=f"data {{ vector[{text}] v; }}").program.data["v"].sizes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("N - 2 - 1", 4),
        ("1 + 2 * N", 15),
        ("-N / 2", -3),
        ("-N % 4", -3),
        ("N / 2.0", 3.5),
        ("2 * N %/% 2", 6),
        ("N > 5 && !(x == 1) ? sum(n) : 0", 15),
        ("(N ? 1 : 2.0) / 2", 0.5),
        ("n[2] + min(n) + 1_000", 1009),
        ("2 ^ N", None),
        ("n[0]", None),
        ("n * n", None),
        ("N / 0", None),
        ("unknown + 1", None),
        ('exec("os")', None),
    ],
)
def test_values_follow_stan_or_are_left_to_it(text, expected):
    found = evaluate(size_of(text), VALUES)
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("K", ("K", 14)),
        ("K - 1", ("K", 15)),
        ("N * K", ("K", 2)),
        ("3 * K", None),
        ("K * K", None),
        ("K / 2", None),
    ],
)
def test_solving_for_a_size(size, expected):
    assert solve(size_of(size), 14, VALUES) == expected
