"""DIC and leave-one-out cross-validation."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.errors import ModelError, SamplingWarning, listing, warn
from bayeskit.language.scoring import scoring
from bayeskit.posterior import psis
from bayeskit.posterior.deviance import Dic, dic_of
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.observations import log_likelihood
from bayeskit.posterior.result import Result
from bayeskit.posterior.statistics import describe
from bayeskit.workflow.evaluation import Array, refusal, spread_over
from bayeskit.workflow.scores import Scores, scores_of, with_sample

_ENTRIES_FOR_EFFICIENCY = 50  # enough for a mean that only sets the length of the Pareto tail
_TOTALS = ("elpd", "se", "p", "n_samples", "n_data_points", "scale", "warning", "good_k")
_NOT_FINITE = "log_lik has draws that are NaN or infinite. Check the lines that set it."


def deviance(result: Result) -> Array:
    """Minus twice the log likelihood, as (chain, draw)."""
    return -2 * scores_of(result, "The deviance").totals().reshape(result.draws.shape)


def dic(result: Result, *, plug_in: bool) -> Dic:
    mean, penalty, _ = dic_of(deviance(result))
    if plug_in:
        arrays = {n: a for n, a in result.draws.arrays.items() if n != "log_lik"}
        means = Draws({n: a.mean(axis=(0, 1), keepdims=True) for n, a in arrays.items()})
        penalty = mean - deviance(replace(result, draws=means)).item()
    return Dic(mean, penalty, mean + penalty)


def pointwise_scores(result: Result, purpose: str, outcome: str | None) -> Scores:
    """Scores that can be left out one at a time."""
    if result.record.is_approximate:
        raise ModelError(f"{purpose} needs draws of the posterior itself. Use bayeskit.fit.")
    scores = scores_of(result, purpose, outcome)
    if not scores.table:
        _check_pointwise(with_sample(result))
        return scores
    for statement in scores.table.used(np.asarray(scores.slots) > 0):
        if statement.no_scores:
            raise refusal(result.program, purpose, statement.no_scores)
    return scores


def loo(scores: Scores) -> Any:
    """PSIS-LOO (Vehtari, Gelman and Gabry, 2017): by ArviZ, or in batches if it is large."""
    if scores.table and (leak := scores.table.evaluator.companion.leak):
        raise refusal(scores.result.program, "LOO", leak)
    if not scores.is_large:
        return _by_arviz(scores)
    some = scores.values(spread_over(len(scores), _ENTRIES_FOR_EFFICIENCY))
    length = psis.tail_length(scores.count, _relative_efficiency(scores, some))
    tails = scores.tails(min(length, scores.count - 1))
    if not np.isfinite(tails.lowest).all() or not np.isfinite(tails.likelihood).all():
        raise ModelError(_NOT_FINITE)
    elpd, shapes = psis.leave_one_out(tails, scores.count)
    in_sample = tails.likelihood - math.log(scores.count)
    return estimate_of(scores, elpd, in_sample.sum(), shapes)


def estimate_of(
    scores: Scores, elpd: Array, in_sample: float, shapes: Array | None, folds: int = 0
) -> Any:
    """ArviZ's result, from each observation's elpd and either its Pareto k or the folds' count."""
    layout, good = scores.layout(), min(1 - 1 / math.log10(max(scores.count, 11)), 0.7)
    return _elpd_data(
        folds,
        elpd=float(elpd.sum()),
        se=math.sqrt(len(elpd) * elpd.var()),
        p=float(in_sample - elpd.sum()),
        n_samples=scores.count,
        n_data_points=len(elpd),
        scale="log",
        warning=shapes is not None and bool(np.any(shapes > good)),
        good_k=good,
        elpd_i=layout.copy(data=elpd.reshape(layout.shape)),
        pareto_k=None if shapes is None else layout.copy(data=shapes.reshape(layout.shape)),
    )


def _elpd_data(folds: int, **fields: Any) -> Any:
    from arviz_stats import utils

    # ArviZ 1.4 has a class for each kind; the last release for Python 3.11 has one for all.
    fields |= {"n_folds": folds} if folds else {}
    if hasattr(utils, "ELPDDataLOO"):
        return (utils.ELPDDataLOOKFold if folds else utils.ELPDDataLOO)(**fields)
    return utils.ELPDData(kind="loo_kfold" if folds else "loo", **fields)


