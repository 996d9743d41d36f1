"""Read and write CmdStan's CSV files."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from bayeskit.language.keywords import as_written, for_stan

_CHUNK_BYTES = 4_000_000
_DIVERGENT_ROW = re.compile(rb"\n(?:[^#,\n]*,){5}1,")


def variable_of(column: str) -> str:
    return column.partition(".")[0].partition(":")[0]


def read_header(path: Path) -> list[str]:
    with path.open("rb") as file:
        return _header(file)


def _header(file: BinaryIO) -> list[str]:
    line = next((line for line in file if not line.startswith(b"#")), b"")
    return as_written(line.decode()).strip().split(",")


def read_table(path: Path) -> tuple[list[str], NDArray[np.float64]]:
    """Read a small output file whole."""
    with path.open("rb") as file:
        header = _header(file)
        return header, np.concatenate([np.empty((0, len(header))), *_chunks(file, len(header))])


def read_into(
    path: Path, out: NDArray[np.float64], columns: Collection[int], skip: int = 0
) -> NDArray[np.float64]:
    """Fill `out` with the chosen columns, holding little else in memory. Return the last row whole.

    Raises a ValueError unless the file has just the rows that `out` and `skip` call for.
    """
    row = -skip
    with path.open("rb") as file:
        for chunk in _chunks(file, len(_header(file))):
            chosen = chunk if len(columns) == chunk.shape[1] else chunk[:, list(columns)]
            part = chosen[max(-row, 0) : max(len(out) - row, 0)]
            out[max(row, 0) : max(row, 0) + len(part)] = part
            row += len(chunk)
    if row != len(out):
        raise ValueError(row)
    return np.array(chunk[-1])


def read_last_row(path: Path) -> NDArray[np.float64]:
    """Parse no other row: generated quantities can make them long."""
    with path.open("rb") as file:
        [last] = deque((line for line in file if not line.startswith(b"#")), maxlen=1)
    return np.array(last.split(b","), dtype=float)


def divergence_after(path: Path, offset: int) -> tuple[bool, int]:
    """Whether a draw past `offset` diverged, and the offset to go on from as the file grows."""
    with path.open("rb") as file:
        file.seek(offset)
        added = file.read()
    return bool(_DIVERGENT_ROW.search(added)), offset + max(added.rfind(b"\n"), 0)


def _chunks(file: BinaryIO, width: int) -> Iterator[NDArray[np.float64]]:
    while lines := file.readlines(_CHUNK_BYTES):
        # Pathfinder puts a space after each comma.
        if rows := [line.rstrip().replace(b" ", b"") for line in lines if line[0] not in b"#\n\r"]:
            # As one long column: Arrow's cost for each column would swamp a wide table.
            cells = compute.split_pattern(pa.array(rows, pa.large_string()), ",").values
            yield cells.cast(pa.float64()).to_numpy().reshape(len(rows), width)


def read_comments(path: Path) -> dict[str, str]:
    """The `name = value` lines above the header; of two with one name, the first."""
    found: dict[str, str] = {}
    with path.open(errors="replace") as file:
        for line in file:
            if not line.startswith("#"):
                break
            if match := re.match(r"#\s*(\w+) = (.*?)( \(Default\))?\s*$", line):
                found.setdefault(match[1], match[2])
    return found


def write_table(path: Path, header: list[str], table: NDArray[np.float64]) -> None:
    """For finite numbers only."""
    names = (for_stan(variable_of(own)) + own.removeprefix(variable_of(own)) for own in header)
    rows = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)
    path.write_bytes(b"\n".join([",".join(names).encode(), *rows[2:-2].split(b"],["), b""]))
