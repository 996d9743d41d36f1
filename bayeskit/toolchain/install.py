"""CmdStan, a compiler and make from conda-forge, in a private folder."""

import platform
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bayeskit.errors import ToolchainError
from bayeskit.home import home, private_folder, writing_home
from bayeskit.processes import Scratch
from bayeskit.progress import Advance, Progress
from bayeskit.toolchain import cache, macos

CMDSTAN_VERSION = "2.39"
_FREE_BYTES_NEEDED = 3_000_000_000
_DONE = "installed"


def prefix() -> Path:
    return home() / "toolchain" / f"cmdstan-{CMDSTAN_VERSION}"


def is_installed() -> bool:
    return (prefix() / _DONE).exists()


def install(progress: Progress, is_usable: Callable[[], bool]) -> None:
    """Install, unless another process did while we waited for the lock.

    Conda packages have their path written in, so the folder cannot be built aside and renamed.
    It is marked as finished last, and an unmarked one is started afresh.
    """
    if sys.platform == "darwin" and not macos.sdk():
        raise ToolchainError(macos.NO_SDK)
    folder = private_folder("toolchain")
    with cache.locked(folder / "lock"), writing_home():
        if is_usable():
            return
        (prefix() / _DONE).unlink(missing_ok=True)
        shutil.rmtree(prefix(), ignore_errors=True)
        if shutil.disk_usage(folder).free < _FREE_BYTES_NEEDED:
            raise OSError(f"the toolchain needs {_FREE_BYTES_NEEDED / 1e9} GB of free space")
        _download(folder, progress)
        for options in prefix().glob("bin/*.cfg"):  # Clang would split the path at a space
            options.write_bytes(options.read_bytes().replace(bytes(prefix()), b"<CFGDIR>/.."))
        (prefix() / _DONE).touch()


def _download(folder: Path, progress: Progress) -> None:
    packages = [f"cmdstan {CMDSTAN_VERSION}.*"]
    if sys.platform == "linux":
        # With precompiled headers, Clang compiles a model twice as fast as GCC.
        machine = "64" if platform.machine() == "x86_64" else platform.machine()
        packages.append(f"clangxx_impl_linux-{machine} >=21,<24")
    with Scratch(folder) as scratch, ExitStack() as bars:
        advance: list[Advance] = []

        def follow(line: str) -> None:
            word, _, number = line.strip().partition(" ")
            if word == "total":
                progress.say(
                    f"Fetching CmdStan {CMDSTAN_VERSION}, a C++ compiler and make from "
                    f"conda-forge: {int(number) / 1e6:.0f} MB to download, about 2 GB in "
                    f"{folder}. This happens once."
                )
                advance.append(bars.enter_context(progress.bar("Installing", int(number))))
            elif word == "done":
                advance[0](int(number))

        script = Path(__file__).with_name("download.py")
        finished = scratch.run([sys.executable, "-P", script, prefix(), *packages], on_line=follow)
    if finished.status:
        reason = finished.output.rpartition("reason: ")[2].strip()[-600:]
        raise ToolchainError(
            f"Could not install CmdStan from conda-forge: {reason}\n"
            "A mirror can be named in ~/.condarc. Without a network, set the environment variable "
            "CMDSTAN to the folder of an existing CmdStan (2.37 or later, after `make build`). "
            "`bayeskit doctor` checks it."
        )
