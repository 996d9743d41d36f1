"""How each of Stan's unconstrained coordinates maps to the declared scale.

CmdStan maps only the other way. So each coordinate's map is fitted to a few points, which works
wherever it is one of Stan's three for a scalar, with bounds, offset and multiplier that are data.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.density import Array, Density, Located

LINEAR, LOG, LOGIT = range(3)
_INVERSE_LINKS: list[Callable[[Array], Array]] = [
    lambda u: u,
    np.exp,
    lambda u: 1 / (1 + np.exp(-u)),
]
# For the coordinates whose map is not found.
_DECLARED_LINKS = {
    LOG: r"lower|upper|ordered",
    LOGIT: r"lower.*upper|upper.*lower|simplex|corr|stochastic",
}
_FIT_TOLERANCE = 1e-6  # as a share of the range of the points


@dataclass(frozen=True)
class Coordinates:
    """For each: its variable, that variable's type, and its link.

    Where `columns` is not -1, that column of the declared values is `offsets` plus `factors`
    times the inverse link.
    """

    variables: NDArray[np.str_]
    types: NDArray[np.str_]
    links: NDArray[np.int_]
    columns: NDArray[np.int_]
    offsets: Array
    factors: Array

    def are_declared(self, word: str) -> NDArray[np.bool_]:
        return np.char.find(self.types, word) >= 0

    def place(self, values: Array, point: Array) -> Array:
        """Move declared values to `point`, as far as the maps are known."""
        inverted = np.choose(self.links, [invert(point) for invert in _INVERSE_LINKS])
        known = self.columns >= 0
        placed = values.copy()
        placed[self.columns[known]] = (self.offsets + self.factors * inverted)[known]
        return placed


def fit_coordinates(density: Density, seen: Located) -> Coordinates:
    variables = np.array([variable_of(column) for column in seen.point_columns])
    parameters = density.session.program.parameters
    types = np.array([parameters[name].type_text for name in variables])
    links = np.full(len(types), LINEAR)
    for link, pattern in _DECLARED_LINKS.items():
        links[[bool(re.search(pattern, text)) for text in types]] = link
    for name, variable in parameters.items():
        rows, width = (None, None, *variable.shape(density.session.values))[-2:]
        if rows and width and re.search("cov_matrix|cholesky_factor_cov", variable.type_text):
            own = np.flatnonzero(variables == name)
            is_diagonal = np.equal(*np.tril_indices(rows, m=width))
            links[own[np.resize(is_diagonal, len(own))]] = LOG
    number_of = {column: number for number, column in enumerate(density.columns)}
    columns = np.array([number_of.get(column, -1) for column in seen.point_columns])
    values = seen.values[:, columns]
    offsets, factors = np.full((2, len(types)), np.nan)
    for link, invert in enumerate(_INVERSE_LINKS):
        offset, factor, is_exact = _straight_line(invert(seen.points), values)
        fits = is_exact & (columns >= 0) & np.isnan(factors)
        links[fits], offsets[fits], factors[fits] = link, offset[fits], factor[fits]
    # Moving a part of an ordered vector or a covariance matrix could break its constraint.
    columns[np.isin(variables, variables[np.isnan(factors)])] = -1
    return Coordinates(variables, types, links, columns, offsets, factors)


def _straight_line(x: Array, y: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
    """Offset and factor for each column, and whether the line passes through all points."""
    dx, dy = x - x.mean(axis=0), y - y.mean(axis=0)
    factor = np.sum(dx * dy, axis=0) / np.sum(dx**2, axis=0)
    factor = np.where(np.isclose(np.abs(factor), 1, rtol=1e-7), np.sign(factor), factor)
    offset = np.mean(y - factor * x, axis=0)
    offset[np.abs(offset) < 1e-12 * np.abs(factor)] = 0  # or rounding would shift a bound at 0
    is_exact = np.abs(dy - factor * dx).max(axis=0) < _FIT_TOLERANCE * np.ptp(y, axis=0)
    return offset, factor, is_exact
