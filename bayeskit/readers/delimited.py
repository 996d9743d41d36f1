"""Find the table in delimited text or a sheet: its separator, its header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayeskit.errors import DataError
from bayeskit.readers.cells import decimal_marks, is_value, typed_table

Row = tuple[int, list[str]]  # a line number and its cells
_HEAD = 200  # the rows that show the layout


def read_delimited(
    text: str, header: int | None, decimal: str | None, *, spaces: bool
) -> pd.DataFrame:
    """Read a text table. `spaces` lets runs of spaces separate its columns."""
    top = text.split("\n", (header or 0) + 5 * _HEAD)
    rest = top.pop() if len(top) > (header or 0) + 5 * _HEAD else None
    first = header or 1
    candidates = "\t;,|" + " " * spaces
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', top[0], re.IGNORECASE):
        candidates, first = declared[1], header or 2
    sample = [line + "\n" for line in top[first - 1 :]]
    separator = _separator(sample, first, candidates, header_is_first=header is not None)
    head = _head(_rows(sample, first, separator))
    start = _header(head, header)
    line, names = head[start]
    if start + 1 < len(head):
        below, cells = head[start + 1]
        # R's write.table quotes names, and has none for the column of row names.
        quoted = all(x.startswith('"') for x in (top[line - 1], top[below - 1]))
        if quoted and len(cells) == len(names) + 1 and cells[-1]:
            names = ["", *names]
    last = line + sum(name.count("\n") for name in names)
    body = "\n".join(top[last:] if rest is None else [*top[last:], rest]).rstrip("\n")
    if len(names) == 1:
        body = re.sub('^""$', "NA", body, flags=re.MULTILINE)  # a missing value, not an empty row
    columns, lines = _regular(body, last + 1, separator, len(names)) or _columns(
        _rows(io.StringIO(body), last + 1, separator, strict=True), names
    )
    named, lines, index = _tidy((line, names), columns, lines)
    marks = decimal_marks(named, lines, decimal, point_is_usual=separator != ";")
    return typed_table(named, marks, index)


def read_rows(rows: list[list[str]], header: int | None) -> pd.DataFrame:
    """Read the cells of a sheet."""
    head = _head(islice(enumerate(rows, 1), (header or 1) - 1, None))
    margin = min((next(i for i, cell in enumerate(row) if cell) for _, row in head), default=0)
    if any(cell.strip() for row in rows[(header or 1) - 1 :] for cell in row[:margin]):
        margin = 0
    line, names = head[_header([(line, row[margin:]) for line, row in head], header)]
    named, lines, index = _tidy((line, names), *_columns(enumerate(rows[line:], line + 1), names))
    # Stored numbers have no commas, so a cell with one is text.
    plain = {n: c for n, c in named.items() if not pc.any(pc.match_substring(c, ",")).as_py()}
    marks = decimal_marks(plain, lines, ".", point_is_usual=True)
    return typed_table(named, marks, index)


def _rows(text: Iterable[str], line: int, separator: str, *, strict: bool = False) -> Iterator[Row]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    done = 0
    try:
        for cells in reader:
            yield line + done, cells
            done = reader.line_num
    except csv.Error as error:
        raise DataError(f"line {line + done} has a stray or unclosed quote ({error}).") from None


def _head(rows: Iterable[Row]) -> list[Row]:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return list(islice((row for row in stripped if any(row[1])), _HEAD))


def _separator(sample: list[str], first: int, candidates: str, *, header_is_first: bool) -> str:
    """Choose the separator that splits most lines alike (csv.Sniffer trips on titles and 1,5)."""
    lines = [line for line in sample if line.strip()][:_HEAD]
    # Each line is split alone: under a wrong separator, a quote could run on for ever.
    widths = {
        candidate: [len(next(_rows([line.strip(" \n")], first, candidate))[1]) for line in lines]
        for candidate in candidates
    }
    alike = {c: max(Counter(w for w in widths[c] if w > 1).values(), default=0) for c in widths}
    best = max(alike, key=alike.__getitem__)
    name = _above_values([line.strip() for line in lines])
    one_column = (
        not alike[best]
        or (widths[best][0] == 1 and (header_is_first or alike[best] == 1))
        or (name >= 0 and widths[best][name] == 1)
    )
    return "\t" if one_column else best


def _above_values(lines: list[str]) -> int:
    """Find the line that parts words above from single values below, or return -1."""
    values = [is_value(line) for line in lines]
    words = values.count(False)
    return words - 1 if any(values) and all(values[words:]) else -1


def _header(head: list[Row], given: int | None) -> int:
    """Find the header among the first rows, passing over titles and notes."""
    if given is not None and (not head or head[0][0] != given):
        raise DataError(f"header is {given}, but that line is empty.")
    if not head:
        raise DataError("the file is empty.")
    if given is not None:
        return 0
    filled = [sum(map(bool, cells)) for _, cells in head]
    start = _above_values([cells[0] for _, cells in head])
    if max(filled) > 1 or start < 1 or head[start - 1][0] == head[start][0] - 1:
        start = 0  # in one column, only an empty line tells a title from a name
    while start + 1 < len(head):
        cells, width = head[start][1], max(filled[start + 1 : start + 20])
        comment = cells[0].startswith("#") and (filled[start] != width or width == 1)
        title = cells[0] and 2 * filled[start] <= width
        following = head[start + 1][1]
        names_one_column = len(following) <= 2 and following[-1] and is_value(following[-1])
        if not (comment or title) or names_one_column:
            break
        start += 1
    line, names = head[start]
    below = zip_longest(*(cells for _, cells in head[start + 1 :]), fillvalue="")
    names_values = any(
        not is_value(name) and any(cells) and all(map(is_value, cells))
        for name, cells in zip(names, below, strict=False)
    )
    touches_title = start > 0 and head[start - 1][0] == line - 1 and head[start - 1][1][0][0] != "#"
    if not names_values and (touches_title or any(name and is_value(name) for name in names)):
        raise DataError(
            f"line {line} ({', '.join(names)[:60]}) may be data, not column names. Add a header "
            f"that names every column, or pass its line number, such as header={line}."
        )
    return start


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


def _columns(rows: Iterable[Row], names: list[str]) -> tuple[list[Any], Any]:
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


def _tidy(header: Row, columns: list[Any], lines: Any) -> tuple[dict[str, Any], Any, Any]:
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
