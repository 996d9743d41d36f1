"""One netCDF file for each fit. docs/saved-fits.md describes the format."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import stanio
import xarray as xr

from bayeskit.atomic import replacing
from bayeskit.data.check import StanData
from bayeskit.errors import DataError
from bayeskit.language.program import stored_program
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Record, Result
from bayeskit.posterior.tree import place_of
from bayeskit.settings import Settings

FORMAT = 1
_MARK = "bayeskit_format"


def save(result: Result, tree: xr.DataTree, path: Path) -> None:
    check_replaceable(path)
    arrays = {n: v for n, v in result.data.values.items() if isinstance(v, np.ndarray)}
    others = {n: v for n, v in result.data.values.items() if n not in arrays}
    contents = {
        "record": asdict(result.record),
        "settings": asdict(result.settings),
        "draws": {name: place_of(name, result) for name in result.draws.arrays},
        "sampler": {name: place_of(name, result) for name in result.sampler},
        "dims": result.draws.dims,
        "labels": result.data.labels,
        "columns": result.data.columns,
        "other_data": json.loads(stanio.dump_stan_json(others)),
    }
    tree.attrs[_MARK] = FORMAT
    tree["stan_data"] = xr.Dataset(
        {name: ([f"{name}__{axis}" for axis in range(a.ndim)], a) for name, a in arrays.items()}
    )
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


def load(path: Path) -> Result:
    with _opened(path) as tree:
        contents = json.loads(tree["bayeskit/json"].to_numpy().tobytes())

        def read(places: dict[str, list[str]]) -> dict[str, Any]:
            return {name: tree["/".join(place)].to_numpy() for name, place in places.items()}

        values = {str(name): array.to_numpy() for name, array in tree["stan_data"].items()}
        record = Record(**contents["record"])
        return Result(
            stored_program(record.model, record.code, bundled=record.bundled),
            Draws(read(contents["draws"]), contents["dims"], contents["labels"]),
            read(contents["sampler"]),
            StanData(values | contents["other_data"], contents["labels"], contents["columns"]),
            Settings(**contents["settings"]),
            record,
        )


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
