"""Generated quantities from stored draws, with no refit."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayeskit.assembly import label, with_checks_on
from bayeskit.cmdstan.columns import to_table
from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.methods import generate
from bayeskit.cmdstan.outputs import check_memory
from bayeskit.cmdstan.session import open_session
from bayeskit.data.check import StanData
from bayeskit.errors import ModelError, SamplingError, listing
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress


def check_parameters(result: Result) -> None:
    """Refuse a fit that lacks the draws to run a program on."""
    names = dict.fromkeys(map(variable_of, result.record.parameter_columns))
    if not names:
        raise ModelError("This needs a fit of a known program that has parameters.")
    if dropped := [name for name in names if not result.draws.members(name)]:
        raise ModelError(
            f"This needs the draws of {listing(dropped)}, which parameters=[...] left out. Fit "
            "again and keep all that the parameters block declares."
        )


def some_draws(result: Result, count: int) -> Result:
    """So many draws from all over the fit, as one chain. The first is the fit's first."""
    chains, draws = result.draws.shape
    if count >= chains * draws:
        return result
    places = np.divmod(np.linspace(0, chains * draws - 1, count).astype(int), draws)
    arrays = {name: array[places][None] for name, array in result.draws.arrays.items()}
    return replace(result, draws=replace(result.draws, arrays=arrays), sampler={})


def with_empty(result: Result, name: str) -> Draws:
    """The draws, with the named variable added if it has no elements: CmdStan leaves those out."""
    variable, draws = result.program.outputs.get(name), result.draws
    if variable and 0 in (shape := variable.shape(result.data.values)) and name not in draws.arrays:
        empty = np.empty((*draws.shape, *(size or 0 for size in shape)))
        return replace(draws, arrays=draws.arrays | {name: empty})
    return draws


def regenerate(
    result: Result, data: StanData, keep: Collection[str], seed: int | None = None
) -> Draws:
    """Run the generated quantities for every draw of `result`, on `data`.

    `seed` sets their noise. By default it follows from the fit's, and so is the same each time.
    """
    header, draws = result.record.parameter_columns, result.draws
    check_parameters(result)
    check_memory(*draws.shape, result.program.count_outputs(keep, data.values))
    noise = np.random.default_rng([result.settings.seed] if seed is None else [seed, 1])
    with open_session(result.program, data.values, result.settings.seed, Progress(None)) as session:
        output = generate(session, header, to_table(header, draws.arrays), keep, noise)
    if session.last_exception:
        raise SamplingError(f"The generated quantities failed: {session.last_exception}")
    arrays = {n: a.reshape(*draws.shape, *a.shape[2:]) for n, a in output.arrays.items()}
    return label(result.program, arrays, data)


def with_variables(result: Result, names: Collection[str]) -> Result:
    """Add the variables for checks that the fit did not store. Each is computed once."""
    absent = [name for name in names if name not in result.draws.arrays]
    if not absent:
        return result
    if lost := [name for name in absent if name not in result.program.generated]:
        raise ModelError(f"parameters=[...] left out {listing(lost)}. Fit again and keep it.")
    if wanted := [name for name in absent if name not in result.computed]:
        added = regenerate(result, with_checks_on(result.program, result.data), wanted)
        if empty := [name for name in wanted if name not in added.arrays]:
            raise ModelError(f"{listing(empty)} has no elements for these data.")
        result.computed.update(dict.fromkeys(wanted, added))
    arrays, dims = dict(result.draws.arrays), dict(result.draws.dims)
    for name in absent:
        arrays[name] = result.computed[name].arrays[name]
        dims[name] = result.computed[name].dims[name]
    return replace(result, draws=Draws(arrays, dims, result.draws.labels))
