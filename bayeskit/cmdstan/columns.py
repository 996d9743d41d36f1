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


def to_table(header: Sequence[str], arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.float64]:
    """The inverse of `to_arrays`."""
    cells = (
        getattr(arrays[name], part)[(..., *index)] for name, index, part in map(_parse, header)
    )
    return np.stack(list(cells), axis=-1, dtype=float)
