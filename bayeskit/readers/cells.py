"""Turn columns of text cells into numbers or booleans, and back into what was typed."""

import re
from typing import Any, Self
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayeskit.errors import DataError

_NO_LABEL = ("", "#N/A", "<NA>")  # missing even among text
_MISSING = (*_NO_LABEL, "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "None")
_GROUPING = {".": "[, \u00a0\u202f']", ",": "[. \u00a0\u202f']"}
_NUMBER = {
    mark: f"[-+\u2212]?((([0-9]+|[1-9][0-9]?[0-9]?({group}[0-9]{{3}})+)([{mark}][0-9]*)?"
    f"|[{mark}][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
    for mark, group in _GROUPING.items()
}
_BOOLEAN = "true|false"
_VALUE = re.compile("|".join([*_NUMBER.values(), _BOOLEAN, *_MISSING]), re.IGNORECASE)
_SOURCE = "bayeskit.source"


class _Source(str):
    """A table as read and its cells as typed, to be kept in `DataFrame.attrs`.

    pandas copies attrs at every step and writes them to Parquet as JSON: hence a shared string.
    """

    table: pd.DataFrame
    cells: dict[str, Any]

    def __deepcopy__(self, memo: object) -> Self:
        return self


def is_value(cell: str) -> bool:
    """Say whether a cell is a number, a boolean or missing, and so an unlikely name."""
    return bool(_VALUE.fullmatch(cell))


def decimal_marks(
    columns: dict[str, Any], lines: Any, decimal: str | None, *, point_is_usual: bool
) -> dict[str, str]:
    """Find the decimal mark of each column of numbers; refuse one that reads two ways."""
    marks, shown, unclear = {}, set(), []
    for name, cells in columns.items():
        present = _present(cells)
        if _all(present, "-?[0-9]+"):
            marks[name] = "."
        elif fitting := [mark for mark in decimal or ".," if _all(present, _NUMBER[mark])]:
            used = [mark for mark in fitting if pc.any(pc.match_substring(cells, mark)).as_py()]
            marks[name] = (used or fitting)[0]
            if len(fitting) == 1:
                shown.update(used)
            elif used:
                unclear.append(name)
    for name in unclear:
        # Other columns may vouch for a decimal mark, but never scale a column by a thousand.
        if {marks[name]} != (shown or ({"."} if point_is_usual else None)):
            row = pc.index(pc.match_substring(columns[name], marks[name]), True).as_py()
            raise DataError(
                f"line {lines[row]} has {columns[name][row]} under {name!r}, where "
                f"{marks[name]!r} may mark decimals or thousands. Pass decimal='.' or decimal=','."
            )
    return marks


def typed_table(columns: dict[str, Any], marks: dict[str, str], index: Any) -> pd.DataFrame:
    """Make a DataFrame of text columns, converting those that have a decimal mark."""
    table = pd.DataFrame({name: _typed(cells, marks.get(name)) for name, cells in columns.items()})
    if index is not None:
        table.index = pd.Index(index.to_pandas())
    source = _Source(uuid4().hex)  # pd.concat keeps attrs only where they are equal
    source.table, source.cells = table.copy(), columns
    table.attrs[_SOURCE] = source
    return table


def as_typed(table: pd.DataFrame, column: str) -> "pd.Series[Any]":
    """Return a column as its file spelt it (007, 1.10), for use as labels.

    A column that is text already, or did not come from `read_data`, is returned as it is.
    """
    values, source = table[column], table.attrs.get(_SOURCE)
    if not isinstance(source, _Source) or column not in source.cells:
        return values
    read = source.table[column]
    if values.dtype.kind not in "ifb" or (values.dtype.kind == "b") != (read.dtype.kind == "b"):
        return values
    typed: pd.Series[Any] = _text(source.cells[column]).set_axis(read.index).rename(column)
    typed = typed.mask(read.isna() & (typed != "None"))  # as among doses, None is a real label
    if table.reindex(columns=source.table.columns).equals(source.table.reindex(table.index)):
        return typed.reindex(table.index)
    # The rows were edited or renumbered, so only the value says which spelling is meant.
    known = pd.Series(read.array, index=typed.to_numpy()).dropna()
    known = known[~known.index.duplicated() & known.isin(values)]
    if known.duplicated().any():
        same = known.index[known == known[known.duplicated()].iloc[0]]
        raise DataError(
            f"{column} had the labels {same[0]} and {same[1]}, which are one number, and the "
            "table has changed since it was read. Pass it as read, or give that column as text."
        )
    spelling = dict(zip(known, known.index, strict=True))
    return values.astype(object).map(
        lambda value: spelling.get(value) or str(value).removesuffix(".0"), na_action="ignore"
    )


def _present(cells: Any) -> Any:
    missing = pc.is_in(cells, pa.array(_MISSING))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _all(cells: Any, pattern: str) -> bool:
    # Most columns that fail do so in their first rows.
    matches = (pc.match_substring_regex(part, f"(?i)^({pattern})$") for part in (cells[:99], cells))
    return all(pc.all(match, min_count=0).as_py() for match in matches)


def _text(cells: Any) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(_NO_LABEL)), None, cells).to_pandas()


def _typed(cells: Any, mark: str | None) -> Any:
    present = _present(cells)
    if mark is None:
        if not _all(present, _BOOLEAN):
            return _text(cells)
        flags = present.cast(pa.bool_()).to_pandas()
        return flags.astype("boolean") if present.null_count else flags
    if mark == "," or not _all(present, "[-+.0-9e]+"):
        present = pc.replace_substring_regex(present, _GROUPING[mark], "")
        present = pc.replace_substring(pc.replace_substring(present, mark, "."), "\u2212", "-")
    whole = not present.null_count and _all(present, "-?[0-9]{1,18}")
    return present.cast(pa.int64() if whole else pa.float64()).to_pandas()
