"""The benchmark's cases: Stan programs in a plain style, each with its simulated data.

Some of each family are held out: those cases are reported apart and never tuned on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.special import expit

Data = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A program in `folder`, named after the function that simulates its data."""

    simulate: Callable[[Generator], Data]
    family: Literal["regression", "series", "hierarchical"]
    held_out: bool = False
    folder: str = "programs"

    @property
    def name(self) -> str:
        return self.simulate.__name__

    @property
    def path(self) -> Path:
        return Path(__file__).parent / self.folder / f"{self.name}.stan"

    def data(self) -> Data:
        """Simulate every variable of the data block, the same on every call."""
        return self.simulate(np.random.default_rng(list(self.name.encode())))


def _predictors(
    rng: Generator, rows: int, means: Sequence[float], sds: Sequence[float], correlation: float
) -> NDArray[np.float64]:
    """Normal columns with the same correlation between every pair."""
    shared = np.sqrt(correlation) * rng.normal(size=(rows, 1))
    own = np.sqrt(1 - correlation) * rng.normal(size=(rows, len(means)))
    return np.asarray(means) + np.asarray(sds) * (shared + own)


def linear(rng: Generator) -> Data:
    n = 500
    x = _predictors(rng, n, [45, 13, 20, 38, 3, 100], [11, 3, 9, 8, 1, 15], 0.5)
    y = rng.normal(12 + x @ [0.2, 1.5, 0.3, 0.4, -2, 0.1], 8)
    return {"N": n, "K": x.shape[1], "X": x, "y": y}


def logistic(rng: Generator) -> Data:
    n = 600
    age, bmi, glucose = _predictors(rng, n, [52, 27, 5.6], [13, 4.5, 1.1], 0.4).T
    smoker = rng.binomial(1, 0.25, n)
    risk = expit(-7.5 + 0.03 * age + 0.08 * bmi + 0.5 * glucose + 0.6 * smoker)
    return {
        "N": n,
        "age": age,
        "bmi": bmi,
        "glucose": glucose,
        "smoker": smoker,
        "diagnosed": rng.binomial(1, risk),
    }


def negative_binomial(rng: Generator) -> Data:
    n, phi = 250, 4
    x = _predictors(rng, n, [6, 3, 8], [2, 1, 2.5], 0.5)
    exposure = rng.uniform(0.5, 3, n)
    mean = exposure * np.exp(0.3 + x @ [0.2, -0.3, 0.1])
    y = rng.negative_binomial(phi, phi / (phi + mean))
    return {"N": n, "K": x.shape[1], "X": x, "exposure": exposure, "y": y}


def robust(rng: Generator) -> Data:
    n = 300
    rain, nitrogen = _predictors(rng, n, [6, 12], [1.8, 4], 0.4).T
    mean = 20 + 2 * rain + 0.8 * nitrogen + 0.15 * rain * nitrogen
    harvest = mean + 4 * rng.standard_t(4, n)
    return {"N": n, "rain": rain, "nitrogen": nitrogen, "harvest": harvest}


def ordinal(rng: Generator) -> Data:
    n, cutpoints = 200, [1.2, 2.7, 4.2]
    x = _predictors(rng, n, [4, 5, 2.5], [1.5, 2, 1], 0.4)
    rating = 1 + np.digitize(rng.logistic(x @ [0.6, 0.3, -0.5]), cutpoints)
    return {"N": n, "K": x.shape[1], "levels": len(cutpoints) + 1, "X": x, "rating": rating}


def survival(rng: Generator) -> Data:
    n = 250
    decades_and_marker = _predictors(rng, n, [6, 3], [1.2, 1], 0.5)
    x = np.column_stack([decades_and_marker, rng.binomial(1, 0.5, n)])
    failure = np.exp(3.5 + x @ [-0.25, -0.3, 0.5]) * rng.weibull(1.4, n)
    follow_up = rng.uniform(3, 10, n)
    return {
        "N": n,
        "K": x.shape[1],
        "X": x,
        "time": np.minimum(failure, follow_up),
        "censored": (failure > follow_up).astype(int),
    }


def autoregression(rng: Generator) -> Data:
    length, phi = 300, np.array([0.7, 0.3, -0.15])
    y = np.full(length, 10.0)
    for t in range(len(phi), length):
        y[t] = rng.normal(1.5 + phi[::-1] @ y[t - len(phi) : t], 1)
    return {"P": len(phi), "T": length, "y": y}


def garch(rng: Generator) -> Data:
    shocks, variance = rng.normal(size=1000), 1.0
    for t in range(len(shocks)):
        shocks[t] *= np.sqrt(variance)
        variance = 0.12 + 0.2 * shocks[t] ** 2 + 0.68 * variance
    return {"T": len(shocks), "returns": 0.05 + shocks}


def hidden_markov(rng: Generator) -> Data:
    length, leaving = 300, [0.08, 0.15]
    state = np.zeros(length, dtype=int)
    for t in range(1, length):
        state[t] = state[t - 1] ^ rng.binomial(1, leaving[state[t - 1]])
    return {"T": length, "S": 2, "y": rng.normal(np.array([-1, 1.5])[state], 0.8)}


