"""Hierarchical programs as textbooks and forums write them, each with its simulated data.

Half are centred. A third are held out: they are reported apart and never tuned on.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchmarks.suite import Case, Data


def meta_analysis(rng: Generator) -> Data:
    se = rng.uniform(0.2, 0.6, 8)
    return {"K": 8, "estimate": rng.normal(rng.normal(-0.3, 0.15, 8), se), "se": se}


def seedlings(rng: Generator) -> Data:
    day = np.arange(0.0, 42, 7)
    mean = rng.normal(5, 1, (40, 1)) + rng.normal(0.8, 0.15, (40, 1)) * day
    return {"P": 40, "T": len(day), "day": day, "height": rng.normal(mean, 1)}


def hatching(rng: Generator) -> Data:
    n = 60
    eggs, temperature = rng.integers(4, 14, n), rng.normal(size=n)
    hatched = rng.binomial(eggs, expit(rng.normal(0.5 + 0.6 * temperature, 0.4)))
    return {"N": n, "eggs": eggs, "hatched": hatched, "temperature": temperature}


def bird_counts(rng: Generator) -> Data:
    sites, year = 50, np.linspace(-1, 1, 9)
    log_mean = rng.normal(2, 0.9, (sites, 1)) - 0.2 * year + rng.normal(0, 0.15, len(year))
    return {"S": sites, "Y": len(year), "count": rng.poisson(np.exp(log_mean)), "year": year}


def pupils(rng: Generator) -> Data:
    n, classes, schools = 1200, 150, 30
    school, classroom = rng.integers(schools, size=classes), rng.integers(classes, size=n)
    class_mean = rng.normal(rng.normal(20, 3, schools)[school], 1.5)
    age = rng.normal(10, 0.7, n)
    return {
        "N": n,
        "C": classes,
        "S": schools,
        "classroom": classroom + 1,
        "school": school + 1,
        "age": age,
        "score": rng.normal(class_mean[classroom] + 2 * age, 7),
    }


def reaction_times(rng: Generator) -> Data:
    subjects, repeats = 24, 8
    subject, nights = np.divmod(np.arange(subjects * repeats), repeats)
    b = rng.multivariate_normal([2.5, 0.1], [[0.06, 0.003], [0.003, 0.0025]], subjects)
    time = rng.normal(b[subject, 0] + b[subject, 1] * nights, 0.3)
    return {"N": len(time), "J": subjects, "subject": subject + 1, "nights": nights, "time": time}


def laboratories(rng: Generator) -> Data:
    lab = np.repeat(np.arange(25), rng.integers(1, 6, 25))
    reading = rng.normal(12 + 0.5 * rng.standard_t(4, 25)[lab], 1)
    return {"N": len(lab), "L": 25, "lab": lab + 1, "reading": reading}


def failures(rng: Generator) -> Data:
    hours = rng.lognormal(2, 1.2, 120)
    return {
        "M": 120,
        "hours": hours,
        "breakdowns": rng.poisson(hours * rng.lognormal(-1.5, 0.4, 120)),
    }


def survey(rng: Generator) -> Data:
    n, sizes = 2000, {"A": 4, "I": 5, "D": 40}
    age, income, district = (rng.integers(size, size=n) for size in sizes.values())
    female, last_share = rng.binomial(1, 0.5, n), rng.uniform(0.3, 0.7, 40)
    eta = -1.5 - 0.2 * female + rng.normal(0, 0.3, 4)[age] + rng.normal(0, 0.1, 5)[income]
    eta += rng.normal(3 * last_share, 0.25)[district]
    return {
        "N": n,
        **sizes,
        "age": age + 1,
        "income": income + 1,
        "district": district + 1,
        "female": female,
        "last_share": last_share,
        "vote": rng.binomial(1, expit(eta)),
    }


def judges(rng: Generator) -> Data:
    judge, wine = np.divmod(np.arange(6 * 12), 12)
    mark = rng.normal(14 + rng.normal(0, 1.5, 6)[judge] + rng.normal(0, 0.8, 12)[wine], 1.2)
    return {"N": len(mark), "J": 6, "W": 12, "judge": judge + 1, "wine": wine + 1, "mark": mark}


def exam(rng: Generator) -> Data:
    chance = expit(rng.normal(0.4, 1.2, (200, 1)) - rng.normal(size=12))
    return {"P": 200, "Q": 12, "correct": rng.binomial(1, chance)}


def factories(rng: Generator) -> Data:
    n = 1000
    factory, speed = rng.integers(10, size=n), rng.normal(3, 1, n)
    weight = rng.normal(rng.normal(10, 2, 10)[factory] - 0.4 * speed, 0.8)
    return {"N": n, "F": 10, "factory": factory + 1, "speed": speed, "weight": weight}


def households(rng: Generator, groups: int = 5000) -> Data:
    household = np.repeat(np.arange(groups), rng.integers(1, 4, groups))
    x = rng.normal(size=len(household))
    y = rng.normal(rng.normal(1, 0.9, groups)[household] + 0.5 * x, 0.7)
    return {"N": len(y), "H": groups, "household": household + 1, "x": x, "y": y}


def priming(rng: Generator) -> Data:
    subjects, items = 36, 16
    subject, item = np.divmod(np.arange(subjects * items), items)
    primed = (subject + item) % 2 - 0.5
    u = rng.multivariate_normal([6, -0.08], [[0.06, -0.005], [-0.005, 0.005]], subjects)
    mean = u[subject, 0] + u[subject, 1] * primed + rng.normal(0, 0.15, items)[item]
    return {
        "N": len(mean),
        "S": subjects,
        "I": items,
        "subject": subject + 1,
        "item": item + 1,
        "primed": primed,
        "rt": rng.lognormal(mean, 0.4),
    }


def complaints(rng: Generator) -> Data:
    buildings, months = 20, 18
    building = np.repeat(np.arange(buildings), months)
    features, traps = rng.normal(size=(buildings, 3)), rng.integers(2, 11, len(building))
    level = rng.normal(2.5 + features @ [0.3, 0, -0.2], 0.5)
    mean = np.exp(level[building] - 0.2 * traps)
    return {
        "N": len(mean),
        "B": buildings,
        "K": 3,
        "building": building + 1,
        "features": features,
        "traps": traps,
        "calls": rng.negative_binomial(3, 3 / (3 + mean)),
    }


def pain_scores(rng: Generator) -> Data:
    patients, centres = 80, 8
    patient, week = np.divmod(np.arange(patients * 5), 5)
    centre = rng.integers(centres, size=patients)
    level = rng.normal(rng.normal(0, 0.6, centres)[centre], 1.5)
    return {
        "N": len(week),
        "P": patients,
        "C": centres,
        "patient": patient + 1,
        "centre": centre + 1,
        "week": week,
        "pain": 1 + np.digitize(rng.logistic(level[patient] - 0.4 * week), [-2.5, -0.5, 1.5]),
    }


_TUNED_ON = [meta_analysis, seedlings, hatching, pupils, laboratories, failures]
_TUNED_ON += [survey, judges, factories, households, priming]
_HELD_OUT = [bird_counts, reaction_times, exam, complaints, pain_scores]
CASES = [
    Case(simulate, "hierarchical", simulate in _HELD_OUT, folder="hierarchical")
    for simulate in (*_TUNED_ON, *_HELD_OUT)
]
