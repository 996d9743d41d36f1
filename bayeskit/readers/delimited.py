"""Read a table of delimited text."""

import io
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayeskit.errors import DataError
from bayeskit.readers.cells import decimal_marks, is_value, typed_table
from bayeskit.readers.layout import (
    HEAD,
    Row,
    find_header,
    find_separator,
    first_rows,
    has_row_names,
    split_rows,
)

_BUGS_COLUMN = re.compile(r"([\w.]+)\[\s*(?:,\s*(\d+)\s*)?\]")  # x[] or Y[,1]


def read_delimited(text: str, header: int | None, decimal: str | None, suffix: str) -> pd.DataFrame:
    """Read a text table. Outside .csv and .tsv files, runs of spaces may separate its columns."""
    text = _without_bugs_marks(text)
    top = text.split("\n", (header or 0) + 5 * HEAD)
    rest = top.pop() if len(top) > (header or 0) + 5 * HEAD else None
    first = header or 1
    candidates = "\t;,|" if suffix in (".csv", ".tsv") else "\t;,| "
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', top[0], re.IGNORECASE):
        candidates, first = declared[1], header or 2
    sample = [line + "\n" for line in top[first - 1 :]]
    separator = find_separator(sample, first, candidates, header_is_first=bool(header))
    if _is_column_with_row_names(sample, decimal):
        separator = " "
    head = first_rows(split_rows(sample, first, separator))
    line, names = find_header(head, header, is_matrix_usual=suffix == ".dat")
    below = [row for row in head if row[0] > line]
    if below:
        number, cells = below[0]
        # R's write.table has no name for the column of row names.
        quoted = all(x.startswith('"') for x in (top[line - 1], top[number - 1]))
        is_longer = len(cells) == len(names) + 1 and cells[-1]
        if (quoted and is_longer) or has_row_names(len(names), [c for _, c in below], separator):
            names = ["", *names]
    last = line + sum(name.count("\n") for name in names)
    body = "\n".join(top[last:] if rest is None else [*top[last:], rest]).rstrip("\n")
    if len(names) == 1:
        body = re.sub('^""$', "#N/A", body, flags=re.MULTILINE)  # a gap, not an empty row
    columns, lines = _regular(body, last + 1, separator, len(names)) or to_columns(
        split_rows(io.StringIO(body), last + 1, separator, strict=True), names
    )
    named, lines, index = tidy((line, names), columns, lines)
    marks = decimal_marks(named, lines, decimal, point_is_usual=separator != ";")
    for name in named.keys() - marks.keys():
        if _has_na(named[name]):
            place = _Place(body, lines - last - 1, names.index(name), separator)
            has_r_row_numbers = not names[0] and below[0][1][0] == "1"
            na_is_usual = has_r_row_numbers or any(_has_na(named[own]) for own in marks)
            named[name] = pc.if_else(_missing(place, named[name], na_is_usual), "", named[name])
    return typed_table(named, marks, index)


def _without_bugs_marks(text: str) -> str:
    """BUGS's tables have headers like x[] and Y[,1], and a last line END."""
    if not _BUGS_COLUMN.match(text[:1000].lstrip()):
        return text
    header, _, body = text.lstrip().partition("\n")
    margin = text[: len(text) - len(text.lstrip())]
    header = _BUGS_COLUMN.sub(r"\1\2", header)
    return f"{margin}{header}\n{body.rstrip().removesuffix('END')}".replace("\t", " ")


def _is_column_with_row_names(sample: list[str], decimal: str | None) -> bool:
    """Whether lines like "1 151" under one name are row names and values, and not thousands."""
    lines = [re.split(" +", line.strip(" \n")) for line in sample if line.strip()][:HEAD]
    start = max((n for n, cells in enumerate(lines) if len(cells) == 1), default=None)
    if start is None:
        return False
    name, *rows = lines[start:]
    if is_value(name[0]) or re.search("[\t;,|]", name[0]) or not has_row_names(1, rows, " "):
        return False
    row_names = [row[0].strip('"') for row in rows]
    if len(rows) > 1 and row_names == [str(n) for n in range(1, len(rows) + 1)]:
        return True
    if not all(is_value(" ".join(row)) for row in rows):
        return all(is_value(value) for _, value in rows)
    if decimal is None:
        raise DataError(
            f"{' '.join(rows[0])!r} under {name[0]!r} may be one number, or a row's name and its "
            "value. For the first, pass decimal='.' or decimal=','. For the second, give the "
            "column of names a header."
        )
    return False


