"""Predictions for new data, from the stored draws."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.bundled.entries import entry_of
from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.new_data import merge_with_fitted, rename_for_prediction
from bayeskit.data.new_rows import Growth
from bayeskit.errors import BayeskitError, DataError, ModelError, OptionError, listing, suggestion
from bayeskit.language.program import LOG_DENSITIES, NEW, Program
from bayeskit.language.scoring import scoring
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.workflow.new_groups import as_if_fitted
from bayeskit.workflow.new_rows import predict_rows
from bayeskit.workflow.predicted import Predicted, generated_for
from bayeskit.workflow.prediction_guard import check_prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Prediction:
    """Draws for new data, as `Fit.predict` returns them.

    `expected` is the mean under the model, and `new_measurement` adds the noise of one more
    observation. The program's own generated quantities are there too. `prediction[name]` gives one
    with the chains joined, as (chains * draws, ...).

    Examples
    --------
    >>> fit = bk.fit("line", bk.example_data("line"))
    >>> fit.predict({"x": [1, 2, 3]})["new_measurement"].shape
    (4000, 3)
    """

    def __init__(
        self, predicted: Predicted, inputs: dict[str, pd.DataFrame], outcome: str, note: str
    ) -> None:
        self._predicted, self._inputs, self._outcome, self._note = predicted, inputs, outcome, note
        self._other: Callable[[], Prediction] | Prediction = self
        self._other_names: set[str] = set()

    def _backed_by(self, other: Callable[[], "Prediction"], names: Collection[str]) -> Self:
        """Take any of these names that this one lacks from another, once it is asked for."""
        self._other, self._other_names = other, {*names} - {*self._predicted.names}
        return self

    def _holding(self, name: str) -> Draws:
        if name.partition("[")[0] not in self._other_names:
            return self._predicted.holding(name)
        if not isinstance(self._other, Prediction):
            self._other = self._other()
        return self._other._holding(name)

    def __getitem__(self, name: str) -> Any:
        return self._holding(name).pooled(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._predicted.names)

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
        return self._holding(name).array(name)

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
        for quantity in self._predicted.names:
            layout, figures = self._predicted.summary(quantity, prob)
            key = ",".join(layout.dims[quantity])
            cases = self._inputs.get(key, pd.DataFrame())
            if len(cases) != layout.size(quantity):
                cases = pd.DataFrame({"element": layout.names(quantity)})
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
        return f"{heading}\n{self.summary().to_string(max_rows=60, float_format='{:.4g}'.format)}"


def _column(table: pd.DataFrame, name: str, title: str) -> str:
    if (key := find_column(table, name)) is None:
        raise OptionError(
            f"{title} must be a table with the column {name}.{suggestion(name, table)}"
        )
    return str(key)


def predict(
    result: Result, new_data: Any, outcome: str | None, new_groups: bool, seed: int
) -> Prediction:
    """What the program predicts by itself wins, unless only a derived prediction can serve."""
    program, new = result.program, Data(new_data)
    own = partial(_by_own_quantities, result, new, new_groups, seed)
    derived = partial(_derived, result, new, outcome, new_groups, seed)
    has_own = bool(program.generated.keys() - LOG_DENSITIES) and not outcome
    has_own = has_own and (program.bundled or not new_groups)
    if has_own and _is_for_own_quantities(result, new):
        return own()._backed_by(derived, ("expected", "new_measurement"))
    try:
        return derived()._backed_by(own, program.generated if has_own else ())
    except (DataError, ModelError, OptionError) as refusal:
        if not has_own:
            raise
        try:
            return own()
        except BayeskitError as error:
            raise (refusal if program.facts.outcomes else error) from None


def _is_for_own_quantities(result: Result, new: Data) -> bool:
    """Whether the program has `_new` data, or all that is given is of no use to its model."""
    program = result.program
    if program.prediction_inputs:
        return True
    offered = rename_for_prediction(program, result.data, new, [*program.data])
    given = {*offered.values, *offered.columns} - program.sizes
    return bool(given) and given.isdisjoint(program.facts.posterior_inputs)


def _derived(
    result: Result, new: Data, outcome: str | None, new_groups: bool, seed: int
) -> Prediction:
    rows = predict_rows(result, new, outcome, new_groups, seed)
    inputs, drawn = (
        _inputs(result.program, rows.data, rows.given),
        rows.quantities["new_measurement"],
    )
    if len(drawn.dims) > 1:
        inputs[",".join(drawn.dims)] = _grid(rows.data, drawn.dims, drawn.shape, inputs)
    predicted = Predicted(result.draws.shape, rows.data.labels, rows.quantities, seed)
    return Prediction(predicted, inputs, rows.outcome, result.caveat)


def _by_own_quantities(result: Result, new_data: Data, new_groups: bool, seed: int) -> Prediction:
    program, fitted = result.program, result.data
    taken = program.prediction_inputs or [*program.data]
    offered = rename_for_prediction(program, fitted, new_data, taken)
    new = entry_of(program).reshape_new(offered, fitted)
    if new_groups:
        fitted = Growth(program, fitted, new, {}, taken, allowed=True).data
        result = as_if_fitted(result, fitted, seed)
    data = merge_with_fitted(program, fitted, new)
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
    predicted, some = generated_for(result, data, keep or [*program.generated], seed)
    if not predicted.names:
        raise DataError("The new data have no rows, so there is nothing to predict.")
    check_prediction(some[0], data, some[1])
    outcome = [*scoring(program).outcomes, "y"][0]
    column = (data if outcome in given else fitted).column_of(outcome)
    return Prediction(predicted, inputs, column, result.caveat)


def _grid(
    data: StanData, sizes: tuple[str, ...], shape: tuple[int, ...], inputs: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    """The cases of an outcome that has several sizes, row by row."""
    columns: dict[Any, Any] = {}
    for size, length, places in zip(sizes, shape, np.indices(shape), strict=True):
        table = inputs.get(size, pd.DataFrame())
        if table.empty or size in data.labels:
            labels = np.array(data.labels.get(size, range(1, length + 1)))
            table = pd.DataFrame(
                {data.column_of(size): labels} | {n: own.to_numpy() for n, own in table.items()}
            )
        columns |= {name: own.to_numpy()[places.ravel()] for name, own in table.items()}
    return pd.DataFrame(columns)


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
