"""Predictions for new data, from the stored draws."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.bundled.entries import entry_of
from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.new_data import merge_with_fitted, rename_for_prediction
from bayeskit.errors import DataError, ModelError, OptionError, listing, suggestion
from bayeskit.language.program import LOG_DENSITIES, NEW, Program
from bayeskit.language.scoring import scoring
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.settings import tails
from bayeskit.workflow.prediction_guard import check_prediction
from bayeskit.workflow.quantities import regenerate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Prediction:
    """Draws of a program's generated quantities for new data, as `Fit.predict` returns them.

    Bundled models give `expected`, the mean under the model, and `new_measurement`, which adds
    the noise of one more observation. `prediction[name]` gives one with the chains joined, as
    (chains * draws, ...).

    Examples
    --------
    >>> fit = bk.fit("line", bk.example_data("line"))
    >>> fit.predict({"x": [1, 2, 3]})["new_measurement"].shape
    (4000, 3)
    """

    def __init__(
        self, draws: Draws, inputs: dict[str, pd.DataFrame], outcome: str, note: str
    ) -> None:
        self._draws, self._inputs, self._outcome, self._note = draws, inputs, outcome, note

    def __getitem__(self, name: str) -> Any:
        return self._draws.pooled(name)

    def draws(self, name: str) -> Any:
        """The draws of a predicted quantity, chain by chain.

        Parameters
        ----------
        name
            A variable or an entry, such as "expected" or "expected[1]".

        Returns
        -------
        numpy.ndarray
            Of shape (chain, draw, ...).

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> fit.predict({"x": [1, 2, 3]}).draws("expected").shape
        (4, 1000, 3)
        """
        return self._draws.array(name)

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Summarise each quantity for each new case.

        Parameters
        ----------
        prob
            The probability that the central interval holds.

        Returns
        -------
        pandas.DataFrame
            A row for each quantity and case, which begins with the case's inputs. Cases that have
            labels are indexed by them.

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> fit.predict({"x": [1, 2, 3]}).summary(prob=0.8).columns.tolist()
        ['x', 'quantity', 'mean', 'sd', 'lower', 'upper']
        """
        tables = []
        for quantity in self._draws.arrays:
            names, values = self._draws.select(quantity)
            pooled = values.reshape(-1, len(names))
            dims = self._draws.dims[quantity]
            known = len(dims) == 1 and len(self._inputs.get(dims[0], ())) == len(names)
            cases = self._inputs[dims[0]] if known else pd.DataFrame({"element": names})
            lower, upper = np.quantile(pooled, tails(prob), axis=0)
            figures = {"mean": pooled.mean(0), "sd": pooled.std(0, ddof=1)}
            figures |= {"lower": lower, "upper": upper}
            cases = cases.rename(columns={name: f"{name}_" for name in ("quantity", *figures)})
            tables.append(cases.assign(quantity=quantity, **figures))
        table = pd.concat(tables, ignore_index=any(t.index.dtype.kind == "i" for t in tables))
        last = ["quantity", "mean", "sd", "lower", "upper"]
        return table[[*table.columns.drop(last), *last]]

    def plot(
        self,
        x: str | None = None,
        *,
        by: str | Sequence[str] | None = None,
        observed: pd.DataFrame | None = None,
        prob: float = 0.95,
        ylabel: str | None = None,
    ) -> "Figure":
        """Draw a band for each quantity along one input.

        Parameters
        ----------
        x
            The column of `summary()` to draw along. By default, the first real input that varies.
        by
            One column or a list, with a panel for each value. By default, the inputs that are not
            real. Cases that differ in anything else are not joined.
        observed
            Points to add: a table with the columns `x` and `by`, and one named as `ylabel`.
        prob
            The probability that a band holds.
        ylabel
            By default, the name of the fit's outcome.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> fit = bk.fit("line", bk.example_data("line"))
        >>> figure = fit.predict({"x": [1, 2, 3]}).plot("x", prob=0.8)
        """
        from bayeskit.display.prediction_plot import plot_bands

        table = self.summary(prob).reset_index(drop=True)
        if len(table.columns) > 6:  # among other inputs, the outcome is a placeholder
            table = table.drop(columns=self._outcome, errors="ignore")
        inputs = table.iloc[:, :-5]
        reals = list(inputs.select_dtypes(float))
        varying = [name for name in [*reals, *inputs] if inputs[name].nunique() > 1]
        x = _column(inputs, x, "The new data") if x else str([*varying, *reals, *inputs][0])
        panels = [str(name) for name in inputs if name not in reals and x in reals]
        if by:
            panels = [_column(inputs, name, "The new data") for name in np.atleast_1d(by)]
        ylabel = ylabel or self._outcome
        if observed is not None:
            given, names = [*Data(observed).tables, pd.DataFrame()][0], [x, *panels, ylabel]
            observed = pd.DataFrame({n: given[_column(given, n, "observed")] for n in names})
        return plot_bands(table, x, panels, observed, prob, ylabel, self._note)

    def __repr__(self) -> str:
        heading = f"Predictions with 95% intervals{self._note and f' ({self._note})'}"
        return f"{heading}\n{self.summary()}"


