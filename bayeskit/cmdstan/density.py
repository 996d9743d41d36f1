"""A program's log density on Stan's unconstrained scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import positions
from bayeskit.cmdstan.session import Session, Start, method_arguments

Array = NDArray[np.float64]

_MAX_REJECTIONS = 10  # each costs a process
_CHAINS_AT_ONCE = 100  # each holds two files open, and macOS allows 256
_SAMPLER_COLUMNS = 7


class Located(NamedTuple):
    """Points as rows, on the declared and the unconstrained scale.

    `gradients` are those of the log density with the Jacobian.
    """

    values: Array
    points: Array
    gradients: Array
    point_columns: list[str]


class Visits(NamedTuple):
    """As `Located`, with the sampler's whole rows in place of the parameters' values."""

    header: list[str]
    rows: Array
    points: Array
    gradients: Array
    point_columns: list[str]


@dataclass(frozen=True)
class Density:
    """`header` is the header of any output of the session."""

    session: Session
    header: list[str]
    jacobian: bool

    @cached_property
    def columns(self) -> list[str]:
        """The parameters' columns, on the declared scale."""
        parameters = self.session.program.parameters
        return [column for column in self.header if csv_files.variable_of(column) in parameters]

    def values_in(self, header: list[str], table: Array) -> Array:
        """The parameters among the columns of an output."""
        first = header.index(self.columns[0])
        return table[..., first : first + len(self.columns)]

    def as_starts(self, values: Sequence[Array] | Array) -> list[Start]:
        return positions(self.columns, list(values), self.session.program.parameters)

    def at(self, points: Array, *, rejections: int = _MAX_REJECTIONS) -> tuple[Array, Array]:
        """The log density, up to a constant, and the gradient at each row of `points`.

        They are NaN where Stan rejects a point, and at all points after so many `rejections`.
        """
        table = np.full((len(points), 1 + points.shape[1]), np.nan)
        done = 0
        while done < len(points) and rejections:
            rest = self.session.write({"params_r": points[done:]})
            method = ["method=log_prob", f"unconstrained_params={rest}"]
            path = self.session.run([*method, f"jacobian={int(self.jacobian)}"], may_fail=True)
            rows = csv_files.read_table(path)[1]  # CmdStan stops at the first that it rejects
            table[done : done + len(rows)] = rows
            done, rejections = done + len(rows) + 1, rejections - 1
            for spent in (path, path.with_name(rest)):
                spent.unlink()
        table[~np.isfinite(table).all(axis=1)] = np.nan
        return table[:, 0], table[:, 1:]

    def locate(self, starts: Sequence[Start], seed: int | None = None) -> Located:
        """Find where initial values lie, with Stan drawing those that are left out."""
        header, rows, points, gradients, names = visit(self.session, starts, seed)
        return Located(self.values_in(header, rows), points, gradients, names)


def visit(session: Session, starts: Sequence[Start], seed: int | None = None) -> Visits:
    """Only the sampler tells all this, so each start is a chain with a step too small to move."""
    rows, tables = [], []
    for first in range(0, len(starts), _CHAINS_AT_ONCE):
        # From 2, as chain 1 would echo what the program prints.
        chains = dict(enumerate(starts[first : first + _CHAINS_AT_ONCE], 2))
        method = method_arguments(
            "Sampler",
            num_chains=len(chains),
            iter_warmup=0,
            iter_sampling=1,
            adapt_engaged=False,
            step_size=1e-200,
            max_treedepth=1,
        )
        paths = session.run_chains(method, chains, seed=seed, gradients=True)
        header = csv_files.read_header(paths[0])
        names = csv_files.read_header(paths[0].with_suffix(".gradients.csv"))
        for path in paths:
            rows.append(csv_files.read_last_row(path))
            tables.append(csv_files.read_last_row(path.with_suffix(".gradients.csv")))
    points, _momenta, downhill = np.split(np.array(tables)[:, _SAMPLER_COLUMNS:], 3, axis=1)
    point_columns = names[_SAMPLER_COLUMNS:][: points.shape[1]]
    return Visits(header, np.array(rows), points, -downhill, point_columns)
