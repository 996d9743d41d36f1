"""What a fit needs to know of a program, kept on disk so that a warm fit parses nothing."""

import os
import pickle
import shutil
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from bayeskit.atomic import replacing
from bayeskit.errors import BayeskitError
from bayeskit.home import home, private_folder
from bayeskit.language.declarations import Declaration

_FOLDER = "programs"
_MAX_FILES = 1000  # a few for each program, of some kilobytes


class Facts(NamedTuple):
    """`edits` and `remarks` are those of the upgrade from the old syntax."""

    edits: dict[int, str]
    remarks: dict[int, str]
    data: dict[str, Declaration]
    parameters: dict[str, Declaration]
    transformed: dict[str, Declaration]
    generated: dict[str, Declaration]
    ordered_sizes: set[str]
    stepped_sizes: set[str]
    ordinal: set[str]
    outcomes: set[str]
    posterior_inputs: set[str]
    unused_parameters: set[str]
    random_outputs: set[str]
    has_random_data: bool
    prints: bool
    has_undeclared_names: bool


def recall(key: str) -> Any:
    """What was stored under this key by this very code, or None."""
    try:
        return pickle.loads(_path(key).read_bytes())
    except Exception:  # a damaged pickle fails in any way, and is only made again
        return None


def store(key: str, value: Any) -> None:
    """Where the home cannot be written, a program is read afresh each time."""
    with suppress(BayeskitError, OSError, RecursionError):
        path = _path(key)
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(value))
        files = sorted(path.parent.iterdir(), key=os.path.getmtime)
        for old in files[:-_MAX_FILES]:
            old.unlink()


def forget_all() -> None:
    shutil.rmtree(home() / _FOLDER, ignore_errors=True)


def _path(key: str) -> Path:
    """In a folder that only this user can write to, since a pickle is trusted like a program."""
    return private_folder(_FOLDER) / sha256(f"{key} {_version()}".encode()).hexdigest()[:32]


@cache
def _version() -> str:
    """It changes with any file that reads or rewrites programs, so nothing outlives its code."""
    names = ("language", "rewrites", "companions", "tuning")
    folders = (Path(__file__).parents[1] / name for name in names)
    files = sorted(entry.path for own in folders for entry in os.scandir(own) if entry.is_file())
    return repr([(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)])
