"""From what the engine returns to a labelled result."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.data.check import StanData
from bayeskit.engine.files import variable_of
from bayeskit.engine.outputs import Output, check_memory
from bayeskit.engine.session import Session
from bayeskit.errors import UnknownNameError, listing, suggestion
from bayeskit.model import Model
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Record, Result
from bayeskit.program.outline import CHECKS_SWITCH, Program
from bayeskit.settings import Settings

_SAMPLER_TYPES = {"divergent__": bool, "treedepth__": int, "n_leapfrog__": int}


def data_to_run(model: Model, data: StanData, settings: Settings) -> StanData:
    """Switch on the checks that are to be kept; refuse, before compiling, what cannot be kept."""
    outputs = model.program.outputs
    if {*(settings.parameters or ())} & {*model.program.for_checks} & {*model.program.generated}:
        data = with_checks_on(model, data)
    for name in settings.parameters or ():
        if name not in outputs and name != "lp__":
            hint = suggestion(name, outputs) or f" It has {listing(outputs, 20)}."
            raise UnknownNameError(f"parameters: the model has no whole variable {name!r}.{hint}")
    kept = [name for name in outputs if settings.parameters is None or name in settings.parameters]
    check_memory(settings.chains, settings.draws, model.program.count_outputs(kept, data.values))
    return data


def with_checks_on(model: Model, data: StanData) -> StanData:
    switch = {CHECKS_SWITCH: np.asarray(1)} if CHECKS_SWITCH in model.program.data else {}
    return replace(data, values=data.values | switch)


def label(program: Program, arrays: Mapping[str, NDArray[Any]], data: StanData) -> Draws:
    """Give the model's variables their declared types and dimensions."""
    typed, dims = {}, {}
    for name, array in arrays.items():
        top, *members = name.split(".")
        if variable := program.outputs.get(top):
            dims[name] = list(variable.dims)
            for member in members:
                variable = variable.members[int(member) - 1]
                dims[name] += variable.dims
        is_int = variable and variable.base == "int" and not np.isnan(array).any()
        typed[name] = array.astype(np.int64) if is_int else array
    return Draws(typed, dims, data.labels)


def split(
    program: Program, output: Output, data: StanData
) -> tuple[Draws, dict[str, NDArray[Any]]]:
    """The model's variables, with `lp__` last if a sampler wrote it; and the sampler's own."""
    arrays = {name: array for name, array in output.arrays.items() if not name.endswith("__")}
    sampler: dict[str, NDArray[Any]] = {
        name: array.astype(_SAMPLER_TYPES.get(name, float))
        for name, array in output.arrays.items()
        if name.endswith("__")
    }
    if "accept_stat__" in sampler:
        arrays["lp__"] = sampler.pop("lp__")
    return label(program, arrays, data), sampler


def assemble(
    model: Model, data: StanData, settings: Settings, session: Session, output: Output, **facts: Any
) -> Result:
    """`facts` are the fields of the record that depend on the method."""
    record = Record(
        model=model.name,
        date=time.asctime(),
        code=model.code,
        code_hash=model.hash,
        model_version=model.version,
        bundled=model.bundled,
        for_checks=model.program.for_checks,
        priors=model.entry.priors(data.values),
        stan_exception=_without_folders(session.last_exception, model.program),
        parameter_columns=[c for c in output.header if variable_of(c) in model.program.parameters],
        seconds=time.perf_counter() - session.opened,
        versions={**_versions(), "cmdstan": session.cmdstan_version},
        **facts,
    )
    return Result(*split(model.program, output, data), data, settings, record)


def _without_folders(message: str, program: Program) -> str:
    """A fit gets shared, and should not give away where its author keeps files."""
    for path in program.source.files:
        message = message.replace(path, Path(path).name)
    return message


@cache
def _versions() -> dict[str, str]:
    return {package: version(package) for package in ("bayeskit", "cmdstanpy")}