def _column(table: pd.DataFrame, name: str, title: str) -> str:
    if (key := find_column(table, name)) is None:
        raise OptionError(
            f"{title} must be a table with the column {name}.{suggestion(name, table)}"
        )
    return str(key)


def predict(result: Result, new_data: Any, seed: int) -> Prediction:
    program, fitted = result.program, result.data
    if not program.generated:
        raise ModelError(
            f"{program.name} has no generated quantities to predict with. Declare the new cases as "
            "data (int N_new; vector[N_new] x_new;), use them in generated quantities, and refit."
        )
    new = entry_of(program).reshape_new(
        rename_for_prediction(program, fitted, Data(new_data)), fitted
    )
    try:
        data = merge_with_fitted(program, fitted, new)
    except DataError as error:
        if program.prediction_inputs:
            raise
        raise DataError(
            f"{error}\nThe new data replace the fit's, so all of one size must be given, even as "
            f"placeholders. Declaring data such as x{NEW} spares you that."
        ) from None
    given = [name for name in program.data if name in {*new.values, *new.columns}]
    if not given:
        raise DataError(
            f"The new data hold nothing that {program.name} takes. It predicts from "
            f"{listing(program.prediction_inputs or program.data)}."
        )
    inputs = _inputs(program, data, [name for name in given if program.data[name].sizes])
    generated = {name: v for name, v in program.generated.items() if name not in LOG_DENSITIES}
    keep = [name for name, variable in generated.items() if inputs.keys() & variable.dims[:1]]
    keep = keep or [name for name in generated if name not in program.for_checks]
    draws = regenerate(result, data, keep or program.generated, seed)
    if not draws.arrays:
        raise DataError("The new data have no rows, so there is nothing to predict.")
    check_prediction(result, data, draws)
    outcome = [*scoring(program).outcomes, "y"][0]
    column = (data if outcome in given else fitted).column_of(outcome)
    return Prediction(draws, inputs, column, result.caveat)


def _inputs(program: Program, data: StanData, names: list[str]) -> dict[str, pd.DataFrame]:
    """For each size, a table of the new cases, with labels in place of codes."""
    columns: dict[str, dict[str, NDArray[Any]]] = {}
    for name in names:
        variable, values = program.data[name], data.values[name]
        own = columns.setdefault(variable.dims[0], {})
        if variable.base == "tuple" or values.ndim > 2:
            continue
        stem = name.removesuffix(NEW)
        if values.ndim == 2:
            numbered = [f"{stem}[{n + 1}]" for n in range(values.shape[1])]
            own |= zip(data.labels.get(variable.dims[1], numbered), values.T, strict=True)
        else:
            labels = data.labels.get(Layout(program).picks.get(name, ""))
            own[str(data.columns.get(name, stem))] = (
                np.array(labels)[values - 1] if labels else values
            )
    return {dim: pd.DataFrame(own, data.labels.get(dim)) for dim, own in columns.items()}
