"""Refuse a prediction for which new rows would change what the parameters were fitted against.

The test is by numbers: some fitted rows, reversed, are run together with the new rows, and each
must keep the values that it had in its own data. A random quantity can only be tested within its
noise, so for it the tree must also show that no row rests on another.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.json_input import to_json
from bayeskit.data.check import StanData
from bayeskit.errors import DataError, SamplingError, listing
from bayeskit.language.program import NEW, Program
from bayeskit.language.roles import Roles
from bayeskit.language.rows import Rows
from bayeskit.language.tree import Node
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.workflow.quantities import regenerate

_FITTED_ROWS = 100
_DRAWS = 200  # at most; fewer where that would be more than _NUMBERS numbers
_NUMBERS = 100_000
_ROUNDING = 1e-7
_MAX_SIGN_SCORE = 6  # in standard errors: chance passes it once in 500 million


def check_prediction(result: Result, data: StanData, predicted: Draws) -> None:
    program, fitted = result.program, result.data.values
    changed = [
        name
        for name, variable in program.data.items()
        if variable.sizes and to_json({name: data.values[name]}) != to_json({name: fitted[name]})
    ]
    for size, names in _by_size(program, changed).items():
        is_refitted = not program.facts.posterior_inputs.isdisjoint(names)
        if is_refitted:
            _check_replaced(result, data, predicted, size, names)
        elif not program.bundled:
            _check_added(result, data, predicted, size, names)


def _by_size(program: Program, names: list[str]) -> dict[str, list[str]]:
    """The sizes along which the new cases run."""
    found: dict[str, list[str]] = {}
    for name in names:
        dims = program.data[name].dims
        for size in [dim for dim in dims if _is_free(program, dim)] or dims[:1]:
            found.setdefault(size, []).append(name)
    return found


def _is_free(program: Program, size: str) -> bool:
    """Whether there can be any number of rows."""
    of_parameters = (
        own.names for variable in program.parameters.values() for own in variable.sizes
    )
    return size in program.sizes and not any(size in names for names in of_parameters)


def _check_replaced(
    result: Result, data: StanData, predicted: Draws, size: str, names: list[str]
) -> None:
    """For new values of data that the posterior rests on."""
    program, rows = result.program, Rows(result.program.flow, size)
    needed = program.flow.rests_on(*(Node("name", name) for name in predicted.arrays))
    own = [name for name, v in program.parameters.items() if name in needed and size in v.dims]
    if own and size not in result.data.labels:
        raise DataError(
            f"Each fitted row has its own entry of {listing(own)}, and nothing says that the new "
            f"values of {listing(names)} are of the same rows. {_way_forward(names)} Or give the "
            "rows labels, in the fit and in the new data."
        )
    outputs = _along(program, predicted, size)
    if not outputs:  # summaries of the new rows, which are sound if each row's density is
        roles = Roles(program.flow, program.sizes)
        for step, _ in roles.of_steps():
            calls = (call for call, _ in roles.densities(step.value))
            if mixing := rows.mixing_in_arguments(step, calls):
                raise _refusal(program, names, mixing)
        return
    differing = _differing(result, data, predicted, size, outputs)
    is_tested_exactly = differing is not None and not program.random_outputs.intersection(outputs)
    mixing = rows.mixing_in(differing or outputs)
    if differing or (mixing and not is_tested_exactly):
        raise _refusal(program, names, mixing)


def _check_added(
    result: Result, data: StanData, predicted: Draws, size: str, names: list[str]
) -> None:
    """For data such as `x_new`. A forecast or a joint draw may tie those rows together.

    A summary of the new inputs alone, such as `mean(x_new)`, may not.
    """
    program = result.program
    outputs = _along(program, predicted, size)
    if not outputs or size in program.ordered_sizes:
        return
    mixing = Rows(program.flow, size).mixing_in(outputs)
    mixing = [own for own in mixing if program.flow.rests_on(own).isdisjoint(program.parameters)]
    if mixing and _differing(result, data, predicted, size, outputs):
        place = program.source.place(mixing[0].start)
        raise DataError(
            f"The prediction for one new case depends on the other cases in {listing(names)}, "
            f"through {place}:\n{program.source.excerpt(place)}\n"
            "Centre and scale new values by the fitted data, as in (x_new - mean(x)) / sd(x)."
        )


def _along(program: Program, predicted: Draws, size: str) -> list[str]:
    generated = program.generated
    return [name for name in predicted.arrays if name in generated and size in generated[name].dims]


def _differing(
    result: Result, data: StanData, predicted: Draws, size: str, outputs: list[str]
) -> list[str] | None:
    """The outputs in which a row does not keep its value. None if the test cannot be run."""
    program, fitted = result.program, result.data
    axes = {name: v.dims.index(size) for name, v in program.data.items() if size in v.dims}
    try:
        old_rows, new_rows = _rows_to_mix(program, size, axes, fitted.values, data.values)
        values = dict(data.values)
        for name, axis in axes.items():
            parts = fitted.values[name].take(old_rows, axis), values[name].take(new_rows, axis)
            values[name] = np.concatenate(parts, axis)
        if _is_free(program, size):
            values[size] = np.asarray(len(old_rows) + len(new_rows))
        widest = max(np.size(fitted.values[name]) + np.size(values[name]) for name in axes)
        count = int(np.clip(_NUMBERS // widest, 4, _DRAWS))
        few = replace(result, draws=_first(result.draws, count))
        mixed = regenerate(few, replace(data, values=values, labels={}), outputs)
        before = regenerate(few, fitted, outputs, seed=0)
    except (AttributeError, ValueError, SamplingError):  # tuples, other sizes, or Stan's own checks
        return None
    differing = []
    for name in outputs:
        after, apart = mixed.arrays[name], _first(predicted, count).arrays[name]
        together = before.arrays.get(name, apart)
        axis = 2 + program.generated[name].dims.index(size)
        wanted = np.concatenate([together.take(old_rows, axis), apart.take(new_rows, axis)], axis)
        if not _agree(after, wanted, is_random=name in program.random_outputs):
            differing.append(name)
    return differing


def _rows_to_mix(
    program: Program,
    size: str,
    axes: dict[str, int],
    fitted: Mapping[str, Any],
    new: Mapping[str, Any],
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Positions among the fitted rows, and among the new rows that are to follow them."""
    name, axis = next(iter(axes.items()))
    old_rows, new_rows = (np.arange(values[name].shape[axis]) for values in (fitted, new))
    if not _is_free(program, size):  # each row must stay in its place
        return old_rows[: len(old_rows) // 2], new_rows[len(old_rows) // 2 :]
    if not len(old_rows):  # a fit with no new cases of its own
        return old_rows, new_rows[len(new_rows) // 2 :]
    return old_rows[len(old_rows) // 2 :][::-1][:_FITTED_ROWS], new_rows


def _first(draws: Draws, count: int) -> Draws:
    return replace(draws, arrays={name: own[:1, :count] for name, own in draws.arrays.items()})


def _agree(found: NDArray[Any], wanted: NDArray[Any], *, is_random: bool) -> bool:
    if found.shape != wanted.shape or np.any(np.isnan(found) != np.isnan(wanted)):
        return False
    if not is_random:
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        return np.allclose(found, wanted, _ROUNDING, _ROUNDING * scale, equal_nan=True)
    higher, lower = (found > wanted).sum(axis=1), (found < wanted).sum(axis=1)
    return bool(np.all(np.abs(higher - lower) <= _MAX_SIGN_SCORE * np.sqrt(higher + lower)))


def _refusal(program: Program, names: list[str], mixing: list[Node]) -> DataError:
    where = "."
    if mixing:
        place = program.source.place(mixing[0].start)
        where = f", through {place}:\n{program.source.excerpt(place)}"
    return DataError(
        f"New values of {listing(names)} would change what the parameters were fitted against, "
        f"since each row's prediction depends on the other rows{where}\n{_way_forward(names)}"
    )


def _way_forward(names: list[str]) -> str:
    return (
        f"Declare the new cases as data of their own, such as {names[0]}{NEW}, predict them in "
        "generated quantities, and fit again."
    )
