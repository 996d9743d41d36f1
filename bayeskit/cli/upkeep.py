"""The commands that look after the toolchain and the cache."""

import os
import time

from bayeskit import home
from bayeskit.errors import ToolchainError
from bayeskit.progress import Progress
from bayeskit.toolchain import cache as builds
from bayeskit.toolchain.build import precompile
from bayeskit.toolchain.discovery import candidates, find_toolchain


def setup() -> None:
    progress = Progress(True)
    toolchain = find_toolchain(progress)
    precompile(toolchain, progress)
    print(f"Ready: CmdStan {toolchain.version} in {toolchain.cmdstan}")


def doctor() -> None:
    folder, chosen = home.home(), None
    existing = next(own for own in (folder, *folder.parents) if own.exists())
    can_write = existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)
    listed = builds.entries()
    print(
        f"Home: {folder}, with {len(listed)} builds in {sum(e.size for e in listed) / 1e6:.0f} MB"
    )
    for toolchain in candidates():
        print(f"CmdStan from {toolchain.origin}: {toolchain.cmdstan}")
        if problem := toolchain.problem():
            print(f"  not usable: {problem}")
            continue
        print(f"  {'usable' if chosen else 'IN USE'}: version {toolchain.version}")
        print(
            f"  compiler: {toolchain.which(toolchain.compiler)}\n  make: {toolchain.which('make')}"
        )
        chosen = chosen or toolchain
    if not can_write:
        raise ToolchainError(
            f"Cannot write to {folder}. Set BAYESKIT_HOME to a folder of your own."
        )
    if not chosen:
        raise ToolchainError(
            "No usable CmdStan yet. Run `bayeskit setup`, or set CMDSTAN to the folder of your own."
        )
    print("All is in place.")


def cache(action: str) -> None:
    if action == "clear":
        # Imported here, as Make runs `setup` while pip is still installing NumPy.
        from bayeskit.language import facts

        before = builds.entries()
        builds.trim(0)
        facts.forget_all()
        left = len(builds.entries())
        in_use = f" {left} are in use." if left else ""
        print(f"Removed {len(before) - left} builds.{in_use}")
        return
    for entry in builds.entries():
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.last_used))
        print(f"{used} {entry.size / 1e6:7.1f} MB  {entry.title}")
