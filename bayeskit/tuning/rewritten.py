"""A rewritten program at work: its starts, tuning and check, and the user's view of its draws."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.columns import to_arrays
from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.density import Visits, visit
from bayeskit.cmdstan.methods import log_density
from bayeskit.cmdstan.outputs import Output, positions
from bayeskit.cmdstan.session import Session, Start
from bayeskit.errors import SamplingError, listing
from bayeskit.rewrites.description import Rewrite
from bayeskit.tuning.agreement import (
    DisagreementError,
    check_outputs,
    check_values,
    constant_between,
)
from bayeskit.tuning.coordinates import Array, Indices, State, Tuning, non_centred
from bayeskit.tuning.curvature import can_be_tuned, measure
from bayeskit.tuning.learning import learn
from bayeskit.tuning.packing import RAW, Packing, columns_of
from bayeskit.tuning.recomputed import with_formulas

SAMPLING, PILOTING, _MEASURING = 0, 1, 2  # the values of bk_piloting
_JACOBIANS = ("bk_jacobian", "bk_log_scale")
_CHECKED_POINTS = 6
_LEARNING_POINTS = 24
_MAX_RAW = 1e4  # sds from the typical points; so far off, a normal likelihood is no guide


class Rewritten:
    """`written` runs the user's program, and `session` the rewritten one.

    Until it is first tuned, the two have the same unconstrained coordinates, in another order.
    """

    def __init__(
        self, rewrite: Rewrite, written: Session, session: Session, header: list[str]
    ) -> None:
        self.written, self.session = written, session
        self._rewrite, self._hierarchy = rewrite, rewrite.hierarchy
        self._header = header
        self._packing = Packing(rewrite.hierarchy, header)
        self._tuning = Tuning()
        self._constant = 0.0
        if not self.has_effects:
            session.set_data(written.values)

    @property
    def has_effects(self) -> bool:
        return bool(self._hierarchy.effects)

    def set_mode(self, mode: int, tuning: Tuning | None = None) -> None:
        if self.has_effects:
            data = self._packing.data(tuning or self._tuning)
            self.session.set_data({**self.written.values, **data, "bk_piloting": np.asarray(mode)})

    def starts(self, starts: Sequence[Start]) -> Sequence[Start]:
        """The user's inits, completed by Stan for the user's program."""
        if not self.has_effects or not any(starts):
            return starts
        visits = visit(self.written, starts)
        given = positions(visits.header, visits.rows, self.session.program.parameters)
        raws = visits.points[:, self._raw_places(visits)]
        return [{**own, RAW: raw} for own, raw in zip(given, raws, strict=True)]

    def retune(
        self, header: list[str], rows: Array, is_typical: NDArray[np.bool_]
    ) -> tuple[Array, Array] | None:
        """Learn from the typical rows of a pilot, and move all rows to the new coordinates.

        Returns the rows, and their log densities and gradients there. It returns None, and changes
        nothing, if some rows are so far out that the new coordinates cannot reach them.
        """
        state = self._packing.state(_as_arrays(header, rows))
        typical = _spread_over(np.flatnonzero(is_typical), _LEARNING_POINTS)
        moved, raw = rows.copy(), columns_of(header, RAW)
        with suppress(SamplingError, np.linalg.LinAlgError):
            tuning = self._learn(header, rows[typical], state.at(typical))
            moved[:, raw], _ = self._packing.raw(tuning, state, rows[:, raw])
            if np.all(np.abs(moved[:, raw] - moved[typical][:, raw].mean(axis=0)) < _MAX_RAW):
                self.set_mode(PILOTING, tuning)
                if np.isfinite(found := self._log_density(header, moved)).all():
                    self._tuning = tuning
                    return moved, found
        self.set_mode(PILOTING)
        return None

    def verify(self, header: list[str], rows: Array) -> None:
        """Compare the two programs at some of a pilot's rows, or raise a DisagreementError."""
        if self.has_effects:
            rows = rows[self._packing.state(_as_arrays(header, rows)).widest_half]
        rows = _spread_over(rows, _CHECKED_POINTS)
        ours = visit(self.session, positions(header, rows, self.session.program.parameters))
        program = self.written.program
        theirs = visit(self.written, positions(ours.header, ours.rows, program.parameters))
        found, expected = _as_arrays(ours.header, ours.rows), _as_arrays(theirs.header, theirs.rows)
        as_one_chain = {name: array[None] for name, array in found.items()}
        found = {name: array[0] for name, array in self._completed(as_one_chain).items()}
        check_outputs(expected, found, program.random_outputs)
        self._constant = constant_between(expected["lp__"], _as_written(found))
        gradients, order = ours.gradients, np.arange(theirs.points.shape[1])
        if self.has_effects:
            # Stan's Jacobian cancels in the log density, so it is held against our own.
            raw, jacobian = self._packing.raw(self._tuning, self._packing.state(found), found[RAW])
            check_values("the Jacobian", jacobian, found["bk_jacobian"])
            check_values("the coordinates", raw, found[RAW])
            gradients, order = self._gradients_as_written(ours, theirs)
        check_values("the gradient", theirs.gradients[:, order], gradients)
        self.set_mode(SAMPLING)

    def kept(self, parameters: Collection[str] | None) -> list[str]:
        names = {*(self.written.program.outputs if parameters is None else parameters), *_JACOBIANS}
        for formula in reversed(self._rewrite.formulas):
            if formula.name in names:
                names |= {own.text for own in formula.value.find("name")}
        return sorted(names)

    def _completed(
        self, arrays: dict[str, NDArray[Any]], parameters: Collection[str] | None = None
    ) -> dict[str, NDArray[Any]]:
        kept = self.kept(parameters)
        formulas = [own for own in self._rewrite.formulas if own.name in kept]
        return with_formulas(arrays, formulas, self.written.values)

    def restore(self, output: Output, parameters: Collection[str] | None) -> Output:
        """The user's variables, in the user's order, and the user's log density."""
        arrays = self._completed(output.arrays, parameters)
        arrays["lp__"] = _as_written(arrays) + self._constant
        for name in self._rewrite.moved:
            # An error in generated quantities makes all of them NaN.
            if (
                name in arrays
                and np.isnan(arrays[name]).all(axis=tuple(range(2, arrays[name].ndim))).any()
            ):
                raise DisagreementError(name)
        order = {name: n for n, name in enumerate(dict.fromkeys(map(variable_of, self._header)))}
        wanted = order.keys() if parameters is None else order.keys() & set(parameters)
        names = [name for name in arrays if variable_of(name) in wanted or name.endswith("__")]
        names.sort(key=lambda name: order.get(variable_of(name), 0))
        return Output({name: arrays[name] for name in names}, self._header)

    @property
    def description(self) -> str:
        done = []
        effects = [self._hierarchy.effects[number].name for number in sorted(self._tuning.effects)]
        if effects:
            done.append(f"{listing(effects)} standardised")
        if self._rewrite.vectorised:
            done.append("loops vectorised")
        if self._rewrite.glms:
            done.append("the likelihood in Stan's faster form")
        if self._rewrite.moved:
            done.append(f"{listing(self._rewrite.moved)} kept out of the gradient")
        if self._rewrite.formulas:
            done.append(
                f"{listing(own.name for own in self._rewrite.formulas)} worked out afterwards"
            )
        return f"Rewritten, and checked against your program: {'; '.join(done) or 'no change'}."

    def _learn(self, header: list[str], rows: Array, state: State) -> Tuning:
        packing, raw = self._packing, columns_of(header, RAW)
        bounded = columns_of(header, *self._hierarchy.bounded)

        def gradient(points: Indices, moved: State) -> tuple[Array, dict[int, Array]]:
            table = rows[points]
            table[:, raw] = packing.joined(moved)
            table[:, bounded] = moved.shared[:, packing.free :]
            return packing.split(self._log_density(header, table)[:, 1:])

        plain = {number: non_centred(*own.r.shape[1:]) for number, own in state.effects.items()}
        self.set_mode(_MEASURING, Tuning(plain))
        chosen = packing.followed
        curvature = measure(state, chosen, gradient)
        tuned = [
            number
            for number in state.effects
            if number in self._tuning.effects
            or can_be_tuned(
                curvature, number, is_centred=self._hierarchy.effects[number].is_centred
            )
        ]
        return learn(state, curvature, chosen, tuned)

    def _log_density(self, header: list[str], rows: Array) -> Array:
        columns = columns_of(header, *self.session.program.parameters)
        names = [header[column] for column in columns]
        return log_density(self.session, names, rows[:, columns], jacobian=True)

    def _raw_places(self, written: Visits) -> list[int]:
        """Where the raw values are among the user's unconstrained coordinates."""
        effects = (effect.name for effect in self._hierarchy.effects)
        return columns_of(written.point_columns, *self._hierarchy.free, *effects)

    def _gradients_as_written(self, ours: Visits, theirs: Visits) -> tuple[Array, Indices]:
        """Our gradients with no tuning, and the order that they put the user's coordinates in."""
        order = self._raw_places(theirs)
        order += sorted(set(range(theirs.points.shape[1])) - set(order))
        rows = ours.rows.copy()
        raws = columns_of(ours.header, RAW)
        rows[:, raws] = theirs.points[:, order[: len(raws)]]
        self.set_mode(SAMPLING, Tuning())
        return self._log_density(ours.header, rows)[:, 1:], np.array(order)


def _spread_over(values: NDArray[Any], count: int) -> NDArray[Any]:
    chosen = np.linspace(0, len(values) - 1, min(len(values), count)).astype(int)
    return values.take(chosen, axis=0)


def _as_arrays(header: list[str], rows: Array) -> dict[str, NDArray[Any]]:
    return {name: array[0] for name, array in to_arrays(header, rows[None]).items()}


def _as_written(arrays: dict[str, NDArray[Any]]) -> Array:
    """The log density in the user's coordinates, up to a constant."""
    density: Array = arrays["lp__"] - sum(arrays.get(name, 0) for name in _JACOBIANS)
    return density
