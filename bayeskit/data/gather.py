"""Collect each variable from the user's values and tables, with the keys that come with it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data
from bayeskit.data.joins import find_keys
from bayeskit.data.keys import (
    Along,
    Coded,
    Keys,
    Origin,
    along_index,
    as_labelled,
    as_text,
    code_column,
    count_from_one,
    indexes_of,
)
from bayeskit.data.long_tables import Grid
from bayeskit.data.predictors import design_matrix
from bayeskit.data.tables import Columns, Table, as_tables, assign, matching_columns, row_sizes
from bayeskit.data.totals import refuse_totals
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program
from bayeskit.readers.cells import as_typed
from bayeskit.readers.value_labels import as_numbers


@dataclass
class Input:
    """A value as given, not yet checked, and what it has `along` each axis of its variable.

    With a `grid`, the value is the rows of a table, which are still to be laid out.
    `numbers_are` is "labels" or "codes" where the tables settle that for an index.
    """

    value: Any
    along: list[Along] = field(default_factory=list)
    columns: Columns | None = None
    table: str = ""
    grid: Grid | None = None
    numbers_are: str | None = None
    row_numbers: pd.Index | None = None  # of a table that has one row for each key

    @property
    def headers(self) -> list[str]:
        """The names of the value's columns, with a text column as its indicators."""
        if self.columns and isinstance(self.value, pd.DataFrame):
            return list(self.value.columns)
        return [self.columns] if isinstance(self.columns, str) else self.columns or []


@dataclass
class Inputs:
    """`groups` are the keys in tables that only list them; `levels` those of text predictors."""

    given: dict[str, Input] = field(default_factory=dict)
    groups: dict[str, Keys] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)

    @contextmanager
    def noting_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self.faults.setdefault(name, str(error))


def gather(
    data: Data, program: Program, layout: Layout, fitted: Mapping[str, list[str]] | None
) -> Inputs:
    """`fitted` has the labels of the fit, if these are new data for it."""
    inputs = Inputs(levels={key: own for key, own in (fitted or {}).items() if ":" in key})
    for name in sorted((data.named | data.columns.keys() | data.allow_nan) - program.data.keys()):
        inputs.faults[name] = f"The data block has no {name}.{suggestion(name, program.data)}"
    wanted = {}
    for name, variable in program.data.items():
        if name in data.values and name not in data.columns:
            with inputs.noting_faults(name):
                inputs.given[name] = _from_value(data.values[name], variable, layout)
        elif columns := data.columns.get(name) or matching_columns(variable, data, program):
            wanted[variable] = columns
    _group_repeated_series(inputs.given, program)
    tables = as_tables(data.tables)
    inputs.faults |= assign(wanted, tables, [n for own in data.key_columns.values() for n in own])
    for table in [] if data.allow_totals else tables:
        quantities = [own for v, own in table.supplies.items() if v.dims and not v.indexes]
        refuse_totals(table.frame, {header for own in quantities for header in table.headers(own)})
    joined = find_keys(tables, data, program, _keys_by_size(inputs, tables, program))
    # Only a predictor's text becomes indicators, and for new data only as it did in the fit.
    may_code = program.data.keys() - program.facts.outcomes if fitted is None else set()
    for table in tables:
        _take_all(table, inputs, layout, may_code)
    for name in inputs.given.keys() & layout.picks.keys():
        _settle_numbers(inputs.given[name], program.data[name], tables, data, joined)
    offered = [*data.values, *(str(header) for table in tables for header in table.unused())]
    inputs.unused = [name for name in offered if name not in program.data]
    return inputs


def _from_value(value: Any, variable: Declaration, layout: Layout) -> Input:
    if variable.base == "tuple":
        return Input(value)
    value = as_labelled(value, variable)
    indexes = indexes_of(value, variable.name)
    if len(indexes) != len(variable.dims):
        return Input(value, [None] * len(variable.dims))
    pairs = zip(indexes, layout.axes(variable), strict=True)
    along = [along_index(own, variable.name, is_indexed=a in layout.size_of) for own, a in pairs]
    if isinstance(value, pd.DataFrame) and isinstance(along[1], Keys):
        along[1] = replace(along[1], origin=Origin.WRITTEN)
    return Input(value, along)


def _group_repeated_series(given: dict[str, Input], program: Program) -> None:
    """Series cut from one table may repeat a group's value on its rows, as that table does."""
    series = {n: own for n, own in given.items() if isinstance(own.value, pd.Series | pd.DataFrame)}
    for name, index in series.items():
        size, groups = program.data[name].indexes, index.value
        if not size or program.data[name].dims[:1] == (size,) or groups.ndim > 1:
            continue
        for other, own in series.items():
            is_beside = program.data[other].dims[:1] == (size,) and own.value.index.equals(
                groups.index
            )
            if is_beside and not own.grid and not groups.is_unique and not groups.hasnans:
                counts = own.value.groupby(groups.array, observed=True).nunique(dropna=False)
                if np.all(counts == 1):
                    own.grid = Grid.of([code_column(groups, name)])
                    own.along[0] = replace(own.grid.axes[0], source=other)


def _keys_by_size(inputs: Inputs, tables: list[Table], program: Program) -> dict[str, Keys]:
    """The keys that are known before any table's rows are: of values, and lists of columns."""
    found = {}
    for table in tables:
        for variable, columns in table.supplies.items():
            if isinstance(columns, list) and len(variable.dims) > 1:
                found[variable.dims[-1]] = _header_keys(pd.Index(columns), variable.name)
    for name, given in inputs.given.items():
        pairs = zip(program.data[name].dims, given.along, strict=False)
        found |= {size: keys for size, keys in pairs if isinstance(keys, Keys)}
    return found


