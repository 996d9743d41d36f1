"""What users wait for besides the sampler."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arviz_stats
import numpy as np
import pandas as pd
import stanio

import bayeskit as bk
from bayeskit.bundled.entries import FOLDER
from bayeskit.cmdstan.json_input import to_json
from bayeskit.posterior.draws import Draws
from benchmarks import peers
from benchmarks.peers import median_seconds, timed
from benchmarks.suite import CASES


def versus(rows: dict[str, tuple[float, float]], peer: str) -> pd.DataFrame:
    table = pd.DataFrame(rows, index=["bayeskit, s", f"{peer}, s"]).T
    return table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0])


def _warm(name: str) -> tuple[float, float]:
    data, path = bk.example_data(name), FOLDER / f"{name}.stan"
    complete = bk.Model(name).check(data).values
    bk.Model(name).compile()
    peers.stock_model(path)
    return (
        median_seconds(lambda seed: str(bk.fit(name, data, seed=seed)), range(9)),
        median_seconds(
            lambda seed: str(peers.stock_fit(peers.stock_model(path), complete, seed).summary()),
            range(9),
        ),
    )


def warm() -> Iterator[pd.DataFrame]:
    """Fit and print, against model, sample and summary of the same program. Medians of nine."""
    yield versus({name: _warm(name) for name in bk.models().index}, "stock")


def compiling() -> Iterator[pd.DataFrame]:
    """From an edited program to the end of a run of one iteration. One run each."""
    rows = {}
    for case in CASES[::5]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "edited.stan")
            edit = f"\nmodel {{\n  target += {secrets.randbelow(10**9)};"
            path.write_text(case.path.read_text().replace("\nmodel {", edit))
            data = case.data()
            ours, _ = timed(bk.fit, path, data, chains=1, warmup=1, draws=1, progress=False)
            building, model = timed(peers.stock_model, path, "edited")
            running, _ = timed(
                peers.stock_fit, model, data, 1, chains=1, iter_warmup=1, iter_sampling=1
            )
        rows[case.name] = ours, building + running
    yield versus(rows, "stock")


def statistics() -> Iterator[pd.DataFrame]:
    """Summary and diagnostics of simulated draws with autocorrelation 0.3. One run each."""
    small, rows = bk.fit("rate", bk.example_data("rate"), seed=1), {}
    for scalars in (2000, 20_000):
        values = np.random.default_rng(1).normal(size=(4, 1000, scalars))
        for draw in range(1, 1000):
            values[:, draw] += 0.3 * values[:, draw - 1]
        fit = bk.Fit(replace(small._result, draws=Draws({"x": values})))
        ours = timed(fit.summary)[0] + timed(fit.diagnose)[0]
        rows[f"{scalars:,} scalars"] = ours, timed(arviz_stats.summary, fit.to_arviz())[0]
    yield versus(rows, "az.summary")


def _in_new_process(prepare: str, statement: str, *arguments: Any) -> tuple[float, float]:
    """Seconds, and the growth of peak memory in GB."""
    code = (
        f"import psutil, re, sys, time; {prepare}; before = psutil.Process().memory_info().rss\n"
        f"start = time.perf_counter(); {statement}; seconds = time.perf_counter() - start\n"
        "peak = int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]) * 1024\n"
        "print(seconds, (peak - before) / 1e9)"
    )
    seconds, memory = subprocess.check_output([sys.executable, "-c", code, *arguments]).split()
    return float(seconds), float(memory)


def loading() -> Iterator[pd.DataFrame]:
    """1 GB of draws, from the CSV files of a stock run. One run each."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "wide.stan")
        path.write_text(
            "parameters { real mu; } model { mu ~ std_normal(); } generated quantities "
            "{ array[31250] real x = normal_rng(rep_vector(mu, 31250), 1); }"
        )
        peers.stock_fit(peers.stock_model(path, "wide"), {}, 1, output_dir=folder)
        rows = {
            "bayeskit": _in_new_process(
                "from bayeskit import load", "load(sys.argv[1])['x']", folder
            ),
            "cmdstanpy": _in_new_process(
                "from cmdstanpy import from_output_files",
                "from_output_files(sys.argv[1]).draws()",
                folder,
            ),
        }
    yield pd.DataFrame(rows, index=["seconds", "peak GB"]).T


def startup() -> Iterator[pd.DataFrame]:
    """Whole processes, Python's own start included. Medians of nine."""
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "import bayeskit": [sys.executable, "-c", "import bayeskit"],
        "bayeskit --help": [Path(sys.executable).with_name("bayeskit"), "--help"],
        "bayeskit fit schools --example": [
            sys.executable,
            "-m",
            "bayeskit",
            "fit",
            "schools",
            "--example",
        ],
    }
    seconds = {
        name: np.median([timed(subprocess.check_output, command)[0] for _ in range(9)])
        for name, command in commands.items()
    }
    yield pd.Series(seconds).to_frame("seconds")


def _mapping(rows: int) -> dict[str, float]:
    random = np.random.default_rng(1)
    names = np.array([f"group {n}" for n in range(1000)])
    table = pd.DataFrame({"y": random.normal(size=rows), "group": random.choice(names, rows)})
    model = bk.Model("grouped_means")
    values = model.check(table).values
    return {
        "mapping and checks, s": median_seconds(lambda _: model.check(table)),
        "writing Stan's input, s": median_seconds(lambda _: to_json(values)),
        "the same by stanio, s": median_seconds(lambda _: stanio.dump_stan_json(values)),
    }


def million() -> Iterator[pd.DataFrame]:
    """Our share is this process's own processor time over the wall time."""
    yield pd.DataFrame({f"{rows:,} rows": _mapping(rows) for rows in (10**5, 10**6, 4 * 10**6)}).T
    random = np.random.default_rng(1)
    X = random.normal([5, 20], [1, 4], (10**6, 2))
    data = {"X": X, "y": random.normal(3 + X @ [0.5, -0.2], 2)}
    rows = {}
    plain = CASES[0].path.read_text().partition("generated quantities")[0]  # log_lik would be 32 GB
    for name, model in (
        ("a user's", bk.Model(code=plain)),
        ("the bundled", bk.Model("regression")),
    ):
        bk.fit(model, {"X": X[:50], "y": data["y"][:50]})
        before = os.times()
        seconds, fit = timed(bk.fit, model, data, seed=1)
        own = sum(os.times()[:2]) - sum(before[:2])
        rows[f"{name} regression"] = {
            "wall, s": seconds,
            "our share": own / seconds,
            "warm-up": fit.settings.warmup,
        }
    yield pd.DataFrame(rows).T
