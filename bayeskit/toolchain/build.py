"""From a program to a cached executable."""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bayeskit.errors import ModelError, ToolchainError
from bayeskit.language import foreign
from bayeskit.language.source import Source, read_source
from bayeskit.processes import Finished, Scratch
from bayeskit.progress import Progress
from bayeskit.toolchain import cache
from bayeskit.toolchain.discovery import Recipe, Toolchain

if TYPE_CHECKING:  # it needs NumPy, and Make runs `precompile` while pip is still installing that
    from bayeskit.language.program import Program

# None of these changes a result beyond rounding; tests/toolchain/test_build.py holds them to that.
# stanc gets no --O1, which changes the meaning of valid programs.
# There is no -march=native: CmdStan's prebuilt main.o fixes Eigen's alignment.
_FLAGS = ["-O3", "-w", "-fno-math-errno"]
if platform.machine() == "x86_64":
    _FLAGS.append("-msse4.2")
_CLANG_FLAGS = ["-mllvm", "-inline-threshold=1000"]  # or autodiff loops run a third slower
_PRIMER = Path(__file__).with_name("primer.stan")
_announced: set[tuple[str, str]] = set()  # the old programs that this process has told of


@contextmanager
def executable(
    toolchain: Toolchain, program: "Program", progress: Progress, *, threads: bool = False
) -> Iterator[Path]:
    """Yield the program's executable, which stays in the cache while the block runs."""
    if program.is_old and (program.written.name, program.written.digest) not in _announced:
        _announced.add((program.written.name, program.written.digest))
        progress.say(program.upgrade_notice)
    builder = _Builder(toolchain, threads, progress)
    key = cache.key_of(program.source.digest, builder.key)
    with cache.use(key, program.name, partial(builder.build_model, program)) as folder:
        yield folder / "model"


def precompile(toolchain: Toolchain, progress: Progress) -> None:
    with Scratch() as scratch:
        recipe = toolchain.recipe(scratch, threads=False)
    with _Builder(toolchain, False, progress).shared(recipe):
        pass


def check_types(toolchain: Toolchain, source: Source) -> None:
    """Have stanc judge the program, with no compiling."""
    with Scratch() as scratch:
        _translate(toolchain, scratch, source, [])


def _translate(toolchain: Toolchain, scratch: Scratch, source: Source, flags: list[str]) -> str:
    """Write model.hpp in the scratch and return stanc's warnings."""
    (scratch.folder / "model.stan").write_text(source.canonical, encoding="utf-8")
    finished = scratch.run([*toolchain.stanc_command, *flags, "model.stan"])
    # The excerpt is of the canonical text, which the user has never seen.
    message = re.sub(r" *-{20,}\n.*?-{20,}\n\n?", "", finished.output, flags=re.DOTALL).strip()
    if not finished.status:
        return source.relocate(message)
    _check_space(finished)
    headline, _, explanation = source.relocate(message).partition("\n")
    if place := source.locate(message):
        lines = [headline, source.excerpt(place), explanation, *foreign.advice(source, place)]
        raise ModelError("\n".join(lines))
    raise ModelError(f"{headline}\n{explanation}".strip())


def _check_space(finished: Finished) -> None:
    if found := re.search("No space left on device|Disk quota exceeded", finished.output):
        raise OSError(found[0])


class _Builder:
    def __init__(self, toolchain: Toolchain, threads: bool, progress: Progress) -> None:
        self._toolchain, self._threads, self._progress = toolchain, threads, progress
        primer = _PRIMER.read_text()
        self.key = cache.key_of(toolchain.identity(), threads, _FLAGS, _CLANG_FLAGS, primer)

    def shared(self, recipe: Recipe) -> AbstractContextManager[Path]:
        return cache.use(self.key, "Stan's headers", partial(self._build_shared, recipe))

    def build_model(self, program: "Program", scratch: Scratch, entry: Path) -> None:
        source = program.source
        if warnings := _translate(self._toolchain, scratch, source, []):
            self._progress.say(warnings)
        recipe = self._toolchain.recipe(scratch, threads=self._threads)
        if recipe.ignored:
            self._progress.say(f"Ignoring {' '.join(recipe.ignored)}, which can change results.")
        code, compiled = scratch.folder / "model.hpp", scratch.folder / "model.o"
        with self.shared(recipe) as shared:
            self._progress.say(f"Compiling {program.name}")
            header: list[str | Path] = ["-include", shared / "header.hpp"]
            if recipe.family == ["clang"]:
                header = ["-include-pch", shared / "header.hpp.gch"]
            if recipe.stanc:
                _translate(self._toolchain, scratch, source, recipe.stanc)
            job: list[str | Path] = ["-c", "-x", "c++", code, "-o", compiled]
            try:
                self._run(scratch, [*_optimised(recipe), *header, *job])
            except ToolchainError:  # our flags and header fail on some valid programs
                self._run(scratch, [*recipe.compile, "-w", *job])
            main = [shared / "main.o"] if (shared / "main.o").exists() else recipe.main
            objects = [compiled, *main, *recipe.libraries]
            self._run(scratch, [*recipe.link, *objects, "-o", entry / "model"])

    def _build_shared(self, recipe: Recipe, scratch: Scratch, entry: Path) -> None:
        """Build what all models have in common."""
        self._progress.say("Precompiling Stan's headers, once for all models")
        output = ["-x", "c++-header", "-o", entry / "header.hpp.gch"]
        (header := entry / "header.hpp").write_text("#include <stan/model/model_header.hpp>\n")
        if recipe.family == ["clang"]:
            _translate(self._toolchain, scratch, read_source(_PRIMER), ["--name=primer"])
            primer = (scratch.folder / "model.hpp").read_text()
            header.write_text(primer.partition("using stan_model")[0])  # less its entry points
            # As input, since Clang records a header's path and ours is about to move.
            commands = [[*_optimised(recipe), *output, "-fpch-instantiate-templates", "-"]]
        else:
            commands = [[*_optimised(recipe), *output, header]]
        if not self._toolchain.has_sound_main(recipe):
            commands.append([*recipe.compile, "-c", "src/cmdstan/main.cpp", "-o", entry / "main.o"])
        scratch.each(partial(self._run, scratch, stdin=header), commands, at_once=2)

    def _run(
        self, scratch: Scratch, command: Sequence[str | Path], stdin: Path | None = None
    ) -> None:
        toolchain = self._toolchain
        finished = scratch.run(
            command, cwd=toolchain.cmdstan, env=toolchain.environment, stdin=stdin
        )
        if finished.status:
            _check_space(finished)
            errors = re.findall(r".*(?:[Ee]rror|undefined|cannot).*", finished.output)
            reason = "\n".join(errors[:5])[:2000] or f"it ended with status {finished.status}."
            raise ToolchainError(
                f"The C++ compiler ({command[0]}) failed: {reason}\n"
                "It needs about 2 GB of memory. `bayeskit doctor` shows the toolchain in use."
            )


def _optimised(recipe: Recipe) -> list[str]:
    return recipe.compile + _FLAGS + (_CLANG_FLAGS if recipe.family == ["clang"] else [])
