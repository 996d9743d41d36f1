"""Draws from Stan's approximations: tried with more effort until they are accurate, or refused."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bayeskit.cmdstan import csv_files, optimisers
from bayeskit.cmdstan.columns import to_table
from bayeskit.cmdstan.density import Array, Density
from bayeskit.cmdstan.outputs import Collector, Output
from bayeskit.cmdstan.session import Session, Start
from bayeskit.errors import SamplingError
from bayeskit.modes.accuracy import MAX_JUDGED, Error, error_of, laplace_error
from bayeskit.modes.search import Found, NoMode, Search

TITLES = {"laplace": "Laplace", "pathfinder": "Pathfinder", "advi": "ADVI"}

# As `Error.size`.
_GOOD = 0.25  # no further attempt is made
_TOLERATED = 0.5
_TOLERATED_OF_MANY = 1  # the worst of many parameters is further off, by chance alone
_MANY = 20

_MAX_FULL_RANK = 50  # parameters; a full covariance matrix takes ADVI too long to learn beyond
# Iterations and step scale. From a mode, the steps that Stan chooses leave needless noise.
_ADVI_FROM_MODE = ((1000, 0.2), (4000, None))
_ADVI_FROM_AFAR = ((1000, None), (4000, None))

Attempt = Callable[[], Path]
Judge = Callable[[Array, Array], Error]  # of the parameters' draws, and Laplace's density there


class Drawn(NamedTuple):
    output: Output
    algorithm: str
    notes: list[str]


def approximate(
    session: Session, start: Start, method: str, draws: int, keep: Collection[str] | None
) -> Drawn:
    search = Search(session, start, jacobian=True)
    density, count, notes = search.density, max(draws, MAX_JUDGED), []
    try:
        mode = search.find()
    except NoMode as missing:
        if method == "laplace":
            raise SamplingError(f"{missing} Laplace needs one. Use bayeskit.fit.") from None
        mode = None
    # Laplace's error is the same in any units and for any seed, so only its arithmetic is checked.
    judge: Judge = partial(_error_of_draws, density)
    if mode and method == "laplace":
        judge = partial(laplace_error, density, mode.summit)
    path, error = _best(density, _attempts(density, method, start, mode, count), count, judge)
    failure = f"The {TITLES[method]} approximation failed: {error.description}."
    if not path and mode and method != "laplace":
        method = "laplace"
        path, error = _best(density, _attempts(density, method, start, mode, count), count, judge)
        notes.append(f"{failure} These draws are from Laplace's, which passed the same check.")
    if not path:
        raise SamplingError(
            f"{failure} Use bayeskit.fit. Centring the data and scaling them to about 1 may help."
        )
    if error.size > _GOOD:
        notes.append(f"Largest error found: {error.description}.")
    if mode and not mode.is_only_mode:
        notes.append("The posterior has several modes, and the draws cover only the highest.")
    output = _read(path, count, keep)
    if draws < count:  # evenly, as Pathfinder's draws may be in the order of its paths
        rows = np.linspace(0, count - 1, draws).astype(int)
        output = Output({name: own[:, rows] for name, own in output.arrays.items()}, output.header)
    return Drawn(output, TITLES[method], notes)


def _error_of_draws(density: Density, values: Array, _log_q: Array) -> Error:
    return error_of(density, values)


def _best(
    density: Density, attempts: Iterator[Attempt], count: int, judge: Judge
) -> tuple[Path | None, Error]:
    """The most accurate attempt's output, unless that is not accurate enough, and its error."""
    results: list[tuple[Path | None, Error]] = []
    for attempt in attempts:
        try:
            path = attempt()
            arrays = _read(path, count, density.session.program.parameters).arrays
            log_q = arrays.get("log_q__", np.zeros((1, count)))[0]
            results.append((path, judge(to_table(density.columns, arrays)[0], log_q)))
        except SamplingError as failure:
            said = re.sub(r"^Chain \d+ (failed: )?", "", str(failure)).partition("\n")[0]
            results.append((None, Error(np.inf, f"Stan said: {said.rstrip('.')}")))
        if results[-1][1].size < _GOOD:
            break
    best, error = min(results, key=lambda result: result[1].size)
    tolerated = _TOLERATED_OF_MANY if len(density.columns) > _MANY else _TOLERATED
    return best if error.size <= tolerated else None, error


def _read(path: Path, count: int, keep: Collection[str] | None) -> Output:
    collector = Collector(1, count, keep)
    is_advi = csv_files.read_comments(path)["method"] == "variational"
    collector.add(1, path, skip=int(is_advi))  # its first row is the mean, not a draw
    return collector.output()


def _attempts(
    density: Density, method: str, start: Start, mode: Found | None, count: int
) -> Iterator[Attempt]:
    session, centre = density.session, mode.start if mode else start
    if method == "laplace":
        yield partial(optimisers.laplace, session, centre, count)
    elif method == "advi":
        is_small = len(density.columns) <= _MAX_FULL_RANK
        for iterations, eta in _ADVI_FROM_MODE if mode else _ADVI_FROM_AFAR:
            for algorithm in ("meanfield", "fullrank") if is_small else ("meanfield",):
                yield partial(optimisers.advi, session, centre, count, algorithm, iterations, eta)
    else:
        if not mode or mode.is_only_mode:  # or the seed would choose among the modes
            for thorough in (False, True):
                yield partial(optimisers.pathfinder, session, start, count, thorough=thorough)
        if mode:
            yield partial(_pathfinder_from_near, density, mode, count)


def _pathfinder_from_near(density: Density, mode: Found, count: int) -> Path:
    """Pathfinder learns the curvature on its way to the mode, so it cannot start there."""
    header, [draw] = csv_files.read_table(optimisers.laplace(density.session, mode.start, 1))
    [start] = density.as_starts([density.values_in(header, draw)])
    return optimisers.pathfinder(density.session, start, count, thorough=True)
