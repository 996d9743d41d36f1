"""False alarms and real ones, in fits with a few scalars and with thousands."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import bayeskit as bk

PROGRAM = Path(__file__).parents[1] / "tests" / "programs" / "many_scalars.stan"
SEEDS = range(1, 21)
_GENERATED = ["a", "b", "p", "rare", "likely"]  # without z, a fault shows only in the last p
# Rows of generated quantities, spare parameters, the gap between two modes, and what is kept.
CASES = {
    "healthy, 3 x 3 generated": (3, 1, 0, _GENERATED),
    "healthy, 3 x 3,000 generated": (3000, 1, 0, _GENERATED),
    "healthy, 2,000 parameters": (3, 2000, 0, None),
    "one slow generated quantity of 2,100": (700, 1, 5, _GENERATED),
    "one split generated quantity of 2,100": (700, 1, 12, _GENERATED),
    "one slow parameter of 1,000": (3, 1000, 5, None),
    "one split parameter of 1,000": (3, 1000, 12, None),
}


def alarms() -> Iterator[pd.DataFrame]:
    """Of 20 fits with draws=500 to simulated data, how many discard a run, and how many warn.

    `plain` would warn if every entry were held to the limits, with no second look.
    """
    random = np.random.default_rng(1)
    X, rows = random.normal(size=(300, 8)), random.normal(size=(3000, 8))
    y = random.binomial(1, 1 / (1 + np.exp(-X @ random.normal(0, 0.5, 8))))
    for title, (generated, spare, gap, kept) in CASES.items():
        data = {"X": X, "y": y, "rows": rows[:generated], "J": spare, "gap": gap}
        discards = warns = plain = 0
        for seed in SEEDS:
            fit = bk.fit(PROGRAM, data, seed=seed, draws=500, parameters=kept, progress=False)
            discards += any("discarded" in note for note in fit.record.notes)
            verdict = fit.diagnose()
            warns += not verdict.ok
            plain += not verdict.ok or verdict.max_rhat > 1.01 or verdict.min_ess < 400
        yield pd.DataFrame({"discards": discards, "warns": warns, "plain": plain}, index=[title])
