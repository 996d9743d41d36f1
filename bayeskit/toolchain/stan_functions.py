"""The built-in functions of Stan, as its compiler lists them."""

import re
from functools import cache
from typing import NamedTuple

from bayeskit.errors import ToolchainError
from bayeskit.processes import Scratch
from bayeskit.progress import Progress
from bayeskit.toolchain.discovery import find_toolchain

_SIGNATURE = re.compile(r"(\w+)\((.*)\) => (.+)")
# A type may hold commas: `array[,] real`, or a tuple's or a function's own parentheses.
_TYPE = re.compile(r"(?:\((?:[^()]|\([^()]*\))*\)|\[,*\]|[^,])+")


class Signature(NamedTuple):
    arguments: tuple[str, ...]
    returns: str


@cache
def stan_functions() -> dict[str, list[Signature]]:
    """Every overload of every function, by name."""
    stanc = find_toolchain(Progress(None)).stanc
    lines: list[str] = []
    with Scratch() as scratch:
        finished = scratch.run([stanc, "--dump-stan-math-signatures"], on_line=lines.append)
    if finished.status:
        raise ToolchainError(f"{stanc} cannot list Stan's functions:\n{finished.output}")
    functions: dict[str, list[Signature]] = {}
    for found in filter(None, map(_SIGNATURE.match, lines)):
        arguments = tuple(map(str.strip, _TYPE.findall(found[2])))
        functions.setdefault(found[1], []).append(Signature(arguments, found[3]))
    return functions
