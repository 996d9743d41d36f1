"""Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from bayeskit.batches.runner import Runner, batch_settings
from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data
from bayeskit.data.keys import in_label_order
from bayeskit.errors import ModelError, OptionError, listing
from bayeskit.fitted import Fit
from bayeskit.model import Model, ModelLike, as_model
from bayeskit.posterior.draws import Draws
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.workflow.priors import run_prior
from bayeskit.workflow.quantities import some_draws
from bayeskit.workflow.replicates import simulated_data

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FALSE_ALARM_RATE = 0.01
_RANKED_DRAWS = 99  # of each fit, evenly spaced so that they are close to independent
_GRID = np.linspace(0, 1, 21)


@dataclass(frozen=True, repr=False)
class Calibration:
    """Whether true values rank uniformly among the posterior draws, as they must if all is right.

    Attributes
    ----------
    ranks
        For each simulation and scalar, the share of draws below the true value.
    failures
        The error for each simulation that could not be fitted.
    flagged
        How many fits failed their own checks. Their ranks count all the same.
    miscalibrated
        The scalars whose ranks are not uniform. A sound model has any in at most 1% of runs.
    ok
        Whether every simulation was fitted and no scalar is miscalibrated.

    Examples
    --------
    >>> calibration = bk.calibrate("rate", {"k": 5, "n": 10}, simulations=20)
    >>> calibration.failures
    {}
    """

    ranks: pd.DataFrame
    failures: dict[int, str]
    flagged: int

    def _differences(self) -> tuple[Any, Any]:
        """Each ECDF minus the uniform's, and a band that all stay within but for false alarms."""
        count, scalars = self.ranks.shape
        found = np.mean(self.ranks.to_numpy().T[..., None] <= _GRID, axis=1)
        tail = FALSE_ALARM_RATE / (2 * scalars * (len(_GRID) - 2))  # Bonferroni
        band = np.array([binom.ppf(tail, count, _GRID), binom.isf(tail, count, _GRID)]) / count
        return found - _GRID, band - _GRID

    @property
    def miscalibrated(self) -> list[str]:
        found, (low, high) = self._differences()
        return list(self.ranks.columns[np.any((found < low) | (found > high), axis=1)])

    @property
    def ok(self) -> bool:
        return not self.miscalibrated and not self.failures

    def plot(self) -> "Figure":
        """Draw the ranks' ECDF minus the uniform's, with the band that it should stay within.

        Returns
        -------
        matplotlib.figure.Figure
            A panel for each of the twelve scalars that stray furthest.

        Examples
        --------
        >>> figure = bk.calibrate("rate", {"k": 5, "n": 10}, simulations=20).plot()
        """
        from bayeskit.display.check_plots import plot_rank_differences

        found, band = self._differences()
        shown = np.sort(np.argsort(-np.abs(found).max(axis=1))[:12])
        return plot_rank_differences(list(self.ranks.columns[shown]), _GRID, found[shown], band)

    def __repr__(self) -> str:
        count = len(self.ranks)
        if self.miscalibrated:
            verdict = (
                f"NOT calibrated: in {count} simulations the ranks are not uniform for "
                f"{listing(self.miscalibrated)}. The model block and the simulator disagree, or "
                "the sampler fails."
            )
        elif self.failures:
            verdict = f"No verdict: the ranks of {count} simulations look uniform, but not all ran."
        else:
            verdict = f"Calibrated: in {count} simulations every scalar's ranks look uniform."
        if self.failures:
            verdict += f" {len(self.failures)} could not be fitted: see failures."
        if self.flagged:
            verdict += f" {self.flagged} fits failed their own checks."
        return verdict


