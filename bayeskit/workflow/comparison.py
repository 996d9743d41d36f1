"""DIC and leave-one-out cross-validation, from `log_lik`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import ModelError, SamplingWarning, listing, warn
from bayeskit.language.scoring import scoring
from bayeskit.posterior.deviance import Dic, deviance, dic_of
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.observations import LogLikelihood, log_likelihood
from bayeskit.posterior.result import Result
from bayeskit.posterior.statistics import describe
from bayeskit.workflow.quantities import (
    dropped_parameters,
    missing_piece,
    with_variables,
)

_ENTRIES_FOR_EFFICIENCY = 50  # enough for a mean that only sets the length of the Pareto tail


def has_log_lik(result: Result) -> bool:
    """Whether it is stored, or can be computed from what is."""
    computable = "log_lik" in result.program.generated and not dropped_parameters(result)
    return not result.is_prior and ("log_lik" in result.draws.arrays or computable)


def with_log_lik(result: Result, purpose: str) -> Result:
    if result.is_prior:
        raise ModelError(f"{purpose} needs draws of the posterior, and these are of the prior.")
    if "log_lik" not in {*result.draws.arrays, *result.program.outputs}:
        raise missing_piece(result.program, "log_lik", purpose)
    return with_variables(result, ["log_lik"])


def dic(result: Result, *, plug_in: bool) -> Dic:
    mean, penalty, _ = dic_of(deviance(result))
    if plug_in:
        arrays = {n: a for n, a in result.draws.arrays.items() if n != "log_lik"}
        means = Draws({n: a.mean(axis=(0, 1), keepdims=True) for n, a in arrays.items()})
        at_mean = with_variables(replace(result, draws=means), ["log_lik"])
        penalty = mean - deviance(at_mean).item()
    return Dic(mean, penalty, mean + penalty)


def loo(result: Result) -> Any:
    """PSIS-LOO (Vehtari, Gelman and Gabry, 2017), by ArviZ."""
    import arviz_stats

    from bayeskit.posterior.tree import to_tree

    if result.record.is_approximate:
        raise ModelError("LOO needs draws of the posterior itself. Use bayeskit.fit.")
    log_lik = log_likelihood(result)
    if not np.isfinite(log_lik.values).all():
        raise ModelError("log_lik has draws that are NaN or infinite. Check the lines that set it.")
    _check_pointwise(result, log_lik)
    names = np.take(result.draws.names("log_lik"), log_lik.entries.ravel())
    efficiency = _relative_efficiency(log_lik.values)
    # ArviZ wants a posterior, though it reads nothing of it once it has the efficiency.
    kept = {"log_lik": result.draws.arrays["log_lik"], "unused": np.zeros(result.draws.shape)}
    tree = to_tree(replace(result, draws=replace(result.draws, arrays=kept), sampler={}))
    with warnings.catch_warnings(action="ignore"):  # ours, below, names the observations
        estimate = arviz_stats.loo(tree, pointwise=True, reff=efficiency)
    shapes = estimate.pareto_k.to_numpy().ravel()
    if len(bad := np.flatnonzero(shapes > estimate.good_k)):
        where = listing(f"{names[i]} ({shapes[i]:.2f})" for i in bad[np.argsort(-shapes[bad])])
        warn(
            f"Pareto k is above {estimate.good_k:.2f} for {len(bad)} of {len(names)} observations: "
            f"{where}. Each sways the fit so much that its LOO estimate is unreliable. Check them "
            "for errors, try a likelihood with heavier tails, or refit without each to score it.",
            SamplingWarning,
        )
    return estimate


def _check_pointwise(result: Result, log_lik: LogLikelihood) -> None:
    """Refuse a joint density, whether it is given once or repeated for each observation."""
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


def _relative_efficiency(log_lik: NDArray[np.float64]) -> float:
    """As R's loo package does, take it from the likelihoods, not from the parameters."""
    flat = log_lik.reshape(*log_lik.shape[:2], -1)
    varying = np.flatnonzero(np.ptp(flat, axis=(0, 1)))
    if not len(varying):
        return 1.0
    some = flat[..., varying[:: max(len(varying) // _ENTRIES_FOR_EFFICIENCY, 1)]]
    ess = describe(np.exp(some - some.max(axis=(0, 1))), ())["ess_mean"]
    return float(np.nan_to_num(ess / np.prod(flat.shape[:2]), nan=1).mean())


def compare_estimates(estimates: Mapping[str, Any]) -> pd.DataFrame:
    import arviz_stats
    import xarray as xr

    def flat(estimate: Any) -> Any:
        """The observations are the same, but each program has its own name for their size."""
        parts = {
            part: getattr(estimate, part).to_numpy().ravel() for part in ("elpd_i", "pareto_k")
        }
        return replace(
            estimate, **{k: xr.DataArray(v, dims="observation") for k, v in parts.items()}
        )

    # ArviZ 1 rounds unless told not to; its forerunner for Python 3.11 has no such option.
    unrounded = dict.fromkeys(
        signature(arviz_stats.compare).parameters.keys() & {"round_to"}, "none"
    )
    table: pd.DataFrame = arviz_stats.compare(
        {name: flat(estimate) for name, estimate in estimates.items()}, **unrounded
    )
    return table