def _by_arviz(scores: Scores) -> Any:
    import arviz_stats
    import xarray as xr

    values = scores.values()
    if not np.isfinite(values).all():
        raise ModelError(_NOT_FINITE)
    efficiency = _relative_efficiency(scores, values)
    # ArviZ wants a posterior, though it reads nothing of it once it has the efficiency.
    unused = xr.DataArray(np.zeros(scores.result.draws.shape), dims=("chain", "draw"))
    groups = {
        "posterior": xr.Dataset({"unused": unused}),
        "log_likelihood": as_dataset(scores, values),
    }
    with warnings.catch_warnings(action="ignore"):  # ours names the observations
        return arviz_stats.loo(xr.DataTree.from_dict(groups), pointwise=True, reff=efficiency)


def as_dataset(scores: Scores, values: Array) -> Any:
    from bayeskit.posterior.tree import over_draws, without_ties

    layout = scores.layout()
    shaped = values.reshape(*scores.result.draws.shape, *layout.shape)
    return over_draws(layout, without_ties(shaped)).to_dataset()


def warn_of_high_k(scores: Scores, estimate: Any) -> None:
    shapes = estimate.pareto_k.to_numpy().ravel()
    bad = np.flatnonzero(shapes > estimate.good_k)
    if not len(bad):
        return
    bad = bad[np.argsort(-shapes[bad])]
    pairs = zip(scores.names(bad), shapes[bad], strict=True)
    warn(
        f"Pareto k is above {estimate.good_k:.2f} for {len(bad)} of {len(shapes)} observations: "
        f"{listing(f'{name} ({shape:.2f})' for name, shape in pairs)}. Each sways the fit so much "
        "that its LOO estimate is unreliable. Check them for errors, try a likelihood with heavier "
        "tails, or score them by refits, with loo(refit=True) or kfold().",
        SamplingWarning,
    )


def _check_pointwise(result: Result) -> None:
    """Refuse a joint density, whether it is given once or repeated for each observation."""
    log_lik = log_likelihood(result)
    if not np.isfinite(log_lik.values).all():
        raise ModelError(_NOT_FINITE)
    observed = [outcome.observed for outcome in log_lik.outcomes]
    if log_lik.outcomes:
        has_several = any(values.size > 1 for values in observed)
    else:
        has_several = any(np.size(values) > 1 for values in result.data.values.values())
    table = log_lik.values.reshape(-1, log_lik.entries.size)
    is_joint = has_several and log_lik.entries.size <= max(len(observed), 1)
    # A uniform density really is the same for different observations.
    if "uniform_lpdf" not in scoring(result.program).densities and np.ptp(table[:, 0]) > 0:
        differ = any(np.any(values != values.flat[0]) for values in observed if values.size)
        is_joint |= differ and not np.ptp(table, axis=1).any()
    if is_joint:
        raise ModelError(
            "log_lik is not pointwise: it holds the joint density of several observations, and LOO "
            "leaves out one at a time. Give each an entry of its own, as in\n"
            "  for (i in 1 : N) log_lik[i] = normal_lpdf(y[i] | mu, sigma);"
        )


def _relative_efficiency(scores: Scores, values: Array) -> float:
    """As R's loo package does, take it from the likelihoods, not from the parameters."""
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
    if not len(varying):
        return 1.0
    some = values[:, varying[:: max(len(varying) // _ENTRIES_FOR_EFFICIENCY, 1)]]
    by_chain = np.exp(some - some.max(axis=0)).reshape(*scores.result.draws.shape, -1)
    ess = describe(by_chain, ())["ess_mean"]
    return float(np.nan_to_num(ess / scores.count, nan=1).mean())


def compare_estimates(estimates: Mapping[str, Any]) -> pd.DataFrame:
    import arviz_stats
    import xarray as xr

    def flat(estimate: Any) -> Any:
        """The observations are the same, but each program has its own name for their size."""
        elpd = xr.DataArray(estimate.elpd_i.to_numpy().ravel(), dims="observation")
        shapes = (
            0 * elpd if estimate.pareto_k is None else elpd.copy(data=np.ravel(estimate.pareto_k))
        )
        totals = {name: estimate[name] for name in _TOTALS}
        return _elpd_data(0, **totals, elpd_i=elpd, pareto_k=shapes)

    # ArviZ 1 rounds unless told not to; its forerunner for Python 3.11 has no such option.
    unrounded = dict.fromkeys(
        signature(arviz_stats.compare).parameters.keys() & {"round_to"}, "none"
    )
    table: pd.DataFrame = arviz_stats.compare(
        {name: flat(estimate) for name, estimate in estimates.items()}, **unrounded
    )
    return table
