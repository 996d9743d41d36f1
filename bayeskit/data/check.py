"""Check data against the data block before anything is compiled, and report all faults at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.data.account import account, describe
from bayeskit.data.axes import Axes
from bayeskit.data.gather import Inputs, gather
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data
from bayeskit.data.sizes import infer_sizes
from bayeskit.data.values import Subject, check_bounds, check_shape, to_array
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import CHECKS_SWITCH, NEW, PRIOR_SWITCH, Program


@dataclass(frozen=True, repr=False)
class StanData:
    """Data as Stan will read them. Printed, they say where each variable came from.

    Attributes
    ----------
    values
        An array for each variable or, for a tuple, the nested lists and dicts of Stan's JSON.
    labels
        The labels of each size that has them, and the levels of each text predictor.
    columns
        The columns that a variable was taken from, and the column that labelled a size.
    notes
        How each variable was found and coded, in words.

    Examples
    --------
    >>> bk.Model("rate").check({"k": 5, "n": 10}).values["k"]
    array(5)
    """

    values: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, str | list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict, compare=False)

    def column_of(self, name: str) -> str:
        """Give the name that a variable has in your table.

        Parameters
        ----------
        name
            A variable of the data block.

        Returns
        -------
        str
            Its column, or else its own name.

        Examples
        --------
        >>> import pandas as pd
        >>> waits = bk.Data(pd.DataFrame({"minutes": [3.0, 1.5]}), y="minutes")
        >>> bk.Model("exponential").check(waits).column_of("y")
        'minutes'
        """
        column = self.columns.get(name)
        return column if isinstance(column, str) else name

    def __repr__(self) -> str:
        return account(self.values, self.notes)


def check_data(
    program: Program,
    data: Data,
    defaults: Mapping[str, Any],
    fitted: Mapping[str, list[str]] | None = None,
) -> StanData:
    """`defaults` are values, or functions of the values declared earlier.

    `fitted` has the labels of the fit, if these are new data for it.
    """
    layout = Layout(program)
    inputs = gather(data, program, layout, fitted)
    axes = Axes(program, layout, inputs, fitted, data.key_columns)
    values, subjects = _arrays(program, inputs, axes, data.allow_nan)
    copies = _predict_at_observed(program, inputs, defaults)
    values |= {name: values[stem].copy() for name, stem in copies.items() if stem in values}
    inputs.given |= {n: inputs.given[s] for n, s in copies.items() if program.data[s].members}
    inferred = infer_sizes(program, layout, inputs, axes, values, defaults)
    missing: list[Declaration] = []
    for name, variable in program.data.items():
        with inputs.noting_faults(name):
            if name in inputs.faults or copies.get(name) in inputs.faults:
                continue
            if name in inputs.given and variable.base == "tuple":
                given = inputs.given[name].value
                values[name] = check_value(given, variable, values, data.allow_nan)
            elif name in values:
                array, shape = values.pop(name), variable.shape(values)
                if name in defaults and not array.ndim:  # one prior for all entries
                    array = np.full([size or 0 for size in shape], array)
                array = check_shape(array, variable, values, inferred)
                check_bounds(array, subjects.get(name, Subject(variable)), values)
                values[name] = array
            elif name in defaults:
                # A computed default may rest on a variable whose fault is reported.
                if not (callable(defaults[name]) and (inputs.faults or missing)):
                    values[name] = _default(variable, defaults[name], values)
            elif not _fill(variable, values):
                missing.append(variable)
    if PRIOR_SWITCH not in program.data and np.any(data.values.get(PRIOR_SWITCH, 0)):
        inputs.faults[PRIOR_SWITCH] = f"The data block has no {PRIOR_SWITCH}. Call sample_prior."
    inputs.faults |= _misspelt_defaults(program, data, defaults.keys() - inputs.given.keys())
    _raise_faults([*_missing(program, missing, inputs), *dict.fromkeys(inputs.faults.values())])
    labels = {name: axis.keys.tolist() for name, axis in axes.settled.items()} | inputs.levels
    for name, stem in copies.items():
        pairs = zip(layout.axes(program.data[name]), layout.axes(program.data[stem]), strict=True)
        labels = {new: labels[old] for new, old in pairs if old in labels} | labels
    columns: dict[str, str | list[str]] = {n: a.column for n, a in axes.settled.items() if a.column}
    columns |= {name: given.columns for name, given in inputs.given.items() if given.columns}
    notes = describe(program, inputs, axes, inferred | copies, data.made_from)
    return StanData(values, labels, columns | data.made_from, notes)


def _arrays(
    program: Program, inputs: Inputs, axes: Axes, allow_nan: set[str]
) -> tuple[dict[str, Any], dict[str, Subject]]:
    """Each input as numbers in the order of its axes, and how to name its elements."""
    values, subjects = {}, {}
    for name, variable in program.data.items():
        if name in inputs.given and variable.base != "tuple":
            given = inputs.given[name]
            is_long = given.grid is not None and given.grid.shape != (len(given.value),)
            subject = Subject(variable, given.headers, by_row=is_long)
            with inputs.noting_faults(name):
                array = to_array(axes.coded(subject), subject, allow_nan=name in allow_nan)
                values[name], subjects[name] = axes.aligned(subject, array)
    return values, subjects


def _predict_at_observed(
    program: Program, inputs: Inputs, defaults: Mapping[str, Any]
) -> dict[str, str]:
    """With no `_new` data, `x_new` is `x`. Empty would be cheaper, but crashes Stan's `_rng`s."""
    given = inputs.given.keys() | inputs.faults.keys()
    if any(name in given or name in defaults for name in program.prediction_inputs):
        return {}
    stems = {name: name.removesuffix(NEW) for name in program.prediction_inputs}
    return {
        name: stem
        for name, stem in stems.items()
        if stem in given & program.data.keys()
        and len(program.data[stem].sizes) == len(program.data[name].sizes)
    }


def _raise_faults(problems: list[str]) -> None:
    if len(problems) > 1:
        raise DataError(f"The data have {len(problems)} faults:\n- " + "\n- ".join(problems))
    if problems:
        raise DataError(problems[0])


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


def _missing(program: Program, missing: list[Declaration], inputs: Inputs) -> list[str]:
    faults, unused = inputs.faults, inputs.unused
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
