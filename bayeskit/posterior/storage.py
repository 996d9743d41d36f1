"""One netCDF file for each fit. docs/saved-fits.md describes the format."""

import filecmp
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import stanio
import xarray as xr
from numpy.typing import NDArray

from bayeskit.atomic import replacing
from bayeskit.data.check import StanData
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import stored_program
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Record, Result
from bayeskit.posterior.tree import Tree, unused_name
from bayeskit.settings import Settings

FORMAT = 2
_MARK = "bayeskit_format"


def save(result: Result, path: Path) -> None:
    check_replaceable(path)
    groups = Tree(result)
    tree = groups.to_xarray()
    # ArviZ's groups leave out missing outcomes, for example, but a fit must come back whole.
    altered = {n: a for n, a in result.draws.arrays.items() if n not in groups.places}
    places = groups.places | {name: ("stan_draws", name) for name in altered}
    arrays = {n: v for n, v in result.data.values.items() if isinstance(v, np.ndarray)}
    others = {n: v for n, v in result.data.values.items() if n not in arrays}
    contents = {
        "record": asdict(result.record),
        "settings": asdict(result.settings),
        "draws": {name: places[name] for name in result.draws.arrays},
        "sampler": {name: places[name] for name in result.sampler},
        "dims": result.draws.dims,
        "labels": result.data.labels,
        "columns": result.data.columns,
        "other_data": json.loads(stanio.dump_stan_json(others)),
    }
    tree.attrs[_MARK] = FORMAT
    tree["stan_data"] = _unlabelled(arrays)
    if altered:
        tree["stan_draws"] = _unlabelled(altered)
    text = np.frombuffer(json.dumps(contents).encode(), np.uint8)
    tree["bayeskit"] = xr.Dataset({"json": ("byte", text)})
    checksums = {
        node.path: {name: {"fletcher32": True} for name, v in node.items() if v.ndim and v.size}
        for node in tree.leaves
    }
    # Through memory, since on a full disk HDF5 crashes the process; and away from any Dask
    # cluster, whose lock xarray would otherwise try to take on that memory.
    dask = sys.modules.get("dask")
    with replacing(path) as draft, dask.config.set(scheduler="sync") if dask else nullcontext():
        draft.write_bytes(tree.to_netcdf(engine="h5netcdf", encoding=checksums))


def _unlabelled(arrays: Mapping[str, NDArray[Any]]) -> xr.Dataset:
    variables = {}
    for name, array in arrays.items():
        dims = [unused_name(f"{name}__{axis}", arrays) for axis in range(array.ndim)]
        variables[name] = dims, array
    return xr.Dataset(variables)


def load(path: Path) -> Result:
    with _opened(path) as tree:
        contents = json.loads(tree["bayeskit/json"].to_numpy().tobytes())
        record = Record(**contents["record"])
        # Format 1 is that of bayeskit 0.1.0. A run that it read from CSV files has no versions.
        if tree.attrs[_MARK] == 1 and record.versions:
            record = replace(record, stanc_o1=True)

        def read(places: dict[str, list[str]]) -> dict[str, Any]:
            return {name: tree["/".join(place)].to_numpy() for name, place in places.items()}

        program = stored_program(record.model, record.code, bundled=record.bundled)
        # Not from items(): format 1 could give a variable the name of another's dimension.
        stored = tree["stan_data"].to_dataset().variables
        values = {str(name): array.to_numpy() for name, array in stored.items()}
        for name, value in contents["other_data"].items():
            values[name] = _typed(value, program.data.get(name))
        return Result(
            program,
            Draws(read(contents["draws"]), contents["dims"], contents["labels"]),
            read(contents["sampler"]),
            StanData(values, contents["labels"], contents["columns"]),
            Settings(**{"rewrite": False} | contents["settings"]),
            record,
        )


def _typed(value: Any, variable: Declaration | None) -> Any:
    """The members of tuples as arrays again. JSON has a complex number as a pair."""
    if variable is None:
        return value
    if variable.base != "tuple":
        return to_array(value, Subject(variable), allow_nan=True)
    if isinstance(value, list):
        return [_typed(part, variable) for part in value]
    return {key: _typed(part, variable.members[int(key) - 1]) for key, part in value.items()}


def keep_copy(path: Path) -> Path:
    """Copy a file of 0.1.0 beside itself, and never over a different one."""
    copy = path.with_name(f"{path.name}.0.1.0")
    while copy.exists() and not filecmp.cmp(path, copy, shallow=False):
        copy = copy.with_name(f"{copy.name}_")
    with replacing(copy) as draft:
        shutil.copy(path, draft)
    return copy


def holds_something(path: Path) -> bool:
    return path.exists() and (path.is_dir() or path.stat().st_size > 0)


def check_replaceable(path: Path) -> None:
    """Only a fit that this version can read may be overwritten."""
    if path.suffix.lower() == ".csv":  # which `load` takes for CmdStan's output
        raise DataError(
            f"A saved fit is netCDF, so end {path} in .nc. For CSV, use to_frame().to_csv() or "
            "summary().to_csv(); on the command line, --format csv."
        )
    if holds_something(path):
        try:
            with _opened(path):
                pass
        except DataError as error:
            raise DataError(f"{error} It was not overwritten: choose another name.") from None
    elif not os.access(path.parent, os.W_OK):
        raise DataError(f"Cannot write {path}: its folder is missing or read-only.")


@contextmanager
def _opened(path: Path) -> Iterator[xr.DataTree]:
    if not path.is_file():
        raise DataError(f"{path} is not a file.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", decode_timedelta=False) as tree:
            if _MARK not in tree.attrs:
                raise DataError(f"{path} is a netCDF file, but not a fit that bayeskit saved.")
            if tree.attrs[_MARK] > FORMAT:
                raise DataError(
                    f"{path} is in format {tree.attrs[_MARK]}, and this bayeskit reads up to "
                    f"{FORMAT}. Upgrade bayeskit to open it."
                )
            yield tree
    except (DataError, MemoryError):
        raise
    except Exception as error:  # damage surfaces as whichever error the reader meets first
        raise DataError(f"{path} is damaged, or is not a saved fit ({error}).") from None
