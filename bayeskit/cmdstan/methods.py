"""CmdStan's methods that work on given values of the parameters."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import Collector, Output
from bayeskit.cmdstan.session import Session, method_arguments
from bayeskit.limits import usable_cores


def _write_parameters(
    session: Session, header: list[str], table: NDArray[np.float64], part: int = 1
) -> str:
    csv_files.write_table(session.scratch.folder / f"parameters{part}.csv", header, table)
    return f"parameters{part}.csv"


def generate(
    session: Session,
    header: list[str],
    table: NDArray[np.float64],
    keep: Collection[str],
    noise: np.random.Generator,
) -> Output:
    """Run generated quantities on each row of a (chain, draw, column) table.

    Here CmdStan's random numbers depend on the seed alone, so each chain gets its own. Random
    transformed data need the fit's seed. Then all rows run as one chain, in a random order, so
    that a draw still meets other noise each time.
    """
    if session.program.facts.has_random_data:
        rows = table.reshape(-1, len(header))
        order = noise.permutation(len(rows))
        output = _generate(session, header, rows[None, order], keep, [session.seed])
        arrays = {name: own[:, np.argsort(order)] for name, own in output.arrays.items()}
        return Output(arrays, output.header)
    return _generate(session, header, table, keep, noise.integers(2**31, size=len(table)).tolist())


def _generate(
    session: Session,
    header: list[str],
    table: NDArray[np.float64],
    keep: Collection[str],
    seeds: list[int],
) -> Output:
    collector = Collector(len(table), table.shape[1], keep)

    def run(chain: int) -> None:
        file = _write_parameters(session, header, table[chain - 1], chain)
        method = method_arguments("GenerateQuantities", [file])
        collector.add(chain, session.run_chains(method, {chain: {}}, seed=seeds[chain - 1])[0])

    session.scratch.each(run, range(1, len(table) + 1), usable_cores())
    return collector.output()


def log_density(
    session: Session, header: list[str], table: NDArray[np.float64], *, jacobian: bool = False
) -> NDArray[np.float64]:
    """For each row of parameters: the log density up to a constant, then its gradient."""
    rows = _write_parameters(session, header, table)
    method = ["method=log_prob", f"constrained_params={rows}", f"jacobian={int(jacobian)}"]
    return csv_files.read_table(session.run(method))[1]
