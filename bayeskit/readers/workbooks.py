"""Read the sheet of a workbook that holds the data."""

from collections.abc import Callable, Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook

from bayeskit.errors import DataError, listing
from bayeskit.readers.cells import decimal_marks, is_value, typed_table
from bayeskit.readers.delimited import tidy, to_columns
from bayeskit.readers.layout import HEAD, Row, find_header, first_rows
from bayeskit.readers.sizes import check_cells

Cells = list[list[Any]]
# Given each table's headers, the name of the one to read, or None if that is unclear.
Chooser = Callable[[Mapping[str, Collection[str]]], str | None]


class SeveralSheetsError(DataError):
    """Only a model, or the user, can say which sheet is meant."""


def read_workbook(
    file: Path, sheet: str | None, header: int | None, decimal: str | None, choose: Chooser | None
) -> pd.DataFrame:
    sheets = _sheets(file, sheet)
    if len(sheets) > 1:  # notes have no column of numbers
        sheets = {name: own for name, own in sheets.items() if _has_numbers(own)} or sheets
    if len(sheets) > 1:
        chosen = choose and choose({name: _headers(own, header) for name, own in sheets.items()})
        if not chosen:
            raise SeveralSheetsError(
                f"sheets {listing(sheets)} all hold data. Pass sheet={next(iter(sheets))!r} to "
                "bayeskit.read_data, once for each sheet that the model needs."
            )
        sheets = {chosen: sheets[chosen]}
    return _table(next(iter(sheets.values()), []), header, decimal)


def _sheets(file: Path, sheet: str | None) -> dict[str, Cells]:
    """The cells of each sheet that has any, or of the named one."""
    sheets = {}
    with CalamineWorkbook.from_path(file) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(f"no sheet is named {sheet!r}. It has {listing(book.sheet_names)}.")
        for name in book.sheet_names if sheet is None else [sheet]:
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            if found.end:
                check_cells(found.end[0] + 1, found.end[1] + 1)
                sheets[name] = found.to_python(skip_empty_area=False, preserve_errors=True)
    return sheets


def _text(cell: Any) -> str:
    """A whole number is stored as a float; an error cell has its text, such as #N/A, in `value`."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(getattr(cell, "value", cell))


def _has_numbers(cells: Cells) -> bool:
    """Whether some column is mostly numbers, even ones stored as text."""
    for column in zip(*cells[:HEAD], strict=True):
        filled = [text for cell in column if (text := _text(cell).strip())]
        if filled and 2 * sum(map(is_value, filled)) >= len(filled):
            return True
    return False


def _headers(cells: Cells, header: int | None) -> list[str]:
    rows = [list(map(_text, row)) for row in cells[: (header or 0) + HEAD]]
    try:
        return _header(rows, header)[1]
    except DataError:  # it may be the wanted sheet all the same, whose fault must then be told
        return [text.strip() for row in rows for text in row]


def _header(rows: list[list[str]], header: int | None) -> Row:
    """The header's row and names, with an empty name for each empty column on its left."""
    head = first_rows(islice(enumerate(rows, 1), (header or 1) - 1, None))
    margin = min((next(i for i, cell in enumerate(row) if cell) for _, row in head), default=0)
    if any(cell.strip() for row in rows[(header or 1) - 1 :] for cell in row[:margin]):
        margin = 0
    line, names = find_header([(line, row[margin:]) for line, row in head], header)
    return line, [""] * margin + names


def _table(cells: Cells, header: int | None, decimal: str | None) -> pd.DataFrame:
    rows = [list(map(_text, row)) for row in cells]
    line, names = _header(rows, header)
    named, lines, index = tidy((line, names), *to_columns(enumerate(rows[line:], line + 1), names))
    # Only numbers stored as text have a decimal mark to find.
    is_stored = {}
    for name in named:
        column = names.index(name)
        is_stored[name] = pa.array(isinstance(cells[n - 1][column], float) for n in lines)
    typed = {name: pc.if_else(is_stored[name], "", own) for name, own in named.items()}
    marks = decimal_marks(typed, lines, decimal, point_is_usual=True)
    for name, mark in marks.items():
        respelt = pc.replace_substring(named[name], ".", mark)
        named[name] = pc.if_else(is_stored[name], respelt, named[name])
    return typed_table(named, marks, index)
