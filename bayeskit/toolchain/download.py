"""A script: install conda packages into a folder, printing progress for `install.py`.

It has a process of its own because rattler cannot be interrupted, needs an event loop, which a
notebook already runs, and leaves threads behind. Downloads go to the working directory.
"""

import asyncio
import os
import sys
from functools import partial
from pathlib import Path

import rattler
from rattler.install import InstallerReporter


class _Reporter(InstallerReporter):
    def __init__(self, sizes: dict[str, int]) -> None:
        self._sizes = sizes
        self._by_operation: dict[int, int] = {}

    def on_link_start(self, operation: int, package_name: str) -> int:
        self._by_operation[operation] = self._sizes.get(package_name, 0)
        return operation

    def on_link_complete(self, index: int) -> None:
        os.write(1, f"done {self._by_operation[index]}\n".encode())  # whole lines from any thread


async def _install(prefix: str, packages: list[str]) -> None:
    solve = partial(
        rattler.solve,
        ["conda-forge"],
        gateway=rattler.Gateway(cache_dir=Path("index").resolve()),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = await solve(packages)
    # CmdStan pins glibc's headers at 2.17, where isnan is a call that slows gradients by a tenth.
    for cmdstan in [record for record in records if record.name.normalized == "cmdstan"]:
        unpinned = [need for need in cmdstan.depends if not need.startswith("sysroot")]
        records = [cmdstan, *await solve(unpinned + packages[1:])]
    sizes = {record.name.normalized: record.size or 0 for record in records}
    print("total", sum(sizes.values()), flush=True)
    await rattler.install(
        records,
        prefix,
        cache_dir=Path("packages").resolve(),
        show_progress=False,
        reporter=_Reporter(sizes),  # type: ignore[abstract]  # the other events are ignored
    )


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors share no base class
        print("reason:", error, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an orderly shutdown
