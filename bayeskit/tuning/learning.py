"""From the likelihood's curvature to a tuning.

The effects go from those with few groups to those with many. Each must be standardised given the
earlier ones, but with the later ones integrated out. So they are eliminated from the last to the
first, as in a Cholesky factorisation, with each scale held at its typical value.

Two effects meet in one of two ways. In a nested pair, each group of the later has one parent. In a
crossed pair, the later sees only the earlier one's level: its mean, weighted by precision.
"""

from collections.abc import Collection, Mapping

import numpy as np

from bayeskit.tuning.coordinates import (
    Array,
    EffectState,
    EffectTuning,
    Indices,
    Pull,
    State,
    Tuning,
    with_levels,
)
from bayeskit.tuning.curvature import Answer, Answers, Column, parents
from bayeskit.tuning.mixing import learn_mixing

_MAX_SHARE = 0.99999  # of 1, where the likelihood would not hold a level at all
_GRID = 1.04  # the ratio between neighbouring precisions, after rounding
_NEGLIGIBLE = 1e-3  # a coefficient that moves an effect by less than this many sds is dropped


def learn(state: State, curvature: Answers, chosen: Indices, tuned: Collection[int]) -> Tuning:
    order = sorted(tuned, key=lambda number: state.effects[number].r.shape[1])
    elimination = _Elimination(state, curvature, chosen, order)
    effects = {number: elimination.eliminate(number) for number in reversed(order)}
    used = [own.pull.columns[own.pull.coefficients != 0] for own in effects.values()]
    last_used = max((columns.max(initial=0) for columns in used), default=0)
    for number, own in effects.items():
        if own.place > last_used:
            effects[number] = own._replace(place=0)

    def root_with(multiples: Mapping[int, float]) -> Array | None:
        """The free parameters' Cholesky factor, if some scales were so many times as large."""
        scaled = {
            n: EffectState(own.r / multiples.get(n, 1), own.unit * multiples.get(n, 1))
            for n, own in state.effects.items()
        }
        other = _Elimination(state._replace(effects=scaled), curvature, chosen, order)
        for number in reversed(order):
            other.eliminate(number)
        return other.root()

    which = chosen[chosen < len(curvature.gradient.free)]
    mixing = learn_mixing(state, which, order, elimination.root(), root_with)
    return Tuning({number: effects[number] for number in order}, mixing)


