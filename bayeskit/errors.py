"""Everything bayeskit raises or warns on purpose."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class BayeskitError(Exception):
    """Base of every error that bayeskit raises on purpose."""


class DataError(BayeskitError, ValueError):
    """The data, or the file that holds them, do not suit the model."""


class ModelError(BayeskitError):
    """The Stan program cannot be found, read or compiled, or lacks something asked of it."""


class ToolchainError(BayeskitError):
    """CmdStan or the compiler is missing, broken or has nowhere to write."""


class SamplingError(BayeskitError):
    """A run of Stan failed, or was refused before it began."""


class OptionError(BayeskitError, ValueError):
    """An argument has a value that makes no sense."""


class UnknownNameError(OptionError, KeyError):
    """A fit or a program has no variable of this name."""

    __str__ = Exception.__str__  # KeyError would print the message in quotes


class SamplingWarning(UserWarning):
    """The draws failed a diagnostic check and should not be trusted as they are."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, and point at the user's own line that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("bayeskit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def suggestion(name: object, known: Iterable[object], likeness: float = 0.6) -> str:
    """Return " Did you mean ...?" if one of `known` is spelt nearly like `name`, else ""."""
    by_folded = {str(candidate).casefold(): str(candidate) for candidate in known}
    near = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=likeness)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, counting those beyond the first `most`."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
