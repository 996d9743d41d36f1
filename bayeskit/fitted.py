"""`Fit`: the face of a result."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.display import layouts, printing
from bayeskit.errors import ModelError, OptionError
from bayeskit.model import Model
from bayeskit.option_names import check_options, naming_options
from bayeskit.posterior import summary
from bayeskit.posterior.deviance import Dic
from bayeskit.posterior.diagnostics import Diagnosis, diagnose
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.result import Result
from bayeskit.posterior.summary import PROBS, Interval
from bayeskit.progress import Progress
from bayeskit.settings import Settings, as_names, seed_or_random
from bayeskit.workflow import checks, comparison, priors, quantities
from bayeskit.workflow.bayes_factor import BayesFactor, bayes_factor
from bayeskit.workflow.checks import Statistic, tree_with_checks
from bayeskit.workflow.effect import Effect, effect
from bayeskit.workflow.prediction import Prediction, predict

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


class Fit:
    """The draws of a model, with the code, data and settings that made them, all in memory.

    `fit`, `sample_prior`, `approximate` and `load` return one. `fit[name]` gives a variable's draws
    with the chains joined, as (chains * draws, ...).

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
        The `Settings` that were used, those that bayeskit chose included.
    record
        A `Record` of the algorithm, date, versions, priors and warm-up plan.

    Examples
    --------
    >>> fit = bk.fit("schools", bk.example_data("schools"))
    >>> fit["theta"].shape
    (4000, 8)
    """

    def __init__(self, result: Result) -> None:
        self.model, self._result = Model._of(result.program), result
        self.data, self.labels = result.data.values, result.data.labels
        self.reported = result.reported
        self.settings, self.seed, self.record = result.settings, result.settings.seed, result.record
        self._functions: dict[str, Callable[..., Any]] = {}  # those that `derive` was given

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (replace(self._result),)  # without what can be computed again

    # Draws

    def draws(self, name: str) -> Any:
        """The draws of a variable or an entry, chain by chain.

        Parameters
        ----------
        name
            Such as "theta" or "theta[1]".

        Returns
        -------
        numpy.ndarray
            Read-only, of shape (chain, draw, ...). A tuple variable gives a tuple of such arrays.

        Examples
        --------
        >>> fit = bk.fit("schools", bk.example_data("schools"))
        >>> fit.draws("theta").shape
        (4, 1000, 8)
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
        return quantities.with_empty(checks.with_checks(self._result, {variable}), variable)

    @naming_options
    def to_array(self, parameters: Names = None) -> NDArray[np.float64]:
        """The draws as one array, laid out as in RStan.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, all that are reported.

        Returns
        -------
        numpy.ndarray
            Of shape (draw, chain, scalar), with the scalars in the order of `summary()`.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.to_array("theta").shape
        (1000, 4, 1)
        """
        result, names = self._chosen(parameters)
        return result.draws.select(names).values.swapaxes(0, 1).astype(float)

    @naming_options
    def to_frame(self, parameters: Names = None) -> pd.DataFrame:
        """The draws as a table.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, all that are reported.

        Returns
        -------
        pandas.DataFrame
            A column for each scalar and a row for each draw, indexed by chain and draw from 1.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.to_frame().columns.tolist()
        ['theta', 'lp__']
        """
        result, names = self._chosen(parameters)
        return summary.draws_table(result.draws, names)

    def to_arviz(self, *, checks: bool = False) -> "DataTree":
        """The fit in the form that ArviZ's functions take.

        Parameters
        ----------
        checks
            First compute `log_lik` and the replicates, which LOO and predictive plots need.

        Returns
        -------
        xarray.DataTree

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> "log_likelihood" in fit.to_arviz(checks=True)
        True
        """
        from bayeskit.posterior.tree import to_tree

        return tree_with_checks(self._result) if checks else to_tree(self._result)

    def _chosen(self, parameters: Names) -> tuple[Result, list[str]]:
        """The names, by default those that are reported, and a result that holds them."""
        names = self.reported if parameters is None else list(as_names(parameters))
        variables = {name.partition("[")[0] for name in names}
        return checks.with_checks(self._result, variables), names

    # Tables

    @naming_options
    def summary(
        self, parameters: Names = None, probs: Sequence[float] = PROBS, *, by_chain: bool = False
    ) -> pd.DataFrame:
        """RStan's summary table, unrounded.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, all but `log_lik`,
            `lprior` and replicates.
        probs
            The probabilities of the quantiles.
        by_chain
            Summarise each chain apart. The table is then indexed by chain first.

        Returns
        -------
        pandas.DataFrame
            A row for each scalar. `n_eff` is the bulk effective sample size and `Rhat` the
            rank-normalised split R-hat of Vehtari and others (2021). An approximation has neither.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.summary("theta", probs=[0.1, 0.9]).columns.tolist()
        ['mean', 'se_mean', 'sd', '10%', '90%', 'n_eff', 'Rhat']
        """
        return printing.summary_table(*self._chosen(parameters), probs, by_chain)

    @naming_options
    def estimates(
        self, parameters: Names = None, *, prob: float = 0.95, interval: Interval = "eti"
    ) -> pd.DataFrame:
        """Point estimates, and a credible interval.

        Parameters
        ----------
        parameters
            A name or a list of names. By default, all that are reported except `lp__`.
        prob
            The probability that the interval holds.
        interval
            "eti" for equal tails, or "hdi" for the highest density.

        Returns
        -------
        pandas.DataFrame
            A row for each scalar. Its `mode` is the peak of a kernel density.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.estimates(prob=0.9, interval="hdi").columns.tolist()
        ['mean', 'median', 'mode', 'lower', 'upper']
        """
        chosen = self._result.plotted if parameters is None else parameters
        return summary.estimates(self._result.draws, chosen, prob, interval)

    def probability(self, event: str | NDArray[np.bool_]) -> float:
        """The posterior probability of an event.

        Parameters
        ----------
        event
            An expression as for `derive`, such as "delta < 0" or "a[south] > 2 * a[west] && b > 0";
            or a Boolean array with an entry for each draw.

        Returns
        -------
        float
            The share of draws in which the event holds.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> chance = fit.probability("theta > 0.5")
        >>> chance == fit.probability(fit["theta"] > 0.5)
        True
        """
        from bayeskit.workflow.derived import probability

        return probability(self._result, event)

    def derive(self, /, **definitions: str | Callable[..., Any]) -> "Fit":
        """Add variables that are worked out from each draw.

        Parameters
        ----------
        **definitions
            For each new name, an expression or a function. An expression is written as in Stan,
            but goes entry by entry, and takes labels in brackets, data and earlier definitions.
            A function gets the draws that its arguments name, each as (chains * draws, ...).

        Returns
        -------
        Fit
            A new fit, in which they are variables like any other.

        Examples
        --------
        >>> fit = bk.fit("schools", bk.example_data("schools"))
        >>> more = fit.derive(gap="theta[1] - theta[2]", best=lambda theta: theta.max(axis=1))
        >>> more["gap"].shape
        (4000,)
        """
        from bayeskit.workflow.derived import derive

        result = self._result
        for name, definition in definitions.items():
            result = derive(result, name, definition)
        fit = Fit(result)
        fit._functions = self._functions | {
            n: own for n, own in definitions.items() if callable(own)
        }
        return fit

    def bayes_factor(self, parameter: str, value: float) -> BayesFactor:
        """The evidence against one value of a quantity, by the Savage-Dickey density ratio.

        The other model is this one with the quantity held at that value. The result depends on the
        quantity's prior far more than the posterior does.

        Parameters
        ----------
        parameter
            One scalar, which may be derived.
        value
            Such as 0. It may be a declared bound.

        Returns
        -------
        BayesFactor

        Raises
        ------
        ModelError, SamplingError
            If a prior is flat, or too few draws lie near the value.

        Examples
        --------
        >>> bk.fit("rate", {"k": 5, "n": 10}).bayes_factor("theta", 0.5).bf01 > 1
        True
        """
        return bayes_factor(self._result, parameter, value, lambda: self.prior()._result)

    def diagnose(self) -> Diagnosis:
        """Check divergences, tree depth, E-BFMI, R-hat, bulk and tail ESS, and undefined draws.

        Returns
        -------
        Diagnosis
            `.ok` says whether all checks passed. Printed, it says what is wrong and what to try.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> print(fit.diagnose())
        All checks passed: ...
        """
        return self._diagnosis

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return diagnose(self._result)

    @naming_options
    def format(
        self,
        style: Literal["stan", "jags", "coda", "markdown", "latex"] = "stan",
        parameters: Names = None,
        probs: Sequence[float] = PROBS,
    ) -> str:
        """The whole summary as text, in another package's layout or for a paper.

        Parameters
        ----------
        style
            "stan" for RStan's, "jags" for R2jags's (with deviance, pD and DIC), or "coda".
            "markdown" and "latex" give a table whose last digits fit the Monte Carlo error.
        parameters, probs
            As for `summary`.

        Returns
        -------
        str

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> "DIC" in fit.format("jags")
        True
        """
        result, deviances = self._result, None
        if style == "jags":
            with suppress(ModelError):
                deviances = comparison.deviance(result)
        return printing.formatted(result, deviances, self.diagnose(), style, parameters, probs)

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
        """Draw each chain's draws in order, with a panel for each scalar.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.plot_trace("theta").savefig("trace.png")
        """
        return _plot("plot_trace", self._result, parameters)

    @naming_options
    def plot_density(self, parameters: Names = None) -> "Figure":
        """Draw a kernel density of each scalar or, for whole numbers, each value's probability.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> figure = fit.plot_density("theta")
        """
        return _plot("plot_density", self._result, parameters)

    @naming_options
    def plot_trace_density(self, parameters: Names = None) -> "Figure":
        """Draw each scalar's trace beside its density, as coda does.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> figure = fit.plot_trace_density("theta")
        """
        return _plot("plot_trace_density", self._result, parameters)

    @naming_options
    def plot_histogram(self, parameters: Names = None, *, bins: int = 80) -> "Figure":
        """Draw a histogram of each scalar on the density scale, as a step outline.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.
        bins
            The number of bins.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> figure = fit.plot_histogram("theta", bins=40)
        """
        return _plot("plot_histogram", self._result, parameters, bins)

    @naming_options
    def plot_intervals(
        self,
        parameters: Names = None,
        sort: bool = False,
        prob: float | Sequence[float] = (0.8, 0.95),
    ) -> "Figure":
        """Draw a row for each scalar, with its mean and central intervals.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.
        sort
            Put the largest mean first.
        prob
            The probability that the interval holds, or two for a thick and a thin one.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("schools", bk.example_data("schools"))
        >>> figure = fit.plot_intervals("theta", sort=True, prob=0.9)
        """
        return _plot("plot_intervals", self._result, parameters, sort, prob)

    @naming_options
    def plot_pairs(self, parameters: Names = None) -> "Figure":
        """Draw each scalar against each other, with divergences marked and scales on a log axis.

        Parameters
        ----------
        parameters
            Names of 2 to 10 scalars in all. By default, the first few.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("schools", bk.example_data("schools"))
        >>> figure = fit.plot_pairs(["mu", "tau", "theta[1]"])
        """
        from bayeskit.display.pairs_plot import plot_pairs

        return plot_pairs(self._result, parameters)

    @naming_options
    def plot_prior_posterior(self, parameters: Names = None) -> "Figure":
        """Draw the prior and the posterior on one axis.

        For a program with a single parameter the curves are exact, and the rescaled likelihood is
        drawn too.

        Parameters
        ----------
        parameters
            A name or a list of names, of variables or entries. By default, the first few.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        ModelError
            If the prior is flat, or cannot be told from the likelihood.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> figure = fit.plot_prior_posterior()
        """
        return priors.plot_update(self._result, parameters, lambda: self.prior()._result)

    @naming_options
    def plot_predictive(
        self, outcome: str | None = None, by: Any = None, stat: Statistic | None = None
    ) -> "Figure":
        """Draw replicated data against the observed, in a form that suits the outcome.

        Parameters
        ----------
        outcome
            One of several. By default, each gets a panel.
        by
            A variable, a column, or a value for each row; with a panel for each of its values.
        stat
            Compare one number of each data set: "mean", "median", "sd", "var", "min", "max",
            "zeros" for their share, or a function of the values.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        ModelError
            If nothing says how to draw the outcome. The message has the line, and what to add.

        Examples
        --------
        >>> fit = bk.fit("grouped_means", bk.example_data("grouped_means"))
        >>> figure = fit.plot_predictive(by="group", stat="sd")
        """
        return checks.plot_predictive(self._result, outcome, by, stat)

    # The rest of the workflow

    @naming_options
    def predict(
        self,
        new_data: Any,
        new_groups: bool = False,
        seed: int | None = None,
        *,
        outcome: str | None = None,
    ) -> Prediction:
        """Predict the outcome of new rows from each stored draw, with no refit.

        Parameters
        ----------
        new_data
            The inputs, in any form that `fit` takes. They are coded and centred as the fit's were.
            `x` goes to `x_new` if the program declares it.
        new_groups
            Draw the effects of each group that the fit never saw from their population.
        seed
            For the random numbers. By default each call has its own.
        outcome
            One of several.

        Returns
        -------
        Prediction

        Raises
        ------
        DataError
            If the new data do not suit the program, or hold a label that the fit never saw.
        ModelError
            If a row has no prediction by itself. The message has the line, and what to add.

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> fit.predict({"x": [1, 2, 3]})["expected"].shape
        (4000, 3)
        """
        if not isinstance(new_groups, bool | np.bool_):
            raise OptionError(f"new_groups is {new_groups!r}, but must be True or False.")
        seed, outcome = Settings(seed=seed_or_random(seed)).seed, self._variable(outcome)
        return predict(self._result, new_data, outcome, bool(new_groups), seed)

    @naming_options
    def effect(
        self, name: str, values: Any = None, by: Any = None, *, outcome: str | None = None
    ) -> Effect:
        """The expected outcome as one input varies, averaged over the fitted rows.

        Parameters
        ----------
        name
            A variable or a column. Every row gets each of the values, and keeps its other inputs.
        values
            By default, the input's labels or few values, or else 12 that span its range.
        by
            A variable, a column, or a value for each row; with an average for each of its values.
        outcome
            One of several.

        Returns
        -------
        Effect
            It has `summary()`, `differences()` and `plot()`.

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> len(fit.effect("x", [0, 1, 2]).summary())
        3
        """
        return effect(self._result, name, values, by, self._variable(outcome))

    def _variable(self, name: str | None) -> str | None:
        return checks.variable_behind(self._result, name)

    def prior(self) -> "Fit":
        """Draw from the prior that this fit used.

        Returns
        -------
        Fit
            The same model and data, with the likelihood left out.

        Raises
        ------
        ModelError
            If the prior is flat, or cannot be told from the likelihood.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.prior()["theta"].shape
        (4000,)
        """
        return self._prior

    @cached_property
    def _prior(self) -> "Fit":
        prior = Fit(priors.prior_of(self._result, Progress(None)))
        for name, text in self.record.derived.items():
            with suppress(OptionError):  # a saved fit no longer has the function behind a variable
                prior = prior.derive(**{name: text or self._functions.get(name, "")})
        return prior

    @naming_options
    def sensitivity(self, parameters: Names = None) -> pd.DataFrame:
        """How far each parameter moves as the prior or the likelihood is raised to a power.

        This is the power-scaling of Kallioinen, Paananen, Bürkner and Vehtari (2024).

        Parameters
        ----------
        parameters
            A name or a list of names. By default, those of the parameters block.

        Returns
        -------
        pandas.DataFrame
            A row for each scalar. A sensitivity of 0.05 or more is notable.

        Raises
        ------
        ModelError
            If the prior cannot be told from the likelihood.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.sensitivity().columns.tolist()
        ['prior', 'likelihood', 'diagnosis']
        """
        return priors.sensitivity(self._result, parameters)

    def dic(self, *, plug_in: bool = False) -> Dic:
        """The deviance information criterion.

        Parameters
        ----------
        plug_in
            False takes pD as half the variance of the deviance within a chain, as R2jags does.
            True takes the mean deviance less the deviance at the posterior mean, as BUGS does.

        Returns
        -------
        Dic
            The named tuple (mean_deviance, pd, dic).

        Raises
        ------
        ModelError
            If the prior cannot be told from the likelihood.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> mean_deviance, penalty, dic = fit.dic()
        """
        return comparison.dic(self._result, plug_in=plug_in)

    def loo(
        self,
        outcome: str | None = None,
        *,
        refit: bool = False,
        seed: int | None = None,
        executor: Any = None,
        **options: Any,
    ) -> Any:
        """Leave-one-out cross-validation, by PSIS-LOO (Vehtari, Gelman and Gabry, 2017).

        Parameters
        ----------
        outcome
            One of several. By default all are scored, and those of one row are left out together.
        refit
            Score each observation whose Pareto k is too high by a fit without it. Its k is then 0.
        seed, executor, **options
            For those fits, as for `fit_many`.

        Returns
        -------
        arviz_stats.ELPDData
            The estimate `elpd` and its `se`, and `elpd_i` and `pareto_k` for each observation.

        Raises
        ------
        ModelError
            If the likelihood cannot be taken apart. The message has the line, and what to add.

        Warns
        -----
        SamplingWarning
            If an observation's Pareto k is too high for its estimate to be trusted.

        Examples
        --------
        >>> fit = bk.fit("schools", bk.example_data("schools"))
        >>> fit.loo().pareto_k.shape
        (8,)
        """
        from bayeskit.workflow.comparability import scored_by

        if not refit:
            check_options(options, [], also=["outcome", "refit"])
        scores = comparison.pointwise_scores(self._result, "LOO", self._variable(outcome))
        estimate = comparison.loo(scores)
        if refit:
            estimate = _refitting().with_refits(scores, estimate, seed, executor, options)
        comparison.warn_of_high_k(scores, estimate)
        estimate.scored = scored_by(scores)
        return estimate

    def kfold(
        self,
        k: int = 10,
        by: Any = None,
        seed: int | None = None,
        *,
        outcome: str | None = None,
        executor: Any = None,
        **options: Any,
    ) -> Any:
        """K-fold cross-validation: each fold is scored by a fit that leaves it out.

        Parameters
        ----------
        k
            The number of folds, unless there are fewer observations or groups.
        by
            A variable, a column, or a value for each row. Its groups are left out whole, which
            tests the prediction of a new group.
        seed
            For the folds and their fits. Without it, fits of the same rows get the same folds.
        outcome
            As for `loo`.
        executor, **options
            For the fits, as for `fit_many`.

        Returns
        -------
        arviz_stats.ELPDData
            The estimate `elpd` and its `se`, and `elpd_i`. `compare` takes it.

        Raises
        ------
        ModelError
            If an observation that is left out would still shape the fit, as in a time series.

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> fit.kfold(k=2).n_folds
        2
        """
        purpose = "K-fold cross-validation"
        scores = comparison.pointwise_scores(self._result, purpose, self._variable(outcome))
        return _refitting().kfold(scores, k, by, seed, executor, options)

    # Files

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the whole fit to one netCDF file, which `load` opens.

        Parameters
        ----------
        path
            Where to write. A saved fit that is there is replaced, once the new file is complete.

        Returns
        -------
        pathlib.Path
            The file.

        Raises
        ------
        DataError
            If the file cannot be written, or another kind of file is there.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.save("rate.nc").name
        'rate.nc'
        """
        from bayeskit.posterior.storage import save

        save(self._result, file := Path(path).expanduser())
        return file

    def report(self, path: str | os.PathLike[str], *, predictive: bool = True) -> Path:
        """Write one interactive HTML page about the fit, which works offline.

        Parameters
        ----------
        path
            Where to write.
        predictive
            False leaves out the predictive check, which runs the program and shows the outcome.

        Returns
        -------
        pathlib.Path
            The file.

        Examples
        --------
        >>> fit = bk.fit("rate", {"k": 5, "n": 10})
        >>> fit.report("rate.html").name
        'rate.html'
        """
        from bayeskit.display.report import write_report

        check = checks.for_report(self._result) if predictive else ""
        write_report(self._result, self.diagnose(), file := Path(path).expanduser(), check)
        return file


def _plot(name: str, *arguments: Any) -> "Figure":
    """Import matplotlib only for those who draw."""
    figure: Figure = getattr(import_module("bayeskit.display.plots"), name)(*arguments)
    return figure


def _refitting() -> Any:
    """Batches make fits, and so are imported after this file."""
    return import_module("bayeskit.batches.cross_validation")
