"""The peers, each with its own defaults: four chains of 1,000 draws after 1,000 of warm-up."""

import logging
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import cmdstanpy
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bayeskit as bk
from bayeskit.limits import usable_cores
from bayeskit.progress import Progress
from bayeskit.toolchain.discovery import find_toolchain

FOLDER = Path(__file__).parents[1] / "build" / "bench"
TEXTBOOK = Path(__file__).parent / "textbook"
SEEDS = (1, 2, 3)

Value = TypeVar("Value")
Arrays = dict[str, NDArray[Any]]


def timed(call: Callable[..., Value], *arguments: Any, **options: Any) -> tuple[float, Value]:
    start = time.perf_counter()
    value = call(*arguments, **options)
    return time.perf_counter() - start, value


def median_seconds(call: Callable[[int], object], seeds: Iterable[int] = SEEDS) -> float:
    return float(np.median([timed(call, seed)[0] for seed in seeds]))


@cache
def activate() -> None:
    """Give cmdstanpy the same CmdStan, with the compiler and flags that conda-forge sets up."""
    cmdstan = find_toolchain(Progress(None)).cmdstan
    prefix = cmdstan.parents[1]
    script = 'for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file"; done; env -0'
    env = os.environ | {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    listed = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True).stdout
    activated = dict(line.split("=", 1) for line in listed.split("\0") if "=" in line)
    os.environ |= activated | {"CMDSTAN": str(cmdstan)}
    cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)


def stock_model(path: Path, name: str = "") -> cmdstanpy.CmdStanModel:
    activate()
    FOLDER.mkdir(parents=True, exist_ok=True)
    copy = FOLDER / f"{name or path.parent.name + '_' + path.stem}.stan"  # it builds beside it
    if not copy.exists() or copy.read_text() != path.read_text():
        shutil.copy(path, copy)
    return cmdstanpy.CmdStanModel(stan_file=copy)


def stock_fit(model: cmdstanpy.CmdStanModel, data: Any, seed: int, **options: Any) -> Any:
    return model.sample(data, seed=seed, show_progress=False, **options)


def stock(model: cmdstanpy.CmdStanModel, data: Any, seed: int, names: Iterable[str]) -> Arrays:
    with TemporaryDirectory() as folder:
        fit = stock_fit(model, data, seed, output_dir=folder)
        return {name: fit.stan_variable(name).reshape(4, 1000, -1) for name in names}


def stanli(path: Path, data: Any, seed: int, names: Iterable[str]) -> Arrays:
    import stanli

    fit = stanli.Model(stan_file=str(path), data=data).sample(seed=seed, refresh=0)
    return {name: fit.draws(name).reshape(4, 1000, -1) for name in names}


def nutpie(model: Any, seed: int, names: Iterable[str]) -> Arrays:
    """With its low-rank adaptation, and its own shorter warm-up."""
    import nutpie

    options = {"chains": 4, "draws": 1000, "save_warmup": False, "progress_bar": False}
    trace = nutpie.sample(model, seed=seed, low_rank_modified_mass_matrix=True, **options)
    return {name: trace.posterior[name].to_numpy().reshape(4, 1000, -1) for name in names}


def samplers(path: Path, data: Any, names: list[str]) -> dict[str, Callable[[int], Arrays]]:
    """Stock runs our build of the program as written, so that only the sampling differs."""
    from nutpie import compile_stan_model

    cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)
    with ThreadPoolExecutor(1) as pool:
        compiled = pool.submit(compile_stan_model, filename=str(path))
        executable = bk.Model(path).compile(progress=False)
    cmdstanpy.set_cmdstan_path(str(find_toolchain(Progress(None)).cmdstan))
    return {
        "stock": partial(stock, cmdstanpy.CmdStanModel(exe_file=executable), data, names=names),
        "stanli": partial(stanli, path, data, names=names),
        "nutpie": partial(nutpie, compiled.result().with_data(**data), names=names),
    }


def jags(name: str, data: Mapping[str, Any], seed: int) -> Arrays:
    """One process for each chain, so that JAGS has the cores too."""
    model = (TEXTBOOK / f"{name}.bug").read_text()
    used = {key: np.asarray(data[key]) for key in data.keys() & re.findall(r"\w+", model)}
    monitored = set(re.findall(r"(\w+)(?:\[[^\]]*\])? ~", model)) - used.keys()
    script = ['model in "model.bug"', 'data in "data.R"', "compile", 'parameters in "seed.R"']
    script += ["initialize", "update 1000", *(f"monitor {key}" for key in monitored)]

    def run(chain: int) -> NDArray[Any]:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "model.bug").write_text(model)
            (folder / "data.R").write_text("".join(map(_r_dump, used, used.values())))
            (folder / "seed.R").write_text(
                f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {10 * seed + chain}\n'
            )
            (folder / "run").write_text("\n".join([*script, "update 1000", "coda *", ""]))
            subprocess.run(["jags", "run"], cwd=folder, capture_output=True, check=True)
            values = pd.read_csv(folder / "CODAchain1.txt", sep=r"\s+", header=None)[1]
            return values.to_numpy().reshape(-1, 1000).T

    with ThreadPoolExecutor(usable_cores()) as pool:
        return {"all": np.stack(list(pool.map(run, range(4))))}


def _r_dump(name: str, value: NDArray[Any]) -> str:
    numbers = f"c({', '.join(map(str, value.ravel('F')))})"
    shaped = f"structure({numbers}, .Dim = c{value.shape})" if value.ndim > 1 else numbers
    return f'"{name}" <- {shaped}\n'