class _Place:
    """Where a column's cells stand in the text, which alone shows whether they were quoted."""

    def __init__(self, body: str, lines: Any, column: int, separator: str) -> None:
        self.body, self.lines = body, lines
        self.starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]
        mark = re.escape(separator)
        cell = rf' *+(?:"[^"]*+")*+[^{mark}\n]*+{mark}'
        self.opening_quote = re.compile(rf'(?:{cell}){{{column}}} *"')

    def is_quoted(self, row: np.intp) -> bool:
        return bool(self.opening_quote.match(self.body, self.starts[self.lines[row]]))


def _has_na(cells: Any) -> bool:
    return bool(pc.any(pc.equal(cells, "NA")).as_py())


def _missing(place: _Place, cells: Any, na_is_usual: bool) -> Any:
    """Which NAs among text are missing values. The others are labels, such as Namibia's code.

    R quotes all text but a missing value. Without quotes, only the other columns can tell.
    """
    is_na = pc.equal(cells, "NA").to_numpy(zero_copy_only=False)
    is_label = ~is_na & pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    missing = np.zeros(len(is_na), bool)
    if na_is_usual or all(map(place.is_quoted, np.flatnonzero(is_label)[:HEAD])):
        missing[is_na] = [not place.is_quoted(row) for row in np.flatnonzero(is_na)]
    return missing


def _regular(body: str, first: int, separator: str, width: int) -> tuple[list[Any], Any] | None:
    """Split with pyarrow, ten times faster than csv, if each line is one full row."""
    # pyarrow knows neither runs of spaces nor a space before an opening quote.
    if separator == " " or (' "' in body and re.search(f'(^|\n|{re.escape(separator)}) +"', body)):
        return None
    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != body.count("\n") + 1:
        return None
    return table.columns, np.arange(first, first + len(table))


def to_columns(rows: Iterable[Row], names: list[str]) -> tuple[list[Any], Any]:
    width = len(names)
    needed = max(i for i, name in enumerate(names, 1) if name)
    flat, lines = [], []
    for line, cells in rows:
        if len(cells) != width:
            if "".join(cells if len(cells) < needed else cells[width:]).strip():
                raise DataError(
                    f"the header has {needed} columns, but line {line} has {len(cells)}. Give "
                    "every row one cell for each name, and quote cells that hold the separator."
                )
            cells = (cells + [""] * width)[:width]
        flat += cells
        lines.append(line)
    return [pa.array(flat[i::width], pa.string()) for i in range(width)], np.array(lines)


def tidy(header: Row, columns: list[Any], lines: Any) -> tuple[dict[str, Any], Any, Any]:
    """Drop empty rows and columns. Return the named columns, their lines and any row names."""
    line, names = header
    columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    filled = np.array([pc.not_equal(cells, "").to_numpy(zero_copy_only=False) for cells in columns])
    keep = np.logical_or.reduce(filled)
    if not keep.any():
        raise DataError(f"there are no rows below the header on line {line}.")
    used = [i for i, name in enumerate(names) if name or filled[i].any()]
    if len(used) == 1 and not keep[: np.flatnonzero(keep)[-1]].all():
        raise DataError(
            f"line {lines[keep.argmin()]} is empty, which in a single column may be a missing "
            "value. Write NA there or delete the line."
        )
    named: dict[str, Any] = {}
    index = None
    for i in used:
        cells = columns[i] if keep.all() else columns[i].filter(keep)
        if names[i] in named:
            raise DataError(f"line {line} has two columns named {names[i]!r}. Rename one.")
        if names[i]:
            named[names[i]] = cells
        elif i == used[0] and filled[i][keep].all() and len(cells.unique()) == len(cells):
            start = int(cells[0].as_py() == "1")  # R numbers rows from 1, pandas from 0
            numbers = pa.array(np.arange(start, start + len(cells))).cast(pa.string())
            index = None if pc.all(pc.equal(cells, numbers)).as_py() else cells
        else:
            raise DataError(
                f"column {i + 1} has a value on line {lines[filled[i].argmax()]} but no name on "
                f"line {line}. Name it, or pass header=<line number> if the names are elsewhere."
            )
    return named, lines[keep], index
