"""Draws of the prior, and how much the posterior owes to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.cmdstan.methods import log_density
from bayeskit.cmdstan.session import open_session
from bayeskit.companions.description import Fault, Mode
from bayeskit.data.check import StanData
from bayeskit.errors import DataError, ModelError, OptionError, SamplingError, listing
from bayeskit.language.expressions import evaluate
from bayeskit.language.improper import is_unbounded
from bayeskit.language.program import PRIOR_SWITCH, Program
from bayeskit.language.source import Source
from bayeskit.nuts import retries
from bayeskit.nuts.inference import run_nuts
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.draws import Names
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.workflow.evaluation import Array, checked_by_stanc, refusal, written_once
from bayeskit.workflow.quantities import with_variables
from bayeskit.workflow.scores import scores_of
from bayeskit.workflow.terms import terms_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAT = "A flat prior cannot be sampled: give every parameter a proper prior, or finite bounds."
_PURPOSE = "The prior"


def prior_source(program: Program) -> tuple[Source, set[str]]:
    """The program with no likelihood, and the parameters that some prior is about."""

    def write() -> tuple[Source, set[str]]:
        from bayeskit.companions.held_out import write_prior

        source, covered = write_prior(program)
        return checked_by_stanc(source), covered

    return written_once(program, "prior", _PURPOSE, write)


def _without_likelihood(program: Program, data: StanData) -> tuple[Program, StanData]:
    data = replace(data, values=data.values | {PRIOR_SWITCH: np.asarray(1)})
    if PRIOR_SWITCH in program.data:
        return program, data
    source, covered = prior_source(program)
    for name, variable in program.parameters.items():
        if name not in covered and is_unbounded(variable, data.values):
            reason = (
                f"{name} has no prior. {_FLAT} A line such as {name} ~ normal(0, 10); would serve, "
                "on the scale of your data."
            )
            raise refusal(program, _PURPOSE, Fault(variable.position, reason))
    return Program(source, f"the prior of {program.name}"), data


def run_prior(program: Program, data: StanData, settings: Settings, progress: Progress) -> Result:
    result = _sampled(*_without_likelihood(program, data), settings, progress)
    own: dict[str, Any] = {"code": program.written.code, "code_hash": program.written.digest}
    record = replace(result.record, model=program.name, model_version=program.version, **own)
    return replace(result, program=program, record=record)


def _sampled(program: Program, data: StanData, settings: Settings, progress: Progress) -> Result:
    # A prior is cheap to sample and often has long tails, so small steps are worth it.
    settings = replace(settings, adapt_delta=settings.adapt_delta or 0.99)
    try:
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


def log_prior(result: Result, purpose: str) -> Array:
    """The program's `lprior`, or else the sum of its top-level priors, as (chain, draw, ...)."""
    if "lprior" in result.program.outputs:
        return with_variables(result, ["lprior"]).draws.arrays["lprior"]
    evaluator = terms_of(result, purpose).evaluator
    if fault := evaluator.companion.unclear:
        raise refusal(result.program, purpose, fault)
    totals = evaluator.run(Mode.AS_WRITTEN, None, np.zeros(0, np.intp)).totals
    return totals[:, 1].reshape(result.draws.shape)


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
    both = _without_likelihood(result.program, result.data), (result.program, result.data)
    for program, data in both:
        with open_session(program, data.values, result.settings.seed, Progress(None)) as session:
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
    import xarray as xr

    from bayeskit.posterior.tree import without_ties

    purpose = "Power-scaling sensitivity"
    if result.record.is_approximate:
        raise OptionError(f"{purpose} needs draws of the posterior itself. Use bayeskit.fit.")
    draws = result.draws
    chosen = (
        [n for n in result.program.parameters if draws.members(n)]
        if parameters is None
        else parameters
    )
    names, values = draws.select(chosen)
    terms = {"likelihood": scores_of(result, purpose).totals(), "prior": log_prior(result, purpose)}
    totals = {group: own.reshape(*draws.shape, -1).sum(axis=2) for group, own in terms.items()}
    dims = ("chain", "draw", "entry")
    groups = {f"log_{group}": without_ties(own[..., None]) for group, own in totals.items()}
    tree = xr.DataTree.from_dict(
        {"posterior": xr.Dataset({"value": (("chain", "draw", "scalar"), values)})}
        | {group: xr.Dataset({"total": (dims, own)}) for group, own in groups.items()}
    )
    table = pd.DataFrame(index=names)
    for group, total in totals.items():
        is_flat = np.ptp(total) == 0  # scaling a constant changes nothing, but ArviZ raises
        table[group] = 0.0 if is_flat else arviz_stats.psense(tree, group=group)["value"].to_numpy()
    by_prior, by_data = table["prior"] >= 0.05, table["likelihood"] >= 0.05
    findings = [
        "the prior may conflict with the data",
        "sensitive to the prior, little to the data",
    ]
    table["diagnosis"] = np.select([by_prior & by_data, by_prior], findings, "fine")
    return table[["prior", "likelihood", "diagnosis"]]
