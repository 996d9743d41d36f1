"""Between a tuning or a state, and the flat vectors of rewrites/standardise.stan."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.errors import SamplingError
from bayeskit.rewrites.description import Hierarchy
from bayeskit.tuning.coordinates import Array, EffectState, Indices, State, Tuning

RAW = "bk_raw"  # the first of the parameters: the free ones, then each effect
_MAX_FOLLOWED = 40  # shared parameters; each costs a term for each group in every gradient


class _Slots(NamedTuple):
    entries: slice
    width: int
    units: slice


class Packing:
    """`header` is that of the user's program, and gives the sizes. An empty effect has no place."""

    def __init__(self, hierarchy: Hierarchy, header: Sequence[str]) -> None:
        self._count = len(hierarchy.effects)
        self._sizes = [
            len(columns_of(header, name)) for name in (*hierarchy.free, *hierarchy.bounded)
        ]
        self.free = sum(self._sizes[: len(hierarchy.free)])
        self._bounded = sum(self._sizes) - self.free
        self._places: dict[int, _Slots] = {}
        at, unit_at = self.free, 1 + self._bounded
        for number, (name, group_axis, has_one_unit, _) in enumerate(hierarchy.effects):
            columns = columns_of(header, name)
            width, units = 1, 1 if has_one_unit else len(columns)
            if group_axis is not None:
                if not columns:
                    raise SamplingError(
                        f"{name} is empty, which leaves the size of its unit unknown"
                    )
                width = int(header[columns[-1]].split(".")[2 - group_axis])
                units = width * width
            if columns:
                entries = slice(at, at + len(columns))
                self._places[number] = _Slots(entries, width, slice(unit_at, unit_at + units))
            at, unit_at = at + len(columns), unit_at + units
        self._size = at

    @property
    def followed(self) -> Indices:
        """The shared parameters that effects follow: whole variables, the smallest first."""
        variables = np.split(np.arange(sum(self._sizes)), np.cumsum(self._sizes)[:-1])
        chosen: list[int] = []
        for positions in sorted(variables, key=len):
            if len(chosen) + len(positions) <= _MAX_FOLLOWED:
                chosen += positions.tolist()
        return np.array(sorted(chosen), int)

    def state(self, outputs: Mapping[str, NDArray[Any]]) -> State:
        """From the (point, ...) outputs of a pilot."""
        given, (free, by_effect) = outputs["bk_shown_given"], self.split(outputs["bk_shown_r"])
        effects = {}
        for number, (_, width, units) in self._places.items():
            by_column = given[:, units].reshape(len(given), -1, width, width)
            effects[number] = EffectState(by_effect[number], by_column.swapaxes(2, 3))
        shared = np.concatenate([free, given[:, 1 : 1 + self._bounded]], axis=1)
        return State(shared, given[:, 0], effects)

    def split(self, flat: Array) -> tuple[Array, dict[int, Array]]:
        """The free parameters' part of (point, raw) values, and each effect's by group."""
        places = self._places.items()
        effects = {n: flat[:, own.entries].reshape(len(flat), -1, own.width) for n, own in places}
        return flat[:, : self.free], effects

    def joined(self, state: State) -> Array:
        """The raw values in non-centred coordinates."""
        effects = (own.r.reshape(len(own.r), -1) for own in state.effects.values())
        return np.concatenate([state.shared[:, : self.free], *effects], axis=1)

    def raw(self, tuning: Tuning, state: State, as_written: Array) -> tuple[Array, Array]:
        """The raw values under a tuning, and its log Jacobian. Other effects keep `as_written`."""
        raw = as_written.copy()
        raw[:, : self.free] = state.shared[:, : self.free]
        raw[:, tuning.mixing.which], by_mixing = tuning.mixing.raw(state)
        effects, log_jacobian = tuning.raw_effects(state)
        for number, values in effects.items():
            raw[:, self._places[number].entries] = values
        return raw, log_jacobian + by_mixing

    def data(self, tuning: Tuning) -> dict[str, NDArray[Any]]:
        levers, levels, kinds = np.zeros(self._size), np.zeros(self._size), np.ones(self._size, int)
        stages: list[list[int]] = []
        tallies, precisions = np.zeros(0), np.zeros(0)
        for number, own in tuning.effects.items():
            entries, width, units = self._places[number]
            has_one_unit = units.stop - units.start == width * width
            distinct, kind, tally = _kinds(own.precision, has_one_unit)
            levels[entries], kinds[entries] = own.level.ravel(), np.repeat(kind + 1, width)
            if len(own.share):
                levers[entries] = own.share * np.sqrt(own.precision.ravel())
            stage = [entries.start, own.level.size, width, units.start, units.stop - units.start]
            stage += [len(tallies), len(tally), len(precisions), own.place, min(len(own.share), 1)]
            stages.append(stage)
            tallies, precisions = np.append(tallies, tally), np.append(precisions, distinct)
        followed, dense, sparse = self._pulls(tuning)
        mixing = tuning.mixing
        counts = [self.free, self._bounded, tuning.known_size(self.free + self._bounded)]
        counts += [len(stages), self._size, len(followed), len(mixing.which), len(sparse.columns)]
        return {
            "bk_counts": np.array([*counts, len(tallies), len(precisions), len(mixing.few)]),
            "bk_tuned": np.isin(range(self._count), list(tuning.effects)).astype(int),
            "bk_stages": np.array(stages, int).reshape(-1, 10),
            "bk_followed": followed + 1,
            "bk_mixing": mixing.matrix,
            "bk_widening": np.c_[mixing.centre, mixing.floor, mixing.base, mixing.slopes],
            "bk_few": np.array([self._places[n].units.start + 1 for n in mixing.few], int),
            "bk_dense": dense,
            "bk_starts": sparse.starts + 1,
            "bk_columns": sparse.columns + 1,
            "bk_coefficients": sparse.coefficients,
            "bk_kinds": kinds,
            "bk_tallies": tallies,
            "bk_precisions": precisions,
            "bk_levers": levers,
            "bk_levels": levels,
        }

    def _pulls(self, tuning: Tuning) -> tuple[Indices, Array, "_Sparse"]:
        """The terms in the 1 and the shared parameters as a matrix, and the others row by row."""
        shared = 1 + self.free + self._bounded
        followed = np.append(0, 1 + self.followed)
        positions = np.zeros(shared, int)
        positions[followed] = np.arange(len(followed))
        dense, lengths = np.zeros((self._size, len(followed))), np.zeros(self._size, int)
        columns, coefficients = np.zeros(0, int), np.zeros(0)
        for number in sorted(tuning.effects):
            entries, pull = self._places[number].entries, tuning.effects[number].pull
            is_dense = (pull.columns < shared) & (pull.coefficients != 0)
            rows = entries.start + np.nonzero(is_dense)[0]
            np.add.at(dense, (rows, positions[pull.columns[is_dense]]), pull.coefficients[is_dense])
            is_sparse = pull.columns >= shared
            lengths[entries] = is_sparse.sum(axis=1)
            columns = np.append(columns, pull.columns[is_sparse])
            coefficients = np.append(coefficients, pull.coefficients[is_sparse])
        return followed, dense, _Sparse(np.cumsum([0, *lengths]), columns, coefficients)


class _Sparse(NamedTuple):
    starts: Indices
    columns: Indices
    coefficients: Array


def _kinds(precision: Array, has_one_unit: bool) -> tuple[Array, Indices, Indices]:
    """The distinct precisions, the kind of each group, and how many there are of each kind."""
    if not has_one_unit:
        return precision, np.arange(len(precision)), np.ones(len(precision), int)
    distinct, kinds, tallies = np.unique(precision, axis=0, return_inverse=True, return_counts=True)
    return distinct, kinds.ravel(), tallies


def columns_of(header: Sequence[str], *names: str) -> list[int]:
    variables = list(map(variable_of, header))
    return [n for name in names for n, variable in enumerate(variables) if variable == name]
