"""The highest mode that a search from several starts finds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeskit.cmdstan import optimisers
from bayeskit.cmdstan.density import Array, Density
from bayeskit.cmdstan.session import Session, Start
from bayeskit.errors import SamplingError
from bayeskit.modes.coordinates import fit_coordinates
from bayeskit.modes.curvature import MAX_DENSE
from bayeskit.modes.newton import KINK_SHORTFALL, SAME_HEIGHT, Summit, at_kink, climb

_STARTS = 4
_MORE_STARTS = 12  # once there proves to be more than one mode
# Of Newton's method, which needs under 10 from near a mode. The highest start gets more.
_FIRST_ROUNDS = 60
_LATER_ROUNDS = 15
_SAME_PLACE = 0.5  # sds
_SAME_KINK = 0.1
# How far the reported point may be below the mode: a thousandth of an sd away if possible, and
# never more than a thirtieth.
_AIMED_SHORTFALL = 5e-7
_MAX_SHORTFALL = 5e-4
_MAX_APPROACHES = 8
_NUDGES = (0, 1e-14, 1e-8, 1e-2)


class NoMode(SamplingError):
    """The search found no mode, which some approximations can do without."""


class _End(NamedTuple):
    """Where CmdStan's optimiser stopped, on the declared scale."""

    height: float
    values: Array


@dataclass(frozen=True)
class Found:
    """A checked mode, as initial values and as a summit, and what else the search saw."""

    start: Start
    summit: Summit
    notes: list[str]
    is_only_mode: bool


