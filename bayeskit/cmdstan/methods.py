"""CmdStan's methods other than NUTS."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import Collector, Output
from bayeskit.cmdstan.session import Session, Start, method_arguments
from bayeskit.errors import SamplingError
from bayeskit.limits import usable_cores


def _collect(path: Path, draws: int, keep: Collection[str] | None, skip: int = 0) -> Output:
    collector = Collector(1, draws, keep)
    collector.add(1, path, skip)
    return collector.output()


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


def _search(session: Session, start: Start, *, jacobian: bool) -> Path:
    """Stan's tolerances stop short on a ridge. Tighter ones can fail on rounding, so try both."""
    search = partial(
        method_arguments, "Optimize", algorithm="lbfgs", jacobian=jacobian, iter=20_000
    )
    for tolerances in ({"tol_rel_obj": 10, "tol_rel_grad": 100, "history_size": 20}, {}):
        try:
            path = session.run(search(**tolerances), start)
        except SamplingError as error:
            reason = str(error).partition(": ")[2]
        else:
            if "Maximum number of iterations" not in session.last_output:
                return path
            reason = "it used all its iterations."
    raise SamplingError(
        "The search for a mode failed. Hierarchical models often have none: try jacobian=True, "
        f"inits, or bayeskit.fit. Stan said: {reason}"
    )


def find_mode(session: Session, start: Start, *, jacobian: bool) -> Output:
    return _collect(_search(session, start, jacobian=jacobian), 1, None)


def laplace(session: Session, start: Start, draws: int, keep: Collection[str] | None) -> Output:
    mode = _search(session, start, jacobian=True)
    return _collect(session.run(method_arguments("Laplace", mode.name, draws)), draws, keep)


def pathfinder(session: Session, start: Start, draws: int, keep: Collection[str] | None) -> Output:
    method = method_arguments("Pathfinder", num_psis_draws=draws, num_draws=max(draws, 1000))
    path = session.run(method, start, refresh=10**9)
    if found := re.search(r"Pareto k value \((.*?)\) is greater", session.last_output):
        session.method_warnings.append(
            f"Pathfinder's Pareto k is {found[1]}, above 0.7: it fits poorly."
        )
    return _collect(path, draws, keep)


def advi(session: Session, start: Start, draws: int, keep: Collection[str] | None) -> Output:
    path = session.run(method_arguments("Variational", output_samples=draws), start, refresh=100)
    if "may not have converged" in session.last_output:
        session.method_warnings.append(
            "ADVI used all its iterations and did not pass its convergence test."
        )
    return _collect(path, draws, keep, skip=1)  # the first row is the mean, not a draw
