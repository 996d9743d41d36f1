"""The functions that make, load and compare fits."""

import glob
import os
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from bayeskit.assembly import split
from bayeskit.cmdstan.finished_runs import read_run
from bayeskit.data.check import StanData
from bayeskit.data.inits import check_inits
from bayeskit.errors import DataError, OptionError, SamplingWarning, warn
from bayeskit.fitted import Fit
from bayeskit.language.program import stored_program
from bayeskit.model import ModelLike, as_model
from bayeskit.nuts.requests import Request
from bayeskit.option_names import naming_options
from bayeskit.posterior.result import FIXED, NUTS, Record, Result
from bayeskit.progress import Progress
from bayeskit.settings import Inits, Settings, seed_or_random
from bayeskit.workflow import approximations, checks, comparison, priors

PathLike = str | os.PathLike[str]


@naming_options
def fit(
    model: ModelLike,
    data: Any = None,
    *,
    chains: int = 4,
    draws: int = 1000,
    warmup: int | None = None,
    thin: int = 1,
    seed: int | None = None,
    inits: Inits | None = None,
    parameters: str | Collection[str] | None = None,
    adapt_delta: float | None = None,
    max_treedepth: int | None = None,
    metric: str | None = None,
    pilot: bool = True,
    rewrite: bool = True,
    min_ess: int | None = None,
    parallel_chains: int | None = None,
    threads_per_chain: int = 1,
    file: PathLike | None = None,
    progress: bool | None = None,
) -> Fit:
    """Draw from a model's posterior with Stan's NUTS.

    An option left at None is chosen for you; a given value is obeyed exactly.

    Parameters
    ----------
    model
        A bundled name, the path of a `.stan` file, or a `Model`.
    data
        A mapping, a DataFrame, a path, or a `Data` that combines and renames them.
    chains, draws, thin
        `draws` counts what each chain keeps, after keeping one iteration in `thin`.
    warmup
        Iterations of Stan's standard warm-up. By default a short pilot plans the warm-up.
    seed
        The same seed, data and toolchain give the same draws. The fit records it.
    inits
        Starting values, for some parameters or all: a dict, a list with a dict for each chain, or
        a function that returns one. It gets the chain's number if it has an argument with no
        default, or one named `chain` or `chain_id`.
    parameters
        The variables to keep, if not all. Only these are diagnosed.
    adapt_delta, max_treedepth, metric
        As in Stan. `metric` is "diag_e", "dense_e" or "unit_e".
    pilot
        False gives Stan's plain defaults.
    rewrite
        False samples the program as written. By default its group effects are standardised and its
        loops vectorised, which leaves the posterior as it is. Only a pilot can do that.
    min_ess
        Rerun, with more draws or stronger settings, until all checks pass and the smallest bulk
        and tail ESS reach this: at most three times, and with at most 20 times the draws.
    parallel_chains, threads_per_chain
        Chains at a time (by default, as the cores allow), and threads for `reduce_sum` in each.
    file
        Reuse the fit in this file if code, data and options are unchanged; else fit and save it.
    progress
        False for silence; True to show even a quick run.

    Returns
    -------
    Fit
        Printed, it gives the summary table and the verdict of the checks.

    Raises
    ------
    DataError, ModelError, OptionError
        If the data do not suit the program, the program is at fault, or an option makes no sense.
    SamplingError, ToolchainError
        If Stan's run fails, or no toolchain can be found or installed.

    Warns
    -----
    SamplingWarning
        If the draws fail a check of `Fit.diagnose`.

    Examples
    --------
    >>> fit = bk.fit("rate", {"k": 5, "n": 10}, chains=2, draws=2000, seed=1)
    >>> fit["theta"].shape
    (4000,)
    """
    settings = Settings(
        chains=chains,
        draws=draws,
        warmup=warmup,
        thin=thin,
        seed=seed_or_random(seed),
        parameters=parameters,
        adapt_delta=adapt_delta,
        max_treedepth=max_treedepth,
        metric=metric,
        pilot=pilot,
        rewrite=rewrite,
        min_ess=min_ess,
        parallel_chains=parallel_chains,
        threads_per_chain=threads_per_chain,
    )
    model = as_model(model)
    checked = model._map(data)
    starts = check_inits(inits, settings.chains, model.program, checked)
    request, report = Request(model.program, checked, settings, starts), Progress(progress)
    if file and (saved := request.saved_in(Path(file).expanduser(), warn, any_seed=seed is None)):
        report.say(f"Reusing the fit in {file}")
        return _warned(Fit(saved))
    fitted = Fit(checks.run_request(request, report))
    if file:
        try:
            fitted.save(file)
        except DataError as error:  # raising would lose the draws too
            warn(f"{error} The fit is not saved: call save().")
    return _warned(fitted)


