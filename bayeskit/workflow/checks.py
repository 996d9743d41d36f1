"""Checks of the priors and of the model's fit to the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.check import StanData
from bayeskit.engine.methods import log_density
from bayeskit.engine.session import open_session
from bayeskit.errors import DataError, ModelError, OptionError, SamplingError, listing
from bayeskit.model import Model
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.result import Result
from bayeskit.program.expressions import evaluate
from bayeskit.program.outline import PRIOR_SWITCH, REPLICATE
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.workflow.inference import run_nuts
from bayeskit.workflow.quantities import (
    missing_piece,
    observed_like_replicates,
    with_variables,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAT = "A flat prior cannot be sampled: give every parameter a proper prior, or finite bounds."


def _without_likelihood(model: Model, data: StanData) -> StanData:
    if PRIOR_SWITCH not in model.program.data:
        raise missing_piece(model, PRIOR_SWITCH, "Sampling the prior")
    return replace(data, values=data.values | {PRIOR_SWITCH: np.asarray(1)})


def run_prior(model: Model, data: StanData, settings: Settings, progress: Progress) -> Result:
    # A prior is cheap to sample and often has long tails, so small steps are worth it.
    settings = replace(settings, adapt_delta=settings.adapt_delta or 0.99)
    try:
        data = _without_likelihood(model, data)
        result = run_nuts(model, data, settings, [{}] * settings.chains, progress)
    except DataError as error:  # the data passed their check, so the program refused the switch
        raise ModelError(str(error).removeprefix("Stan refused the data: ")) from None
    except SamplingError as error:
        if "improper" not in str(error):
            raise
        raise ModelError(f"Stan finds the prior improper. {_FLAT}") from None
    table = result.statistics
    adrift = table.index[(table["Rhat"] > 1.2) | (table["n_eff"] < 10 * settings.chains)]
    if len(adrift) and result.draws.shape[1] >= 500:
        raise ModelError(f"The prior draws of {listing(adrift)} never settle. {_FLAT}")
    if diagnose(result).problems.keys() & {"rhat", "bulk_ess", "tail_ess"}:
        thinned = replace(settings, thin=10 * settings.thin)
        return run_nuts(model, data, thinned, [{}] * settings.chains, progress)
    return result


def prior_of(model: Model, result: Result, progress: Progress) -> Result:
    return run_prior(model, result.data, Settings(seed=result.settings.seed), progress)


def plot_update(
    model: Model, result: Result, parameters: Names, prior: Callable[[], Result]
) -> "Figure":
    """Exact curves for a program's only parameter; else densities of prior and posterior draws."""
    from bayeskit.curves import plot_curves
    from bayeskit.posterior.check_plots import plot_prior_and_posterior
    from bayeskit.posterior.plots import MAX_PANELS, choose

    columns = result.record.parameter_columns
    is_single = len(columns) == 1 and columns[0] in model.program.parameters
    scalars, heading = choose(
        result, columns if is_single and parameters is None else parameters, MAX_PANELS
    )
    if is_single and scalars.names == columns:
        return plot_curves(
            *_exact_curves(model, result), xlabel=columns[0], ylabel="Density, of area 1 as drawn"
        )
    return plot_prior_and_posterior(prior().draws.select(scalars.names), scalars, heading)


def with_replicates(model: Model, result: Result) -> Result:
    if not (names := model.program.replicated):
        raise missing_piece(model, f"y{REPLICATE}", "A predictive check")
    return with_variables(model, result, [name + REPLICATE for name in names])


def plot_predictive(model: Model, result: Result) -> "Figure":
    from bayeskit.posterior.check_plots import Outcome, plot_replicates

    observed = observed_like_replicates(model, result)
    if unlike := [name for name in model.program.replicated if name not in observed]:
        raise ModelError(f"{unlike[0]}{REPLICATE} must have the shape of {unlike[0]}.")
    outcomes = [
        Outcome(
            result.data.column_of(name),
            values,
            result.draws.pooled(name + REPLICATE),
            result.data.labels.get(model.program.data[name].indexes or "", []),
        )
        for name, values in observed.items()
    ]
    kind = "prior" if result.is_prior else "posterior"
    return plot_replicates(outcomes, kind, result.record)


def _exact_curves(model: Model, result: Result) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """Prior, likelihood and posterior of a program's only parameter, by Stan on a grid."""
    [name] = result.record.parameter_columns
    variable, values = model.program.parameters[name], result.draws.pooled(name)
    lower, upper = (
        evaluate(bound, result.data.values) for bound in (variable.lower, variable.upper)
    )
    margin = np.ptp(values) / 2
    # A bound that only Stan can work out may lie just beyond the draws.
    start = values.min() if variable.lower and lower is None else values.min() - margin
    stop = values.max() if variable.upper and upper is None else values.max() + margin
    start, stop = np.clip([start, stop], lower, upper)
    grid = np.linspace(start, stop, 402)[1:-1]
    logs = []
    for data in (_without_likelihood(model, result.data), result.data):
        seed = result.settings.seed
        with open_session(model.program, model.name, data.values, seed, Progress(None)) as session:
            logs.append(log_density(session, [name], grid[:, None])[:, 0])
    prior, posterior = logs
    curves = {}
    for title, log in (
        ("Prior", prior),
        ("Likelihood (rescaled)", posterior - prior),
        ("Posterior", posterior),
    ):
        height = np.exp(log - log.max())
        curves[title] = height / np.trapezoid(height, grid)
    return grid, curves


def sensitivity(model: Model, result: Result, parameters: Names) -> pd.DataFrame:
    """Power-scaling sensitivity (Kallioinen, Paananen, Bürkner and Vehtari, 2024), by ArviZ."""
    import arviz_stats

    from bayeskit.posterior.tree import to_tree

    purpose = "Power-scaling sensitivity"
    if "lprior" not in model.program.outputs:
        raise missing_piece(model, "lprior", purpose)
    if result.record.is_approximate:
        raise OptionError(f"{purpose} needs draws of the posterior itself. Use bayeskit.fit.")
    result = with_variables(model, result, ["lprior"])
    draws = result.draws
    chosen = (
        [n for n in model.program.parameters if draws.members(n)]
        if parameters is None
        else parameters
    )
    names, values = draws.select(chosen)
    totals = {
        name: draws.arrays[name].reshape(*draws.shape, -1).sum(axis=2, keepdims=True)
        for name in ("log_lik", "lprior")
    }
    tree = to_tree(replace(result, draws=Draws({"value": values, **totals}), sampler={}), {})
    table = pd.DataFrame(index=names)
    for group, total in zip(("likelihood", "prior"), totals.values(), strict=True):
        is_flat = np.ptp(total) == 0  # scaling a constant changes nothing, but ArviZ raises
        table[group] = 0.0 if is_flat else arviz_stats.psense(tree, group=group)["value"].to_numpy()
    by_prior, by_data = table["prior"] >= 0.05, table["likelihood"] >= 0.05
    findings = [
        "the prior may conflict with the data",
        "sensitive to the prior, little to the data",
    ]
    table["diagnosis"] = np.select([by_prior & by_data, by_prior], findings, "fine")
    return table[["prior", "likelihood", "diagnosis"]]
