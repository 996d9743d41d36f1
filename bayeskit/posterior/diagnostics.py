"""Whether the draws can be trusted, in plain sentences.

The limit on E-BFMI is Betancourt's (2016). Those on R-hat and ESS are in `limits`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import listing
from bayeskit.posterior.limits import MAX_RHAT, MIN_ESS_PER_CHAIN, Misses, find_misses
from bayeskit.posterior.observations import without_missing
from bayeskit.posterior.result import FIXED, Result

MIN_BFMI = 0.3
GRAVE_RHAT = 1.1  # too high to be chance, even in a short run
_UNASSIGNED_INT = -(2**31)


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The verdict on a fit.

    Attributes
    ----------
    ok
        Whether every check ran and passed.
    problems
        A sentence on what is wrong, where, and what to try, for each check that did not pass:
        divergences, treedepth, bfmi, rhat, bulk_ess, tail_ess, min_ess, stuck, nan, short,
        approximate or refit.
    divergences, max_rhat, min_ess
        The figures behind them, over all scalars. `min_ess` is the smallest of bulk and tail.
    judged_rhat, judged_ess
        The same two figures, without the extremes that chance alone gives a long variable.
    passed
        The sentence that is printed if all checks passed.

    Examples
    --------
    >>> verdict = bk.fit("rate", {"k": 5, "n": 10}).diagnose()
    >>> verdict.ok, verdict.problems
    (True, {})
    """

    problems: dict[str, str]
    passed: str
    divergences: int
    max_rhat: float
    min_ess: float
    judged_rhat: float = np.nan
    judged_ess: float = np.nan

    @property
    def ok(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        if self.ok:
            return self.passed
        return "Do not rely on these draws yet:\n- " + "\n- ".join(self.problems.values())


def diagnose(result: Result) -> Diagnosis:
    divergences = int(np.sum(result.sampler.get("divergent__", 0)))
    if result.record.is_approximate:
        sentence = (
            f"They come from an approximation ({result.record.algorithm}), whose error no check "
            "here can bound. Confirm what matters with bayeskit.fit."
        )
        problems = result.record.outdated | {"approximate": sentence} | dict(_nan(result))
        return Diagnosis(problems, "", 0, np.nan, np.nan)
    is_nuts = result.record.algorithm != FIXED
    problems = result.record.outdated
    problems |= dict(_sampler_problems(result, divergences) if is_nuts else ())
    misses = find_misses(result)
    problems |= dict(_mixing_problems(result, misses)) | dict(_nan(result))
    target = result.settings.min_ess or 0
    if misses.min_ess < target:
        problems["min_ess"] = (
            f"The smallest effective sample size is {int(misses.min_ess):,}, and reruns did not "
            f"bring it to min_ess={target}: they are bounded, and end if the chains stay far apart."
        )
    return Diagnosis(
        problems,
        _passed(result, misses),
        divergences,
        max_rhat=misses.max_rhat,
        min_ess=misses.min_ess,
        judged_rhat=misses.judged_rhat,
        judged_ess=misses.judged_ess,
    )


def format_rhat(rhat: float) -> str:
    """Three decimals. A value that misses the limit is never rounded onto it."""
    return f"{max(rhat, MAX_RHAT + 0.001) if rhat > MAX_RHAT else rhat:.3f}"


def _passed(result: Result, misses: Misses) -> str:
    findings = []
    if result.record.algorithm != FIXED:
        findings += ["no divergences", "tree depth and E-BFMI are fine"]
    if not np.isnan(misses.max_rhat):
        findings.append(f"R-hat is at most {format_rhat(misses.max_rhat)}")
        findings.append(f"ESS is at least {misses.min_ess:,.0f}")
    sentence = f"All checks passed: {', '.join(findings) or 'every value is constant'}."
    if not misses.by_chance.any():
        return sentence
    names = result.statistics.index[misses.by_chance]
    variables = dict.fromkeys(name.partition("[")[0] for name in names)
    entries = sum(map(result.draws.size, variables))
    needed = MIN_ESS_PER_CHAIN * result.draws.shape[0]
    return (
        f"{sentence} The usual limits (R-hat {MAX_RHAT}, ESS {needed}) are missed by "
        f"{len(names):,} of the {entries:,} entries of {listing(variables)}, but by no more than "
        "chance explains among so many."
    )


def energy_fraction(energy: NDArray[Any]) -> NDArray[np.float64]:
    """Each chain's E-BFMI."""
    with np.errstate(all="ignore"):
        return np.asarray(np.mean(np.diff(energy) ** 2, axis=1) / np.var(energy, axis=1))


def _sampler_problems(result: Result, divergences: int) -> Iterator[tuple[str, str]]:
    sampler, settings = result.sampler, result.settings
    total = sampler["divergent__"].size
    if divergences:
        remedy = "reparameterise the model, for example with non-centered group effects"
        if (settings.adapt_delta or 0) < 0.99:
            remedy = f"rerun with adapt_delta=0.99 and, if they remain, {remedy}"
        yield (
            "divergences",
            f"{divergences:,} of {total:,} draws ended in a divergence, so the sampler may have "
            f"missed part of the posterior. Next, {remedy}.",
        )
    depth = settings.treedepth_limit
    if saturated := int(np.sum(sampler["treedepth__"] >= depth)):
        yield (
            "treedepth",
            f"{saturated:,} of {total:,} draws hit the maximum tree depth of {depth}, so the "
            f"sampler moves slowly. Rerun with max_treedepth={depth + 2}, or look for parameters "
            "that the data and priors do not pin down.",
        )
    energy = sampler["energy__"]
    if energy.shape[1] < 4:
        return
    bfmi = energy_fraction(energy)
    if len(low := np.flatnonzero(~(bfmi >= MIN_BFMI))):
        yield (
            "bfmi",
            f"E-BFMI is below {MIN_BFMI} in chain {listing(low + 1)} (lowest {bfmi.min():.2f}), so "
            "the tails are poorly explored. Reparameterise, or give the scales tighter priors.",
        )
    moved = np.zeros(len(energy), bool)
    for array in result.draws.arrays.values():
        if not moved.all():
            moved |= np.any(array != array[:, :1], axis=tuple(range(1, array.ndim)))
    if len(stuck := np.flatnonzero(~moved | (sampler["accept_stat__"].max(axis=1) < 1e-3))):
        yield (
            "stuck",
            f"Chain {listing(stuck + 1)} never moved. Give inits nearer the posterior, allow a "
            "longer warmup, or check that the density is smooth and its bounds are declared.",
        )


def _mixing_problems(result: Result, misses: Misses) -> Iterator[tuple[str, str]]:
    table = result.statistics
    chains, draws = result.draws.shape
    if draws < 4:
        yield "short", f"{draws} draws a chain are too few to check. Rerun with draws=1000."
        return
    if misses.failing["Rhat"].any():
        high = table["Rhat"][misses.failing["Rhat"]].sort_values(ascending=False)
        remedy = f"Rerun with draws={2 * draws}"
        if high.max() > GRAVE_RHAT:
            remedy = "Look at plot_trace() for separate modes or drift; more draws may not help"
        yield (
            "rhat",
            f"R-hat is above {MAX_RHAT} for {_worst(high, format_rhat)}, so "
            f"{'the chains' if chains > 1 else 'the halves of the chain'} disagree. {remedy}.",
        )
    needed = MIN_ESS_PER_CHAIN * chains
    other_remedy = "reparameterise" if result.settings.min_ess else f"with min_ess={needed}"
    for check, column, kind, affected in (
        ("bulk_ess", "n_eff", "bulk", "means and medians"),
        ("tail_ess", "tail_eff", "tail", "intervals"),
    ):
        if misses.failing[column].any():
            low = table[column][misses.failing[column]].sort_values()
            yield (
                check,
                f"The {kind} effective sample size is below {needed} for "
                f"{_worst(low, round)}, so {affected} are imprecise. Rerun with more "
                f"draws, or {other_remedy}.",
            )


def _nan(result: Result) -> Iterator[tuple[str, str]]:
    wrong = [name for name, array in result.draws.arrays.items() if _has_undefined(array)]
    wrong = [name for name in wrong if _has_undefined(without_missing(result, name))]
    if wrong:
        exception = result.record.stan_exception
        yield (
            "nan",
            f"Some draws of {listing(wrong)} are NaN, infinite or unassigned. Check the lines that "
            "compute them." + (f" Stan's last error was: {exception}" if exception else ""),
        )


def _has_undefined(array: NDArray[Any]) -> bool:
    low, high = array.min(axis=(0, 1)), array.max(axis=(0, 1))
    # The same infinity in every draw, such as log(0), is only a constant.
    not_finite = ~(np.isfinite(low) & np.isfinite(high)) & (low != high)
    return bool(np.any(not_finite | (low == _UNASSIGNED_INT)))


def _worst(figures: "pd.Series[float]", show: Callable[[float], object]) -> str:
    rest = f" and {len(figures) - 4:,} more" if len(figures) > 4 else ""
    return listing(f"{name} ({show(value)})" for name, value in figures.head(4).items()) + rest
