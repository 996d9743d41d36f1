"""Write a fit's companion program on first use, and run it on the stored draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import check_memory
from bayeskit.cmdstan.session import Session, method_arguments, open_session
from bayeskit.companions.description import (
    FITTED,
    TOTALS,
    Companion,
    Fault,
    Mode,
    Output,
    UnreadableError,
)
from bayeskit.errors import DataError, ModelError
from bayeskit.language.facts import recall, store
from bayeskit.language.program import PRIOR_SWITCH, Program
from bayeskit.language.source import Source
from bayeskit.limits import usable_cores
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.toolchain.build import check_types
from bayeskit.toolchain.discovery import find_toolchain
from bayeskit.workflow.quantities import check_parameters

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Written = TypeVar("Written")

MANY_NUMBERS = 4_000_000  # past this, Stan sums the draws up and they are not printed
_PER_PROCESS = 40_000_000  # numbers that one process holds
_MAX_PROCESSES = 6  # at once, so that they stay under 2 GB together
_WORTH_SHARING = 500_000  # passes times terms


def refusal(program: Program, purpose: str, fault: Fault) -> ModelError:
    place = program.source.place(fault.position)
    lines = (
        f"{purpose} cannot be derived from {place}:",
        program.source.excerpt(place),
        fault.reason,
    )
    return ModelError("\n".join(lines))


def written_once(
    program: Program, kind: str, purpose: str, write: Callable[[], Written]
) -> Written:
    """What `write` gives for this program, from the cache if it is there."""
    if not program.parameters:
        raise ModelError(f"{purpose} needs a fit of a known program that has parameters.")
    key = f"companion {kind} {program.written.name} {program.written.code}"
    found: Written | None = recall(key)
    if found is None:
        try:
            found = write()
        except UnreadableError as error:
            raise refusal(program, purpose, error.fault) from None
        store(key, found)
    return found


def checked_by_stanc(source: Source) -> Source:
    try:
        check_types(find_toolchain(Progress(None)), source)
    except ModelError as error:
        raise ModelError(
            f"A program was derived from {source.name}, and Stan refuses it. Set "
            f"log_lik, y_rep and the like yourself, as the manual's Workflow shows.\n{error}"
        ) from None
    return source


def checks_of(program: Program, purpose: str) -> Companion:
    def write() -> Companion:
        from bayeskit.companions.checks import write_checks

        try:
            companion = write_checks(program)
            checked_by_stanc(companion.source)
        except UnreadableError:
            raise
        except ModelError:  # what only a prediction needs must not cost the other steps
            companion = write_checks(program, is_lean=True)
            checked_by_stanc(companion.source)
        return companion

    return written_once(program, "checks", purpose, write)


def generated_of(program: Program, names: list[str]) -> Companion:
    def write() -> Companion:
        from bayeskit.companions.checks import write_generated

        companion = write_generated(program, names)
        checked_by_stanc(companion.source)
        return companion

    return written_once(program, " ".join(names), "This", write)


def spread_over(count: int, wanted: int) -> Indices:
    return np.unique(np.linspace(0, count - 1, max(wanted, 1)).astype(int))


class Printed(NamedTuple):
    """`columns` is (figure or pass, column). `totals` is (pass, 3), if the passes were printed."""

    columns: Array
    totals: Array


class _Job(NamedTuple):
    passes: slice
    columns: slice
    seed: int


@dataclass(frozen=True)
class Evaluator:
    """A companion, with the data to run it on and the data that were `fitted`.

    `draws` has each parameter as (draw, ...).
    """

    program: Program
    companion: Companion
    values: Mapping[str, Any]
    fitted: Mapping[str, Any]
    draws: Mapping[str, NDArray[Any]] = field(repr=False)
    count: int
    seed: int
    purpose: str

    @classmethod
    def of(cls, result: Result, companion: Companion, purpose: str) -> "Evaluator":
        check_parameters(result)
        values, draws = result.data.values, result.draws
        if result.is_prior:
            values = values | {PRIOR_SWITCH: np.asarray(0)}
        pooled = {name: draws.pooled(name) for name in companion.parameters if name in draws.arrays}
        count = draws.shape[0] * draws.shape[1]
        return cls(
            result.program, companion, values, values, pooled, count, result.settings.seed, purpose
        )

    def count_terms(self) -> int:
        return int(self.run([Mode.WEIGHT], [0], np.zeros(0, np.intp)).totals[0, 0])

    def run(
        self,
        modes: Mode | Sequence[Mode],
        picks: Sequence[int] | Indices | None,
        slots: Indices,
        *,
        output: Output = Output.DRAWS,
        rank: int = 0,
        noise: int = 0,
        in_turn: bool = False,
    ) -> Printed:
        """One pass for each draw that is picked, by default all.

        Each term is added to the column that its slot names, counted from 1, or left out for 0.
        Slots of the program's own quantities have a row for each. `in_turn` keeps all the terms in
        one process, for those that rest on earlier ones.
        """
        chosen = np.arange(self.count) if picks is None else np.asarray(picks)
        passes, width = len(chosen), int(slots.max(initial=0))
        printed = {Output.DRAWS: passes, Output.FOR_LOO: rank + 2, Output.FOR_INTERVAL: 6}[output]
        check_memory(1, printed, width)
        table, totals = np.empty((width, printed)), np.zeros((TOTALS, printed))
        jobs = _jobs(passes, width, slots.size, noise, output == Output.DRAWS, in_turn)
        settings = {"output": output, "rank": rank, "in_turn": int(in_turn)}
        each_mode = np.broadcast_to(np.asarray(modes, int), passes)
        companion = Program(self.companion.source, f"{self.program.name}, for checks")
        progress = Progress(None)
        with (
            open_session(companion, {}, self.seed, progress) as session,
            progress.bar(self.purpose, len(jobs)) as advance,
        ):

            def work(job: _Job) -> None:
                own = np.where(
                    (slots > job.columns.start) & (slots <= job.columns.stop),
                    slots - job.columns.start + TOTALS,
                    0,
                )
                found = self._run(
                    session, job, each_mode[job.passes], chosen[job.passes], own, printed, settings
                )
                figures = job.passes if output == Output.DRAWS else slice(None)
                totals[:, figures], table[job.columns, figures] = found[:TOTALS], found[TOTALS:]
                advance(1)

            session.scratch.each(work, jobs, min(usable_cores(), _MAX_PROCESSES, len(jobs)))
        return Printed(table.T, totals.T)

    def _run(
        self,
        shared: Session,
        job: _Job,
        modes: Indices,
        picks: Indices,
        slots: Indices,
        printed: int,
        settings: dict[str, int],
    ) -> Array:
        needed, picks = np.unique(picks, return_inverse=True)
        parts = [self.draws[name][needed].reshape(len(needed), -1) for name in self.draws]
        draws = np.concatenate([np.empty((len(needed), 0)), *parts], axis=1)
        wanted = np.flatnonzero(np.atleast_2d(slots).any(axis=0)) + 1
        width = TOTALS + job.columns.stop - job.columns.start
        printed = len(picks) if settings["output"] == Output.DRAWS else printed
        is_random = self.program.facts.has_random_data  # which need the fit's seed
        own = settings | {
            "passes": len(picks),
            "draw_count": len(draws),
            "scalars": draws.shape[1],
            "terms": slots.size,
            "width": width,
            "from": wanted.min(initial=slots.size + 1),
            "to": wanted.max(initial=0),
            "skipped": job.seed % 1_000_003 if is_random else 0,
            "printed": printed,
            "modes": modes,
            "picks": picks + 1,
            "draws": draws,
            "slots": slots.ravel(),
        }
        values = {
            **self.values,
            **{FITTED + name: self.fitted[name] for name in self.companion.fitted},
        }
        values |= {f"bkc_{name}": np.asarray(value) for name, value in own.items()}
        session = replace(shared, data_file="none")
        session.set_data(values)
        rows = session.scratch.folder / f"{session.data_file}.csv"
        csv_files.write_table(rows, ["bkc_column"], np.arange(1.0, width + 1)[:, None])
        method = method_arguments("GenerateQuantities", [rows.name])
        try:
            [path] = session.run_chains(method, {1: {}}, seed=self.seed if is_random else job.seed)
        except DataError as error:
            raise RunError(str(error).removeprefix("Stan refused the data: ")) from None
        found = np.empty((width, printed))
        csv_files.read_into(path, found, range(printed))
        for spent in (path, path.with_name(session.data_file)):
            spent.unlink()
        return found


class RunError(ModelError):
    """Stan raised an error in a companion. The message has the user's line."""


def _jobs(
    passes: int, width: int, terms: int, noise: int, prints_all: bool, in_turn: bool
) -> list[_Job]:
    """The same for any number of cores, so that the random numbers are too."""
    by_column, by_pass = 1, 1
    if passes * width > MANY_NUMBERS and not in_turn:
        by_column = min(2 * -(-passes * width // (2 * _PER_PROCESS)), width)
    elif prints_all and passes * terms * (terms if in_turn else 1) > _WORTH_SHARING:
        by_pass = min(4, passes)
    random = np.random.default_rng(noise)
    return [
        _Job(slice(*own), slice(*columns), int(random.integers(2**31)))
        for own in pairwise(np.linspace(0, passes, by_pass + 1).astype(int).tolist())
        for columns in pairwise(np.linspace(0, width, by_column + 1).astype(int).tolist())
    ]
