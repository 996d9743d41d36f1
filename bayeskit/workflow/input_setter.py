"""The fitted data, with one input set to the same value in every row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import fold
from bayeskit.data.keys import as_text
from bayeskit.errors import OptionError, listing, suggestion
from bayeskit.posterior.result import Result

_POINTS = 12
_FEW_VALUES = 6


class InputSetter:
    """Sets an input in every variable that has it: a vector, or columns of a matrix."""

    def __init__(self, result: Result, name: str) -> None:
        self._data, self._name = result.data, name
        self._setters: dict[str, Callable[[Any], NDArray[Any]]] = {}
        self._seen: NDArray[Any] = np.zeros(0)
        self._labels: list[str] = []
        known, picks = [], Layout(result.program).picks
        for variable, own in result.program.data.items():
            if variable in result.program.prediction_inputs or not own.dims or own.members:
                continue
            names = [variable, self._data.column_of(variable)]
            headers = self._headers(variable, own.dims)
            known += [
                *names,
                *(part.partition("=")[0] for header in headers for part in header.split(":")),
            ]
            if fold(name) in map(fold, names) and (
                len(own.dims) == 1 or not self._data.columns.get(variable)
            ):
                self._add_whole(variable, picks.get(variable, ""))
            else:
                self._add_columns(variable, headers)
        if not self._setters:
            hint = suggestion(name, known) or f" It has {listing(dict.fromkeys(known), 20)}."
            raise OptionError(f"The fit has no input {name!r}.{hint}")
        self.variables = list(self._setters)
        distinct = np.unique(self._seen)
        self.is_real = not self._labels and (self._seen.dtype.kind == "f" and len(distinct) > 2)
        if self._labels or len(distinct) <= _FEW_VALUES:
            self.values = self._labels or distinct.tolist()
        else:
            grid = np.linspace(distinct[0], distinct[-1], _POINTS)
            self.values = (grid if self.is_real else np.unique(grid.round().astype(int))).tolist()

    def _headers(self, variable: str, dims: tuple[str, ...]) -> list[str]:
        if len(dims) != 2:
            return []
        numbered = [f"{variable}[{n + 1}]" for n in range(self._data.values[variable].shape[1])]
        return self._data.labels.get(dims[1], numbered)

    def _add_whole(self, variable: str, axis: str) -> None:
        fitted = self._seen = self._data.values[variable]
        self._labels = self._data.labels.get(axis, [])
        self._setters[variable] = lambda value: np.full_like(
            fitted, self._number(value, fitted.dtype.kind == "i")
        )

    def _add_columns(self, variable: str, headers: list[str]) -> None:
        fitted = self._data.values[variable]
        terms = [
            [header] if fold(header) == fold(self._name) else header.split(":")
            for header in headers
        ]
        own = {
            part
            for term in terms
            for part in term
            if fold(self._name) in (fold(part), fold(part.partition("=")[0]))
        }
        if not own:
            return
        stem = min(own).partition("=")[0]
        self._labels = self._data.labels.get(f"{variable}:{stem}", [])
        if (
            missing := {part for term in terms if own & set(term) for part in term}
            - own
            - set(headers)
        ):
            raise OptionError(
                f"{self._name} is multiplied by {listing(missing)}, whose own values the fit does "
                "not hold."
            )
        self._seen = fitted[:, headers.index(min(own))] if min(own) in headers else np.arange(2.0)

        def setter(value: Any) -> NDArray[Any]:
            number, matrix = self._number(value, is_whole=False), fitted.copy()
            level = f"{stem}={self._labels[int(number) - 1]}" if self._labels else ""
            columns = dict(zip(headers, fitted.T, strict=True))
            columns |= {
                part: np.full(len(fitted), part == level if level else number) for part in own
            }
            for place, term in enumerate(terms):
                if own & set(term):
                    matrix[:, place] = np.prod([columns[part] for part in term], axis=0)
            return np.asarray(matrix)

        self._setters[variable] = setter

    def _number(self, value: Any, is_whole: bool) -> float:
        if self._labels:
            [label] = as_text(pd.Index([value]))
            if label not in self._labels:
                raise OptionError(f"{self._name} has no {label!r}. It has {listing(self._labels)}.")
            return self._labels.index(label) + 1
        if (
            not isinstance(value, int | float | np.number)
            or not np.isfinite(value)
            or (is_whole and float(value) % 1)
        ):
            raise OptionError(
                f"{self._name} takes {'whole ' if is_whole else ''}numbers, not {value!r}."
            )
        return float(value)

    def at(self, value: Any) -> dict[str, NDArray[Any]]:
        return {variable: setter(value) for variable, setter in self._setters.items()}
