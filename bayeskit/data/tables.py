"""Find the table and the columns that each variable of the data block comes from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bayeskit.data.inputs import Data, find_column, fold
from bayeskit.data.predictors import factors_of
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program

Columns = str | list[str]


@dataclass(eq=False)
class Table:
    """A table, and what the mapping has settled about it. Columns go by the table's own headers.

    `keys` has, for a size, the columns that say where a row belongs along it. `names` has the
    column that gives names to such keys where they are codes.
    """

    frame: pd.DataFrame
    title: str
    supplies: dict[Declaration, Columns] = field(default_factory=dict)
    keys: dict[str, list[Any]] = field(default_factory=dict)
    names: dict[str, Any] = field(default_factory=dict)

    def find(self, name: str | None) -> Any:
        return None if name is None else find_column(self.frame, name)

    def has(self, name: str | None) -> bool:
        return self.find(name) is not None

    def headers(self, columns: Columns) -> list[Any]:
        """The columns behind a name or a list of terms; None for any that the table lacks."""
        return [self.find(name) for name in names_in(columns, [self])]

    def row_sizes(self) -> list[str]:
        """The sizes that the rows run along."""
        found = (row_sizes(variable, columns) for variable, columns in self.supplies.items())
        return list(dict.fromkeys(size for sizes in found for size in sizes))

    def unused(self) -> list[Any]:
        used = [header for columns in self.supplies.values() for header in self.headers(columns)]
        used += [header for headers in self.keys.values() for header in headers]
        return [header for header in self.frame.columns if header not in used]

    def spare(self) -> dict[Any, "pd.Series[Any]"]:
        """The unused columns that could serve as keys: not lists, nor two of one name."""
        columns = {header: self.frame[header] for header in self.unused()}
        return {
            header: column
            for header, column in columns.items()
            if column.ndim == 1 and all(map(pd.api.types.is_scalar, column.iloc[:1]))
        }

    def indexes(self, size: str) -> dict[Declaration, Any]:
        """The columns here that assign each row to one of the groups along a size."""
        return {
            variable: self.find(columns)
            for variable, columns in self.supplies.items()
            if variable.indexes == size
            and isinstance(columns, str)
            and variable.dims[:1] not in ((), (size,))
        }


def row_sizes(variable: Declaration, columns: Columns) -> tuple[str, ...]:
    """The sizes that a table's rows fill. Where columns are listed, they fill the last."""
    has_columns = isinstance(columns, list) and len(variable.dims) > 1
    return variable.dims[:-1] if has_columns else variable.dims


def names_in(columns: Columns, tables: Iterable[Table]) -> list[str]:
    if isinstance(columns, str):
        return [columns]

    def has_column(name: str) -> bool:
        return any(table.has(name) for table in tables)

    return [name for term in columns for name in factors_of(term, has_column)]


def as_tables(frames: list[pd.DataFrame]) -> list[Table]:
    if len(frames) == 1:
        return [Table(frames[0], "the table")]
    return [Table(frame, f"table {number}") for number, frame in enumerate(frames, 1)]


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


def holders(name: str, tables: list[Table]) -> list[Table]:
    """The tables that have a column, which are at least one."""
    if not (found := [table for table in tables if table.has(name)]):
        headers = [column for table in tables for column in table.frame.columns]
        hint = suggestion(name, headers) or f" The columns are: {listing(headers, 20) or 'none'}."
        raise DataError(f"there is no column {name!r}.{hint}")
    return found


def assign(
    wanted: dict[Declaration, Columns], tables: list[Table], keys: Iterable[str]
) -> dict[str, str]:
    """Give each variable to its table. Return the faults of those that have none, or several."""
    faults, options = {}, {}
    for variable, columns in wanted.items():
        try:
            options[variable] = _options(columns, tables)
        except DataError as error:
            faults[variable.name] = f"{variable.name}: {error}"
    # What only one table can give tells what the rows of each are, and that settles the rest.
    for variable in sorted(options, key=lambda variable: len(options[variable])):
        found, columns = options[variable], wanted[variable]
        if len(found) == 1 or variable.indexes or fold(columns) in map(fold, keys):
            max(found, key=lambda table: _suitability(table, variable)).supplies[variable] = columns
        else:
            advice = "Drop all but one."
            if variable.base == "int":
                advice = "If it joins them, declare it with bounds like <lower=1, upper=J>."
            first = names_in(columns, tables)[0]
            faults[variable.name] = (
                f"{variable.name}: {len(found)} tables have a column {first!r}. {advice}"
            )
    return faults


def _options(columns: Columns, tables: list[Table]) -> list[Table]:
    names = names_in(columns, tables)
    each = [holders(name, tables) for name in names]
    if not (found := [table for table in tables if all(table in own for own in each)]):
        raise DataError(f"the columns {listing(names)} are in different tables. Merge them.")
    return found


def _suitability(table: Table, variable: Declaration) -> tuple[bool, bool, int]:
    """An index belongs with the observations, and not with the groups that it picks from."""
    sizes = table.row_sizes()
    is_along = bool(variable.dims) and variable.dims[0] in sizes
    return is_along, variable.indexes not in sizes, len(table.frame)
