"""What comes back from a run: the kept columns of its files, as arrays in memory."""

import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.columns import to_arrays, to_values
from bayeskit.cmdstan.session import Start
from bayeskit.errors import SamplingError
from bayeskit.limits import free_memory

_SAMPLER_COLUMNS = 7


@dataclass(frozen=True)
class Output:
    """Arrays of shape (chain, draw, ...), sampler statistics among them, and all column names."""

    arrays: dict[str, NDArray[Any]]
    header: list[str]


def check_memory(chains: int, draws: int, scalars: int) -> None:
    needed = 8 * chains * draws * (scalars + _SAMPLER_COLUMNS)
    available = free_memory()
    if needed > available:
        raise SamplingError(
            f"{chains * draws:,} draws of {scalars:,} values need about {needed / 1e9:,.1f} GB, "
            f"and {available / 1e9:,.1f} GB of memory is free. Keep fewer variables with "
            "parameters=[...], or fewer draws with draws=... and thin=...."
        )


def kept_columns(header: list[str], keep: Collection[str] | None) -> list[int]:
    names = map(csv_files.variable_of, header)
    return [n for n, name in enumerate(names) if keep is None or name in keep or name[-2:] == "__"]


class Collector:
    """Reads each chain's file into one array, as the chains finish and from any thread."""

    def __init__(self, chains: int, draws: int, keep: Collection[str] | None) -> None:
        self._shape, self._keep = (chains, draws), keep
        self._lock = threading.Lock()
        self._header: list[str] = []

    def add(self, chain: int, path: Path, skip: int = 0) -> NDArray[np.float64]:
        """Return the file's last row, with all its columns."""
        with self._lock:
            if not self._header:
                header = csv_files.read_header(path)
                self._columns = kept_columns(header, self._keep)
                check_memory(*self._shape, len(self._columns))
                self._table = np.empty((*self._shape, len(self._columns)))
                self._header = header
        try:
            return csv_files.read_into(path, self._table[chain - 1], self._columns, skip)
        except ValueError:
            raise SamplingError(
                f"The output of chain {chain} does not hold the {self._shape[1]:,} draws that it "
                f"should. Was the run cut short, or is the disk of {path.parent} full?"
            ) from None

    def output(self) -> Output:
        names = [self._header[column] for column in self._columns]
        return Output(to_arrays(names, self._table), self._header)


def positions(
    header: list[str], rows: Iterable[NDArray[Any]], parameters: Collection[str]
) -> list[Start]:
    """Rows of output as initial values for the next run."""
    columns = [n for n, column in enumerate(header) if csv_files.variable_of(column) in parameters]
    return [to_values([header[n] for n in columns], row[columns]) for row in rows]
