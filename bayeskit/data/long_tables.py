"""Lay out the rows of a table as the cells of an array, by its key columns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.inputs import Data
from bayeskit.data.keys import Coded, Keys, count_from_one, is_discrete
from bayeskit.data.tables import Table
from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration

_SHOWN = 5
_FIRST_ROWS = 500  # most columns that are no key show it early


@dataclass(frozen=True)
class Grid:
    """The keys along each axis, and for each row of a table the number of its cell."""

    axes: list[Keys]
    cells: NDArray[np.intp]

    @classmethod
    def of(cls, columns: list[Coded]) -> "Grid":
        shape = [len(column.keys.text) for column in columns]
        cells = np.ravel_multi_index([column.codes for column in columns], shape)
        return cls([column.keys for column in columns], np.asarray(cells))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(keys.text) for keys in self.axes)

    def name(self, cell: int) -> str:
        places = np.unravel_index(cell, self.shape)
        pairs = zip(self.axes, places, strict=True)
        return " and ".join(f"{keys.column} {keys.text[int(place)]!r}" for keys, place in pairs)

    def refuse_repeats(self) -> None:
        cells = pd.Index(self.cells)
        if not cells.is_unique:
            cell = cells[cells.duplicated()][0]
            raise DataError(
                f"The table has {self.name(cell)} more than once, in rows "
                f"{listing(np.flatnonzero(cells == cell) + 1)}. Keep one row for each."
            )

    def fill(self, rows: NDArray[Any], name: str) -> NDArray[Any]:
        """The array whose cells are `rows`. Rows that share a cell must agree."""
        self._refuse_gaps(name)
        if len(rows) == math.prod(self.shape) and np.array_equal(self.cells, np.arange(len(rows))):
            return rows if len(self.axes) == 1 else rows.reshape(*self.shape, *rows.shape[1:])
        array = np.empty((math.prod(self.shape), *rows.shape[1:]), rows.dtype)
        array[self.cells] = rows
        if len(rows) > len(array):
            kept = array[self.cells]
            differs = (kept != rows) & ~(np.isnan(kept) & np.isnan(rows))
            if len(varying := np.unique(self.cells[np.nonzero(differs)[0]])):
                places = (
                    self.axes[0].text[varying]
                    if len(self.axes) == 1
                    else map(self.name, varying[:_SHOWN])
                )
                raise DataError(
                    f"{name} takes one value for each {self.axes[-1].column}, but varies within "
                    f"{listing(places)}. Give each one value."
                )
        return array.reshape(*self.shape, *rows.shape[1:])

    def _refuse_gaps(self, name: str) -> None:
        if len(self.axes) == 1:
            return
        present = pd.unique(self.cells)
        if absent := math.prod(self.shape) - len(present):
            # The grid may be vast, but some of its first cells must be among the missing.
            first = np.arange(len(present) + min(absent, _SHOWN))
            gaps = first[~np.isin(first, present)][:_SHOWN]
            raise DataError(
                f"{name} lacks {absent:,} of its {' x '.join(map(str, self.shape))} cells: there "
                f"is no row for {'; '.join(map(self.name, gaps))}. Add those rows, or declare "
                f"{name} with one entry for each row, beside an index for each key."
            )


def settle_shapes(table: Table, data: Data, outcomes: set[str]) -> None:
    """One column for a variable of several sizes is long, or else a matrix of one column."""
    for variable, column in table.supplies.items():
        if isinstance(column, str) and len(variable.dims) > 1:
            if _is_one_column(variable, table, data, variable.name in outcomes):
                _refuse_row_numbers(variable, column, table, data)
                table.supplies[variable] = [column]
            else:
                _find_keys(variable, variable.dims, table, data)
        elif len(variable.dims) > 2:
            _find_keys(variable, variable.dims[:-1], table, data)


def _given(size: str, data: Data) -> int | None:
    value: Any = int(size) if size.isdigit() else data.values.get(size)
    is_number = isinstance(value, int | np.integer | np.ndarray) and np.ndim(value) == 0
    return int(value) if is_number else None


def _is_one_column(variable: Declaration, table: Table, data: Data, is_outcome: bool) -> bool:
    """It is if the program says so, or if it is a predictor of variables with an entry per row."""
    first, last = variable.dims[0], variable.dims[-1]
    if len(variable.dims) > 2 or last in table.keys or table.indexes(last):
        return False
    if (width := _given(last, data)) is not None:
        return width == 1
    beside = [
        header
        for other, columns in table.supplies.items()
        if other.dims == (first,)
        for header in table.headers(columns)
    ]
    if is_outcome or not beside:
        return False
    groupings = table.keys.get(first) or [*table.indexes(first).values()] or list(table.spare())
    return not any(_could_group(table.frame, header, beside) for header in groupings)


def _could_group(frame: pd.DataFrame, key: Any, headers: list[Any]) -> bool:
    """Whether a column's values repeat, and those of the other columns repeat with them."""
    if key in headers or not is_discrete(frame[key]):
        return False
    for rows in (frame.iloc[:_FIRST_ROWS], frame):
        count = rows[key].nunique(dropna=False)
        if count < len(rows) and len(rows[[key, *headers]].drop_duplicates()) > count:
            return False
    return bool(1 < count < len(frame))


def _refuse_row_numbers(variable: Declaration, column: str, table: Table, data: Data) -> None:
    """R calls a column of row numbers X, which is also the usual name of the predictors."""
    cells = table.frame[table.find(column)]
    if variable.name in data.columns or cells.dtype.kind not in "iu":
        return
    if count_from_one(cells) or (table.unused() and cells.is_unique):
        raise DataError(
            f"The column {column!r} may be row numbers, so it is not taken for {variable}. List "
            f"the columns that you mean, as in bayeskit.Data(table, {variable.name}="
            f"{[str(header) for header in table.unused()[:_SHOWN]] or [column]})."
        )


def _find_keys(variable: Declaration, sizes: tuple[str, ...], table: Table, data: Data) -> None:
    for size in dict.fromkeys(sizes):
        if size not in table.keys and len(found := _evident_key(size, sizes, table, data)) == 1:
            table.keys[size] = found
    lacking = [size for size in sizes if len(table.keys.get(size, ())) != sizes.count(size)]
    if lacking:
        repeating = (header for header, column in table.spare().items() if not column.is_unique)
        example: dict[str, Any] = {}
        for size in sizes:
            known = None if size in lacking else table.keys[size][len(example.get(size, ()))]
            header = str(next(repeating, "<column>") if known is None else known)
            example.setdefault(size, []).append(header)
        example = {size: own[0] if len(own) == 1 else own for size, own in example.items()}
        raise DataError(
            f"{variable.name} is declared {variable}, and the table does not show which column "
            f"runs along {listing(dict.fromkeys(lacking))}. If it has a row for each cell, pair "
            f"each size with its column, as in bayeskit.Data(table, keys={example}). If it has a "
            f"row for each {sizes[0]}, list its columns: {variable.name}=[...]."
        )


def _evident_key(size: str, sizes: tuple[str, ...], table: Table, data: Data) -> list[Any]:
    """The column of an index, the label column, one named as the size, or one of that length."""
    if indexes := table.indexes(size):
        return list(indexes.values())
    unused = table.spare()
    if size == sizes[0] and table.find(data.labels) in unused:
        return [table.find(data.labels)]
    if table.find(size) in unused:
        return [table.find(size)]
    length = _given(size, data)
    return [header for header in unused if length and table.frame[header].nunique() == length]
