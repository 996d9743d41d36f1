"""The CSV files of a run of CmdStan's sampler that was made without bayeskit."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import Collector, Output
from bayeskit.errors import DataError, SamplingError
from bayeskit.limits import usable_cores
from bayeskit.settings import STANDARD_DELTA, STANDARD_TREEDEPTH, Settings

_SHARED = ("model", "method", "num_samples", "num_warmup", "thin", "save_warmup")


class FinishedRun(NamedTuple):
    output: Output
    settings: Settings
    config: dict[str, str]


def read_run(paths: Sequence[Path], *, are_listed: bool) -> FinishedRun:
    """Take one file for each chain. Those that the user listed may name different data files."""
    try:
        return _read(paths, are_listed)
    except OSError as error:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except SamplingError as error:
        raise DataError(f"{error} The files are {', '.join(map(str, paths))}.") from None


def _read(paths: Sequence[Path], are_listed: bool) -> FinishedRun:
    configs = [csv_files.read_comments(path) for path in paths]
    config = configs[0]
    for path, own in zip(paths, configs, strict=True):
        if own.get("method") != "sample" or not {*_SHARED, "seed"} <= own.keys():
            raise DataError(f"{path} is not output of CmdStan's sampler, with its comment lines.")
        same_columns = csv_files.read_header(path) == csv_files.read_header(paths[0])
        if not same_columns or any(own[key] != config[key] for key in _SHARED):
            raise DataError(f"{path} and {paths[0]} are not chains of one run. Load them apart.")
        if own.get("file") != config.get("file") and not are_listed:
            raise DataError(
                f"{path} and {paths[0]} were run on different data files. Load them apart or, if "
                "the data are the same, pass the files as a list."
            )
    if len({path.resolve() for path in paths}) < len(paths):
        raise DataError("A file is named twice, which would make the chains seem to agree.")
    thin, warmup = int(config["thin"]), int(config["num_warmup"])
    is_nuts = config.get("algorithm") != "fixed_param"
    settings = Settings(
        chains=len(paths),
        draws=math.ceil(int(config["num_samples"]) / thin),
        warmup=warmup * is_nuts,
        thin=thin,
        seed=int(config["seed"]) % 2**32,
        adapt_delta=float(config.get("delta", STANDARD_DELTA)),
        max_treedepth=int(config.get("max_depth", STANDARD_TREEDEPTH)),
        metric=config.get("metric"),
        pilot=False,
    )
    skip = math.ceil(warmup / thin) if is_nuts and config["save_warmup"] in ("1", "true") else 0
    collector = Collector(settings.chains, settings.draws, None)
    with ThreadPoolExecutor(usable_cores()) as pool:
        ends = list(pool.map(collector.add, range(1, len(paths) + 1), paths, [skip] * len(paths)))
    if is_nuts and len({end.tobytes() for end in ends}) < len(paths):
        raise DataError("Two files hold the same draws, which would make the chains seem to agree.")
    return FinishedRun(collector.output(), settings, config)
