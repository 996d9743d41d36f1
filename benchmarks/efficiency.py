"""The worked examples' effective draws per wall second, for the parameter that has fewest."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayeskit as bk
from bayeskit.bundled.entries import FOLDER
from bayeskit.posterior.statistics import describe
from benchmarks import peers

Sampler = Callable[[int], peers.Arrays]


def _ours(model: Any, data: Any, names: list[str], seed: int) -> peers.Arrays:
    fit = bk.fit(model, data, seed=seed, progress=False)
    return {name: fit.draws(name).reshape(4, 1000, -1) for name in names}


def _samplers(path: Path, data: Any) -> dict[str, Any]:
    model = bk.Model(path)
    model.compile()
    names = [name for name, v in model.program.parameters.items() if 0 not in v.shape(data)]
    return {
        "bayeskit": partial(_ours, path, data, names),
        "stock": partial(peers.stock, peers.stock_model(path), data, names=names),
        "stanli": partial(peers.stanli, path, data, names=names),
    }


def _measure(samplers: dict[str, Sampler]) -> dict[tuple[str, str], float]:
    """Geometric means over seeds. A peer that fails, or whose means are not stock's, gets NaN."""
    rates: dict[tuple[str, str], list[float]] = {}
    for seed in peers.SEEDS:
        found = {}
        for name, sampler in samplers.items():
            try:
                seconds, arrays = peers.timed(sampler, seed)
            except (RuntimeError, ValueError, KeyError) as error:
                print(f"{name} failed: {str(error)[:200]}", file=sys.stderr)
                seconds, arrays = np.nan, {"none": np.full((4, 1000, 1), np.nan)}
            found[name] = describe(np.concatenate(list(arrays.values()), axis=2), ()), seconds
        reference = found["stock"][0]
        for name, (own, seconds) in found.items():
            if own["mean"].shape == reference["mean"].shape and name != "JAGS":
                errors = np.hypot(own["se_mean"], reference["se_mean"])
                if np.any(np.abs(own["mean"] - reference["mean"]) > 6 * errors + 1e-6):
                    print(f"{name} disagrees with stock at seed {seed}", file=sys.stderr)
                    seconds = np.nan
            for kind in ("bulk", "tail"):
                rates.setdefault((kind, name), []).append(
                    np.fmin.reduce(own[f"ess_{kind}"]) / seconds
                )
    return {key: float(np.exp(np.log(values).mean())) for key, values in rates.items()}


def examples() -> Iterator[pd.DataFrame]:
    """Bulk ESS per second. For rats the peers run the textbook's program, else the bundled one."""
    rows = {}
    for name in ("rats", "schools", "regression", "exponential", "rate"):
        data, model = bk.example_data(name), bk.Model(name)
        complete = {key: value.tolist() for key, value in model.check(data).values.items()}
        samplers = _samplers(
            peers.TEXTBOOK / "rats.stan" if name == "rats" else FOLDER / f"{name}.stan", complete
        )
        names = samplers["stock"].keywords["names"]
        if name == "rats":
            samplers["bayeskit, textbook"] = samplers["bayeskit"]
        model.compile()
        samplers["bayeskit"] = partial(_ours, name, data, names)
        if shutil.which("jags"):
            samplers["JAGS"] = partial(peers.jags, name, complete)
        rows[name] = {
            peer: rate for (kind, peer), rate in _measure(samplers).items() if kind == "bulk"
        }
    yield pd.DataFrame(rows).T
