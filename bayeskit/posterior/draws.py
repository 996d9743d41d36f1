"""The container of draws, and the names of its scalars."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.errors import OptionError, UnknownNameError, listing, suggestion
from bayeskit.settings import as_names

Names = str | Iterable[str] | None

_BATCH_VALUES = 2_000_000


class Scalars(NamedTuple):
    """Named scalars, with their draws as a (chain, draw, scalar) array."""

    names: list[str]
    values: NDArray[Any]


@dataclass(frozen=True)
class Draws:
    """Read-only (chain, draw, ...) arrays. `dims` names their axes; `labels` labels some of those.

    A member of a tuple is a variable of its own, named as in Stan: `pair.1`.
    """

    arrays: dict[str, NDArray[Any]]
    dims: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in self.arrays.values():
            array.flags.writeable = False

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        chains, draws = next(iter(self.arrays.values())).shape[:2]
        return chains, draws

    def axis_labels(self, variable: str) -> list[list[str] | None]:
        sizes = self.arrays[variable].shape[2:]
        dims = self.dims.get(variable, [""] * len(sizes))
        found = (self.labels.get(dim, []) for dim in dims)
        return [
            labels if len(labels) == n else None for labels, n in zip(found, sizes, strict=True)
        ]

    def names(self, variable: str, *, numbered: bool = False) -> list[str]:
        """`theta[1]` or `theta[Choate]` for each scalar, the last index changing fastest."""
        array = self.arrays[variable]
        axes = [
            (None if numbered else labels) or map(str, range(1, size + 1))
            for labels, size in zip(self.axis_labels(variable), array.shape[2:], strict=True)
        ]
        names = [f"{variable}[{','.join(i)}]" for i in product(*axes)] if axes else [variable]
        if array.dtype.kind == "c":
            return [f"{name}.{part}" for name in names for part in ("real", "imag")]
        return names

    def size(self, variable: str) -> int:
        array = self.arrays[variable]
        return math.prod(array.shape[2:]) * (2 if array.dtype.kind == "c" else 1)

    def members(self, name: str) -> list[str]:
        """The variable of this name or, for a tuple, its members."""
        return [key for key in self.arrays if key == name or key.startswith(f"{name}.")]

    def locate(self, name: str) -> list[tuple[str, slice]]:
        """Find a variable, or one scalar by its label or its number."""
        if members := self.members(name):
            return [(member, slice(None)) for member in members]
        variable = name.partition("[")[0].removesuffix(".real").removesuffix(".imag")
        if variable not in self.arrays:
            hint = suggestion(variable, self.arrays) or f" It has {listing(self.arrays, 20)}."
            raise UnknownNameError(f"The fit has no variable {variable!r}.{hint}")
        labelled = self.names(variable)
        # Labels that are numbers leave no room for positions: theta[3] would be ambiguous.
        has_numbers = any(a and any(map(str.isdigit, a)) for a in self.axis_labels(variable))
        for names in (labelled, [] if has_numbers else self.names(variable, numbered=True)):
            for spelling in (name, name.replace(", ", ",")):
                if spelling in names:
                    position = names.index(spelling)
                    return [(variable, slice(position, position + 1))]
        raise UnknownNameError(f"The fit has no {name}. It has {listing(labelled)}.")

    def array(self, name: str) -> Any:
        """A variable or one scalar as (chain, draw, ...); for a tuple, a tuple of such arrays."""
        if name in self.arrays:
            return self.arrays[name]
        if members := self.members(name):
            return tuple(self.arrays[member] for member in members)
        return self.select(name).values[..., 0]

    def pooled(self, name: str) -> Any:
        """As `array`, with the chains joined end to end."""
        found = self.array(name)
        if isinstance(found, tuple):
            return tuple(map(self.pooled, self.members(name)))
        return found.reshape(math.prod(self.shape), *found.shape[2:])

    def find(self, parameters: Names) -> list[tuple[str, slice]]:
        """None stands for everything."""
        if parameters is None:
            return [(variable, slice(None)) for variable in self.arrays]
        if not (places := [found for name in as_names(parameters) for found in self.locate(name)]):
            raise OptionError("parameters is empty. Name a variable, or leave it out for all.")
        return places

    def batches(self, parameters: Names) -> Iterator[Scalars]:
        """Small variables joined, large ones alone, so that no large array is copied."""
        waiting: list[Scalars] = []
        for variable, chosen in self.find(parameters):
            scalars = self.scalars(variable, chosen)
            if waiting and sum(s.values.size for s in [*waiting, scalars]) > _BATCH_VALUES:
                yield self._joined(waiting)
                waiting = []
            waiting.append(scalars)
        yield self._joined(waiting)

    def select(self, parameters: Names) -> Scalars:
        return self._joined(list(self.batches(parameters)))

    def scalars(self, variable: str, chosen: slice) -> Scalars:
        array = self.arrays[variable]
        if array.dtype.kind == "c":
            array = np.stack([array.real, array.imag], axis=-1)
        flat = array.reshape(*array.shape[:2], self.size(variable))
        return Scalars(self.names(variable)[chosen], flat[..., chosen])

    def _joined(self, parts: list[Scalars]) -> Scalars:
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([np.empty((*self.shape, 0)), *(p.values for p in parts)], axis=2)
        return Scalars([name for part in parts for name in part.names], values)
