"""A fit as the `xarray.DataTree` that ArviZ works on."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress, product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bayeskit.data.indexes import Layout
from bayeskit.language.program import REPLICATE
from bayeskit.posterior.observations import Outcome, log_likelihood, outcome_of, take
from bayeskit.posterior.result import Result

Axes = dict[str, NDArray[Any]]  # each dimension's name and coordinates

# ArviZ gives these names to dimensions of its own, and fails if a variable or a size has one.
_RESERVED = ("chain", "draw", "ci_bound", "column", "plot_axis", "summary")
_RESERVED_FOR_SIZES = (*_RESERVED, "kde_dim", "label", "plot", "sample", "variable")
_SAMPLER_NAMES = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
_TIE_TOLERANCE = 1e-13  # relative: what differs only by rounding
_TIE_BREAK = 1e-10  # relative: well above rounding, and far below any Monte Carlo error


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


class Tree:
    """Builds the groups. `places` has the group and name of each variable that is there exactly."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._groups: dict[str, dict[str, xr.DataArray]] = defaultdict(dict)
        self.places: dict[str, tuple[str, str]] = {}
        sizes = [dim for dims in result.draws.dims.values() for dim in dims]
        self._taken = {*_RESERVED_FOR_SIZES, *result.draws.arrays, *result.data.values, *sizes}
        kind = "prior" if result.is_prior else "posterior"
        for name, array in (result.draws.arrays | result.sampler).items():
            if name.endswith("__"):
                key = _SAMPLER_NAMES.get(name, name.removesuffix("__"))
                self._add("sample_stats", key, name, array)
            elif name not in result.record.for_checks:
                self._add(kind, self.free(name), name, array)
            elif name == "lprior":
                self._add("log_prior", name, name, without_ties(array))
            elif name == "log_lik":
                self._add_log_likelihood()
            else:
                self._add_replicate(f"{kind}_predictive", name)
        if "tree_depth" in (stats := self._groups.get("sample_stats", {})):
            stats["reached_max_treedepth"] = stats["tree_depth"] >= result.settings.treedepth_limit

    def to_xarray(self) -> xr.DataTree:
        attrs = {"inference_library": "bayeskit", "algorithm": self._result.record.algorithm}
        datasets = {group: xr.Dataset(found, attrs=attrs) for group, found in self._groups.items()}
        return xr.DataTree.from_dict(datasets)

    def _add(
        self, group: str, key: str, name: str, array: NDArray[Any], axes: Axes | None = None
    ) -> None:
        """Add the draws of `name`, or an array made from them, as `key`."""
        draws = self._result.draws
        if axes is None:
            axes = self.axes(name, draws.dims.get(name), array.shape[2:])
        # Chains count from 0, as ArviZ's rank plots assume.
        coords = {"chain": np.arange(array.shape[0]), "draw": _from_one(array.shape[1]), **axes}
        self._groups[group][key] = xr.DataArray(array, coords, list(coords))
        original = draws.arrays.get(name, array)
        if array.shape == original.shape and np.may_share_memory(array, original):
            self.places[name] = group, key

    def _add_replicate(self, group: str, name: str) -> None:
        array, stem = self._result.draws.arrays[name], name.removesuffix(REPLICATE)
        outcome = outcome_of(self._result, stem)
        entries = outcome.entries_in(array.shape[2:]) if outcome else None
        if outcome and entries is not None:
            key, axes = self.free(stem), self._add_observed(outcome)
            self._add(group, key, name, take(array, entries), axes)
            # Counts with gaps have to be declared real, but ArviZ's rootogram wants integers.
            observed = self._groups["observed_data"]
            if array.dtype.kind == "i" and np.all(outcome.observed % 1 == 0):
                observed[key] = observed[key].astype(array.dtype)
        else:
            self._add(group, self.free(stem), name, array)

    def _add_log_likelihood(self) -> None:
        """ArviZ pairs it with the outcome by name and by dimension, so only a match gets those."""
        found = log_likelihood(self._result)
        values = without_ties(found.values)
        if found.matched:
            key, axes = self.free(found.matched.name), self._add_observed(found.matched)
        elif values.shape == self._result.draws.arrays["log_lik"].shape:
            key, axes = "log_lik", None
        else:
            key, axes = "log_lik", {self.numbered("log_lik", 0): found.entries + 1}
        self._add("log_likelihood", key, "log_lik", values, axes)

    def _add_observed(self, outcome: Outcome) -> Axes:
        """Add the outcome, and as its predictors the other data that have its sizes."""
        name, program = outcome.name, self._result.program
        dims = program.data[name].dims
        axes = self.axes(name, Layout(program).axes(program.data[name]), outcome.values.shape)
        if outcome.is_flattened:
            axes = {self.numbered(name, 0): _observed_cells(axes, outcome.is_observed)}
        observed = xr.DataArray(outcome.observed, axes, list(axes))
        self._groups["observed_data"].setdefault(self.free(name), observed)
        for other, variable in program.data.items():
            beside = outcome_of(self._result, other) if dims and variable.dims == dims else None
            if beside and other != name and other not in program.replicated:
                values = replace(outcome, values=beside.values).observed
                predictor = xr.DataArray(values, axes, list(axes))
                self._groups["constant_data"].setdefault(self.free(other), predictor)
        return axes

    def axes(self, name: str, dims: Sequence[str] | None, shape: tuple[int, ...]) -> Axes:
        """A dimension is named after its size in Stan, if that is a plain name and not a repeat."""
        axes: Axes = {}
        for axis, (dim, size) in enumerate(zip(dims or [""] * len(shape), shape, strict=True)):
            key = self.free(dim, _RESERVED_FOR_SIZES)
            if not dim.isidentifier() or key in axes:
                key = self.numbered(name, axis)
            labels = self._result.data.labels.get(dim, [])
            axes[key] = np.array(labels, object) if len(labels) == size else _from_one(size)
        return axes

    def free(self, name: str, reserved: Collection[str] = _RESERVED) -> str:
        return unused_name(name, self._taken) if name in reserved else name

    def numbered(self, name: str, axis: int) -> str:
        return unused_name(f"{name}_dim_{axis}", self._taken)