class Search:
    """The starts do not depend on the session's seed, so neither does the mode."""

    def __init__(self, session: Session, start: Start, *, jacobian: bool) -> None:
        self._session, self._start, self._jacobian = session, start, jacobian
        self._seed = None if session.program.facts.has_random_data else 1
        self._first = self._run_lbfgs(range(1 if self._is_fixed() else _STARTS))
        self.density = Density(session, self._first[0][0], jacobian)
        self._summits: list[tuple[Summit, _End]] = []

    def _is_fixed(self) -> bool:
        program, data = self._session.program, self._session.values
        drawn = (own for name, own in program.parameters.items() if name not in self._start)
        return all(0 in variable.shape(data) for variable in drawn)

    def _run_lbfgs(self, streams: range) -> list[optimisers.Table]:
        """Raises only if no start works."""
        run = partial(optimisers.lbfgs, self._session, self._start, jacobian=self._jacobian)
        tables = []
        for stream in streams:
            try:
                tables.append(run(stream=stream, seed=self._seed))
            except SamplingError:
                if not tables and stream == streams[-1]:
                    raise
        return tables

    def _end(self, table: optimisers.Table) -> _End:
        header, rows = table
        return _End(rows[-1, 0], self.density.values_in(header, rows[-1]))

    def find(self) -> Found:
        """Raises NoMode, or a SamplingError if there are equal modes."""
        try:
            self._inner = self.density.locate([{}] * _STARTS, self._seed)
        except SamplingError:
            self._inner = self.density.locate([self._start] * _STARTS, self._seed)
        self._coordinates = fit_coordinates(self.density, self._inner)
        self._climb_from(self._first)
        if len(self._modes()) > 1:
            self._climb_from(self._run_lbfgs(range(_STARTS, _STARTS + _MORE_STARTS)))
        if not self._modes():
            self._look_for_kink()
        return self._choose()

    def _look_for_kink(self) -> None:
        """A peak with no curvature to check counts as a mode if another climb ended there too."""
        (highest, end), *others = self._summits
        if not (peak := at_kink(self.density, highest, _LATER_ROUNDS)):
            return
        if any(
            other.height > peak.height - KINK_SHORTFALL
            and peak.distance_to(other.point) < _SAME_KINK
            for other, _ in others
        ):
            self._summits = [(peak, end)]
        else:
            fault = "the density has kinks, as from absolute values, at which the search stalls"
            self._summits[0] = (replace(highest, fault=fault), end)

    def _modes(self) -> list[tuple[Summit, _End]]:
        return [(summit, end) for summit, end in self._summits if not summit.fault]

    def _climb_from(self, tables: Sequence[optimisers.Table]) -> None:
        for end in sorted(map(self._end, tables), key=lambda end: -end.height):
            point = self._locate(end.values)[1]
            if not self._is_known(point, end.height):
                rounds = _LATER_ROUNDS if self._summits else _FIRST_ROUNDS
                summit = climb(self.density, self._coordinates, point, rounds)
                if summit.fault or not self._is_known(summit.point, summit.height):
                    self._summits.append((summit, end))
        self._summits.sort(key=lambda pair: -np.nan_to_num(pair[0].height, nan=-np.inf))

    def _is_known(self, point: Array, height: float) -> bool:
        return any(
            height < summit.height + SAME_HEIGHT and summit.distance_to(point) < _SAME_PLACE
            for summit, _ in self._modes()
        )

    def _locate(self, values: Array) -> tuple[Array, Array]:
        """Values that are rounded onto a bound are moved just off it."""
        for nudge in _NUDGES:
            moved = values + nudge * (self._inner.values[0] - values)
            with suppress(SamplingError):
                [point] = self.density.locate(self.density.as_starts([moved])).points
                if np.isfinite(point).all():
                    return moved, point
        return self._inner.values[0], self._inner.points[0]

    def _choose(self) -> Found:
        highest, modes = self._summits[0][0], self._modes()
        if not modes:
            raise NoMode(f"No mode was found: {highest.fault}.")
        (best, end), notes = modes[0], []
        if highest.height > best.height + SAME_HEIGHT:
            if best.at_bound:  # the way up can be too faint to see from there
                raise NoMode(f"No mode was found: {highest.fault}.")
            notes.append(f"It is only a local maximum: elsewhere {highest.fault}.")
        if len(modes) > 1:
            second = modes[1][0]
            if second.height > best.height - SAME_HEIGHT:
                names = best.names(np.abs(second.point - best.point) / best.curvature.sds())
                raise SamplingError(
                    f"There is no single mode: the density is equally high at different values of "
                    f"{names}. Choose one with inits, or add a constraint, such as an order."
                )
            notes.append(f"It is the highest of {len(modes)} local maxima that were found.")
        notes += [f"{name} is at a bound." for name in best.at_bound]
        [start] = self.density.as_starts([self._approach(best, end)])
        return Found(start, best, notes, len(modes) == 1)

    def _approach(self, summit: Summit, end: _End) -> Array:
        """The summit on the declared scale. What has no known map is left to Stan's optimisers."""
        rounding = 4 * np.spacing(abs(summit.height))
        best = latest = end
        for attempt in range(_MAX_APPROACHES):
            if summit.height - best.height < _AIMED_SHORTFALL + rounding:
                break
            values, point = self._locate(self._coordinates.place(latest.values, summit.point))
            latest = _End(self.density.at(point[None])[0][0], values)
            if not summit.height - latest.height < _AIMED_SHORTFALL + rounding:
                is_newton = attempt % 2 == 0 and len(point) <= MAX_DENSE
                optimise = optimisers.newton if is_newton else optimisers.lbfgs
                [start] = self.density.as_starts([values])
                with suppress(SamplingError):
                    values = self._end(optimise(self._session, start, jacobian=self._jacobian))[1]
                values, point = self._locate(values)
                latest = _End(self.density.at(point[None])[0][0], values)
            if latest.height > best.height:
                best = latest
        if not summit.height - best.height < _MAX_SHORTFALL + rounding:
            raise NoMode(
                "There is a mode, but Stan's optimisers stop short of it, as they do when the "
                "parameters differ greatly in scale. Centre the data, and scale them to about 1."
            )
        return best.values
