"""Generated quantities from stored draws, with no refit."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.assembly import label, with_checks_on
from bayeskit.bundled.entries import entry_of
from bayeskit.cmdstan.columns import to_table
from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.methods import generate
from bayeskit.cmdstan.outputs import check_memory
from bayeskit.cmdstan.session import open_session
from bayeskit.data.check import StanData
from bayeskit.errors import ModelError, SamplingError, listing
from bayeskit.language.program import REPLICATE, Program
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress

_LINES_TO_ADD = {
    "log_lik": """generated quantities {
  vector[N] log_lik;  // one entry for each observation, with its own distribution
  for (i in 1 : N) log_lik[i] = normal_lpdf(y[i] | mu, sigma);
}""",
    f"y{REPLICATE}": """generated quantities {
  array[N] real y_rep;  // named after the data variable that it replicates
  for (i in 1 : N) y_rep[i] = normal_rng(mu, sigma);
}""",
    "lprior": """transformed parameters {
  real lprior = normal_lpdf(mu | 0, 10) + exponential_lpdf(sigma | 1);  // all priors
}
model {
  target += lprior;  // in place of their ~ statements
}""",
    "prior_only": """data {
  int<lower=0, upper=1> prior_only;  // bayeskit sets it
}
model {
  if (!prior_only) y ~ normal(mu, sigma);  // around the whole likelihood
}""",
}


def missing_piece(program: Program, piece: str, purpose: str) -> ModelError:
    return ModelError(
        f"{purpose} needs {piece}, which {program.name} does not have. Add lines like these, and "
        f"fit again:\n\n{_LINES_TO_ADD[piece]}"
    )


def dropped_parameters(result: Result) -> list[str]:
    names = dict.fromkeys(map(variable_of, result.record.parameter_columns))
    return [name for name in names if not result.draws.members(name)]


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
    if not header:
        raise ModelError("This needs a fit of a known program that has parameters.")
    if dropped := dropped_parameters(result):
        raise ModelError(
            f"This needs the draws of {listing(dropped)}, which parameters=[...] left out. Fit "
            "again and keep all that the parameters block declares."
        )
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


def observations(result: Result, name: str) -> NDArray[Any]:
    values: NDArray[Any] = result.data.values[name]
    mask = entry_of(result.program).observed_mask
    return values[result.data.values[mask] == 1] if mask else values


def observed_like_replicates(result: Result) -> dict[str, NDArray[Any]]:
    observed = {}
    for name in result.program.replicated:
        if (replicates := result.draws.arrays.get(name + REPLICATE)) is not None:
            values = np.atleast_1d(observations(result, name))
            if values.shape == (replicates.shape[2:] or (1,)):
                observed[name] = values.reshape(replicates.shape[2:])
    return observed
