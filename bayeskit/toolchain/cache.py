"""Builds: each is made once under a lock, published whole, and evicted when idle."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple
from zlib import crc32

from bayeskit.errors import ToolchainError
from bayeskit.home import home, private_folder, writing_home
from bayeskit.processes import Scratch

DEFAULT_LIMIT_MB = 3000
_MANIFEST = "manifest.json"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class Build(NamedTuple):
    """A finished build in the cache."""

    folder: Path
    title: str
    size: int
    last_used: float


def key_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[IO[str]]:
    """Hold a lock that the system releases however the process ends.

    Without `wait`, raise BlockingIOError if another holds it.
    """
    import fcntl  # not at the top: Windows has none, and saved fits load there

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    if not wait:
        mode |= fcntl.LOCK_NB
    while True:
        with writing_home():
            file = path.open("a+")  # NFS wants read access for a shared lock, and write otherwise
        with file:
            try:
                fcntl.flock(file, mode)
            except OSError as error:
                if error.errno == errno.ESTALE:  # how NFS reports that it was evicted
                    continue
                if error.errno in _NO_LOCKS:
                    raise ToolchainError(
                        f"The file system of {home()} cannot lock files. Set BAYESKIT_HOME to a "
                        "folder on another, such as a local disk."
                    ) from None
                raise
            if _is_at(path, file):  # else it was evicted while we waited
                try:
                    yield file
                finally:
                    fcntl.flock(file, fcntl.LOCK_UN)  # closing leaves it to forked children
                return


def _is_at(path: Path, file: IO[str]) -> bool:
    """A count of links would not tell: NFS renames a file that is deleted while it is open."""
    try:
        return os.path.samestat(path.stat(), os.fstat(file.fileno()))
    except OSError:
        return False


@contextmanager
def use(key: str, title: str, build: Callable[[Scratch, Path], None]) -> Iterator[Path]:
    """Yield the entry's folder, safe from eviction. `build` fills it if missing or damaged."""
    folder = private_folder("builds") / key
    with locked(folder.with_suffix(".in-use"), shared=True) as in_use:
        os.utime(in_use.fileno())
        if not _is_whole(folder):
            with locked(folder.with_suffix(".building")), writing_home():
                if not _is_whole(folder):
                    _publish(folder, title, build)
                    trim(_limit())
        yield folder


def _publish(folder: Path, title: str, build: Callable[[Scratch, Path], None]) -> None:
    with Scratch(folder.parent) as scratch:
        draft = scratch.folder / "entry"
        draft.mkdir()
        build(scratch, draft)
        (draft / _MANIFEST).write_text(json.dumps({"title": title, "files": _fingerprints(draft)}))
        if folder.exists():
            folder.rename(scratch.folder / "damaged")
        draft.rename(folder)


def _fingerprints(folder: Path) -> dict[str, list[int]]:
    files = ((path, path.stat()) for path in folder.iterdir() if path.name != _MANIFEST)
    return {
        path.name: _fingerprint(path, found.st_ino, found.st_size, found.st_ctime_ns)
        for path, found in files
    }


@lru_cache(maxsize=256)
def _fingerprint(path: Path, _inode: int, size: int, _changed: int) -> list[int]:
    """Size, permission to run and checksum. A file is read again only if it has changed."""
    return [size, os.access(path, os.X_OK), crc32(path.read_bytes())]


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _MANIFEST).read_text())["files"] == _fingerprints(folder))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _limit() -> int:
    megabytes = os.environ.get("BAYESKIT_CACHE_MB", str(DEFAULT_LIMIT_MB))
    if not megabytes.isdecimal():
        raise ToolchainError(f"BAYESKIT_CACHE_MB is {megabytes!r}, but must be a whole number.")
    return int(megabytes) * 10**6


def entries() -> list[Build]:
    """The builds in the cache, the most recently used first."""
    found = []
    for lock in (home() / "builds").glob("*.in-use"):
        folder, title, size = lock.with_suffix(""), "(unfinished)", 0
        with suppress(OSError, ValueError, LookupError, TypeError):
            size = sum(path.stat().st_size for path in folder.iterdir())
            title = json.loads((folder / _MANIFEST).read_text())["title"]
        with suppress(FileNotFoundError):
            found.append(Build(folder, title, size, lock.stat().st_mtime))
    return sorted(found, key=lambda entry: -entry.last_used)


def trim(limit: int) -> None:
    """Evict idle entries, the least recently used first, until `limit` bytes or fewer remain."""
    listed = entries()
    total = sum(entry.size for entry in listed)
    for entry in reversed(listed):
        if total <= limit and entry.size:
            continue
        lock = entry.folder.with_suffix(".in-use")
        with suppress(BlockingIOError), locked(lock, wait=False):
            shutil.rmtree(entry.folder, ignore_errors=True)
            entry.folder.with_suffix(".building").unlink(missing_ok=True)
            lock.unlink()
            total -= entry.size
