"""The mode, and draws from approximations of the posterior."""

from typing import Any

import numpy as np
import pandas as pd

from bayeskit.assembly import assemble, data_to_run
from bayeskit.cmdstan import methods
from bayeskit.cmdstan.session import Start, open_session
from bayeskit.data.check import StanData
from bayeskit.errors import ModelError, OptionError, SamplingError
from bayeskit.language.program import Program
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings

_METHODS = {
    "laplace": ("Laplace", methods.laplace),
    "pathfinder": ("Pathfinder", methods.pathfinder),
    "advi": ("ADVI", methods.advi),
}


class Mode:
    """The point where the density is highest.

    Attributes
    ----------
    estimates
        A labelled Series of every reported scalar. `mode[name]` gives a variable in its shape.
    log_density
        The program's log density there, up to the constants that `~` drops.
    kind
        A sentence on what the point is, which depends on `jacobian`.
    """

    def __init__(self, result: Result, *, jacobian: bool) -> None:
        self._result = result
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
        found = self._result.draws.pooled(name)
        return tuple(member[0] for member in found) if isinstance(found, tuple) else found[0]

    def __repr__(self) -> str:
        record = self._result.record
        priors = f"Priors: {'; '.join(record.priors)}.\n" if record.priors else ""
        return (
            f"Point estimate for Stan model {record.model}: {self.kind}.\n{priors}\n"
            f"{self.estimates.to_string(max_rows=100, float_format='{:.6g}'.format)}\n\n"
            "It says nothing of uncertainty, and may be only a local maximum."
        )


def run_method(
    program: Program,
    data: StanData,
    settings: Settings,
    start: Start,
    progress: Progress,
    method: str,
) -> Result:
    if method not in _METHODS:
        raise OptionError(f"method is {method!r}, but must be one of {', '.join(_METHODS)}.")
    title, run = _METHODS[method]
    data = _checked(program, data, settings)
    with open_session(program, data.values, settings.seed, progress) as session:
        output = run(session, start, settings.draws, settings.parameters)
        result = assemble(
            data, settings, session, output, algorithm=title, notes=session.method_warnings
        )
    drawn = (a for n, a in result.draws.arrays.items() if n in program.parameters)
    if not all(np.isfinite(array).all() for array in drawn):
        raise SamplingError(f"The {title} approximation broke down. Use bayeskit.fit.")
    return result


def run_search(
    program: Program,
    data: StanData,
    settings: Settings,
    start: Start,
    progress: Progress,
    jacobian: bool,
) -> Mode:
    data = _checked(program, data, settings)
    with open_session(program, data.values, settings.seed, progress) as session:
        output = methods.find_mode(session, start, jacobian=jacobian)
        result = assemble(data, settings, session, output, algorithm="L-BFGS")
    return Mode(result, jacobian=jacobian)


def _checked(program: Program, data: StanData, settings: Settings) -> StanData:
    if not program.has_parameters(data.values):
        raise ModelError(f"{program.name} has no parameters to estimate. Run it with bayeskit.fit.")
    return data_to_run(program, data, settings)
