"""The expected outcome as one input varies, averaged over the fitted rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeskit.companions.description import Mode
from bayeskit.errors import ModelError, OptionError, listing
from bayeskit.language.program import NEW
from bayeskit.language.scoring import scoring
from bayeskit.posterior.result import Result
from bayeskit.settings import tails
from bayeskit.workflow.evaluation import Array, Evaluator, Indices, generated_of
from bayeskit.workflow.groups import groups_of, title_of
from bayeskit.workflow.input_setter import InputSetter
from bayeskit.workflow.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PURPOSE = "An effect"


class Effect:
    """The expected outcome at each value of an input, as `Fit.effect` returns it.

    Attributes
    ----------
    cases
        The input's values, and the groups if there are any.
    draws
        Of shape (chains * draws, cases).

    Examples
    --------
    >>> fit = bk.fit("line", bk.example_data("line"))
    >>> fit.effect("x", [0, 1]).draws.shape
    (4000, 2)
    """

    def __init__(self, cases: pd.DataFrame, draws: Array, outcome: str, note: str) -> None:
        self.cases, self.draws, self._outcome, self._note = cases, draws, outcome, note

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """The expected outcome at each value.

        Parameters
        ----------
        prob
            The probability that the central interval holds.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bk.fit("line", bk.example_data("line")).effect("x", [0, 1]).summary().columns.tolist()
        ['x', 'mean', 'sd', 'lower', 'upper']
        """
        return _summary(self.cases, self.draws, prob)

    def differences(self, reference: Any = None, prob: float = 0.95) -> pd.DataFrame:
        """The expected outcome at each value, less that at one of them.

        Parameters
        ----------
        reference
            One of the values. By default, the first.
        prob
            The probability that the central interval holds.

        Returns
        -------
        pandas.DataFrame
            As `summary`, with the probability that the difference is above 0.

        Examples
        --------
        >>> len(bk.fit("line", bk.example_data("line")).effect("x", [0, 1]).differences())
        1
        """
        values = self.cases.iloc[:, 0]
        is_reference = (values == (values[0] if reference is None else reference)).to_numpy()
        if not is_reference.any():
            raise OptionError(
                f"reference is {reference!r}, but must be one of {listing(values.unique())}."
            )
        changes = self.draws - np.tile(
            self.draws[:, is_reference], len(values) // is_reference.sum()
        )
        table = _summary(self.cases, changes, prob).assign(above_zero=np.mean(changes > 0, axis=0))
        table.insert(
            self.cases.shape[1], "reference", values[is_reference].iloc[0], allow_duplicates=True
        )
        return pd.DataFrame(table[~is_reference]).reset_index(drop=True)

    def plot(self, prob: float = 0.95) -> "Figure":
        """Draw the expected outcome along the input, with a panel for each group.

        Parameters
        ----------
        prob
            The probability that the band holds.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = bk.fit("line", bk.example_data("line")).effect("x").plot()
        """
        from bayeskit.display.prediction_plot import plot_bands

        table = self.summary(prob)
        table.insert(self.cases.shape[1], "quantity", "expected")
        name, *by = table.columns[: self.cases.shape[1]]
        note = "; ".join(filter(None, ["Averaged over the fitted rows", self._note]))
        return plot_bands(table, name, by, None, prob, self._outcome, note)

    def __repr__(self) -> str:
        heading = f"Expected {self._outcome}, averaged over the fitted rows, with 95% intervals"
        return f"{heading}{self._note and f' ({self._note})'}\n{self.summary()}"


def _summary(cases: pd.DataFrame, draws: Array, prob: float) -> pd.DataFrame:
    lower, upper = np.quantile(draws, tails(prob), axis=0)
    figures = {
        "mean": draws.mean(axis=0),
        "sd": draws.std(axis=0, ddof=1),
        "lower": lower,
        "upper": upper,
    }
    return cases.rename(columns={name: f"{name}_" for name in ("quantity", *figures)}).assign(
        **figures
    )


def effect(
    result: Result, name: str, values: Iterable[Any] | None, by: Any, outcome: str | None
) -> Effect:
    program, setter = result.program, InputSetter(result, name)
    is_own = "expected" in program.generated and program.prediction_inputs
    rows = _OwnRows(result) if is_own else _DerivedRows(result, outcome, set(setter.variables))
    if not rows.inputs.intersection(setter.variables):
        raise OptionError(
            f"{name} is no input of {rows.outcome}. Those are {listing(sorted(rows.inputs))}."
        )
    chosen = setter.values if values is None else list(np.atleast_1d(np.array(values, object)))
    if not len(chosen) or len(set(chosen)) < len(chosen):
        raise OptionError("values must be one or more different values, or left out.")
    cells = rows.slots[rows.slots > 0] - 1
    groups: Any = pd.Categorical(np.zeros(len(cells)))
    if by is not None:
        groups = groups_of(result, by, rows.sizes, rows.shape, cells)
    # One column for each group and count, so that a row with a count weighs so much.
    kinds = np.array([groups.codes, rows.weights])
    pairs, columns = np.unique(kinds, axis=1, return_inverse=True)
    slots = np.zeros_like(rows.slots)
    slots[rows.slots > 0] = columns.ravel() + 1
    shares = (pairs[0][:, None] == np.arange(len(groups.categories))) * pairs[1][:, None]
    shares = shares / np.bincount(groups.codes, rows.weights)
    draws = np.hstack([rows.totals(setter.at(value), slots) @ shares for value in chosen])
    levels = [
        pd.Index(chosen, name=name).infer_objects(),
        *([groups.categories.rename(title_of(by))] if by is not None else []),
    ]
    if setter.is_real:
        levels[0] = levels[0].astype(float)
    cases = pd.MultiIndex.from_product(levels).to_frame(index=False, allow_duplicates=True)
    return Effect(cases, draws, rows.outcome, result.caveat)


class _DerivedRows:
    def __init__(self, result: Result, outcome: str | None, given: set[str]) -> None:
        target = Target.of(result, outcome, given)
        main, self._evaluator = target.main, replace(target.table.evaluator, purpose=_PURPOSE)
        if not all(own.has_mean for own in target.statements):
            raise target.refusal("The mean of this distribution is not known. Use predict().")
        self.sizes, self.shape = main.sizes, target.table.shape_of(main) or ()
        for size in self.sizes[:1]:
            target.check_rows_apart(size)
        data = result.program.data
        self.inputs = {name for name in target.inputs if set(data[name].dims) & set(self.sizes)}
        self.slots = target.slots(target.table)
        self.weights = target.table.weights[self.slots > 0]
        self.outcome = target.label

    def totals(self, changed: dict[str, Any], slots: Indices) -> Array:
        evaluator = replace(self._evaluator, values={**self._evaluator.values, **changed})
        return evaluator.run(Mode.EXPECTED, None, slots).columns


class _OwnRows:
    """For a program that has `x_new` and `expected`."""

    def __init__(self, result: Result) -> None:
        program, values = result.program, result.data.values
        stems = {
            name: name.removesuffix(NEW)
            for name in program.prediction_inputs
            if program.data[name].dims
        }
        [size] = {program.data[name].dims[0] for name in stems} if stems else [""]
        sizes = {
            program.data[stem].dims[:1] if stem in program.data else () for stem in stems.values()
        }
        if len(sizes) != 1 or () in sizes or program.generated["expected"].dims != (size,):
            raise ModelError(
                f"{_PURPOSE} needs fitted rows like those that {program.name} predicts. Use "
                "predict()."
            )
        self.sizes, self.inputs = sizes.pop(), set(stems.values())
        self.shape = (len(values[next(iter(self.inputs))]),)
        self.slots, self.weights = np.arange(1, self.shape[0] + 1), np.ones(self.shape)
        self.outcome = result.data.column_of([*scoring(program).outcomes, "y"][0])
        self._evaluator = Evaluator.of(result, generated_of(program, ["expected"]), _PURPOSE)
        self._stems, self._size = stems, size

    def totals(self, changed: dict[str, Any], slots: Indices) -> Array:
        values = {**self._evaluator.values, self._size: np.asarray(self.shape[0])}
        values |= {name: (values | changed)[stem] for name, stem in self._stems.items()}
        return replace(self._evaluator, values=values).run(Mode.GENERATED, None, slots).columns