def gaussian_process(rng: Generator) -> Data:
    n = 60
    x = np.sort(rng.uniform(0, 15, n))
    covariance = np.exp(-0.5 * ((x[:, None] - x) / 1.3) ** 2) + 0.3**2 * np.eye(n)
    return {"N": n, "x": x, "y": 2 + np.linalg.cholesky(covariance) @ rng.normal(size=n)}


def epidemic(rng: Generator) -> Data:
    population, day = 1000.0, np.arange(1.0, 26)

    def sir(_: float, state: NDArray[np.float64]) -> list[float]:
        infections = 1.1 * state[0] * state[1] / population
        return [-infections, infections - 0.35 * state[1]]

    ill = solve_ivp(sir, (0, day[-1]), [population - 3, 3], t_eval=day, rtol=1e-8).y[1]
    return {"T": len(day), "day": day, "population": population, "ill": rng.poisson(ill + 0.5)}


def volatility(rng: Generator) -> Data:
    log_sd = np.zeros(400)
    for t in range(1, len(log_sd)):
        log_sd[t] = rng.normal(0.85 * log_sd[t - 1], 0.25)
    return {"T": len(log_sd), "returns": rng.normal(0, np.exp(log_sd))}


def clinics(rng: Generator) -> Data:
    n, groups = 1000, 8
    clinic, treated = rng.integers(groups, size=n), rng.binomial(1, 0.5, n)
    recovered = rng.binomial(1, expit(rng.normal(-0.3, 1, groups)[clinic] + 0.5 * treated))
    return {"N": n, "J": groups, "clinic": clinic + 1, "treated": treated, "recovered": recovered}


def classrooms(rng: Generator) -> Data:
    n, groups = 900, 90
    classroom, pretest = rng.integers(groups, size=n), rng.normal(size=n)
    experience = rng.gamma(3, 0.4, groups)
    alpha = rng.normal(5 + 0.3 * experience, 0.4)
    return {
        "N": n,
        "J": groups,
        "classroom": classroom + 1,
        "pretest": pretest,
        "experience": experience,
        "score": rng.normal(alpha[classroom] + 0.7 * pretest, 1),
    }


def varying_slopes(rng: Generator) -> Data:
    subjects, weeks = 40, 6
    subject, week = np.divmod(np.arange(subjects * weeks), weeks)
    intercept, slope = _predictors(rng, subjects, [20, 1.5], [2.5, 0.7], 0.3).T
    y = rng.normal(intercept[subject] + slope[subject] * week, 2)
    return {"N": len(y), "J": subjects, "subject": subject + 1, "week": week, "y": y}


def item_response(rng: Generator) -> Data:
    people, questions = 140, 14
    person, question = np.divmod(np.arange(people * questions), questions)
    ability, difficulty = rng.normal(size=people), rng.normal(size=questions)
    discrimination = rng.lognormal(0, 0.3, questions)
    chance = expit(discrimination[question] * (ability[person] - difficulty[question]))
    return {
        "N": len(chance),
        "P": people,
        "Q": questions,
        "person": person + 1,
        "question": question + 1,
        "correct": rng.binomial(1, chance),
    }


def crossed(rng: Generator) -> Data:
    readers, words = 50, 30
    reader, word = np.divmod(np.arange(readers * words), words)
    primed = (reader + word) % 2
    effects = rng.normal(0, 0.15, readers)[reader] + rng.normal(0, 0.08, words)[word]
    return {
        "N": len(reader),
        "R": readers,
        "W": words,
        "reader": reader + 1,
        "word": word + 1,
        "primed": primed,
        "milliseconds": rng.lognormal(6.2 - 0.06 * primed + effects, 0.35),
    }


def small_areas(rng: Generator) -> Data:
    areas, regions = 1970, 20
    region, deprivation = rng.integers(regions, size=areas), rng.normal(size=areas)
    expected = rng.gamma(4, 2, areas)
    log_risk = rng.normal(rng.normal(0, 0.3, regions)[region] + 0.2 * deprivation, 0.3)
    return {
        "N": areas,
        "R": regions,
        "region": region + 1,
        "expected": expected,
        "deprivation": deprivation,
        "cases": rng.poisson(expected * np.exp(log_risk)),
    }


CASES: list[Case] = [
    Case(linear, "regression"),
    Case(logistic, "regression"),
    Case(negative_binomial, "regression"),
    Case(ordinal, "regression"),
    Case(robust, "regression", held_out=True),
    Case(survival, "regression", held_out=True),
    Case(autoregression, "series"),
    Case(hidden_markov, "series"),
    Case(epidemic, "series"),
    Case(volatility, "series"),
    Case(garch, "series", held_out=True),
    Case(gaussian_process, "series", held_out=True),
    Case(clinics, "hierarchical"),
    Case(varying_slopes, "hierarchical"),
    Case(item_response, "hierarchical"),
    Case(small_areas, "hierarchical"),
    Case(classrooms, "hierarchical", held_out=True),
    Case(crossed, "hierarchical"),
]
