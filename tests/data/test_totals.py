import numpy as np
import pandas as pd
import pytest
from table_models import advised, program, refusal

import bayeskit as bk

COUNTS = program("int J; vector[J] k, n;")
ROWS = [("a", 1, 10), ("b", 2, 10), ("c", 6, 10)]


def counts(rows):
    return pd.DataFrame(rows, columns=["who", "k", "n"])


@pytest.mark.parametrize("word", ["All", "Total", "", None, "合計", "Iomlán", "z"])
@pytest.mark.parametrize("row", [0, 2, 3])
def test_a_total_in_any_language_and_place(word, row, tmp_path):
    table = counts([*ROWS[:row], (word, 9, 30), *ROWS[row:]])
    table.to_csv(tmp_path / "t.csv", index=False)
    for data in (table, tmp_path / "t.csv", table.set_index("who"), table[["k", "n"]]):
        refusal(COUNTS, data, f"Row {row + 1} .* looks like a total")
    message = refusal(COUNTS, table, "total")
    assert COUNTS.check(bk.Data(table, **advised(message, "allow_totals"))).values["J"] == 4


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS[:2], ("Gesamt", 3, 20)], "Row 3"),
        ([("a", 1.25, 3), ("b", 2.5, 4), ("c", 7.1, 9), ("Mean", 3.62, 5.33)], "Row 4"),
        ([("a", -8, 3), ("b", 25, 4), ("c", 7, 9), ("Total", 24, 5)], "Row 4"),
        (
            [*ROWS, ("East total", 9, 30), *ROWS[1:], ("West total", 8, 20), ("Total", 17, 50)],
            "Row 4 .* So is row 7, 8",
        ),
        ([*ROWS * 1000, ("x", 9000, 30000)], "Row 3001"),
    ],
)
def test_other_summaries(rows, message):
    refusal(COUNTS, counts(rows), message)


@pytest.mark.parametrize(
    "rows",
    [
        [("A", 0, 1), ("B", 0, 7), ("Total cholesterol", 0, 3)],
        [("a", 1, 10), ("b", 2, 20), ("c", 3, 30)],
        [("a", 1, 10), ("b", 2, 20), ("c", 3, 30), ("d", 6, 60)],
        [("a", 1, 10), ("b", 2, 10), ("Total", 7, 10)],
        [("a", 0, 5), ("b", 0, 5), ("c", 1, 5), ("d", 1, 5)],
        [("all", 1, 4), ("some", 0, 9), ("none", 1, 3), ("all", 1, 8), ("some", 1, 2)],
    ],
)
def test_real_rows_are_read(rows):
    assert COUNTS.check(counts(rows)).values["J"] == len(rows)


def test_simulated_tables_are_seldom_refused():
    random, refused = np.random.default_rng(1), 0
    for _ in range(300):
        n = random.geometric(0.03, random.integers(3, 12))
        try:
            COUNTS.check(pd.DataFrame({"k": random.binomial(n, 0.3), "n": n}))
        except bk.DataError:
            refused += 1
    assert refused <= 3
