"""The curvature of a log density, from differences of its gradient, in any units.

Differences are taken along axes that are stretched, round by round, until the curvature along
them is 1. The axes are then the posterior's sds, and so are the lengths that are reported.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from bayeskit.cmdstan.density import Array, Density

MAX_DENSE = 300  # parameters; the whole Hessian costs their square in text

_PROBE = 0.01  # in sds: short enough for a quadratic, long enough to rise above rounding
_CLOSER = 0.1  # of that
_MAX_STRETCH = 100  # in one round, since a probe of the wrong length can be far out
_SETTLED = 4  # curvatures within this factor of 1 confirm the axes
_MAX_CONDITION = 1e10  # a ridge that is longer than this many widths is flat, but for rounding
_SIGN_PROBES = 8
_MAX_CG_STEPS = 200


class NewtonStep(NamedTuple):
    """Newton's step, its length in sds, and whether the curvature was as the axes foretold."""

    move: Array
    length: float
    is_settled: bool


class Curvature(ABC):
    """`pull` is added to the curvature of each coordinate, and so limits its sd."""

    def __init__(self, density: Density, pull: Array) -> None:
        self._density, self._pull = density, pull
        self.probe = _PROBE
        self.met_rejection = False

    @abstractmethod
    def newton_step(self, point: Array) -> NewtonStep:
        """Measure the curvature at `point`, and stretch the axes to fit."""

    @abstractmethod
    def holds_closer_in(self, point: Array) -> bool:
        """Whether shorter probes find curvature too. They find none on a plateau near a slope."""

    @abstractmethod
    def sds(self) -> Array:
        """Of each coordinate."""

    @abstractmethod
    def length(self, move: Array) -> float:
        """In sds."""

    @abstractmethod
    def flatness(self) -> Array:
        """How much each coordinate takes part in the direction of least curvature."""

    def is_degenerate(self) -> bool:
        return False

    def has_kink(self, point: Array) -> bool:
        """Whether the curvature is far greater just at `point`."""
        axis = self.sds() / self.length(self.sds())
        wide, close = (axis @ self._bend(point, axis[None], own)[1][0] for own in (1, _CLOSER**3))
        return bool(close > _SETTLED * wide > 0)

    def _bend(self, point: Array, axes: Array, share: float = 1) -> tuple[Array, Array]:
        """The gradient, and minus the Hessian times each row of `axes`."""
        gradient, bent = bend(self._density, point, axes, share * self.probe)
        self.met_rejection = bool(np.isnan(bent).any())
        return gradient, bent + axes * self._pull


def bend(density: Density, point: Array, axes: Array, probe: float = _PROBE) -> tuple[Array, Array]:
    """The gradient at `point`, and minus the Hessian times each row of `axes`."""
    points = np.concatenate([[point], point + probe * axes, point - probe * axes])
    gradients = density.at(points)[1]
    ahead, behind = np.split(gradients[1:], 2)
    return gradients[0], (behind - ahead) / (2 * probe)


def _stretch(curvatures: Array) -> Array:
    """NaN stands for a probe that Stan rejected, which has to be shorter."""
    factors = np.nan_to_num(np.abs(curvatures) ** -0.5, nan=0)
    return np.clip(factors, 1 / _MAX_STRETCH, _MAX_STRETCH)


def _are_settled(curvatures: Array) -> bool:
    return bool(np.all((curvatures > 1 / _SETTLED) & (curvatures < _SETTLED)))