class _Elimination:
    """`_table` has a row for each thing that is known. Its columns are the gradient, the answers
    to the shared parameters, and those to each column of an effect as a whole."""

    def __init__(self, state: State, curvature: Answers, chosen: Indices, order: list[int]) -> None:
        self._state, self._curvature, self._chosen = state, curvature, chosen
        self._weight = float(np.exp(np.log(state.weight).mean()))
        self._columns = [(n, k) for n in order for k in range(state.effects[n].r.shape[-1])]
        self._levels = {number: self._level(number) for number in order}
        known = [np.ones((len(state.weight), 1)), state.shared]
        self._places = {}
        for number in order:
            self._places[number] = sum(part.shape[1] for part in known)
            known.append(with_levels(state.effects[number].deviations, self._levels[number]))
        self._known = np.concatenate(known, axis=1)
        ones = [curvature.ones[column] for column in self._columns]
        answers = [curvature.gradient, *curvature.shared, *ones]
        self._table = np.stack([self._in_rows(answer) for answer in answers], axis=1)
        # The precision that the eliminated effects have taken from each pair of levels.
        self._taken = np.zeros((len(self._columns), len(self._columns)))

    def eliminate(self, number: int) -> EffectTuning:
        effect, level, place = (
            self._state.effects[number],
            self._levels[number],
            self._places[number],
        )
        own = [n for n, column in enumerate(self._columns) if column[0] == number]
        table = self._table[place : place + level.size].reshape(*level.shape, -1)
        by_shared, by_ones = np.split(table[..., 1:], [len(self._chosen)], axis=-1)
        taken = level[..., None] * self._taken[own]
        precision = _not_negative((by_ones + taken)[..., own])
        lever = self._lever(precision, level, self._taken[own[0], own[0]])
        coupling = self._coupling(number, own[0], by_shared, by_ones, taken)
        prior = self._prior_precision(number)
        inverse = np.asarray(np.linalg.inv(precision + prior), float)
        coupling = self._without_noise(coupling, precision, inverse)

        def solve(values: Array) -> Array:
            """By the whole precision, with Sherman and Morrison's formula for the lever."""
            plain, along = inverse @ values, inverse @ lever
            gain = (lever * plain).sum(axis=(0, 1)) / (1 - (lever * along).sum())
            solved: Array = plain + along * gain
            return solved.reshape(level.size, -1)

        mean = effect.deviations.mean(axis=0)[..., None]
        at_zero = table[..., :1] + precision @ mean - lever * (lever * mean).sum()
        constant = at_zero.ravel() + coupling.of(self._known.mean(axis=0, keepdims=True))[0]
        with_prior = np.concatenate([table[..., :1] - prior @ mean, table[..., 1:]], axis=-1)
        self._pass_back(coupling, solve(with_prior), own[0])
        through_levels = self._through_levels(coupling, own[0])
        solved = solve(through_levels.reshape(*level.shape, own[0])) if own[0] else through_levels
        self._taken[: own[0], : own[0]] += through_levels.T @ solved
        pull = Pull(
            np.column_stack([constant, -coupling.coefficients]),
            np.column_stack([np.zeros(level.size, int), coupling.columns]),
        )
        share = np.nan_to_num(lever / np.sqrt(precision)).ravel() if lever.any() else np.zeros(0)
        return _with_few_precisions(EffectTuning(precision, pull, share, level, place))

    def root(self) -> Array | None:
        """The free parameters' marginal covariance, as a Cholesky factor."""
        which = self._chosen[self._chosen < len(self._curvature.gradient.free)]
        precision = self._weight * self._table[1 + which, 1 : 1 + len(which)]
        try:
            return np.asarray(np.linalg.cholesky(np.linalg.inv(precision + precision.T) * 2), float)
        except np.linalg.LinAlgError:  # the chains are still far out, or there is no peak
            return None

    def _level(self, number: int) -> Array:
        columns = [column for column in self._columns if column[0] == number]
        own = [self._curvature.ones[column].effects[number][:, column[1]] for column in columns]
        weights = np.maximum(np.stack(own, axis=1), 0)
        level: Array = np.nan_to_num(weights / weights.sum(axis=0))
        return level

    def _in_rows(self, answer: Answer) -> Array:
        rows = np.zeros(self._known.shape[1])
        rows[1 : 1 + len(answer.free)] = answer.free
        for number, place in self._places.items():
            rows[place : place + answer.effects[number].size] = answer.effects[number].ravel()
        return rows

    def _rows_of(self, column: Column) -> tuple[Indices, int]:
        """Those of its groups, and that of their level."""
        (number, entry), level = column, self._levels[column[0]]
        first = self._places[number] + entry
        return first + level.shape[1] * np.arange(len(level)), first + level.size

    def _prior_precision(self, number: int) -> Array:
        unit = self._state.effects[number].unit
        covariances = unit @ unit.swapaxes(2, 3)
        is_single = unit.shape[-1] == 1
        typical = np.median(covariances, axis=0) if is_single else covariances.mean(axis=0)
        return np.linalg.inv(typical) / self._weight

    def _lever(self, precision: Array, level: Array, taken: float) -> Array:
        """The likelihood's precision is `precision` less this vector's square.

        The Stan code has no such term for correlated effects, so there it is 0.
        """
        if level.shape[1] > 1 or taken <= 0:
            return np.zeros((*level.shape, 1))
        lever = np.where(precision > 0, np.sqrt(taken) * level[..., None], 0)
        share = np.nansum(lever**2 / precision)
        return lever * np.sqrt(_MAX_SHARE / share) if share > _MAX_SHARE else lever

    def _coupling(
        self, number: int, earlier: int, by_shared: Array, by_ones: Array, taken: Array
    ) -> Pull:
        """Minus the Hessian between an effect and all that is known before it."""
        groups, width = by_ones.shape[:2]
        coefficients = [by_shared]
        columns = [np.broadcast_to(1 + self._chosen, by_shared.shape)]
        for position, column in enumerate(self._columns[:earlier]):
            rows, level_row = self._rows_of(column)
            values, picked = np.zeros((groups, width, 2)), np.full((groups, width, 2), level_row)
            for entry in range(width):
                whole, through_level = by_ones[:, entry, position], -taken[:, entry, position]
                if (found := parents(self._curvature, (number, entry), column)) is None:
                    values[:, entry, 1] = whole
                else:
                    values[:, entry] = np.column_stack([whole - through_level, through_level])
                    picked[:, entry, 0] = rows[found]
            coefficients.append(values)
            columns.append(picked)
        return Pull(
            np.concatenate(coefficients, axis=-1).reshape(groups * width, -1),
            np.concatenate(columns, axis=-1).reshape(groups * width, -1),
        )

    def _without_noise(self, coupling: Pull, precision: Array, inverse: Array) -> Pull:
        """Rounding leaves small coefficients where there are none, and each costs time."""
        has_data = np.diagonal(precision, axis1=1, axis2=2).reshape(-1, 1) > 0
        sds = np.sqrt(np.diagonal(inverse, axis1=1, axis2=2) * self._weight).reshape(-1, 1)
        shifts = coupling.coefficients * self._known.std(axis=0)[coupling.columns] * sds
        is_kept = has_data & (np.abs(shifts) * np.sqrt(len(shifts)) > _NEGLIGIBLE)
        return Pull(
            np.where(is_kept, coupling.coefficients, 0), np.where(is_kept, coupling.columns, 0)
        )

    def _through_levels(self, coupling: Pull, earlier: int) -> Array:
        rows = [self._rows_of(column)[1] for column in self._columns[:earlier]]
        is_level = coupling.columns[..., None] == np.array(rows, int)
        found: Array = (coupling.coefficients[..., None] * is_level).sum(axis=1)
        return found

    def _pass_back(self, coupling: Pull, solved: Array, earlier: int) -> None:
        """Take from the earlier rows what the effect now accounts for."""
        change = np.zeros_like(self._table)
        for coefficients, columns in zip(coupling.coefficients.T, coupling.columns.T, strict=True):
            np.add.at(change, columns, coefficients[:, None] * solved)
        for column in self._columns[:earlier]:
            rows, level_row = self._rows_of(column)
            change[rows] += self._levels[column[0]][:, column[1], None] * change[level_row]
        self._table -= change


