"""One entry for each file in stan_models/."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from bayeskit.bundled import datasets, default_priors, growth_tables
from bayeskit.bundled.default_priors import MEAN_WIDTH, SD_WIDTH, Values, spread
from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data
from bayeskit.language.program import Program

_PACKAGE = Path(__file__).parents[1]
_IS_WHEEL = (_PACKAGE / "stan_models").is_dir()
FOLDER = (_PACKAGE if _IS_WHEEL else _PACKAGE.parent) / "stan_models"


@dataclass(frozen=True)
class Entry:
    """What bayeskit knows about a program beyond its text. A user's program has an empty entry.

    A default is a value or a function of the data declared before it. Defaults must be weak for
    any data; a prior that depends on units belongs in the example.
    """

    example: Callable[[], Values] = dict
    defaults: Values = field(default_factory=dict)
    priors: Callable[[Values], list[str]] = lambda values: []
    adapt_delta: Callable[[Values], float | None] = lambda values: None
    # The iterations of a standard warm-up, where that takes less time than a pilot's processes.
    warmup: Callable[[Values], int | None] = lambda values: None
    # The size about which to start a positive parameter, where Stan's 1 could be hopelessly far.
    start_sizes: Callable[[Values], Values] = lambda values: {}
    # Picks the cells of a matrix that log_lik and the replicates stand for, if not all.
    observed_mask: str | None = None
    # Bring the user's data, and new data for a prediction, into the program's form.
    reshape: Callable[[Data], Data] = lambda data: data
    reshape_new: Callable[[Data, StanData], Data] = lambda new, fitted: new

    def random_start(self, values: Values, random: np.random.Generator) -> dict[str, Any]:
        """Initial values about `start_sizes`, as dispersed as Stan's own."""
        sizes = self.start_sizes(values)
        return {name: size * np.exp(random.uniform(-2, 2)) for name, size in sizes.items()}


def _prior(name: str, family: str, *arguments: Any) -> str:
    if np.isinf(arguments[-1]).all():
        return f"{name} ~ flat"
    texts = [np.array2string(np.asarray(argument, float), **_SHORT) for argument in arguments]
    return f"{name} ~ {family}({', '.join(texts)})"


_SHORT: dict[str, Any] = {
    "formatter": {"float": "{:.4g}".format},
    "threshold": 6,
    "separator": ", ",
}


def _within(low: float, high: float) -> str:
    return "" if np.isinf([low, high]).all() else f" between {low:g} and {high:g}"


def _beta(name: str) -> Callable[[Values], list[str]]:
    return lambda v: [_prior(name, "beta", v["prior_a"], v["prior_b"])]


def _rat_priors(v: Values) -> list[str]:
    means = [
        _prior("mu_alpha", "normal", v["mu_alpha_mean"], v["mu_alpha_sd"]),
        _prior("mu_beta", "normal", 0, v["mu_beta_sd"]),
    ]
    if v["variance_shape"]:
        return [
            *means,
            _prior("each sigmasq", "inv_gamma", v["variance_shape"], v["variance_scale"]),
        ]
    return [
        *means,
        _prior("sigma_y, sigma_alpha", "half-normal", v["weight_sd_scale"]),
        _prior("sigma_beta", "half-normal", v["slope_sd_scale"]),
    ]


def _line_warmup(v: Values) -> int | None:
    """Stan's warm-up finds a slope of ordinary size. Other units or a prior on b need a pilot."""
    x_spread, y_spread = (np.linalg.norm(v[name] - v[name].mean()) for name in ("x", "y"))
    is_ordinary = x_spread / 1000 < v["sigma"] and max(v["sigma"], y_spread) < 1000 * x_spread
    return 1000 if is_ordinary and np.isinf(v["b_sd"]) else None


_NO_NEW_DATA = {"N_new": 0}
_UNIFORM = {"prior_a": 1, "prior_b": 1}

