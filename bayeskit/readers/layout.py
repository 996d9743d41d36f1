"""Find how the first rows of a table are laid out: the separator, the header, any row names."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.readers.cells import is_value

Row = tuple[int, list[str]]  # a line number and its cells
HEAD = 200  # the rows that show the layout
_MOSTLY = 0.7


def split_rows(
    text: Iterable[str], line: int, separator: str, *, strict: bool = False
) -> Iterator[Row]:
    if separator == " ":  # or spaces at the end of a line would make one more cell
        text = (line.rstrip(" \n") + "\n" for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    done = 0
    try:
        for cells in reader:
            yield line + done, cells
            done = reader.line_num
    except csv.Error as error:
        raise DataError(f"line {line + done} has a stray or unclosed quote ({error}).") from None


def first_rows(rows: Iterable[Row]) -> list[Row]:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return list(islice((row for row in stripped if any(row[1])), HEAD))


def find_separator(sample: list[str], first: int, candidates: str, *, header_is_first: bool) -> str:
    """Choose the separator that splits most lines alike (csv.Sniffer trips on titles and 1,5)."""
    lines = [line for line in sample if line.strip()][:HEAD]
    # Each line is split alone: under a wrong separator, a quote could run on for ever.
    widths = {
        candidate: [
            len(next(split_rows([line.strip(" \n")], first, candidate))[1]) for line in lines
        ]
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


def find_header(
    head: list[Row], given: int | None, *, is_matrix_usual: bool = False
) -> tuple[int, list[str]]:
    """Return the line of the header and its names, passing over titles and notes.

    With no header, as `given` being False says, that is the line above the first row.
    """
    if given and (not head or head[0][0] != given):
        raise DataError(f"header is {given}, but that line is empty.")
    if not head:
        raise DataError("the file is empty.")
    if given:
        return head[0]
    rows = [row for row in head if not _is_comment(row[1])]
    if rows and (given is False or _is_matrix([cells for _, cells in rows], is_matrix_usual)):
        width = max(i for _, cells in rows for i, cell in enumerate(cells, 1) if cell)
        return rows[0][0] - 1, [f"V{n}" for n in range(1, width + 1)]
    return head[_header(head)]


def _is_comment(cells: list[str]) -> bool:
    """Not so a row that starts with a spreadsheet's error, such as #DIV/0!."""
    return cells[0].startswith("#") and not re.fullmatch(r"#N/A|#[A-Z/0]+[!?]", cells[0])


def _is_matrix(rows: list[list[str]], is_usual: bool) -> bool:
    """Whether all cells are numbers, and the first row does not look like days or doses."""
    if not rows[0][0] or not all(is_value(cell) for row in rows for cell in row):
        return False
    cells = np.char.replace(list(zip_longest(*rows, fillvalue="")), ",", ".")
    columns = np.reshape(pd.to_numeric(cells.ravel(), errors="coerce"), cells.shape).astype(float)
    numbers = columns[~np.isnan(columns).all(axis=1)].T
    first, below = numbers[0], numbers[1:]
    steps = np.diff(first)
    if not (np.all(steps > 0) or np.all(steps < 0)) or np.isnan(first).any():
        return True
    if len(below) < 2:
        return is_usual
    lowest, highest = np.fmin.reduce(below), np.fmax.reduce(below)
    stands_apart = np.maximum(lowest - first, first - highest) > highest - lowest
    is_alone_whole = np.all(first % 1 == 0) and np.mean(below % 1 > 0) > _MOSTLY
    is_even = len(first) > 2 and np.ptp(steps) == 0 and not is_usual
    return not (stands_apart.mean() > _MOSTLY or is_alone_whole or is_even)


def has_row_names(width: int, rows: list[list[str]], separator: str) -> bool:
    """Whether each row starts with a name of its own that the header has no cell for.

    That is how R's write.table writes. Among commas it could be a decimal comma instead.
    """
    if not rows or any(len(cells) != width + 1 or not cells[-1] for cells in rows):
        return False
    return separator in " \t" and len({cells[0] for cells in rows}) == len(rows)


def _header(head: list[Row]) -> int:
    filled = [sum(map(bool, cells)) for _, cells in head]
    start = _above_values([cells[0] for _, cells in head])
    if max(filled) > 1 or start < 1 or head[start - 1][0] == head[start][0] - 1:
        start = 0  # in one column, only an empty line tells a title from a name
    while start + 1 < len(head):
        cells, width = head[start][1], max(filled[start + 1 : start + 20])
        comment = _is_comment(cells) and (filled[start] != width or width == 1)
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
            f"that names every column, or pass its line number, such as header={line}. If there is "
            "none, pass header=False."
        )
    return start
