"""Predictive checks, and the variables for checks that a program leaves to its companion."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.assembly import without_folders
from bayeskit.errors import BayeskitError, ModelError, OptionError, listing, warn
from bayeskit.language.program import LOG_DENSITIES, REPLICATE, Program
from bayeskit.nuts.requests import Request
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.toolchain.discovery import candidates
from bayeskit.workflow.comparison import as_dataset
from bayeskit.workflow.groups import groups_of, title_of
from bayeskit.workflow.priors import log_prior
from bayeskit.workflow.quantities import with_variables
from bayeskit.workflow.replicates import Budget, Replicates, replicates_of
from bayeskit.workflow.scores import has_own_scores, scores_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

Statistic = str | Callable[[NDArray[Any]], float]

_PURPOSE = "A predictive check"
_FOR_CURVES = Budget(1_000_000, fewest=50)
_FOR_STATISTIC = Budget(2_000_000, fewest=200)
_STATISTICS: dict[str, Callable[[NDArray[Any]], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "sd": lambda values: np.std(values, ddof=min(len(values) - 1, 1)),
    "var": lambda values: np.var(values, ddof=min(len(values) - 1, 1)),
    "min": np.min,
    "max": np.max,
    "zeros": lambda values: np.mean(values == 0),
}


def plot_predictive(
    result: Result, outcome: str | None, by: Any, stat: Statistic | None
) -> "Figure":
    from bayeskit.display.check_plots import Panel, plot_replicates

    if not (stat is None or callable(stat) or stat in _STATISTICS):
        raise OptionError(
            f"stat is {stat!r}, but must be a function or one of {listing(_STATISTICS)}."
        )
    outcome = variable_behind(result, outcome)
    found = replicates_of(result, _PURPOSE, outcome, _FOR_STATISTIC if stat else _FOR_CURVES)
    panels = []
    for own in found.values():
        if stat and own.censoring.any():
            raise OptionError(f"Some values of {own.name} are censored, so it has no statistic.")
        parts: dict[str, Any] = {"": slice(None)}
        if by is not None:
            groups = groups_of(result, by, own.sizes, own.shape, own.cells)
            parts = {
                f"{title_of(by)} {name}": groups.codes == n
                for n, name in enumerate(groups.categories)
            }
        panels += [
            Panel(
                own.name,
                title,
                own.observed[rows],
                own.replicates[:, rows],
                own.labels,
                own.censoring[rows],
            )
            for title, rows in parts.items()
        ]
    function = _STATISTICS.get(stat) if isinstance(stat, str) else stat
    name = stat if isinstance(stat, str) else getattr(stat, "__name__", "").strip("<>")
    name = "statistic" if name in ("", "lambda") else name
    kind = "prior" if result.is_prior else "posterior"
    return plot_replicates(panels, kind, result.record, function and (name, function))


def for_report(result: Result) -> "Figure | str":
    """The predictive check, or why there is none. It installs no toolchain."""
    if not result.program.parameters or all(own.problem() for own in candidates()):
        return "It needs the fit's program, and a toolchain to run it."
    try:
        return plot_predictive(result, None, None, None)
    except BayeskitError as error:
        return without_folders(str(error), result.program)


def variable_behind(result: Result, name: str | None) -> str | None:
    """The data variable that has this name, or that was taken from this column."""
    if name is None or name in result.program.data:
        return name
    return next((own for own, column in result.data.columns.items() if column == name), name)


def is_derived(program: Program, name: str) -> bool:
    """Whether a variable for checks is one that only a companion can give."""
    stem = name.removesuffix(REPLICATE)
    is_for_checks = name in LOG_DENSITIES or (stem != name and stem in program.facts.outcomes)
    return is_for_checks and name not in program.outputs and bool(program.parameters)


def with_checks(result: Result, names: set[str]) -> Result:
    """Add those of the variables that are for checks, and that the fit did not store."""
    derived = [
        name
        for name in sorted(names - result.draws.arrays.keys())
        if is_derived(result.program, name)
    ]
    for name in derived:
        if name not in result.computed:
            result.computed[name] = _derived(result, name)
    found = [result.computed[name] for name in derived]
    result = with_variables(result, [name for name in result.program.for_checks if name in names])
    if not found:
        return result
    arrays = result.draws.arrays | {n: a for own in found for n, a in own.arrays.items()}
    dims = result.draws.dims | {n: d for own in found for n, d in own.dims.items()}
    return replace(result, draws=Draws(arrays, dims, result.draws.labels))


def run_request(request: Request, progress: Progress) -> Result:
    result = keeping(
        request.program, request.settings, lambda own: replace(request, settings=own).run(progress)
    )
    return replace(result, record=replace(result.record, request=request.digest))


def keeping(program: Program, settings: Settings, run: Callable[[Settings], Result]) -> Result:
    """Run a fit whose `parameters` may name derived variables, which need all the others first."""
    asked = set(settings.parameters or ())
    derived = {name for name in asked if is_derived(program, name)}
    if not derived:
        return run(settings)
    needed = sorted(asked - derived | {*program.parameters})
    result = with_checks(run(replace(settings, parameters=needed)), derived)
    arrays = {
        n: a for n, a in result.draws.arrays.items() if n.partition(".")[0] in {*asked, "lp__"}
    }
    return replace(
        result,
        draws=replace(result.draws, arrays=arrays),
        settings=replace(result.settings, parameters=settings.parameters),
        record=replace(result.record, for_checks=[*result.record.for_checks, *sorted(derived)]),
    )


def _derived(result: Result, name: str) -> Draws:
    shape, dims = result.draws.shape, {}
    if name == "lprior":
        return Draws({name: log_prior(result, name)})
    if name == "log_lik":
        scores = scores_of(result, name)
        layout = scores.layout()
        return Draws(
            {name: scores.values().reshape(*shape, *layout.shape)}, {name: [*map(str, layout.dims)]}
        )
    [own] = replicates_of(result, name, name.removesuffix(REPLICATE), Budget()).values()
    if _is_whole(own) and own.shape:
        dims[name] = list(own.sizes)
    return Draws({name: own.replicates.reshape(*shape, *(own.shape if dims else [-1]))}, dims)


def _is_whole(own: Replicates) -> bool:
    return np.array_equal(own.cells, np.arange(np.prod(own.shape)))


def tree_with_checks(result: Result) -> "DataTree":
    """A step that cannot be derived is left out, with a warning that says why."""
    import xarray as xr

    from bayeskit.posterior.tree import Tree, over_draws, without_ties

    builder = Tree(with_variables(result, result.program.for_checks))
    tree, shape = builder.to_xarray(), result.draws.shape
    predictive = "prior_predictive" if result.is_prior else "posterior_predictive"

    def add_scores() -> None:
        scores = scores_of(result, "The log likelihood")
        tree["log_likelihood"] = as_dataset(scores, scores.values())

    def add_prior() -> None:
        values = without_ties(log_prior(result, "The log prior"))
        tree["log_prior"] = over_draws(xr.DataArray(0, name="lprior"), values).to_dataset()

    def add_replicates() -> None:
        observed, drawn = [], []
        for name, own in replicates_of(result, _PURPOSE, None, Budget()).items():
            if _is_whole(own) and own.shape:
                axes = builder.axes(name, own.sizes, own.shape)
            else:
                is_numbered = len(own.shape) == 1 and np.all(np.diff(own.cells, prepend=-1) > 0)
                numbers = own.cells if is_numbered else np.arange(len(own.cells))
                axes = {builder.numbered(name, 0): numbers + 1}
            sizes = [*map(len, axes.values())]
            observed.append(
                xr.DataArray(own.observed.reshape(sizes), axes, list(axes), builder.free(name))
            )
            drawn.append(over_draws(observed[-1], own.replicates.reshape(*shape, *sizes)))
        tree["observed_data"], tree[predictive] = (xr.merge(own) for own in (observed, drawn))

    program = result.program
    steps = {
        add_scores: not has_own_scores(result) and not result.is_prior,
        add_replicates: not program.replicated,
        # Few need this, so a program that has the rest by hand is spared a compile.
        add_prior: not program.for_checks,
    }
    for step, is_needed in steps.items():
        try:
            if is_needed and program.parameters:
                step()
        except ModelError as error:
            warn(str(error))
    return tree
