"""Refuse a program whose posterior is surely improper, because a parameter is never used."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayeskit.errors import ModelError
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import evaluate
from bayeskit.language.program import Program

# A flat density on one of these is proper.
_BOUNDED_TYPES = {
    "simplex",
    "unit_vector",
    "corr_matrix",
    "cholesky_factor_corr",
    "row_stochastic_matrix",
    "column_stochastic_matrix",
}


def refuse_unused_parameters(program: Program, values: Mapping[str, Any]) -> None:
    if program.facts.has_undeclared_names:  # its use may be misspelt, which stanc will say
        return
    lines = []
    for name, variable in program.parameters.items():
        if name in program.facts.unused_parameters and is_unbounded(variable, values):
            place = program.source.place(variable.position)
            lines += [f"The parameter {name} is unused, in {place}:", program.source.excerpt(place)]
    if lines:
        lines.append(
            "No prior or likelihood rests on it, so its density is flat over an infinite range. "
            "The posterior is then improper: it has no finite area, and the chains would drift "
            "away. Delete the parameter, use it in the model, or give it a prior."
        )
        raise ModelError("\n".join(lines))


def is_unbounded(variable: Declaration, values: Mapping[str, Any]) -> bool:
    """False too where only Stan can tell, as for a size that it must work out."""
    shape = variable.shape(values)
    if not all(shape) or variable.element in _BOUNDED_TYPES:
        return False
    if variable.members:
        return any(is_unbounded(member, values) for member in variable.members)
    if variable.element.startswith("sum_to_zero"):
        return 1 not in shape  # then all of it is 0
    if not variable.lower or not variable.upper:
        return True
    bounds = (evaluate(bound, values) for bound in (variable.lower, variable.upper))
    return any(bound is not None and np.isinf(bound).any() for bound in bounds)
