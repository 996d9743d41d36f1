"""BAYESKIT_HOME, where the toolchain, compiled programs and parsed programs are kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayeskit.errors import ToolchainError


def home() -> Path:
    if chosen := os.environ.get("BAYESKIT_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_cache_path

    return user_cache_path("bayeskit")


@contextmanager
def writing_home() -> Iterator[None]:
    """Explain a full disk or an unwritable home."""
    try:
        yield
    except OSError as error:
        raise ToolchainError(
            f"Cannot write to {home()}: {error.strerror or error}. Free some space there, or set "
            "BAYESKIT_HOME to a folder that you can write to."
        ) from None


def private_folder(name: str) -> Path:
    """A folder of the home that only this user can enter: what it holds gets executed."""
    folder = home() / name
    with writing_home():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if not hasattr(os, "getuid") or status.st_uid != os.getuid():
            raise ToolchainError(
                f"{folder} belongs to another user, so its programs cannot be trusted. Set "
                "BAYESKIT_HOME to a folder of your own."
            )
        if status.st_mode & 0o077:
            folder.chmod(0o700)
    return folder