def _warned(fitted: Fit) -> Fit:
    if not (verdict := fitted.diagnose()).ok:
        warn(repr(verdict), SamplingWarning)
    return fitted


@naming_options
def sample_prior(
    model: ModelLike,
    data: Any = None,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    progress: bool | None = None,
) -> Fit:
    """Draw from the prior alone. `plot_predictive()` of the result is the prior predictive check.

    Parameters
    ----------
    model, data, chains, draws, seed, progress
        As for `fit`.

    Returns
    -------
    Fit
        Marked as draws of the prior wherever it is shown.

    Raises
    ------
    ModelError
        If the prior is flat, or cannot be told from the likelihood.

    Examples
    --------
    >>> prior = bk.sample_prior("rate", {"k": 5, "n": 10, "prior_a": 2, "prior_b": 8})
    >>> prior["theta"].shape
    (4000,)
    """
    settings = Settings(chains=chains, draws=draws, seed=seed_or_random(seed))
    model = as_model(model)
    result = priors.run_prior(model.program, model._map(data), settings, Progress(progress))
    return _warned(Fit(result))


@naming_options
def approximate(
    model: ModelLike,
    data: Any = None,
    *,
    method: Literal["pathfinder", "laplace", "advi"] = "pathfinder",
    draws: int = 1000,
    seed: int | None = None,
    inits: Inits | None = None,
    parameters: str | Collection[str] | None = None,
    progress: bool | None = None,
) -> Fit:
    """Draw from a fast approximation of the posterior, marked as one wherever it shows.

    The draws are checked against the density's gradients. If Pathfinder's or ADVI's fail, and
    Laplace's pass, those are returned, under their own name.

    Parameters
    ----------
    model, data, draws, seed, inits, parameters, progress
        As for `fit`, with one chain.
    method
        Which of Stan's approximations to use.

    Returns
    -------
    Fit
        Its `record.algorithm` is the method that made the draws.

    Raises
    ------
    SamplingError
        If the draws are too far from the posterior. The message says how.

    Examples
    --------
    >>> bk.approximate("rate", {"k": 5, "n": 10}, method="laplace")["theta"].shape
    (1000,)
    """
    settings = Settings(chains=1, draws=draws, seed=seed_or_random(seed), parameters=parameters)
    model = as_model(model)
    checked = model._map(data)
    [start] = check_inits(inits, 1, model.program, checked)
    program, report = model.program, Progress(progress)

    def run(own: Settings) -> Result:
        return approximations.run_method(program, checked, own, start, report, method)

    return Fit(checks.keeping(program, settings, run))


@naming_options
def optimize(
    model: ModelLike,
    data: Any = None,
    *,
    jacobian: bool = False,
    seed: int | None = None,
    inits: Inits | None = None,
    progress: bool | None = None,
) -> approximations.Mode:
    """Find the mode with L-BFGS from several starts, and confirm it by Newton's method.

    Parameters
    ----------
    model, data, inits, progress
        As for `fit`, with one chain.
    jacobian
        False gives the mode on the declared scale: the maximum likelihood estimate if the program
        has no priors. True gives the mode on Stan's unconstrained scale.
    seed
        Matters only to a program that draws random numbers in transformed data.

    Returns
    -------
    Mode

    Raises
    ------
    SamplingError
        If no mode is found, or several of equal height. The message says why.

    Examples
    --------
    >>> print(f"{bk.optimize('rate', {'k': 2, 'n': 10})['theta']:.3f}")
    0.200
    """
    settings = Settings(chains=1, draws=1, seed=seed_or_random(seed))
    model = as_model(model)
    checked = model._map(data)
    [start] = check_inits(inits, 1, model.program, checked)
    return approximations.run_search(
        model.program, checked, settings, start, Progress(progress), jacobian
    )