def _header_keys(headers: pd.Index, name: str) -> Keys:
    return Keys(headers, as_text(headers), name, Origin.WRITTEN)


def _take_all(table: Table, inputs: Inputs, layout: Layout, may_code: set[str]) -> None:
    places = {variable: _key_headers(variable, table) for variable in table.supplies}
    if not table.supplies:
        for size, headers in table.keys.items():
            inputs.groups[size] = _grids(table, {(headers[0],)})[headers[0],].axes[0]
    grids = _grids(table, {own for variable, own in places.items() if variable.dims})
    for variable, columns in table.supplies.items():
        try:
            value = _cells(variable, table, inputs.levels, variable.name in may_code)
            grid = grids.get(places[variable])
            along: list[Along] = []
            if grid:
                along = [replace(keys, source=variable.name) for keys in grid.axes]
            elif variable.dims:
                is_indexed = layout.axes(variable)[0] in layout.size_of
                along = [along_index(table.frame.index, variable.name, is_indexed=is_indexed)]
            if isinstance(value, pd.DataFrame):
                along.append(_header_keys(value.columns, variable.name))
            given = inputs.given[variable.name] = Input(value, along, columns, table.title, grid)
            if grid and grid.axes[0].origin is Origin.LISTED:
                given.row_numbers = table.frame.index
        except DataError as error:
            inputs.faults[variable.name] = f"{variable.name}: {error}"


def _key_headers(variable: Declaration, table: Table) -> tuple[Any, ...]:
    """The key columns that place a variable's rows; none if it takes them as they come."""
    sizes = row_sizes(variable, table.supplies[variable])
    for size in sizes:
        if len(headers := table.keys.get(size, [])) > sizes.count(size):
            raise DataError(
                f"{variable.name} has a value for each of {size}, and could go with "
                f"{listing(map(repr, headers))}. Say which: keys={{{size!r}: {headers[0]!r}}}."
            )
    keyed = (size for size in sizes if size in table.keys)
    return tuple(table.keys[size][sizes[:n].count(size)] for n, size in enumerate(keyed))


def _grids(table: Table, places: set[tuple[Any, ...]]) -> dict[tuple[Any, ...], Grid]:
    """A grid for each set of key columns. Some variable must take each row once."""
    headers = {header for own in places for header in own}
    coded = {h: code_column(as_typed(table.frame, h), str(h)) for h in sorted(headers, key=str)}
    grids = {own: Grid.of([coded[header] for header in own]) for own in places if own}
    if not grids or () in places:
        return grids
    finest = max(grids, key=lambda own: (len(own), grids[own].shape))
    if grids[finest].shape != (len(table.frame),):
        grids[finest].refuse_repeats()
    if len(finest) == 1:
        grids[finest] = _listed(table, coded[finest[0]], finest[0])
    return grids


def _listed(table: Table, coded: Coded, header: Any) -> Grid:
    """The grid of a key that has one row for each value, under the names of `labels=` if any."""
    names = [name for size, name in table.names.items() if table.keys[size] == [header]]
    if not names:
        return Grid([replace(coded.keys, origin=Origin.LISTED)], coded.codes)
    ids = table.frame[header]
    if not count_from_one(ids.sort_values()):
        raise DataError(
            f"The groups are joined by {header!r}, so {names[0]!r} cannot label them too. "
            f"Merge {names[0]!r} into the observations, and use it as the index."
        )
    keys = _grids(replace(table, names={}), {(names[0],)})[names[0],].axes[0]
    order = np.argsort(ids.to_numpy())
    own = pd.CategoricalIndex(keys.text[order], keys.text[order], ordered=True)
    return Grid([replace(keys, own=own, text=keys.text[order])], np.argsort(order))


def _cells(
    variable: Declaration, table: Table, levels: dict[str, list[str]], may_code: bool
) -> Any:
    columns, frame = table.supplies[variable], table.frame
    headers = table.headers(columns)
    if isinstance(columns, list) and (len(headers) > 1 or len(variable.sizes) > 1):
        if variable.indexes:
            return frame[headers].set_axis(columns, axis=1)
        return design_matrix(variable, columns, frame, levels, may_code=may_code)
    column = frame[headers[0]] if variable.indexes else as_numbers(frame, headers[0])
    if not variable.sizes:
        if column.nunique(dropna=False) != 1:
            raise DataError(
                f"the column {headers[0]!r} does not hold one value, but it is declared {variable}."
            )
        return column.iloc[0]
    return column


def _settle_numbers(
    index: Input, variable: Declaration, tables: list[Table], data: Data, joined: set[str]
) -> None:
    """Numbers in an index are labels if they are named as keys, joined, or written like 007."""
    size = variable.indexes or ""
    if any(size in table.names for table in tables):
        index.numbers_are = "codes"
        return
    if size in joined:
        index.numbers_are = "labels"
    for table in tables:
        if variable in table.supplies and isinstance(index.value, pd.Series):
            header: Any = index.value.name
            if header == table.find(data.labels) or header in table.keys.get(size, ()):
                index.numbers_are = "labels"
            if index.value.dtype.kind in "iuf":
                typed = as_typed(table.frame, header)
                is_padded = typed.dtype.kind not in "iuf" and typed.str.match(r"0\d").any()
                if index.numbers_are or is_padded:
                    index.value, index.numbers_are = typed, "labels"
