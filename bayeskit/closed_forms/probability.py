"""Discrete joint distributions, exact in fractions."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import isclose
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from bayeskit.errors import DataError, OptionError, UnknownNameError, listing, suggestion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Number: TypeAlias = Fraction | float | str
Cell: TypeAlias = tuple[Hashable, ...]


class JointTable:
    """The joint distribution of some discrete variables, in exact fractions.

    Methods take conditions as keywords: a value, as in ``heads=1``, or a test, as in
    ``heads=lambda count: count > 1``.

    Parameters
    ----------
    probabilities
        The probability of each tuple of values; tuples left out have none. Each is a `Fraction`,
        a string such as ``"1/3"``, or a float, which is read as it was meant: 0.1 is 1/10.
    names
        The variables, in the tuples' order.

    Raises
    ------
    DataError
        If a tuple does not match `names`, or the probabilities do not add up to 1.

    Examples
    --------
    >>> cells = {("ill", "+"): 0.009, ("ill", "-"): 0.001, ("well", "+"): 0.09, ("well", "-"): 0.9}
    >>> bk.JointTable(cells, names=["state", "test"]).given(test="+").probability(state="ill")
    Fraction(1, 11)
    """

    def __init__(self, probabilities: Mapping[Any, Number], *, names: Sequence[str]) -> None:
        self.names = (names,) if isinstance(names, str) else tuple(names)
        if not self.names or len(set(self.names)) < len(self.names):
            raise OptionError(f"The variables are named {self.names}. Name each one, once.")
        self._cells: dict[Cell, Fraction] = {}
        for key, probability in probabilities.items():
            cell = key if isinstance(key, tuple) else (key,)
            if len(cell) != len(self.names):
                raise DataError(f"The key {key!r} needs one value for each of {self.names}.")
            self._cells[cell] = _fraction(f"The probability of {key!r}", probability)
        if (total := sum(self._cells.values())) != 1:
            raise DataError(
                f"The probabilities add up to {total}, not 1. List every possible case, and "
                "write rounded values as fractions, such as '1/3'."
            )

    @staticmethod
    def from_outcomes(
        outcomes: Iterable[Any], /, **variables: Callable[[Any], Hashable]
    ) -> "JointTable":
        """Make a table by counting equally likely outcomes.

        Parameters
        ----------
        outcomes
            Every outcome, once.
        **variables
            For each variable, a function that gives its value in an outcome.

        Returns
        -------
        JointTable

        Examples
        --------
        >>> flips = ["HH", "HT", "TH", "TT"]
        >>> table = bk.JointTable.from_outcomes(flips, heads=lambda pair: pair.count("H"))
        >>> table.probability(heads=1)
        Fraction(1, 2)
        """
        counts = Counter(tuple(f(outcome) for f in variables.values()) for outcome in outcomes)
        if not (total := counts.total()):
            raise DataError("There are no outcomes. Pass at least one.")
        cells = {cell: Fraction(count, total) for cell, count in counts.items()}
        return JointTable(cells, names=list(variables))

    @staticmethod
    def unit_square(**bands: tuple[Number, Number]) -> "UnitSquare":
        """Tabulate whether a uniform point in the unit square falls in each of two bands.

        Parameters
        ----------
        **bands
            Two intervals as (lower, upper): the first of x, the second of y. Each becomes a
            variable that is True or False.

        Returns
        -------
        UnitSquare

        Examples
        --------
        >>> bk.JointTable.unit_square(X=(0.1, 0.4), Y=(0.5, 0.7)).probability(X=True, Y=True)
        Fraction(3, 50)
        """
        return UnitSquare(bands)

    def probability(self, /, **event: Any) -> Fraction:
        """The probability that all the conditions hold.

        Parameters
        ----------
        **event
            For some variables, a value or a function that tests a value.

        Returns
        -------
        fractions.Fraction

        Examples
        --------
        >>> cells = {("ill", "+"): 0.1, ("well", "+"): 0.2, ("well", "-"): 0.7}
        >>> table = bk.JointTable(cells, names=["state", "test"])
        >>> table.probability(test="+")
        Fraction(3, 10)
        """
        return sum(self._matching(event).values(), Fraction(0))

    def given(self, /, **evidence: Any) -> "JointTable":
        """The conditional distribution, given that all the conditions hold.

        Parameters
        ----------
        **evidence
            For some variables, a value or a function that tests a value.

        Returns
        -------
        JointTable

        Raises
        ------
        OptionError
            If the evidence has probability 0.

        Examples
        --------
        >>> cells = {("ill", "+"): 0.1, ("well", "+"): 0.2, ("well", "-"): 0.7}
        >>> table = bk.JointTable(cells, names=["state", "test"])
        >>> table.given(test="+").probability(state="ill")
        Fraction(1, 3)
        """
        kept = self._matching(evidence)
        if not (total := sum(kept.values())):
            raise OptionError(
                f"The condition on {listing(evidence)} has probability 0, so nothing follows "
                "from it. Condition on something that can happen."
            )
        cells = {cell: kept.get(cell, Fraction(0)) / total for cell in self._cells}
        return JointTable(cells, names=self.names)

    def marginal(self, name: str) -> "pd.Series[Any]":
        """The distribution of one variable.

        Parameters
        ----------
        name
            The variable.

        Returns
        -------
        pandas.Series
            The probability of each value, as a fraction.

        Examples
        --------
        >>> cells = {("ill", "+"): 0.1, ("well", "+"): 0.2, ("well", "-"): 0.7}
        >>> table = bk.JointTable(cells, names=["state", "test"])
        >>> table.marginal("state").to_dict()
        {'ill': Fraction(1, 10), 'well': Fraction(9, 10)}
        """
        position = self._position(name)
        totals = dict.fromkeys(self._values(name), Fraction(0))
        for cell, probability in self._cells.items():
            totals[cell[position]] += probability
        index = pd.Index(list(totals), name=name, tupleize_cols=False)
        return pd.Series(list(totals.values()), index=index, name="probability", dtype=object)

    def bayes(self, name: str, /, **evidence: Any) -> pd.DataFrame:
        """Work Bayes' rule for each value of one variable.

        Parameters
        ----------
        name
            The variable.
        **evidence
            For other variables, a value or a function that tests a value.

        Returns
        -------
        pandas.DataFrame
            The `prior`, the `likelihood` of the evidence (None where the prior is 0), their
            product `joint`, which sums to the evidence's probability, and the `posterior`.

        Examples
        --------
        >>> cells = {("ill", "+"): 0.1, ("well", "+"): 0.2, ("well", "-"): 0.7}
        >>> table = bk.JointTable(cells, names=["state", "test"])
        >>> table.bayes("state", test="+").loc["ill", "posterior"]
        Fraction(1, 3)
        """
        prior, posterior = self.marginal(name), self.given(**evidence).marginal(name)
        chance = self.probability(**evidence)
        joint = [p * chance for p in posterior]
        likelihood = [both / p if p else None for both, p in zip(joint, prior, strict=True)]
        return pd.DataFrame(
            {"prior": prior, "likelihood": likelihood, "joint": joint, "posterior": posterior}
        )

    def to_frame(self) -> pd.DataFrame:
        """The joint probabilities as a table.

        Returns
        -------
        pandas.DataFrame
            Fractions, with the last variable across and the others down.

        Examples
        --------
        >>> cells = {("ill", "+"): 0.1, ("well", "+"): 0.2, ("well", "-"): 0.7}
        >>> table = bk.JointTable(cells, names=["state", "test"])
        >>> table.to_frame().loc["well", "+"]
        Fraction(1, 5)
        """
        *down, across = self.names
        if not down:
            return self.marginal(across).to_frame()
        rows = pd.MultiIndex.from_product([self._values(name) for name in down], names=down)
        columns = self.marginal(across).index
        body = [[self._cells.get((*row, value), Fraction(0)) for value in columns] for row in rows]
        index = rows if len(down) > 1 else self.marginal(down[0]).index
        return pd.DataFrame(body, index=index, columns=columns)

    def __repr__(self) -> str:
        table = self.to_frame()
        if len(self.names) == 1:
            return table.to_string()
        table = table.rename(index=str, columns=str)
        table.insert(table.shape[1], "total", table.sum(axis=1), allow_duplicates=True)
        label = "total" if len(self.names) == 2 else ("total", *[""] * (len(self.names) - 2))
        totals = pd.DataFrame([table.sum().tolist()], pd.Index([label]), table.columns)
        return pd.concat([table, totals]).rename_axis(list(self.names[:-1])).to_string()

    def _position(self, name: str) -> int:
        if name not in self.names:
            known = f"The variables are {listing(self.names)}.{suggestion(name, self.names)}"
            raise UnknownNameError(f"There is no variable {name!r}. {known}")
        return self.names.index(name)

    def _values(self, name: str) -> list[Any]:
        position = self._position(name)
        values: list[Any] = list(dict.fromkeys(cell[position] for cell in self._cells))
        try:
            return sorted(values)
        except TypeError:  # values of mixed types have no order
            return values

    def _matching(self, conditions: Mapping[str, Any]) -> dict[Cell, Fraction]:
        cells = self._cells
        for name, wanted in conditions.items():
            position, values = self._position(name), self._values(name)
            if not callable(wanted) and wanted not in values:
                known = listing(map(repr, values))
                raise OptionError(f"{name} is never {wanted!r}. Its values are {known}.")
            allowed = set(filter(wanted, values)) if callable(wanted) else {wanted}
            cells = {cell: p for cell, p in cells.items() if cell[position] in allowed}
        return cells


class UnitSquare(JointTable):
    """A `JointTable` of two events whose probabilities are areas of the unit square.

    Examples
    --------
    >>> square = bk.JointTable.unit_square(X=(0.1, 0.4), Y=(0.5, 0.7))
    >>> square.given(Y=True).probability(X=True)
    Fraction(3, 10)
    """

    def __init__(self, bands: Mapping[str, tuple[Number, Number]]) -> None:
        if len(bands) != 2 or any(not isinstance(ends, tuple | list) for ends in bands.values()):
            raise OptionError("Name two bands, for x and for y: X=(0.1, 0.4), Y=(0.5, 0.7).")
        self._bands: dict[str, tuple[float, float]] = {}
        widths = []
        for name, band in bands.items():
            ends = [_fraction(f"An end of {name}", end) for end in band]
            if len(ends) != 2 or ends[0] > ends[1]:
                raise OptionError(f"{name} is {band}. Pass its lower end, then its upper end.")
            self._bands[name] = float(ends[0]), float(ends[1])
            widths.append({True: ends[1] - ends[0], False: 1 - ends[1] + ends[0]})
        areas = {(x, y): widths[0][x] * widths[1][y] for x in widths[0] for y in widths[1]}
        super().__init__(areas, names=list(bands))

    def plot(self) -> "Figure":
        """Draw the square with both bands, darker where they cross.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = bk.JointTable.unit_square(X=(0.1, 0.4), Y=(0.5, 0.7)).plot()
        """
        from bayeskit.closed_forms.plots import plot_unit_square

        return plot_unit_square(self._bands)


def _fraction(what: str, number: Number) -> Fraction:
    """Read a number from 0 to 1, taking a float as the short decimal or ratio that it rounds."""
    try:
        exact = Fraction(str(number))
    except (ValueError, ZeroDivisionError):
        raise DataError(f"{what} is {number!r}. Pass a number, or text such as '1/3'.") from None
    if isinstance(number, float):
        simpler = Fraction(f"{number:.12g}"), exact.limit_denominator(10**6)
        exact = next((near for near in simpler if isclose(near, number, rel_tol=1e-14)), exact)
    if not 0 <= exact <= 1:
        raise DataError(f"{what} is {number}. Pass a number from 0 to 1.")
    return exact