def _with_few_precisions(tuning: EffectTuning) -> EffectTuning:
    """Round the precisions, since groups that share one also share most of a gradient's work."""
    precision = tuning.precision
    if precision.shape[-1] > 1:  # only those that differ by the error of measurement
        sds = np.sqrt(np.diagonal(precision, axis1=1, axis2=2).mean(axis=0))
        rounded = np.round(np.nan_to_num(precision / np.outer(sds, sds)), 3)
        _, first, kinds = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
        return tuning._replace(precision=precision[first][kinds.ravel()])
    largest = precision.max()
    rounded = largest * np.nan_to_num(_GRID ** np.rint(np.log(precision / largest) / np.log(_GRID)))
    # Each group's own estimate, the pull over the precision, stays where it was.
    coefficients = tuning.pull.coefficients * np.nan_to_num(rounded / precision, nan=1)[:, 0]
    return tuning._replace(precision=rounded, pull=tuning.pull._replace(coefficients=coefficients))


def _not_negative(matrices: Array) -> Array:
    """The nearest symmetric matrices with no negative eigenvalue."""
    if matrices.shape[-1] == 1:
        return np.maximum(matrices, 0)
    values, vectors = np.linalg.eigh((matrices + matrices.swapaxes(1, 2)) / 2)
    nearest: Array = (vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2)
    return nearest
