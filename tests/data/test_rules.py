"""The rules of docs/data.md, on generated programs and tables.

Each study is simulated with its truth known. However it is then laid out, the checked data must
hold that truth or be refused; and the forms that the manual describes must not be refused.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from table_models import program

import bayeskit as bk

NAMES = [
    lambda n: n + 1,
    lambda n: 100 * n + 7,
    lambda n: 2 * n + 1,
    lambda n: f"site{n + 8}",
    lambda n: ["Ölfus", "NA", "pine", "Žďár", "b c", "Total"][n],
    lambda n: f"{n + 8:03}",
]
TIMES = [
    lambda n: n + 1,
    lambda n: 7 * n + 8,
    lambda n: f"week{n + 8}",
    lambda n: f"{(n + 10) % 12 + 1}/13/{2020 + (n + 10) // 12}",
    lambda n: f"2020-{n + 7:02}-01",
]
UNCLEAR_TIMES = [lambda n: ["Jan", "Feb", "Mar", "Apr", "May"][n]]


@dataclass
class Study:
    """Groups seen at several times. `u` is the number of a row's group and `x` that of its time."""

    model: bk.Model
    rows: pd.DataFrame
    is_matrix: bool
    keys: dict

    @classmethod
    def simulate(cls, random, times):
        groups, steps, is_matrix = (
            random.integers(2, 7),
            random.integers(2, 6),
            random.random() < 0.5,
        )
        name, time = random.choice(NAMES), random.choice(times)
        cells = [(j, t) for j in range(groups) for t in range(steps)]
        rows = pd.DataFrame(
            [(name(j), time(t), j + 0.5, t + 0.5, 1000.25 + 10 * j + t) for j, t in cells],
            columns=["g", "time", "u", "x", "y"],
        )
        is_literal, is_bounded = random.random(2) < [0.3, 0.6]
        J, T = (str(groups), str(steps)) if is_literal and groups != steps else ("J", "T")
        data = ("int J, T;" if J == "J" else "") + f"vector[{J}] u; vector[{T}] x;"
        model = f"a ~ normal(u, 1); for (t in 2:{T}) b[t] ~ normal(b[t - 1], x[t] - x[t - 1]);"
        if is_matrix:
            data += f"matrix[{J}, {T}] y;"
            model += f"for (j in 1:{J}) y[j] ~ normal(a[j] + b, 1);"
        else:
            bounds = [f"<lower=1, upper={size}>" if is_bounded else "" for size in (J, T)]
            data += f"int N; array[N] int{bounds[0]} g; array[N] int{bounds[1]} time; vector[N] y;"
            model += "y ~ normal(a[g] + b[time], 1);"
        keys = {J: "g", T: "time"}
        return cls(program(data, f"vector[{J}] a; vector[{T}] b;", model), rows, is_matrix, keys)

    def assert_true(self, checked):
        values = checked.values
        u, x, y = values["u"], values["x"], values["y"]
        assert x.tolist() == sorted(set(self.rows["x"]))
        assert sorted(y.ravel()) == sorted(self.rows["y"])
        u, x = (u[:, None], x) if self.is_matrix else (u[values["g"] - 1], x[values["time"] - 1])
        assert np.array_equal(y, 1000.25 + 10 * (u - 0.5) + (x - 0.5))


def shuffled(table, random):
    table = table.iloc[random.permutation(len(table)), random.permutation(table.shape[1])]
    return table.reset_index(drop=True) if random.random() < 0.5 else table


def through_a_file(table, random, folder):
    path = folder / f"{random.integers(10**9)}.{random.choice(['csv', 'tsv', 'parquet', 'txt'])}"
    if path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    else:
        table.to_csv(path, sep={".csv": ",", ".tsv": "\t", ".txt": "|"}[path.suffix], index=False)
    return path


def documented_form(study, random):
    """One table, or observations with tables of groups and of times; long, or wide."""
    rows, tables, options = study.rows, [], {}
    for key, column in (("g", "u"), ("time", "x")):
        if random.random() < 0.5:
            tables.append(rows[[key, column]].drop_duplicates())
            rows = rows.drop(columns=column)
    if study.is_matrix:
        options["keys"] = study.keys
        if "x" not in rows and random.random() < 0.5:
            wide = rows.pivot(
                index=[n for n in ("g", "u") if n in rows], columns="time", values="y"
            )
            rows = wide.rename(columns=str).rename_axis(columns=None).reset_index()
            options["y"] = [str(time) for time in study.rows["time"].unique()]
    return [shuffled(table, random) for table in (rows, *tables)], options


def carelessly(tables, options, random):
    """Lose some of what tells how the tables belong together."""
    for n, table in enumerate(tables):
        change = random.integers(8)
        key = random.choice([name for name in ("g", "time") if name in table])
        if change == 0 and n:
            tables[n] = table.rename(columns={key: f"{key}_id"})
        elif change == 1 and n and not table.index.is_monotonic_increasing:
            tables[n] = table.drop(columns=key)
        elif change == 2:
            tables[n] = table.rename(columns={key: key.upper()})
        elif change == 3:
            tables[n] = table.astype({key: "category"})
        elif change == 4:
            tables[n] = table.set_index(key)
        elif change == 5:
            options["labels"] = key
    if random.random() < 0.3:
        options.pop("keys", None)


def as_data(tables, options, random, folder):
    is_filed = random.random() < 0.4 and all(table.index.name is None for table in tables)
    is_filed = is_filed and all({"g", "time"} & {*table} for table in tables)
    sources = [through_a_file(table, random, folder) if is_filed else table for table in tables]
    return bk.Data(*(sources[n] for n in random.permutation(len(sources))), **options)


@pytest.mark.parametrize("seed", range(2))
def test_clean_input_in_each_documented_form_is_accepted(seed, tmp_path):
    random = np.random.default_rng(seed)
    for _ in range(15):
        study = Study.simulate(random, TIMES)
        for _ in range(3):
            data = as_data(*documented_form(study, random), random, tmp_path)
            study.assert_true(study.model.check(data))


@pytest.mark.parametrize("seed", range(2))
def test_any_layout_gives_the_same_data_or_a_refusal(seed, tmp_path):
    random, accepted = np.random.default_rng([1, seed]), []
    for _ in range(15):
        study = Study.simulate(random, TIMES + UNCLEAR_TIMES)
        for _ in range(5):
            tables, options = documented_form(study, random)
            carelessly(tables, options, random)
            try:
                checked = study.model.check(as_data(tables, options, random, tmp_path))
            except bk.DataError:
                accepted.append(False)
            else:
                study.assert_true(checked)
                accepted.append(True)
    assert 0.3 < np.mean(accepted) < 1
