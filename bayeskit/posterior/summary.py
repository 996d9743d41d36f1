"""Tables of statistics of the draws."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import OptionError
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.statistics import describe, without_rounding
from bayeskit.settings import tails

PROBS = (0.025, 0.25, 0.5, 0.75, 0.975)
Interval = Literal["eti", "hdi"]

_MODE_REACH = 20  # interquartile ranges; farther draws would leave the bulk a single grid cell


def percent(prob: float) -> str:
    return f"{100 * prob:g}%"


def statistics_table(draws: Draws, parameters: Names, probs: Sequence[float]) -> pd.DataFrame:
    """RStan's columns, then `tail_eff`. `n_eff` is the bulk ESS and `Rhat` is rank-normalised."""
    if not all(isinstance(prob, Real) and 0 <= prob <= 1 for prob in probs):
        raise OptionError(f"probs is {probs!r}, but each must be from 0 to 1, like 0.025.")
    names, blocks = [], []
    for batch in draws.batches(parameters):
        found = describe(batch.values, probs)
        moments = [found[key] for key in ("mean", "se_mean", "sd")]
        checks = [found[key] for key in ("ess_bulk", "rhat", "ess_tail")]
        blocks.append(np.column_stack([*moments, *found["quantiles"], *checks]))
        names += batch.names
    columns = ["mean", "se_mean", "sd", *map(percent, probs), "n_eff", "Rhat", "tail_eff"]
    return pd.DataFrame(np.concatenate(blocks), index=names, columns=columns)


def draws_table(draws: Draws, parameters: Names) -> pd.DataFrame:
    counts = [range(1, size + 1) for size in draws.shape]
    index = pd.MultiIndex.from_product(counts, names=["chain", "draw"])
    parts = (draws.scalars(variable, chosen) for variable, chosen in draws.find(parameters))
    tables = [
        pd.DataFrame(v.reshape(len(index), -1), index, names, copy=True) for names, v in parts
    ]
    return pd.concat(tables, axis=1)


def one_chain(draws: Draws, chain: int) -> Draws:
    arrays = {name: array[chain - 1 : chain] for name, array in draws.arrays.items()}
    return Draws(arrays, draws.dims, draws.labels)


def density(
    values: NDArray[Any], span: tuple[float, float]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """ArviZ's kernel density of the values within `span`, reflected at their ends, on a grid.

    Its area is the share of the values that it covers.
    """
    from arviz_stats.base import array_stats

    inside = values[(values >= span[0]) & (values <= span[1])]
    start, width = inside.min(), np.ptp(inside)
    grid, height, _ = array_stats.kde((inside - start) / width, bw="silverman", bw_fct=1.3)
    return start + width * grid, height / width * len(inside) / values.size


def is_discrete(values: NDArray[Any]) -> bool:
    finite = values[np.isfinite(values)]
    whole = bool(np.all(finite == np.round(finite))) and len(np.unique(finite)) <= 100
    return whole or np.ptp(finite) == 0


def estimates(draws: Draws, parameters: Names, prob: float, interval: Interval) -> pd.DataFrame:
    ends = tails(prob)
    if interval not in ("eti", "hdi"):
        raise OptionError(f"interval is {interval!r}, but must be 'eti' or 'hdi'.")
    names, values = draws.select(parameters)
    pooled = without_rounding(values.transpose(2, 0, 1)).reshape(len(names), -1).T.astype(float)
    if interval == "hdi":
        from arviz_stats.base import array_stats

        lower, upper = array_stats.hdi(pooled.T, prob, axis=-1).T
    else:
        lower, upper = np.quantile(pooled, ends, axis=0)
    centres = {"mean": pooled.mean(axis=0), "median": np.median(pooled, axis=0)}
    modes = [_mode(column) for column in pooled.T]
    return pd.DataFrame({**centres, "mode": modes, "lower": lower, "upper": upper}, index=names)


def _mode(values: NDArray[np.float64]) -> float:
    if np.isnan(values).any():
        return np.nan
    if is_discrete(values):
        levels, counts = np.unique(values, return_counts=True)
        return float(levels[counts.argmax()])
    values = values[np.isfinite(values)]
    lower, upper = np.quantile(values, [0.25, 0.75])
    reach = _MODE_REACH * (upper - lower) or np.inf
    grid, height = density(values, (lower - reach, upper + reach))
    return float(grid[height.argmax()])
