"""Which CmdStan to use, and how its own makefile says to compile against it."""

import fnmatch
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bayeskit.errors import ToolchainError
from bayeskit.processes import Scratch, refuse_windows
from bayeskit.progress import Progress
from bayeskit.toolchain import flags, install, macos

OLDEST_VERSION = (2, 37)
_FIRST_WITH_COLOURS = (2, 38)
_BUILD_VARIABLES = ("CXX", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS")
_RECIPE = """
$(info compile=$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(CXXFLAGS_PROGRAM))
$(info link=$(LINK.cpp))
$(info main=$(CMDSTAN_MAIN_O))
$(info libraries=$(LDLIBS) $(SUNDIALS_TARGETS) $(MPI_TARGETS) $(TBB_TARGETS))
$(info stanc=$(STANCFLAGS))
$(info family=$(CXX_TYPE))
recipe: ; @:
"""


def release_of(version: str) -> tuple[int, ...]:
    """The major and minor number: (2, 39) for "2.39.0"."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


class Recipe(NamedTuple):
    """The words of CmdStan's build commands, to be run in its folder.

    `ignored` are the user's flags that were taken out of them.
    """

    compile: list[str]
    link: list[str]
    main: list[str]
    libraries: list[str]
    stanc: list[str]
    family: list[str]
    ignored: list[str]


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan folder, which is only ever read. `origin` says how it was found."""

    cmdstan: Path
    origin: str

    @property
    def stanc(self) -> Path:
        return self.cmdstan / "bin" / "stanc"

    @property
    def stanc_command(self) -> list[str | Path]:
        """stanc, with its messages as plain text."""
        if self._release < _FIRST_WITH_COLOURS:
            return [self.stanc]
        return [self.stanc, "--color=never"]

    @cached_property
    def version(self) -> str:
        return self._setting("makefile", "CMDSTAN_VERSION") or ""

    @property
    def _release(self) -> tuple[int, ...]:
        return release_of(self.version)

    @cached_property
    def _conda(self) -> Path | None:
        prefix = self.cmdstan.parent.parent
        return prefix if (prefix / "conda-meta").is_dir() else None

    @property
    def _is_ours(self) -> bool:
        return self.cmdstan.parent.parent == install.prefix()

    @property
    def _needs_sdk(self) -> bool:
        return sys.platform == "darwin" and self._conda is not None

    @cached_property
    def environment(self) -> dict[str, str]:
        """For make and the compiler. A conda CmdStan needs no activation beyond this."""
        path = os.environ.get("PATH", os.defpath)
        if self._is_ours:  # nothing else may reach our builds, or a shell could change a result
            kept = {}
            path = os.defpath
        else:
            kept = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
        if self._conda:
            path = f"{self._conda / 'bin'}{os.pathsep}{path}"
        if self._needs_sdk and (sdk := macos.sdk()):
            kept["SDKROOT"] = sdk
        return {**kept, "PATH": path}

    @cached_property
    def compiler(self) -> str:
        if chosen := self._setting("make/local", "CXX") or self.environment.get("CXX"):
            return chosen
        programs = os.listdir(self._conda / "bin") if self._conda else []  # noqa: PTH208 - faster
        for pattern in ("*-conda-*-clang++", "*-apple-*-clang++", "*-conda-*-g++"):
            for found in fnmatch.filter(programs, pattern):
                return found
        return "clang++" if sys.platform == "darwin" else "g++"

    def which(self, command: str) -> str | None:
        return shutil.which(command.split()[0], path=self.environment["PATH"])

    def _setting(self, file: str, name: str) -> str | None:
        found = re.findall(rf"^{name}\s*[:?]?=\s*(.*\S)", self._read(file), re.MULTILINE)
        return found[-1] if found else None

    def _read(self, file: str) -> str:
        try:
            return (self.cmdstan / file).read_text(errors="replace")
        except OSError:
            return ""

    def problem(self) -> str | None:
        """Why this CmdStan cannot be used and how to mend it, or None."""
        if self._is_ours and not install.is_installed():
            return "it is not installed yet. The first fit installs it, as does `bayeskit setup`."
        if not self.version:
            return "there is no CmdStan in that folder. Name the folder that holds its makefile."
        if self._release < OLDEST_VERSION:
            return f"it is version {self.version}. Upgrade it to 2.37 or later."
        if not os.access(self.stanc, os.X_OK) or not any(self.cmdstan.glob("src/cmdstan/main*.o")):
            return "it has not been built. Run `make build` in it."
        for tool, command in (("make", "make"), ("the C++ compiler", self.compiler)):
            if not self.which(command):
                return f"{tool} ({command}) is not on the PATH. Install it."
        if self._needs_sdk and "SDKROOT" not in self.environment:
            return macos.NO_SDK
        return None

    def identity(self) -> tuple[object, ...]:
        """Everything about the toolchain that can change an executable."""
        tools = [self.stanc, Path(self.which(self.compiler) or self.stanc)]
        stamps = [(str(tool), tool.stat().st_size, tool.stat().st_mtime_ns) for tool in tools]
        variables = [self.environment.get(name) for name in _BUILD_VARIABLES]
        if self._needs_sdk:  # a precompiled header suits one SDK, and an update moves the link
            variables.append(os.path.realpath(self.environment.get("SDKROOT", "")))
        return self.version, stamps, self._read("make/local"), variables

    def recipe(self, scratch: Scratch, *, threads: bool) -> Recipe:
        """Ask make for the commands. We run them, so no name of the user's reaches make."""
        overrides = [f"CXX={self.compiler}", "PRECOMPILED_HEADERS=false"]
        if threads:
            overrides.append("STAN_THREADS=true")
        runtime_path = []
        if self._conda:  # its make/local holds absolute paths, which break at a space
            overrides += ["TBB_INC=../../include", "TBB_LIB=../../lib", "LDFLAGS_TBB_RPATH="]
            runtime_path = ["-Xlinker", "-rpath", "-Xlinker", str(self._conda / "lib")]
        extra = scratch.folder / "recipe.mk"
        extra.write_text(_RECIPE)
        command = ["make", "-f", "makefile", "-f", "-", "recipe", *overrides]
        finished = scratch.run(command, cwd=self.cmdstan, env=self.environment, stdin=extra)
        if finished.status:
            raise ToolchainError(f"make cannot read the CmdStan in {self.cmdstan}:\n{finished[1]}")
        lines = dict(line.partition("=")[::2] for line in finished.output.splitlines())
        words = {}
        ignored: list[str] = []
        for part in ("compile", "link", "main", "libraries", "stanc", "family"):
            is_unsafe = flags.is_unsafe_for_stanc if part == "stanc" else flags.is_unsafe_for_cpp
            given = shlex.split(lines[part])
            words[part] = [word for word in given if not is_unsafe(word)]
            ignored += filter(is_unsafe, given)
        words["libraries"] += runtime_path
        return Recipe(**words, ignored=list(dict.fromkeys(ignored)))

    def has_sound_main(self, recipe: Recipe) -> bool:
        """Whether its samplers are built, and not with inexact math from one of its makefiles."""
        from_shell = " ".join(self.environment.get(name, "") for name in _BUILD_VARIABLES).split()
        from_makefiles = set(recipe.ignored) - set(from_shell)
        is_inexact = any(map(flags.is_inexact_math, from_makefiles))
        return (self.cmdstan / recipe.main[0]).exists() and not is_inexact


def candidates() -> Iterator[Toolchain]:
    """The places where a CmdStan may be, the preferred first."""
    refuse_windows()
    if chosen := os.environ.get("CMDSTAN"):
        yield Toolchain(Path(chosen).expanduser().resolve(), "CMDSTAN")
    yield _ours()
    if conda := os.environ.get("CONDA_PREFIX"):
        for folder in Path(conda).glob("bin/cmdstan"):
            yield Toolchain(folder, "the active conda environment")
    folders = Path("~/.cmdstan").expanduser().glob("cmdstan-*")
    for folder in sorted(folders, key=lambda f: [-int(n) for n in re.findall(r"\d+", f.name)]):
        yield Toolchain(folder, "install_cmdstan")


def _ours() -> Toolchain:
    return Toolchain(install.prefix() / "bin" / "cmdstan", "bayeskit")


def find_toolchain(progress: Progress) -> Toolchain:
    """Return the first usable CmdStan, installing ours if there is none."""
    for candidate in candidates():
        problem = candidate.problem()
        if not problem:
            return candidate
        if candidate.origin == "CMDSTAN":
            progress.say(f"Not using CMDSTAN={candidate.cmdstan}: {problem}")
    install.install(progress, lambda: not _ours().problem())
    ours = _ours()  # afresh: a Toolchain remembers what it saw
    if problem := ours.problem():
        raise ToolchainError(f"The CmdStan just installed in {ours.cmdstan} is unusable: {problem}")
    return ours