def calibrate(
    model: ModelLike,
    data: Any = None,
    *,
    simulations: int = 200,
    simulate: Callable[[np.random.Generator], Mapping[str, Any]] | None = None,
    executor: Any = None,
    seed: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Calibration:
    """Draw parameters and data from the prior, fit each data set, and rank the true values.

    This is simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018).

    Parameters
    ----------
    model
        As for `fit`.
    data
        Sizes, predictors and priors, in any form that `fit` takes. The outcomes are replaced.
    simulations
        How many data sets to simulate and fit: at least 20.
    simulate
        A function from a NumPy generator to a dict of true parameters and simulated data. By
        default they are drawn from the program's own prior and likelihood.
    executor, seed, progress, **options
        As for `fit_many`.

    Returns
    -------
    Calibration
        Printed, it gives the verdict.

    Raises
    ------
    ModelError
        If the program cannot simulate from its prior, or no simulation could be fitted.

    Examples
    --------
    >>> bk.calibrate("rate", {"k": 5, "n": 10}, simulations=20).ranks.shape
    (20, 1)
    """
    if simulations < 20:
        raise OptionError(f"simulations is {simulations}, but fewer than 20 can show nothing.")
    model, report = as_model(model), Progress(progress)
    settings = batch_settings(seed, options, ["progress"])
    random = np.random.default_rng(settings.seed)
    datasets: list[Data | StanData]
    if simulate:
        data, worlds = Data(data), [dict(simulate(random)) for _ in range(simulations)]
        datasets = [Data(data, world) for world in worlds]
    else:
        checked = model.check(data)  # with its default priors, which must not move
        worlds = _from_prior(model, checked, simulations, settings.seed, report)
        outcomes = ({n: world[n] for n in world.keys() & checked.values} for world in worlds)
        datasets = [replace(checked, values=checked.values | own) for own in outcomes]
    kept = settings.parameters or model.program.outputs
    names = [name for name in model.program.outputs if name in worlds[0] and name in kept]
    if not names:
        raise OptionError(f"simulate returns none of {listing(kept)}.")
    ranks, failures, flagged = {}, {}, 0
    runner = Runner(model, settings)
    for key, outcome in runner.run(dict(enumerate(datasets)), executor, True, report):
        if isinstance(outcome, str):
            failures[key] = outcome
        elif outcome.fit:
            flagged += not outcome.diagnosis.ok
            ties = np.random.default_rng([settings.seed, key])
            truth = np.concatenate([_truth(outcome.fit, name, worlds[key]) for name in names])
            ranks[key] = _ranks(outcome.fit.to_frame(names), truth, ties)
    if not ranks:
        raise ModelError(f"No simulation could be fitted. The first: {failures[0]}")
    return Calibration(pd.DataFrame(ranks).T.sort_index(), failures, flagged)


def _truth(fit: Fit, name: str, world: Mapping[str, Any]) -> Any:
    """A true value's scalars, in the order of the fit's."""
    value = np.asarray(in_label_order(world[name], fit.model.program.outputs[name], fit.labels))
    if value.shape != (shape := fit.draws(name).shape[2:]):
        raise OptionError(f"simulate gave {name} the shape {value.shape}, but it has {shape}.")
    return Draws({name: value[None, None]}).select(name).values[0, 0]


def _ranks(draws: pd.DataFrame, truth: Any, random: np.random.Generator) -> "pd.Series[float]":
    """Ties, and the step between two ranks, are filled at random, so the result is uniform."""
    some = draws.iloc[:: max(len(draws) // _RANKED_DRAWS, 1)]
    below, tied = (some < truth).sum(), (some == truth).sum()
    ranks: pd.Series[float] = (below + (tied + 1) * random.random(len(truth))) / (len(some) + 1)
    return ranks


def _from_prior(
    model: Model, data: StanData, count: int, seed: int, progress: Progress
) -> list[dict[str, Any]]:
    settings = Settings(draws=max(count, 1000), thin=5, seed=seed)
    prior = some_draws(run_prior(model.program, data, settings, progress), count)
    draws = prior.draws
    drawn = {name: draws.pooled(name) for name in model.program.parameters if name in draws.arrays}
    drawn |= simulated_data(prior)
    return [{name: array[n] for name, array in drawn.items()} for n in range(count)]