def load(path: PathLike | Sequence[PathLike]) -> Fit:
    """Open a saved fit, or the CSV files of a run of CmdStan. No toolchain or code is run.

    Parameters
    ----------
    path
        A file that `Fit.save` wrote; or CSV files, as a list, a folder or a pattern like `*.csv`.

    Returns
    -------
    Fit
        One from CSV files has no code or data, so it cannot predict or run the model's checks.

    Raises
    ------
    DataError
        If a file is missing, damaged, of another kind, or from a newer bayeskit.

    Warns
    -----
    SamplingWarning
        If the fit was made by bayeskit 0.1.0, and so should be refitted.

    Examples
    --------
    >>> file = bk.fit("rate", {"k": 5, "n": 10}).save("rate.nc")
    >>> bk.load(file).model.name
    'rate'
    """
    given = [path] if isinstance(path, str | os.PathLike) else list(path)
    paths = [found for one in given for found in _expand(Path(one).expanduser())]
    if not paths:
        raise DataError(f"There is no CSV file of CmdStan's at {path}. Saved fits load one by one.")
    if len(paths) == 1 and paths[0].suffix.lower() != ".csv":
        from bayeskit.posterior import storage

        saved = storage.load(paths[0])
        for problem in saved.record.outdated.values():
            warn(f"{paths[0]}: {problem}", SamplingWarning)
        return Fit(saved)
    output, settings, config = read_run(paths, are_listed=len(paths) == len(given))
    program = stored_program(config["model"].removesuffix("_model"), "", bundled=False)
    record = Record(
        model=program.name,
        algorithm=NUTS if "treedepth__" in output.arrays else FIXED,
        date=config.get("start_datetime") or time.ctime(paths[0].stat().st_mtime),
    )
    return Fit(Result(program, *split(program, output, StanData()), StanData(), settings, record))


def _expand(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(path.glob("*.csv"))
    is_pattern = not path.exists() and any(mark in str(path) for mark in "*?[")
    return sorted(map(Path, glob.glob(str(path)))) if is_pattern else [path]  # noqa: PTH207


def compare(fits: Mapping[str, Any]) -> pd.DataFrame:
    """Rank fits of the same observations by cross-validation (Vehtari, Gelman and Gabry, 2017).

    Parameters
    ----------
    fits
        Two or more by name. Each is a fit, or what its `loo` or `kfold` returned.

    Returns
    -------
    pandas.DataFrame
        ArviZ's comparison table, unrounded, with a row for each fit and the best first.

    Raises
    ------
    DataError
        If the fits were made on different observations.

    Examples
    --------
    >>> data = bk.example_data("schools")
    >>> narrow = bk.fit("schools", data | {"tau_sd": 1})
    >>> wide = bk.fit("schools", data | {"tau_sd": 5})
    >>> sorted(bk.compare({"narrow": narrow, "wide": wide}).index)
    ['narrow', 'wide']
    """
    from bayeskit.workflow.comparability import check_comparable

    given = fits.values() if isinstance(fits, Mapping) else ()
    if len(given) < 2 or not all(isinstance(own, Fit) or hasattr(own, "scored") for own in given):
        raise OptionError(
            'compare takes two or more fits by name, as in {"a": fit_a, "b": fit_b}, or what their '
            "loo() or kfold() returned."
        )
    estimates = {name: own.loo() if isinstance(own, Fit) else own for name, own in fits.items()}
    check_comparable({name: own.scored for name, own in estimates.items()})
    return comparison.compare_estimates(estimates)
