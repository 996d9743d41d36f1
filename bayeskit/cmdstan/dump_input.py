"""Data and initial values in R's dump format, for arrays of tuples.

A compiled program reads an array of tuples with the first index changing fastest, but CmdStan
gives it those of a JSON file with the last changing fastest. And after a complex member in an
array of tuples it skips as many numbers as it has read, and so runs off the end. From JSON it
also refuses an array of one tuple. In a dump each member is one flat list, which can be laid out
just as the program reads it.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from bayeskit.data.inits import has_complex_in_array_of_tuples
from bayeskit.errors import ModelError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.language.keywords import for_stan
from bayeskit.language.program import Program
from bayeskit.toolchain.discovery import release_of

_NEWEST_CHECKED = (2, 39)  # the last CmdStan that is known to read tuples in this way


def check_version(program: Program, version: str) -> None:
    """A later CmdStan may mend its reading, and would then misread the layout here."""
    variables = program.data | program.parameters
    misread = [name for name, variable in variables.items() if _is_misread(variable)]
    if misread and release_of(version) > _NEWEST_CHECKED:
        raise ModelError(
            f"CmdStan has misread arrays of tuples like {listing(misread)}, and bayeskit cannot "
            f"tell how version {version} reads them. Use CmdStan 2.39, or declare an array for "
            "each member."
        )


def needs_dump(names: Iterable[str], variables: Mapping[str, Declaration]) -> bool:
    return any(_has_array_of_tuples(variables[name]) for name in names if name in variables)


def _has_array_of_tuples(variable: Declaration) -> bool:
    if variable.base != "tuple":
        return False
    return bool(variable.sizes) or any(map(_has_array_of_tuples, variable.members))


def _is_misread(variable: Declaration) -> bool:
    return _has_grid_of_tuples(variable) or has_complex_in_array_of_tuples(variable)


def _has_grid_of_tuples(variable: Declaration) -> bool:
    if variable.base != "tuple":
        return False
    return len(variable.sizes) > 1 or any(map(_has_grid_of_tuples, variable.members))


def to_dump(
    values: Mapping[str, Any], variables: Mapping[str, Declaration], data: Mapping[str, Any]
) -> bytes:
    """`variables` declare the values, with sizes that rest on `data`."""
    lines = [
        line
        for name, value in values.items()
        for line in _assignments(for_stan(name), variables[name], [value], (), data)
    ]
    return "\n".join([*lines, ""]).encode()


def _assignments(
    name: str,
    variable: Declaration,
    parts: list[Any],
    outer: tuple[int, ...],
    data: Mapping[str, Any],
) -> Iterator[str]:
    """`parts` has the value in each tuple of the arrays around it, whose sizes are `outer`."""
    shape = np.shape(parts[0]) if parts else ()
    if len(shape) < len(variable.sizes):  # an empty list does not show its sizes
        shape = tuple(size or 0 for size in variable.shape(data))
    if variable.base == "tuple":
        tuples = [one for part in parts for one in np.ravel(part, order="F")]
        for number, member in enumerate(variable.members, 1):
            # Output, from which a chain restarts, has no member that is empty.
            values = [one[str(number)] for one in tuples if str(number) in one]
            yield from _assignments(f"{name}.{number}", member, values, outer + shape, data)
        return
    rows = np.array([np.ravel(part, order="F") for part in parts])
    if variable.base == "complex":
        if outer:
            rows = np.concatenate([rows, np.zeros_like(rows)], axis=-1)  # what the program skips
        rows, shape = np.stack([rows.real, rows.imag], axis=-1), (*shape, 2)
    yield f"{name} <- {_spelt(rows.ravel().tolist(), outer + shape)}"


def _spelt(numbers: list[float], shape: tuple[int, ...]) -> str:
    text = ",".join(map(repr, numbers)).replace("inf", "Inf").replace("nan", "NaN")
    if not shape:
        return text
    vector = f"c({text})" if numbers else "integer(0)"
    return f"structure({vector}, .Dim = c({','.join(map(str, shape))}))"
