"""Labels: one order for each dimension, indices coded by it, and every input aligned to it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.inputs import fold
from bayeskit.data.label_values import (
    as_labelled,
    as_text,
    axes_of,
    flatten,
    holds_labels,
    is_numbered,
    is_ordered,
)
from bayeskit.data.tables import Inputs
from bayeskit.data.values import Subject
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.program import NEW, Program

_NUMBER = r"-?[\d.]+(?:e[-+]\d+)?|True|False"


class Labeller:
    """Settles the labels of all dimensions from the inputs. `fixed` labels come from a fit."""

    def __init__(self, program: Program, inputs: Inputs, fixed: Mapping[str, list[str]]) -> None:
        self._program, self._table_of, self._fixed = program, inputs.table_of, fixed
        self._labels = {dim: pd.Index(labels) for dim, labels in fixed.items()}
        self._giver = dict.fromkeys(fixed, "the fit")
        self._rows: dict[str, tuple[str, pd.Index]] = {}
        self._values = {
            name: as_labelled(inputs.values[name], variable)
            for name, variable in program.data.items()
            if name in inputs.values and variable.base != "tuple"
        }
        self._indices = {
            name: dim
            for name, value in self._values.items()
            if (dim := program.data[name].indexes) and not isinstance(value, Number)
        }
        for name, value in self._values.items():
            if name in self._indices and is_numbered(value) and program.is_ordinal(name):
                self._values[name] = pd.Series(value).astype(float)  # ratings keep their numbers
        reduced = [name for name in self._values if self._reduce_to_groups(name, inputs.values)]
        self._reordered: set[str] = set()
        self._sorted_by_us: set[str] = set()
        # An order that means something comes first, and one that we made up comes last.
        self._label_from_indices(name for name in self._indices if is_ordered(self._values[name]))
        self._label_from_axes(name for name in self._values if name not in reduced)
        self._label_from_indices(self._indices)
        self._label_from_axes(reduced)

    def _label_from_axes(self, names: Iterable[str]) -> None:
        for name in names:
            for _, dim, axis in self._axes(name):
                if axis is not None and self._is_labels(dim, axis):
                    self._note_labels(name, dim, as_text(axis))

    def _note_labels(self, name: str, dim: str, own: pd.Index) -> None:
        if dim not in self._labels:
            self._labels[dim], self._giver[dim] = own, name
            if dim in self._indices.values():  # labels that are codes keep the codes' order
                codes = as_text(pd.RangeIndex(1, len(own) + 1)).rename(own.name)
                self._labels[dim] = codes if own.isin(codes).all() else own
        if dim not in self._fixed and not own.equals(self._labels[dim]):
            self._reordered.add(dim)

    @property
    def labels(self) -> dict[str, list[str]]:
        return {dim: labels.tolist() for dim, labels in self._labels.items()}

    @property
    def columns(self) -> dict[str, str | list[str]]:
        """The column that labelled each dimension, where one did."""
        return {dim: str(labels.name) for dim, labels in self._labels.items() if labels.name}

    def _axes(self, name: str) -> Iterator[tuple[int, str, "pd.Index[Any] | None"]]:
        value, dims = self._values[name], self._program.data[name].dims
        axes = axes_of(value, name)
        for position, dim in enumerate(dims):
            axis = axes[position] if len(axes) == len(dims) else None
            if not dim.isdigit() or dim in self._indices.values():
                yield position, dim, axis
            elif axis is not None and self._is_labels(dim, axis):
                # A size such as 2 has no name. Axes share it if they have the same labels, and
                # `X_new` shares those of `X`.
                own = set(as_text(axis))
                alike = (d for d, known in self._labels.items() if "#" in d and set(known) == own)
                yield position, next(alike, f"{name.removesuffix(NEW)}#{position + 1}"), axis

    def _is_labels(self, dim: str, axis: pd.Index) -> bool:
        """Unnamed integers are pandas' row numbers, unless they are just an index's codes."""
        if axis.name is None and axis.dtype.kind in "iu":
            is_codes = dim in self._indices.values() and len(axis) > 0
            return is_codes and (axis.min(), axis.max()) == (1, len(axis)) and axis.is_unique
        return axis.is_unique

    def _reduce_to_groups(self, name: str, given: Mapping[str, Any]) -> bool:
        """Reduce a group-level column that is repeated on every observation of its group."""
        value, dims, fault = self._values[name], self._program.data[name].dims, ""
        for index, dim in self._indices.items():
            groups = self._values[index]
            tables = self._table_of.get(name), self._table_of.get(index)
            if (
                dims[:1] == (dim,) != self._program.data[index].dims[:1]
                and isinstance(groups, pd.Series)
                and isinstance(value, pd.Series | pd.DataFrame)
                and tables[0] == tables[1]
                and (tables[0] is not None or not groups.is_unique)
                and value.index.equals(groups.index)
                and not (self._is_labels(dim, value.index) and len(value) == groups.nunique())
            ):
                grouped = value.groupby(groups, observed=True)
                counts = pd.DataFrame(grouped.nunique(dropna=False)).max(axis=1)
                if counts.max() == 1:
                    self._values[name] = grouped.first().rename_axis(index)
                    if isinstance(groups.dtype, pd.CategoricalDtype):
                        self._values[index] = groups.cat.remove_unused_categories()
                    return True
                names_rows = holds_labels(groups) and groups.isin(value.index).all()
                if len(counts) and tables[0] is not None and dim not in given and not names_rows:
                    fault = f"{name} takes one value for each {index}, but varies within "
                    fault += f"{listing(counts.index[counts > 1])}. Give each group one value."
        if fault:
            raise DataError(fault)
        return False

    def _label_from_indices(self, names: Iterable[str]) -> None:
        for dim in {self._indices[name] for name in names} - self._labels.keys():
            self._label_groups(dim)

    def _label_groups(self, dim: str) -> None:
        names = [name for name, into in self._indices.items() if into == dim]
        columns = [self._values[name] for name in names if holds_labels(self._values[name])]
        if columns:
            joined = pd.concat([flatten(column) for column in columns], ignore_index=True)
            if isinstance(joined.dtype, pd.CategoricalDtype):
                levels = joined.cat.categories
            else:
                levels = pd.Index(pd.factorize(joined, sort=True)[1])
                numbers = pd.to_numeric(as_text(levels).to_numpy(), errors="coerce")
                levels = (
                    levels if np.isnan(numbers).any() else levels[numbers.argsort(kind="stable")]
                )
                self._sorted_by_us.add(dim)
                _warn_of_twins(names[0], as_text(levels))
            self._labels[dim], self._giver[dim] = as_text(levels).unique(), names[0]

    def coded(self, subject: Subject) -> Any:
        """The variable's value, with labels for an index replaced by codes from 1."""
        name = subject.variable.name
        value, dim = self._values[name], self._indices.get(name)
        if dim is None or dim not in self._labels:
            return value
        labels, is_labels = self._labels[dim], holds_labels(value)
        flat = flatten(value)
        if not is_labels and self._are_positions(name, dim, flat):
            return value
        if is_labels and self._program.is_ordinal(name) and not is_ordered(value):
            raise DataError(
                f"{name} is an ordered outcome, and labels do not give the order. Pass codes from "
                "1, or pandas.Categorical(values, categories=[...], ordered=True). On the command "
                "line, use --order."
            )
        codes, levels = pd.factorize(flat)
        shape = np.shape(value)
        if (codes < 0).any():
            subject.refuse((codes < 0).reshape(shape), "missing", "Fill in or remove those rows.")
        texts = as_text(pd.Index(levels))
        positions = labels.get_indexer(texts)
        if len(unseen := texts[positions < 0]):
            raise DataError(
                f"{name} has {listing(map(repr, unseen))}, not among the labels of "
                f"{self._giver[dim]}: {listing(labels)}.{suggestion(unseen[0], labels[:2000])}"
            )
        return (positions[codes] + 1).reshape(shape)

    def _are_positions(self, name: str, dim: str, numbers: "pd.Series[Any]") -> bool:
        """Whether plain numbers count from 1, where they could also be the size's labels."""
        labels = self._labels[dim]
        if not labels.str.fullmatch(_NUMBER).any():
            return True
        used = pd.Index(numbers.dropna().unique())
        found = labels.get_indexer(as_text(used)) + 1
        if dim in self._fixed or not used.isin(range(1, len(labels) + 1)).all():
            return False
        if found.all() and np.any(found != used):
            raise DataError(
                f"The numbers in {name} could be positions from 1, or the labels of "
                f"{self._giver[dim]}. For labels, pass a Categorical; for positions, pass "
                f"{self._giver[dim]} as a plain array."
            )
        return not found.any()

    def aligned(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Put the array's axes in the order of their dimensions' labels, or refuse."""
        dims = self._program.data[name].dims
        if array.ndim != len(dims):
            return array  # the check of its shape will say so
        for position, dim, axis in self._axes(name):
            if axis is not None and self._is_labels(dim, axis):
                array = self._reorder(name, array, position, dim, as_text(axis))
            elif array.size and np.any(array != array.take([0], position)):
                self._check_unlabelled(name, dim, axis)
        return array

    def _reorder(
        self, name: str, array: NDArray[Any], position: int, dim: str, own: pd.Index
    ) -> NDArray[Any]:
        labels = self._labels[dim]
        if own.equals(labels):
            return array
        if len(odd := own.symmetric_difference(labels)) or not own.is_unique:
            raise DataError(
                f"{name} and {self._giver[dim]} share the size {dim}, but only one of them has "
                f"{listing(map(repr, odd))}. Give both the same labels, or pass {name} as a plain "
                "array to match them by position."
            )
        return array.take(own.get_indexer(labels), position)

    def _check_unlabelled(self, name: str, dim: str, axis: "pd.Index[Any] | None") -> None:
        is_coded = any(
            into == dim and holds_labels(self._values[index])
            for index, into in self._indices.items()
        )
        follows_categories = axis is None and dim not in self._sorted_by_us
        ordered_by_index = is_coded and self._giver[dim] in self._indices
        if dim in self._reordered or (ordered_by_index and not follows_categories):
            raise DataError(
                f"{name} has no labels, so which of its values goes with which of "
                f"{listing(self._labels[dim], 3)} is not known. Pass one value for each label: a "
                "Series indexed by them, or a table with their column, named in labels=...."
            )
        if axis is not None:
            other, rows = self._rows.setdefault(dim, (name, axis))
            if len(axis) == len(rows) and not axis.equals(rows):
                raise DataError(
                    f"By their pandas indexes, {name} and {other} hold different rows, or the same "
                    "in different orders. Take both from one table, or pass plain arrays to match "
                    "them by position."
                )


def _warn_of_twins(name: str, labels: pd.Index) -> None:
    """They may be a slip, or as distinct as the genotypes Aa and aa."""
    plain = labels.str.normalize("NFKC").str.strip().str.rstrip(".").str.casefold()
    if len(twins := labels[plain.duplicated(keep=False)]):
        warnings.warn(
            f"{name} has labels that look alike but count as separate groups: "
            f"{listing(map(repr, sorted(twins, key=fold)))}. Spell them alike or, if they "
            "are meant to differ, pass a Categorical.",
            stacklevel=1,
        )
