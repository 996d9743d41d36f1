"""Which scalars miss the limits on R-hat and ESS, and which of those do so only by chance.

The limits (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021) are meant for a few scalars. The
worst of thousands misses them in a healthy run, so an entry of a long variable gets a second look.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.posterior.result import Result
from bayeskit.posterior.statistics import Floats, compare_halves

Mask = NDArray[np.bool_]

MAX_RHAT = 1.01
MIN_ESS_PER_CHAIN = 100

_FEW_ENTRIES = 10  # a variable of this size or less is held to the limits as they stand
_HIGHEST_RHAT_BY_CHANCE = 1.05
_FALSE_ALARMS = 0.01  # the level of the test for a whole variable, shared among its entries
_TEST_SLACK = 1.25  # the test takes the entry's ESS as known, but it is an estimate
# An event this rare has too few runs to give an ESS, and lies outside a 95% interval.
_RARE = 0.01
_BLOCK = 100  # entries looked at together, which bounds the memory

# The next three are in multiples of the limit on ESS.
_CLEAR_ESS = 1.25  # an ESS that is really below the limit is seldom estimated this high
_HEALTHY_MEDIAN_ESS = 1.5  # from here on, most entries of a variable pass
_LOWEST_ESS_TESTED = 2  # slower mixing than this excuses no more disagreement
_WORST_TO_MEDIAN = 0.5  # the lowest of thousands of estimates of one ESS, as a share of it


class Misses(NamedTuple):
    """Masks over the rows of `Result.statistics`, and the worst figures as in `Diagnosis`."""

    failing: dict[str, Mask]  # by column: Rhat, n_eff, tail_eff
    by_chance: Mask
    max_rhat: float
    min_ess: float
    judged_rhat: float
    judged_ess: float


def find_misses(result: Result) -> Misses:
    # Plain arrays, since pandas' own time would show in a small fit.
    table = dict(zip(result.statistics.columns, result.statistics.to_numpy().T, strict=True))
    needed = MIN_ESS_PER_CHAIN * result.draws.shape[0]
    missed = {column: np.round(table[column]) < needed for column in ("n_eff", "tail_eff")}
    missed["Rhat"] = table["Rhat"] > MAX_RHAT
    any_missed = missed["Rhat"] | missed["n_eff"] | missed["tail_eff"]
    ess = np.fmin(table["n_eff"], table["tail_eff"])
    judged_ess = ess.copy()
    by_chance = np.zeros(len(ess), bool)
    start = 0
    for variable in result.reported:
        rows = slice(start, start + result.draws.size(variable))
        start = rows.stop
        if rows.stop - rows.start <= _FEW_ENTRIES:
            continue
        if any_missed[rows].any():
            values = result.draws.scalars(variable, slice(None)).values
            figures = {column: table[column][rows] for column in missed}
            by_chance[rows] = _second_look(values, figures, np.flatnonzero(any_missed[rows]))
        judged_ess[rows] = _as_for_few(ess[rows], any_missed[rows] & ~by_chance[rows])
    return Misses(
        {column: mask & ~by_chance for column, mask in missed.items()},
        by_chance,
        max_rhat=float(np.fmax.reduce(table["Rhat"], initial=np.nan)),
        min_ess=float(np.fmin.reduce(ess, initial=np.nan)),
        judged_rhat=float(np.fmax.reduce(table["Rhat"][~by_chance], initial=np.nan)),
        judged_ess=float(np.fmin.reduce(judged_ess, initial=np.nan)),
    )


def _as_for_few(ess: Floats, failing: Mask) -> Floats:
    """Raise the ESS of the entries that pass to what the worst of a few of them would have."""
    if np.isnan(ess).all():
        return ess
    return np.where(failing, ess, np.maximum(ess, np.nanquantile(ess, 1 / _FEW_ENTRIES)))


def _second_look(
    values: NDArray[Any], figures: dict[str, Floats], suspects: NDArray[np.intp]
) -> Mask:
    """Mark the suspects among a variable's entries whose miss is no more than chance."""
    chains, _, entries = values.shape
    needed = MIN_ESS_PER_CHAIN * chains
    least_ess = {}
    for column in ("n_eff", "tail_eff"):
        least_ess[column] = _CLEAR_ESS * needed
        median = np.nanmedian(figures[column])
        if median >= _HEALTHY_MEDIAN_ESS * needed:
            least_ess[column] = min(least_ess[column], _WORST_TO_MEDIAN * median)
    suspects = suspects[figures["Rhat"][suspects] <= _HIGHEST_RHAT_BY_CHANCE]
    by_chance = np.zeros(entries, bool)
    for start in range(0, len(suspects), _BLOCK):
        block = suspects[start : start + _BLOCK]
        own = values[..., block]
        by_chance[block] = _is_nearly_constant(own) | _mixes(own, least_ess, entries)
    return by_chance


def _is_nearly_constant(values: NDArray[Any]) -> Mask:
    usual = np.median(values, axis=(0, 1))
    return np.asarray(np.mean(values != usual, axis=(0, 1)) < _RARE)


def _mixes(values: NDArray[Any], least_ess: dict[str, float], entries: int) -> Mask:
    """Whether each half chain moves fast enough, and the halves differ no more than that explains.

    The second is an analysis of variance of the halves' means, with Bonferroni's correction.
    """
    from scipy.special import chdtri

    chains, draws, _ = values.shape
    needed = MIN_ESS_PER_CHAIN * chains
    freedom = 2 * chains - 1
    highest_ratio = chdtri(freedom, _FALSE_ALARMS / entries) / freedom
    series = compare_halves(values)
    mixes = series["bulk"].ess_within >= least_ess["n_eff"]
    for name, own in series.items():
        expected = np.maximum(own.ess_within, _LOWEST_ESS_TESTED * needed) / _TEST_SLACK
        expected = np.minimum(expected, chains * draws)
        agrees = ~(expected > highest_ratio * own.ess_between)
        if name in ("lower", "upper"):
            mixes &= (own.ess >= needed) | (agrees & (own.ess_within >= least_ess["tail_eff"]))
        else:
            mixes &= agrees
    return mixes
