"""Give each axis its keys; then code each index by them, and align each input to them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.gather import Inputs
from bayeskit.data.indexes import Layout, is_count
from bayeskit.data.keys import (
    KEEP_UNLABELLED,
    Coded,
    Keys,
    among,
    as_text,
    factorize,
    flatten,
    holds_labels,
)
from bayeskit.data.order import Axis, settle
from bayeskit.data.values import Subject
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import NEW, Program

_NUMBER = r"-?[\d.]+(?:e[-+]\d+)?|True|False"


class Axes:
    """The axes that have keys. Those in `fitted` are fixed, and no index may add to them.

    `stated` are the sizes that `keys=` names.
    """

    def __init__(
        self,
        program: Program,
        layout: Layout,
        inputs: Inputs,
        fitted: Mapping[str, list[str]] | None,
        stated: Collection[str],
    ) -> None:
        self._program, self._layout, self._given = program, layout, inputs.given
        self._fitted = fitted
        self.settled = {axis: _fixed(labels) for axis, labels in (fitted or {}).items()}
        self._refusals: dict[str, DataError] = {}
        self._row_numbers: dict[str, tuple[str, pd.Index]] = {}
        self._coded = self._factorize_indexes()
        self._picked: dict[str, list[Keys]] = defaultdict(list)
        self._complete: dict[str, list[Keys]] = defaultdict(list)
        for name, coded in self._coded.items():
            self._picked[layout.picks[name]].append(coded.keys)
        self._names = {name: self._place(program.data[name]) for name in self._given}
        for size, keys in inputs.groups.items():
            for axis in [axis for axis, own in layout.size_of.items() if own == size]:
                self._complete[axis].append(keys)
        indexes = (name for name in layout.picks if not is_count(program.data[name]))
        keyed = {*stated, *(layout.picks[name] for name in indexes if name in self._given)}
        for axis in dict.fromkeys([*self._complete, *self._picked]):
            if axis not in self.settled:
                self._settle(axis, keyed)

    def _factorize_indexes(self) -> dict[str, Coded]:
        """The indexes that hold labels. If some on an axis are numbers, then all numbers are."""
        names = [name for name in self._layout.picks if name in self._given]
        coded = {name: self._factorize(name) for name in names if self._holds_labels(name)}
        numbered = {
            self._layout.picks[n] for n, own in coded.items() if _has_numbers(own.keys.text)
        }
        for name in names:
            variable = self._program.data[name]
            if name not in coded and self._layout.picks[name] in numbered and variable.dims:
                coded[name] = self._factorize(name)
        return coded

    def _factorize(self, name: str) -> Coded:
        given = self._given[name]
        column = given.columns if isinstance(given.columns, str) else None
        return factorize(flatten(given.value), name, column)

    def _holds_labels(self, name: str) -> bool:
        given, axis = self._given[name], self._layout.picks[name]
        if given.numbers_are:
            return given.numbers_are == "labels"
        if not holds_labels(given.value):
            return False
        dtype = getattr(given.value, "dtype", None)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf":
            # Ratings keep their numbers, as do the codes of a fit that had no labels.
            is_rating = self._program.is_ordinal(name) and not dtype.ordered
            is_code = self._fitted is not None and axis not in self._fitted
            return not is_rating and not is_code
        return True

    def _place(self, variable: Declaration) -> list[str]:
        """Note the keys that an input has, and return the names of its axes."""
        names, given = self._layout.axes(variable), self._given[variable.name]
        if given.row_numbers is not None:
            self._row_numbers.setdefault(names[0], (variable.name, given.row_numbers))
        for position, keys in enumerate(given.along[: len(names)]):
            if isinstance(keys, Keys):
                if names[position].isdigit():
                    names[position] = self._by_its_labels(variable, position, keys)
                self._complete[names[position]].append(keys)
        return names

    def _by_its_labels(self, variable: Declaration, position: int, keys: Keys) -> str:
        """A size such as 2 has no name, so axes of that size are one if they share labels."""
        known = [(axis, own.keys) for axis, own in self.settled.items()]
        for found in (self._picked, self._complete):
            known += [(axis, own.text) for axis, several in found.items() for own in several]
        for axis, labels in known:
            is_literal = "#" in axis or self._layout.size_of.get(axis) == variable.dims[position]
            is_as_long = axis in self._layout.size_of or len(labels) == len(keys.text)
            if is_literal and is_as_long and among(keys.text, labels).any():
                return axis
        return f"{variable.name.removesuffix(NEW)}#{position + 1}"

    def _settle(self, axis: str, keyed: set[str]) -> None:
        complete, picked = self._complete[axis], self._picked[axis]
        size = str(len(complete[0].text)) if "#" in axis else self._layout.size_of.get(axis, axis)
        try:
            if self._fitted is not None and not complete:
                raise DataError(
                    f"{picked[0].source} has labels, but the fit had only the codes from 1 to "
                    f"{size}. Pass those codes."
                )
            is_key = axis in keyed or size in keyed
            matters = self._layout.order_matters(axis, size)
            self.settled[axis] = settle(size, complete, picked, matters=matters, is_key=is_key)
        except DataError as error:
            self._refusals[axis] = error

    def _axis(self, name: str) -> Axis | None:
        if name in self._refusals:
            raise self._refusals[name]
        return self.settled.get(name)

    def picked_by(self, name: str) -> Axis | None:
        """The axis whose keys code an index."""
        return self.settled.get(self._layout.picks[name]) if name in self._coded else None

    def coded(self, subject: Subject) -> Any:
        """The variable's value, with the labels of an index replaced by codes from 1."""
        name = subject.variable.name
        given = self._given[name]
        axis = self._axis(self._layout.picks.get(name, ""))
        if axis is None or (name not in self._coded and self._are_codes(name, axis)):
            return given.value
        if name not in self._coded:
            self._coded[name] = self._factorize(name)
        codes, keys = self._coded[name]
        shape = np.shape(given.value)
        if (codes < 0).any():
            subject.refuse((codes < 0).reshape(shape), "missing", KEEP_UNLABELLED)
        places = axis.keys.get_indexer(keys.text)
        if len(unseen := keys.text[places < 0]):
            hint = suggestion(unseen[0], axis.keys[:2000])
            if not hint and self._fitted is None:
                hint = f" Name the groups alike in both, or add those that {axis.source} lacks."
            if self._fitted is not None:
                hint += " To draw an unseen group's effects, pass new_groups=True."
            raise DataError(
                f"{name} has {listing(map(repr, unseen))}, not among the labels of "
                f"{axis.source}: {listing(axis.keys)}.{hint}"
            )
        return (places + 1)[codes].reshape(shape)

    def _are_codes(self, name: str, axis: Axis) -> bool:
        """Whether plain numbers count from 1, where they could also be the labels of the axis."""
        given = self._given[name]
        if given.numbers_are or is_count(self._program.data[name]) or axis.has_codes:
            return True
        if _has_numbers(axis.keys):
            used = pd.Index(flatten(given.value).dropna().unique())
            found = axis.keys.get_indexer(as_text(used)) + 1
            if self._fitted is not None or not used.isin(range(1, len(axis.keys) + 1)).all():
                return False
            if found.all() and np.any(found != used):
                raise DataError(
                    f"The numbers in {name} could be positions from 1, or the labels of "
                    f"{axis.source}. For labels, pass a Categorical; for positions, pass "
                    f"{axis.source} as a plain array."
                )
            if found.any():
                return False
        if not axis.is_known:
            raise DataError(
                f"{name} has numbers, where {axis.source} has the labels {listing(axis.keys, 3)}, "
                f"so which is which is not known. Pass those labels in {name} too."
            )
        return True

    def aligned(self, subject: Subject, array: NDArray[Any]) -> tuple[NDArray[Any], Subject]:
        """The array with each axis in the order of its keys, and how to name its elements now."""
        name = subject.variable.name
        given, names = self._given[name], self._names[name]
        result = given.grid.fill(array, name) if given.grid else array
        if result.ndim != len(names) or len(given.along) != len(names):
            return result, subject  # the check of its shape will say so
        labels = []
        for position, (along, key) in enumerate(zip(given.along, names, strict=True)):
            axis = self._axis(key)
            labels.append(axis.keys if axis and isinstance(along, Keys) else None)
            if isinstance(along, Keys):
                result = _reordered(result, position, along, self.settled[key])
                continue
            ambiguity = self._ambiguity_of_unkeyed(name, key, along)
            if ambiguity and _varies(result, position):
                raise DataError(ambiguity)
        return result, subject if result is array else Subject(subject.variable, None, labels)

    def _ambiguity_of_unkeyed(
        self, name: str, key: str, rows: "pd.Index[Any] | None"
    ) -> str | None:
        """A plain list follows the keys as they were given, and row numbers must agree."""
        axis = self.settled.get(key)
        # A Series has an order of its own, which need not be that of an index's categories.
        is_astray = rows is not None and self._picked[key] and not self._complete[key]
        if axis and (not axis.is_known or (is_astray and not axis.has_codes)):
            return (
                f"{name} has no labels, so which of its values goes with which of "
                f"{listing(axis.keys, 3)} is not known. Pass one value for each label: a dict, a "
                "Series indexed by them, or a table with their column."
            )
        if rows is None:
            return None
        other, first = self._row_numbers.setdefault(key, (name, rows))
        if len(rows) != len(first) or rows.equals(first):
            return None
        return (
            f"By their pandas indexes, {name} and {other} hold different rows, or the same in "
            "different orders. Take both from one table, or pass plain arrays to match them by "
            "position."
        )


def _fixed(labels: list[str]) -> Axis:
    keys = pd.Index(labels)
    plain = as_text(keys)  # an older fit may have labels with outer spaces
    return Axis(plain if plain.is_unique else keys, "the fit", "as in the fit", is_known=True)


def _has_numbers(labels: "pd.Index[str]") -> bool:
    return bool(labels.str.fullmatch(_NUMBER).any())


def _varies(array: NDArray[Any], position: int) -> bool:
    """If it does not, the order along that axis cannot matter."""
    return bool(array.size and np.any(array != array.take([0], position)))


def _reordered(array: NDArray[Any], position: int, own: Keys, axis: Axis) -> NDArray[Any]:
    if own.text.equals(axis.keys):
        return array
    places = own.text.get_indexer(axis.keys)
    if len(own.text) != len(axis.keys) or (places < 0).any():
        odd = own.text.symmetric_difference(axis.keys)
        raise DataError(
            f"{own.source} and {axis.source} share a size, but only one of them has "
            f"{listing(map(repr, odd))}. Give both the same labels, or pass {own.source} as a "
            "plain array to match them by position."
        )
    return array.take(places, position)
