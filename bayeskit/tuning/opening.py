"""Build a program and its rewrite side by side, and put the rewrite to work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bayeskit.cmdstan.session import Session, open_session
from bayeskit.errors import ToolchainError
from bayeskit.language.facts import recall, store
from bayeskit.language.program import Program
from bayeskit.limits import usable_cores
from bayeskit.processes import Scratch
from bayeskit.progress import Progress
from bayeskit.rewrites.description import Rewrite
from bayeskit.toolchain.build import executable
from bayeskit.toolchain.discovery import find_toolchain
from bayeskit.tuning.rewritten import Rewritten

_NO_COMPILE = "it did not compile"


class Built(NamedTuple):
    """`fault` says why there is no rewrite, unless there was nothing to gain."""

    rewrite: Rewrite | None = None
    fault: str = ""


def build_both(program: Program, progress: Progress, *, threads: bool = False) -> Built:
    if program.bundled:  # those are standardised by hand
        return Built()
    key = f"rewrite {program.written.name} {program.written.code} {threads}"
    built: Built | None = recall(key)
    if built is not None:
        return built
    toolchain = find_toolchain(progress)
    _ = program.tree  # a syntax error is raised here, and not in both threads

    def build(is_rewritten: bool) -> Built:
        if not is_rewritten:
            with executable(toolchain, program, progress, threads=threads):
                return Built()
        from bayeskit.rewrites.sampling import rewrite_for_sampling

        try:
            if rewrite := rewrite_for_sampling(program):
                with executable(
                    toolchain, _as_program(rewrite, program), Progress(False), threads=threads
                ):
                    pass
        except (ToolchainError, OSError):
            return Built(fault=_NO_COMPILE)
        except Exception as error:  # whatever we failed to understand, the user's program runs
            return Built(fault=f"it could not be written ({type(error).__name__})")
        return Built(rewrite)

    with Scratch() as scratch:
        _, built = scratch.each(build, [False, True], min(usable_cores(), 2))
    if built.fault != _NO_COMPILE:  # which may have been for want of memory or disk
        store(key, built)
    return built


@contextmanager
def open_rewritten(rewrite: Rewrite, written: Session, header: list[str]) -> Iterator[Rewritten]:
    """`header` is that of the user's program."""
    program = _as_program(rewrite, written.program)
    with open_session(program, {}, written.seed, written.progress, written.threads) as session:
        yield Rewritten(rewrite, written, session, header)


def _as_program(rewrite: Rewrite, program: Program) -> Program:
    return Program(rewrite.source, f"{program.name}, rewritten")
