"""Between CmdStan's flat columns and one shaped array for each variable.

A member of a tuple is a variable of its own, named as in Stan: `pair.1`. Its axes are those of
the arrays around it, then its own.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.csv_files import variable_of


def _parse(column: str) -> tuple[str, tuple[int, ...], str]:
    """`a.2:1.3.real` is the real part of `a.1` at (1, 2)."""
    levels = [level.split(".") for level in column.split(":")]
    part = levels[-1].pop() if levels[-1][1:] and levels[-1][-1] in ("real", "imag") else "real"
    index = tuple(int(number) - 1 for level in levels for number in level[1:])
    return ".".join(level[0] for level in levels), index, part


def to_arrays(header: Sequence[str], table: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """Split a (chain, draw, column) table. Real variables are views of it, not copies."""
    arrays: dict[str, NDArray[Any]] = {}
    start = 0
    for name, group in groupby(header, variable_of):
        columns = list(group)
        block = table[..., start : start + len(columns)]
        start += len(columns)
        if ":" in columns[0] or columns[0].endswith(".real"):
            arrays |= _scatter(columns, block)
        else:  # Stan writes the first index fastest
            shape = [index + 1 for index in _parse(columns[-1])[1]]
            reverse = range(len(shape) + 1, 1, -1)
            arrays[name] = block.reshape(*table.shape[:2], *shape[::-1]).transpose(0, 1, *reverse)
    return arrays


def _scatter(columns: list[str], block: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    parsed = [_parse(column) for column in columns]
    last = {name: (index, part) for name, index, part in parsed}
    arrays = {
        name: np.empty(
            (*block.shape[:2], *(n + 1 for n in index)), complex if part == "imag" else float
        )
        for name, (index, part) in last.items()
    }
    for position, (name, index, part) in enumerate(parsed):
        getattr(arrays[name], part)[(..., *index)] = block[..., position]
    return arrays


def to_values(header: Sequence[str], row: NDArray[np.float64]) -> dict[str, Any]:
    """One row in the form of data: a tuple is a dict, and an array of tuples a list."""
    values: dict[str, Any] = {}
    in_tuples = {_parse(column)[0]: column for column in header if ":" in column}
    for name, array in to_arrays(header, row[None, None]).items():
        variable, *members = name.split(".")
        ranks = [level.count(".") for level in in_tuples.get(name, "").split(":")]
        values[variable] = _with_member(values.get(variable), members, ranks, array[0, 0])
    return values


def _with_member(value: Any, members: list[str], ranks: list[int], array: Any) -> Any:
    """Add the member at the path `members`. `ranks` counts the array axes before each step."""
    if not members:
        return array
    if ranks[0]:
        inner = [ranks[0] - 1, *ranks[1:]]
        pairs = zip(value or [None] * len(array), array, strict=True)
        return [_with_member(part, members, inner, entry) for part, entry in pairs]
    value = value or {}
    member = _with_member(value.get(members[0]), members[1:], ranks[1:], array)
    return value | {members[0]: member}


def header_of(shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """The columns of real variables with these shapes."""
    return [
        ".".join([name, *(str(number + 1) for number in reversed(index))])
        for name, shape in shapes.items()
        for index in np.ndindex(shape[::-1])
    ]


def to_table(header: Sequence[str], arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.float64]:
    """The inverse of `to_arrays`."""
    cells = (
        getattr(arrays[name], part)[(..., *index)] for name, index, part in map(_parse, header)
    )
    return np.stack(list(cells), axis=-1, dtype=float)
