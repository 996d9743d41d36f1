"""`Fit`: the face of a result."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.display import layouts, printing
from bayeskit.model import Model
from bayeskit.option_names import naming_options
from bayeskit.posterior import summary
from bayeskit.posterior.deviance import Dic
from bayeskit.posterior.diagnostics import Diagnosis, diagnose
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.result import Result
from bayeskit.posterior.summary import PROBS, Interval
from bayeskit.progress import Progress
from bayeskit.settings import Settings, as_names, seed_or_random
from bayeskit.workflow import checks, comparison, quantities
from bayeskit.workflow.prediction import Prediction, predict

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


class Fit:
    """The draws of a model, with the code, data and settings that made them, all in memory.

    Wherever a method takes `parameters`, that is a name or a list of names: whole variables
    (`"theta"`) or single entries (`"theta[1]"`, `"theta[Choate]"`).

    Attributes
    ----------
    model
        The `Model`.
    data, labels
        The values that Stan read, and the labels of each size that has them.
    reported
        The variables that are printed and diagnosed: all but `log_lik`, `lprior` and replicates.
    settings, seed
        The settings that were used, those that bayeskit chose included.
    record
        The algorithm, date, versions, priors and warm-up plan.
    """

    def __init__(self, result: Result) -> None:
        self.model, self._result = Model._of(result.program), result
        self.data, self.labels = result.data.values, result.data.labels
        self.reported = result.reported
        self.settings, self.seed, self.record = result.settings, result.settings.seed, result.record

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (replace(self._result),)  # without what can be computed again

    # Draws

    def draws(self, name: str) -> Any:
        """The read-only draws of a variable or an entry, as (chain, draw, ...).

        A tuple variable gives a tuple of such arrays.
        """
        return self._holding(name).array(str(name))

    def __getitem__(self, name: str) -> Any:
        """As `draws`, with the chains joined: (chains * draws, ...)."""
        return self._holding(name).pooled(str(name))

    def __contains__(self, name: str) -> bool:
        return bool(self._result.draws.members(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._result.draws.arrays)

    def _holding(self, name: str) -> Draws:
        variable = str(name).partition("[")[0]
        wanted = [variable] if variable in self._result.program.for_checks else []
        return quantities.with_empty(quantities.with_variables(self._result, wanted), variable)

    @naming_options
    def to_array(self, parameters: Names = None) -> NDArray[np.float64]:
        """The draws as iterations x chains x parameters, in the order of `summary()`."""
        result, names = self._chosen(parameters)
        return result.draws.select(names).values.swapaxes(0, 1).astype(float)

    @naming_options
    def to_frame(self, parameters: Names = None) -> pd.DataFrame:
        """The draws with a column for each row of `summary()`, indexed by chain and draw from 1."""
        result, names = self._chosen(parameters)
        return summary.draws_table(result.draws, names)

    def to_arviz(self, *, checks: bool = False) -> "DataTree":
        """The tree that ArviZ works on. `checks` first computes `log_lik` and the replicates."""
        from bayeskit.posterior.tree import to_tree

        wanted = self.model.program.for_checks if checks else []
        return to_tree(quantities.with_variables(self._result, wanted))

    def _chosen(self, parameters: Names) -> tuple[Result, list[str]]:
        """The names, by default those that are reported, and a result that holds them."""
        names = self.reported if parameters is None else list(as_names(parameters))
        variables = {name.partition("[")[0] for name in names}
        wanted = [name for name in self._result.program.for_checks if name in variables]
        return quantities.with_variables(self._result, wanted), names

    # Tables

    @naming_options
    def summary(
        self, parameters: Names = None, probs: Sequence[float] = PROBS, *, by_chain: bool = False
    ) -> pd.DataFrame:
        """RStan's table, unrounded. `by_chain` gives one for each chain, indexed by chain first.

        `n_eff` is the bulk effective sample size and `Rhat` the rank-normalised split R-hat of
        Vehtari and others (2021). An approximation has neither. `log_lik`, `lprior` and
        replicates are left out unless `parameters` names them.
        """
        return printing.summary_table(*self._chosen(parameters), probs, by_chain)

    @naming_options
    def estimates(
        self, parameters: Names = None, *, prob: float = 0.95, interval: Interval = "eti"
    ) -> pd.DataFrame:
        """Mean, median, mode (the peak of a kernel density), and the ends of an interval.

        `interval` is "eti" for equal tails or "hdi" for the highest density.
        """
        chosen = self._result.plotted if parameters is None else parameters
        return summary.estimates(self._result.draws, chosen, prob, interval)

    def probability(self, event: str | NDArray[np.bool_]) -> float:
        """The share of draws in which an event holds.

        It is a comparison such as "delta < 0", or a Boolean array computed from the draws.
        """
        return summary.probability(self._result.draws.shape, self.draws, event)

    def diagnose(self) -> Diagnosis:
        """Check divergences, tree depth, E-BFMI, R-hat, bulk and tail ESS, and undefined draws."""
        return self._diagnosis

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return diagnose(self._result)

    @naming_options
    def format(
        self,
        style: Literal["stan", "jags", "coda"] = "stan",
        parameters: Names = None,
        probs: Sequence[float] = PROBS,
    ) -> str:
        """The whole printed table of RStan, R2jags (with deviance, pD and DIC) or coda."""
        result = self._result
        if style == "jags" and comparison.has_log_lik(result):
            result = comparison.with_log_lik(self._result, "The deviance")
        return printing.page(self._result, result, self.diagnose(), style, parameters, probs).text()

    def _page(self) -> layouts.Page:
        table = self.summary()
        return layouts.stan_page(self._result, table, self.diagnose(), whole=False)

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()

    # Figures

    @naming_options
    def plot_trace(self, parameters: Names = None) -> "Figure":
        """The chains' draws in order, overlaid."""
        return _plot("plot_trace", self._result, parameters)

    @naming_options
    def plot_density(self, parameters: Names = None) -> "Figure":
        """A kernel density, or for whole numbers each value's probability."""
        return _plot("plot_density", self._result, parameters)

    @naming_options
    def plot_trace_density(self, parameters: Names = None) -> "Figure":
        """Trace beside density, as coda draws them."""
        return _plot("plot_trace_density", self._result, parameters)

    @naming_options
    def plot_histogram(self, parameters: Names = None, *, bins: int = 80) -> "Figure":
        """A histogram on the density scale, as a step outline."""
        return _plot("plot_histogram", self._result, parameters, bins)

    @naming_options
    def plot_intervals(self, parameters: Names = None) -> "Figure":
        """A row for each scalar: its central 95% and 80% intervals, and its mean."""
        return _plot("plot_intervals", self._result, parameters)

    @naming_options
    def plot_prior_posterior(self, parameters: Names = None) -> "Figure":
        """Prior, rescaled likelihood and posterior on one axis. Needs `prior_only`."""
        return checks.plot_update(self._result, parameters, lambda: self.prior()._result)

    def plot_predictive(self) -> "Figure":
        """Replicated data against the observed, in a form that suits the outcome. Needs `y_rep`."""
        return checks.plot_predictive(checks.with_replicates(self._result))

    # The rest of the workflow

    @naming_options
    def predict(self, new_data: Any, *, seed: int | None = None) -> Prediction:
        """Run the generated quantities on new data for each stored draw, with no refit.

        The new data take any form that data take. `x` goes to `x_new` if the program declares
        it. Labels are coded as in the fit, and an unseen one is refused by name.
        """
        return predict(self._result, new_data, Settings(seed=seed_or_random(seed)).seed)

    def prior(self) -> "Fit":
        """Draws of the prior that this fit used, as a fit. Needs `prior_only`."""
        return self._prior

    @cached_property
    def _prior(self) -> "Fit":
        return Fit(checks.prior_of(self._result, Progress(None)))

    @naming_options
    def sensitivity(self, parameters: Names = None) -> pd.DataFrame:
        """How far each parameter moves as prior and likelihood are power-scaled; 0.05 is notable.

        Needs `log_lik` and `lprior`.
        """
        with_log_lik = comparison.with_log_lik(self._result, "Power-scaling sensitivity")
        return checks.sensitivity(with_log_lik, parameters)

    def dic(self, *, plug_in: bool = False) -> Dic:
        """Mean deviance, pD and DIC. Needs `log_lik`.

        pD is half the variance of the deviance within a chain, as in R2jags. With `plug_in` it is
        the mean deviance less the deviance at the posterior mean, as in BUGS.
        """
        return comparison.dic(
            comparison.with_log_lik(self._result, "The deviance"), plug_in=plug_in
        )

    def loo(self) -> Any:
        """ArviZ's PSIS-LOO estimate, pointwise. Warns of high Pareto k. Needs `log_lik`."""
        return comparison.loo(comparison.with_log_lik(self._result, "LOO"))

    # Files

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one netCDF file, atomically. It replaces a saved fit, and no other kind of file."""
        from bayeskit.posterior.storage import save

        save(self._result, file := Path(path).expanduser())
        return file

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one interactive HTML page that works offline."""
        from bayeskit.display.report import write_report

        write_report(self._result, self.diagnose(), file := Path(path).expanduser())
        return file


def _plot(name: str, *arguments: Any) -> "Figure":
    """Import matplotlib only for those who draw."""
    figure: Figure = getattr(import_module("bayeskit.display.plots"), name)(*arguments)
    return figure
