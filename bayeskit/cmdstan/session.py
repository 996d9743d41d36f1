"""One executable, one data set and one seed, on which any of CmdStan's methods can be run."""

import math
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from bayeskit.cmdstan.console import Console
from bayeskit.cmdstan.dump_input import check_version, needs_dump, to_dump
from bayeskit.cmdstan.json_input import to_json
from bayeskit.errors import SamplingError
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program
from bayeskit.processes import Scratch
from bayeskit.progress import Progress
from bayeskit.toolchain.build import executable
from bayeskit.toolchain.discovery import find_toolchain

Start = Mapping[str, Any]  # initial values for one chain

# Stop glibc from returning memory after each gradient, which costs large models 15%.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
_MAX_PRINTED_LINES = 20
_MAX_SHARED = 4  # chains in one process, whose files are on disk together
_import_lock = threading.Lock()


@dataclass
class Session:
    """`last_exception` is the latest error that Stan survived, in the user's own lines."""

    program: Program
    values: Mapping[str, Any]
    seed: int
    progress: Progress
    scratch: Scratch
    executable: Path
    cmdstan_version: str
    threads: int
    data_file: str
    last_exception: str = ""
    opened: float = field(default_factory=time.perf_counter)
    _names: Iterator[int] = field(default_factory=count)
    _printed: Iterator[int] = field(default_factory=count)

    def write(self, values: Mapping[str, Any]) -> str:
        """Write initial values or a metric, and return the file's name."""
        suffix, text = _encoded(values, self.program.parameters, self.values)
        name = f"input{next(self._names)}{suffix}"
        (self.scratch.folder / name).write_bytes(text)
        return name

    def set_data(self, values: Mapping[str, Any]) -> None:
        suffix, text = _encoded(values, self.program.data, values)
        (self.scratch.folder / self.data_file).unlink(missing_ok=True)
        self.values, self.data_file = values, f"data{next(self._names)}{suffix}"
        (self.scratch.folder / self.data_file).write_bytes(text)

    def run(
        self, method: Sequence[str], start: Start | None = None, *, may_fail: bool = False
    ) -> Path:
        """Run CmdStan with the arguments of a method and return the output file."""
        return self.run_chains(method, {1: start or {}}, may_fail=may_fail)[0]

    def run_chains(
        self,
        method: Sequence[str],
        starts: Mapping[int, Start],
        *,
        stream: int = 0,
        seed: int | None = None,
        gradients: bool = False,
        may_fail: bool = False,
        refresh: int = 0,
        advance: Callable[[int, Path], None] | None = None,
    ) -> list[Path]:
        """Run chains with consecutive numbers in one process. Each draws what it would alone.

        Runs share the seed unless given one, so that random transformed data agree; the chain's
        number and `stream` pick the random numbers. `gradients` go beside each output, in
        `.gradients.csv`. `advance` hears of each `refresh`, with the iterations done since the last
        and the file that they went to. Names are relative because CmdStan splits paths at commas.
        With `may_fail`, a method that gives up is no error, and what it wrote is returned.
        """
        chains = list(starts)
        names = [f"output{next(self._names)}" for _ in chains]
        command = [str(self.executable), f"id={chains[0] + 1000 * stream}"]
        command += [
            "random",
            f"seed={self.seed if seed is None else seed}",
            "data",
            f"file={self.data_file}",
        ]
        if any(starts.values()):
            command.append("init=" + ",".join(map(self.write, starts.values())))
        command += ["output", "file=" + ",".join(f"{name}.csv" for name in names)]
        if gradients:
            command.append("diagnostic_file=" + ",".join(f"{name}.gradients.csv" for name in names))
        command += [f"refresh={refresh}", "sig_figs=17", *method, f"num_threads={self.threads}"]
        prints = self.program.facts.prints and 1 in chains and "method=sample" in method
        outputs = [self.scratch.folder / f"{name}.csv" for name in names]
        echo = self._echo if prints else None
        console = Console(self.program.source, chains, outputs, advance, echo)
        finished = self.scratch.run(command, env=self._environment, on_line=console.follow)
        is_excused = may_fail and finished.status > 0 and outputs[0].exists()
        if (finished.status and not is_excused) or console.lost_chain:
            raise console.failure(finished)
        if survived := re.findall(r"^Exception: (.*)", finished.output, re.MULTILINE):
            self.last_exception = self.program.source.relocate(survived[-1])
        return outputs

    def share_out(self, starts: Sequence[Start], processes: int) -> list[dict[int, Start]]:
        """Split the chains among processes, which take milliseconds to start and read the data."""
        size = 1 if self.threads > 1 else min(math.ceil(len(starts) / processes), _MAX_SHARED)
        numbered = list(enumerate(starts, 1))
        return [dict(numbered[first : first + size]) for first in range(0, len(starts), size)]

    @cached_property
    def _environment(self) -> dict[str, str]:
        return _MALLOC | dict(os.environ) | {"STAN_NUM_THREADS": str(self.threads)}

    def _echo(self, line: str) -> None:
        if next(self._printed) < _MAX_PRINTED_LINES:
            self.progress.say(line)


def _encoded(
    values: Mapping[str, Any], variables: Mapping[str, Declaration], data: Mapping[str, Any]
) -> tuple[str, bytes]:
    """The suffix and the contents of an input file."""
    if needs_dump(values, variables):
        return ".R", to_dump(values, variables, data)
    return ".json", to_json(values)


@cache
def _builders() -> ModuleType:
    """Imported late, because it takes a while. In a notebook it would ask for progress widgets."""
    with _import_lock, warnings.catch_warnings(action="ignore"):
        return import_module("cmdstanpy.cmdstan_args")


def method_arguments(method: str, *arguments: Any, **options: Any) -> list[str]:
    """Have cmdstanpy spell a method's options: Sampler, Optimize, Laplace and so on."""
    return list(getattr(_builders(), f"{method}Args")(*arguments, **options).compose(0, []))


@contextmanager
def open_session(
    program: Program,
    values: Mapping[str, Any],
    seed: int,
    progress: Progress,
    threads: int = 1,
) -> Iterator[Session]:
    toolchain = find_toolchain(progress)
    version = toolchain.version
    check_version(program, version)
    try:
        with ThreadPoolExecutor(1) as beside_the_compiler:
            data = beside_the_compiler.submit(_encoded, values, program.data, values)
            beside_the_compiler.submit(_builders)
            with (
                executable(toolchain, program, progress, threads=threads > 1) as path,
                Scratch() as scratch,
            ):
                suffix, text = data.result()
                name = f"data{suffix}"
                (scratch.folder / name).write_bytes(text)
                yield Session(
                    program, values, seed, progress, scratch, path, version, threads, name
                )
    except OSError as error:
        raise SamplingError(
            f"Cannot run Stan: {error}. It needs room in the temporary folder, which TMPDIR sets, "
            "and permission to run programs in BAYESKIT_HOME."
        ) from None
