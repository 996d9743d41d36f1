"""Infer the sizes that were not given: from shapes, from labels, and last from the largest code."""

from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np

from bayeskit.data.axes import Axes
from bayeskit.data.gather import Inputs
from bayeskit.data.indexes import Layout
from bayeskit.errors import listing
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import Expression, evaluate, named, solve
from bayeskit.language.program import Program


def infer_sizes(
    program: Program,
    layout: Layout,
    inputs: Inputs,
    axes: Axes,
    values: dict[str, Any],
    defaults: Collection[str],
) -> dict[str, str]:
    """Add the sizes to `values`, and return where each came from. Faults go to `inputs`."""
    origins = {}
    spelt = _expressions(program)

    def settle(size: Expression, length: int, origin: str) -> None:
        name, value = solve(size, length, values) or ("", 0)
        variable = program.data.get(name)
        if variable and variable.base == "int" and not variable.dims and name not in inputs.given:
            values[name], origins[name] = np.asarray(value), origin

    # Vectors first: of a vector and a matrix that disagree, the matrix is the likelier transposed.
    variables = sorted(program.data.values(), key=lambda variable: len(variable.sizes))
    for is_last, variable in product((False, True), variables):  # one size may give another
        for declared, length in _lengths(variable, inputs, values, take_empty=is_last):
            settle(declared, length, variable.name)
    for name, axis in axes.settled.items():
        if len(axis.keys):
            settle(spelt.get(name, named(name)), len(axis.keys), "its labels")
    for name, picked in layout.picks.items():
        size, coding = layout.size_of[picked], axes.picked_by(name)
        is_stated = size.isdigit() or size in inputs.given
        count = int(size) if size.isdigit() else evaluate(named(size), values)
        if coding and is_stated and np.ndim(count) == 0 and count not in (None, len(coding.keys)):
            inputs.faults.setdefault(name, _miscount(name, size, count, coding.keys))
    for size in {*layout.size_of.values()} - values.keys() - inputs.given.keys() - {*defaults}:
        indexes = [v for v in variables if v.indexes == size and v.name in values and v.dims]
        codes = np.unique(np.concatenate([[], *(values[v.name].ravel() for v in indexes)]))
        if codes.size and size in program.data:
            settle(named(size), int(codes[-1]), indexes[0].name)
            if ambiguity := _ambiguity(
                indexes[0], codes.astype(int), size in program.ordered_sizes
            ):
                inputs.faults[size] = ambiguity
    return origins


def _expressions(program: Program) -> dict[str, Expression]:
    """The sizes and upper bounds of the program, by their text."""
    variables = (program.data | program.outputs).values()
    found = (own for variable in variables for own in (*variable.sizes, variable.upper))
    return {expression.text: expression for expression in found if expression}


def _lengths(
    variable: Declaration, inputs: Inputs, values: dict[str, Any], *, take_empty: bool
) -> list[tuple[Expression, int]]:
    """Each size of a variable that was given, with the length that it has there."""
    if variable.base == "tuple":
        given = inputs.given.get(variable.name)
        if given and isinstance(given.value, list) and variable.sizes:
            return [(variable.sizes[0], len(given.value))]
        return []
    shape = values[variable.name].shape if variable.name in values else ()
    if shape == (0,) and take_empty:  # [] stands for any empty shape
        shape *= len(variable.sizes)
    return (
        list(zip(variable.sizes, shape, strict=True)) if len(shape) == len(variable.sizes) else []
    )


def _miscount(index: str, size: str, count: int, labels: Collection[str]) -> str:
    groups, advice = f"{size} = {count}", f"Leave {size} out, or pass"
    if size.isdigit():
        groups, advice = size, "Pass"
    return (
        f"{index} picks from {groups} groups, but has {len(labels)} labels: {listing(labels)}. "
        f"{advice} a pandas.Categorical that has just those {count} groups as its categories."
    )


def _ambiguity(index: Declaration, codes: Any, is_ordered: bool) -> str | None:
    """Why the largest code may not be the number of groups."""
    if codes[0] < 1 and index.lower is None:
        return (
            f"{index.name} has the code {codes[0]}, and Stan counts from 1. If these are codes "
            f"that start at 0, add 1; otherwise give {index.indexes}."
        )
    if codes[0] > 0 and codes.size < codes[-1]:
        ordered = ", ordered=True" if is_ordered else ""
        return (
            f"{index.name} has codes up to {codes[-1]}, but only {codes.size} of them occur, so "
            f"{index.indexes} is not clear. Give {index.indexes} or, if the numbers are labels, "
            f"say so with bayeskit.Data(table, labels=<their column>) or "
            f"pandas.Categorical(values{ordered})."
        )
    return None