def to_tree(result: Result) -> xr.DataTree:
    return Tree(result).to_xarray()


def over_draws(layout: xr.DataArray, array: NDArray[Any]) -> xr.DataArray:
    """A (chain, draw, ...) array, with the name and the other dimensions of `layout`."""
    coords = {"chain": np.arange(array.shape[0]), "draw": _from_one(array.shape[1])}
    return xr.DataArray(array, coords | dict(layout.coords), [*coords, *layout.dims], layout.name)


def _observed_cells(axes: Axes, is_observed: NDArray[np.bool_]) -> NDArray[Any]:
    """The coordinates of the observed entries; those of a matrix as text, such as "3,2"."""
    if len(axes) == 1:
        [coordinates] = axes.values()
        return coordinates[is_observed]
    cells = compress(product(*axes.values()), is_observed.ravel())
    return np.array([",".join(map(str, cell)) for cell in cells], object)


def without_ties(densities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spread the draws of a constant entry, or one with a floor, in their tenth digit.

    ArviZ fits a Pareto tail to an entry's lowest draws, and raises an error if they are equal.
    """
    chains, draws = densities.shape[:2]
    lowest = densities.min(axis=(0, 1))
    scale = np.fmax(np.abs(lowest), 1)
    with np.errstate(invalid="ignore"):  # an infinite entry has no ties
        ties = np.sum(densities <= lowest + _TIE_TOLERANCE * scale, axis=(0, 1))
    # That tail is a fifth of the draws, or three times their square root if that is less.
    is_tied = ties > min(chains * draws / 10, math.sqrt(chains * draws))
    if not is_tied.any():
        return densities
    steps = np.linspace(-_TIE_BREAK, _TIE_BREAK, chains * draws).reshape(chains, draws)
    return densities + np.multiply.outer(steps, np.where(is_tied, scale, 0))


def _from_one(size: int) -> NDArray[np.int64]:
    return np.arange(1, size + 1)
