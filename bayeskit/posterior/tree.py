"""A fit as the `xarray.DataTree` that ArviZ works on."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bayeskit.language.program import LOG_DENSITIES, REPLICATE
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result

_SAMPLE_DIMS = ("chain", "draw")
_SAMPLER_NAMES = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def place_of(name: str, result: Result) -> tuple[str, str]:
    """The group that ArviZ expects a variable in, and its name there."""
    kind = "prior" if result.is_prior else "posterior"
    if name.endswith("__"):
        return "sample_stats", _SAMPLER_NAMES.get(name, name.removesuffix("__"))
    if name not in result.record.for_checks:
        return kind, _free(name)
    if name in LOG_DENSITIES:
        return "log_likelihood" if name == "log_lik" else "log_prior", name
    return f"{kind}_predictive", _free(name.removesuffix(REPLICATE))


def _free(name: str) -> str:
    return f"{name}_" if name in _SAMPLE_DIMS else name


def to_tree(result: Result, observed: Mapping[str, NDArray[Any]]) -> xr.DataTree:
    """`observed` has, for each replicated variable, the data in the shape of one replicate."""
    groups: dict[str, dict[str, xr.DataArray]] = defaultdict(dict)
    draws = result.draws
    everything = Draws(draws.arrays | result.sampler, draws.dims, draws.labels)
    for name in everything.arrays:
        group, key = place_of(name, result)
        groups[group][key] = _labelled(everything, name)
        if group.endswith("_predictive") and name.removesuffix(REPLICATE) in observed:
            one = groups[group][key].isel(chain=0, draw=0, drop=True)
            groups["observed_data"][key] = one.copy(data=observed[name.removesuffix(REPLICATE)])
    if "tree_depth" in (stats := groups.get("sample_stats", {})):
        stats["reached_max_treedepth"] = stats["tree_depth"] >= result.settings.treedepth_limit
    attrs = {"inference_library": "bayeskit", "algorithm": result.record.algorithm}
    return xr.DataTree.from_dict({g: xr.Dataset(found, attrs=attrs) for g, found in groups.items()})


def _labelled(draws: Draws, name: str) -> xr.DataArray:
    array = draws.arrays[name]
    coords: dict[str, Any] = dict(zip(_SAMPLE_DIMS, map(_from_one, array.shape), strict=False))
    dims = draws.dims.get(name, [""] * (array.ndim - 2))
    for axis, (dim, labels) in enumerate(zip(dims, draws.axis_labels(name), strict=True)):
        is_shared = dim.isidentifier() and _free(dim) not in coords
        key = _free(dim) if is_shared else f"{name}_dim_{axis}"
        coords[key] = np.array(labels, object) if labels else _from_one(array.shape[axis + 2])
    return xr.DataArray(array, coords, list(coords))


def _from_one(size: int) -> NDArray[np.int64]:
    return np.arange(1, size + 1)
