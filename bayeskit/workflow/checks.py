"""Checks of the priors and of the model's fit to the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.cmdstan.methods import log_density
from bayeskit.cmdstan.session import open_session
from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.errors import DataError, ModelError, OptionError, SamplingError, listing
from bayeskit.language.expressions import evaluate
from bayeskit.language.program import PRIOR_SWITCH, REPLICATE, Program
from bayeskit.nuts import retries
from bayeskit.nuts.inference import run_nuts
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.observations import log_likelihood
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.workflow.quantities import (
    missing_piece,
    observed_like_replicates,
    with_variables,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAT = "A flat prior cannot be sampled: give every parameter a proper prior, or finite bounds."


def _without_likelihood(program: Program, data: StanData) -> StanData:
    if PRIOR_SWITCH not in program.data:
        raise missing_piece(program, PRIOR_SWITCH, "Sampling the prior")
    return replace(data, values=data.values | {PRIOR_SWITCH: np.asarray(1)})


def run_prior(program: Program, data: StanData, settings: Settings, progress: Progress) -> Result:
    # A prior is cheap to sample and often has long tails, so small steps are worth it.
    settings = replace(settings, adapt_delta=settings.adapt_delta or 0.99)
    try:
        data = _without_likelihood(program, data)
        result = run_nuts(program, data, settings, [{}] * settings.chains, progress)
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
    if changes := retries.changes_for_prior(settings, diagnose(result)):
        return run_nuts(
            program, data, replace(settings, **changes), [{}] * settings.chains, progress
        )
    return result


def prior_of(result: Result, progress: Progress) -> Result:
    return run_prior(result.program, result.data, Settings(seed=result.settings.seed), progress)


def plot_update(result: Result, parameters: Names, prior: Callable[[], Result]) -> "Figure":
    """Exact curves for a program's only parameter; else densities of prior and posterior draws."""
    from bayeskit.display.check_plots import plot_prior_and_posterior
    from bayeskit.display.plots import MAX_PANELS, choose

    columns = result.record.parameter_columns
    is_single = len(columns) == 1 and columns[0] in result.program.parameters
    scalars, heading = choose(
        result, columns if is_single and parameters is None else parameters, MAX_PANELS
    )
    if is_single and scalars.names == columns:
        return _plot_exact_curves(result)
    return plot_prior_and_posterior(prior().draws.select(scalars.names), scalars, heading)


def with_replicates(result: Result) -> Result:
    if not (names := result.program.replicated):
        raise missing_piece(result.program, f"y{REPLICATE}", "A predictive check")
    return with_variables(result, [name + REPLICATE for name in names])


def plot_predictive(result: Result) -> "Figure":
    from bayeskit.display.check_plots import Replicated, plot_replicates

    observed = observed_like_replicates(result)
    if unlike := [name for name in result.program.replicated if name not in observed]:
        raise ModelError(f"{unlike[0]}{REPLICATE} must have the shape of {unlike[0]}.")
    outcomes = [
        Replicated(
            result.data.column_of(name),
            values,
            result.draws.pooled(name + REPLICATE),
            result.data.labels.get(Layout(result.program).picks.get(name, ""), []),
        )
        for name, values in observed.items()
    ]
    kind = "prior" if result.is_prior else "posterior"
    return plot_replicates(outcomes, kind, result.record)


def _plot_exact_curves(result: Result) -> "Figure":
    from bayeskit.display.curves import plot_cut_curves
    from bayeskit.display.tails import bulk_of

    [name] = result.record.parameter_columns
    variable = result.program.parameters[name]
    lower, upper = (
        evaluate(bound, result.data.values) for bound in (variable.lower, variable.upper)
    )
    start, stop = bulk_of(result.draws.pooled(name))
    margin = (stop - start) / 2
    # A bound that only Stan can work out may lie just beyond the draws.
    if not variable.lower or lower is not None:
        start -= margin
    if not variable.upper or upper is not None:
        stop += margin
    start, stop = np.clip([start, stop], lower, upper)
    grid, curves = _exact_curves(result, start, stop)
    return plot_cut_curves(grid, curves, name, is_cut=(start != lower, stop != upper))


def _exact_curves(
    result: Result, start: float, stop: float
) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """Prior, likelihood and posterior of a program's only parameter, by Stan on a grid."""
    [name] = result.record.parameter_columns
    grid = np.linspace(start, stop, 402)[1:-1]
    logs = []
    for data in (_without_likelihood(result.program, result.data), result.data):
        seed = result.settings.seed
        with open_session(result.program, data.values, seed, Progress(None)) as session:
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


def sensitivity(result: Result, parameters: Names) -> pd.DataFrame:
    """Power-scaling sensitivity (Kallioinen, Paananen, Bürkner and Vehtari, 2024), by ArviZ."""
    import arviz_stats

    from bayeskit.posterior.tree import to_tree

    purpose = "Power-scaling sensitivity"
    if "lprior" not in result.program.outputs:
        raise missing_piece(result.program, "lprior", purpose)
    if result.record.is_approximate:
        raise OptionError(f"{purpose} needs draws of the posterior itself. Use bayeskit.fit.")
    result = with_variables(result, ["lprior"])
    draws = result.draws
    chosen = (
        [n for n in result.program.parameters if draws.members(n)]
        if parameters is None
        else parameters
    )
    names, values = draws.select(chosen)
    terms = {"log_lik": log_likelihood(result).values, "lprior": draws.arrays["lprior"]}
    totals = {
        name: array.reshape(*draws.shape, -1).sum(axis=2, keepdims=True)
        for name, array in terms.items()
    }
    tree = to_tree(replace(result, draws=Draws({"value": values, **totals}), sampler={}))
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