ENTRIES = {
    "exponential": Entry(
        example=lambda: {
            "n": 14,
            "y": datasets.WAITING_TIMES,
            "prior_shape": 0.1,
            "prior_rate": 0.5,
        },
        defaults={"prior_shape": 0.1, "prior_rate": lambda v: v["prior_shape"] * v["y"].mean()},
        priors=lambda v: [_prior("rate", "gamma", v["prior_shape"], v["prior_rate"])],
        warmup=lambda v: 250,
    ),
    "exponential_uniform": Entry(
        example=lambda: {"n": 14, "y": datasets.WAITING_TIMES, "mean_min": 1, "mean_max": 10},
        priors=lambda v: [_prior("mean_time", "uniform", v["mean_min"], v["mean_max"])],
        warmup=lambda v: 250,
    ),
    "rate": Entry(
        example=lambda: {"k": 5, "n": 10, **_UNIFORM},
        defaults=_UNIFORM,
        priors=_beta("theta"),
        warmup=lambda v: 250,
    ),
    "rate_difference": Entry(
        example=lambda: {"k1": 5, "n1": 10, "k2": 7, "n2": 10, **_UNIFORM},
        defaults=_UNIFORM,
        priors=_beta("theta1, theta2"),
        warmup=lambda v: 250,
    ),
    "common_rate": Entry(
        example=lambda: {"k": [5, 7], "n": [10, 10], **_UNIFORM},
        defaults=_UNIFORM,
        priors=_beta("theta"),
        warmup=lambda v: 250,
    ),
    "schools": Entry(
        example=lambda: datasets.SCHOOLS,
        defaults={"mu_sd": inf, "tau_sd": inf},
        priors=lambda v: [
            _prior("mu", "normal", 0, v["mu_sd"]),
            _prior("tau", "half-normal", v["tau_sd"]),
        ],
        adapt_delta=lambda v: 0.99,
        start_sizes=lambda v: {"tau": min(np.hypot(v["y"].std(), v["sigma"].min()), v["tau_sd"])},
    ),
    "rats": Entry(
        example=lambda: {
            "N": 30,
            "T": 5,
            "x": datasets.RAT_DAYS,
            "y": datasets.RAT_WEIGHTS,
            "xbar": 22,
            "mu_alpha_mean": 0,
            "mu_alpha_sd": 100,
            "mu_beta_sd": 100,
            "variance_shape": 0.001,
            "variance_scale": 0.001,
        },
        defaults={
            **_NO_NEW_DATA,
            "observed": lambda v: np.ones_like(v["y"]),
            "xbar": lambda v: np.median(v["x"]),
            "mu_alpha_mean": lambda v: default_priors.weights(v).mean(),
            "mu_alpha_sd": lambda v: MEAN_WIDTH * default_priors.level_spread(v),
            "mu_beta_sd": lambda v: MEAN_WIDTH * default_priors.slope_spread(v),
            "variance_shape": 0,
            "variance_scale": 0,
            "weight_sd_scale": lambda v: SD_WIDTH * default_priors.level_spread(v),
            "slope_sd_scale": lambda v: SD_WIDTH * default_priors.slope_spread(v),
        },
        priors=_rat_priors,
        observed_mask="observed",
        reshape=growth_tables.from_table,
        reshape_new=growth_tables.for_every_animal,
    ),
    "regression": Entry(
        example=lambda: {
            "y": [row[2] for row in datasets.REGRESSION_ROWS],
            "X": [row[:2] for row in datasets.REGRESSION_ROWS],
            "b_sd": [100, 100],
            "intercept_mean": 0,
            "intercept_sd": 100,
            "sigma_max": 3,
            "sigma_sd": inf,
        },
        defaults={
            **_NO_NEW_DATA,
            "b_sd": default_priors.coefficient_sds,
            "intercept_mean": lambda v: v["y"].mean(),
            "intercept_sd": default_priors.intercept_sd,
            "sigma_max": inf,
            "sigma_sd": lambda v: SD_WIDTH * spread(v["y"]),
        },
        priors=lambda v: [
            _prior("intercept", "normal", v["intercept_mean"], v["intercept_sd"]),
            _prior("b", "normal", 0, v["b_sd"]),
            _prior("sigma", "half-normal", v["sigma_sd"])
            + (_within(0, v["sigma_max"]) if v["sigma_max"] < inf else ""),
        ],
    ),
    "line": Entry(
        example=lambda: {"x": list(range(10)), "y": datasets.LINE_Y, "sigma": 1.5},
        defaults={**_NO_NEW_DATA, "slope_min": -inf, "slope_max": inf, "a_sd": inf, "b_sd": inf},
        priors=lambda v: [
            _prior("a", "normal", 0, v["a_sd"]) + _within(v["slope_min"], v["slope_max"]),
            _prior("b", "normal", 0, v["b_sd"]),
        ],
        # A bound that the data press against makes a wall on the unconstrained scale.
        adapt_delta=lambda v: 0.99 if np.isfinite([v["slope_min"], v["slope_max"]]).any() else 0.9,
        warmup=_line_warmup,
    ),
    "grouped_rates": Entry(
        example=datasets.simulated_speakers,
        defaults={
            **_NO_NEW_DATA,
            **_UNIFORM,
            "concentration_median": default_priors.concentration_median,
            "log_concentration_sd": 2,
        },
        priors=lambda v: [
            *_beta("mu")(v),
            _prior(
                "concentration",
                "lognormal",
                np.log(v["concentration_median"]),
                v["log_concentration_sd"],
            ),
        ],
    ),
    "grouped_means": Entry(
        example=datasets.simulated_vowels,
        defaults={
            **_NO_NEW_DATA,
            "mu_mean": lambda v: v["y"].mean(),
            "mu_sd": lambda v: MEAN_WIDTH * default_priors.group_spread(v),
            "tau_sd": lambda v: SD_WIDTH * default_priors.group_spread(v),
            "sigma_sd": lambda v: SD_WIDTH * spread(v["y"]),
        },
        priors=lambda v: [
            _prior("mu", "normal", v["mu_mean"], v["mu_sd"]),
            _prior("tau", "half-normal", v["tau_sd"]),
            _prior("sigma", "half-normal", v["sigma_sd"]),
        ],
        adapt_delta=lambda v: 0.9,
    ),
}


def entry_of(program: Program) -> Entry:
    return ENTRIES.get(program.name, Entry()) if program.bundled else Entry()
