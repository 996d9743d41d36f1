"""The mode, and draws from approximations of the posterior."""

from typing import Any

import numpy as np
import pandas as pd

from bayeskit.assembly import assemble, data_to_run
from bayeskit.cmdstan import optimisers
from bayeskit.cmdstan.columns import to_arrays
from bayeskit.cmdstan.csv_files import variable_of
from bayeskit.cmdstan.density import Array, Density
from bayeskit.cmdstan.methods import generate
from bayeskit.cmdstan.outputs import Output
from bayeskit.cmdstan.session import Start, open_session
from bayeskit.data.check import StanData
from bayeskit.errors import ModelError, OptionError, SamplingError, UnknownNameError, listing
from bayeskit.language.program import Program
from bayeskit.modes.draws import TITLES, approximate
from bayeskit.modes.search import NoMode, Search
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings

_REPEATS = 3  # of the generated quantities; a continuous one differs at once


class Mode:
    """The point where the density is highest.

    Attributes
    ----------
    estimates
        A labelled Series of every reported scalar. `mode[name]` gives a variable in its shape.
        Generated quantities that are random have no value at the mode, and are left out.
    log_density
        The program's log density there, up to the constants that `~` drops.
    kind
        A sentence on what the point is, which depends on `jacobian`.

    Examples
    --------
    >>> list(bk.optimize("rate", {"k": 2, "n": 10}).estimates.index)
    ['theta']
    """

    def __init__(self, result: Result, random: list[str], *, jacobian: bool) -> None:
        self._result, self._random = result, random
        names, values = result.draws.select(result.reported)
        self.estimates = pd.Series(values[0, 0], index=names, name="estimate")
        self.log_density = float(result.sampler["lp__"].item())
        self.kind = (
            "the posterior mode on the unconstrained scale (with the Jacobian)"
            if jacobian
            else "the posterior mode on the declared scale (no Jacobian), which is the maximum "
            "likelihood estimate if the program has no priors"
        )

    def __getitem__(self, name: str) -> Any:
        if (variable := variable_of(name.partition("[")[0])) in self._random:
            raise UnknownNameError(
                f"{variable} is drawn at random in generated quantities, so it has no value at the "
                "mode. For its distribution, use bayeskit.fit."
            )
        found = self._result.draws.pooled(name)
        return tuple(member[0] for member in found) if isinstance(found, tuple) else found[0]

    def __repr__(self) -> str:
        record = self._result.record
        priors = f"Priors: {'; '.join(record.priors)}.\n" if record.priors else ""
        notes = list(record.notes)
        if random := [name for name in self._random if name not in record.for_checks]:
            notes.append(f"Left out, as drawn at random: {listing(random)}.")
        notes.append("It says nothing of uncertainty, and a higher mode may lie elsewhere.")
        return (
            f"Point estimate for Stan model {record.model}: {self.kind}.\n{priors}\n"
            f"{self.estimates.to_string(max_rows=100, float_format='{:.6g}'.format)}\n\n"
            + "\n".join(notes)
        )


def run_method(
    program: Program,
    data: StanData,
    settings: Settings,
    start: Start,
    progress: Progress,
    method: str,
) -> Result:
    if method not in TITLES:
        raise OptionError(f"method is {method!r}, but must be one of {', '.join(TITLES)}.")
    data = _checked(program, data, settings)
    with (
        open_session(program, data.values, settings.seed, progress) as session,
        np.errstate(all="ignore"),
    ):
        drawn = approximate(session, start, method, settings.draws, settings.parameters)
        session.last_exception = ""  # the search probes where the draws never go
        facts = {"algorithm": drawn.algorithm, "notes": drawn.notes}
        return assemble(data, settings, session, drawn.output, **facts)


def run_search(
    program: Program,
    data: StanData,
    settings: Settings,
    start: Start,
    progress: Progress,
    jacobian: bool,
) -> Mode:
    data = _checked(program, data, settings)
    with (
        open_session(program, data.values, settings.seed, progress) as session,
        np.errstate(all="ignore"),
    ):
        search = Search(session, start, jacobian=jacobian)
        try:
            found = search.find()
        except NoMode as error:
            other = "" if jacobian else "jacobian=True, "
            raise SamplingError(
                f"{error} Try {other}other inits or firmer priors, or use bayeskit.fit."
            ) from None
        header, row = optimisers.outputs_at(session, found.start, jacobian=jacobian)
        random = _random_variables(search.density, search.density.values_in(header, row))
        arrays = to_arrays(header, row[None])
        arrays = {name: own for name, own in arrays.items() if variable_of(name) not in random}
        output = Output(arrays, header)
        result = assemble(data, settings, session, output, algorithm="L-BFGS", notes=found.notes)
    return Mode(result, random, jacobian=jacobian)


def _random_variables(density: Density, values: Array) -> list[str]:
    """The generated quantities that rest on a random number, by the text or by changing.

    Generating again is not enough, since a count can come out the same each time.
    """
    session, program = density.session, density.session.program
    present = [name for name in program.generated if name in map(variable_of, density.header)]
    if not present:
        return []
    copies = np.repeat(values[None], _REPEATS, axis=1)
    noise = np.random.default_rng(session.seed)
    again = generate(session, density.columns, copies, present, noise).arrays
    varying = {
        variable_of(name)
        for name, array in again.items()
        if not np.array_equal(array[0, 1:], array[0, :-1], equal_nan=True)
    }
    return [name for name in present if name in varying | program.random_outputs]


def _checked(program: Program, data: StanData, settings: Settings) -> StanData:
    if not program.has_parameters(data.values):
        raise ModelError(f"{program.name} has no parameters to estimate. Run it with bayeskit.fit.")
    return data_to_run(program, data, settings)
