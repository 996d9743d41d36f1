"""Check data against the data block before anything is compiled, and report all faults at once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.data.inputs import Data
from bayeskit.data.labels import Labeller
from bayeskit.data.tables import gather
from bayeskit.data.values import Subject, check_bounds, check_shape, to_array
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import Expression, named, solve
from bayeskit.language.program import CHECKS_SWITCH, NEW, PRIOR_SWITCH, Program


@dataclass(frozen=True)
class StanData:
    """Values as Stan will read them, the labels of each size, and the columns that were used.

    A value is an array or, for tuples, the nested lists and dicts of Stan's JSON.
    """

    values: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, str | list[str]] = field(default_factory=dict)

    def column_of(self, name: str) -> str:
        """What the user calls a variable."""
        column = self.columns.get(name)
        return column if isinstance(column, str) else name


def check_data(
    program: Program,
    data: Data,
    defaults: Mapping[str, Any],
    labels: Mapping[str, list[str]] | None = None,
) -> StanData:
    """`defaults` are values, or functions of the values declared earlier. `labels` are fixed."""
    inputs = gather(data, program)
    faults = inputs.faults
    inputs.values |= _predict_at_observed(program, inputs.values, defaults)
    labeller = Labeller(program, inputs, labels or {})
    subjects = {n: Subject(variable, inputs.columns.get(n)) for n, variable in program.data.items()}
    values = {name: value for name, value in inputs.values.items() if name not in program.data}
    for name, variable in program.data.items():
        if name in inputs.values and variable.base != "tuple":
            with _noting(faults, name):
                value = labeller.coded(subjects[name])
                array = to_array(value, subjects[name], allow_nan=name in data.allow_nan)
                values[name] = labeller.aligned(name, array)
    inferred = _infer_sizes(program, inputs.values, values, labeller.labels, defaults, faults)
    missing: list[Declaration] = []
    for name, variable in program.data.items():
        with _noting(faults, name):
            if name in faults:
                continue
            if name in inputs.values and variable.base == "tuple":
                values[name] = check_value(inputs.values[name], variable, values, data.allow_nan)
            elif name in values:
                array, shape = values.pop(name), variable.shape(values)
                if name in defaults and not array.ndim:  # one prior for all entries
                    array = np.full([size or 0 for size in shape], array)
                array = check_shape(array, variable, values, inferred)
                check_bounds(array, subjects[name], values)
                values[name] = array
            elif name in defaults:
                # A computed default may rest on a variable whose fault is reported.
                if not (callable(defaults[name]) and (faults or missing)):
                    values[name] = _default(variable, defaults[name], values)
            elif not _fill(variable, values):
                missing.append(variable)
    faults |= _misspelt_defaults(program, data, defaults.keys() - inputs.values.keys())
    problems = [*_missing(program, missing, faults, inputs.unused), *faults.values()]
    if len(problems) > 1:
        raise DataError(f"The data have {len(problems)} faults:\n- " + "\n- ".join(problems))
    if problems:
        raise DataError(problems[0])
    return StanData(values, labeller.labels, labeller.columns | inputs.columns | data.made_from)


def _predict_at_observed(
    program: Program, given: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """With no `_new` data, `x_new` is `x`. Empty would be cheaper, but crashes Stan's `_rng`s."""
    if any(name in given or name in defaults for name in program.prediction_inputs):
        return {}
    stems = {name: name.removesuffix(NEW) for name in program.prediction_inputs}
    return {
        name: given[stem]
        for name, stem in stems.items()
        if stem in given.keys() & program.data.keys()
        and len(program.data[stem].sizes) == len(program.data[name].sizes)
    }


