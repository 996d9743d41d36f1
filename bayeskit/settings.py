"""The options that many calls share, checked once: those of the sampler, and `prob`."""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from bayeskit.errors import OptionError

Inits = Mapping[str, Any] | Sequence[Mapping[str, Any]] | Callable[..., Mapping[str, Any]]

_LARGEST_INT = 2**31 - 1
_RANGES = {
    "chains": (1, 1000),
    "draws": (1, _LARGEST_INT),
    "warmup": (0, _LARGEST_INT),
    "thin": (1, _LARGEST_INT),
    "seed": (0, 2**32 - 1),
    "max_treedepth": (1, 30),
    "threads_per_chain": (1, 4096),
    "parallel_chains": (1, _LARGEST_INT),
    "min_ess": (1, _LARGEST_INT),
}
_OPTIONAL = {"warmup", "max_treedepth", "parallel_chains", "min_ess"}
# Stan's own defaults
STANDARD_WARMUP = 1000
STANDARD_DELTA = 0.8
STANDARD_TREEDEPTH = 10
METRICS = ("diag_e", "dense_e", "unit_e")


def seed_or_random(seed: int | None = None) -> int:
    return secrets.randbelow(_LARGEST_INT) if seed is None else seed


def as_names(parameters: Any) -> tuple[str, ...]:
    """From one name or several."""
    is_several = isinstance(parameters, Iterable) and not isinstance(parameters, str)
    return tuple(map(str, parameters if is_several else [parameters]))


def tails(prob: float) -> tuple[float, float]:
    """The ends of the central interval that holds `prob`."""
    if not isinstance(prob, Real) or not 0 < prob < 1:
        raise OptionError(f"prob is {prob!r}, but must be between 0 and 1, like 0.95.")
    return (1 - prob) / 2, (1 + prob) / 2


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a run of the sampler. `Fit.settings` holds those that were used.

    Attributes
    ----------
    chains, draws, warmup, thin, seed, parameters, adapt_delta, max_treedepth, metric
        As for `fit`. In a finished fit, `warmup` counts the pilot's iterations too.
    pilot, rewrite, min_ess, threads_per_chain, parallel_chains
        As for `fit`.
    treedepth_limit
        `max_treedepth`, or Stan's default if that is None.

    Examples
    --------
    >>> bk.fit("rate", {"k": 5, "n": 10}, chains=2).settings.chains
    2
    """

    chains: int = 4
    draws: int = 1000
    warmup: int | None = None
    thin: int = 1
    seed: int = field(default_factory=seed_or_random)
    parameters: Collection[str] | None = None
    adapt_delta: float | None = None
    max_treedepth: int | None = None
    metric: str | None = None
    pilot: bool = True
    rewrite: bool = True
    min_ess: int | None = None
    threads_per_chain: int = 1
    parallel_chains: int | None = None

    @property
    def treedepth_limit(self) -> int:
        return self.max_treedepth or STANDARD_TREEDEPTH

    @property
    def has_pilot(self) -> bool:
        return self.pilot and self.warmup is None and self.metric != "unit_e"

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is None and name in _OPTIONAL:
                continue
            whole = isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0
            if not whole or not least <= value <= most:
                raise OptionError(
                    f"{name} is {value!r}, but must be a whole number from {least} to {most:,}."
                )
            object.__setattr__(self, name, int(value))
        if self.draws * self.thin + (self.warmup or 0) > _LARGEST_INT:
            raise OptionError(f"Stan can run {_LARGEST_INT:,} iterations at most. Ask for fewer.")
        if self.adapt_delta is not None:
            if not isinstance(self.adapt_delta, Real) or not 0 < self.adapt_delta < 1:
                raise OptionError(
                    f"adapt_delta is {self.adapt_delta!r}, but must be between 0 and 1, like 0.95."
                )
            object.__setattr__(self, "adapt_delta", float(self.adapt_delta))
        if self.metric is not None:
            metric = str(self.metric).removesuffix("_e") + "_e"
            if metric not in METRICS:
                raise OptionError(f"metric is {self.metric!r}, but must be one of {METRICS}.")
            object.__setattr__(self, "metric", metric)
        if self.parameters is not None:
            object.__setattr__(self, "parameters", as_names(self.parameters))
