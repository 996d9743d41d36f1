"""Programs as written: their speed beside the best peer, and our growth with the groups."""

import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats

import bayeskit as bk
from bayeskit.posterior.statistics import describe
from benchmarks import hierarchies, peers
from benchmarks.suite import CASES, Case

_AGREEMENT = 6  # Monte Carlo errors


def _figures(arrays: peers.Arrays) -> dict[str, Any]:
    return describe(np.concatenate(list(arrays.values()), axis=2), ())


def beside_peers(path: Path, data: Any, seeds: Any) -> dict[str, float]:
    """The smallest bulk ESS per second over the parameters, as geometric means over seeds."""
    model = bk.Model(path)
    names = [name for name, own in model.program.parameters.items() if 0 not in own.shape(data)]
    samplers = peers.samplers(path, data, names)
    rates: dict[str, list[float]] = {}
    clean, agreeing = [], []
    for seed in seeds:
        seconds, fit = peers.timed(bk.fit, model, data, seed=seed, progress=False)
        ours = _figures({name: fit.draws(name).reshape(4, 1000, -1) for name in names})
        least = np.nanmin(ours["ess_bulk"])
        rates.setdefault("bayeskit", []).append(least / seconds)
        clean.append(
            not fit.diagnose().divergences and np.nanmax(ours["rhat"]) <= 1.01 and least >= 400
        )
        for name, sampler in samplers.items():
            try:
                seconds, arrays = peers.timed(sampler, seed)
            except (RuntimeError, ValueError, KeyError) as error:
                print(f"{name} failed: {str(error)[:200]}", file=sys.stderr)
                continue
            theirs = _figures(arrays)
            rates.setdefault(name, []).append(np.nanmin(theirs["ess_bulk"]) / seconds)
            if name == "stock":
                errors = np.hypot(ours["se_mean"], theirs["se_mean"])
                agreeing.append(
                    not np.any(np.abs(ours["mean"] - theirs["mean"]) > _AGREEMENT * errors)
                )
    row = {name: float(stats.gmean(values)) for name, values in rates.items()}
    best = max(rate for name, rate in row.items() if name != "bayeskit")
    return row | {
        "x stock": row["bayeskit"] / row["stock"],
        "x stanli": row["bayeskit"] / row.get("stanli", np.nan),
        "x best": row["bayeskit"] / best,
        "clean": np.mean(clean),
        "agrees": np.mean(agreeing),
    }


def _tables(cases: list[Case], seeds: tuple[int, ...]) -> Iterator[pd.DataFrame]:
    rows = {}
    for case in cases:
        key = case.family, "held out" if case.held_out else "tuned on", case.name
        rows[key] = beside_peers(case.path, case.data(), seeds)
        print(key, rows[key], file=sys.stderr, flush=True)
    yield (table := pd.DataFrame(rows).T)
    ratios = np.log(table.filter(like="x "))
    means = [ratios.mean().to_frame("all").T, *(ratios.groupby(level=n).mean() for n in (0, 1))]
    yield np.exp(pd.concat(means))


def hierarchical() -> Iterator[pd.DataFrame]:
    """`agrees` is the share of runs whose means are stock's."""
    return _tables(hierarchies.CASES, seeds=(1, 2))


def suite() -> Iterator[pd.DataFrame]:
    return _tables(CASES, seeds=(1,))


def groups() -> Iterator[pd.DataFrame]:
    """This process's own time and peak memory, for 4 chains of 100 draws."""
    path, rows = next(own.path for own in hierarchies.CASES if own.name == "households"), {}
    bk.Model(path).compile()
    for count in (500, 5000, 50_000):
        data = hierarchies.households(np.random.default_rng(1), count)
        before = time.process_time()
        # So few draws of so many entries miss R-hat by chance, and the rerun is not ours to time.
        with patch("bayeskit.nuts.retries.changes_for_rerun", return_value={}):
            seconds, _ = peers.timed(bk.fit, path, data, seed=1, draws=100, progress=False)
        rows[count] = {
            "wall, s": seconds,
            "our time, s": time.process_time() - before,
            "peak, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
        }
    yield pd.DataFrame(rows).T