@contextmanager
def _noting(faults: dict[str, str], name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        faults.setdefault(name, str(error))


def _infer_sizes(
    program: Program,
    given: Mapping[str, Any],
    values: dict[str, Any],
    labels: Mapping[str, list[str]],
    defaults: Mapping[str, Any],
    faults: dict[str, str],
) -> dict[str, str]:
    """Add the sizes that were not given to `values`, and return where each came from."""
    origins = {}

    def settle(size: Expression, length: int, origin: str) -> None:
        solution = solve(size, length, values)
        if solution and solution[0] in program.sizes and solution[0] not in given:
            values[solution[0]] = np.asarray(solution[1])
            origins[solution[0]] = origin

    # Vectors first: of a vector and a matrix that disagree, the matrix is the likelier transposed.
    variables = sorted(program.data.values(), key=lambda variable: len(variable.sizes))
    for is_last, variable in product((False, True), variables):  # one size may give another
        if variable.base == "tuple" and isinstance(given.get(variable.name), list):
            for size in variable.sizes[:1]:
                settle(size, len(given[variable.name]), variable.name)
        elif variable.name in values:
            shape = values[variable.name].shape
            if shape == (0,) and is_last:  # [] stands for any empty shape
                shape *= len(variable.sizes)
            if len(shape) == len(variable.sizes):
                for size, length in zip(variable.sizes, shape, strict=True):
                    settle(size, length, variable.name)
    for dim in labels:
        settle(named(dim), len(labels[dim]), "its labels")
        is_coded = any(
            variable.indexes == dim and variable.name in values for variable in variables
        )
        if is_coded and dim in given and np.any(values.get(dim) != len(labels[dim])):
            faults.setdefault(
                dim,
                f"{dim} is {given[dim]}, but it has {len(labels[dim])} labels: "
                f"{listing(labels[dim])}. Leave {dim} out, or pass a full Categorical.",
            )
    for dim in program.sizes - values.keys() - given.keys() - defaults.keys():
        names = [v.name for v in variables if v.indexes == dim and v.name in values and v.sizes]
        codes = np.unique(np.concatenate([np.zeros(0, int), *(values[n].ravel() for n in names)]))
        if codes.size:
            settle(named(dim), int(codes[-1]), names[0])
            if codes[0] > 0 and codes.size < codes[-1]:
                faults[dim] = (
                    f"{names[0]} has codes up to {codes[-1]}, but only {codes.size} of them occur, "
                    f"so {dim} is not clear. Give {dim} or, if the numbers are labels, say so with "
                    f"bayeskit.Data(table, labels=<their column>) or pandas.Categorical."
                )
    return origins


def _default(variable: Declaration, default: Any, values: Mapping[str, Any]) -> Any:
    value = default(values) if callable(default) else default
    return check_value(value, variable, values, allow_nan={variable.name})


def _misspelt_defaults(program: Program, data: Data, defaulted: set[str]) -> dict[str, str]:
    """Undeclared keys are ignored, but not one that was surely meant to override a default."""
    keys = data.values.keys() - program.data.keys() - program.outputs.keys()
    near = {key: suggestion(key, defaulted - program.sizes, likeness=0.77) for key in sorted(keys)}
    return {key: f"The data block has no {key}.{hint}" for key, hint in near.items() if hint}


def _fill(variable: Declaration, values: dict[str, Any]) -> bool:
    """Supply a switch or an empty variable that was left out. Return whether it is one."""
    name, shape = variable.name, variable.shape(values)
    if name in (PRIOR_SWITCH, CHECKS_SWITCH) and not shape:
        values[name] = np.asarray(0)
    elif 0 in shape:
        values[name] = np.zeros([max(n or 0, 0) for n in shape], int if variable.indexes else float)
    return name in values


def _missing(
    program: Program, missing: list[Declaration], faults: Mapping[str, str], unused: list[str]
) -> list[str]:
    absent = [*missing, *(program.data[name] for name in faults if name in program.data)]
    would_follow = {t for v in absent for size in (*v.sizes, v.upper) if size for t in size.names}
    lines = []
    for variable in missing:
        if variable.name not in would_follow & program.sizes:
            hint = suggestion(variable.name, unused).replace("Did you mean", "Is it")
            lines.append(f"{variable.name} is missing; it is declared {variable}.{hint}")
    if lines and unused:
        lines[-1] += (
            f"\n  Given but not declared: {listing(unused, 20)}. To use a column for a variable, "
            "pass bayeskit.Data(table, <variable>=<column, or list of columns>), or --map on the "
            "command line."
        )
    return lines


def check_value(
    value: Any, variable: Declaration, values: Mapping[str, Any], allow_nan: set[str]
) -> Any:
    """Check one value, of any type, that has no labels and gives no sizes."""
    if variable.base != "tuple":
        allowed = variable.name.partition(".")[0].partition("[")[0] in allow_nan
        array: NDArray[Any] = to_array(value, Subject(variable), allow_nan=allowed)
        array = check_shape(array, variable, values, {})
        check_bounds(array, Subject(variable), values)
        return array
    if isinstance(value, Mapping) and not variable.sizes:
        value = [value.get(str(n), value.get(n)) for n in range(1, len(value) + 1)]
    length = variable.shape(values)[0] if variable.sizes else len(variable.members)
    if not isinstance(value, list | tuple | np.ndarray) or length not in (None, len(value)):
        raise DataError(f"{variable.name} must have {length} parts, as it is declared {variable}.")
    if variable.sizes:
        element = replace(variable, sizes=variable.sizes[1:])
        return [
            check_value(part, replace(element, name=f"{variable.name}[{n}]"), values, allow_nan)
            for n, part in enumerate(value, 1)
        ]
    return {
        str(n): check_value(part, replace(member, name=f"{variable.name}.{n}"), values, allow_nan)
        for n, (part, member) in enumerate(zip(value, variable.members, strict=True), 1)
    }
