"""New rows for a derived prediction: their inputs, a stand-in for the rest, and unseen groups."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.keys import as_text, flatten, holds_labels
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import evaluate
from bayeskit.language.program import Program

NEW_GROUPS = "To draw an unseen group's effects from their population, pass new_groups=True."


def stand_in(variable: Declaration, value: float) -> Any:
    """A default for `check_data`: this value for every entry, moved within the bounds."""

    def filled(values: Mapping[str, Any]) -> Any:
        bounds = (evaluate(bound, values) for bound in (variable.lower, variable.upper))
        shape = [size or 0 for size in variable.shape(values)]
        return _within(np.full(shape, value), *bounds)

    return filled


def _within(array: Any, lower: Any, upper: Any) -> Any:
    array = array if lower is None else np.maximum(array, lower)
    return array if upper is None else np.minimum(array, upper)


class Growth:
    """`data` are the fit's, with room for each group that only the new rows have.

    `needed` are the data whose values matter for such a group.
    """

    def __init__(
        self, program: Program, fitted: StanData, new: Data, needed: Collection[str], allowed: bool
    ) -> None:
        self._program, self._new, self._needed, self._allowed = program, new, needed, allowed
        self._layout = Layout(program)
        self.data = replace(fitted, values=dict(fitted.values), labels=dict(fitted.labels))
        for name in self._layout.picks.keys() & {*new.values, *new.columns} & {*needed}:
            cells = new.values[name] if name in new.values else self._column(new.columns[name])
            if cells is not None:
                self._codes(name, flatten(cells))

    def _column(self, header: Any) -> "pd.Series[Any] | None":
        for table in self._new.tables if isinstance(header, str) else ():
            if (key := find_column(table, header)) is not None:
                return table[key]
        return None

    def _codes(self, name: str, cells: "pd.Series[Any]") -> Any:
        """The codes of an index's cells, once the groups among them that are new have been added."""
        axis = self._layout.picks[name]
        size, labels = self._layout.size_of[axis], self.data.labels.get(axis)
        is_text = holds_labels(cells) or any(map(str.isdigit, labels or ()))
        if cells.hasnans or size not in self.data.values or (is_text and not labels):
            return cells  # for the check of the data to judge
        count = int(self.data.values[size])
        if labels and is_text:
            text = as_text(pd.Index(cells))
            unseen = (
                [label for label in text.unique() if label not in set(labels)]
                if not text.isin(labels).all()
                else []
            )
            codes = pd.Index([*labels, *unseen]).get_indexer(text) + 1
            problem = (
                f"{listing(map(repr, unseen))}, not among the labels of the fit: {listing(labels)}."
            )
            problem += suggestion(unseen[0], labels[:2000]) if unseen else ""
        else:
            codes = to_array(cells, Subject(self._program.data[name]), allow_nan=False)
            unseen = [str(code) for code in range(count + 1, codes.max(initial=0) + 1)]
            problem = f"the code {codes.max(initial=0)}, and the fit had {count} groups."
        if unseen and not self._allowed:
            raise DataError(f"{name} has {problem} {NEW_GROUPS}")
        if unseen:
            self._add(size, axis, unseen, codes)
        return codes

    def _add(self, size: str, axis: str, unseen: list[str], codes: Any) -> None:
        values, count = self.data.values, int(self.data.values[size])
        values[size] = np.asarray(count + len(unseen))
        if axis in self.data.labels:
            self.data.labels[axis] = [*self.data.labels[axis], *unseen]
        is_new = codes > count
        for name, variable in self._program.data.items():
            if size not in variable.dims:
                continue
            along = variable.dims.index(size)
            added = values[name].take([0] * len(unseen), along)
            if name in self._needed:
                cells = self._of_groups(variable, size, is_new)
                added[codes[is_new] - count - 1] = cells
                if np.any(added[codes[is_new] - count - 1] != cells):
                    raise DataError(
                        f"{name} has one value for each group, but the rows of a new group differ."
                    )
            values[name] = np.concatenate([values[name], added], along)

    def _of_groups(self, variable: Declaration, size: str, is_new: Any) -> Any:
        """A variable of the groups, such as a county's uranium, on the rows of the new groups."""
        name = variable.name
        headers = self.data.columns.get(name) or self.data.labels.get(
            variable.dims[-1] if len(variable.dims) > 1 else "", name
        )
        columns = [
            self._column(own) for own in ([headers] if isinstance(headers, str) else headers)
        ]
        found = [own[is_new] for own in columns if own is not None and len(own) == len(is_new)]
        if (
            len(found) < len(columns)
            or variable.dims[0] != size
            or (len(variable.dims) > 1) != (not isinstance(headers, str))
        ):
            raise DataError(
                f"A new group needs its own {name}. Give the new rows the column "
                f"{listing(np.atleast_1d(headers))}."
            )
        if name in self._layout.picks:
            return self._codes(name, found[0])
        cells = found[0] if isinstance(headers, str) else pd.concat(found, axis=1)
        return to_array(cells, Subject(variable), allow_nan=False)
