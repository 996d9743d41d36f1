"""Write a file so that an interruption leaves the earlier one intact."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bayeskit.errors import DataError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".bayeskit-{secrets.token_hex(6)}.partial")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        with draft.open("ab") as file:  # Windows syncs only what is open for writing
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
