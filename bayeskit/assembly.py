"""From what CmdStan writes to a labelled result."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.bundled.entries import entry_of
from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.outputs import Output, check_memory
from bayeskit.cmdstan.session import Session
from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.errors import UnknownNameError, listing, suggestion
from bayeskit.language.improper import refuse_unused_parameters
from bayeskit.language.program import CHECKS_SWITCH, Program
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Record, Result
from bayeskit.settings import Settings

_SAMPLER_TYPES = {"divergent__": bool, "treedepth__": int, "n_leapfrog__": int}


def data_to_run(program: Program, data: StanData, settings: Settings) -> StanData:
    """Switch on the checks that are to be kept; refuse, before compiling, what cannot be run."""
    refuse_unused_parameters(program, data.values)
    outputs = program.outputs
    if {*(settings.parameters or ())} & {*program.for_checks} & {*program.generated}:
        data = with_checks_on(program, data)
    for name in settings.parameters or ():
        if name not in outputs and name != "lp__":
            hint = suggestion(name, outputs) or f" It has {listing(outputs, 20)}."
            raise UnknownNameError(f"parameters: the model has no whole variable {name!r}.{hint}")
    kept = [name for name in outputs if settings.parameters is None or name in settings.parameters]
    check_memory(settings.chains, settings.draws, program.count_outputs(kept, data.values))
    return data


def with_checks_on(program: Program, data: StanData) -> StanData:
    switch = {CHECKS_SWITCH: np.asarray(1)} if CHECKS_SWITCH in program.data else {}
    return replace(data, values=data.values | switch)


def label(program: Program, arrays: Mapping[str, NDArray[Any]], data: StanData) -> Draws:
    """Give the model's variables their declared types and dimensions."""
    typed, dims, layout = {}, {}, Layout(program)
    for name, array in arrays.items():
        top, *members = name.split(".")
        if variable := program.outputs.get(top):
            dims[name] = layout.axes(variable)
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
    data: StanData, settings: Settings, session: Session, output: Output, **facts: Any
) -> Result:
    """`facts` are the fields of the record that depend on the method."""
    program = session.program
    record = Record(
        model=program.name,
        date=time.asctime(),
        code=program.written.code,
        code_hash=program.written.digest,
        model_version=program.version,
        bundled=program.bundled,
        for_checks=program.for_checks,
        priors=entry_of(program).priors(data.values),
        stan_exception=without_folders(session.last_exception, program),
        parameter_columns=[c for c in output.header if variable_of(c) in program.parameters],
        seconds=time.perf_counter() - session.opened,
        versions={**_versions(), "cmdstan": session.cmdstan_version},
        **facts,
    )
    return Result(program, *split(program, output, data), data, settings, record)


def without_folders(message: str, program: Program) -> str:
    """A fit gets shared, and should not give away where its author keeps files."""
    for path in program.source.files:
        message = message.replace(path, Path(path).name)
    return message


@cache
def _versions() -> dict[str, str]:
    return {package: version(package) for package in ("bayeskit", "cmdstanpy")}
