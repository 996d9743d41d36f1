"""The pilot beside Stan's plain defaults over many seeds, judged by the same diagnostics."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import bayeskit as bk
from bayeskit.bundled.entries import FOLDER
from bayeskit.posterior.statistics import describe
from benchmarks import hierarchies, peers
from benchmarks.suite import CASES

SEEDS = range(1, 21)
_MANY_SEEDS = range(1, 101)  # where much is luck
HAZARDS = Path(__file__).parents[1] / "tests" / "programs" / "hazards.stan"
_GRID = np.linspace(-9, 9, 3601)
_TWO_MODES = stats.rv_histogram((stats.norm.pdf(np.abs(_GRID[1:] - 0.0025), 5, 0.5) + 1e-12, _GRID))
_SCALES = np.linspace(0, 5, 5001)
_SPREAD = stats.norm.pdf(np.linspace(-2.3, 2.3, 40), 0, np.hypot(_SCALES[1:, None] - 0.0005, 1))
_GROUPS_SD = stats.rv_histogram((_SPREAD.prod(axis=1) * stats.norm.pdf(_SCALES[1:]), _SCALES))
KINDS = {
    "two modes": (1, {"x[1]": _TWO_MODES}),
    "centered funnel": (2, {"s": stats.lognorm(1.5)}),
    "40 centered groups": (9, {"s": _GROUPS_SD}),
    "heavy tails": (3, {"x[1]": stats.t(3), "s": stats.halfcauchy()}),
    "mode on a boundary": (4, {"s": stats.expon()}),
    "no mode": (5, {"s": stats.gamma(0.5)}),
    "extreme scales": (6, {"x[1]": stats.norm(1e-4, 1e-6), "x[3]": stats.norm(1e6, 1e4)}),
    "narrow ridge": (8, {"x[1]": stats.norm(50, 1)}),
}


def _ours(path: Path, data: Any, seed: int) -> bk.Fit:
    return bk.fit(path, data, seed=seed, progress=False)


def _stock(path: Path, data: Any, seed: int) -> bk.Fit:
    with TemporaryDirectory() as folder:
        peers.stock_fit(peers.stock_model(path), data, seed, output_dir=folder)
        return bk.load(folder)


def _is_wrong(fit: bk.Fit, exact: dict[str, Any]) -> bool:
    """Whether the share below an exact quantile is off by five Monte Carlo errors."""
    for name, truth in exact.items():
        probs = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
        found = describe(fit.draws(name)[..., None] < truth.ppf(probs), ())
        if np.any(~(np.abs(found["mean"] - probs) < 5 * found["se_mean"])):
            return True
    return False


def _counts(path: Path, cases: dict[str, tuple[Any, Any, range]]) -> pd.DataFrame:
    """Each case has data, exact marginals and seeds. With none exact, every run is wrong."""
    rows = []
    for title, (data, exact, seeds) in cases.items():
        for seed in seeds:
            for who, run in (("bayeskit", _ours), ("stock", _stock)):
                try:
                    fit = run(path, data, seed)
                    ok = fit.diagnose().ok
                except (bk.SamplingError, RuntimeError):
                    ok = False
                rows.append((title, who, 1, not ok, ok and (not exact or _is_wrong(fit, exact))))
    table = pd.DataFrame(rows, columns=["posterior", "who", "runs", "warns", "silently wrong"])
    return pd.DataFrame(table.groupby(["posterior", "who"], sort=False).sum().unstack())


def hazards() -> Iterator[pd.DataFrame]:
    """The runs that warn, and those that are wrong with no warning."""
    cases = {
        title: ({"kind": kind}, exact, _MANY_SEEDS if kind in (1, 9) else SEEDS)
        for title, (kind, exact) in KINDS.items()
    }
    yield _counts(HAZARDS, cases)


def rewritten_hazards() -> Iterator[pd.DataFrame]:
    """The same, for group effects that are standardised."""
    x, scales = _GRID[1:] - 0.0025, stats.lognorm(0.2).ppf(np.linspace(0.005, 0.995, 100))
    height = stats.norm.pdf(x[:, None], 0, scales).sum(axis=1) * stats.norm.pdf(2, x**2, 0.2)
    two_modes = {"x[1]": stats.rv_histogram((height + 1e-12, _GRID))}
    weak = {"J": 40, "y": np.linspace(-2.3, 2.3, 40)}
    cases = {
        "two modes": ({"kind": 1, "J": 1, "y": [2.0]}, two_modes, _MANY_SEEDS),
        "40 centred groups": ({"kind": 2, **weak}, {"s": _GROUPS_SD}, _MANY_SEEDS),
        "improper at 0": ({"kind": 3, **weak}, {}, range(1, 41)),
        "improper at infinity": ({"kind": 4, "J": 1, "y": [2.0]}, {}, range(1, 41)),
    }
    yield _counts(Path(__file__).parent / "programs" / "hierarchical_hazards.stan", cases)


def healthy() -> Iterator[pd.DataFrame]:
    """Of 20 runs, those that end with a warning. Stock is slow, and runs only if we warned."""
    cases = {case.name: (case.path, case.data()) for case in CASES}
    cases["textbook rats"] = peers.TEXTBOOK / "rats.stan", bk.example_data("rats")
    cases["schools, as a user's"] = (
        FOLDER / "schools.stan",
        bk.Model("schools").check(bk.example_data("schools")).values,
    )
    rows = {}
    for name, (path, data) in cases.items():
        ours = [_ours(path, data, seed).diagnose().ok for seed in SEEDS].count(False)
        rows[name] = {"bayeskit": ours}
        if ours:
            rows[name]["stock"] = sum(not _stock(path, data, seed).diagnose().ok for seed in SEEDS)
        print(name, rows[name], file=sys.stderr)
    yield pd.DataFrame(rows).T


def calibration() -> Iterator[Any]:
    """Simulation-based calibration of the pilot, on a hierarchical model and a regression."""
    random = np.random.default_rng(1)
    groups = {"y": random.normal(size=40), "group": np.repeat(np.arange(1, 9), 5)}
    yield bk.calibrate("grouped_means", groups, simulations=500, seed=1)
    X = random.normal(size=(30, 1)) + random.normal([10, 20, 30], 0.3, (30, 3))
    yield bk.calibrate("regression", {"X": X, "y": random.normal(size=30)}, simulations=500, seed=1)


def rewritten_calibration() -> Iterator[Any]:
    """The same for three rewritten programs: centred, binomial by row, and Student-t."""
    for case in hierarchies.CASES:
        if case.name in ("meta_analysis", "hatching", "laboratories"):
            found = bk.calibrate(case.path, case.data(), simulations=200, draws=500, seed=1)
            yield f"{case.name}: {found}"
