"""Everything that a fit holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.check import StanData
from bayeskit.language.program import LOG_DENSITIES, PRIOR_SWITCH, Program
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.summary import PROBS, statistics_table
from bayeskit.settings import Settings

NUTS = "NUTS"
FIXED = "fixed parameters"
O1_FAULT = (
    "bayeskit 0.1.0 compiled programs with stanc's --O1, which silently changes what some of "
    "them compute"
)


@dataclass(frozen=True, kw_only=True)
class Record:
    """What was run, and how. `Fit.record` holds one.

    Attributes
    ----------
    model, model_version, bundled
        The program's name and version, and whether it comes with bayeskit.
    code, code_hash
        Its text with includes inlined, and a hash that ignores comments and layout.
    rewritten_code
        The program that was sampled in its place, if any.
    algorithm, is_approximate
        The method that made the draws, and whether it only approximates the posterior.
    date, seconds, versions
        When it ran, for how long, and with which bayeskit, cmdstanpy and CmdStan.
    priors
        A bundled model's priors, in words.
    notes
        The warm-up plan, and any runs that were discarded.
    stan_exception
        The last error that Stan survived.
    parameter_columns
        The scalars of the parameters block, in CmdStan's order.
    for_checks
        The variables that serve only for checks: `log_lik`, `lprior` and replicates.
    derived
        The expression of each variable that `Fit.derive` added; empty for a function.
    request
        A hash of the code, data and options, by which a saved fit is reused.
    stanc_o1, outdated
        Whether bayeskit 0.1.0 made the fit, and the advice to refit it if so.

    Examples
    --------
    >>> bk.fit("rate", {"k": 5, "n": 10}).record.algorithm
    'NUTS'
    """

    model: str
    algorithm: str
    date: str
    code: str = ""
    code_hash: str = ""
    rewritten_code: str = ""
    model_version: str | None = None
    bundled: bool = False
    priors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stan_exception: str = ""
    parameter_columns: list[str] = field(default_factory=list)
    for_checks: list[str] = field(default_factory=lambda: [*LOG_DENSITIES])
    derived: dict[str, str] = field(default_factory=dict)
    request: str = ""
    seconds: float | None = None
    versions: dict[str, str] = field(default_factory=dict)
    stanc_o1: bool = False

    @property
    def outdated(self) -> dict[str, str]:
        """The problem, as a diagnosis lists it, of a fit that an old release may have got wrong."""
        if not self.stanc_o1:
            return {}
        return {"refit": f"This fit should be refitted: {O1_FAULT}."}

    @property
    def is_approximate(self) -> bool:
        return self.algorithm not in (NUTS, FIXED)


@dataclass(frozen=True)
class Result:
    """`sampler` holds (chain, draw) arrays under CmdStan's names, such as `divergent__`."""

    program: Program
    draws: Draws
    sampler: dict[str, NDArray[Any]]
    data: StanData
    settings: Settings
    record: Record
    # What the checks need, such as log_lik, kept once it is computed. It is never saved.
    computed: dict[str, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def reported(self) -> list[str]:
        """The variables that are printed and diagnosed, `lp__` last."""
        names = [name for name in self.draws.arrays if name not in self.record.for_checks]
        return names if set(names) - {"lp__"} else list(self.draws.arrays)

    @property
    def is_prior(self) -> bool:
        return bool(np.any(self.data.values.get(PRIOR_SWITCH, 0)))

    @property
    def caveat(self) -> str:
        """A few words for a heading, if these may not be draws of the posterior."""
        words = []
        if self.is_prior:
            words.append("prior")
        if self.record.is_approximate:
            words.append(f"{self.record.algorithm} approximation")
        if self.record.stanc_o1:
            words.append("made by bayeskit 0.1.0, to be refitted")
        return ", ".join(words)

    @property
    def notes(self) -> list[str]:
        notes = list(self.record.notes)
        if self.record.derived:
            parts = (f"{name} = {own or 'a function'}" for name, own in self.record.derived.items())
            notes.append(f"Derived: {'; '.join(parts)}.")
        if self.is_prior:
            notes.append("These are draws of the PRIOR: the likelihood was left out.")
        return notes

    @property
    def plotted(self) -> list[str]:
        return [name for name in self.reported if name != "lp__"] or self.reported

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """Every figure of every reported scalar, computed once."""
        return statistics_table(self.draws, self.reported, PROBS)
