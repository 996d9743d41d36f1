"""New rows for a derived prediction: a stand-in for what they lack, and their unseen groups."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.keys import among, as_text, flatten, holds_labels
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import evaluate
from bayeskit.language.program import Program

NEW_GROUPS = "To draw an unseen group's effects from their population, pass new_groups=True."
_MOST_UNUSED = 1000  # codes between the fit's last and a new one, which get effects too


def stand_in(variable: Declaration, value: float) -> Any:
    """A default for `check_data`: this value for every entry, moved within the bounds."""

    def filled(values: Mapping[str, Any]) -> Any:
        lower, upper = (evaluate(bound, values) for bound in (variable.lower, variable.upper))
        array = np.full([size or 0 for size in variable.shape(values)], value)
        array = array if lower is None else np.maximum(array, lower)
        return array if upper is None else np.minimum(array, upper)

    return filled


class Growth:
    """`data` are the fit's, with room for each group that only the new rows have.

    `needed` are the data whose values matter. `beside` are values that came with the new rows and
    are not of them, such as each county's uranium. Those that serve are taken out of it.
    """

    def __init__(
        self,
        program: Program,
        fitted: StanData,
        new: Data,
        beside: dict[str, Any],
        needed: Collection[str],
        allowed: bool,
    ) -> None:
        self._program, self._new, self._beside = program, new, beside
        self._needed, self._allowed, self._layout = needed, allowed, Layout(program)
        self.data = replace(fitted, values=dict(fitted.values), labels=dict(fitted.labels))
        for name in sorted(self._layout.picks.keys() & {*new.values, *new.columns} & {*needed}):
            cells = new.values[name] if name in new.values else self._column(new.columns[name])
            if cells is not None:
                self._codes(name, flatten(cells))

    def _column(self, header: Any) -> Any:
        for table in self._new.tables if isinstance(header, str) else ():
            if (key := find_column(table, header)) is not None:
                return table[key]
        return None

    def _codes(self, name: str, cells: "pd.Series[Any]") -> Any:
        """An index's codes, once the groups among them that are new have been added."""
        axis = self._layout.picks[name]
        size, labels = self._layout.size_of[axis], self.data.labels.get(axis, [])
        is_text = holds_labels(cells) or any(map(str.isdigit, labels))
        if cells.hasnans or size not in self.data.values or (is_text and not labels):
            return cells  # for the check of the data to judge
        count = int(self.data.values[size])
        if is_text:
            text = as_text(pd.Index(cells))
            unseen = text[~among(text, pd.Index(labels))].unique().tolist()
            codes = pd.Index([*labels, *unseen]).get_indexer(text) + 1
            problem = f"{listing(map(repr, unseen))}, not among the labels of the fit: "
            problem += f"{listing(labels)}.{suggestion(unseen[:1] and unseen[0], labels[:2000])}"
        else:
            codes = to_array(cells, Subject(self._program.data[name]), allow_nan=False)
            last = int(codes.max(initial=0))
            problem = f"the code {last}, and the fit had {count} groups."
            if last > count + len(codes) + _MOST_UNUSED:
                raise DataError(f"{name} has {problem} Number new groups from {count + 1}.")
            unseen = [str(code) for code in range(count + 1, last + 1)]
        if unseen and not self._allowed:
            raise DataError(f"{name} has {problem} {NEW_GROUPS}")
        self.data.values[size] = np.asarray(count + len(unseen))
        if labels:
            self.data.labels[axis] = [*labels, *unseen]
        for variable in self._program.data.values():
            if size in variable.dims and codes.min(initial=1) > 0:
                self._extend(variable, size, codes, count)
        return codes

    def _extend(self, variable: Declaration, size: str, codes: Any, count: int) -> None:
        """Give a variable of the groups its values for the new ones."""
        name, values, along = variable.name, self.data.values, variable.dims.index(size)
        fitted, is_new = values[name], codes > count
        added = fitted.take([0] * (int(values[size]) - count), along)
        if self._program.bundled:  # there a group of zeros is one with no observations
            added = np.zeros_like(added)
        values[name] = grown = np.concatenate([fitted, added], along)
        if name not in self._needed:
            return
        cells = None if along else self._by_row(variable, codes, fitted, len(grown))
        if cells is None:
            if is_new.any():
                columns = listing(self._headers(variable))
                raise DataError(f"A new group needs its own {name}. Give the column {columns}.")
            return
        grown[codes[is_new] - 1] = cells[is_new]
        if not np.allclose(grown[codes - 1], cells):
            raise DataError(
                f"{name} has one value for each group, and the new rows give a group another. "
                "New values would change what the parameters were fitted against."
            )

    def _headers(self, variable: Declaration) -> list[str]:
        by_label = self.data.labels.get(variable.dims[-1]) if variable.dims[1:] else None
        return [*np.atleast_1d(self.data.columns.get(variable.name) or by_label or variable.name)]

    def _by_row(self, variable: Declaration, codes: Any, fitted: Any, groups: int) -> Any:
        """Its value on each new row, or None. It may be given by row, or for all the groups."""
        name, given = variable.name, self._beside.get(variable.name)
        if given is None:
            columns = [self._column(header) for header in self._headers(variable)]
            if any(own is None for own in columns):
                return None
            given = pd.concat(columns, axis=1) if variable.dims[1:] else columns[0]
        elif np.shape(given)[:1] == (groups,) and np.array_equal(given[: len(fitted)], fitted):
            given = np.asarray(given)[codes - 1]
        elif not np.ndim(given):
            given = [given] * len(codes)
        if np.shape(given) != (len(codes), *fitted.shape[1:]):
            return None
        self._beside.pop(name, None)
        if name in self._layout.picks:
            return np.asarray(self._codes(name, flatten(given)))
        return to_array(given, Subject(variable), allow_nan=False)
