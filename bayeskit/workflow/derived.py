"""New variables from a fit's own, and the probability of an event."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.data.indexes import Layout
from bayeskit.errors import OptionError, UnknownNameError, listing, suggestion
from bayeskit.language.program import LOG_DENSITIES
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.formulas import Value, evaluate, labelled_axes
from bayeskit.posterior.result import Result
from bayeskit.workflow.checks import is_derived, with_checks

Definition = str | Callable[..., Any]


def _lookup(result: Result, name: str) -> Value:
    draws, data = with_checks(result, {name}).draws, result.data
    if name in draws.arrays:
        array, dims = draws.arrays[name], draws.dims.get(name, [])
    elif isinstance(data.values.get(name), np.ndarray) and name in result.program.data:
        array = data.values[name][None, None]
        dims = Layout(result.program).axes(result.program.data[name])
    else:
        hint = suggestion(name, draws.arrays) or f" It has {listing(draws.arrays, 20)}."
        raise UnknownNameError(f"The fit has no variable {name!r}.{hint}")
    if array.dtype.kind == "c":
        raise OptionError(
            f"{name} is complex. Pass a function to derive, which can take its parts."
        )
    return Value(array, labelled_axes(dims, array.shape[2:], data.labels))


def probability(result: Result, event: str | NDArray[np.bool_]) -> float:
    if isinstance(event, str):
        found = evaluate(event, lambda name: _lookup(result, name))
        if found.axes:
            raise OptionError(
                f"{event!r} has several elements. Name one, as summary() does, or get each one's "
                f"probability as the mean of derive(chance={event!r})."
            )
        if np.isnan(found.array).any():
            raise OptionError(f"{event!r} has NaN draws, for which it is neither true nor false.")
        if not np.isin(found.array, (0, 1)).all():
            raise OptionError(f"{event!r} is no event. Write a comparison, such as 'delta < 0'.")
        return float(found.array.mean())
    happened = np.asarray(event)
    if happened.dtype != bool or happened.size != np.prod(result.draws.shape):
        raise OptionError("The event must be true or false once for each draw.")
    return float(happened.mean())


def derive(result: Result, name: str, definition: Definition) -> Result:
    _check_name(result, name)
    if isinstance(definition, str):
        value = evaluate(definition, lambda own: _lookup(result, own))
    elif callable(definition):
        value = _by_function(result, name, definition)
    else:
        raise OptionError(f"{name} must be an expression, as in {name}='a - b', or a function.")
    array = np.broadcast_to(value.array, (*result.draws.shape, *value.array.shape[2:])).copy()
    if value.is_test and not np.isnan(array).any():
        array = array.astype(np.int64)
    labels = result.data.labels | {own.size: own.labels for own in value.axes if own.labels}
    arrays = dict(result.draws.arrays)
    last = {"lp__": arrays.pop("lp__")} if "lp__" in arrays else {}
    dims = result.draws.dims | {name: [own.size for own in value.axes]}
    text = definition if isinstance(definition, str) else ""
    return replace(
        result,
        draws=Draws(arrays | {name: array} | last, dims, labels),
        data=replace(result.data, labels=labels),
        record=replace(result.record, derived=result.record.derived | {name: text}),
    )


def _check_name(result: Result, name: str) -> None:
    if not (name.isascii() and name.isidentifier() and name[0].isalpha()) or name.endswith("__"):
        raise OptionError(f"{name!r} must be a name as Stan has them: letters, digits and _.")
    program = result.program
    is_taken = name in {*result.draws.arrays, *program.outputs, *program.data, *LOG_DENSITIES}
    if is_taken or is_derived(program, name):
        raise OptionError(f"The fit already has {name}. Choose another name.")


class _Variables:
    """What a function of one argument gets. It notes the variables that are read."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.read: list[Value] = []

    def __getitem__(self, name: str) -> Any:
        draws = with_checks(self._result, {name.partition("[")[0]}).draws
        if name in draws.arrays and draws.arrays[name].dtype.kind != "c":
            self.read.append(_lookup(self._result, name))
        return draws.pooled(name)


def _by_function(result: Result, name: str, function: Callable[..., Any]) -> Value:
    variables, shape = _Variables(result), result.draws.shape
    given = inspect.signature(function).parameters.values()
    wanted = [own.name for own in given if own.default is own.empty]
    if len(wanted) == 1 and not result.draws.members(wanted[0]):
        found = np.asarray(function(variables))
    else:
        found = np.asarray(function(**{own: variables[own] for own in wanted}))
    if found.shape[:1] != (np.prod(shape),) or found.dtype.kind not in "biuf":
        raise OptionError(
            f"The function for {name} must return numbers with a row for each of the "
            f"{np.prod(shape):,} draws, not the shape {found.shape}. It gets all draws at once, so "
            "write theta[:, 0] for the first entry."
        )
    array = found.astype(float if found.dtype.kind == "f" else np.int64).reshape(
        *shape, *found.shape[1:]
    )
    alike = [own.axes for own in variables.read if own.array.shape == array.shape]
    if alike and all(own == alike[0] for own in alike):
        return Value(array, alike[0])
    return Value(array, labelled_axes([], array.shape[2:], {}))
