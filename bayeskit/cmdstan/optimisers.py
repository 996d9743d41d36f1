"""CmdStan's optimisers and approximations. Their results are for `modes` to check."""

from pathlib import Path
from typing import Any

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.density import Array
from bayeskit.cmdstan.session import Session, Start, method_arguments

# Stan's own tolerances stop short on a ridge, and the absolute ones in small or large units.
_TOLERANCES = {"tol_rel_obj": 10, "tol_rel_grad": 100, "tol_grad": 1e-30, "tol_param": 1e-30}
_HISTORY = 20

Table = tuple[list[str], Array]


def _optimise(
    session: Session, start: Start, stream: int = 0, seed: int | None = None, **options: Any
) -> Table:
    """An optimiser that gives up has often arrived, so its last point counts too."""
    method = method_arguments("Optimize", **options)
    [path] = session.run_chains(method, {1: start}, stream=stream, seed=seed, may_fail=True)
    if not len((table := csv_files.read_table(path))[1]):
        session.run_chains(method, {1: start}, stream=stream, seed=seed)  # raises, with the cause
    return table


def lbfgs(
    session: Session, start: Start, *, jacobian: bool, stream: int = 0, seed: int | None = None
) -> Table:
    options = {"iter": 10_000, "history_size": _HISTORY, **_TOLERANCES}
    return _optimise(session, start, stream, seed, algorithm="lbfgs", jacobian=jacobian, **options)


def newton(session: Session, start: Start, *, jacobian: bool) -> Table:
    return _optimise(session, start, algorithm="newton", jacobian=jacobian, iter=100)


def outputs_at(session: Session, start: Start, *, jacobian: bool) -> Table:
    """All that the program reports at one point, which is the first row of an optimiser's path."""
    header, path = _optimise(session, start, jacobian=jacobian, iter=1, save_iterations=True)
    return header, path[:1]


def laplace(session: Session, mode: Start, draws: int) -> Path:
    return session.run(method_arguments("Laplace", session.write(mode), draws))


def pathfinder(session: Session, start: Start, draws: int, *, thorough: bool) -> Path:
    effort = {"num_paths": 8, "max_lbfgs_iters": 300, "history_size": _HISTORY, **_TOLERANCES}
    method = method_arguments(
        "Pathfinder", num_psis_draws=draws, num_draws=draws, **(effort if thorough else {})
    )
    return session.run(method, start)


def advi(
    session: Session, start: Start, draws: int, algorithm: str, iterations: int, eta: float | None
) -> Path:
    """Runs all its iterations, as Stan's test of convergence depends on the units.

    `eta` scales the steps; None lets Stan choose.
    """
    method = method_arguments(
        "Variational",
        algorithm=algorithm,
        iter=iterations,
        eta=eta,
        adapt_engaged=eta is None,
        grad_samples=5,
        eval_elbo=iterations,
        tol_rel_obj=1e-30,
        output_samples=draws,
    )
    return session.run(method, start)