class DenseCurvature(Curvature):
    """The whole Hessian."""

    def __init__(self, density: Density, pull: Array, point: Array) -> None:
        super().__init__(density, pull)
        self._axes = np.diag(_first_scales(point, pull))
        self._flattest = np.zeros(len(point))

    def newton_step(self, point: Array) -> NewtonStep:
        gradient, bent = self._bend(point, self._axes)
        hessian = bent @ self._axes.T
        own = np.diag(hessian)
        factors = _stretch(own)
        self._axes *= factors[:, None]
        if not np.isfinite(hessian).all() or np.abs(own).max() > _MAX_STRETCH**2:
            return NewtonStep(np.zeros(len(point)), np.inf, False)
        hessian = (hessian + hessian.T) / 2 * np.outer(factors, factors)
        curvatures, directions = np.linalg.eigh(hessian)
        self._flattest = directions[:, 0] @ self._axes
        self._axes = (directions * _stretch(curvatures)) @ directions.T @ self._axes
        slope = self._axes @ gradient
        is_settled = _are_settled(own) and _are_settled(curvatures)
        return NewtonStep(slope @ self._axes, float(np.linalg.norm(slope)), is_settled)

    def holds_closer_in(self, point: Array) -> bool:
        hessian = self._bend(point, self._axes, _CLOSER)[1] @ self._axes.T
        if not np.isfinite(hessian).all():
            return False
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        self._flattest = directions[:, 0] @ self._axes
        return bool(curvatures[0] > 1 / _SETTLED)

    def sds(self) -> Array:
        sds: Array = np.linalg.norm(self._axes, axis=0)
        return sds

    def length(self, move: Array) -> float:
        sds = self.sds()
        return float(np.linalg.norm(np.linalg.solve((self._axes / sds).T, move / sds)))

    def flatness(self) -> Array:
        return np.abs(self._flattest) / self.sds()

    def is_degenerate(self) -> bool:
        return not np.linalg.cond(self._axes / self.sds()) < _MAX_CONDITION


class DiagonalCurvature(Curvature):
    """For many parameters: a scale for each, and Newton's step by conjugate gradients."""

    def __init__(self, density: Density, pull: Array, point: Array) -> None:
        super().__init__(density, pull)
        self._scales = _first_scales(point, pull)
        self._curvatures = np.ones(len(point))
        self._signs = np.random.default_rng(0).choice([-1.0, 1.0], (_SIGN_PROBES, len(point)))

    def _measure(self, point: Array, share: float = 1) -> Array:
        """Estimate the length of each row of the scaled Hessian, and return the gradient."""
        gradient, bent = self._bend(point, self._signs * self._scales, share)
        self._curvatures = np.sqrt(np.mean((bent * self._scales) ** 2, axis=0))
        return gradient

    def newton_step(self, point: Array) -> NewtonStep:
        from scipy.sparse.linalg import LinearOperator, cg

        gradient = self._measure(point)
        self._scales = self._scales * _stretch(self._curvatures)
        if not _are_settled(self._curvatures):
            return NewtonStep(gradient * self._scales**2, np.inf, False)
        bends: list[float] = []

        def times_hessian(vector: Array) -> Array:
            if not 0 < (size := np.abs(vector).max()) < np.inf:
                return vector
            [bent] = self._bend(point, (vector / size * self._scales)[None])[1]
            product: Array = bent * self._scales * size
            bends.append(float(vector @ product))
            return product

        hessian = LinearOperator((len(point),) * 2, times_hessian, dtype=float)
        slope = gradient * self._scales
        move = cg(hessian, slope, rtol=0.01, maxiter=_MAX_CG_STEPS)[0]
        gain = move @ slope
        is_peak = all(own > 0 for own in bends)
        return NewtonStep(np.sign(gain) * move * self._scales, np.sqrt(abs(gain)), is_peak)

    def holds_closer_in(self, point: Array) -> bool:
        self._measure(point, _CLOSER)
        return bool(np.all(self._curvatures > 1 / _SETTLED))

    def sds(self) -> Array:
        """Given the other coordinates."""
        return self._scales

    def length(self, move: Array) -> float:
        return float(np.abs(move / self._scales).max())

    def flatness(self) -> Array:
        return (self._curvatures < 1 / _SETTLED).astype(float)


def _first_scales(point: Array, pull: Array) -> Array:
    """A tenth of the value is nearer the sd than 1 is, if the coordinate has units."""
    return np.where((pull > 0) | (np.abs(point) < 1e-100), 1, np.abs(point)) / 10


def curvature_at(density: Density, pull: Array, point: Array) -> Curvature:
    kind = DenseCurvature if len(point) <= MAX_DENSE else DiagonalCurvature
    return kind(density, pull, point)
