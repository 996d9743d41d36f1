"""Find each variable of the data block among the user's values and columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.data.inputs import Data, find_column, fold
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program
from bayeskit.readers.cells import as_typed

Columns = str | list[str]


@dataclass
class Inputs:
    """The values found, not yet checked. `table_of` tells which come from one table."""

    values: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Columns] = field(default_factory=dict)
    table_of: dict[str, int] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


class _Table(NamedTuple):
    """A table, the labels of its rows, and the index variables whose groups those rows are."""

    frame: pd.DataFrame
    rows: pd.Index
    groups_of: list[str]


def gather(data: Data, program: Program) -> Inputs:
    inputs = Inputs()
    known = program.data.keys()
    for name in sorted((data.named | data.columns.keys() | data.allow_nan) - known):
        inputs.faults[name] = f"The data block has no {name}.{suggestion(name, program.data)}"
    inputs.values = {n: v for n, v in data.values.items() if n in known and n not in data.columns}
    wanted = {
        name: columns
        for name, variable in program.data.items()
        if name not in inputs.values
        and (columns := data.columns.get(name) or matching_columns(variable, data, program))
    }
    tables = [_labelled(frame, data, wanted, program) for frame in data.tables]
    if data.labels:
        _find(data.labels, tables)
    for name, columns in wanted.items():
        try:
            table = _source(program.data[name], columns, tables)
            is_joined = any(name in t.groups_of and _is_same(t.rows.name, columns) for t in tables)
            is_labels = is_joined or _is_same(data.labels, columns)
            inputs.values[name] = _take(program.data[name], columns, table, is_labels)
            inputs.columns[name], inputs.table_of[name] = columns, id(table)
        except DataError as error:
            inputs.faults[name] = f"{name}: {error}"
    _refuse_other_order(tables, inputs, program)
    offered = [*data.values, *(str(column) for table in data.tables for column in table.columns)]
    taken = {fold(name) for columns in wanted.values() for name in np.atleast_1d(columns)}
    inputs.unused = [name for name in offered if name not in known and fold(name) not in taken]
    return inputs


def _refuse_other_order(tables: list[_Table], inputs: Inputs, program: Program) -> None:
    """Tables of the same rows are paired by position, unless a column in both speaks against it."""
    dims: dict[int, set[str]] = {id(table): set() for table in tables}
    for name, source in inputs.table_of.items():
        dims[source].update(program.data[name].dims[:1])
    for one, other in combinations(tables, 2):
        if dims[id(one)] & dims[id(other)] and one.rows.equals(other.rows):
            for name in one.frame.columns.intersection(other.frame.columns):
                a, b = (t.frame[[name]].astype(str).to_numpy(str).ravel() for t in (one, other))
                if not np.array_equal(a, b) and np.array_equal(np.sort(a), np.sort(b)):
                    raise DataError(
                        f"Two tables hold the same values of {name!r} in different orders. Merge "
                        f"them, or match their rows with bayeskit.Data(..., labels={name!r})."
                    )


def matching_columns(variable: Declaration, data: Data, program: Program) -> Columns:
    """The column of this name or, for a matrix X, the columns X1, X2 and so on."""
    name = variable.name
    if name in program.sizes or not data.matches_by_name:  # a column n is not the size n
        return []
    headers = [str(column) for table in data.tables for column in table.columns]
    free = [h for h in headers if h == name or h not in program.data or h in program.sizes]
    found = {h: re.fullmatch(rf"{fold(name)}_?(\d+)", fold(h)) for h in free}
    numbers = {h: int(match[1]) for h, match in found.items() if match and len(variable.sizes) == 2}
    if fold(name) not in map(fold, free):
        return sorted(numbers, key=numbers.__getitem__)
    if numbers:
        raise DataError(
            f"{name} could be the column {name} or the columns {listing(numbers)}. Say which, with "
            f"bayeskit.Data(table, {name}=[...])."
        )
    return name


def _is_same(one: object, other: object) -> bool:
    return one is not None and fold(one) == fold(other)


def _has(frame: pd.DataFrame, columns: Columns) -> bool:
    return find_column(frame, columns if isinstance(columns, str) else columns[0]) is not None


def _labelled(
    frame: pd.DataFrame, data: Data, wanted: Mapping[str, Columns], program: Program
) -> _Table:
    held = [program.data[name] for name, columns in wanted.items() if _has(frame, columns)]
    indices = [variable for variable in program.data.values() if variable.indexes and variable.dims]
    keys = {v.name: key for v in indices if (key := _key(frame, v, held, data, wanted))}
    name = next(iter(keys.values()), data.labels)
    groups_of = list(keys)
    if keys and data.labels and _has(frame, data.labels) and not _is_same(data.labels, name):
        ids = frame[find_column(frame, str(name))]
        if not _are_codes(ids):
            raise DataError(
                f"The groups are joined by {name!r}, so {data.labels!r} cannot label them too. "
                f"Merge {data.labels!r} into the observations, and use it as the index."
            )
        frame, name = frame.iloc[np.argsort(ids.to_numpy())], data.labels
    elif not keys:
        _refuse_hidden_codes(frame, held, indices, data, wanted)
    if name is None or (key := find_column(frame, name)) is None:
        return _Table(frame, frame.index, groups_of)
    labels = pd.Index(as_typed(frame, key), name=str(key))
    if labels.hasnans:
        row = labels.isna().argmax() + 1
        raise DataError(f"The label column {key!r} is empty in row {row}. Fill it in.")
    if not keys and any(_is_same(wanted.get(index.name), name) for index in indices):
        return _Table(frame, frame.index, groups_of)  # it names each row's group
    if not labels.is_unique:
        raise DataError(
            f"The label column {key!r} has {labels[labels.duplicated()][0]!r} more than once. "
            "Each row needs its own label."
        )
    return _Table(frame, labels, groups_of)


def _key(
    frame: pd.DataFrame,
    index: Declaration,
    held: list[Declaration],
    data: Data,
    wanted: Mapping[str, Columns],
) -> str | None:
    """If the rows of `frame` are the groups of an index in another table, their key column."""
    column = wanted.get(index.name)
    if not isinstance(column, str):
        return None
    others = [table for table in data.tables if table is not frame and _has(table, column)]
    dims = {v.dims[0] for v in held if v.dims and v.indexes != index.indexes}
    if not others or index.dims[0] in dims:
        return None
    if index.indexes not in dims:  # only its length tells a bare list of groups
        return column if _has(frame, column) and len(frame) < max(map(len, others)) else None
    if named := [name for name in (column, index.name) if _has(frame, name)]:
        return named[0]
    used = others[0][find_column(others[0], column)].dropna()
    texts = (name for name in frame.columns if frame[name].dtype.kind == used.dtype.kind == "O")
    return next((str(n) for n in texts if frame[n].is_unique and used.isin(frame[n]).all()), None)


def _are_codes(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf" and sorted(column) == list(range(1, len(column) + 1))


def _refuse_hidden_codes(
    frame: pd.DataFrame,
    held: list[Declaration],
    indices: list[Declaration],
    data: Data,
    wanted: Mapping[str, Columns],
) -> None:
    """A table of groups with no key is taken in order, unless a column suggests another order."""
    dims = {variable.dims[0] for variable in held if variable.dims}
    for index in (i for i in indices if i.indexes in dims and i.dims[0] not in dims):
        for name in frame.columns:
            in_use = (data.labels, frame.index.name, *wanted.values())
            is_free = not any(_is_same(used, name) for used in in_use)
            if is_free and _are_codes(frame[name]) and not frame[name].is_monotonic_increasing:
                raise DataError(
                    f"The column {name!r} looks like the codes of {index.name}, out of order. If "
                    f"it is, rename it to {index.name!r}; if not, drop it."
                )


def _find(name: str, tables: list[_Table]) -> list[_Table]:
    holders = [table for table in tables if _has(table.frame, name)]
    if not holders:
        headers = [column for table in tables for column in table.frame.columns]
        hint = suggestion(name, headers) or f" The columns are: {listing(headers, 20) or 'none'}."
        raise DataError(f"there is no column {name!r}.{hint}")
    return holders


def _source(variable: Declaration, columns: Columns, tables: list[_Table]) -> _Table:
    first = columns if isinstance(columns, str) else columns[0]
    holders = _find(first, [table for table in tables if variable.name not in table.groups_of])
    if len(holders) > 1:
        advice = "Drop all but one."
        if variable.base == "int" and not variable.indexes:
            advice = "If it joins them, declare it with bounds like <lower=1, upper=J>."
        raise DataError(f"{len(holders)} tables have a column {first!r}. {advice}")
    return holders[0]


def _take(variable: Declaration, columns: Columns, table: _Table, is_labels: bool) -> Any:
    names, frame = [columns] if isinstance(columns, str) else columns, table.frame
    keys = [find_column(_find(name, [table])[0].frame, name) for name in names]
    if len(keys) > 1 or len(variable.sizes) > 1:
        return frame[keys].set_axis(table.rows).set_axis(names, axis=1)
    column = frame[keys[0]]
    if not variable.sizes:
        if column.nunique(dropna=False) != 1:
            raise DataError(
                f"the column {keys[0]!r} does not hold one value, but it is declared {variable}."
            )
        return column.iloc[0]
    if variable.indexes:
        column = _codes_or_labels(column, as_typed(frame, keys[0]), is_labels)
    return column.set_axis(table.rows)


def _codes_or_labels(
    column: "pd.Series[Any]", typed: "pd.Series[Any]", is_labels: bool
) -> "pd.Series[Any]":
    """Numbers are codes, unless the user calls them labels or writes them like 007."""
    if column.dtype.kind not in "iuf":
        return column
    if typed.dtype.kind in "iuf":
        return column.astype("category") if is_labels else column
    return typed if is_labels or typed.str.match(r"0\d").any() else column
